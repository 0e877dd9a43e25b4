"""Detection of cross-references in plain text: "Figs. 2 and 3", "Lemma 2.1", "Eq. (4)", or just "(4)"."""

import re
from collections.abc import Iterator, Sequence

from udom.model import Component, Span
from udom.references.targets import ABBREVIATIONS, TargetIndex

CITATION_MASK = "\1"  # replaces each character of a citation in masked text

_NUMBER = r"(?:[A-Z]\.?)?\d{1,3}(?:\.\d{1,3}){0,3}"
_EQUATION_NUMBER = rf"(?:{_NUMBER}(?:[a-z]|')?|[IVX]{{1,5}}\.\d{{1,3}})"
_LETTER_NUMBER = r"(?:[IVX]{1,5}(?:[ .-]?[A-H](?![a-z]))?|[A-Z])(?:[ .-]?\d{1,2}\b(?:\.\d{1,2})?)?(?![a-z])"
_PARENTHESIZED_NUMBERS = rf"\( ?(?P<inner>{_EQUATION_NUMBER}(?:(?:, ?|-+){_EQUATION_NUMBER}){{0,8}}) ?\)"
_LABEL = re.compile(
    rf"{_PARENTHESIZED_NUMBERS}|(?P<bare>{_NUMBER}|{_LETTER_NUMBER})(?P<panel>[a-zA-Z]|\([a-z]\))?(?!\w|\.\d|%)"
)
_EQUATION_NUMBER_PATTERN = re.compile(_EQUATION_NUMBER)
_STANDALONE_NUMBER = re.compile(rf"(?=\()(?:(?<![^ (\[,])|(?<=\)-)){_PARENTHESIZED_NUMBERS}")
_KIND_WORD = re.compile(r"(?:\b([A-Za-z]{2,15}+)(\.?)(?:'s)?|(§§?)) ?(?=\(? ?[\dA-Z](?![a-z]{2}))")
_LABEL_SEPARATOR = re.compile(r",? (?P<last>and|or|&|to|through) |, ?| ?(?P<dash>-+) ?")
_EXTERNAL_SUFFIX = re.compile(
    r"(?: ?\(\w{1,3}\))?,? \(?(?:of|in|from) (?:the (?:paper|book|work) )?"
    rf"(?:[Rr]efs?\.? ?|[A-Z][\w-]+ (?:et al\.? |and \w+ )?)?{CITATION_MASK}| therein"
)
_EXTERNAL_PREFIX = re.compile(rf"(?:\b(?:[Tt]heir|his|her)|[(\[](?:see |cf\. )?{CITATION_MASK}+,) $")
_SUPPLEMENT_PREFIX = re.compile(r"(?:[Ss]upplement(?:ary|al)|Extended Data) $")
_NON_EQUATION_PREFIX = re.compile(
    r"(?:\d|\b(?i:parts?|items?|cases?|columns?|rows?|stages?|panels?|types?)(?: ?\(\d+\)(?:,|,? and|-| to))*) ?$"
)
_EQUATION_PREFIX = re.compile(r"\b(?i:in|from|by|into|with|using|see|via|and|equations?|eqs?\.) $")
_LOOKBACK_CHARS = 40
# Context in which an enumerator such as "(2)" is recognized: enough for one short word on each side.
_ENUMERATOR_LOOKBACK_CHARS, _ENUMERATOR_LOOKAHEAD_CHARS = 12, 8
_MAX_LABEL_COUNT = 20
_MAX_FRAGMENT_CHARS = 12  # Text this short, such as the cell "Ours (3)", refers to no equation.
_MAX_LIST_DISTANCE = 12  # Within this many components after a list, "(2)" may be its second item.


