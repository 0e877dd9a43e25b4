"""Compares the content of two documents."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import batched

from rapidfuzz.fuzz import ratio

from udom.model import Component, Document, Source
from udom.sources.local.pdf_probe import Trigrams, extract_trigrams

# Unrelated papers share under a tenth of their phrases; even a heavy revision keeps more than this.
MIN_REVISION_OVERLAP = 0.3
_MIN_CONTAINED_RATIO = 0.8
# With fewer phrases, one edited word changes most of them, so characters are compared.
_MIN_PHRASE_COUNT = 10
_MIN_CHARACTER_SIMILARITY = 80  # percent
_MAX_SHORT_TEXT_LENGTH = 5000
# Sources of one paper differ in formulas and captions, but share some phrases in every window of prose.
_WINDOW_WORD_COUNT = 150
_MIN_WINDOW_PHRASE_COUNT = 50
_MIN_WINDOW_OVERLAP = 0.1
# Where pages are cut off, a few phrases are joined differently.
_MAX_EXCERPT_NEW_RATIO = 0.01
# A template can supply most of a text with fewer phrases than this, about two pages.
_MAX_TEMPLATE_PHRASE_COUNT = 1000
_MIN_REPLACED_RATIO = 0.1
_MIN_SENTENCE_PHRASE_COUNT = 5
_SENTENCE_BOUNDARY = re.compile(r"(?<=[.!?])\s+")
_PROSE_TYPES = ("abstract", "paragraph", "theorem", "proof")


def get_used_digests(document: Document) -> dict[Source, str]:
    """Return the SHA-256 of each source that contributed to `document`."""
    stats = document.source_stats.items()
    return {
        source: source_stats.sha256
        for source, source_stats in stats
        if source_stats.sha256 and source_stats.status in ("used", "partial")
    }


def get_page_count(document: Document) -> int | None:
    """Return the page count of the PDF, or None if no PDF contributed to `document`."""
    return document.source_stats["pdf"].pages if "pdf" in get_used_digests(document) else None


def join_text(components: Iterable[Component]) -> str:
    return " ".join(component.text for component in components)


def join_prose(components: Iterable[Component]) -> str:
    return join_text(component for component in components if component.type in _PROSE_TYPES)


def extract_phrases(document: Document) -> Trigrams:
    return extract_trigrams(join_text(document.components))


def has_same_text(first: Document, second: Document) -> bool:
    """Return whether the documents have equal text, apart from whitespace, and equal page counts."""
    first_words, second_words = join_text(first.components).split(), join_text(second.components).split()
    return first_words == second_words and get_page_count(first) == get_page_count(second)


def is_revision(new: Document, old: Document) -> bool:
    """Return whether `new` is an edited or extended form of `old`. An uncertain case is False, so both are kept.

    Unrelated papers from one template share text and may share a title, so neither suffices.
    """
    if not _has_overlapping_text(new, old):
        return False
    if _split_words(new.title) != _split_words(old.title) or _has_disjoint_authors(new, old):
        new_text = join_text(new.components)
        return bool(old.components) and all(component.text in new_text for component in old.components)
    return not (_has_unmatched_sentences(old, new) and _has_unmatched_sentences(new, old))


def _split_words(text: str | None) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", text or "").casefold())


def _has_disjoint_authors(first: Document, second: Document) -> bool:
    """Return whether both documents have authors, and no family name in common."""
    first_names, second_names = (
        {word for author in document.authors for word in _split_words(author.name)[-1:]} for document in (first, second)
    )
    return bool(first_names and second_names) and first_names.isdisjoint(second_names)


def _has_unmatched_sentences(document: Document, other: Document) -> bool:
    """Return whether `document` is short, and `_MIN_REPLACED_RATIO` of it is in sentences unlike any of `other`."""
    phrase_count = len(extract_phrases(document))
    if phrase_count > _MAX_TEMPLATE_PHRASE_COUNT:
        return False
    other_phrases = extract_phrases(other)
    sentences = (sentence for component in document.components for sentence in _SENTENCE_BOUNDARY.split(component.text))
    unmatched_count = sum(
        len(phrases)
        for phrases in map(extract_trigrams, sentences)
        if len(phrases) >= _MIN_SENTENCE_PHRASE_COUNT
        and len(phrases & other_phrases) < MIN_REVISION_OVERLAP * len(phrases)
    )
    return unmatched_count > _MIN_REPLACED_RATIO * phrase_count


def _has_overlapping_text(new: Document, old: Document) -> bool:
    new_phrases, old_phrases = extract_phrases(new), extract_phrases(old)
    max_count = max(len(new_phrases), len(old_phrases))
    if max_count < _MIN_PHRASE_COUNT:
        texts = (join_text(document.components)[:_MAX_SHORT_TEXT_LENGTH] for document in (new, old))
        return ratio(*texts) >= _MIN_CHARACTER_SIMILARITY
    has_overlap = len(new_phrases & old_phrases) > MIN_REVISION_OVERLAP * max_count
    return has_overlap or _are_phrases_contained(old_phrases, new_phrases)


def is_contained(document: Document, other: Document) -> bool:
    """Return whether `other` has most of the text of `document`."""
    return _are_phrases_contained(extract_phrases(document), extract_phrases(other))


def _are_phrases_contained(phrases: Trigrams, other_phrases: Trigrams) -> bool:
    return len(phrases & other_phrases) >= max(_MIN_CONTAINED_RATIO * len(phrases), _MIN_PHRASE_COUNT)


def has_extra_prose(document: Document, other: Document) -> bool:
    """Return whether `document` has a passage of about a paragraph or more that `other` lacks."""
    # The PDF reader may take a long list of authors for prose, where other sources give it as metadata.
    affiliations = dict.fromkeys(affiliation for author in other.authors for affiliation in author.affiliations)
    author_text = " ".join([*(author.name for author in other.authors), *affiliations])
    other_phrases = extract_phrases(other) | extract_trigrams(author_text)
    windows = batched(join_prose(document.components).split(), _WINDOW_WORD_COUNT, strict=False)
    return any(
        len(phrases) >= _MIN_WINDOW_PHRASE_COUNT and len(phrases & other_phrases) < _MIN_WINDOW_OVERLAP * len(phrases)
        for phrases in (extract_trigrams(" ".join(window)) for window in windows)
    )


def is_equivalent(first: Document, second: Document) -> bool:
    """Return whether the documents cover the same pages and passages. Single words and numbers may differ."""
    if len({get_page_count(first), get_page_count(second)} - {None}) > 1:
        return False
    has_extra = has_extra_prose(first, second) or has_extra_prose(second, first)
    return not has_extra and _has_overlapping_text(first, second)


def is_page_excerpt(document: Document, other: Document) -> bool:
    """Return whether the PDF of `document` consists of some of the pages of `other`."""
    page_count, other_page_count = get_page_count(document), get_page_count(other)
    if not (page_count and other_page_count and page_count < other_page_count):
        return False
    phrases = extract_phrases(document)
    return len(phrases - extract_phrases(other)) <= _MAX_EXCERPT_NEW_RATIO * len(phrases)
