"""Normalization of formulas to one LaTeX dialect for all readers, validated with KaTeX's parser."""

from udom.math.displays import EquationRow, build_equations
from udom.math.katex import is_renderable
from udom.math.normalization import is_supported_command, normalize_formula

__all__ = ["EquationRow", "build_equations", "is_renderable", "is_supported_command", "normalize_formula"]
