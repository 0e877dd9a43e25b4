"""Parsing of bibliography entries, citations and cross-references in plain text, shared by all readers."""

from udom.references.citations import CitationFinder
from udom.references.fields import parse_reference
from udom.references.linker import link_citations_and_refs

__all__ = ["CitationFinder", "link_citations_and_refs", "parse_reference"]
