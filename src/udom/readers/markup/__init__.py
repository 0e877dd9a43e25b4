"""Code shared by the readers of element trees (HTML and JATS)."""
