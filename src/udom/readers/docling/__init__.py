"""Docling as an alternative PDF engine, and a reader for its saved JSON documents."""

from udom.readers.docling.engine import read_with_docling
from udom.readers.docling.mapping import read_docling_json

__all__ = ["read_docling_json", "read_with_docling"]
