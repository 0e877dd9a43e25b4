"""Splitting of a document into plain-text passages for embedding. No passage crosses a component boundary."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from udom.model import Component, Document, Proof, Theorem

# An embedding is an average, so it loses detail as the text grows. This is about five sentences.
_TARGET_PASSAGE_CHARS = 700
# A split may move this far past its target to reach the end of a sentence, if enough text remains.
_MAX_SPLIT_OVERSHOOT_CHARS, _MIN_LAST_PASSAGE_CHARS = _TARGET_PASSAGE_CHARS // 4, _TARGET_PASSAGE_CHARS // 8
# The rest of a long table or listing is repetitive, and keyword search covers it.
_MAX_PASSAGES_BY_TYPE = {"table": 2, "code": 2, "algorithm": 2, "equation": 1}
_MAX_CONSECUTIVE_EQUATIONS = 8  # that one sentence can introduce
# Headings and bibliography entries name a subject but have no content about it.
UNEMBEDDED_TYPES = ("heading", "reference")

_STYLE_COMMANDS = (
    "math[a-z]+|text(?:[a-z]{2}|normal)?|operatorname|boldsymbol|left|right|[bB]igg?[lrm]?|[a-z]*style|q?quad|[lc]?dots"
    "|[dt]?frac|wide[a-z]+|over[a-z]+|hat|tilde|bar|vec|rm|bf|it|cal|limits"
)
_MARKUP = re.compile(
    rf"\\(?:(?:begin|end)\{{[a-zA-Z*]*\}}|(?:{_STYLE_COMMANDS})(?![a-zA-Z])|[^a-zA-Z])|[\\&$]|[\^_](?![(\[])"
)
_BREAK_PATTERNS = (re.compile(r"(?<!\bal)(?<!\.[eg])[.?!]\s+(?=[^a-z\d])|\n"), re.compile(r"\s"))
_WORD = re.compile(r"[^\W\d_]{3}")


@dataclass(frozen=True)
class Passage:
    ordinal: int  # of its component
    start: int  # in the component's text
    type: str
    section: str
    text: str


def split_into_passages(document: Document) -> list[Passage]:
    passages, section = [], ""
    for ordinal, component in enumerate(document.components):
        if component.type == "heading":
            section = strip_latex_markup(component.text)
        # An unnumbered formula is an intermediate step, which is found through the surrounding text.
        if component.type in UNEMBEDDED_TYPES or (component.type == "equation" and not component.number):
            continue
        prefix = (
            _get_introducing_sentence(document, ordinal) if component.type == "equation" else _format_label(component)
        )
        for start, end in list(_split_text_ranges(component.text))[: _MAX_PASSAGES_BY_TYPE.get(component.type)]:
            text = strip_latex_markup(f"{'' if start else prefix} {component.text[start:end]}")
            if _WORD.search(text):
                passages.append(Passage(ordinal, start, component.type, section, text))
    return passages


def strip_latex_markup(text: str) -> str:
    """Remove LaTeX markup from `text`, since it would dominate the embedding. Names such as "alpha" stay."""
    return " ".join(_MARKUP.sub(" ", text).replace("{", "").replace("}", "").split())


def _format_label(component: Component) -> str:
    title = component.title.text if isinstance(component, Theorem | Proof) and component.title else ""
    return f"{component.label or ''} {title}"


def _get_introducing_sentence(document: Document, ordinal: int) -> str:
    """Return the last sentence before the equation at `ordinal`, which usually describes it."""
    preceding = document.components[max(0, ordinal - _MAX_CONSECUTIVE_EQUATIONS) : ordinal]
    text = next((component.text for component in reversed(preceding) if component.type != "equation"), "")
    return _BREAK_PATTERNS[0].split(text[-_TARGET_PASSAGE_CHARS:].strip())[-1]


def _split_text_ranges(text: str) -> Iterator[tuple[int, int]]:
    """Yield ranges of `text` of about equal length, each ending at a nearby sentence end or else at a word end."""
    start = 0
    while (remaining := len(text) - start) > _TARGET_PASSAGE_CHARS:
        target = start + remaining // math.ceil(remaining / _TARGET_PASSAGE_CHARS)
        search_range = (
            start + (target - start) // 2,
            min(target + _MAX_SPLIT_OVERSHOOT_CHARS, len(text) - _MIN_LAST_PASSAGE_CHARS),
        )
        ends = next(
            filter(
                None,
                ([match.end() for match in candidate.finditer(text, *search_range)] for candidate in _BREAK_PATTERNS),
            ),
            [target],
        )
        end = min((abs(candidate - target), candidate) for candidate in ends)[1]
        yield start, end
        start = end
    yield start, len(text)
