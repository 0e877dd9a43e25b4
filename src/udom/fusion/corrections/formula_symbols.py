"""Detection of formulas in which the PDF has a different digit, letter or sign."""

from collections import Counter
from collections.abc import Iterator

from udom.fusion.alignment.differences import iter_differences
from udom.fusion.alignment.normalization import NormalizedComponent, SpanRange
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.preference import AUTHOR_SOURCES
from udom.model import Equation
from udom.text.formula_tokenizer import tokenize_formula

# More changed characters indicate an extraction error of the PDF reader.
_MAX_CHANGED_DIGITS = 4
_MIN_ANCHOR_LENGTH = 4
_SIGN_GLYPHS = {"-": "−", r"\le": "≤", r"\leq": "≤", r"\ge": "≥", r"\geq": "≥", r"\lt": "<", r"\gt": ">"}
_CONFUSABLE_SIGNS = (("+", "−"), ("<", ">"), ("≤", "≥"), ("<", "≤"), (">", "≥"))


def find_changed_symbols(entry: NormalizedComponent, alignment: PdfAlignment) -> Iterator[tuple[list[SpanRange], str]]:
    """Yield each symbol change in the formulas of `entry`: the inline formulas, if known, and a message.

    The PDF has scripts and fractions in any order, so only a substitution of one symbol for another counts.
    """
    pdf_index, words, component = alignment.pdf_index, alignment.by_entry[entry].words, entry.component
    formulas = (
        [component.latex]
        if isinstance(component, Equation)
        else [f for part in component.get_text_parts() for f in part.get_formulas()]
    )
    if (
        not formulas
        or component.source not in AUTHOR_SOURCES
        or component.confidence < 1
        or not words
        or not pdf_index.are_words_reliable(words)
    ):
        return
    pdf_words = [pdf_index.words[word].text for word in words if pdf_index.words[word].role in ("math", "text")]
    if sign := _describe_changed_sign(formulas, "".join(pdf_words)):
        yield [], sign
    if component.type == "table":
        return
    math_differences = [
        d
        for d in iter_differences(entry, alignment)
        if all(span_range.span.type == "math" for span_range in d.span_ranges)
    ]
    source_counts, pdf_counts = (
        Counter("".join(d.source_text for d in math_differences)),
        Counter("".join(d.pdf_text for d in math_differences)),
    )
    for difference in math_differences:
        if (
            difference.span_ranges or isinstance(component, Equation)
        ) and difference.anchor_length >= _MIN_ANCHOR_LENGTH:
            local_source_counts, local_pdf_counts = Counter(difference.source_text), Counter(difference.pdf_text)
            old = "".join(((local_source_counts - local_pdf_counts) & (source_counts - pdf_counts)).elements())
            new = "".join(((local_pdf_counts - local_source_counts) & (pdf_counts - source_counts)).elements())
            if _is_symbol_substitution(old, new) and all(
                alignment.word_entries[word] is entry for word in difference.pdf_words
            ):
                yield difference.span_ranges, f"{pdf_index.join_words(difference.pdf_words)}, with {new} for {old}"


def _is_symbol_substitution(old: str, new: str) -> bool:
    """Return whether `old` and `new` are both a few digits, or both a single letter."""
    combined = old + new
    if not (old and new and combined.isascii()):
        return False
    return (
        max(len(old), len(new)) <= _MAX_CHANGED_DIGITS
        if combined.isdigit()
        else combined.isalpha() and len(combined) == 2
    )


def _describe_changed_sign(formulas: list[str], pdf_text: str) -> str | None:
    """Return a message such as "> for <" if `pdf_text` has one sign where `formulas` have another."""
    source_counts = Counter(_SIGN_GLYPHS.get(sign, sign) for sign in tokenize_formula(" ".join(formulas)))
    for first, second in _CONFUSABLE_SIGNS:
        surplus = source_counts[first] - pdf_text.count(first)
        if surplus and surplus == pdf_text.count(second) - source_counts[second]:
            return f"{second} for {first}" if surplus > 0 else f"{first} for {second}"
    return None
