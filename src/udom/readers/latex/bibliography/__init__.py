"""Bibliography and citation formatting for LaTeX papers, as pure functions from TeX source to TeX source."""

from udom.readers.latex.bibliography.amsrefs import format_amsrefs_entry
from udom.readers.latex.bibliography.biblatex import format_biblatex_bbl, is_biblatex_bbl
from udom.readers.latex.bibliography.bibtex import build_bibliography, read_reference_fields
from udom.readers.latex.bibliography.citation_text import BibItem, CitationFormatter
from udom.readers.latex.bibliography.commands import CITE_COMMANDS, MULTICITE_COMMANDS
from udom.readers.latex.bibliography.entries import Bibliography, ReferenceFields
from udom.readers.latex.bibliography.macros import BBL_MACROS
from udom.readers.latex.bibliography.setup import SETUP_COMMANDS, CitationSetup

__all__ = [
    "BBL_MACROS",
    "CITE_COMMANDS",
    "MULTICITE_COMMANDS",
    "SETUP_COMMANDS",
    "BibItem",
    "Bibliography",
    "CitationFormatter",
    "CitationSetup",
    "ReferenceFields",
    "build_bibliography",
    "format_amsrefs_entry",
    "format_biblatex_bbl",
    "is_biblatex_bbl",
    "read_reference_fields",
]
