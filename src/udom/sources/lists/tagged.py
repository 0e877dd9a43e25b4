"""RIS, and PubMed's MEDLINE format (`.nbib`), which has the same structure."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from udom.sources.lists.fields import Field, Role, build_record
from udom.sources.lists.records import ListRecord

if TYPE_CHECKING:
    from rispy import RisParser

RIS_START = re.compile(r"^[ \t]*+TY\s{1,3}-\s{1,3}\w", re.M | re.I)
MEDLINE_START = re.compile(r"^[ \t]*+PMID\s?-\s{1,3}\d", re.M)

# MEDLINE indents continuation lines by six spaces.
_TAG_LINE = re.compile(r"\s{0,4}([A-Z][A-Z\d]{1,3}|[A-Za-z][A-Za-z\d](?=  -))\s{0,3}-(?:\s(.*)|$)")
_RIS_ROLES: dict[str, Role] = {
    "ID": "key",
    **dict.fromkeys(["TI", "T1"], "title"),
    **dict.fromkeys(["DO", "DI", "DOI", "M3"], "doi"),
    "C2": "pmcid",
    **dict.fromkeys(["UR", "LK", "L2"], "url"),
    "L1": "file",
    **dict.fromkeys(["JO", "JF", "JA", "J2", "T2", "VL", "IS", "SP", "M1", "PB", "AN"], "venue"),
}
_MEDLINE_ROLES: dict[str, Role] = {"TI": "title", "PMID": "pmid", "PMC": "pmcid", "LID": "doi", "AID": "doi"}
_PUBMED_DATABASE = re.compile(r"pubmed|medline|nlm", re.I)


def parse_ris(text: str) -> Iterator[ListRecord]:
    for location, tags in _parse_tags(text, start_tag="TY"):
        tags["C2"] = [value for value in tags.get("C2", []) if "PMC" in value]  # a custom field: also a year or a PMID
        roles = _RIS_ROLES
        if _PUBMED_DATABASE.search(" ".join([*tags.get("DB", []), *tags.get("DP", [])])):
            roles = roles | {"AN": "pmid"}  # the accession number in the database that DB or DP names
        yield build_record(location, _classify_tags(tags, roles))


def parse_medline(text: str) -> Iterator[ListRecord]:
    for location, tags in _parse_tags(text, start_tag="PMID"):
        for tag in ("LID", "AID"):  # a "[pii]" value is a publisher's internal id
            tags[tag] = [value for value in tags.get(tag, []) if not value.endswith("[pii]")]
        yield build_record(location, _classify_tags(tags, _MEDLINE_ROLES))


def _classify_tags(tags: dict[str, list[str]], roles: dict[str, Role]) -> Iterator[Field]:
    for tag, role in roles.items():
        values = tags.get(tag, [])
        yield from ((role, value) for value in ([" ".join(values)] if role == "title" else values))


def _parse_tags(text: str, start_tag: str) -> Iterator[tuple[str, dict[str, list[str]]]]:
    """Yield each record's location, and the lines of each of its tags."""
    for line_number, lines in _split_records(text, start_tag):
        (tags,) = _create_parser().parse_lines(iter(["TY  - ", *lines, "ER  - "]))
        yield f"line {line_number}", tags.get("tags", {})


def _split_records(text: str, start_tag: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's first line number and its lines.

    rispy reports no line numbers, and drops or merges a record that lacks its `ER` line.
    """
    lines: list[str] = []
    first_line_number, has_start_tag = 0, False
    for line_number, line in enumerate(text.split("\n"), 1):
        tag, _ = _split_line(line)
        if tag == "ER" or (tag == start_tag and has_start_tag):
            if lines:
                yield first_line_number, lines
            lines, has_start_tag = [], False
        if tag != "ER" and (tag or lines):
            first_line_number = first_line_number if lines else line_number
            has_start_tag |= tag == start_tag
            lines.append(line)
    if lines:
        yield first_line_number, lines


def _split_line(line: str) -> tuple[str | None, str]:
    match = _TAG_LINE.fullmatch(line)
    return (match[1].upper(), (match[2] or "").strip()) if match else (None, line.strip())


@cache
def _create_parser() -> RisParser:
    """Create a parser that collects every tag, as written, under the key "tags"."""
    from rispy import RisParser

    class TagParser(RisParser):  # type: ignore[misc]
        parse_line = staticmethod(_split_line)

    return TagParser(mapping={"TY": "type", "UK": "tags"}, ignore=["UK"], delimiter_tags_mapping={})
