"""Detection of the front matter: the title, the author block and the abstract."""

import re

from udom.model import Author
from udom.readers.pdf.layout.blocks import Block, mark_label_runs
from udom.readers.pdf.layout.lines import Line, compute_font_style_ratio
from udom.readers.pdf.layout.style import BodyStyle
from udom.readers.pdf.page.elements import compute_bbox
from udom.readers.pdf.structure.authors import find_authors, is_author_line
from udom.text.affiliations import is_affiliation

_ABSTRACT_LABEL = re.compile(
    r"(?:A ?[Bb] ?[Ss] ?[Tt] ?[Rr] ?[Aa] ?[Cc] ?[Tt]|Summary|SUMMARY)(?:$| ?[.:—–-]+| (?=[A-Z]))"
)
KEYWORDS_LABEL = re.compile(
    r"key ?words?|index terms|pacs\b|ccs concepts|(?:\d{4} )?mathematics subject|msc\b|ams subject"
    r"|jel\b|subject headings|acm reference",
    re.I,
)
_FIRST_HEADING = re.compile(r"(?:(?:1|I|0)\.? +\S.*|(?:table of )?contents|introduction|background)", re.I)
_NON_TITLE_TEXT = re.compile(
    r"(?:original |research |review |regular )*(?:article|paper|research|review|letter)s?$"
    r"|open access|\S*\d\S*$|arxiv:|.*\bjournal\b",
    re.I,
)
_MAX_FRONT_MATTER_PAGE_COUNT = 4  # A thesis has its abstract on a separate page.
_MIN_PARAGRAPH_LENGTH = 170  # In characters. A longer block of prose ends the title block.


def find_title_lines(lines: list[Line], style: BodyStyle) -> list[Line]:
    """Return the lines of the paper's title, which is normally the largest text in the upper part of page one."""
    if not lines:
        return []
    page = lines[0].page
    candidates = []
    for line in lines:
        if line.page is not page or _ABSTRACT_LABEL.match(line.text):
            break
        if (
            line.top < 0.6 * page.height
            and sum(map(str.isalpha, line.text)) > 3
            and not _NON_TITLE_TEXT.match(line.text)
        ):
            candidates.append(line)
    max_size = max((line.size for line in candidates), default=0)
    first_line = next(
        (line for line in candidates[:6] if compute_font_style_ratio(line.runs, "bold") > 0.8 or line.text.isupper()),
        None,
    )
    if max_size > 1.08 * style.size:
        largest_lines = [line for line in candidates if line.size > 0.97 * max_size]
        best_line = max(
            largest_lines, key=lambda line: sum(len(other.text) for other in _collect_title_lines(line, lines))
        )
        # Under a title in bold capitals, some document classes set the authors in a larger font.
        if (
            first_line
            and first_line.top < best_line.top
            and compute_font_style_ratio(best_line.runs, "bold") < 0.2
            and is_author_line(best_line)
        ):
            return [line for line in candidates if first_line.top <= line.top < best_line.top]
        first_line = best_line
    if first_line is None or (_FIRST_HEADING.fullmatch(first_line.text) and len(first_line.text.split()) < 4):
        return []
    return _collect_title_lines(first_line, lines)


def _collect_title_lines(first_line: Line, lines: list[Line]) -> list[Line]:
    """Return `first_line` and the `lines` directly below it that have the same font size and weight."""
    title_lines = [first_line]
    for line in lines[lines.index(first_line) + 1 :]:
        has_same_style = (
            abs(line.size - first_line.size) < 0.04 * first_line.size
            and abs(compute_font_style_ratio(line.runs, "bold") - compute_font_style_ratio(first_line.runs, "bold"))
            < 0.7
        )
        if not (
            has_same_style
            and line.page is first_line.page
            and 0 < line.baseline - title_lines[-1].baseline < 2.1 * line.size
        ):
            break
        title_lines.append(line)
    return title_lines


def parse_front_matter(blocks: list[Block], title_lines: list[Line], style: BodyStyle) -> list[Author]:
    """Classify the front matter and the abstract in `blocks`, and return the authors.

    `blocks` must not contain `title_lines`.
    """
    if not blocks:
        return []
    first_page = (title_lines or blocks[0].lines)[0].page.number
    early_blocks = [
        block for block in blocks[:120] if block.lines[0].page.number < first_page + _MAX_FRONT_MATTER_PAGE_COUNT
    ]
    body_start = next(
        (index for index, block in enumerate(early_blocks) if _is_first_body_heading(block)), len(early_blocks)
    )
    abstract_index = next(
        (
            index
            for index, block in enumerate(early_blocks[: body_start + 1])
            if _ABSTRACT_LABEL.match(block.lines[0].text)
        ),
        None,
    )
    first_page_block_count = sum(block.lines[0].page.number == first_page for block in early_blocks)
    title_top = title_lines[0].top if title_lines else 0
    first_paragraph_index = next(
        (
            index
            for index, block in enumerate(early_blocks[:first_page_block_count])
            if block.lines[0].top > title_top and _is_prose_paragraph(block)
        ),
        first_page_block_count,
    )
    end = min(body_start, first_paragraph_index, len(early_blocks) if abstract_index is None else abstract_index)
    front_blocks = blocks[: min(end, first_page_block_count)] if title_lines else []
    for block in front_blocks:
        block.kind = "front"
    if abstract_index is not None:
        _mark_labeled_abstract(blocks, abstract_index, style)
    elif (
        title_lines
        and first_paragraph_index == end < first_page_block_count
        and _is_unlabeled_abstract(
            blocks[first_paragraph_index], body_start < min(len(early_blocks), first_paragraph_index + 6), style
        )
    ):
        blocks[first_paragraph_index].kind = "abstract"
        _extend_abstract(blocks, first_paragraph_index, style)
    for block in blocks[end:first_page_block_count] if title_lines else []:
        if block.kind == "paragraph" and _is_masthead(block, title_lines[-1], style):
            block.kind = "front"
    author_lines = [
        line
        for block in front_blocks
        for line in block.lines
        if line.top > title_lines[0].top and not _is_in_sidebar(line, title_lines)
    ]
    return find_authors(author_lines)


