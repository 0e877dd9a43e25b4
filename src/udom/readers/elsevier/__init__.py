"""Reader for Elsevier's XML format, which it rewrites as JATS."""

from udom.readers.elsevier.reader import read_elsevier

__all__ = ["read_elsevier"]
