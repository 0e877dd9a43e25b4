"""Cause codes for papers that failed or need review, by which papers are grouped and handled together."""

from udom.conversion.job import DocumentSummary, NoReadableSourceError
from udom.errors import UdomError, UnreadableSourceError
from udom.sources.bundle import BadInput
from udom.sources.inputs import Origin

_CAUSE_SUFFIX_BY_STATUS = {"failed": "unreadable", "rejected": "mismatch", "partial": "partial"}


def get_failure_cause(origin: Origin, error: UdomError) -> str:
    """Return the cause code for an input whose conversion raised `error`."""
    if isinstance(error, NoReadableSourceError) and error.failures:
        return error.failures[0].code
    if isinstance(error, UnreadableSourceError):
        return error.code
    return "bad_input" if isinstance(origin, BadInput) else "not_converted"


def get_review_causes(summary: DocumentSummary, *, outage: bool) -> dict[str, str]:
    """Return the review causes of a converted paper, as a mapping from cause code to message.

    A paper with grade A has none, except for an outage, after which a rerun may yield more sources.
    """
    quality = summary.quality
    causes = {"outage": "a host or an engine was out of service"} if outage else {}
    if quality.grade == "A":
        return causes
    for source, stats in summary.source_stats.items():
        if suffix := _CAUSE_SUFFIX_BY_STATUS.get(stats.status):
            messages = (diagnostic.message for diagnostic in summary.diagnostics if diagnostic.source == source)
            causes[f"{source}_{suffix}"] = next(messages, f"the {source} source is {stats.status}")
    for issue in summary.issues:
        causes.setdefault(issue.code, issue.message)
    return causes or {"low_score": f"the overall score is {quality.overall:.2f}"}