class CrossReferenceFinder:
    def __init__(self, components: Sequence[Component]) -> None:
        self._targets = TargetIndex(components)

    def find_cross_references(self, masked_text: str, component_index: int, allow_standalone: bool) -> list[Span]:
        """Return the cross-references in `masked_text`, which belongs to the component at `component_index`.

        With `allow_standalone`, a number in parentheses may refer to an equation without a word such as "Eq.".
        """
        spans: list[Span] = []
        consumed_offsets: set[int] = set()
        for word in _KIND_WORD.finditer(masked_text):
            name = (word[1] or word[3]).lower()
            kind, is_plural = self._targets.classify_word(name)
            # A period after an unabbreviated word ends a sentence. "the definition (4)" refers to an equation.
            if not kind or (word[2] and word[1].islower() and name.removesuffix("s") not in ABBREVIATIONS):
                continue
            if kind != "equation" and word[0].islower() and masked_text.startswith("(", word.end()):
                continue
            labels = _match_label_list(masked_text, word.end(), is_plural or "'s" in word[0])
            consumed_offsets.update(label.start() for label in labels)
            if labels and not _is_external_reference(masked_text, word.start(), labels[-1].end()):
                spans += [span for label in labels for span in self._resolve_label(kind, label, component_index)]
        if allow_standalone and "(" in masked_text and len(masked_text) > _MAX_FRAGMENT_CHARS:
            spans += self._find_standalone_equation_refs(masked_text, component_index, consumed_offsets)
        return spans

    def _find_standalone_equation_refs(
        self, masked_text: str, component_index: int, consumed_offsets: set[int]
    ) -> Iterator[Span]:
        """Yield a span for each "(4)" that refers to an equation and does not start at `consumed_offsets`."""
        matches = [match for match in _STANDALONE_NUMBER.finditer(masked_text) if match.start() not in consumed_offsets]
        enumerator_offsets = _find_enumerator_offsets(masked_text, matches)
        for match in matches:
            if match.start() in enumerator_offsets or _is_external_reference(masked_text, match.start(), match.end()):
                continue
            number_text = match["inner"]
            preceding_text = masked_text[max(0, match.start() - _LOOKBACK_CHARS) : match.start()]
            if "." not in number_text and _NON_EQUATION_PREFIX.search(preceding_text):
                continue
            # "(1, 2)" is a tuple, unless the preceding word introduces equations.
            if "," in number_text and not _EQUATION_PREFIX.search(preceding_text):
                continue
            equation, item = (
                self._targets.find_nearest_target("equation", number_text, component_index),
                self._targets.find_nearest_target("item", number_text, component_index),
            )
            if not (
                equation
                and item
                and 0
                <= component_index - item.component_index
                < min(_MAX_LIST_DISTANCE, abs(component_index - equation.component_index))
            ):
                yield from self._resolve_label("equation", match, component_index)

    def _resolve_label(self, kind: str, label: re.Match[str], component_index: int) -> Iterator[Span]:
        """Yield a `ref` span for each number in `label` that identifies a component of `kind`."""
        if label["inner"]:
            numbers = list(_EQUATION_NUMBER_PATTERN.finditer(label.string, *label.span("inner")))
            for number in numbers:
                if target := self._targets.find_nearest_target(kind, number[0], component_index):
                    start, end = (label if len(numbers) == 1 else number).span()
                    yield Span(type="ref", start=start, end=end, targets=[target.id])
            return
        # Use the longest label that has a target: "3b" before "3", "II A" before "II".
        base_number = label["bare"]
        for name, length in (
            (label[0], len(label[0])),
            (base_number, len(label[0])),
            (first_word := base_number.split()[0], len(first_word)),
        ):
            if target := self._targets.find_nearest_target(kind, name, component_index):
                yield Span(type="ref", start=label.start(), end=label.start() + length, targets=[target.id])
                return


def _match_label_list(masked_text: str, offset: int, is_plural: bool) -> list[re.Match[str]]:
    """Match the list of labels that starts at `offset`, after a word such as "Table".

    After a singular word, a comma alone does not continue the list: "Table 2, 30 runs" has one label, but "Table 2, 3
    and 4" has three.
    """
    first = _LABEL.match(masked_text, offset)
    labels, confirmed_count = [first] if first else [], 1
    while (
        first
        and len(labels) < _MAX_LABEL_COUNT
        and (separator := _LABEL_SEPARATOR.match(masked_text, labels[-1].end()))
    ):
        label = _LABEL.match(masked_text, separator.end())
        if not label or _classify_label(label) != _classify_label(first):
            break
        labels.append(label)
        confirmed_count = (
            len(labels) if is_plural or label["inner"] or separator["last"] or separator["dash"] else confirmed_count
        )
        if separator["last"] in ("and", "or", "&") and not masked_text.startswith("-", label.end()):
            break
    return labels[:confirmed_count]


def _classify_label(label: re.Match[str]) -> str:
    return "bracketed" if label["inner"] else "numeral" if re.search(r"\d", label[0]) else "letter"


def _is_external_reference(masked_text: str, start: int, end: int) -> bool:
    """Return whether the reference from `start` to `end` points into another work or a separate supplement."""
    external_prefix = _EXTERNAL_PREFIX.search(masked_text, max(0, start - _LOOKBACK_CHARS), start)
    # "Supplementary Figure 2" is not Figure 2, but "Supplementary Figure S2" is Figure S2.
    is_supplementary = _SUPPLEMENT_PREFIX.search(masked_text, max(0, start - _LOOKBACK_CHARS), start) and not re.search(
        r"[A-Z]\.?\d", masked_text[start:end]
    )
    return bool(external_prefix or is_supplementary or _EXTERNAL_SUFFIX.match(masked_text, end))


def _find_enumerator_offsets(masked_text: str, matches: list[re.Match[str]]) -> set[int]:
    """Return the start offsets of the `matches` that enumerate clauses, as in "(1) this, and (2) that"."""
    starts: set[int] = set()
    sequence: list[int] = []
    for match in matches:
        following_text = masked_text[match.end() : match.end() + _ENUMERATOR_LOOKAHEAD_CHARS]
        if not match["inner"].isdecimal() or not re.match(r"\.? (?!(?:and|or|to|into|in|with) \()", following_text):
            continue
        preceding_text = masked_text[max(0, match.start() - _ENUMERATOR_LOOKBACK_CHARS) : match.start()]
        if match["inner"] == "1" and not _EQUATION_PREFIX.search(preceding_text):
            sequence = [match.start()]
        elif (
            sequence
            and int(match["inner"]) == len(sequence) + 1
            and re.search(r"(?:[,;.”]|\band|\bor|\bthen) $", preceding_text)
        ):
            sequence.append(match.start())
            starts.update(sequence[-2:])
        if not preceding_text or preceding_text.endswith((": ", "; ")) or re.match(" [A-Z][a-z]", following_text):
            starts.add(match.start())
    return starts
