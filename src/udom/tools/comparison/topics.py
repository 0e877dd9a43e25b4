"""Restriction of a comparison to the text that mentions a topic."""

import re
from collections.abc import Mapping

from udom.model import Component, Document
from udom.store.records import get_first_page
from udom.store.search.keyword.terms import extract_terms
from udom.tools.comparison.labels import normalize_label
from udom.tools.comparison.results import Side
from udom.writers.sentences import split_sentences

Documents = Mapping[str, Document]

_MAX_TOPIC_LENGTH, _MAX_TOPIC_WORDS = 500, 30
_NON_PHRASE_WEIGHT = 0.9  # the score factor when the topic's terms are not adjacent
_MENTION_SCORE_THRESHOLD = 0.5  # A text mentions the topic if it has clearly more than half of its terms.
_MAX_PASSAGES_PER_PAPER = 2
_PROSE_TYPES = ("abstract", "paragraph", "list", "theorem", "footnote")


def build_match_side(paper_name: str, component: Component, text: str | None = None) -> Side:
    """Return the entry that represents `component` of `paper_name` in a match between papers."""
    return Side(paper=paper_name, component=component.id, page=get_first_page(component), text=text)


class Topic:
    """A topic that filters a comparison. An empty topic is falsy and matches every text."""

    def __init__(self, topic_text: str) -> None:
        self._terms = set(extract_terms(topic_text[:_MAX_TOPIC_LENGTH]))
        words = topic_text[:_MAX_TOPIC_LENGTH].split()[:_MAX_TOPIC_WORDS]
        self._phrase_keys = {
            normalize_label(" ".join(words[start:end])) for end in range(len(words) + 1) for start in range(end)
        }
        # "AIME 2024" is also written "AIME24" and "AIME-24".
        pieces = re.findall(r"\d+|[^\W\d]+", topic_text[:_MAX_TOPIC_LENGTH])
        pattern = r"\W{0,2}".join(re.sub(r"^(?:20)?([0-3]\d)$", r"(?:20)?\1", piece) for piece in pieces)
        self._phrase_pattern = re.compile(rf"\b{pattern}\b", re.IGNORECASE)

    def __bool__(self) -> bool:
        return bool(self._terms)

    def score_text(self, text: str) -> float:
        """Return the fraction of the topic that `text` mentions, which is 1 only for the exact phrase."""
        if not self or self._phrase_pattern.search(text):
            return 1.0
        return _NON_PHRASE_WEIGHT * len(self._terms.intersection(extract_terms(text))) / len(self._terms)

    def contains_label(self, label_key: str) -> bool:
        """Return whether consecutive words of the topic form the table label `label_key`."""
        return label_key in self._phrase_keys

    def is_mentioned_in(self, text: str) -> bool:
        return self.score_text(text) > _MENTION_SCORE_THRESHOLD

    def find_passages(self, paper_name: str, document: Document) -> list[Side]:
        """Return the sentences of `document` that best match the topic.

        Ties are broken by the total score of the sentence's paragraph.
        """
        candidates = []
        for component in document.components:
            if self and component.type in _PROSE_TYPES and self.is_mentioned_in(component.text):
                scored_sentences = [(self.score_text(text), text.strip()) for text in split_sentences(component)]
                score, text = max(scored_sentences, key=lambda scored: scored[0])
                candidates.append(
                    (score, sum(score for score, _ in scored_sentences), build_match_side(paper_name, component, text))
                )
        return [
            passage
            for *_, passage in sorted(candidates, key=lambda scored: (-scored[0], -scored[1]))[:_MAX_PASSAGES_PER_PAPER]
        ]