def _is_masthead(block: Block, title_line: Line, style: BodyStyle) -> bool:
    """Return whether `block` is publisher boilerplate above the title, or in a small font in the page margin."""
    last_line = block.lines[-1]
    is_above_title = last_line.bottom < title_line.bottom and len(block.lines) < 3
    is_in_margin = last_line.size < 0.9 * style.size and all(line.x1 < line.column_left for line in block.lines)
    return last_line.page is title_line.page and (is_above_title or is_in_margin)


def _is_in_sidebar(line: Line, title_lines: list[Line]) -> bool:
    """Return whether `line` lies to the left of a title that is not centered on the page."""
    title_box = compute_bbox(title_lines)
    return line.x1 < title_box.x0 and abs(title_box.x0 + title_box.x1 - line.page.width) > 0.15 * line.page.width


def _is_first_body_heading(block: Block) -> bool:
    """Return whether `block` looks like the heading that starts the body, such as "1 Introduction"."""
    line = block.lines[0]
    if line.runs[0].font.bold and line.text.startswith("1. Introduction."):
        return True
    is_emphasized = (
        compute_font_style_ratio(line.runs, "bold") > 0.6
        or line.text.isupper()
        or compute_font_style_ratio(line.runs, "small_caps") > 0.6
    )
    is_short = len(block.lines) < 3 and len(line.text) < 70 and line.runs[0].size > 0.9 * line.size
    return (
        is_short
        and bool(_FIRST_HEADING.fullmatch(line.text))
        and (is_emphasized or "ntroduction" in line.text)
        and not is_affiliation(line.text)
    )


def _is_prose_paragraph(block: Block) -> bool:
    """Return whether `block` is long and mostly lowercase, unlike a list of authors or affiliations."""
    words = block.text.split()
    return len(block.text) > _MIN_PARAGRAPH_LENGTH and sum(
        word[0].islower() and "@" not in word for word in words
    ) > 0.6 * len(words)


def _is_unlabeled_abstract(block: Block, is_heading_next: bool, style: BodyStyle) -> bool:
    """Return whether `block`, the first paragraph, is an abstract, judging by its layout or a following heading."""
    line = block.lines[min(1, len(block.lines) - 1)]
    is_wide = line.column_right - line.column_left > 0.55 * line.page.width and line.right_indent > line.size
    return (
        is_heading_next
        or is_wide
        or line.indent > line.size
        or abs(line.size - style.size) > 0.3
        or compute_font_style_ratio(line.runs, "bold") > 0.8
    )


def _mark_labeled_abstract(blocks: list[Block], index: int, style: BodyStyle) -> None:
    """Classify `blocks[index]`, which starts with an abstract label, and its continuation as the abstract."""
    block = blocks[index]
    label_match = _ABSTRACT_LABEL.match(block.lines[0].text)
    mark_label_runs(block.lines[0], label_match.end() if label_match else 0)
    block.kind = "abstract"
    if all(run.role == "marker" for run in block.runs):
        if index + 1 == len(blocks) or blocks[index + 1].kind != "paragraph":
            block.kind = "front"
            return
        block.lines += blocks.pop(index + 1).lines
    _extend_abstract(blocks, index, style)


def _extend_abstract(blocks: list[Block], index: int, style: BodyStyle) -> None:
    """Classify the paragraphs after `blocks[index]` as abstract while they have the same size, weight and indent."""
    reference_line = blocks[index].lines[-1]
    differs_from_body = abs(reference_line.size - style.size) > 0.3 or reference_line.indent > 0.8 * reference_line.size
    continuation = []
    for block in blocks[index + 1 : index + 9]:
        line = block.lines[-1]
        if block.kind == "display":
            continue
        is_heading = len(block.lines) < 3 and not line.text.endswith(".")
        has_other_weight = (
            abs(compute_font_style_ratio(block.runs, "bold") - compute_font_style_ratio(blocks[index].runs, "bold"))
            > 0.7
        )
        if (
            is_heading
            or has_other_weight
            or KEYWORDS_LABEL.match(block.text)
            or line.page.number > reference_line.page.number + differs_from_body
        ):
            break
        if (
            abs(line.size - reference_line.size) > 0.2
            or abs(line.indent - reference_line.indent) > 2 * (1 if len(block.lines) > 1 else reference_line.size)
            or abs(line.column_right - line.column_left - reference_line.column_right + reference_line.column_left) > 20
        ):
            break
        continuation.append(block)
    else:
        continuation *= differs_from_body
    for block in continuation:
        block.kind = "abstract"
