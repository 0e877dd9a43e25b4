"""The built-in LaTeX reader: a tokenizer, a macro expander with a work limit, and registered command handlers."""

from udom.readers.latex.reader import read_latex

__all__ = ["read_latex"]
