"""Counters of LaTeX's standard classes, which pandoc does not keep."""

from collections import Counter
from dataclasses import dataclass, field
from string import ascii_uppercase

from udom.model import Equation

SECTIONS = ("chapter", "section", "subsection", "subsubsection")


@dataclass
class Annotation:
    """Data that pandoc would drop. It passes through pandoc as a link and is restored in the JATS."""

    kind: str
    number: str = ""
    name: str = ""  # The type's display name: "Table", "Lemma".
    label: str = ""  # The displayed label, or the TeX of an inline formula.
    keys: list[str] = field(default_factory=list)  # Its label keys, or the keys that it refers to.
    equation: Equation | None = None


class Counters:
    def __init__(self, has_chapters: bool) -> None:
        self._values: Counter[str] = Counter()
        self._top_counter = "chapter" if has_chapters else "section"
        self._in_appendix = False
        self.parents = {"subsection": "section", "subsubsection": "subsection"}
        if has_chapters:
            self.parents |= dict.fromkeys(("section", "equation", "figure", "table"), "chapter")

    def increment_counter(self, counter: str) -> str:
        """Increment `counter`, reset the counters nested in it, and return its formatted number."""
        self._values[counter] += 1
        for child in self.parents:
            if counter in self._get_counter_chain(child)[:-1]:
                self._values[child] = 0
        return ".".join(map(self._format_value, self._get_counter_chain(counter)))

    def peek_next_number(self, counter: str) -> str:
        """Return the next formatted number of `counter` without incrementing it."""
        *ancestors, _ = self._get_counter_chain(counter)
        return ".".join([*map(self._format_value, ancestors), str(self._values[counter] + 1)])

    def set_value(self, counter: str, value: int) -> None:
        self._values[counter] = value

    def start_appendix(self) -> None:
        self._in_appendix = True
        self._values[self._top_counter] = 0

    def _get_counter_chain(self, counter: str) -> list[str]:
        """Return the counters that form the number of `counter`, outermost first."""
        chain = [counter]
        while (parent := self.parents.get(chain[0])) and parent not in chain:
            chain.insert(0, parent)
        return chain

    def _format_value(self, counter: str) -> str:
        value = self._values[counter]
        return to_uppercase_letter(value) if self._in_appendix and counter == self._top_counter else str(value)


def to_uppercase_letter(value: int) -> str:
    """Return the uppercase letter at the 1-based position `value`, wrapping around after Z."""
    return ascii_uppercase[(value - 1) % len(ascii_uppercase)]
