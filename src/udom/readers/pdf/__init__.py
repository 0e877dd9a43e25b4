"""The PDF reader, which extracts the text layer for fusion and parses a paper that has no other source."""

from udom.readers.pdf.reader import read_pdf

__all__ = ["read_pdf"]
