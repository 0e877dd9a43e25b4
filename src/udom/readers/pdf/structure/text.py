"""Conversion of lines to rich text, with dehyphenation, inline formulas and footnote references."""

import re
from collections import Counter
from functools import cached_property
from itertools import chain, groupby, pairwise
from typing import get_args

from udom.model import RichText, SpanType, TextBuilder
from udom.readers.pdf.formulas.inline import is_script_run, mark_inline_formulas
from udom.readers.pdf.formulas.rebuild import reconstruct_inline_latex
from udom.readers.pdf.layout.blocks import Block
from udom.readers.pdf.layout.footnotes import FOOTNOTE_SYMBOLS
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.layout.style import BodyStyle
from udom.readers.pdf.page.elements import TextRun
from udom.readers.pdf.page.fonts import Font

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_WORD_BEFORE_HYPHEN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*(?=-$)")
_TRAILING_URL = re.compile(r"(?:https?:|www\.|doi\.org|\b10\.\d{4,}/)\S*$")
_URL_CONTINUATION = re.compile(r"[a-z\d/%~_#?=-]\S*[./\d_-]\S|[a-z\d]+[.,]?$|//|\S+/")
_URL_WITH_SPACES = re.compile(
    r"(?:https? ?: ?/ ?/ ?\w+|\b10 ?\. ?\d{4,5}(?= ?/))(?:(?: ?/ ?| [._=?&#-] |[._=?&#:-])\w+)+"
)
# Words that usually start a hyphenated compound, and are rarely the first syllables of a longer word.
_COMPOUND_FIRST_WORDS = frozenset(
    "non high low long short large small state real two three four zero left right".split()
)
_ALWAYS_HYPHENATED = re.compile(r"(?:self|well|half|cross|quasi)-(?!ings)|multi-(?!pl|tud)")
# Participles that form a compound with the preceding word, as in "rule-based". The final syllables of a long verb are
# excluded.
_COMPOUND_LAST_WORD = re.compile(
    r"(?![a-z]{0,4}(?:at|iz|is|fi)ed$)[a-z]{3,}ed|driven|aware|free|(?:in)?dependent|specific"
)
_SUFFIXES = frozenset(
    "able ability age ally ance ant ate er ers est ful ing ion ions ism ity ize"
    " less like ly ment ness out over ship side ward wise".split()
)
_PREFIXES = frozenset(
    "any be some there where with over under out up down in inter for pre re sub super trans counter".split()
)


