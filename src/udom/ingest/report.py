"""The outcome of each input of a batch, and the report that aggregates them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import accumulate
from typing import Annotated, Literal, get_args

from pydantic import ConfigDict, Field

from udom.conversion.retry import Attempt
from udom.model import Grade, Source
from udom.model.base import Model

IngestStatus = Literal["stored", "replaced", "unchanged", "rejected", "regression", "failed", "skipped"]

# A histogram's last bin also holds all higher values.
_SCORE_BINS_PER_UNIT, _LAST_SCORE_BIN = 50, 0.98
_LAST_DURATION_BIN_SECONDS = 60
_BIN_EPSILON = 1e-9  # Keeps a value on a bin's edge from being rounded down into the previous bin.


class Item(Model):
    """The outcome of one input of a batch. An unchanged paper has the scores of its stored document."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    number: int = Field(default=0, description="Its position among the batch's inputs, from 1.")
    input: str
    status: Annotated[IngestStatus, Field(alias="fate")]
    paper: str | None = None
    version: int | None = None
    title: str | None = None
    grade: Grade | None = None
    overall: float | None = None
    coverage: float | None = None
    dimensions: dict[str, float] = Field(default_factory=dict)
    components: dict[str, int] = Field(default_factory=dict)
    sources: list[Source] = Field(default_factory=list)
    seconds: float | None = Field(default=None, description="Fetching and converting, retries included.")
    attempts: list[Attempt] = Field(default_factory=list)
    causes: dict[str, str] = Field(
        default_factory=dict, description="Why it failed, was skipped, regressed or is below an A."
    )
    remarks: list[str] = Field(default_factory=list, description="What is wrong with its sources.")


class Problem(Model):
    input: str
    paper: str | None
    cause: str
    message: str


class Distribution(Model):
    count: int
    mean: float
    min: float
    p10: float
    median: float
    p90: float
    max: float
    histogram: dict[str, int] = Field(description="Counts by the lower end of each bin.")


class Report(Model):
    """The summary of a batch. Grades, components and scores cover its stored papers, including unchanged ones."""

    id: str
    tenant: str
    corpus: str | None
    status: Literal["running", "finished", "stopped"]
    stopped_by: str | None = None
    started: datetime
    finished: datetime | None = None
    total: int | None = Field(default=None, description="How many papers it has; unknown while bulk tars are read.")
    done: int = Field(default=0, description="While it runs, this includes papers that wait for their commit.")
    papers: dict[IngestStatus, int] = Field(default_factory=dict)
    grades: dict[Grade, int] = Field(default_factory=dict)
    components: dict[str, int] = Field(default_factory=dict)
    seconds_a_paper: Distribution | None = None
    overall: Distribution | None = None
    coverage: Distribution | None = None
    dimensions: dict[str, Distribution] = Field(default_factory=dict)
    retries: int = 0
    retries_kept: int = 0
    below_a: dict[str, int] = Field(default_factory=dict, description="How many papers have each cause for review.")
    failures: list[Problem] = Field(default_factory=list)
    regressions: list[Problem] = Field(default_factory=list)
    skipped: list[Problem] = Field(default_factory=list, description="Documents in the input that were not converted.")

    @property
    def ok(self) -> bool:
        """Whether the batch finished with no failure.

        A regression is not a failure, since the better document is stored.
        """
        return self.status == "finished" and not self.failures


class ReportBuilder:
    """Aggregates items into a report. It keeps only counts, so memory does not grow with the batch."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._scores: dict[str, Counter[float]] = defaultdict(Counter)
        self._seconds = Counter[float]()
        self._problems: dict[IngestStatus, list[Problem]] = {"failed": [], "regression": [], "skipped": []}
        for item in items:
            self.add_item(item)

    def add_item(self, item: Item) -> None:
        counts = self._counts
        counts["papers"][item.status] += 1
        counts["retries"].update("kept" if attempt.kept else "dropped" for attempt in item.attempts[1:])
        if item.seconds is not None:
            self._seconds[round(item.seconds, 2)] += 1
        if item.status in self._problems:
            for cause, message in item.causes.items():
                self._problems[item.status].append(
                    Problem(input=item.input, paper=item.paper, cause=cause, message=message)
                )
        elif item.grade:
            counts["grades"][item.grade] += 1
            counts["components"].update(item.components)
            counts["below_a"].update(item.causes.keys())
            for name, score in {"overall": item.overall, "coverage": item.coverage, **item.dimensions}.items():
                if score is not None:
                    self._scores[name][round(score, 3)] += 1

    def build_report(self, empty_report: Report) -> Report:
        """Return a copy of `empty_report` with the statistics of the added items."""
        counts = self._counts
        scores = {
            name: _compute_distribution(values, _SCORE_BINS_PER_UNIT, _LAST_SCORE_BIN)
            for name, values in self._scores.items()
        }
        statistics: dict[str, object] = {
            "done": counts["papers"].total(),
            "papers": {status: counts["papers"][status] for status in get_args(IngestStatus)},
            "grades": {grade: counts["grades"][grade] for grade in get_args(Grade)},
            "components": dict(counts["components"].most_common()),
            "seconds_a_paper": _compute_distribution(self._seconds, 1, _LAST_DURATION_BIN_SECONDS)
            if self._seconds
            else None,
            "overall": scores.pop("overall", None),
            "coverage": scores.pop("coverage", None),
            "dimensions": scores,
            "retries": counts["retries"].total(),
            "retries_kept": counts["retries"]["kept"],
            "below_a": dict(counts["below_a"].most_common()),
            "failures": self._problems["failed"],
            "regressions": self._problems["regression"],
            "skipped": self._problems["skipped"],
        }
        return empty_report.model_copy(update=statistics)


def _compute_distribution(counts: Counter[float], bins_per_unit: int, last_bin: float) -> Distribution:
    """Return the mean, the quantiles and the histogram of the values in `counts`."""
    values = sorted(counts)
    cumulative_counts = list(accumulate(counts[value] for value in values))
    histogram = Counter[str]()
    for value in values:
        bin_start = min(int(value * bins_per_unit + _BIN_EPSILON) / bins_per_unit, last_bin)
        histogram[f"{bin_start:g}"] += counts[value]

    def get_quantile(ratio: float) -> float:
        return next(
            value
            for value, count in zip(values, cumulative_counts, strict=True)
            if count >= ratio * cumulative_counts[-1]
        )

    return Distribution(
        count=cumulative_counts[-1],
        mean=round(sum(value * count for value, count in counts.items()) / cumulative_counts[-1], 3),
        min=values[0],
        p10=get_quantile(0.1),
        median=get_quantile(0.5),
        p90=get_quantile(0.9),
        max=values[-1],
        histogram=histogram,
    )
