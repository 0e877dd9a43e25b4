"""Matching of table rows and columns by label across papers. A row may match a column."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise

from udom.model import Cell, Table
from udom.store.records import get_first_page
from udom.tools.comparison.labels import is_blank_cell, normalize_label, parse_leading_number, to_labeled_table
from udom.tools.comparison.results import Quantity, Series
from udom.tools.comparison.topics import Documents, Topic
from udom.tools.excerpts import truncate_rich_text

# Labels that occur in any table and identify nothing by themselves.
_GENERIC_LABELS = frozenset(
    """all average avg base baseline benchmark count dataset dev full large max mean median method min model n
    name no none number other others ours overall small sum test total train type val value yes""".split()
)
_BRACKETED_SUFFIX = re.compile(r"\s*[(\[][^()\[\]]*[)\]]\s*$")
# The maximum number of series per paper and quantity, and of values per series.
_LIMITS_WITHOUT_TOPIC, _LIMITS_WITH_TOPIC = (2, 6), (6, 12)
_MAX_CAPTION_LENGTH = 100
# Relevance to the topic: it names the quantity, or occurs in the line's label, or occurs in the table's caption.
_NAME_RELEVANCE, _LABEL_RELEVANCE, _CAPTION_RELEVANCE = 2.0, 1.0, 0.5
_MIN_DISTINCTIVE_KEY_LENGTH = 3  # Shorter labels match by chance, unless the tables share other labels too.
_MIN_GROUP_LINES = 3  # A label on fewer lines of a table is not a group heading.


@dataclass(eq=False)
class _TableSeries:
    """One row or column of a table."""

    paper_name: str
    table: Table
    label: list[str]
    values: list[tuple[list[str], str]]  # each with the label of the crossing row or column


def match_quantities(documents: Documents, topic: Topic) -> list[Quantity]:
    """Return the groups of table rows and columns that have the same label in several papers.

    They are ordered by relevance to `topic`, then by paper count, then by the number of shared crossing labels.
    """
    series_by_key: dict[str, list[_TableSeries]] = defaultdict(list)
    for paper_name, document in documents.items():
        for series in (
            series
            for component in document.components
            if isinstance(component, Table)
            for series in _iter_numeric_series(paper_name, component)
        ):
            for key in _index_label_names(series.label):
                series_by_key[key].append(series)
    common_series = {
        key: series_list
        for key, series_list in series_by_key.items()
        if _count_papers(series_list) > 1 or topic.contains_label(key)
    }
    specific_keys = {
        key
        for key, series_list in common_series.items()
        if not _is_group_heading(key, series_list, common_series.keys())
    }
    label_by_key = {
        normalize_label(name): name
        for series_list in common_series.values()
        for series in reversed(series_list)
        for name in _remove_bracketed_suffixes(series.label)
    }
    ranked = []
    for key, series_list in common_series.items():
        relevance = (
            _NAME_RELEVANCE
            if topic.contains_label(key)
            else max(map(partial(_score_topic_relevance, topic), series_list))
            if key in specific_keys
            else 0
        )
        shared_keys = _find_shared_crossing_keys(series_list) & specific_keys
        if relevance and (len(key) >= _MIN_DISTINCTIVE_KEY_LENGTH or shared_keys):
            is_joined = key not in label_by_key
            ranked.append(
                (
                    (
                        -relevance,
                        -_count_papers(series_list),
                        -len(shared_keys),
                        -len(series_list),
                        is_joined,
                        -len(key),
                    ),
                    key,
                    shared_keys,
                )
            )
    if any(topic.contains_label(key) for _, key, _ in ranked):  # the others have the topic only in a caption
        ranked = [entry for entry in ranked if topic.contains_label(entry[1])]
    quantities, listed_series = [], list[set[_TableSeries]]()
    for _, key, shared_keys in sorted(ranked, key=lambda entry: entry[0]):
        series_list = common_series[key]
        if not any(earlier.issuperset(series_list) for earlier in listed_series):
            listed_series.append(set(series_list))
            quantities.append(
                _build_quantity(
                    label_by_key.get(key) or _index_label_names(series_list[0].label)[key],
                    series_list,
                    shared_keys,
                    topic,
                )
            )
    return quantities


def _count_papers(series_list: list[_TableSeries]) -> int:
    return len({series.paper_name for series in series_list})


def _is_group_heading(key: str, series_list: list[_TableSeries], common_keys: Set[str]) -> bool:
    """Return whether the label `key` heads rows or columns that also match by their own labels.

    For example, "Math" may head several benchmarks.
    """
    members: dict[int, list[set[str]]] = defaultdict(list)
    for series in series_list:
        members[id(series.table)].append(_index_label_names(series.label).keys() & common_keys - {key})
    return any(
        len(member_keys) >= _MIN_GROUP_LINES and any(names != member_keys[0] for names in member_keys)
        for member_keys in members.values()
    )


def _score_topic_relevance(topic: Topic, series: _TableSeries) -> float:
    """Return 1 if the label of `series` mentions `topic`, 0.5 if it does with the caption, else 0."""
    label = " ".join(series.label)
    return (
        _LABEL_RELEVANCE
        if topic.is_mentioned_in(label)
        else _CAPTION_RELEVANCE * topic.is_mentioned_in(f"{label} {series.table.caption.text}")
    )


def _build_quantity(name: str, series_list: list[_TableSeries], shared_keys: set[str], topic: Topic) -> Quantity:
    """Build the result for the quantity `name` from each paper's most relevant series."""

    def get_sort_key(series: _TableSeries) -> tuple[float, int]:
        return -_score_topic_relevance(topic, series), -sum(
            not shared_keys.isdisjoint(_index_label_names(label)) for label, _ in series.values
        )

    max_series, max_values = _LIMITS_WITH_TOPIC if topic else _LIMITS_WITHOUT_TOPIC
    selected = {
        series
        for _, paper_series in groupby(series_list, lambda series: series.paper_name)
        for series in sorted(paper_series, key=get_sort_key)[:max_series]
    }
    display_labels: dict[str, str] = {}  # one spelling of each label for all series
    for label, _ in (value for series in series_list for value in series.values):
        display_labels.setdefault(_get_table_label_key(label), " / ".join(label))
    differing_keys = _find_disagreeing_labels(series_list)
    sides = [
        _build_series_result(series, shared_keys, differing_keys, display_labels, max_values)
        for series in series_list
        if series in selected
    ]
    omitted_tables = dict.fromkeys(
        f"{series.paper_name} {series.table.id}" for series in series_list if series not in selected
    )
    return Quantity(
        name=name, sides=sides, more_in=list(omitted_tables), differs=[display_labels[key] for key in differing_keys]
    )


