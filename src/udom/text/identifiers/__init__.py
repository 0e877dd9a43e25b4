"""Parsers of paper identifiers: arXiv ids, DOIs and publishers' ids."""
