"""Rasterization of PDF pages and conversion of image files."""
