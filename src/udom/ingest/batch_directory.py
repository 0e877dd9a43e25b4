"""A batch's directory, `UDOM_HOME/runs/<tenant>/run-*`, with its JSON and text reports."""

import logging
import secrets
import shutil
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from udom.home import make_private_directory, open_private, restrict_tree
from udom.ingest.report import Item, Report
from udom.navigator import ASSETS_LINK_PATH, write_shared_assets, write_viewer
from udom.navigator.assets import SITE_DATA_PATH
from udom.text.display import format_columns, format_count, sanitize_line

_MAX_PROBLEMS_SHOWN = 20
_VIEWER_ASSETS_DIRECTORY = "viewer"


def generate_batch_id(started_at: datetime) -> str:
    return f"run-{started_at:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def get_batch_directory(home: Path, tenant: str, batch_id: str) -> Path:
    return home / "runs" / tenant / batch_id


def create_batch_directory(directory: Path) -> None:
    make_private_directory(directory)


def write_batch_files(directory: Path, report: Report, items: Iterable[Item]) -> None:
    """Write the reports, the item list and the viewer to `directory`.

    Each report file is replaced atomically. Raises `OSError`.
    """
    create_batch_directory(directory)
    contents: dict[str, Iterable[str]] = {
        "report.json": [report.model_dump_json(indent=1)],
        "report.txt": [format_report(report)],
        "papers.jsonl": (item.model_dump_json() for item in items),
    }
    staging = directory / ".partial"
    try:
        for name, lines in contents.items():
            with open(staging, "wb", opener=open_private) as stream:
                stream.writelines(line.encode() + b"\n" for line in lines)
            staging.replace(directory / name)
    finally:
        staging.unlink(missing_ok=True)
    try:
        home = directory.parents[2]
        write_viewer(directory, write_shared_assets(home / _VIEWER_ASSETS_DIRECTORY))
    except Exception as error:  # the viewer can be rebuilt, so its failure must not fail the batch
        logging.getLogger("udom").warning("no viewer in %s: %s", directory, error)
    restrict_tree(directory)


def delete_paper_lists(directory: Path) -> bool:
    """Delete the files in a batch's `directory` that list papers, and return whether there were any."""
    paths = [path for name in ("papers.jsonl", SITE_DATA_PATH) if (path := directory / name).exists()]
    for path in paths:
        path.unlink(missing_ok=True)
    return bool(paths)


def prune_viewer_assets(home: Path) -> None:
    """Delete each release's shared viewer assets if no run of any tenant links to them."""
    linked = {link.resolve() for link in home.glob(f"runs/*/*/{ASSETS_LINK_PATH}")}
    for directory in (home / _VIEWER_ASSETS_DIRECTORY).glob("[!.]*"):
        if directory.resolve() not in linked:
            shutil.rmtree(directory, ignore_errors=True)


def format_report_summary(report: Report) -> str:
    """Return one line with the report's paper counts by status and by grade."""
    paper_counts = {status: count for status, count in report.papers.items() if count and status != "skipped"}
    status_counts = ", ".join(f"{count:,} {status}" for status, count in paper_counts.items())
    grades = ", ".join(f"{count:,} {grade}" for grade, count in report.grades.items() if count)
    line = format_count(sum(paper_counts.values()), "paper")
    line += (f": {status_counts}" if status_counts else "") + (f"; grades {grades}" if grades else "")
    return line + (f"; {format_count(len(report.skipped), 'file')} skipped" if report.skipped else "")


def format_report(report: Report) -> str:
    return "\n".join(map(sanitize_line, _iter_report_lines(report)))


def _iter_report_lines(report: Report) -> Iterator[str]:
    yield f"{report.id}, tenant {report.tenant}" + (f", corpus {report.corpus}" if report.corpus else "")
    duration = f" after {(report.finished - report.started).total_seconds():,.1f} s" if report.finished else ""
    cause = f": {report.stopped_by}" if report.stopped_by else ""
    yield f"Started {report.started:%Y-%m-%d %H:%M:%S} UTC, {report.status}{duration}{cause}"
    yield format_report_summary(report)
    if seconds := report.seconds_a_paper:
        yield f"Seconds per paper: mean {seconds.mean:.2f}, median {seconds.median:.2f}, longest {seconds.max:.2f}"
    if report.retries:
        yield f"Retries: {report.retries:,}, of which {report.retries_kept:,} kept"
    if report.components:
        types = ", ".join(f"{count:,} {kind}" for kind, count in report.components.items())
        yield f"{format_count(sum(report.components.values()), 'component')}: {types}"
    scores = {"overall": report.overall, "coverage": report.coverage, **report.dimensions}
    rows = [
        [
            name,
            str(distribution.count),
            *(
                f"{value:.2f}"
                for value in (
                    distribution.min,
                    distribution.p10,
                    distribution.median,
                    distribution.p90,
                    distribution.mean,
                )
            ),
        ]
        for name, distribution in scores.items()
        if distribution
    ]
    if rows:
        yield from ["", *format_columns([["Score", "Papers", "Min", "10%", "Median", "90%", "Mean"], *rows])]
    if report.below_a:
        yield from ["", "For review, by cause:"]
        yield from format_columns([["", cause, str(count)] for cause, count in report.below_a.items()])
    sections = {"Failures": report.failures, "Regressions, not stored": report.regressions, "Skipped": report.skipped}
    for title, problems in sections.items():
        if problems:
            yield from ["", f"{title}:"]
            yield from (
                f"  {problem.input}: {problem.message} [{problem.cause}]" for problem in problems[:_MAX_PROBLEMS_SHOWN]
            )
        if len(problems) > _MAX_PROBLEMS_SHOWN:
            yield f"  and {len(problems) - _MAX_PROBLEMS_SHOWN:,} more, in report.json"
