"""pandoc as an alternative LaTeX engine."""

from udom.readers.pandoc.reader import read_with_pandoc
from udom.readers.pandoc.runner import is_pandoc_installed

__all__ = ["is_pandoc_installed", "read_with_pandoc"]
