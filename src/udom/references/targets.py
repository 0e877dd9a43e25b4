"""An index of a paper's numbered components by kind and number, for resolving cross-references."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from udom.model import Component, Heading, List, Theorem
from udom.references.ascii_folding import fold_to_ascii
from udom.text.theorem_labels import THEOREM_ABBREVIATIONS

# The full words and the abbreviations for each kind. The labels in a paper add more words.
_WORDS_BY_KIND = {
    "figure": ("figure", "fig"),
    "table": ("table", "tab tbl"),
    "equation": ("equation formula formulae", "eq eqn equ"),
    "heading": ("section subsection chapter § §§", "sec sect subsec chap ch"),
    "appendix": ("appendix appendice appendixe", "app appx"),
    "algorithm": ("algorithm", "alg algo"),
    "code": ("listing", "lst"),
    **{name.lower(): (name.lower(), " ".join(words)) for name, words in THEOREM_ABBREVIATIONS.items()},
}
ABBREVIATIONS = frozenset(word for _, short in _WORDS_BY_KIND.values() for word in short.split())
_KIND_BY_WORD = {word: kind for kind, groups in _WORDS_BY_KIND.items() for words in groups for word in words.split()}
_KIND_BY_WORD |= {"lemmata": "lemma", "corollarie": "corollary"}  # Plurals, without any final "s".
_IRREGULAR_PLURALS = ("§§", "formulae", "lemmata")
_NUMBER_SEGMENT = re.compile(r"\d+|[IVX]+|[A-Za-z']")
_PARENTHESIZED_ITEM_MARKER = re.compile(r"\(\d+\)")


class Target(NamedTuple):
    component_index: int
    id: str


class TargetIndex:
    def __init__(self, components: Sequence[Component]) -> None:
        self._targets: dict[tuple[str, str], list[Target]] = defaultdict(list)
        self._kind_by_word = dict(_KIND_BY_WORD)
        self._theorem_kinds: set[str] = set()
        self._section_number_by_level: dict[int, str] = {}
        for component_index, component in enumerate(components):
            for key in self._register_component(component):
                self._targets[key].append(Target(component_index, component.id))

    def classify_word(self, word: str) -> tuple[str | None, bool]:
        """Return the component kind that the lowercase `word` names, or None, and whether `word` is a plural."""
        if kind := self._kind_by_word.get(word):
            return kind, word in _IRREGULAR_PLURALS
        return self._kind_by_word.get(word.removesuffix("s")), True

    def find_nearest_target(self, kind: str, number: str, component_index: int) -> Target | None:
        """Return the target of `kind` and `number` that is closest to `component_index`, or None.

        Numbering may restart, as in a supplement. For a theorem, the first occurrence is returned.
        """
        key = _normalize_number(number)
        # "(4)" refers to (4a) and (4b) together.
        keys = (key, f"{key}.a") if kind == "equation" else (key,)
        targets = next((self._targets[kind, key] for key in keys if (kind, key) in self._targets), None)
        if not targets:
            return None
        if kind in self._theorem_kinds:  # A theorem's number repeats only in a restatement.
            return targets[0]
        insertion_index = bisect_left(targets, (component_index, ""))
        return min(
            targets[max(0, insertion_index - 1) : insertion_index + 1],
            key=lambda target: abs(target.component_index - component_index),
        )

    def _register_component(self, component: Component) -> list[tuple[str, str]]:
        """Return the (kind, number) keys of `component`, and record its label word and section number."""
        if isinstance(component, List):
            markers = (item.marker or "" for item in component.items)
            return [
                ("item", _normalize_number(marker))
                for marker in markers
                if _PARENTHESIZED_ITEM_MARKER.fullmatch(marker)
            ]
        if not component.number:
            return []
        kind, number = str(component.type), _normalize_number(component.number)
        words = re.findall(r"[a-z]{3,}", fold_to_ascii(component.label or "").replace(component.number, "").lower())
        if isinstance(component, Heading):
            number = self._qualify_section_number(component.level, number)
            is_appendix = number[:1].isalpha() or "appendix" in words
            return [(kind, number), ("appendix", number)] if is_appendix else [(kind, number)]
        if words:
            kind = self._kind_by_word.setdefault(words[-1], words[-1] if isinstance(component, Theorem) else kind)
        if isinstance(component, Theorem):
            self._theorem_kinds.add(kind)
        return [(kind, number)]

    def _qualify_section_number(self, level: int, number: str) -> str:
        """Record and return a heading's full number: "B" under "III" becomes "III.B"."""
        parent = self._section_number_by_level.get(level - 1)
        self._section_number_by_level = {
            ancestor_level: full_number
            for ancestor_level, full_number in self._section_number_by_level.items()
            if ancestor_level < level
        }
        self._section_number_by_level[level] = f"{parent}.{number}" if parent and "." not in number else number
        return self._section_number_by_level[level]


def _normalize_number(number: str) -> str:
    """Join the segments of `number` with dots, so that "A1" equals "A.1" and "III-B" equals "III B"."""
    return ".".join(_NUMBER_SEGMENT.findall(fold_to_ascii(number)))
