"""Correction of component numbers and labels against the PDF."""

import re
from collections import Counter
from collections.abc import Sequence

from udom.fusion.alignment.normalization import NormalizedComponent, normalize_text
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.corrections.context import CorrectionContext, PassResult
from udom.model import Component, Equation, Float

PdfLabels = dict[NormalizedComponent, tuple[str | None, str | None]]  # the number and the label

_NUMBER = r"(?P<number>(?:\d{1,3}|[A-Z]\.?\d{1,3}|[IVXL]+|[A-Za-z])(?:[.-](?:\d{1,3}|[A-Z]))*[a-z'′]?)"
_NAME = r"[^\W\d]{3,20}\.?(?: [^\W\d]{2,20}){0,2}?"
_LABEL_PATTERNS = {
    "heading": re.compile(rf"(?P<label>(?:(?i:appendix|chapter|part) |§ ?)?{_NUMBER})[.:)]?"),
    "float": re.compile(rf"(?P<label>{_NAME}(?: |(?=\d)){_NUMBER}) ?[.:|—–]*"),
    "theorem": re.compile(rf"(?P<label>{_NAME} {_NUMBER}) ?[.:—– ]*[(\[]?"),
    "reference": re.compile(r"(?P<label>\[(?P<number>[^\]]{1,14})\]|(?P<bare>\d{1,4})\.?)"),
    "footnote": re.compile(r"(?P<number>\d{1,3}|[*∗†‡§¶]+)\.?"),
}
_LABEL_PATTERNS |= dict.fromkeys(("figure", "table", "algorithm", "code"), _LABEL_PATTERNS["float"])
_EQUATION_LABEL = re.compile(r"\((?P<number>[A-Z]?[\w.'′-]{1,8})\)")
_EXCLUDED_LABEL_PREFIXES: dict[str, tuple[str, ...]] = {"figure": ("tab",), "table": ("fig",)}
_MAX_LABEL_WORDS = 5  # words
_ANCHOR_LENGTH = 3
_MIN_UNNUMBERED_FACTOR = 2  # unnumbered over numbered components of a kind, for the PDF's style to count as unnumbered
_MIN_DISTINCT_NUMBER_RATIO = 0.9  # below this, equation numbers restart within the paper


def apply_pdf_numbers(context: CorrectionContext) -> PassResult:
    """Set the number and label of each component to those in the PDF, and report each changed number."""
    entries, alignment, diagnostics = context.entries, context.alignment, context.diagnostics
    aligned_entries = [
        entry for entry in entries if entry.component.source != "pdf" and alignment.by_entry[entry].words
    ]
    prefixes = {
        entry: prefix for entry in aligned_entries if (prefix := _extract_label_prefix(entry, alignment)) is not None
    }
    pdf_labels: PdfLabels = {}
    for entry, prefix in prefixes.items():
        match = _LABEL_PATTERNS[entry.component.type].fullmatch(prefix)
        if match and not prefix.lower().startswith(_EXCLUDED_LABEL_PREFIXES.get(entry.component.type, ())):
            groups = match.groupdict()
            pdf_labels[entry] = groups["number"] or groups["bare"], groups.get("label")
    pdf_labels |= _find_equation_numbers(aligned_entries, alignment)
    pdf_labels |= _find_float_numbers(
        [entry for entry in aligned_entries if entry not in pdf_labels], pdf_labels, alignment
    )

    # Numbers are removed only if the PDF omits them for most components of the same type and level.
    unnumbered_counts = Counter(
        _get_type_and_level(entry.component)
        for entry, prefix in prefixes.items()
        if not prefix and entry.component.number
    )
    numbered_counts = Counter(_get_type_and_level(entry.component) for entry in pdf_labels)
    for entry, prefix in prefixes.items():
        kind = _get_type_and_level(entry.component)
        if (
            not prefix
            and entry.component.type in ("heading", "reference")
            and unnumbered_counts[kind] > _MIN_UNNUMBERED_FACTOR * numbered_counts[kind]
        ):
            pdf_labels[entry] = None, None

    for entry, (number, label) in pdf_labels.items():
        component = entry.component
        if not _is_same_number(number, component.number):
            message = (
                f"numbered {component.number or 'nothing'} in {component.source}, {number or 'nothing'} in the PDF"
            )
            diagnostics.add_diagnostic("conflict", message, component.source, component)
            component.number, component.label = number, label
        elif label and normalize_text(label) != normalize_text(component.label or component.number or ""):
            component.label = label
    _clear_duplicate_equation_numbers(entries, set(pdf_labels))
    return PassResult()


def _get_type_and_level(component: Component) -> tuple[str, int]:
    return component.type, getattr(component, "level", 0)


def _is_same_number(pdf_number: str | None, source_number: str | None) -> bool:
    return normalize_text(pdf_number or "") == normalize_text(source_number or "") and (pdf_number or "").count(
        "."
    ) == (source_number or "").count(".")


