"""Cached, rate-limited HTTP downloads from any host."""
