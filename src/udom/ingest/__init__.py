"""Batch ingestion: resolves inputs, converts papers with retries, and commits them to the store."""
