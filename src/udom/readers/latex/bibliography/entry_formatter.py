"""Formatting of a bibliography entry with a layout's templates."""

import re
from collections.abc import Sequence

from udom.readers.latex.bibliography.entries import ET_AL, BibEntry, PersonName
from udom.readers.latex.bibliography.layouts import EntryLayout
from udom.readers.latex.bibliography.tex import mask_groups

_FIELD = re.compile(r"\$([a-z_]+)")
_OPTIONAL_PART = re.compile(r"<([^<>]*)>")
_CONTRIBUTION_TYPES = {"inproceedings", "conference", "incollection", "inbook"}
_TYPE_DESCRIPTIONS = {"phdthesis": "PhD thesis", "mastersthesis": "Master's thesis", "techreport": "Technical report"}
_COPIED_FIELDS = ("journal", "booktitle", "volume", "number", "series", "address", "organization", "publisher", "month")
# Formulas, commands, the first letter and one after a colon keep their case, as does all within braces.
_CAPITAL_TO_LOWER = re.compile(r"\$[^$]*\$|\\[A-Za-z]+|^.|: \w|([^\W\d_a-z])")
# Remove the punctuation and markup that empty fields leave in a template.
_CLEANUP_RULES = [
    (re.compile(r"\\emph\{\}|``,?''|\b[Ii]n:? (?=\\emph\{\})"), ""),
    (re.compile(r"[.,:;](?: *[.,;])+"), lambda marks: "." if "." in marks[0] else marks[0][0]),
    (re.compile(r"^[ .,:;]+|[ ,:;]+$| +(?=[.,;])"), ""),
]
_REDUNDANT_PERIOD = re.compile(r"([.?!]\}*)\.(?= |$)")


def format_entry(entry: BibEntry, layout: EntryLayout, year: str) -> str:
    values = _build_template_values(entry, layout) | {"year": year}
    template = layout.other
    if entry["journal"]:
        template = layout.article
    elif entry.type in _CONTRIBUTION_TYPES and entry["booktitle"]:
        template = layout.contribution
    elif entry.type == "book":
        template = re.sub(r"``\$title,''", r"\\emph{$title},", template).replace(" $title", r" \emph{$title}")
    template += "<. $note>" + layout.links
    template = _OPTIONAL_PART.sub(
        lambda part: part[1] if all(map(values.get, _FIELD.findall(part[1]))) else "", template
    )
    template = _FIELD.sub(lambda field: field[0] if values[field[1]] else "", template) + layout.end
    for pattern, replacement in _CLEANUP_RULES:
        template = pattern.sub(replacement, template)  # type: ignore[call-overload]
    return _REDUNDANT_PERIOD.sub(r"\1", " ".join(_FIELD.sub(lambda field: values[field[1]], template).split()))


def join_names(names: Sequence[str], last_separator: str, is_truncated: bool) -> str:
    """Join `names` as in "A and B" or "A, B, and C", or as in "A, B, et al." if `is_truncated`."""
    if is_truncated:
        return ", ".join(names) + (", et~al." if len(names) > 1 else " et~al.")
    if len(names) == 2 and last_separator == ", and ":
        last_separator = " and "
    return last_separator.join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _build_template_values(entry: BibEntry, layout: EntryLayout) -> dict[str, str]:
    pages = re.sub(r"\s*(?:-+|–)\s*", "--", entry["pages"] or entry["eid"])
    doi, url = (
        re.sub(r"^https?://(dx\.)?doi\.org/", "", entry.get_verbatim_field("doi")),
        entry.get_verbatim_field("url"),
    )
    description = _TYPE_DESCRIPTIONS.get(entry["type"], entry["type"]) or _TYPE_DESCRIPTIONS.get(entry.type, "")
    description += f" {entry['number']}" if entry.type in ("techreport", "report") and entry["number"] else ""
    source_parts = (
        entry["howpublished"],
        description.strip(),
        entry["school"],
        entry["publisher"] or entry["organization"],
    )
    title = ": ".join(filter(None, (entry["title"], entry["subtitle"])))
    return {
        **{name: entry[name] for name in (*_COPIED_FIELDS, "note")},
        "names": _format_name_list(entry.names, layout) + (", editors" if entry.editors and not entry.authors else ""),
        "editors": _format_name_list(entry.editors, layout) if entry.authors else "",
        "title": _to_sentence_case(title) if layout.sentence_case and entry.type != "book" else title,
        "pages": pages,
        "page": pages.partition("--")[0],
        "where": ", ".join(filter(None, source_parts)),
        "eprint": entry.eprint or "",
        "doi": doi and rf"\href{{https://doi.org/{doi}}}{{{re.sub('(?=[_%#&])', chr(92) * 2, doi)}}}",
        "doi_url": doi and rf"\url{{https://doi.org/{doi}}}",
        "url": url and rf"\url{{{url}}}",
    }


def _to_sentence_case(title: str) -> str:
    letters = list(title)
    for match in _CAPITAL_TO_LOWER.finditer(mask_groups(title)):
        if match[1]:
            letters[match.start()] = match[1].lower()
    return "".join(letters)


def _format_name_list(names: list[PersonName], layout: EntryLayout) -> str:
    return join_names(
        [_format_name(name, layout.name_template) for name in names if name != ET_AL],
        layout.last_separator,
        ET_AL in names,
    )


def _format_name(name: PersonName, template: str) -> str:
    formatted = template.format(
        first=name.first,
        family=name.family,
        initials=name.format_initials(),
        tight_initials=name.format_initials(separator=""),
        bare_initials=name.format_initials(period=""),
        joined_initials=name.format_initials(period="", separator=""),
    )
    return formatted.strip(" ,") + (name.junior and f", {name.junior}")
