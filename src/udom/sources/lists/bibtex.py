"""BibTeX and biblatex databases."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from udom.sources.lists.fields import Field, Role, build_record, classify_field, is_exact_field_name
from udom.sources.lists.records import ListRecord

_ENTRY_START = re.compile(r"(?<![\w.])@([a-z]{1,30})\s{0,20}([{(])", re.I)
BIBTEX_ENTRY_LINE = re.compile(rf"^[ \t]*+{_ENTRY_START.pattern}", re.I | re.M)
_KEY = re.compile(r"([^,={}]*+)(?:,|(?=\}))")
_COMMENT = re.compile(r"^[ \t]*+%.*|(?<=,)[ \t]++%[^{}\n]*+$", re.M)
_TEX_MARKUP = re.compile(r"\\url|\\href|[\\{}]")
_EPRINT_ROLES: dict[str, Role] = {"": "arxiv", "arxiv": "arxiv", "pubmed": "pmid", "pmid": "pmid", "pmcid": "pmcid"}
_FIELD_ROLES: dict[str, Role] = {
    "key": "unknown",
    "id": "unknown",
    "ids": "unknown",
    "note": "note",
    "ee": "url",
    "bdsk-url-1": "url",
}
_MAX_ENTRY_LENGTH = 1_000_000  # characters; 5,000 authors take a tenth of this
_MAX_MACRO_LENGTH = 200  # characters; bounds the growth of macros that concatenate each other


class _Macros(dict[str, str]):
    """`@string` definitions. Names are case-insensitive, and an undefined one is empty, as in BibTeX."""

    def __getitem__(self, name: str) -> str:
        return self.get(name.lower(), "")

    def __setitem__(self, name: str, value: str) -> None:
        super().__setitem__(name.lower(), value[:_MAX_MACRO_LENGTH])


def parse_bibtex(text: str) -> Iterator[ListRecord]:
    """Yield a record for each entry. Entries are parsed separately, so that a syntax error affects only one."""
    text = _COMMENT.sub("", text)
    entry_ends = _find_entry_ends(text)
    line_starts = [*(match.start() for match in BIBTEX_ENTRY_LINE.finditer(text)), len(text)]
    macros = _Macros()
    position, line_number, counted_offset = 0, 1, 0
    while match := _ENTRY_START.search(text, position):
        entry_type, start = match[1].lower(), match.start()
        next_start = line_starts[bisect_right(line_starts, start)]
        position = entry_ends.get(match.end() - 1, next_start)
        line_number, counted_offset = line_number + text.count("\n", counted_offset, start), start
        if entry_type == "string":
            _parse_entry(text[start:position], macros)
        elif entry_type not in ("comment", "preamble"):
            # pybtex rejects the empty keys and the keys with spaces that some reference managers write.
            key_match = _KEY.match(text, match.end(), position)
            key, body_start = (key_match[1].strip(), key_match.end()) if key_match else ("", match.end())
            pairs, error = _parse_entry(f"@misc{match[2]}{text[body_start:position]}", macros)
            if error:
                position = min(position, next_start)
            location = f"entry {key[:100]}" if key else f"line {line_number}"
            yield build_record(location, [("key", key), *_classify_fields(pairs)], error)


def _find_entry_ends(text: str) -> dict[int, int]:
    """Map the offset of each entry's opening brace to the offset after its closing brace, if it has one."""
    opening_offsets = {match.end() - 1 for match in _ENTRY_START.finditer(text)}
    open_entries: list[tuple[int, int]] = []
    entry_ends = {}
    depth = 0
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if brace[0] == "{" and brace.start() in opening_offsets:
            open_entries.append((brace.start(), depth))
        elif open_entries and depth < open_entries[-1][1]:
            offset, _ = open_entries.pop()
            if brace.end() - offset <= _MAX_ENTRY_LENGTH:
                entry_ends[offset] = brace.end()
    return entry_ends


def _parse_entry(text: str, macros: _Macros) -> tuple[list[tuple[str, str]], str | None]:
    """Return the names and values of the fields before the first syntax error, and that error's message."""
    from pybtex.database.input.bibtex import LowLevelParser

    errors: list[Exception] = []
    parser = LowLevelParser(text, keyless_entries=True, macros=macros, handle_error=errors.append)
    next(iter(parser), None)
    pairs = [(name.lower(), "".join(parts)) for name, parts in parser.current_fields or []]
    return pairs, f"BibTeX syntax error: {errors[0].args[0]}" if errors else None


def _classify_fields(pairs: list[tuple[str, str]]) -> Iterator[Field]:
    archive = next((value for name, value in pairs if name in ("eprinttype", "archiveprefix")), "")
    for name, value in pairs:
        role = _FIELD_ROLES.get(name) or (classify_field(name) if is_exact_field_name(name) else "unknown")
        if name == "eprint":
            role = "url" if "://" in value else _EPRINT_ROLES.get(archive.strip("{} ").lower(), "unknown")
        if role not in ("file", "title"):
            value = _TEX_MARKUP.sub("", value.replace("}{", " " if "\\href" in value else ""))
        yield role, value
        if name == "howpublished":
            yield "venue", value
            yield "note", value
