"""Parsing of biblatex's .bbl files, which contain sorted data rather than formatted entries."""

import re
from collections.abc import Iterator
from dataclasses import replace

from udom.readers.latex.bibliography.entries import ET_AL, BibEntry, Bibliography, PersonName, ReferenceFields
from udom.readers.latex.bibliography.entry_list import (
    add_letter_suffix,
    build_label,
    format_cited_names,
    format_thebibliography,
)
from udom.readers.latex.bibliography.labels import CitationLabel
from udom.readers.latex.bibliography.setup import CitationSetup
from udom.readers.latex.bibliography.styles import BibliographyStyle, build_biblatex_style
from udom.readers.latex.bibliography.tex import iter_groups, parse_arguments, parse_key_values, strip_enclosing_braces

_ENTRY = re.compile(r"\\entry\{([^{}]*)\}\{([^{}]*)\}\{([^{}]*)\}")
_DATA_COMMAND = re.compile(r"\\(field|list|name|true)(?=\{)|\\verb\{(\w+)\}\n((?:\\verb .*\n)*)")
_ARGUMENT_COUNTS = {"field": 2, "list": 3, "name": 4, "true": 1}
_DELIMITER_REPLACEMENTS = {
    r"bibnamedelim[a-di]|bibinitdelim": " ",
    r"bibrangedash|bibdatedash": "--",
    r"bibrangessep": ", ",
    r"bibinitperiod": ".",
    r"bibinithyphendelim": ".-",
}
_DEFAULT_MAX_BIB_NAMES = "3"  # biblatex's default


def is_biblatex_bbl(text: str) -> bool:
    return "\\endentry" in text and bool(_ENTRY.search(text))


def format_biblatex_bbl(text: str, setup: CitationSetup) -> Bibliography:
    """Convert the text of a biblatex .bbl file to a `thebibliography` in the style of `setup`."""
    options, author_year = setup.biblatex_options, setup.style.author_year
    style = build_biblatex_style(options, author_year)
    # A file repeats the entries for each sorting scheme and each section.
    entries: dict[str, BibEntry] = {}
    for entry in _parse_entries("\n".join(map(str.strip, text.split("\n")))):
        entries.setdefault(entry.key, entry)
    labels = [_build_label(entry, style) for entry in entries.values()]
    visible_entries = [apply_biblatex_options(entry, options) for entry in entries.values()]
    fields = {key: ReferenceFields.from_entry(entry) for key, entry in entries.items()}
    return Bibliography(format_thebibliography(visible_entries, labels, style, author_year), fields)


def apply_biblatex_options(entry: BibEntry, options: dict[str, str]) -> BibEntry:
    """Return a copy of `entry` without the fields and authors that the biblatex `options` hide."""
    fields = {name: value for name, value in entry.fields.items() if options.get(name) != "false"}
    fields.pop("month", None)
    is_standard_style = re.fullmatch(r"(numeric|alphabetic|author(year|title)).*", options.get("style", "numeric"))
    max_names = (
        options.get("maxbibnames") or options.get("maxnames") or (_DEFAULT_MAX_BIB_NAMES if is_standard_style else "")
    )
    min_names = options.get("minbibnames") or options.get("minnames") or "1"
    if max_names.isdecimal() and min_names.isdecimal() and len(entry.authors) > int(max_names):
        return replace(entry, fields=fields, authors=[*entry.authors[: int(min_names)], ET_AL])
    return replace(entry, fields=fields)


def _parse_entries(text: str) -> Iterator[BibEntry]:
    for chunk in text.split("\\endentry"):
        if (header := _ENTRY.search(chunk)) and not re.search(r"dataonly|skipbib(?!=false)", header[3]):
            entry, offset = BibEntry(header[1], header[2], {}), header.end()
            while match := _DATA_COMMAND.search(chunk, offset):
                values, offset = parse_arguments(chunk, match.end(), _ARGUMENT_COUNTS.get(match[1], 0))
                if match[2]:
                    entry.fields[match[2]] = re.sub(r"\\verb |\n", "", match[3])
                elif values:
                    _set_entry_field(entry, match[1], values)
            yield entry


def _set_entry_field(entry: BibEntry, kind: str, values: list[str]) -> None:
    name, value = values[0], _normalize_field_value(values[-1])
    name_lists = {"author": entry.authors, "editor": entry.editors}
    if kind == "field":
        entry.fields[name] = value
    elif kind == "list":
        entry.fields[name] = " and ".join(iter_groups(value))
    elif kind == "true" and name.removeprefix("more") in name_lists:
        entry.fields[name] = "true"
    elif kind == "name" and name in name_lists:
        name_lists[name] += map(_parse_name, iter_groups(value))
        name_lists[name] += [ET_AL] if entry[f"more{name}"] else []
        # The number of names needed to distinguish this list from the others.
        if unique_match := re.search(r"\b(?:ul|uniquelist)=(\d{1,3})\b", values[-2] if len(values) > 2 else ""):
            entry.fields["uniquelist"] = unique_match[1]


def _parse_name(tex: str) -> PersonName:
    parts = list(iter_groups(tex))[1:]
    if len(parts) == 1:
        named_parts = dict(parse_key_values(parts[0]))
        return PersonName(*(named_parts.get(part, "") for part in ("family", "given", "prefix", "suffix")))
    # Up to format 2.5 the parts are in a fixed order, each followed by its initials.
    return PersonName(*(parts[::2][:4] or [""]))


def _normalize_field_value(tex: str) -> str:
    tex = re.sub(r"(?<!\\)%\n", "", tex)
    if "\\bib" in tex:
        for commands, text in _DELIMITER_REPLACEMENTS.items():
            tex = re.sub(rf"\\(?:{commands})\b\s*", text, tex)
    return " ".join(tex.split())


def _build_label(entry: BibEntry, style: BibliographyStyle) -> CitationLabel:
    min_name_count = int(entry["uniquelist"]) if re.fullmatch(r"\d{1,3}", entry["uniquelist"]) else 1
    label = replace(
        build_label(entry, style),
        mark=entry["shorthand"] or (entry["labelalpha"] if style.label_kind == "trigraph" else ""),
        short=format_cited_names(entry, style, min_name_count)
        if entry.names
        else strip_enclosing_braces(entry["title"]),
        year=entry.year or entry["labelyear"] or "n.d.",
    )
    count = entry["extraalpha"] if label.mark else entry["extradate"] or entry["extrayear"]
    return add_letter_suffix(label, int(count)) if re.fullmatch(r"\d{1,4}", count) else label
