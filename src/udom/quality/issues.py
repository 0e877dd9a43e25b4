"""Evidence that part of the paper is missing or wrong. The dimensions alone would pass a well-formed fragment."""

import re
from collections.abc import Iterator
from statistics import fmean

from udom.fusion import FusionResult
from udom.model import QualityIssue, Source

# A complete conversion misses only isolated words; below this, whole paragraphs are missing.
_MIN_COVERAGE = 0.95
# Guessed formulas are often wrong, so more than a few of them make a document unsafe to quote.
_MAX_GUESSED_FORMULAS = 5
_MAX_GUESSED_RATIO = 0.10
_MAX_UNRESOLVED_RATIO = 0.10
_MAX_IGNORED_COUNT = 3  # this many occurrences are no issue, however short the document
_MAX_LISTED_COMPONENTS = 3
# Without a PDF to verify against, the readers' confidence is the only evidence.
_MIN_UNVERIFIED_CONFIDENCE = 0.93
_MIN_BIBLIOGRAPHY_CONFIDENCE = 0.7
_MAX_SEQUENTIAL_EQUATIONS = 40
_MIN_DISTINCT_COUNTER_RATIO = 0.9
_MAX_UNKNOWN_COMMAND_RATIO = 0.15
# Submissions often include their venue's template, and a converter that must guess the main file may take it.
_TEMPLATE_TITLE = re.compile(
    r"(?:conference |your )?paper title\b|title of (?:the|your) (?:paper|article)|the name of the title is hope"
    r"|(?:\S+ )?(?:formatting instructions|(?:author )?guidelines) for "
    r"(?:authors?\b|.*(?:submissions?|proceedings|20\d\d))"
    r"|instructions for .*proceedings|bare (?:advanced )?demo of|.*\bieeetran\.cls",
    re.I,
)
_UNKNOWN_COMMAND_CODES = ("unknown_command", "unknown_environment", "conversion_error")
_INCOMPLETE_SOURCE_CODES = (
    "fatal_conversion",
    "cut_source",
    "work_limit",
    "missing_file",
    "scanned",
    "unreadable_text",
)


def find_issues(fused: FusionResult) -> Iterator[QualityIssue]:
    """Yield the evidence of missing or incorrect content in `fused`. Any issue caps the grade at B."""
    if fused.coverage is None:
        yield from _find_unverified_issues(fused)
    elif fused.coverage < _MIN_COVERAGE:
        yield QualityIssue("text_lost", f"only {fused.coverage:.0%} of the PDF's text is in the document")

    if contradicted := [d.component or "a component" for d in fused.diagnostics if d.code == "contradicted"]:
        listed_ids = ", ".join(contradicted[:_MAX_LISTED_COMPONENTS])
        suffix = " and more" if len(contradicted) > _MAX_LISTED_COMPONENTS else ""
        yield QualityIssue("contradicted", f"the PDF contradicts {listed_ids}{suffix}")

    spans = [span for component in fused.components for span in component.spans]
    formulas = [span for span in spans if span.type == "math"]
    guessed_count = sum(span.guessed for span in formulas)
    if guessed_count > max(_MAX_GUESSED_FORMULAS, _MAX_GUESSED_RATIO * len(formulas)):
        yield QualityIssue("guessed_math", f"{guessed_count} of {len(formulas)} formulas are guessed from glyphs")

    link_spans = [span for span in spans if span.type in ("citation", "ref")]
    unresolved_count = sum(not span.targets for span in link_spans)
    if unresolved_count > max(_MAX_IGNORED_COUNT, _MAX_UNRESOLVED_RATIO * len(link_spans)):
        message = f"{unresolved_count} of {len(link_spans)} citations and cross-references have no target"
        yield QualityIssue("unresolved_links", message)


def _find_unverified_issues(fused: FusionResult) -> Iterator[QualityIssue]:
    """Yield the issues of a document that has no PDF text layer to be verified against."""
    used_sources = {source for source, stats in fused.source_stats.items() if stats.components_used}
    failures = [d for d in fused.diagnostics if d.code in _INCOMPLETE_SOURCE_CODES and d.severity != "info"]
    if used_sources <= {failure.source for failure in failures}:
        yield from dict.fromkeys(QualityIssue("incomplete", d.message) for d in failures if d.source in used_sources)
    if _TEMPLATE_TITLE.match(fused.metadata.title or ""):
        message = "the title is that of a venue's template, so the source may be the wrong file of the submission"
        yield QualityIssue("wrong_file", message)
    length = sum(len(component.text) for component in fused.components)
    confidence = sum(len(component.text) * component.confidence for component in fused.components) / max(1, length)
    if confidence < _MIN_UNVERIFIED_CONFIDENCE:
        message = f"the readers' confidence is only {confidence:.0%}, and there is no PDF text to verify against"
        yield QualityIssue("unconfirmed", message)
    reference_confidences = [component.confidence for component in fused.components if component.type == "reference"]
    if reference_confidences and fmean(reference_confidences) < _MIN_BIBLIOGRAPHY_CONFIDENCE:
        message = "the bibliography's style and order are guessed, so citations may not read as printed"
        yield QualityIssue("guessed_bibliography", message)
    if reason := _describe_numbering_risk(fused, used_sources):
        yield QualityIssue("doubtful_numbers", reason)
    unknown_count = min(
        (
            sum(d.count for d in fused.diagnostics if d.source == s and d.code in _UNKNOWN_COMMAND_CODES)
            for s in used_sources
        ),
        default=0,
    )
    if unknown_count > max(_MAX_IGNORED_COUNT, _MAX_UNKNOWN_COMMAND_RATIO * len(fused.components)):
        message = f"{unknown_count} commands were not understood, and there is no PDF text to verify against"
        yield QualityIssue("unknown_commands", message)


def _describe_numbering_risk(fused: FusionResult, used_sources: set[Source]) -> str | None:
    """Return why the equation numbers may differ from the published ones, or None.

    Many document classes number equations by section. A reader that does not know the class numbers them sequentially.
    """
    has_unknown_class = any(d.code == "unknown_class" and d.severity != "info" for d in fused.diagnostics)
    numbers = [c.number for c in fused.components if c.type == "equation" and c.number]
    counters = [number.rpartition(".")[2] for number in numbers]
    is_sequential = len(set(counters)) >= _MIN_DISTINCT_COUNTER_RATIO * len(counters)
    sequential_count = len(set(filter(str.isdecimal, counters))) if is_sequential else 0
    if used_sources == {"html"} and sequential_count > _MAX_SEQUENTIAL_EQUATIONS:
        return f"the HTML numbers {sequential_count} equations sequentially, but the paper may number them by section"
    if has_unknown_class and sequential_count > _MAX_IGNORED_COUNT:
        return "the document class is unknown, so numbers may not be as printed"
    return None
