"""Detection of figures, tables and algorithms: their captions, page regions and content."""
