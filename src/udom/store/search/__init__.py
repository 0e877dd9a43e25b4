"""Passage search: keyword search, semantic search, and the hits that both return."""
