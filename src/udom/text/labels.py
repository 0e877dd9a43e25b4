"""Parsing of labels such as "Table 2:" or "(a)", and cleanup of headings."""

import re

from udom.model import Heading, RichText, Span

_NUMBER = re.compile(r"(?:^|[\s§])(\S*\d\S*|[IVXLC]+(?:[.-]\w+)*|[A-Za-z](?:[.-][A-Za-z]+)*|[ivx]+)$")
# A single letter must be followed by a period, or "A Survey" would be section A.
HEADING_NUMBER = re.compile(
    r"((?:\d{1,2}|[IVX]+(?=\.)|[A-Z](?=\.)|Appendix [A-Z\d])(?:\.\d{1,2})*)(?:[.:] ?| )(?=[A-Z$])"
)
IMAGE_PLACEHOLDER = "[…]"  # Replaces an inline image in the text.
MAX_LABEL_CHARS = 200  # Anything longer is body text that a converter misparsed as a label.
_BRACKETED = re.compile(r"[\[(](.+)[\])]")


def strip_label_punctuation(label: str) -> str:
    return label.strip(" .:|—–")


def parse_label_number(label: str) -> str | None:
    """Return the number at the end of `label` ("2.1" for "Lemma 2.1"), or None if it has none."""
    match = _NUMBER.search(label) if len(label) <= MAX_LABEL_CHARS else None
    return match and strip_brackets(match[1])


def strip_brackets(label: str) -> str:
    """Return `label` without one enclosing pair of parentheses or square brackets."""
    match = _BRACKETED.fullmatch(label)
    return match[1].strip() if match else label


def strip_rich_text(rich_text: RichText, leading_chars: str = " ", trailing_chars: str = " ") -> RichText:
    """Return `rich_text` without `leading_chars` at its start and `trailing_chars` at its end.

    Footnote markers in the removed suffix move to the new end.
    """
    start_offset = len(rich_text.text) - len(rich_text.text.lstrip(leading_chars))
    stripped = rich_text.copy_range(start_offset, max(start_offset, len(rich_text.text.rstrip(trailing_chars))))
    length = len(stripped.text)
    stripped.add_spans(
        s.copy_with_range(length, length)
        for s in rich_text.spans
        if s.type == "footnote" and s.start > start_offset + length
    )
    return stripped


def remove_heading_style(rich_text: RichText) -> RichText:
    """Return `rich_text` without bold spans and without an emphasis span over the whole text.

    In a heading or title, these styles come from the document class and have no meaning.
    """
    return RichText(
        text=rich_text.text, spans=[span for span in rich_text.spans if not _is_heading_style(span, rich_text.text)]
    )


def _is_heading_style(span: Span, text: str) -> bool:
    """Return whether `span` is bold, or is an emphasis that covers all of `text`."""
    return span.type == "strong" or (span.type == "emphasis" and span.start == 0 and span.end >= len(text) - 1)


def extract_heading_number(heading: Heading) -> None:
    """Move a leading section number from `heading.text` to `heading.number`, and set the level from it."""
    if match := HEADING_NUMBER.match(heading.text):
        heading.number = parse_label_number(match[1])
        heading.label = match[1] if " " in match[1] else None
        heading.level = 1 + match[1].count(".")
        heading.assign_text(heading.copy_range(match.end()))
