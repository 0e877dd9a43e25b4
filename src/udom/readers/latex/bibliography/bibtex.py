"""Building the bibliography from .bib files, for a paper that has no .bbl file."""

import re
from collections.abc import Sequence

from udom.readers.latex.bibliography.biblatex import apply_biblatex_options
from udom.readers.latex.bibliography.entries import Bibliography, ReferenceFields
from udom.readers.latex.bibliography.entry_list import build_unique_labels, format_thebibliography, sort_entries
from udom.readers.latex.bibliography.setup import CitationSetup
from udom.readers.latex.bibliography.styles import build_biblatex_style, get_bibtex_style


def build_bibliography(
    bib_texts: Sequence[str], keys: Sequence[str], setup: CitationSetup, bst: str | None
) -> Bibliography:
    r"""Format the entries of `bib_texts` that `keys` cite.

    `keys` are those of every `\cite` and `\nocite`, in order. `bst` is the style's program, if the source contains it.
    """
    # Imported lazily, because most papers have a .bbl file.
    from udom.readers.latex.bibliography.bst import run_bst_program
    from udom.readers.latex.bibliography.database import BibDatabase

    is_biblatex, author_year = setup.style.system == "biblatex", setup.style.author_year
    if bst and not is_biblatex and (bst_result := run_bst_program(bst, bib_texts, keys)):
        return bst_result
    if is_biblatex:
        style, is_guessed = build_biblatex_style(setup.biblatex_options, author_year), False
    else:
        style, is_guessed = get_bibtex_style(setup.bibliography_style or "")
        if is_guessed and bst and not re.search(r"(?im)^[ \t]*SORT\b", bst):
            style = style._replace(sort_keys=())
        # Author-year labels would switch a paper with no known citation package to author-year citations.
        if (
            style.label_kind == "years"
            and setup.style.system == "latex"
            and not author_year
            and (is_guessed or not style.sort_keys)
        ):
            style = style._replace(label_kind="numbers")
    database = BibDatabase(bib_texts)
    entries = sort_entries(database.get_cited_entries(keys), style)
    visible_entries = (
        [apply_biblatex_options(entry, setup.biblatex_options) for entry in entries] if is_biblatex else entries
    )
    tex = database.preamble + format_thebibliography(
        visible_entries, build_unique_labels(entries, style), style, author_year
    )
    return Bibliography(
        tex, {entry.key: ReferenceFields.from_entry(entry) for entry in entries}, is_guessed, database.warnings
    )


def read_reference_fields(bib_texts: Sequence[str], keys: Sequence[str]) -> dict[str, ReferenceFields]:
    """Return the metadata of the entries of `bib_texts` that `keys` cite.

    This supplements a .bbl file, since many styles omit titles and DOIs.
    """
    from udom.readers.latex.bibliography.database import BibDatabase

    return {entry.key: ReferenceFields.from_entry(entry) for entry in BibDatabase(bib_texts).get_cited_entries(keys)}