class RichTextBuilder:
    """Builds rich text from the lines of one paper, using the paper's vocabulary to resolve line-end hyphens."""

    def __init__(self, lines: list[Line], style: BodyStyle, footnotes: list[Block]) -> None:
        self.style = style
        self._lines = lines
        self._footnotes_by_marker = {
            (footnote.page_number, footnote.number): footnote for footnote in footnotes if footnote.number
        }
        self.referenced_footnotes: list[Block] = []  # Footnotes in the order in which the text references them.

    def build_rich_text(self, lines: list[Line]) -> RichText:
        """Join `lines` into rich text with spans for formulas, emphasis, scripts and footnote references."""
        if not lines:
            return RichText()
        text_font = _find_dominant_font(lines, self.style)
        mark_inline_formulas(lines, self.style, text_font)
        segments: list[tuple[str, str]] = []  # Kind and text. Adjacent segments of one kind are joined later.
        previous: Line | None = None
        for line in lines:
            if previous and segments:
                self._join_at_line_break(segments, previous, line)
            if all(run.font is text_font and run.role == "text" and run.baseline == line.baseline for run in line.runs):
                segments.append(("", line.text))
            else:
                self._append_line_segments(segments, line, text_font)
            previous = line
        return _build_from_segments(segments)

    def _append_line_segments(self, segments: list[tuple[str, str]], line: Line, text_font: Font) -> None:
        """Append a (kind, text) pair to `segments` for each sequence of runs of one kind in `line`."""

        def classify_run(run: TextRun) -> str:
            if run.role != "text":
                return run.role
            if run.size < line.size and is_script_run(run, line):
                return "superscript" if run.baseline < line.baseline else "subscript"
            return (
                "" if run.font is text_font or run.size > 1.5 * line.size else _classify_emphasis(run.font, text_font)
            )

        for kind, group in groupby(line.runs, classify_run):
            runs = list(group)
            if runs[0].has_space_before:
                segments.append(("space", " "))
            if kind == "math":
                segments.append((kind, reconstruct_inline_latex(runs, line.page, self.style.has_math_italic_font)))
            elif kind != "marker":
                text = runs[0].text + "".join(
                    [" " + run.text if run.has_space_before else run.text for run in runs[1:]]
                )
                if kind == "superscript" and (referenced := self._resolve_footnote_markers(text, line)):
                    segments += [("footnote", format_footnote_key(footnote)) for footnote in referenced]
                    for run in runs:
                        run.role = "marker"
                else:
                    segments.append((kind, text))

    def _resolve_footnote_markers(self, superscript: str, line: Line) -> list[Block]:
        """Return the footnotes that `superscript` references, and record them in `referenced_footnotes`.

        The second occurrence of a number on a page is a citation, and returns an empty list.
        """
        markers = superscript.replace("∗", "*").replace(" ", "").rstrip(")").split(",")
        footnotes = [
            footnote for marker in markers if (footnote := self._footnotes_by_marker.get((line.page.number, marker)))
        ]
        if len(footnotes) < len(markers) or any(
            footnote in self.referenced_footnotes[-50:] and superscript[0] not in FOOTNOTE_SYMBOLS
            for footnote in footnotes
        ):
            return []
        self.referenced_footnotes += footnotes
        return footnotes

    def _join_at_line_break(self, segments: list[tuple[str, str]], previous: Line, line: Line) -> None:
        """Update the end of `segments` for the break between `previous` and `line`.

        This adds a space, removes a soft hyphen, or changes nothing after a dash or inside a URL.
        """
        kind, text = segments[-1]
        if kind != "math" and text.endswith("-") and previous.text[-2:-1].strip():
            if self._is_soft_hyphen(previous.text, line.text):
                segments[-1] = (kind, text[:-1])
            elif line.text.startswith(("and ", "or ")):
                segments.append(("space", " "))
        elif not (text.endswith(("–", "—")) and previous.text[-2:-1].strip()) and not _is_url_split_at_line_break(
            segments, line
        ):
            segments.append(("space", " "))

    def _is_soft_hyphen(self, line_text: str, next_line_text: str) -> bool:
        """Return whether the hyphen that ends `line_text` only breaks a word, and is not part of a compound."""
        head_match, tail_match = _WORD_BEFORE_HYPHEN.search(line_text[-40:]), _WORD.match(next_line_text)
        if not head_match or not tail_match or _TRAILING_URL.search(line_text.rpartition(" ")[2]):
            return False
        first, second = head_match[0].rpartition("-")[2], tail_match[0].partition("-")[0]
        if second[0].isupper() and not (first.isupper() and second.isupper()):
            return (first + second).lower() in self._vocabulary
        first, second = first.lower(), second.lower()
        if first + second in self._vocabulary:
            return True
        if f"{first}-{second}" in self._vocabulary or len(first) < 2 or second in ("and", "or"):
            return False
        if second in _SUFFIXES or first in _PREFIXES:
            return True
        if len(second) > 3 and _ALWAYS_HYPHENATED.match(f"{first}-{second}"):
            return False
        if (
            len(first) > 3
            and (first in self._vocabulary or second == "based")
            and _COMPOUND_LAST_WORD.fullmatch(second)
        ):
            return False
        are_both_words = (
            len(second) > 2
            and second in self._vocabulary
            and (first in _COMPOUND_FIRST_WORDS or (len(first) > 3 and first in self._vocabulary))
        )
        return not (
            are_both_words
            or ("-" in head_match[0] + tail_match[0] and second in self._vocabulary and first in self._vocabulary)
        )

    @cached_property
    def _vocabulary(self) -> set[str]:
        """The lowercase words that occur unbroken in the paper, and the word pairs that it hyphenates."""
        full_text = "\n".join([line.text for line in self._lines]).lower()
        unbroken_tokens = {token for token in full_text.replace("-\n", "\0").split() if "\0" not in token}
        compounds = [word.split("-") for word in set(_WORD.findall(" ".join(unbroken_tokens)))]
        return {*chain(*compounds), *(f"{left}-{right}" for parts in compounds for left, right in pairwise(parts))}


