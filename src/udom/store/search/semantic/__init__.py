"""Semantic search: passage embeddings, and hybrid ranking with keyword search."""
