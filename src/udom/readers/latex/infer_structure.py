"""Inference of structure that a paper formats manually, with fonts and centered lines instead of commands."""

import re
from collections.abc import Callable
from itertools import zip_longest

from udom.model import Abstract, Footnote, Heading, List, Paragraph, Reference
from udom.readers.latex import encoded
from udom.readers.latex.blocks import Block, create_paragraph, is_floating
from udom.readers.latex.commands.manual_theorems import extract_statement
from udom.readers.latex.commands.sections import LEVEL_OFFSET
from udom.readers.latex.parser_state import AuthorField, ParserState
from udom.text.author_names import is_name_line

MAX_SHORT_LINE_LENGTH = 160  # characters; anything longer is body text
MAX_HEADING_LENGTH = 90
_MAX_ENCODED_HEADING_LENGTH = 4 * MAX_HEADING_LENGTH  # characters, including style codes and placeholders
MAX_ABSTRACT_PARAGRAPHS = 3  # applies when only the next heading marks the abstract's end
_PROMINENT_STYLES = encoded.BOLD | encoded.LARGE | encoded.SMALL_CAPS
_HEADING_NUMBER = re.compile(r"(?:§ ?)?(\d{1,2}(?:\.\d+)*|[A-Z](?:\.\d+)+|[IVX]+(?=[.)])|[A-Z](?=\. ))[.):]?\s+(?=\S)")
_COMMON_HEADING = re.compile(
    r"(?i)(?:acknowledge?ments?|references|bibliography|introduction|conclusions?|appendix\b.*)[.:]?"
)
_ABSTRACT_LABEL = re.compile(r"(?i)(?:abstract|summary)\b[\s.:—–-]*")
_BIBLIOGRAPHY_HEADING = re.compile(r"(?i)(?:references?|bibliography|literature(?: cited)?|references and notes)[.:]?")
_REFERENCE_LABEL = re.compile(r"(?:\[([^\]]{1,12})\]|(\d{1,3})[.)])\s*")
_PLACEHOLDER = re.compile("\x02[0-9]+\x03")
_DATE = re.compile(r"(?i)\W*(?:by|and|(?:\d+ )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\d ,.]+)\W*")


def _to_visible_text(text: str) -> str:
    return " ".join(_PLACEHOLDER.sub("", encoded.strip_markup(text)).split())


def _is_prominent(line: str) -> bool:
    """Return whether all words of `line` are bold, large or in capitals."""
    unemphasized = re.sub(
        "\x04(.)[^\x05]*\x05", lambda run: "" if encoded.decode_style(run[1]) & _PROMINENT_STYLES else run[0], line
    )
    words = _to_visible_text(line)
    return bool(re.search(r"[^\W\d]{3}", words)) and (
        not re.search(r"[^\W\d]", _to_visible_text(unemphasized)) or words.isupper()
    )


def _has_only_short_lines(block: Block) -> bool:
    return isinstance(block, Paragraph) and all(
        len(_to_visible_text(line)) <= MAX_SHORT_LINE_LENGTH for line in block.text.split("\n")
    )


