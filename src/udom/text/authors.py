"""The parser of author blocks, shared by the LaTeX, HTML and PDF readers.

A reader extracts lines in the encoding of `udom.text.author_markers` and adds them to an `AuthorListBuilder`.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from string import ascii_letters

from udom.model import Author
from udom.text.affiliations import is_affiliation, is_author_note, parse_collaboration, resolve_marker
from udom.text.author_markers import MARKER_START, remove_superscripts, split_at_superscripts
from udom.text.author_names import MarkedName, is_group_author, is_name, is_name_line, split_names
from udom.text.emails import assign_emails, extract_emails

_NAME_WITH_INITIALS = re.compile(r"(?:and )?(?:[A-Z]\.[ -]?)+[^\W\d]+|[^\W\d]+ (?:[A-Z]\. ?)+[^\W\d]+")
_SYMBOL_MARKER = re.compile(r"\W|\\?(?:d?dagger|d?dag|ast|star)|\\[a-z]+")
_WORD = re.compile(r"[^\W\d]{2}")
_MIN_NAMES_PER_LATER_LINE = 3  # Two parts are as likely a city and its country.


class AuthorListBuilder:
    """Collects names, affiliations and e-mail addresses in document order, and links them in `build_authors`."""

    def __init__(self, affiliations_by_marker: Mapping[str, str] | None = None) -> None:
        self._affiliations_by_marker = dict(affiliations_by_marker or {})
        self._authors: list[Author] = []
        self._markers: list[list[str]] = []  # Parallel to `_authors`.
        self._collaborations: list[str] = []
        self._emails: list[tuple[list[str], Sequence[Author]]] = []
        self._notes: list[str] = []
        self._first_line = ""
        self._unmarked_field_count = 0

    def add_block(
        self, lines: Iterable[str], markers: Sequence[str] = (), preceding_authors: Sequence[Author] = ()
    ) -> list[Author]:
        """Add text that is tagged as an author: lines of names, then their affiliations and e-mail addresses.

        `markers` apply to every name. `preceding_authors` share the block's first affiliation. Returns the new authors.
        """
        start = len(self._authors)
        lines = [line.strip() for line in lines if line.strip()]
        self._first_line = self._first_line or "".join(lines[:1])
        for name_lines, contact_lines in _split_block(lines):
            name_text = "\t".join(name_lines)
            names, trailing_text = _parse_tagged_names(extract_emails(name_text)[1].strip())
            authors = self.add_names(MarkedName(name, [*markers, *name_markers]) for name, name_markers in names)
            self.add_emails([name_text, *contact_lines], authors)
            for affiliation_lines in ([trailing_text], contact_lines):
                self.add_affiliations(affiliation_lines, [*preceding_authors, *authors])
            preceding_authors = ()
        return self._authors[start:]

    def add_names(self, names: Iterable[MarkedName]) -> list[Author]:
        """Add an author for each of `names`, and return the new authors."""
        start = len(self._authors)
        for name, markers in names:
            self._authors.append(Author(name=name))
            self._markers.append(markers)
        return self._authors[start:]

    def add_markers(self, markers: Sequence[str], author_count: int) -> None:
        """Add `markers` to each of the last `author_count` authors."""
        for author_markers in self._markers[len(self._markers) - author_count :]:
            author_markers += markers

    def add_emails(self, lines: Iterable[str], adjacent_authors: Sequence[Author]) -> None:
        """Add the e-mail addresses in `lines`, which are printed next to `adjacent_authors`."""
        if emails := [email for line in lines for email in extract_emails(remove_superscripts(line))[0]]:
            self._emails.append((emails, adjacent_authors))

    def add_affiliations(self, lines: Iterable[str], authors: Sequence[Author]) -> None:
        """Add the affiliations in `lines`. The text before the first marker is an affiliation of `authors`."""
        _assign_affiliation(self._extract_marked_affiliations(lines), authors)

    def add_affiliation_field(self, lines: Iterable[str], markers: Sequence[str], authors: Sequence[Author]) -> bool:
        """Add text that is tagged as an affiliation, and return whether it was assigned to `authors`.

        If the field has no `markers`, authors can also refer to it by its position among such fields.
        """
        if not (affiliation := self._extract_marked_affiliations(lines)):
            return False
        if markers:
            self._affiliations_by_marker.update(dict.fromkeys(markers, affiliation))
            return False
        self._unmarked_field_count += 1
        self._affiliations_by_marker.setdefault(str(self._unmarked_field_count), affiliation)
        named_authors = [author for author in self._authors if author.name.split()[-1] + ":" in affiliation]
        _assign_affiliation(affiliation, named_authors or authors)
        return True

    def build_authors(self) -> list[Author]:
        """Resolve markers and e-mail addresses, and return the authors followed by the collaborations."""
        affiliations = self._affiliations_by_marker
        for author, markers in zip(self._authors, self._markers, strict=True):
            marked_affiliations = {marker: resolve_marker(marker, affiliations) for marker in markers}
            # A symbol adds an affiliation; any other marker replaces those that were assigned by position.
            if any(texts and not _SYMBOL_MARKER.fullmatch(marker) for marker, texts in marked_affiliations.items()):
                author.affiliations = []
            author.affiliations = list(dict.fromkeys(chain(author.affiliations, *marked_affiliations.values())))
        if len(affiliations) == 1 and not any(author.affiliations for author in self._authors):
            _assign_affiliation(next(iter(affiliations.values())), self._authors)
        for emails, adjacent_authors in self._emails:
            assign_emails(emails, adjacent_authors, self._authors)
        authors = self._authors + [Author(name=name) for name in dict.fromkeys(self._collaborations)]
        return authors or _parse_institutional_author(self._first_line)

    def list_unlinked_texts(self) -> list[str]:
        """Return the affiliations that `build_authors` linked to no author, and notes such as "Equal contribution"."""
        affiliations = self._affiliations_by_marker
        linked = {affiliation for author in self._authors for affiliation in author.affiliations}
        # An affiliation that lists several institutes is linked through markers such as "7B".
        linked |= {affiliations.get(marker.rstrip(ascii_letters), "") for row in self._markers for marker in row}
        return [text for text in dict.fromkeys([*affiliations.values(), *self._notes]) if text not in linked]

    def _extract_marked_affiliations(self, lines: Iterable[str]) -> str:
        """Record the collaborations and marked affiliations in `lines`, and return the text before the first marker."""
        affiliation_lines = []
        for raw_line in lines:
            line = extract_emails(raw_line)[1]
            if collaboration := parse_collaboration(line):
                self._collaborations.append(collaboration)
            elif line == raw_line or _WORD.search(remove_superscripts(line)):
                affiliation_lines.append(line)
        (_, unmarked_text), *marked_texts = split_at_superscripts("\n".join(affiliation_lines))
        for markers, text in marked_texts:
            if affiliation := self._join_lines(text):
                for marker in markers:
                    self._affiliations_by_marker.setdefault(marker, affiliation)
        return self._join_lines(unmarked_text)

    def _join_lines(self, text: str) -> str:
        """Join the lines of one affiliation with commas, and record the lines that are notes separately."""
        affiliation_lines: list[str] = []
        for raw_line in text.split("\n"):
            line = " ".join(raw_line.split()).strip(" ,;*†‡")
            if line != "and" and any(map(str.isalnum, line)):
                (self._notes if is_author_note(line) else affiliation_lines).append(line)
        return ", ".join(affiliation_lines).strip(" :")


def _split_block(lines: Sequence[str]) -> list[tuple[list[str], list[str]]]:
    """Split `lines` into pairs of name lines and the contact lines below them.

    A name with initials that follows a contact line starts another pair.
    """
    groups: list[tuple[list[str], list[str]]] = [([], [])]
    for line in lines:
        name_lines, contact_lines = groups[-1]
        if not contact_lines and _is_next_name_line(line, name_lines):
            name_lines.append(line)
        elif contact_lines and _NAME_WITH_INITIALS.fullmatch(line) and is_name_line(line):
            groups.append(([line], []))
        else:
            contact_lines.append(line)
    return groups


def _is_next_name_line(line: str, name_lines: Sequence[str]) -> bool:
    """Return whether `line` is a line of names, given the `name_lines` above it in the block."""
    first_part = next((part.name for part in split_names(line)), "")
    if not name_lines:
        return not is_affiliation(first_part) or is_group_author(first_part)
    if line.startswith(MARKER_START) or not is_name(first_part):
        return line == "and"
    if line.startswith("and ") or (MARKER_START in line and MARKER_START in name_lines[0]):
        return True
    is_continuation = name_lines[-1].endswith((",", "and")) or len(split_names(name_lines[-1])) > 1
    return is_name_line(line, 2 if is_continuation else _MIN_NAMES_PER_LATER_LINE)


def _parse_tagged_names(line: str) -> tuple[list[MarkedName], str]:
    """Return the names in `line`, which is tagged as an author, and the affiliation that follows them, if any.

    A single word at the end of several parts is a location, as in "Magdeburg, Germany", unless it has a marker.
    """
    parts = split_names(line)
    last_name_index = max((index for index, part in enumerate(parts) if is_name(part.name)), default=-1)
    names = []
    for index, (text, markers) in enumerate(parts):
        if is_group_author(text) and not (index and text.endswith("AI")):
            names.append(MarkedName(text, markers))
        elif is_affiliation(text):
            return names, ", ".join(part.name for part in parts[index:])
        elif is_name(text, allow_single_word=len(parts) == 1 or bool(markers) or index < last_name_index):
            names.append(MarkedName(text, markers))
        elif is_name(name := text.rstrip("0123456789- ")):  # An unknown macro printed a marker or an ORCID as text.
            names.append(MarkedName(name, markers))
    return names, ""


def _parse_institutional_author(line: str) -> list[Author]:
    """Return the institution at the start of `line` as the only author, for a block that names no person."""
    parts = [] if line.startswith(MARKER_START) else split_names(line)
    return [Author(name=part.name) for part in parts[:1] if is_affiliation(part.name)]


def _assign_affiliation(affiliation: str, authors: Iterable[Author]) -> None:
    if affiliation:
        for author in authors:
            author.affiliations.append(affiliation)
