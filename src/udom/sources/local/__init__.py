"""Discovery and loading of papers on disk, without network access."""
