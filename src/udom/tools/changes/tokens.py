"""Tokenization of components for the diff. The tokens do not change when a paper is renumbered."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from udom.model import Component, Proof, RichText, Theorem, join_rich_texts
from udom.tools.changes.segments import Segment
from udom.tools.formulas import normalize_formula

TargetResolver = Callable[[str], str]  # maps a link target's id to a name that is equal in both versions

_WORD = re.compile(r"\d+(?:[.,]\d+)*|\w+|\S")
_TEXT_IN_MATH = re.compile(r"\\(?:text\w{0,6}|mbox) ?\{[^{}]{1,300}\}")
_NUMBER = r"((?:[A-Z]\.?)?\d+(?:\.\d+)*[a-z]?)"
_NUMBERED_REFERENCE = re.compile(rf"\b([A-Z][a-z]{{1,11}})\.?[ ~]{_NUMBER}|\({_NUMBER}\)")
_ASCII_PUNCTUATION = str.maketrans("‘’“”‐‑–−", "''\"\"----")
_CONTEXT_TOKEN_COUNT = 6  # on each side of an edit
_EDIT_CONTEXT_LENGTH = 30  # characters
_MAX_UNTRIMMED_EDIT_LENGTH = 4 * _EDIT_CONTEXT_LENGTH
_MAX_EDIT_LENGTH = 600  # characters
_MAX_EDIT_COUNT = 12


class DiffToken(NamedTuple):
    """A token's comparison key and its character range in the text."""

    key: str
    start: int
    end: int


def tokenize_for_diff(rich_text: RichText, resolve_target: TargetResolver) -> list[DiffToken]:
    """Split `rich_text` into words, with one token for each formula, citation and cross-reference.

    A link's key is built from its targets, so it does not depend on the displayed number.
    """
    tokens: list[DiffToken] = []
    offset = 0

    def tokenize_plain_text(end: int) -> Iterator[DiffToken]:
        return (
            DiffToken(match[0].translate(_ASCII_PUNCTUATION), *match.span())
            for match in _WORD.finditer(rich_text.text, offset, end)
        )

    for span in rich_text.spans:
        if span.start >= offset and (span.type == "math" or (span.targets and span.end > span.start)):
            if span.type == "math":
                key = " ".join(tokenize_formula_for_diff(rich_text.text[span.start + 1 : span.end - 1], resolve_target))
            else:
                key = "\0" + " ".join(sorted(map(resolve_target, span.targets)))
            tokens += [*tokenize_plain_text(span.start), DiffToken(key, span.start, span.end)]
            offset = span.end
    return [*tokens, *tokenize_plain_text(len(rich_text.text))]


def tokenize_formula_for_diff(latex: str, resolve_target: TargetResolver) -> tuple[str, ...]:
    """Return the normalized tokens of `latex`, with cross-references mapped by `resolve_target`.

    A cross-reference inside a formula has no target id, so it is identified by its number.
    """

    def replace_references(text_match: re.Match[str]) -> str:
        return _NUMBERED_REFERENCE.sub(
            lambda match: resolve_target(build_number_key(match[1] or "eq", match[2] or match[3])), text_match[0]
        )

    return normalize_formula(_TEXT_IN_MATH.sub(replace_references, latex))


def build_number_key(kind: str, number: str) -> str:
    """Return a key such as "eq#4" from a component type or label word (`kind`) and a `number`."""
    prefix = kind.lower()[:2]
    return (
        f"{'se' if prefix in ('he', 'ap') else prefix if prefix in ('eq', 'ta', 'fi', 'se', 'al') else 'th'}#{number}"
    )


def get_comparable_text(component: Component) -> RichText:
    """Return the text of `component`; for a theorem or proof, with its kind and title but no number."""
    if isinstance(component, Theorem | Proof):
        kind = (component.label or "").removesuffix(component.number or "").strip()
        return join_rich_texts([part for part in (kind, component.title, component) if part], " ")
    return component


def get_token_keys(tokens: list[DiffToken]) -> tuple[str, ...]:
    return tuple(token.key for token in tokens)


