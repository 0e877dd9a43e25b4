"""The page's data on a batch, read from the files in its `run-*` directory."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

_MAX_HISTORY_BATCHES = 30
_HISTORY_FIELDS = ("id", "corpus", "status", "started", "papers", "grades", "overall")
_ITEM_FIELDS = ("input", "fate", "paper", "version", "title", "grade", "overall", "coverage", "causes")


def read_batch_report(batch_directory: Path) -> dict[str, Any] | None:
    """Return the parsed `report.json` of `batch_directory`, or None if it has no valid batch report."""
    with suppress(OSError, ValueError):
        report = json.loads((batch_directory / "report.json").read_bytes())
        if isinstance(report, dict) and {"id", "started", "papers", "grades", "below_a"} <= report.keys():
            return report
    return None


def read_batch_items(batch_directory: Path) -> list[dict[str, Any]]:
    """Return the batch's items, worst first: failures, then by grade and score."""
    with (batch_directory / "papers.jsonl").open("rb") as lines:
        items = [_summarize_item(item) for item in map(json.loads, lines)]
    return sorted(items, key=lambda item: (-ord(item["grade"] or "Z"), item["overall"] or 0))


def _summarize_item(item: dict[str, Any]) -> dict[str, Any]:
    imperfect_scores = {name: score for name, score in item.get("dimensions", {}).items() if score < 1}
    return {field: item.get(field) for field in _ITEM_FIELDS} | {"dimensions": imperfect_scores}


def read_batch_history(batch_directory: Path, current_report: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the statistics of `current_report` and of the latest sibling batches, newest first.

    They identify no paper.
    """
    sibling_directories = sorted(
        path for path in batch_directory.resolve().parent.glob("run-*") if path.name != current_report["id"]
    )
    reports = [current_report, *filter(None, map(read_batch_report, sibling_directories[-_MAX_HISTORY_BATCHES:]))]
    return [
        {field: report.get(field) for field in _HISTORY_FIELDS}
        for report in sorted(reports, key=lambda report: report["started"], reverse=True)
    ]
