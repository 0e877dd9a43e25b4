"""Image files for figures, taken from the source's files or else cropped from the PDF."""

from udom.rendering.figures.render import render_figures

__all__ = ["render_figures"]
