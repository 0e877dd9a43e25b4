"""Extraction of author lines from the fields of a LaTeX title block."""

import re
from collections.abc import Callable

from udom.model import Author, RichText, format_script
from udom.readers.latex import encoded
from udom.readers.latex.parser_state import AuthorField
from udom.text.author_markers import encode_superscript
from udom.text.authors import AuthorListBuilder

_MATH_SUPERSCRIPT = re.compile(r"\$[{} \\,;!]*\^(.*)\$")
_MARKER_FORMATTING = re.compile(r"\\(?:rm|mathrm|text\w*|mbox|,|;|!| )|[{}()$^]")
_WIDE_GAP = re.compile("[\t\u2003]")


def to_author_line(rich_text: RichText) -> str:
    """Return `rich_text` as plain text, with its superscripts encoded as markers."""
    text = rich_text.text
    for span in reversed(rich_text.spans):
        content = rich_text.text[span.start : span.end]
        match = _MATH_SUPERSCRIPT.fullmatch(content) if span.type == "math" else None
        superscript = match[1] if match else content if span.type in ("superscript", "citation") else ""
        if superscript and text[span.start : span.end] == content:
            marker = "*" if span.type == "citation" else _MARKER_FORMATTING.sub("", superscript)
            text = text[: span.start] + encode_superscript(marker) + text[span.end :]
        elif span.type == "subscript" and text[span.start : span.end] == content:
            text = text[: span.start] + format_script(content, "subscript") + text[span.end :]
    return text


def parse_author_fields(
    fields: list[AuthorField], resolve: Callable[[str], RichText]
) -> tuple[list[Author], list[str]]:
    """Return the authors in `fields`, and the affiliations and notes that are linked to none of them.

    `resolve` converts the encoded text of a field to rich text.
    """
    builder = AuthorListBuilder()
    last_authors: list[Author] = []
    group: list[Author] = []  # The consecutive authors to whom an affiliation without a marker belongs.
    is_group_closed = False
    for kind, markers, text in fields:
        for part in text.split(encoded.AUTHOR_SEPARATOR):
            lines = [
                "\t".join(to_author_line(resolve(cell)) for cell in _WIDE_GAP.split(line)) for line in part.split("\n")
            ]
            if kind == "author":
                last_authors = builder.add_block(lines, markers, [] if is_group_closed else group)
                if last_authors and is_group_closed:
                    group, is_group_closed = [], False
                group += last_authors
                is_group_closed |= any(author.affiliations for author in last_authors)
                continue
            builder.add_emails(lines, last_authors)
            if kind == "affiliation":
                is_group_closed |= builder.add_affiliation_field(lines, markers, group)
    return builder.build_authors(), builder.list_unlinked_texts()