def _iter_numeric_series(paper_name: str, table: Table) -> Iterator[_TableSeries]:
    """Yield each row and column of `table` that contains a number."""
    for grid in table.grids:
        labeled_table = to_labeled_table(grid)
        columns = [[row[column] for row in labeled_table.values] for column in range(len(labeled_table.column_labels))]
        for labels, crossing_labels, cell_lists in (
            (labeled_table.row_labels, labeled_table.column_labels, labeled_table.values),
            (labeled_table.column_labels, labeled_table.row_labels, columns),
        ):
            for label, cells in zip(labels, cell_lists, strict=True):
                values = _pair_labels_with_values(crossing_labels, cells)
                if any(parse_leading_number(text) is not None for _, text in values):
                    yield _TableSeries(paper_name, table, label, values)


def _pair_labels_with_values(labels: list[list[str]], cells: Sequence[Cell | None]) -> list[tuple[list[str], str]]:
    return [
        (label, cell.text)
        for label, cell in zip(labels, cells, strict=True)
        if cell and label and not is_blank_cell(cell)
    ]


def _remove_bracketed_suffixes(label: list[str]) -> list[str]:
    return [_BRACKETED_SUFFIX.sub("", name) or name for name in label]


def _index_label_names(label: list[str]) -> dict[str, str]:
    """Map comparison key to name for each non-generic name in `label`, without bracketed suffixes.

    Adjacent names are also joined, since one name may span two header rows.
    """
    base_names = _remove_bracketed_suffixes(label)
    names = [*base_names, *map(" ".join, pairwise(base_names))]
    keys = {normalize_label(name): name for name in names}
    return {
        key: name
        for key, name in keys.items()
        if re.search(r"[^\W\d]", key) and _GENERIC_LABELS.isdisjoint((key, key.removesuffix("s")))
    }


def _get_table_label_key(label: list[str]) -> str:
    return normalize_label(" ".join(label)) or " ".join(label)


def _find_shared_crossing_keys(series_list: list[_TableSeries]) -> set[str]:
    """Return the keys of the crossing labels that occur in the series of more than one paper."""
    pairs = {
        (key, series.paper_name)
        for series in series_list
        for label, _ in series.values
        for key in _index_label_names(label)
    }
    return {key for key, count in Counter(key for key, _ in pairs).items() if count > 1}


def _build_series_result(
    series: _TableSeries,
    shared_keys: set[str],
    differing_keys: list[str],
    display_labels: dict[str, str],
    max_values: int,
) -> Series:
    """Convert `series` to a result with at most `max_values` values.

    Values that other papers also report come first, then the last ones, where authors put their own method.
    """

    def get_sort_key(index: int) -> tuple[bool, bool, int]:
        label = series.values[index][0]
        return (
            _get_table_label_key(label) not in differing_keys,
            shared_keys.isdisjoint(_index_label_names(label)),
            -index,
        )

    selected_indexes = sorted(range(len(series.values)), key=get_sort_key)[:max_values]
    values: dict[str, str] = {}
    label_counts = Counter[str]()
    for index, (label, text) in enumerate(series.values):
        label_counts[name := display_labels[_get_table_label_key(label)]] += 1
        if index in selected_indexes:
            values[name if label_counts[name] == 1 else f"{name} (#{label_counts[name]})"] = text
    return Series(
        paper=series.paper_name,
        component=series.table.id,
        page=get_first_page(series.table),
        text=" / ".join(series.label),
        caption=truncate_rich_text(series.table.caption, _MAX_CAPTION_LENGTH),
        values=values,
        omitted=len(series.values) - len(values) or None,
    )


def _find_disagreeing_labels(series_list: list[_TableSeries]) -> list[str]:
    """Return the keys of the crossing labels under which the papers have no number in common."""
    numbers: dict[str, dict[str, set[float]]] = defaultdict(lambda: defaultdict(set))
    for series in series_list:
        for label, text in series.values:
            if (number := parse_leading_number(text)) is not None and _index_label_names(label):
                numbers[_get_table_label_key(label)][series.paper_name].add(number)
    return [
        key
        for key, numbers_by_paper in numbers.items()
        if len(numbers_by_paper) > 1 and not set.intersection(*numbers_by_paper.values())
    ]
