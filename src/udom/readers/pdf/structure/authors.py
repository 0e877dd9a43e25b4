"""Extraction of author lines from the text below the title."""

import re
from dataclasses import replace
from itertools import chain, pairwise

from udom.model import Author
from udom.readers.pdf.formulas.inline import is_script_run
from udom.readers.pdf.layout.lines import Line
from udom.text.affiliations import is_affiliation
from udom.text.author_markers import MARKER_START, encode_superscript, remove_superscripts
from udom.text.author_names import MarkedName, is_capitalized_name, is_group_author, parse_untagged_names, split_names
from udom.text.authors import AuthorListBuilder

_INCOMPLETE_ENDING = re.compile(r"(?:[,;&]| of| and)$")


def is_author_line(line: Line) -> bool:
    """Return whether `line` has several names and nothing else."""
    parts = split_names(_encode_line(line))
    return len(parts) > 1 and all(is_capitalized_name(part.name) for part in parts)


def find_authors(lines: list[Line]) -> list[Author]:
    """Return the authors in `lines`. Only lines in the font of the first line of names can have names."""
    builder = AuthorListBuilder()
    group: list[tuple[Author, MarkedName]] = []  # The authors in the last consecutive lines of names.
    first_name_line: Line | None = None
    follows_names = False
    for line, text in _join_wrapped_affiliations(_split_rows(lines)):
        # A city and its country below an affiliation look like two names.
        is_location = bool(group) and not follows_names and _is_location(text)
        can_have_names = not is_location and _has_same_font(line, first_name_line or line)
        names = parse_untagged_names(text) if can_have_names else []
        if authors := builder.add_names(names):
            group = [*(group if follows_names else []), *zip(authors, names, strict=True)]
            first_name_line = first_name_line or line
        elif "@" not in text:
            _add_affiliation_row(builder, text, group)
        follows_names = bool(authors)
        builder.add_emails([text], authors)
    return builder.build_authors() or [Author(name=line.text) for line in lines[:1] if is_group_author(line.text)]


def _add_affiliation_row(builder: AuthorListBuilder, text: str, group: list[tuple[Author, MarkedName]]) -> None:
    """Add `text` if it is a row of affiliations. A row with one column per author in `group` is assigned by column.

    An author with a number or a letter as marker gets no affiliation by position.
    """
    columns = [column for column in text.split("\t") if column.strip(" ,;")]
    owners = [[] if any(map(str.isalnum, name.markers)) else [author] for author, name in group]
    if text.startswith(MARKER_START):
        builder.add_affiliations([text], [])
    elif is_affiliation(remove_superscripts(text)):
        if len(columns) == 1:
            builder.add_affiliations(columns, list(chain(*owners)))
        elif len(columns) == len(owners):
            for column, authors in zip(columns, owners, strict=True):
                builder.add_affiliations([column], authors)


def _join_wrapped_affiliations(rows: list[Line]) -> list[tuple[Line, str]]:
    """Return each row with its encoded text, joining an incomplete affiliation with the row that continues it."""
    joined_rows: list[tuple[Line, str]] = []
    for row in rows:
        text, previous = _encode_line(row), joined_rows[-1][1] if joined_rows else ""
        is_incomplete = is_affiliation(previous) and _INCOMPLETE_ENDING.search(previous)
        starts_entry = text.startswith(MARKER_START) or re.search("[\t@]", previous + text)
        if is_incomplete and not starts_entry and not is_author_line(row):
            joined_rows[-1] = joined_rows[-1][0], f"{previous} {text}"
        else:
            joined_rows.append((row, text))
    return joined_rows


def _split_rows(lines: list[Line]) -> list[Line]:
    """Split `lines` into one line per baseline.

    Authors printed side by side above their affiliations have the geometry of a matrix, so they arrive as one line.
    """
    if not any(run.baseline > line.baseline + 0.8 * line.size for line in lines for run in line.runs):
        return lines
    rows: dict[int, Line] = {}
    for line in lines:
        row = None
        for run in line.runs:
            if row is None or run.size > 0.88 * row.size or abs(run.baseline - row.baseline) > row.size:
                baseline = next((base for base in rows if abs(base - run.baseline) < 2), round(run.baseline))
                row = rows.setdefault(baseline, replace(line, runs=[], baseline=run.baseline, size=run.size))
            row.runs.append(run)
    for row in rows.values():
        row.runs.sort(key=lambda run: run.x0)
        row.x0 = row.runs[0].x0
        row.runs[1:] = [
            replace(run, has_space_before=run.x0 - previous.x1 > 0.15 * row.size)
            for previous, run in pairwise(row.runs)
        ]
    return [rows[baseline] for baseline in sorted(rows)]


def _has_same_font(line: Line, other_line: Line) -> bool:
    """Return whether the two lines have the same size, and their longest runs the same font."""
    font_names = {max(candidate.runs, key=lambda run: len(run.text)).font.name for candidate in (line, other_line)}
    return abs(line.size - other_line.size) < 0.3 and len(font_names) == 1


def _is_location(text: str) -> bool:
    """Return whether `text` is a comma-separated list with a part that is not a name."""
    return "," in remove_superscripts(text) and not all(is_capitalized_name(part.name) for part in split_names(text))


def _encode_line(line: Line) -> str:
    """Return the text of `line` with a tab for each wide gap and with its superscripts encoded."""
    text = ""
    previous_x1 = line.x0
    for run in line.runs:
        text += "\t" if run.x0 - previous_x1 > 0.8 * line.size else " " * run.has_space_before
        text += encode_superscript(run.text) if is_script_run(run, line) or run.text in tuple("*∗†‡") else run.text
        previous_x1 = run.x1
    return text
