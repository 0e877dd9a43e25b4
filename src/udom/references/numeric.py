"""Detection of citations by number or alphabetic label: "[3, 7-9]", "[Abe17]", "Ref. 4", and superscripts."""

import re
from collections.abc import Iterator, Sequence

from udom.model import Reference, Span
from udom.references.ascii_folding import fold_to_ascii

_SQUARE_BRACKETS = re.compile(r"\[([^\[\]]{1,250})\]")
_PARENTHESIZED_NUMBERS = re.compile(r"(?<=\s)\((\d[\d, -]{0,60})\)")
_REF_PREFIXED_NUMBERS = re.compile(
    r"\b[Rr]ef(?:erence)?s?\.? ?(\d{1,3}(?:(?:, ?|-+|,? and )\d{1,3}){0,20})(?![\w]|\.\d)"
)
_ITEM = re.compile(r"[^,;]+")
_RANGE = re.compile(r"(\d{1,4}) ?-+ ?(\d{1,4})")
_NUMBERS = re.compile(r"[\[(]?(\d{1,3}(?: ?[,-]+ ?\d{1,3}){0,40})[\])]?,?")
_AND = re.compile(r",? and (?=\d)")
_SPACED_NUMBERS = re.compile(r"\d++(?: \d++)+")
_SEE_PREFIX = re.compile(r"(?:(?:see|also|e\.g\.|cf\.|i\.e\.|for (?:example|instance)),? ?){1,4}", re.I)
_NOTE_START = re.compile(r" ?(?:[A-Za-z§(]|\d+\.\d+\.\d)")
_ALPHABETIC_LABEL = re.compile(r"[A-Z][A-Za-z]{1,5}\+?\d\d[a-z]?")
_LABEL_MARKUP = re.compile(r"\\[a-z]+|[\s${}^`]")
# Text that precedes an interval, an array shape or an index, but not a citation.
_MATH_PREFIX = re.compile(
    r"(?:[∈∉⊂⊆=×→<>≤≥∼±]|\b(?:intervals?|ranges?|range of|shape|shape of|array|vector|values in|scaled? (?:of|to)"
    r"|normali[sz]ed to|clipped to)) ?$|(?:\b[A-Za-z]|_\w+)$"
)
_EXPONENT_BASE = re.compile(
    r"(?:\d|\b(?:[A-Za-z]|[cmkndu]m|[kM]pc|pc|[kMGT]?eV|Hz|ms|sec|sin|cos|log|deg|arcsec|arcmin)|(?<!et al\.) )$"
)
_LOWERCASE_WORD = re.compile(r" [a-z]{2}")
_MATH_LOOKBACK_CHARS = 16  # enough for "normalized to "
_EXPONENT_BASE_LOOKBACK_CHARS = 8  # enough for "arcsec" or "et al. "
_MIN_BYLINE_SUPERSCRIPTS = 3  # Text with fewer is not treated as an author list.
_MAX_RANGE_LENGTH = 100
_DEFAULT_MAX_NUMBER = 300  # Without a bibliography, higher numbers are treated as data.
_MAX_NUMBER_RATIO = 1.25  # A citation may exceed the highest entry number by this factor, as entries may be missing.


def normalize_citation_label(label: str) -> str:
    return _LABEL_MARKUP.sub("", fold_to_ascii(label))


def _is_non_citation(masked_text: str, match: re.Match[str], labels: list[str]) -> bool:
    """Return whether the bracketed numbers of `match` are an interval, an index or an affiliation marker."""
    if len(labels) > 1 and len(set(labels)) == 1:
        return True
    if math_prefix := _MATH_PREFIX.search(masked_text[max(0, match.start() - _MATH_LOOKBACK_CHARS) : match.start()]):
        # "the vector [3]" cites; "the interval [1, 3]" does not.
        return len(labels) > 1 or not re.search(r"[a-z]{3} ?$", math_prefix[0])
    return match.start() == 0 and masked_text[match.end() : match.end() + 1].isalpha()


