"""The `find_quote` tool. It compares words, numbers and signs, ignoring case, spacing, hyphens and markup."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

from rapidfuzz import fuzz

from udom.config import UsageError
from udom.model import Component, Document, RichText, parse_inline_math
from udom.model.script_notation import SUPERSCRIPT_DIGITS
from udom.store import Filters, Paper, Store
from udom.store.records import format_paper_name
from udom.tools import limits
from udom.tools.content.locator import find_section_title
from udom.tools.formulas import GREEK_COMMANDS, normalize_formula
from udom.tools.results import Quotation, Quoted, get_component_fields
from udom.writers.sentences import find_sentence_ranges

# A caret between two numbers is a word, so that "107" does not match 10⁷.
_WORD = re.compile(r"(?:-\s?)?\d+(?:\.\d+)*|[^\W\d_]+|[<>≤≥≠=+±]|(?<=\d)\s?\^(?=[\s(\[{+-]{0,6}\d)")
_SUPERSCRIPT = re.compile(rf"[⁺⁻{SUPERSCRIPT_DIGITS}]+")
# What the Markdown and LaTeX writers add to text: a superscript's opening, or other markup.
_WRITER_MARKUP = re.compile(
    r"(?P<superscript><sup>|\\textsuperscript)|</?(?:su[bp]|em|strong|span)>|\\(?:textsubscript|textbf|emph)"
    r"|(?<=\])\(#[^\s()]+\)|\[\^[\w.-]+\]"
)
_DASHES = str.maketrans("‐‑‒–—−", "------")
_CHARACTER_BY_COMMAND = {r"\le": "≤", r"\ge": "≥", r"\ne": "≠", r"\pm": "±", r"\ell": "l", r"\hbar": "h"} | {
    f"\\{prefix}{name}": letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
    for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
    for prefix in ("", "var")
}
_NAMED_OPERATORS = frozenset(
    f"\\{name}" for name in "arg cos det dim exp inf lim ln log max min sin sup tan tanh".split()
)
_ELLIPSIS = re.compile(r"\[?(?:\.\s?\.\s?\.|…)\]?(?![^$]*\$(?:[^$]*\$[^$]*\$)*[^$]*\Z)")
_MAX_QUOTE_LENGTH = 5000
_MIN_NORMALIZED_LENGTH = 8
_MAX_OMISSION_LENGTH = 1500  # normalized characters
_MIN_SIMILARITY = 72  # unrelated sentences reach about 55
_MAX_FUZZY_CANDIDATES = 5
_MAX_INEXACT_SIMILARITY = 0.99  # 1 is reserved for exact matches.
# The ends of a fuzzy match are imprecise. It is trimmed by an eighth of the quote, or at most a third of the match.
_QUOTE_MARGIN_DIVISOR, _MATCH_MARGIN_DIVISOR = 8, 3
_MAX_QUERY_WORDS, _MAX_SEARCH_HITS, _MAX_CANDIDATE_PAPERS = 60, 30, 8
_MIN_SCORE_RATIO = 0.7
_FLOATING_TYPES = ("figure", "table", "algorithm", "footnote")  # these may interrupt a sentence


def find_quote(store: Store, quote: str, paper: Paper | None, limit: int) -> Quoted:
    """Find up to `limit` occurrences of `quote` in `paper` or, if that is None, in the whole store.

    If there is no exact match, return approximate ones. An ellipsis in `quote` stands for omitted text.
    """
    limits.check_range("limit", limit, 1, limits.MAX_ITEMS)
    if len(quote) > _MAX_QUOTE_LENGTH:
        raise UsageError(f"the quote has more than {_MAX_QUOTE_LENGTH:,} characters; give a sentence or two of it")
    quote = _WRITER_MARKUP.sub(lambda match: "^" if match["superscript"] else "", quote)
    fragments = [
        words for piece in _ELLIPSIS.split(quote) if (words := _extract_normalized_words(parse_inline_math(piece)))
    ]
    if sum(len(word) for words in fragments for word in words) < _MIN_NORMALIZED_LENGTH:
        raise UsageError(
            f"the quote must have at least {_MIN_NORMALIZED_LENGTH} letters or digits; extend it, or use search"
        )
    exact_matches: list[Quotation] = []
    approximate_matches: list[Quotation] = []
    paper_names = [paper.name] if paper else _find_candidate_papers(store, quote)
    for name in paper_names:
        if len(exact_matches) >= limit:
            break
        document = store.load_document(name)
        quote_index = _QuoteIndex(document, include_citations=True)
        matches = list(islice(quote_index.find_exact_matches(fragments), limit))
        exact_matches += matches or islice(
            _QuoteIndex(document, include_citations=False).find_exact_matches(fragments), limit
        )
        if not exact_matches:
            approximate_matches += quote_index.find_approximate_matches([word for words in fragments for word in words])
    if exact_matches:
        return Quoted(found=True, matches=exact_matches[:limit])
    if paper:
        note = f"{paper.name} does not say this"
    elif len(paper_names) >= store.count_papers():
        note = "no stored paper says this"
    else:
        note = "none of the papers that best match its words says this; name the paper to be sure"
    note += (
        "; the matches are only approximate" if approximate_matches else "; search finds passages on the same subject"
    )
    return Quoted(
        found=False, matches=sorted(approximate_matches, key=lambda quotation: -quotation.similarity)[:limit], note=note
    )


def _find_candidate_papers(store: Store, quote: str) -> list[str]:
    """Return the names of the papers most likely to contain `quote`, using keyword search.

    Papers that have all its words come first. Formulas are also searched separately from the words, since their
    notation varies. For a small store, return all papers.
    """
    if len(stored_papers := store.list_papers(limit=_MAX_CANDIDATE_PAPERS + 1)) <= _MAX_CANDIDATE_PAPERS:
        return [paper.name for paper in stored_papers]
    words = " ".join(re.findall(r"\w+", re.sub(r"\$[^$]*\$|(?<=\w)-\s*\n\s*", "", quote))[:_MAX_QUERY_WORDS])
    hits = []
    with_formulas = [quote.replace('"', " ")] if "$" in quote else []
    for query in (*with_formulas, f'"{words}"', words):
        query_hits = store.search_keywords(query, Filters(), limit=_MAX_SEARCH_HITS)
        hits += [hit for hit in query_hits if hit.all_words or hit.score >= _MIN_SCORE_RATIO * query_hits[0].score]
    names = (format_paper_name(hit.paper, hit.version) for hit in sorted(hits, key=lambda hit: not hit.all_words))
    return list(dict.fromkeys(names))[:_MAX_CANDIDATE_PAPERS]


def _extract_normalized_words(
    rich_text: RichText, start: int = 0, end: int | None = None, *, include_citations: bool = True
) -> list[str]:
    """Return the normalized words, numbers and signs of `rich_text` between `start` and `end`."""
    end = len(rich_text.text) if end is None else end
    pieces, offset = [], start
    for span in rich_text.spans[bisect_left(rich_text.spans, start, key=lambda span: span.start) :]:
        if span.end > end and span.start >= end:
            break
        if span.start >= offset and (
            span.is_valid_formula(rich_text.text) or (span.type == "citation" and not include_citations)
        ):
            tokens = normalize_formula(rich_text.text[span.start + 1 : span.end - 1]) if span.type == "math" else ()
            pieces += [rich_text.text[offset : span.start], *map(_token_to_plain_text, tokens)]
            offset = span.end
    text = " ".join([*pieces, rich_text.text[offset:end]])
    if not text.isascii():
        text = _SUPERSCRIPT.sub(r"^(\g<0>)", text)
        text = re.sub("[\xad\u0300-\u0337\u0339-\u036f]", "", unicodedata.normalize("NFKD", text)).replace(
            "=\u0338", "≠"
        )
    return [word.replace(" ", "") for word in _WORD.findall(" ".join(text.casefold().translate(_DASHES).split()))]


def _token_to_plain_text(token: str) -> str:
    """Return the text that the formula token `token` displays, or "" for a command that is ignored."""
    if token.startswith("\\"):
        return _CHARACTER_BY_COMMAND.get(token.lower() if token in GREEK_COMMANDS else token) or (
            token[1:] if token in _NAMED_OPERATORS else ""
        )
    return token


class _QuoteIndex:
    """A paper's sentences as one normalized string, for quote lookup.

    Citations can be excluded, because quotes often omit them.
    """

    def __init__(self, document: Document, *, include_citations: bool) -> None:
        self._document = document
        indexed_components = sorted(enumerate(document.components), key=lambda entry: entry[1].type in _FLOATING_TYPES)
        self._sentences = [
            (index, *bounds) for index, component in indexed_components for bounds in find_sentence_ranges(component)
        ]
        components = document.components
        self._sentence_words = [
            _extract_normalized_words(components[index], start, end, include_citations=include_citations)
            for index, start, end in self._sentences
        ]
        self._normalized_text = "".join(word for words in self._sentence_words for word in words)
        self._sentence_offsets = [0, *accumulate(sum(map(len, words)) for words in self._sentence_words)]

    def find_exact_matches(self, fragments: list[list[str]]) -> Iterator[Quotation]:
        """Yield each passage that contains the word lists `fragments` in order, with limited gaps between."""
        first, *remaining_fragments = fragments
        for start, end in self._find_word_ranges(first, 0, len(self._normalized_text)):
            for words in remaining_fragments:
                end = next(
                    self._find_word_ranges(words, end, end + _MAX_OMISSION_LENGTH + len("".join(words))), (0, 0)
                )[1]
                if not end:
                    break
            else:
                yield self._build_quotation(start, end, 1.0)

    def find_approximate_matches(self, words: list[str]) -> list[Quotation]:
        """Return the passages similar to `words`, at most one for each component."""
        quote_words, normalized_text = set(words), "".join(words)
        overlap_lengths = [
            sum(map(len, quote_words.intersection(sentence_words))) for sentence_words in self._sentence_words
        ]
        quotations: dict[str, Quotation] = {}
        for index in sorted(range(len(overlap_lengths)), key=lambda index: -overlap_lengths[index])[
            :_MAX_FUZZY_CANDIDATES
        ]:
            start = max(0, self._sentence_offsets[index] - len(normalized_text))
            window = self._normalized_text[start : self._sentence_offsets[index + 1] + len(normalized_text)]
            alignment = fuzz.partial_ratio_alignment(normalized_text, window, score_cutoff=_MIN_SIMILARITY)
            if alignment and len(window) >= len(normalized_text):
                margin = min(
                    len(normalized_text) // _QUOTE_MARGIN_DIVISOR,
                    (alignment.dest_end - alignment.dest_start) // _MATCH_MARGIN_DIVISOR,
                )
                bounds = start + alignment.dest_start + margin, start + alignment.dest_end - margin
                quotation = self._build_quotation(
                    *bounds, min(_MAX_INEXACT_SIMILARITY, round(alignment.score / 100, 2))
                )
                quotations.setdefault(quotation.component, quotation)
        return list(quotations.values())

    def _find_word_ranges(self, words: Sequence[str], start: int, end: int) -> Iterator[tuple[int, int]]:
        """Yield the ranges of the normalized text between `start` and `end` that match `words`.

        A range must lie on word boundaries and have the same decimal numbers: "2 8.4" does not match "28.4".
        """
        normalized_text = "".join(words)
        while (start := self._normalized_text.find(normalized_text, start, end)) >= 0:
            stop = start + len(normalized_text)
            first, last = self._find_sentence_index(start), self._find_sentence_index(stop - 1)
            covered_words = [word for sentence in self._sentence_words[first : last + 1] for word in sentence]
            word_boundaries = list(accumulate(map(len, covered_words), initial=self._sentence_offsets[first]))
            if start in word_boundaries and stop in word_boundaries:
                matched_words = covered_words[word_boundaries.index(start) : word_boundaries.index(stop)]
                if [word for word in matched_words if "." in word] == [word for word in words if "." in word]:
                    yield start, stop
            start += 1

    def _find_sentence_index(self, offset: int) -> int:
        return bisect_right(self._sentence_offsets, offset) - 1

    def _build_quotation(self, start: int, end: int, similarity: float) -> Quotation:
        """Return the whole sentences that overlap the normalized text from `start` to `end`."""
        components: Sequence[Component] = self._document.components
        covered_sentences = self._sentences[self._find_sentence_index(start) : self._find_sentence_index(end - 1) + 1]
        pages = sorted({box.page for index, _, _ in covered_sentences for box in components[index].position.boxes})
        return Quotation(
            **get_component_fields(self._document, components[covered_sentences[0][0]]),
            last_page=pages[-1] if len(pages) > 1 else None,
            section=find_section_title(components, covered_sentences[0][0]),
            text=" ".join(components[index].text[left:right].strip() for index, left, right in covered_sentences),
            exact=similarity == 1,
            similarity=similarity,
        )
