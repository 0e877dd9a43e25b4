"""Lazy parsing of .bib files. Each cited entry is parsed separately, so a syntax error affects no other."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pybtex.bibtex.utils import split_name_list
from pybtex.database import Person
from pybtex.database.input.bibtex import LowLevelParser
from pybtex.exceptions import PybtexError

from udom.readers.latex.bibliography.entries import BibEntry, PersonName

_ENTRY_START = re.compile(r"@\s*(?:((?i:string|preamble))\s*[{(]|([A-Za-z]+)\s*[{(]\s*([^\s,{}@]{1,300})\s*,)")
_COMMENT_LINE = re.compile(r"^[ \t]*%.*", re.M)
_UNESCAPED_SPECIAL = re.compile(r"(\\(?:url|href|doi)\s*\{[^{}]*\}|\\.)|([%#&])")
_VERBATIM_FIELDS = {"url", "doi", "eprint", "adsurl", "crossref", "file"}
_IGNORED_ENTRY_TYPES = {"comment", "control", "ieeetranbstctl"}
_MONTH_NAMES = "January February March April May June July August September October November December"
MONTHS = {month[:3].lower(): month for month in _MONTH_NAMES.split()}

_MAX_ENTRY_LENGTH = 300_000  # a list of 5,000 authors uses a third of this
_MAX_STRING_LENGTH = 2_000  # nested @string definitions could otherwise grow exponentially
_MAX_ENTRY_COUNT = 5_000  # above any real bibliography; `\nocite{*}` on a large database exceeds it
_COMMENT_LOOKBEHIND_LENGTH = 4  # characters before an entry's "@" that are searched for a "%"
_MIN_CROSSREFS = 2  # BibTeX lists a volume once this many entries refer to it


class _Abbreviations(dict[str, str]):
    """The case-insensitive `@string` definitions. An undefined name expands to itself."""

    def __init__(self, defaults: Mapping[str, str], warnings: list[str]) -> None:
        super().__init__(defaults)
        self._warnings = warnings

    def __setitem__(self, name: str, value: str) -> None:
        if len(value) > _MAX_STRING_LENGTH:
            self._warnings.append(f"The @string {name} was truncated to {_MAX_STRING_LENGTH} characters.")
        super().__setitem__(name.lower(), value[:_MAX_STRING_LENGTH])

    def __missing__(self, name: str) -> str:
        return self.get(name.lower(), name)


class BibDatabase:
    """An index of the entries in .bib file `texts`, which are parsed on demand."""

    def __init__(self, texts: Sequence[str], abbreviations: Mapping[str, str] = MONTHS) -> None:
        self.warnings: list[str] = []
        self.preamble = ""
        self._abbreviations = _Abbreviations(abbreviations, self.warnings)
        self._locations: dict[str, tuple[str, str, int, int]] = {}
        self._entry_cache: dict[str, BibEntry | None] = {}
        commented: dict[str, tuple[str, str, int, int]] = {}
        for text in texts:
            starts = list(_ENTRY_START.finditer(text))
            for start, end in zip(starts, [*(start.start() for start in starts[1:]), len(text)], strict=False):
                offset, end = start.start(), min(end, start.start() + _MAX_ENTRY_LENGTH)
                if start[1]:
                    self._parse_string_or_preamble(text[offset:end])
                elif start[2].lower() not in _IGNORED_ENTRY_TYPES:
                    # BibTeX reads an entry whose first line is commented out, but an uncommented one takes priority.
                    commented_out = text[max(0, offset - _COMMENT_LOOKBEHIND_LENGTH) : offset].rstrip(" ").endswith("%")
                    locations = commented if commented_out else self._locations
                    locations.setdefault(start[3].lower(), (start[3], text, offset, end))
        self._locations |= {key: location for key, location in commented.items() if key not in self._locations}

    def get_cited_entries(self, keys: Sequence[str]) -> list[BibEntry]:
        """Return the entries that BibTeX would list for `keys`, in order of first citation."""
        keys = [key.strip() if key.strip() == "*" else key.strip().removeprefix("*") for key in keys]
        if "*" in keys:
            cited_spellings = {key.lower(): key for key in keys}
            keys = [
                *keys[: keys.index("*")],
                *(cited_spellings.get(name, key) for name, (key, *_) in self._locations.items()),
            ]
        requested = [key for key in dict.fromkeys(keys) if key.lower() in self._locations]
        if len(requested) > _MAX_ENTRY_COUNT:
            self.warnings.append(
                f"Only the first {_MAX_ENTRY_COUNT} of {len(requested)} bibliography entries are listed."
            )
        entries = [entry for key in requested[:_MAX_ENTRY_COUNT] if (entry := self._get_entry(key))]
        listed_keys = {entry.key.lower() for entry in entries}
        crossref_counts = Counter(entry["crossref"].lower() for entry in entries)
        volume_keys = [
            key for key, count in crossref_counts.items() if count >= _MIN_CROSSREFS and key not in listed_keys
        ]
        entries += [
            entry
            for key in volume_keys
            if key in self._locations and (entry := self._get_entry(self._locations[key][0]))
        ]
        return [self._resolve_entry(entry) for entry in entries]

    def _parse_string_or_preamble(self, text: str) -> None:
        for command, body in self._parse_first_command(text, []):
            if command.lower() == "preamble":
                self.preamble += "".join(body[0])

    def _parse_first_command(self, text: str, errors: list[Exception]) -> list[tuple[str, Any]]:
        parser = LowLevelParser(_COMMENT_LINE.sub("", text), macros=self._abbreviations, handle_error=errors.append)
        first = next(iter(parser), None)
        return [first] if first else []

    def _get_entry(self, key: str) -> BibEntry | None:
        if key not in self._entry_cache:
            self._entry_cache[key] = self._parse_entry(key) if key.lower() in self._locations else None
        return self._entry_cache[key]

    def _parse_entry(self, key: str) -> BibEntry | None:
        _, text, start, end = self._locations[key.lower()]
        errors: list[Exception] = []
        commands = self._parse_first_command(text[start:end], errors)
        if errors:
            self.warnings.append(
                f"The bibliography entry {key} has a syntax error; only the fields before it are used."
            )
        for entry_type, (_, pairs) in commands:
            fields: dict[str, str] = {}
            for name, parts in pairs:
                if len(value := "".join(parts)) > _MAX_ENTRY_LENGTH:
                    self.warnings.append(f"The field {name} of {key} was truncated to {_MAX_ENTRY_LENGTH} characters.")
                value = " ".join(value[:_MAX_ENTRY_LENGTH].split())
                fields.setdefault(name.lower(), value if name.lower() in _VERBATIM_FIELDS else _escape_specials(value))
            if fields:
                return BibEntry(key, entry_type.lower(), fields)
        return None

    def _resolve_entry(self, entry: BibEntry) -> BibEntry:
        """Return `entry` with the fields of its `crossref` inherited and its authors and editors parsed."""
        fields = dict(entry.fields)
        if volume := self._get_entry(fields.pop("crossref", "")):
            fields = {"booktitle": volume["title"], **volume.fields, **fields}
            fields.pop("crossref", None)
        return BibEntry(
            entry.key,
            entry.type,
            fields,
            _parse_name_list(fields.get("author", "")),
            _parse_name_list(fields.get("editor", "")),
        )


def _escape_specials(value: str) -> str:
    """Escape `%`, `#` and `&` in `value`. An unescaped `%` would comment out the rest of the entry."""
    return _UNESCAPED_SPECIAL.sub(lambda match: match[1] or f"\\{match[2]}", value)


def _parse_name_list(tex: str) -> list[PersonName]:
    return [_parse_name(name) for name in split_name_list(tex) if name]


def _parse_name(tex: str) -> PersonName:
    try:
        person = Person(tex.strip(", "))
    except PybtexError, IndexError:
        return PersonName(tex)
    parts = (person.last_names, person.bibtex_first_names, person.prelast_names, person.lineage_names)
    return PersonName(*(" ".join(part) for part in parts))