class NumericCitationFinder:
    def __init__(self, references: Sequence[Reference]) -> None:
        self._id_by_label: dict[str, str] = {}
        for reference in references:
            if reference.number:
                self._id_by_label.setdefault(normalize_citation_label(reference.number), reference.id)
        numbers = [int(label) for label in self._id_by_label if re.fullmatch(r"\d{1,4}", label)]
        self._max_number = max(numbers, default=0) * _MAX_NUMBER_RATIO if references else _DEFAULT_MAX_NUMBER
        self._has_alphabetic_labels = len(self._id_by_label) > 2 * len(numbers)

    def __bool__(self) -> bool:
        return bool(self._id_by_label)

    def find_in_square_brackets(self, text: str, masked_text: str) -> Iterator[Span]:
        """Yield the citations in square brackets, merging those joined by a comma or a dash: "[3]-[5]".

        `masked_text` is `text` folded to ASCII, with math and other non-prose ranges masked.
        """
        pending_span: Span | None = None
        previous_labels: list[str] = []
        for match in _SQUARE_BRACKETS.finditer(masked_text):
            labels = self._parse_labels(text[match.start(1) : match.end(1)])
            if not labels or (labels[0].isdigit() and _is_non_citation(masked_text, match, labels)):
                continue
            separator = masked_text[pending_span.end : match.start()].strip() if pending_span else None
            if pending_span and separator in ("-", "--", ","):
                range_labels = self._parse_labels(f"{previous_labels[-1]}-{labels[0]}") if separator != "," else []
                pending_span.end = match.end()
                pending_span.targets += [
                    id
                    for id in self._resolve_labels(range_labels + labels)
                    if id not in pending_span.targets[-_MAX_RANGE_LENGTH:]
                ]
            else:
                if pending_span:
                    yield pending_span
                pending_span = self._build_citation_span(match.start(), match.end(), labels)
            previous_labels = labels
        if pending_span:
            yield pending_span

    def find_in_parentheses(self, masked_text: str) -> Iterator[Span]:
        for match in _PARENTHESIZED_NUMBERS.finditer(masked_text):
            if labels := self._parse_labels(match[1]):
                yield self._build_citation_span(match.start(), match.end(), labels)

    def find_after_ref_prefix(self, masked_text: str) -> Iterator[Span]:
        """Yield the citations that follow a word such as "Ref." or "References"."""
        for match in _REF_PREFIXED_NUMBERS.finditer(masked_text) if self._id_by_label else ():
            if labels := self._parse_labels(match[1]):
                yield self._build_citation_span(match.start(1), match.end(1), labels)

    def find_in_superscripts(self, masked_text: str, spans: Sequence[Span]) -> Iterator[Span]:
        spans = [span for span in spans if span.type == "superscript" and span.start]
        # An author list also has superscript numbers, but few lowercase words.
        if len(spans) >= _MIN_BYLINE_SUPERSCRIPTS and len(spans) > len(_LOWERCASE_WORD.findall(masked_text)):
            return
        for span in spans:
            if match := _NUMBERS.fullmatch(masked_text, span.start, span.end):
                preceding_text = masked_text[max(0, span.start - _EXPONENT_BASE_LOOKBACK_CHARS) : span.start]
                next_character = masked_text[span.end : span.end + 1]
                # A superscript before a letter is an isotope's mass number.
                if (
                    not next_character.isalpha()
                    and not _EXPONENT_BASE.search(preceding_text)
                    and (labels := self._parse_labels(match[1]))
                ):
                    yield self._build_citation_span(span.start, span.end, labels)

    def resolve_targets(self, citation_text: str) -> list[str]:
        """Return the ids of the entries that `citation_text` cites, with or without brackets around it."""
        return self._resolve_labels(self._parse_labels(citation_text.strip("[]() ")))

    def _parse_labels(self, content: str) -> list[str]:
        """Parse the `content` of brackets into citation labels, expanding ranges and skipping notes.

        Returns an empty list if any item is neither a plausible label nor a note.
        """
        content = _AND.sub(",", fold_to_ascii(content))
        if _SPACED_NUMBERS.fullmatch(content):
            return []
        prefix = _SEE_PREFIX.match(content)
        labels: list[str] = []
        in_note = False
        for item in _ITEM.finditer(content, prefix.end() if prefix else 0):
            label = _LABEL_MARKUP.sub("", item[0])
            if in_note and content[item.start() - 1] == ",":
                continue
            in_note = False
            if label in self._id_by_label or self._is_plausible_label(label) or label == "?":
                labels.append(label)
            elif (range_match := _RANGE.fullmatch(label)) and 0 < int(range_match[2]) - int(
                range_match[1]
            ) <= _MAX_RANGE_LENGTH:
                if not (self._is_plausible_label(range_match[1]) and self._is_plausible_label(range_match[2])):
                    return []
                labels += map(str, range(int(range_match[1]), int(range_match[2]) + 1))
            elif (
                labels
                and _NOTE_START.match(item[0])
                and len(label) > 1
                and not re.search(r"infty|^[a-z]\W", label.replace("p.", ""))
            ):
                in_note = True
            else:
                return []
        return labels

    def _is_plausible_label(self, label: str) -> bool:
        """Return whether `label` has the format of this bibliography's labels, even if no entry has it."""
        if self._has_alphabetic_labels:
            return bool(_ALPHABETIC_LABEL.fullmatch(label))
        return bool(re.fullmatch(r"[1-9]\d{0,3}", label)) and int(label) <= self._max_number

    def _resolve_labels(self, labels: list[str]) -> list[str]:
        return list(dict.fromkeys(self._id_by_label[label] for label in labels if label in self._id_by_label))

    def _build_citation_span(self, start: int, end: int, labels: list[str]) -> Span:
        return Span(type="citation", start=start, end=end, targets=self._resolve_labels(labels))
