"""Separation of a table's cells into row labels, column labels and values."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from udom.model import Cell, Grid, RichText
from udom.model.script_notation import SUPERSCRIPT_DIGITS
from udom.store.search.keyword.terms import split_normalized_words
from udom.tools.formulas import normalize_formula
from udom.writers.dense_table import DenseTable, get_distinct_cells, to_dense_table

_LEADING_NUMBER = re.compile(
    r"[\s${~≈<>≤≥(\[]*+(?:\\(?:sim|approx|mathbf|textbf|boldsymbol)[\s{]*+)?([-+−]?)\s*+"
    r"(\d[\d,]*+\.?\d*+|\.\d++)(?![-_]?[A-Za-z]{3})"
)
_POWER_OF_TEN = re.compile(
    r"(?P<factor>[\s$]*+(?:[×·x]|\\times|\\cdot)[\s$]*+10)?"
    rf"(?:\^\{{?(?P<latex>[-+]?\d+)|(?P<unicode>[⁺⁻]?[{SUPERSCRIPT_DIGITS}]+))"
)
_BLANK_CELL = re.compile(r"[\s$]*(?:[-–—−/]*|n/?a)[\s$]*", re.IGNORECASE)
_CENTURY_DIGITS = re.compile(r"(?<=[a-z])20(?=[0-3]\d(?!\d))")
_MAX_LABEL_COLUMNS = 3


@dataclass
class LabeledTable:
    """A table's value cells, as `values[row][column]`, with a label for each row and column.

    A label is a list of names, from the most general to the most specific.
    """

    row_labels: list[list[str]]
    column_labels: list[list[str]]
    values: list[list[Cell | None]]


def is_blank_cell(cell: Cell | None) -> bool:
    return cell is None or bool(_BLANK_CELL.fullmatch(cell.text))


def parse_leading_number(text: str) -> float | None:
    """Parse the number at the start of `text`, including a power of ten, or return None."""
    if not (match := _LEADING_NUMBER.match(text)):
        return None
    sign, mantissa = "-" * (match[1] in ("-", "−")), match[2].replace(",", "")
    power = _POWER_OF_TEN.match(text, match.end())
    if not power or not (power["factor"] or mantissa == "10"):
        return float(sign + mantissa)
    exponent = unicodedata.normalize("NFKC", power["latex"] or power["unicode"]).replace("−", "-")
    return float(f"{sign}{mantissa if power['factor'] else 1}e{exponent}")


def get_label_text(cell: RichText) -> str:
    """Return the text of `cell` without its citations, which differ between papers."""
    text = cell.text
    for span in reversed(cell.spans):
        if span.type == "citation":
            text = text[: span.start] + text[span.end :]
    return " ".join(re.sub(r"\(\s*\)|\[\s*\]|\^\[[\s,–-]*\]", "", text).split()) or cell.text


@lru_cache(maxsize=1 << 14)
def normalize_label(name: str) -> str:
    """Return a comparison key for the label `name`, ignoring case, punctuation, arrows and centuries.

    "GPT-4o" equals "GPT 4o", and "AIME 2024" equals "AIME24", but "C++" differs from "C".
    """
    name = re.sub(
        r"\$([^$]*)\$",
        lambda match: " ".join(token for token in normalize_formula(match[1]) if not token.endswith("arrow")),
        name,
    )
    return _CENTURY_DIGITS.sub("", "".join(split_normalized_words(name.replace("+", " plus "))))


def count_label_columns(dense_table: DenseTable) -> int:
    """Return the number of leading columns that label the rows: those before the first numeric one."""
    body = [row for row in dense_table.body_rows if not dense_table.is_subheading(row)]

    def is_mostly_text(column: int) -> bool:
        texts = [cell.text for row in body if (cell := row[column]) and not is_blank_cell(cell)]
        return 2 * sum(parse_leading_number(text) is None for text in texts) >= len(texts)

    first_numeric_column = next((column for column in range(dense_table.column_count) if not is_mostly_text(column)), 1)
    return min(max(1, first_numeric_column), _MAX_LABEL_COLUMNS)


def to_labeled_table(grid: Grid) -> LabeledTable:
    """Split `grid` into row labels, column labels and values.

    A row with no values is a subheading. It is prepended to those labels below it that are not unique.
    """
    dense_table = to_dense_table(grid)
    label_column_count, subheading = count_label_columns(dense_table), []
    rows: list[tuple[list[str], list[str]]] = []
    values = []
    for row in dense_table.body_rows:
        if dense_table.is_subheading(row) or not get_distinct_cells(row[label_column_count:]):
            subheading = list(map(get_label_text, get_distinct_cells(row)))
        else:
            rows.append(
                (
                    subheading,
                    [
                        get_label_text(cell)
                        for cell in get_distinct_cells(row[:label_column_count])
                        if not is_blank_cell(cell)
                    ],
                )
            )
            values.append(row[label_column_count:])
    label_counts = Counter(tuple(label) for _, label in rows)
    return LabeledTable(
        row_labels=[subheading + label if label_counts[tuple(label)] > 1 else label for subheading, label in rows],
        column_labels=[
            list(map(get_label_text, dense_table.get_header_cells(column)))
            for column in range(label_column_count, dense_table.column_count)
        ],
        values=values,
    )
