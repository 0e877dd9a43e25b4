"""Keyword search over passages. A passage is a component.

Tokenization and ranking are the same for both databases; their text indexes only select the matching passages.
"""
