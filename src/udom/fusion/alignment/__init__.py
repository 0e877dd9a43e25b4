"""Alignment of components with each other and with the words of the PDF."""