def format_footnote_key(footnote: Block) -> str:
    """Return the key by which references link to `footnote`, made of its page number and marker."""
    return f"#footnote-{footnote.page_number}-{footnote.number}"


def _is_url_split_at_line_break(segments: list[tuple[str, str]], next_line: Line) -> bool:
    """Return whether `segments` end with a URL or DOI that continues on `next_line`."""
    if segments[-1][1][-1:] not in tuple("/._=:#?&"):
        return False
    last_word = "".join(text for _, text in segments[-4:]).rpartition(" ")[2]
    next_word = next_line.text.partition(" ")[0]
    return bool(
        _TRAILING_URL.search(last_word)
        and (
            _URL_CONTINUATION.match(next_word)
            and (last_word[-1] != "." or len(next_line.text) == len(next_word) or not next_word.isalpha())
        )
    )


def _find_dominant_font(lines: list[Line], style: BodyStyle) -> Font:
    """Return the font that counts as unemphasized in `lines`.

    The italics of a theorem and the bold of a heading are not emphasis.
    """
    if len(lines) > 8:
        lines = lines[1:6]
    character_counts: Counter[Font] = Counter()
    for line in lines:
        for run in line.runs:
            if run.role == "text" and not run.font.math and len(run.text) > 1 and run.text[1].isalpha():
                character_counts[run.font] += len(run.text)
    font, character_count = character_counts.most_common(1)[0] if character_counts else (style.font, 0)
    return (
        font
        if not font.mono and (character_count > 0.7 * character_counts.total() or not (font.italic or font.bold))
        else style.font
    )


def _classify_emphasis(font: Font, text_font: Font) -> str:
    """Return "code", "strong", "emphasis" or an empty string for `font`, relative to `text_font`."""
    if font.math:
        return ""
    if font.mono and not text_font.mono:
        return "code"
    if font.bold and not text_font.bold:
        return "strong"
    return "emphasis" if font.italic and not text_font.italic else ""


_SPAN_TYPES: dict[str, SpanType] = {name: name for name in get_args(SpanType)}


def _build_from_segments(segments: list[tuple[str, str]]) -> RichText:
    """Build rich text from (kind, text) `segments`, with one span for each sequence of the same kind."""
    # A space inside a formula or an emphasized span is part of that span.
    for index, (kind, _) in enumerate(segments):
        if kind == "space":
            is_inside_span = 0 < index < len(segments) - 1 and segments[index - 1][0] == segments[index + 1][0] not in (
                "footnote",
                "superscript",
            )
            segments[index] = (segments[index - 1][0] if is_inside_span else "", " ")
    builder = TextBuilder()
    for kind, group in groupby(segments, key=lambda segment: segment[0]):
        texts = [text for _, text in group]
        if kind == "math":
            builder.add_math(" ".join(texts), guessed=True)
        elif kind == "footnote":
            for key in texts:
                builder.add_footnote_marker(key)
        else:
            span_start = builder.get_position()
            builder.add_text("".join(texts))
            if kind in _SPAN_TYPES:
                builder.close_span(span_start, _SPAN_TYPES[kind])
    return _remove_spaces_in_urls(builder.build())


def _remove_spaces_in_urls(rich_text: RichText) -> RichText:
    """Remove the spaces inside the URLs and DOIs of `rich_text` in place, and return it.

    To justify a line, TeX adds space around the punctuation of a URL.
    """
    for match in reversed(list(_URL_WITH_SPACES.finditer(rich_text.text))) if " / " in rich_text.text else ():
        for index in reversed([index for index in range(*match.span()) if rich_text.text[index] == " "]):
            rich_text.replace_range(index, index + 1, "")
    return rich_text
