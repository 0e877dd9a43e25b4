"""arXiv's ids, files and metadata."""