def diff_tokens(
    old: RichText, old_tokens: list[DiffToken], new: RichText, new_tokens: list[DiffToken]
) -> list[Segment]:
    """Return the removed and added segments, with context from `new`; an empty list if there are none."""
    edit_ranges: list[list[int]] = []
    for opcode in Indel.opcodes(get_token_keys(old_tokens), get_token_keys(new_tokens)):
        if opcode.tag != "equal":
            if edit_ranges and opcode.dest_start - edit_ranges[-1][3] <= 1:  # a single common token is a coincidence
                edit_ranges[-1][1], edit_ranges[-1][3] = opcode.src_end, opcode.dest_end
            else:
                edit_ranges.append([opcode.src_start, opcode.src_end, opcode.dest_start, opcode.dest_end])
    # Unchanged text is no edit, even if a hand-typed number now refers to another theorem. A citation of another work
    # is an edit.
    edit_ranges = [
        edit_range
        for edit_range in edit_ranges
        if _get_token_range_text(old, old_tokens, *edit_range[:2])
        != _get_token_range_text(new, new_tokens, *edit_range[2:])
        or any(token.key.startswith("\0ref:") for token in new_tokens[edit_range[2] : edit_range[3]])
    ]
    if not edit_ranges:
        return []
    segments: list[Segment] = []
    next_index = 0

    def add_context(start: int, end: int) -> None:
        segments.append(Segment(_get_token_range_text(new, new_tokens, start, end)))

    for old_start, old_end, start, end in edit_ranges[:_MAX_EDIT_COUNT]:
        if start - next_index > (2 * _CONTEXT_TOKEN_COUNT if segments else _CONTEXT_TOKEN_COUNT):
            if segments:
                add_context(next_index, next_index + _CONTEXT_TOKEN_COUNT)
            segments.append(Segment("…"))
            next_index = start - _CONTEXT_TOKEN_COUNT
        add_context(next_index, start)
        segments += _build_edit(
            _get_token_range_text(old, old_tokens, old_start, old_end),
            _get_token_range_text(new, new_tokens, start, end),
        )
        next_index = end
    add_context(next_index, next_index + _CONTEXT_TOKEN_COUNT)
    if next_index + _CONTEXT_TOKEN_COUNT < len(new_tokens):
        segments.append(Segment("…"))
    if len(edit_ranges) > _MAX_EDIT_COUNT:
        segments.append(Segment(f"(and {len(edit_ranges) - _MAX_EDIT_COUNT} more edits)"))
    return segments


def _get_token_range_text(rich_text: RichText, tokens: list[DiffToken], start: int, end: int) -> str:
    """Return the original text that `tokens[start:end]` cover in `rich_text`."""
    selected_tokens = tokens[start:end]
    return rich_text.text[selected_tokens[0].start : selected_tokens[-1].end] if selected_tokens else ""


def _build_edit(removed: str, added: str) -> list[Segment]:
    """Return the two segments of one edit, trimming a long common prefix or suffix."""
    if removed == added:
        return [Segment(removed, "removed"), Segment(added, "added", "now another work")]
    if (min_length := min(len(removed), len(added))) > _MAX_UNTRIMMED_EDIT_LENGTH:
        start = max(0, Prefix.similarity(removed, added) - _EDIT_CONTEXT_LENGTH)
        suffix_length = min(Postfix.similarity(removed, added), min_length - start - _EDIT_CONTEXT_LENGTH)
        end = max(0, suffix_length - _EDIT_CONTEXT_LENGTH)
        removed, added = (
            "…" * bool(start) + text[start : len(text) - end] + "…" * bool(end) for text in (removed, added)
        )
    return [Segment(_elide_middle(removed), "removed"), Segment(_elide_middle(added), "added")]


def _elide_middle(text: str) -> str:
    """Replace the middle of `text` with an ellipsis if it is longer than `_MAX_EDIT_LENGTH`."""
    return (
        text if len(text) <= _MAX_EDIT_LENGTH else f"{text[: _MAX_EDIT_LENGTH // 2]} … {text[-_MAX_EDIT_LENGTH // 2 :]}"
    )
