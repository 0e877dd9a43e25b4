r"""Entries of the amsrefs package, which have the form `\bib{key}{type}{field={value}, ...}`."""

import re

from udom.readers.latex.bibliography import layouts
from udom.readers.latex.bibliography.entries import BibEntry, Bibliography, PersonName, ReferenceFields
from udom.readers.latex.bibliography.entry_formatter import format_entry
from udom.readers.latex.bibliography.entry_list import build_label
from udom.readers.latex.bibliography.setup import CitationSetup
from udom.readers.latex.bibliography.styles import BibliographyStyle
from udom.readers.latex.bibliography.tex import mask_groups, parse_key_values

_BIBTEX_FIELD_NAMES = {"place": "address", "status": "note", "organization": "school"}
_BIBTEX_ENTRY_TYPES = {"thesis": "phdthesis", "report": "techreport"}


def format_amsrefs_entry(key: str, entry_type: str, body: str, setup: CitationSetup) -> Bibliography:
    r"""Format one amsrefs entry as a bibliography whose `tex` is a `\bibitem` followed by its text."""
    entry = BibEntry(key, _BIBTEX_ENTRY_TYPES.get(entry_type, entry_type), {})
    for name, value in parse_key_values(body):
        _set_entry_field(entry, name.lower(), " ".join(value.replace("\\ndash", "--").split()))
    label = build_label(
        entry,
        BibliographyStyle(layouts.AMS, label_kind="trigraph" if "alphabetic" in setup.amsrefs_options else "years"),
    )
    argument = entry["label"] or label.mark or (label.to_bibitem_argument() if setup.style.author_year else "")
    text = format_entry(entry, layouts.AMS._replace(sentence_case=False, links="<, arXiv:$eprint>"), entry.year)
    return Bibliography(
        f"\\bibitem{argument and f'[{{{argument}}}]'}{{{key}}} {text}", {key: ReferenceFields.from_entry(entry)}
    )


def _set_entry_field(entry: BibEntry, name: str, value: str) -> None:
    if name in ("author", "editor"):
        parts = [value[slice(*part.span())].strip() for part in re.finditer("[^,]+", mask_groups(value))]
        last, first, junior = [*parts, "", "", ""][:3]
        (entry.authors if name == "author" else entry.editors).append(PersonName(last, first, junior=junior))
    elif name in ("book", "conference"):
        # The containing volume: either a title or a list of fields.
        volume_fields = dict(parse_key_values(value)) if "=" in mask_groups(value) else {"title": value}
        entry.type = "incollection"
        volume_fields["booktitle"] = volume_fields.pop("title", "")
        entry.fields = volume_fields | {name: existing for name, existing in entry.fields.items() if existing}
    else:
        entry.fields.setdefault(_BIBTEX_FIELD_NAMES.get(name, name), value)
