"""Validation and merging of the parse results of several sources."""
