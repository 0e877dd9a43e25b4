"""Readers: each parses the bytes of one source into a `ParseResult`, without network access."""
