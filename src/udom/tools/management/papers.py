"""The `add` and `list` tools."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict, cast

from udom.config import UsageError
from udom.errors import UdomError
from udom.store import Filters, Paper, Store, selection
from udom.store.records import format_paper_name
from udom.text.display import format_count
from udom.tools.names import resolve_stored_name
from udom.tools.results import Added, PaperInfo, get_paper_fields

if TYPE_CHECKING:
    from udom.tools.management.batches import Batches, BatchInput

_MAX_LISTED_AUTHORS = 8


class PaperFilters(TypedDict, total=False):
    """The keyword arguments that select papers in `Library.papers` and `Library.search`."""

    corpus: str | None
    paper: str | Sequence[str] | None
    author: str | None
    year: int | tuple[int | None, int | None] | None
    category: str | None
    grade: str | None


class PaperList(list[PaperInfo]):
    """The result of `Library.papers`: a list that also reports the papers hidden for having no year."""

    undated_count = 0

    @property
    def note(self) -> str | None:
        return describe_undated(self.undated_count)


def parse_form_filters(
    year_from: int | None, year_to: int | None, **other_filters: str | list[str] | None
) -> PaperFilters:
    """Build `PaperFilters` from request parameters, treating empty strings and zero years as unset.

    Forms and agents send these values for omitted fields.
    """
    years = (year_from or None, year_to or None)
    filters = {
        name: ([*filter(None, value)] if isinstance(value, list) else value) or None
        for name, value in other_filters.items()
    }
    return cast(PaperFilters, filters | {"year": years if any(years) else None})


def build_store_filters(store: Store, filters: PaperFilters, component_types: Sequence[str] = ()) -> Filters:
    """Convert `filters` to the store's `Filters`, resolving paper names to stored ids."""
    raw_names = filters.get("paper")
    if isinstance(raw_names, str):
        raw_names = [raw_names] if raw_names else None
    names = None if raw_names is None else [resolve_stored_name(store, name) for name in dict.fromkeys(raw_names)]
    return Filters(**filters | {"paper": names}, types=component_types)


def count_undated(store: Store, filters: Filters, *, all_versions: bool = False) -> int:
    """Count the papers that `filters.year` excludes only because they have no year."""
    if filters.year is None:
        return 0
    return store.run_read(lambda transaction: selection.count_undated(transaction, filters, all_versions=all_versions))


def describe_undated(undated_count: int) -> str | None:
    """Return the note for a nonzero result of `count_undated`."""
    return f"The year filter hid {format_count(undated_count, 'paper')} with no year." if undated_count else None


def to_paper_info(paper: Paper) -> PaperInfo:
    fields = paper.model_dump(include={"title", "year", "categories", "score", "components"})
    return PaperInfo(**get_paper_fields(paper), **fields, authors=truncate_authors(paper.authors))


def truncate_authors(names: list[str]) -> list[str]:
    """Return the first few author `names`, followed by "and N more" if the list is longer.

    Some papers have thousands of authors.
    """
    omitted_count = len(names) - _MAX_LISTED_AUTHORS
    return [*names[:_MAX_LISTED_AUTHORS], f"and {omitted_count} more"] if omitted_count > 1 else names


def add_paper_to_store(
    store: Store, batches: Batches, paper_input: BatchInput, corpus: str | None, identifiers_only: bool
) -> Added:
    """Ingest `paper_input` as a batch of one paper, and raise `UdomError` if it was not stored."""
    report = batches.ingest(paper_input, corpus=corpus, identifiers_only=identifiers_only)
    items = [item for item in batches.list_items(report.id) if item.status != "skipped"]
    if len(items) > 1:
        raise UsageError(f"the input has {len(items)} papers, ingested as the batch {report.id}; see its report")
    if not items:
        raise UdomError(f"nothing was added: {report.stopped_by or 'no paper was found there'}")
    (item,) = items
    if item.paper is None or item.status in ("failed", "rejected"):
        reasons = "; ".join(item.causes.values()) or "it was rejected in review"
        raise (UsageError if "bad_input" in item.causes else UdomError)(f"{item.input} was not added: {reasons}")
    paper = store.get_paper(format_paper_name(item.paper, item.version))
    warnings = [*item.causes.values(), *item.remarks]
    warnings += [f"{skipped_item.input} was skipped: {skipped_item.message}" for skipped_item in report.skipped]
    return Added(**get_paper_fields(paper), title=paper.title, status=item.status, run=report.id, warnings=warnings)