def _extract_label_prefix(entry: NormalizedComponent, alignment: PdfAlignment) -> str | None:
    """Return the PDF text before the first word of `entry`, or None if that word is not found."""
    pdf_index, component = alignment.pdf_index, entry.component
    if component.type not in _LABEL_PATTERNS:
        return None
    # A figure's main caption follows those of its subfigures.
    start = entry.part_starts[-1] if component.type == "figure" else 0
    offset = alignment.find_pdf_offset(entry, start, min(start + _ANCHOR_LENGTH, len(entry.normalized_text)))
    if (
        offset is None
        or start == len(entry.normalized_text)
        or not pdf_index.are_words_reliable([first := pdf_index.get_word_index(offset)])
    ):
        return None
    if pdf_index.word_starts[first] != offset:
        return None
    word = first
    while (
        word > 0
        and first - word < _MAX_LABEL_WORDS
        and pdf_index.words[word - 1].component_index == pdf_index.words[first].component_index
        and (pdf_index.words[word - 1].role == "marker" or not alignment.is_word_covered(word - 1))
        and (pdf_index.words[word - 1].role == "marker" or alignment.word_entries[word - 1] in (entry, None))
    ):
        word -= 1
    return pdf_index.join_words(range(word, first))


def _find_float_numbers(
    entries: Sequence[NormalizedComponent], known_labels: PdfLabels, alignment: PdfAlignment
) -> PdfLabels:
    """Return the number and label of the PDF counterpart of each float whose caption start was not found."""
    used: set[tuple[str, str | None]] = {(entry.component.type, number) for entry, (number, _) in known_labels.items()}
    pdf_labels: PdfLabels = {}
    for entry in sorted(entries, key=lambda entry: not entry.component.number):
        counterpart = alignment.find_pdf_counterpart(entry) if isinstance(entry.component, Float) else None
        if (
            counterpart
            and counterpart.number
            and counterpart.type == entry.component.type
            and (counterpart.type, counterpart.number) not in used
        ):
            pdf_labels[entry] = counterpart.number, counterpart.label
            used.add((counterpart.type, counterpart.number))
    return pdf_labels


def _find_equation_numbers(entries: Sequence[NormalizedComponent], alignment: PdfAlignment) -> PdfLabels:
    """Return the number and label at the height of each equation in the PDF, unless another equation has it."""
    pdf_index = alignment.pdf_index
    labels: dict[int, list[tuple[int, str]]] = {}
    for index, word in enumerate(pdf_index.words):
        if word.role == "marker" and isinstance(pdf_index.get_word_component(index), Equation):
            if match := _EQUATION_LABEL.fullmatch(word.text):
                labels.setdefault(word.component_index, []).append((index, match["number"]))

    candidates_by_entry: dict[NormalizedComponent, list[tuple[int, str]]] = {}
    for entry in entries:
        equation_words = [
            pdf_index.words[word] for word in alignment.by_entry[entry].words if pdf_index.words[word].role != "marker"
        ]
        if (
            isinstance(entry.component, Equation)
            and equation_words
            and pdf_index.are_words_reliable(alignment.by_entry[entry].words)
        ):
            top, bottom = min(word.y0 for word in equation_words), max(word.y1 for word in equation_words)
            candidates = [
                label
                for block in sorted({word.component_index for word in equation_words})
                for label in labels.get(block, [])
            ]
            candidates_by_entry[entry] = [
                (word, text)
                for word, text in candidates
                if _is_same_number(text, entry.component.number)
                or (pdf_index.words[word].y1 > top and pdf_index.words[word].y0 < bottom)
            ]
    confirmed = {
        entry: label
        for entry, candidates in candidates_by_entry.items()
        for label in candidates
        if _is_same_number(label[1], entry.component.number)
    }
    assigned = set(confirmed.values())
    for entry, candidates in candidates_by_entry.items():
        if entry not in confirmed and len(unassigned := [label for label in candidates if label not in assigned]) == 1:
            confirmed[entry] = unassigned[0]
            assigned.add(unassigned[0])
    return {entry: (text, f"({text})") for entry, (_, text) in confirmed.items()}


def _clear_duplicate_equation_numbers(
    entries: Sequence[NormalizedComponent], confirmed: set[NormalizedComponent]
) -> None:
    """Clear the number of each unconfirmed equation if the PDF gives that number to another equation."""
    equations = [entry for entry in entries if isinstance(entry.component, Equation)]
    pdf_number_counts = Counter(entry.component.number for entry in equations if entry in confirmed)
    if (
        any(count > 1 for count in pdf_number_counts.values())
        and len(pdf_number_counts) < _MIN_DISTINCT_NUMBER_RATIO * pdf_number_counts.total()
    ):
        return  # the paper restarts its numbers
    for entry in equations:
        if entry not in confirmed and entry.component.number in pdf_number_counts and entry.component.source != "pdf":
            entry.component.number = entry.component.label = None