def _extract_title_block(state: ParserState, blocks: list[Block], is_name_list: Callable[[str], bool]) -> list[Block]:
    """Move the title and authors from the paper's opening short lines to `state`; return the other blocks."""
    end = next(
        (index for index, block in enumerate(blocks) if not _has_only_short_lines(block) and not is_floating(block)), 0
    )
    if end and isinstance(blocks[end], Paragraph) and "\n" in (text := getattr(blocks[end], "text", "")):
        short_line_count = next(
            index for index, line in enumerate(text.split("\n")) if len(_to_visible_text(line)) > MAX_SHORT_LINE_LENGTH
        )
        *head, rest = text.split("\n", short_line_count)
        blocks = [
            *blocks[:end],
            create_paragraph("\n".join(head)),
            create_paragraph(rest, blocks[end].keys),
            *blocks[end + 1 :],
        ]
        end += 1
    lines = [
        line
        for block in blocks[:end]
        if isinstance(block, Paragraph)
        for line in block.text.split("\n")
        if _to_visible_text(line)
    ]
    stop = next((index for index, line in enumerate(lines) if _is_body_start(line)), len(lines))
    start = title_end = 0
    if not state.title:
        title_indexes = [
            index
            for index, line in enumerate(lines[:stop])
            if _is_prominent(line) and not re.search(r"\d{2}", _to_visible_text(line))
        ]
        if not title_indexes or end == len(blocks):
            return blocks
        start, title_end = title_indexes[0], title_indexes[0] + 1
        while (
            title_end in title_indexes
            and _get_first_style_code(lines[title_end]) == _get_first_style_code(lines[start])
            and not _is_author_line(lines[title_end], is_name_list)
        ):
            title_end += 1
        state.title = " ".join(encoded.to_unstyled_text(line) for line in lines[start:title_end])
    author_lines = [line for line in lines[title_end:stop] if not _DATE.fullmatch(_to_visible_text(line))]
    if not author_lines or not is_name_list(author_lines[0]):
        return (
            [
                *map(create_paragraph, lines[:start] + lines[title_end:]),
                *filter(is_floating, blocks[:end]),
                *blocks[end:],
            ]
            if title_end
            else blocks
        )
    for line in author_lines:
        is_name = (
            line is author_lines[0]
            or _is_author_line(line, is_name_list)
            or (
                _get_first_style_code(line)
                and _get_first_style_code(line) == _get_first_style_code(author_lines[0])
                and is_name_list(line)
            )
        )
        if is_name or state.author_fields[-1].kind == "author":
            state.author_fields.append(AuthorField("author" if is_name else "affiliation", [], line))
        else:
            state.author_fields[-1] = AuthorField("affiliation", [], f"{state.author_fields[-1].text}\n{line}")
    return [
        *map(create_paragraph, lines[:start]),
        *filter(is_floating, blocks[:end]),
        *map(create_paragraph, lines[stop:]),
        *blocks[end:],
    ]


def _get_first_style_code(line: str) -> str:
    return "".join(re.findall("\x04(.)", line)[:1])


def _is_author_line(line: str, is_name_list: Callable[[str], bool]) -> bool:
    return bool(re.search(r"\b[A-Z]\.", _to_visible_text(line))) and is_name_list(line)


def _is_body_start(line: str) -> bool:
    """Return whether `line` starts the abstract or is the first heading."""
    words = _to_visible_text(line)
    if re.match(r"\d\. ", words) and _is_prominent(line):
        return True
    return bool(_ABSTRACT_LABEL.match(words) or _COMMON_HEADING.fullmatch(_HEADING_NUMBER.sub("", words, count=1)))


def _infer_heading(block: Block, has_headings: bool, precedes_body_text: bool) -> Block:
    """Return `block` as a heading if it is formatted like one, and otherwise unchanged.

    If `has_headings`, only common titles such as "References" are recognized.
    """
    if not isinstance(block, Paragraph) or block.parent or len(block.text) > _MAX_ENCODED_HEADING_LENGTH:
        return block
    text = encoded.to_unstyled_text(block.text)
    number_match = _HEADING_NUMBER.match(text)
    title = text[number_match.end() :] if number_match else text
    is_common = _COMMON_HEADING.fullmatch(title) or _BIBLIOGRAPHY_HEADING.fullmatch(title)
    is_candidate = is_common or (not has_headings and (number_match or precedes_body_text))
    if len(_to_visible_text(text)) > MAX_HEADING_LENGTH or not is_candidate or not _is_prominent(block.text):
        return block
    if _ABSTRACT_LABEL.fullmatch(text) or re.search(r"(?i)^(?:fig|table|theorem|lemma|proof)|\d\d\W+\d\d", title):
        return block
    number = number_match[1] if number_match else None
    level = LEVEL_OFFSET + 1 + (number or "").count(".")
    return Heading(source="latex", level=level, number=number, text=title.rstrip(".:"), keys=block.keys)


