"""Matching of the works that several of the compared papers cite."""

import re
from collections import defaultdict
from collections.abc import Iterator

from udom.model import Component, Reference
from udom.store import CitedWork
from udom.store.citations import compute_citation_keys
from udom.store.search.keyword.terms import split_normalized_words
from udom.tools.comparison.results import Match
from udom.tools.comparison.topics import Documents, Topic, build_match_side
from udom.tools.excerpts import format_short_reference

_CITATION_CONTEXT_LENGTH = 100  # characters
_MIN_IDENTIFYING_NUMBERS = 3  # year, volume and page


def match_references(documents: Documents, topic: Topic) -> list[Match]:
    """Return the works that several of `documents` cite, and those of `documents` that another cites.

    The compared papers come first, then works by their number of citing papers and of citations.
    """
    works: list[dict[str, Reference]] = [{} for _ in documents]
    work_index_by_key = {
        key: index
        for index, document in enumerate(documents.values())
        for key in compute_citation_keys(CitedWork(document.id, document.doi, document.title))
    }
    citation_counts: dict[tuple[str, str], int] = defaultdict(int)
    for paper_name, document in documents.items():
        for component in document.components:
            for target, context_text in _iter_citation_contexts(component):
                citation_counts[paper_name, target] += not topic or topic.is_mentioned_in(context_text)
            if isinstance(component, Reference) and (keys := _build_reference_keys(component)):
                work_index = min(
                    (work_index_by_key[key] for key in keys if key in work_index_by_key), default=len(works)
                )
                works += [{}] * (work_index == len(works))
                works[work_index].setdefault(paper_name, component)
                work_index_by_key.update(dict.fromkeys(keys - work_index_by_key.keys(), work_index))
    paper_names = list(documents)
    ranked_matches = []
    for work_index, citing in enumerate(works):
        is_compared = work_index < len(paper_names)
        if is_compared:
            citing = {
                paper_name: component
                for paper_name, component in citing.items()
                if documents[paper_name].id != documents[paper_names[work_index]].id
            }
        count = sum(
            citation_counts[paper_name, component.id] + topic.is_mentioned_in(component.text)
            for paper_name, component in citing.items()
        )
        if len(citing) > (0 if is_compared else 1) and count:
            most_complete_entry = max(
                citing.values(),
                key=lambda component: (bool(component.title), bool(component.arxiv_id or component.doi)),
            )
            name = (
                f"{paper_names[work_index]}, one of these papers"
                if is_compared
                else format_short_reference(most_complete_entry)
            )
            rank = (not is_compared, -len(citing), -count)
            ranked_matches.append(
                (
                    rank,
                    Match(
                        name=name,
                        sides=[build_match_side(paper_name, component) for paper_name, component in citing.items()],
                    ),
                )
            )
    return [match for _, match in sorted(ranked_matches, key=lambda entry: entry[0])]


def _iter_citation_contexts(component: Component) -> Iterator[tuple[str, str]]:
    """Yield each reference id that `component` cites, with the text that leads up to the citation.

    The text starts after the previous citation or sentence, and indicates what the work is cited for.
    """
    previous_end = 0
    for span in component.spans:
        if span.type == "citation":
            context_text = (
                component.text[max(previous_end, span.start - _CITATION_CONTEXT_LENGTH) : span.start]
                .rpartition(". ")[2]
                .rpartition("\n")[2]
            )
            yield from ((target, context_text) for target in span.targets)
            previous_end = span.end


def _build_reference_keys(reference: Reference) -> set[str]:
    """Return the keys that identify the work in `reference`: its arXiv id, DOI and title.

    Physics papers cite without titles; the first author and the year, volume and page then form a key.
    """
    keys = compute_citation_keys(CitedWork(reference.arxiv_id, reference.doi, reference.title))
    numbers = set(re.findall(r"\d+", reference.text))
    if not reference.title and reference.authors and reference.year and len(numbers) >= _MIN_IDENTIFYING_NUMBERS:
        keys.add(f"{split_normalized_words(reference.authors[0])[-1:]} {sorted(numbers)}")
    return keys
