"""Detection of citations in plain text."""

from collections.abc import Iterable, Sequence
from typing import Literal

from udom.model import Reference, Span
from udom.references.ascii_folding import fold_to_ascii
from udom.references.author_year import AuthorYearCitationFinder
from udom.references.numeric import NumericCitationFinder

NumericStyle = Literal["square", "raised", "round"]


class CitationFinder:
    """A finder of citations to one bibliography, whose entries have ids and were parsed by `parse_reference`."""

    def __init__(self, references: Sequence[Reference]) -> None:
        self.numeric = NumericCitationFinder(references)
        self._author_year = AuthorYearCitationFinder(references)

    def find_citations(self, text: str) -> list[Span]:
        """Return the square-bracket and author-year citations in `text`.

        A citation of a work that is not in the bibliography has no targets.
        """
        return self.find_in_masked_text(text, fold_to_ascii(text), (), "square")

    def resolve_targets(self, citation_text: str) -> list[str]:
        """Return the ids of the entries that `citation_text` cites: "3,4", "(5)" or "Abel, 2017"."""
        target_ids = [target for span in self.find_citations(citation_text) for target in span.targets]
        return list(dict.fromkeys(target_ids)) or self.numeric.resolve_targets(citation_text)

    def find_in_masked_text(
        self, text: str, masked_text: str, spans: Sequence[Span], style: NumericStyle | None
    ) -> list[Span]:
        """Return the citations in `text`, with numeric ones in `style`, or none of those if it is None.

        `masked_text` is `text` folded to ASCII, with the ranges that cannot contain a citation masked. `spans` are the
        existing spans of `text`, which locate its superscripts.
        """
        citations = [*self._author_year.find_citations(masked_text, include_unlisted=not self.numeric)]
        if style:
            citations += [
                *self.numeric.find_in_square_brackets(text, masked_text),
                *self.numeric.find_after_ref_prefix(masked_text),
            ]
        if style == "raised":
            citations += self.numeric.find_in_superscripts(masked_text, spans)
        elif style == "round":
            citations += self.numeric.find_in_parentheses(masked_text)
        return _remove_overlaps(citations)


def _remove_overlaps(spans: Iterable[Span]) -> list[Span]:
    """Sort `spans` and drop each that overlaps an earlier one. Of two with the same start, keep the longer."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not result or span.start >= result[-1].end:
            result.append(span)
    return result
