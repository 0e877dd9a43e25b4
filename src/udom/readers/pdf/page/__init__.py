"""Extraction of positioned glyphs and graphics from the pages of a PDF."""
