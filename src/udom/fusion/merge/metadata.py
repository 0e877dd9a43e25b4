"""Selection of the title and authors, and merging of the other metadata of all sources."""

import re
from collections.abc import Sequence
from itertools import takewhile

from rapidfuzz.fuzz import partial_ratio

from udom.fusion.alignment.normalization import normalize_formula, normalize_text, normalize_words
from udom.fusion.alignment.pdf_text_index import PdfTextIndex
from udom.model import Author, Component, Metadata, ParseResult

# The title and authors are within this many characters of the start of the PDF, even after a cover page.
_MAX_FRONT_MATTER_LENGTH = 20_000
_MAX_NAME_WORDS = 5
_MIN_DUPLICATE_LENGTH = 8  # characters
_AUTHOR_LINE_STOP_WORDS = ("", "and", "corresponding", "author")
_MIN_TITLE_SIMILARITY = 75  # percent
_MIN_TITLE_MATCH_RATIO = 0.7  # fraction of the title that the PDF must contain; formulas may not match
_GROUP_AUTHOR = re.compile(r"collaboration|consortium|\bteam\b|\bgroup\b", re.I)


def normalize_front_matter(metadata: Metadata) -> str:
    """Return the title, author names, affiliations and e-mail addresses as one normalized string."""
    author_fields = (
        text for author in metadata.authors for text in (author.name, *author.affiliations, author.email or "")
    )
    return normalize_formula(metadata.title or "") + normalize_text("".join(dict.fromkeys(author_fields)))


def fuse_metadata(parse_results: Sequence[ParseResult], pdf_index: PdfTextIndex | None) -> Metadata:
    """Merge the metadata of `parse_results`, which are ordered by preference.

    The PDF takes precedence for the id and version, since its arXiv stamp is the most reliable evidence.
    """
    fused = Metadata()
    for parse_result in sorted(parse_results, key=lambda parse_result: parse_result.source != "pdf"):
        for name, value in parse_result.metadata:
            setattr(fused, name, getattr(fused, name) or value)
    pdf_front_text = _get_pdf_front_text(pdf_index) if pdf_index and pdf_index.has_valid_text_layer else None
    titles = [parse_result.metadata.title for parse_result in parse_results if parse_result.metadata.title]
    fused.title = max(titles, key=lambda title: _is_title_in_pdf(title, pdf_index), default=None)
    structured_results = [
        parse_result for parse_result in parse_results if parse_result.source != "pdf" and parse_result.metadata.authors
    ]
    author_lists = [parse_result.metadata.authors for parse_result in structured_results or parse_results]
    fused.authors = max(author_lists, key=lambda authors: _score_author_list(authors, pdf_front_text))
    if pdf_front_text is not None:
        _apply_pdf_author_name(
            fused.authors, [a for r in parse_results if r.source == "pdf" for a in r.metadata.authors], pdf_front_text
        )
    return fused


def _get_pdf_front_text(pdf_index: PdfTextIndex) -> str:
    """Return the normalized text of the PDF's title block and first pages."""
    title_block = (
        normalized
        for word, normalized in zip(pdf_index.words, pdf_index.normalized_words, strict=True)
        if word.role == "front"
    )
    return "".join(title_block) + pdf_index.seed_index.text[:_MAX_FRONT_MATTER_LENGTH]


def _apply_pdf_author_name(authors: list[Author], pdf_authors: Sequence[Author], pdf_front_text: str) -> None:
    """Replace an author with the PDF's, if the lists differ only there and the name is not in the PDF."""
    pairs = zip(authors, pdf_authors, strict=True) if len(authors) == len(pdf_authors) else ()
    differing = [
        (index, pdf_author)
        for index, (author, pdf_author) in enumerate(pairs)
        if normalize_text(author.name) != normalize_text(pdf_author.name)
    ]
    if len(differing) == 1 < len(authors):
        ((index, pdf_author),) = differing
        if any(
            word not in pdf_front_text for word in map(normalize_text, authors[index].name.split()) if word.isascii()
        ):
            authors[index] = pdf_author


def _is_title_in_pdf(title: str, pdf_index: PdfTextIndex | None) -> bool:
    """Return whether most of `title` occurs in the PDF, or True if there is no valid text layer."""
    return (
        pdf_index is None
        or not pdf_index.has_valid_text_layer
        or pdf_index.seed_index.measure_containment(normalize_formula(title)) > _MIN_TITLE_MATCH_RATIO
    )


def _score_author_list(authors: Sequence[Author], pdf_front_text: str | None) -> tuple[int, bool]:
    """Return a sort key for `authors`: plausible names minus implausible ones, then having affiliations."""

    def is_name(name: str) -> bool:
        is_well_formed = 2 <= len(name.split()) <= _MAX_NAME_WORDS and not any(c.isdigit() or c in "@,$" for c in name)
        return is_well_formed and (pdf_front_text is None or normalize_text(name) in pdf_front_text)

    return sum(1 if is_name(author.name) else -1 for author in authors), any(a.affiliations for a in authors)


def reconcile_with_catalogue(parsed: Metadata, catalogue: Metadata) -> tuple[str | None, list[Author]]:
    """Return the title and authors of `parsed`, corrected where `catalogue` contradicts them.

    The parsed values are preferred because they have formulas and affiliations.
    """
    title = parsed.title or catalogue.title
    if parsed.title and catalogue.title and not _are_titles_similar(parsed.title, catalogue.title):
        title = catalogue.title
    individuals = [author for author in catalogue.authors if not _GROUP_AUTHOR.search(author.name)]
    if not individuals:
        return title, parsed.authors or catalogue.authors
    authors_by_family_name: dict[str, list[Author]] = {}
    for author in parsed.authors:
        authors_by_family_name.setdefault(_get_family_name(author), []).append(author)
    authors = []
    for catalogue_author in catalogue.authors:
        matches = authors_by_family_name.get(_get_family_name(catalogue_author), [])
        authors.append(matches.pop(0) if matches else catalogue_author)
    return title, authors


def _are_titles_similar(first: str, second: str) -> bool:
    """Return whether two titles are the same apart from a subtitle or a few revised words."""
    return partial_ratio(normalize_formula(first), normalize_formula(second)) >= _MIN_TITLE_SIMILARITY


def _get_family_name(author: Author) -> str:
    return next(filter(None, map(normalize_text, reversed(author.name.split()))), "")


def remove_title_block(components: list[Component], metadata: Metadata) -> list[Component]:
    """Return `components` without leading paragraphs that only repeat the title, authors or affiliations."""
    front_text = normalize_front_matter(metadata)

    def is_front_matter(component: Component) -> bool:
        text = component.text
        for superscript in (span for span in reversed(component.spans) if span.type == "superscript"):
            text = text[: superscript.start].ljust(superscript.end) + text[superscript.end :]
        normalized_words = normalize_words(re.findall(r"[^\W\d]+|\d{3,}", text))
        words = [word for word in normalized_words if word not in _AUTHOR_LINE_STOP_WORDS]
        return all(word in front_text for word in words) and len("".join(words)) > _MIN_DUPLICATE_LENGTH

    leading = takewhile(lambda component: component.type in ("paragraph", "footnote"), components)
    duplicate_ids = {
        id(component) for component in leading if component.type == "paragraph" and is_front_matter(component)
    }
    return [component for component in components if id(component) not in duplicate_ids]