def _infer_abstract(blocks: list[Block], allow_unlabeled: bool) -> list[Block]:
    """Convert the paragraphs after the word "Abstract" to abstract blocks.

    With `allow_unlabeled`, a single long paragraph before the first heading also qualifies.
    """
    first_heading = next((index for index, block in enumerate(blocks) if isinstance(block, Heading)), len(blocks))
    for index, block in enumerate(blocks[: first_heading + 1]):
        if isinstance(block, Paragraph | Heading) and (
            label_match := _ABSTRACT_LABEL.match(encoded.strip_markup(block.text))
        ):
            if label_match.end() == len(encoded.strip_markup(block.text)):
                del blocks[index]
            elif isinstance(block, Paragraph) and (
                encoded.split_styled_prefix(block.text)[0] or label_match[0].strip()[-1] in ".:—"
            ):
                block.text = encoded.remove_prefix(block.text, label_match.end())
            else:
                continue
            break
    else:
        long_indexes = [
            index
            for index, block in enumerate(blocks[:first_heading])
            if isinstance(block, Paragraph) and not _has_only_short_lines(block)
        ]
        if not allow_unlabeled or len(long_indexes) != 1 or first_heading == len(blocks):
            return blocks
        index = long_indexes[0]
    end = next(
        (next_index for next_index in range(index, len(blocks)) if isinstance(blocks[next_index], Heading)), len(blocks)
    )
    paragraph_indexes = [next_index for next_index in range(index, end) if isinstance(blocks[next_index], Paragraph)]
    for paragraph_index in paragraph_indexes[:1] + [
        candidate
        for candidate in paragraph_indexes[1:]
        if len(paragraph_indexes) <= MAX_ABSTRACT_PARAGRAPHS and not _has_only_short_lines(blocks[candidate])
    ]:
        blocks[paragraph_index] = Abstract(
            source="latex", text=getattr(blocks[paragraph_index], "text", ""), keys=blocks[paragraph_index].keys
        )
    return blocks


def _create_reference(text: str, label: str | None, keys: list[str]) -> Reference:
    if not label and (label_match := _REFERENCE_LABEL.match(encoded.strip_markup(text))):
        text, label = encoded.remove_prefix(text, label_match.end()), label_match[0].strip()
    label = None if label == "•" else label
    return Reference(source="latex", text=text, label=label, number=label and label.strip("[]()."), keys=keys)


def _infer_references(blocks: list[Block]) -> list[Block]:
    """Convert the list items and paragraphs under a bibliography heading to references."""
    result: list[Block] = []
    in_bibliography = False
    for block in blocks:
        if isinstance(block, Heading):
            in_bibliography = bool(_BIBLIOGRAPHY_HEADING.fullmatch(_to_visible_text(block.text)))
        in_bibliography &= isinstance(block, Heading | Paragraph | List | Footnote)
        if in_bibliography and isinstance(block, List):
            result += [
                _create_reference(item.text, item.marker, block.keys if not index else [])
                for index, item in enumerate(block.items)
            ]
        elif in_bibliography and isinstance(block, Paragraph) and re.search(r"\d", block.text):
            result.append(_create_reference(block.text, None, block.keys))
        else:
            result.append(block)
    return result


def _infer_theorem(block: Block) -> Block:
    """Return `block` as a theorem or proof if it starts with such a label, and otherwise unchanged."""
    if isinstance(block, Paragraph) and block.parent is None and "\x04" in block.text[:3]:
        text = block.text
        is_heading = _HEADING_NUMBER.match(encoded.strip_markup(text)) and encoded.split_styled_prefix(text)[
            0
        ] == encoded.strip_markup(text)
        if (
            not is_heading
            and (statement := extract_statement(block))
            and (statement.number or statement.type == "proof")
        ):
            statement.text, statement.keys = block.text, block.keys
            return statement
        block.text = text
    return block


def infer_structure(state: ParserState, blocks: list[Block], flatten_line: Callable[[str], str]) -> list[Block]:
    """Infer the title block, headings, theorems, abstract and references that `blocks` format manually.

    `flatten_line` converts a title block line to the form that the author parser reads.
    """
    has_manual_title = not any(author_field.kind == "author" for author_field in state.author_fields)
    if has_manual_title:
        blocks = _extract_title_block(state, blocks, lambda line: is_name_line(flatten_line(line)))
    has_headings = any(
        isinstance(block, Heading) and not _BIBLIOGRAPHY_HEADING.fullmatch(_to_visible_text(block.text))
        for block in blocks
    )
    blocks = [
        _infer_heading(
            _infer_theorem(block),
            has_headings,
            isinstance(next_block, Paragraph) and not _has_only_short_lines(next_block),
        )
        for block, next_block in zip_longest(blocks, blocks[1:])
    ]
    if not any(isinstance(block, Abstract) for block in blocks):
        blocks = _infer_abstract(
            blocks,
            allow_unlabeled=has_manual_title
            and any(author_field.kind == "author" for author_field in state.author_fields),
        )
    return blocks if any(isinstance(block, Reference) for block in blocks) else _infer_references(blocks)
