"""Distinguishes a full paper from an excerpt, a compilation or a report that shows the same paper id."""

import re
from collections import defaultdict
from collections.abc import Sequence

from udom.conversion.similarity import (
    MIN_REVISION_OVERLAP,
    extract_phrases,
    get_page_count,
    get_used_digests,
    has_extra_prose,
    join_prose,
    join_text,
)
from udom.model import Component, Document, Heading
from udom.sources.local.pdf_probe import extract_trigrams

_SUPPLEMENT = re.compile(r"\b(supplement|supporting information|appendi|annex|extended data|checklist)", re.I)
_ABSTRACT = re.compile(r"\s*abstract\s*($|[.:—–-])", re.I)
_PAGE_SIZE_TOLERANCE = 5  # points
_MIN_PAGE_PHRASE_COUNT = 20
# A supplement says what it is within the first components of its first page.
_PAGE_HEAD_COMPONENT_COUNT = 3
_PAGE_HEAD_LENGTH = 300
# The rest of a paper reuses 0.3 or more of the terms on its earlier pages; a paper from another field, fewer.
_MIN_TERM_OVERLAP = 0.25
_MIN_VOCABULARY_SIZE = 400
_MIN_TERM_COUNT = 200
_TERM = re.compile(r"[^\W\d_]{6,}")

type ComponentsByPage = dict[int, list[Component]]


def is_compilation(document: Document) -> bool:
    """Return whether `document` is a PDF in which a second paper begins.

    With no other copy to compare with, the evidence must be strong: an abstract after the first paper's sections,
    together with another page size or a second section 1.
    """
    if get_used_digests(document).keys() != {"pdf"}:
        return False
    pages = _group_by_page(document)
    first_section_page = min((page for page in pages if any(map(_is_first_section, pages[page]))), default=None)
    return first_section_page is not None and any(
        page > first_section_page
        and any(map(_is_abstract, components))
        and not _is_supplement(components)
        and (_is_page_size_changed(document, page) or _is_section_numbering_restarted(pages, page))
        for page, components in pages.items()
    )


def is_better_claimant(new: Document, old: Document) -> bool:
    """Return whether `new` is more likely than `old` to be the paper that their common id names.

    A document that continues with another work loses. Otherwise the more complete one wins, and `old` wins a tie.
    """
    is_new_mixed, is_old_mixed = _has_other_work_appended(new, old), _has_other_work_appended(old, new)
    if is_new_mixed != is_old_mixed:
        return is_old_mixed
    has_new_extra, has_old_extra = has_extra_prose(new, old), has_extra_prose(old, new)
    if has_new_extra and has_old_extra:
        return _count_continued_terms(new, old) > _count_continued_terms(old, new)
    if has_new_extra or has_old_extra:
        return has_new_extra
    new_page_count, old_page_count = get_page_count(new), get_page_count(old)
    return bool(new_page_count and old_page_count and new_page_count > old_page_count)


def _has_other_work_appended(document: Document, other: Document) -> bool:
    """Return whether another work begins on the first page of `document` that `other` lacks."""
    if get_used_digests(document).keys() != {"pdf"}:
        return False
    pages = _group_by_page(document)
    page = _find_first_extra_page(pages, other)
    if page is None or page == 1 or _is_supplement(pages[page]):
        return False
    abstract_pages = [number for number, components in pages.items() if any(map(_is_abstract, components))]
    has_second_abstract = page in abstract_pages and page > min(abstract_pages)
    if has_second_abstract or _is_page_size_changed(document, page) or _is_section_numbering_restarted(pages, page):
        return True
    vocabulary = {term for number in pages if number < page for term in _extract_terms(join_text(pages[number]))}
    terms = [term for number in pages if number >= page for term in _extract_terms(join_prose(pages[number]))]
    if len(vocabulary) < _MIN_VOCABULARY_SIZE or len(terms) < _MIN_TERM_COUNT:
        return False
    return sum(term in vocabulary for term in terms) < _MIN_TERM_OVERLAP * len(terms)


def _find_first_extra_page(pages: ComponentsByPage, other: Document) -> int | None:
    other_phrases, other_page_count = extract_phrases(other), get_page_count(other)
    for page in sorted(pages):
        phrases = extract_trigrams(join_text(pages[page]))
        is_shared = len(phrases & other_phrases) >= MIN_REVISION_OVERLAP * len(phrases)
        if (other_page_count and page > other_page_count) or (len(phrases) >= _MIN_PAGE_PHRASE_COUNT and not is_shared):
            return page
    return None


def _count_continued_terms(document: Document, other: Document) -> int:
    """Count the terms of the text shared with `other` that recur in the rest of `document`."""
    phrases, other_phrases = extract_phrases(document), extract_phrases(other)
    shared_words = {word for phrase in phrases & other_phrases for word in phrase}
    extra_words = {word for phrase in phrases - other_phrases for word in phrase}
    return len(_extract_terms(" ".join(shared_words & extra_words)))


def _extract_terms(text: str) -> list[str]:
    return _TERM.findall(text.lower())


def _group_by_page(document: Document) -> ComponentsByPage:
    pages: ComponentsByPage = defaultdict(list)
    for component in document.components:
        if component.position.boxes:
            pages[component.position.boxes[0].page].append(component)
    return dict(pages)


def _is_page_size_changed(document: Document, page: int) -> bool:
    """Return whether `page` (from 1) differs in size from the page before it. A rotation is no difference."""
    sizes = document.source_stats["pdf"].page_sizes[page - 2 : page]
    return any(max(side) - min(side) > _PAGE_SIZE_TOLERANCE for side in zip(*map(sorted, sizes), strict=True))


def _is_section_numbering_restarted(pages: ComponentsByPage, page: int) -> bool:
    """Return whether a second section 1 begins on `page` or, after a title page, on the next one."""
    numbers = [number for number, components in pages.items() if any(map(_is_first_section, components))]
    is_title_page = not any(component.number for component in pages[page] if isinstance(component, Heading))
    follows_title_page = is_title_page and page + 1 in numbers and not _is_supplement(pages[page + 1])
    return any(number < page for number in numbers) and (page in numbers or follows_title_page)


def _is_first_section(component: Component) -> bool:
    if not isinstance(component, Heading):
        return False
    is_introduction = component.text.strip(" .").lower() == "introduction"
    return component.number == "1" or (is_introduction and component.number in (None, "I"))  # "I" may be an appendix


def _is_abstract(component: Component) -> bool:
    return component.type == "abstract" or bool(_ABSTRACT.match(component.text))


def _is_supplement(components: Sequence[Component]) -> bool:
    return bool(_SUPPLEMENT.search(join_text(components[:_PAGE_HEAD_COMPONENT_COUNT])[:_PAGE_HEAD_LENGTH]))
