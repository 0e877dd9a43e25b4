"""Detection of formulas, and reconstruction of their LaTeX from positioned glyphs."""
