"""The header and rows of a table, shared by CSV, xlsx and Markdown."""

import re
from collections.abc import Iterable, Sequence

from udom.sources.arxiv.spreadsheets import find_arxiv_ids
from udom.sources.lists.fields import ID_ROLES, Role, build_record, classify_field, is_exact_field_name
from udom.sources.lists.records import ListRecord
from udom.text.identifiers.articles import parse_article_id

MAX_HEADER_INDEX = 50  # a title or notes can precede the header

_COMMENT_START = re.compile(r"\s*(#|%|//)")
_MAX_COLUMN_NAME_LENGTH = 200
_ID_COLUMN_ROLES = frozenset(ID_ROLES) - {"venue", "extra"}


def contains_identifier(cells: Iterable[str]) -> bool:
    """Return whether a cell consists of an id or a URL, which makes the row data."""
    cells = [cell for cell in map(str.strip, cells) if " " not in cell]
    return any(find_arxiv_ids(cell) or parse_article_id(cell, bare_numbers=False) or "://" in cell for cell in cells)


def score_header(cells: Sequence[str]) -> int:
    """Return how strongly `cells` resemble a header: 0 if they are none, and more for more known names."""
    names = [cell.strip() for cell in cells if 0 < len(cell.strip()) <= _MAX_COLUMN_NAME_LENGTH]
    exact_count = sum(map(is_exact_field_name, names))
    roles = [role for name in names if (role := classify_field(name)) != "unknown"]
    has_id_column = bool(_ID_COLUMN_ROLES.intersection(roles))
    is_header = exact_count or (has_id_column and not _COMMENT_START.match(names[0]))
    return exact_count + len(roles) if is_header and not contains_identifier(names) else 0


class RowParser:
    """Builds the records of the rows under one header."""

    def __init__(self, header: Sequence[str]) -> None:
        self._names = self._normalize_cells(header)
        roles = [classify_field(name.strip()[:_MAX_COLUMN_NAME_LENGTH]) for name in header]
        if not _ID_COLUMN_ROLES.intersection(roles):  # the id column has an unknown name
            roles = ["input" if role == "unknown" else role for role in roles]
        self._roles: list[Role] = roles

    @staticmethod
    def _normalize_cells(cells: Sequence[str]) -> list[str]:
        return [cell.strip().lower() for cell in cells if cell.strip()]

    def parse_row(self, location: str, cells: Sequence[str]) -> ListRecord | None:
        """Return the row's record, or None for a blank row, a comment or a repeated header."""
        values = self._normalize_cells(cells)
        if values == self._names or not any(re.search(r"\w", value) for value in values):
            return None
        # "#1" and "#MeToo" are data.
        if match := _COMMENT_START.match(cells[0]):
            if len(values) == 1 or cells[0][match.end() :].startswith(" ") or self._roles[0] in ("arxiv", "doi"):
                return None
        return build_record(location, zip(self._roles, cells, strict=False))
