"""Detection of headings, both on separate lines and run-in, and of their levels."""

import re
from collections import Counter

from udom.readers.pdf.layout.blocks import Block, mark_label_runs
from udom.readers.pdf.layout.lines import Line, compute_font_style_ratio
from udom.readers.pdf.layout.style import BodyStyle
from udom.readers.pdf.page.elements import TextRun
from udom.readers.pdf.page.file import Bookmark
from udom.readers.pdf.page.fonts import Font
from udom.readers.pdf.structure.contents import is_toc_entry
from udom.readers.pdf.structure.front_matter import KEYWORDS_LABEL
from udom.readers.pdf.structure.outline import HeadingStyle, Outline
from udom.readers.pdf.structure.run_in import MAX_BODY_SIZE_HEADING_LENGTH, find_run_in_title, split_lines_at_run
from udom.readers.pdf.structure.statements import STATEMENT_LABEL

_HEADING_NUMBER = re.compile(
    r"(?P<label>(?P<name>(?i:appendix|chapter|section|part) |§ ?)?"
    r"(?P<number>(?:\d{1,2}|[IVX]{1,5}|[A-Z]\d?)(?:\.\d{1,2}){0,4}))(?P<stop>[.:)]| ?[—–|])?(?: |$)"
)
_HEADING_LETTER = re.compile(r"(?P<label>(?P<name>)(?P<number>[a-z]))(?P<stop>[.)]) ")
BIBLIOGRAPHY_TITLE = re.compile(
    r"(?:references?(?: and notes| cited)?|bibliography|literature(?: cited)?|works cited)[.:]?", re.I
)
_STANDARD_SECTION_TITLE = re.compile(
    rf"{BIBLIOGRAPHY_TITLE.pattern}|(?:acknowledge?ments?|introduction|conclusions?|discussion|(?:table of )?contents"
    r"|appendix|appendices|supplementary (?:materials?|information))[.:]?",
    re.I,
)
_TEX_FONT_NAME = re.compile(r"cm[a-z]+\d|(?:sf|ec)[a-z]{2}\d|LM[A-Z]|r?[tp]x", re.I)
_MAX_HEADING_LENGTH = 170  # In characters.
_MIN_PROMINENT_SIZE_RATIO = 1.07  # Relative to the body font size.


def mark_headings(blocks: list[Block], body_style: BodyStyle, bookmarks: list[Bookmark]) -> list[Block]:
    """Return `blocks` with headings classified and given levels, and run-in headings split from their paragraphs."""
    bookmark_levels = {
        _normalize_title(_HEADING_NUMBER.sub("", bookmark.title, count=1)): bookmark.level for bookmark in bookmarks
    }
    bookmark_levels |= {_normalize_title(bookmark.title): bookmark.level for bookmark in bookmarks}
    bookmark_levels.pop("", None)
    outline = Outline()
    result: list[Block] = []
    unnumbered: dict[Block, HeadingStyle | None] = {}
    for block in _merge_labels_with_titles(blocks):
        if block.kind in ("paragraph", "display"):
            if heading_style := _detect_heading(block, body_style, outline, bookmark_levels):
                block.kind = "heading"
                if not block.level:
                    unnumbered[block] = heading_style
            elif block.kind == "paragraph" and (heading := _extract_run_in_heading(block, outline)):
                result.append(heading)
                if not heading.level:
                    unnumbered[heading] = None
        result.append(block)
    _assign_unnumbered_levels(
        [block for block in result if block.kind == "heading"], unnumbered, outline, bookmark_levels
    )
    return result


def _normalize_title(text: str) -> str:
    """Return the letters and digits of `text` in lowercase, for comparing headings with bookmarks."""
    return "".join(filter(str.isalnum, text.lower()))


def _merge_labels_with_titles(blocks: list[Block]) -> list[Block]:
    """Merge a block that is only a label, such as "Chapter 2" or "Appendix A", with the title that follows it."""
    merged: list[Block] = []
    for block in blocks:
        previous = merged[-1] if merged else None
        number_match = (
            previous
            and previous.kind == "paragraph"
            and len(previous.lines) == 1
            and _HEADING_NUMBER.fullmatch(previous.text)
        )
        if (
            previous
            and number_match
            and number_match["name"]
            and len(block.lines) < 4
            and not block.text.endswith(".")
            and not _HEADING_NUMBER.match(block.text + " ")
        ):
            previous.lines += block.lines
        else:
            merged.append(block)
    return merged


def _measure_heading_style(runs: list[TextRun]) -> HeadingStyle:
    """Return the font size, letter case, weight and slant of the text in `runs`."""
    text_runs = [run for run in runs if not run.font.math and run.role != "marker"] or runs
    text = "".join(run.text for run in text_runs)
    is_uppercase = compute_font_style_ratio(text_runs, "small_caps") > 0.6 or sum(map(str.isupper, text)) > 0.85 * sum(
        map(str.isalpha, text)
    )
    return HeadingStyle(
        round(2 * max(run.size for run in text_runs)) / 2,
        is_uppercase,
        compute_font_style_ratio(text_runs, "bold") > 0.7,
        compute_font_style_ratio(text_runs, "italic") < 0.7,
    )


def _detect_heading(
    block: Block, body_style: BodyStyle, outline: Outline, bookmark_levels: dict[str, int]
) -> HeadingStyle | None:
    """Return the style of `block` if it is a heading on separate lines, and otherwise None.

    A numbered heading is also added to `outline`, and gets its level, number and label.
    """
    first_line, text = block.lines[0], block.text
    if (
        len(block.lines) > 3
        or len(text) > _MAX_HEADING_LENGTH
        or first_line.size < 0.78 * body_style.size
        or is_toc_entry(block.lines[-1])
    ):
        return None
    number_match = _HEADING_NUMBER.match(text)
    if number_match and number_match["number"].isalpha() and not (number_match["stop"] or number_match["name"]):
        number_match = (
            number_match
            if len(first_line.runs) > 1 and first_line.runs[1].x0 - first_line.runs[0].x1 > 0.6 * first_line.size
            else None
        )
    title = text[number_match.end() :] if number_match else text
    runs = block.runs
    if sum(map(str.isalpha, title)) < 2 and not (number_match and number_match["name"]):
        return None
    if sum(line.math_glyph_count for line in block.lines) > len(title) / (1.5 if number_match else 3) or (
        block.kind == "display" and not (number_match and runs[0].font.bold)
    ):
        return None
    heading_style = _measure_heading_style(runs[bool(number_match) :] or runs)
    is_prominent = (
        heading_style.size > _MIN_PROMINENT_SIZE_RATIO * body_style.size
        and first_line.size > _MIN_PROMINENT_SIZE_RATIO * body_style.size
    )
    has_other_font = _has_other_font_family(runs, body_style)
    is_emphasized = is_prominent or heading_style.is_bold or heading_style.is_uppercase or has_other_font
    if (
        title.endswith((",", ";"))
        or "://" in title
        or (compute_font_style_ratio(runs, "mono") > 0.7 > body_style.font.mono and not number_match)
        or (STATEMENT_LABEL.match(text) and not is_prominent)
    ):
        return None
    if number_match:
        is_plain_title = (
            not title.endswith((".", ":")) and len(block.lines) == 1 and first_line.right_indent > 2 * first_line.size
        )
        is_expected = outline.is_next_dotted_number(number_match["number"]) and (
            is_plain_title or not heading_style.is_upright or (runs[0].font.bold and len(title) < 60)
        )
        is_expected |= (
            is_plain_title
            and abs(first_line.indent - first_line.right_indent) < 4
            and number_match["stop"] == "."
            and first_line.max_gap < 1.3 * first_line.size
            and not first_line.math_glyph_count
        )
        is_italic = (
            not heading_style.is_upright
            and not title.endswith(".")
            and (number_match["stop"] or "." in number_match["number"])
        )
        if not (is_emphasized or is_expected or is_italic) or (
            title[:1].islower()
            and not (is_prominent or is_expected or heading_style.is_uppercase or heading_style.is_bold)
        ):
            return None
        if _assign_heading_number(block, number_match, heading_style, outline, is_prominent):
            return heading_style
        return heading_style if is_prominent else None
    if _STANDARD_SECTION_TITLE.fullmatch(text) or (
        _normalize_title(text) in bookmark_levels and (is_emphasized or not heading_style.is_upright)
    ):
        return heading_style
    if (
        first_line.max_gap > 2 * first_line.size
        or sum(character.isdigit() for character in text) > len(text) / 3
        or text[0].islower()
        or not (text[0].isupper() or is_prominent)
        or KEYWORDS_LABEL.match(text)
    ):
        return None
    if is_prominent:
        return (
            heading_style
            if heading_style.is_bold or heading_style.is_uppercase or not text.endswith(".") or len(text) < 50
            else None
        )
    if heading_style.is_bold:
        return heading_style if len(text) < MAX_BODY_SIZE_HEADING_LENGTH and len(block.lines) < 3 else None
    is_flush_or_centered = first_line.indent < 1 or abs(first_line.indent - first_line.right_indent) < 4
    is_title = len(text) > 3 and len(block.lines) == 1 and text[-1].isalpha() and not first_line.math_glyph_count
    return (
        heading_style if is_flush_or_centered and is_title and (heading_style.is_uppercase or has_other_font) else None
    )


def _get_font_family(font: Font) -> str:
    """Return the family name of `font`, or "sans" or "roman" for a TeX font."""
    if _TEX_FONT_NAME.match(font.name):
        return "sans" if re.match(r"(?:cm|sf|ec)s[sxio]|LMSans|r?[tp]xss", font.name, re.I) else "roman"
    return re.split(r"[-,.+]|(?:PS)?MT|Bold|Ital", font.name)[0]


def _has_other_font_family(runs: list[TextRun], body_style: BodyStyle) -> bool:
    """Return whether the words of `runs` use a single font family that differs from the body's."""
    families = {
        _get_font_family(run.font) for run in runs if not run.font.math and len(run.text) > 1 and not run.font.mono
    }
    return (
        len(families) == 1
        and _get_font_family(body_style.font) not in families
        and not any(run.font.is_tex_text_font for run in runs if not run.font.alphabet_command)
    )


def _assign_heading_number(
    block: Block, number_match: re.Match[str], heading_style: HeadingStyle, outline: Outline, is_prominent: bool
) -> bool:
    """Add the heading `block` to `outline` and set its level, number and label; return False if it does not fit."""
    level = outline.add_heading(
        number_match["number"],
        heading_style,
        is_named=bool(number_match["name"]),
        is_prominent=is_prominent,
        is_run_in=block.kind == "heading",
    )
    if level:
        block.level, block.number = level, number_match["number"]
        block.label = number_match["label"] + "." * (number_match["stop"] == "." and not number_match["name"])
        mark_label_runs(block.lines[0], number_match.end())
    return bool(level)


def _assign_unnumbered_levels(
    headings: list[Block],
    unnumbered_styles: dict[Block, HeadingStyle | None],
    outline: Outline,
    bookmark_levels: dict[str, int],
) -> None:
    """Set the level of each heading in `unnumbered_styles` from its style, its title or its bookmark.

    A style of None marks a run-in heading.
    """
    style_counts = Counter(heading_style for heading_style in unnumbered_styles.values() if heading_style)
    ranked_styles = sorted(
        {*outline.level_by_style, *(heading_style for heading_style, count in style_counts.items() if count > 1)},
        reverse=True,
    )
    top_bookmark_level = min(
        (bookmark_levels[key] for heading in headings if (key := _normalize_title(heading.text)) in bookmark_levels),
        default=1,
    )
    current_level = 0  # The level of the last heading that is not run-in.
    for heading in headings:
        heading_style = unnumbered_styles.get(heading)
        if heading not in unnumbered_styles:
            pass
        elif heading_style is None:
            heading.level = (
                1
                if _STANDARD_SECTION_TITLE.fullmatch(heading.text) and heading.text[:3].lower() in ("ack", "ref")
                else current_level + 1
            )
            continue
        elif heading_style in outline.level_by_style:
            heading.level = outline.level_by_style[heading_style]
        elif _STANDARD_SECTION_TITLE.fullmatch(heading.text) and (
            heading.text[:3].lower() in ("ack", "ref", "bib")
            or heading_style >= max(ranked_styles, default=heading_style)
            or not current_level
        ):
            heading.level = 1
        elif not outline.level_by_style and (key := _normalize_title(heading.text)) in bookmark_levels:
            heading.level = min(bookmark_levels[key] - top_bookmark_level + 1, current_level + 1)
        else:
            higher_levels = [
                outline.level_by_style.get(other_style, rank)
                for rank, other_style in enumerate(ranked_styles, 1)
                if other_style > heading_style
            ]
            heading.level = min(max(higher_levels, default=0), current_level) + 1
        if (
            heading_style is None
            or heading_style in outline.level_by_style
            or not outline.level_by_style
            or heading.level == 1
        ):
            current_level = heading.level


def _extract_run_in_heading(block: Block, outline: Outline) -> Block | None:
    """Remove a run-in heading from the start of the paragraph `block` and return it, or return None."""
    line = block.lines[0]
    if (
        STATEMENT_LABEL.match(line.text)
        or KEYWORDS_LABEL.match(line.text)
        or line.indent > 3 * line.size
        or is_toc_entry(block.lines[-1])
    ):
        return None
    number_match = _HEADING_NUMBER.match(line.text) or _HEADING_LETTER.match(line.text)
    number_match = (
        number_match
        if number_match and (number_match["stop"] or "." in number_match["number"]) and not number_match["name"]
        else None
    )
    title_runs, next_run = find_run_in_title(block, number_match.end() if number_match else 0)
    if next_run is None:
        return None
    heading = Block("heading", [line])
    if number_match:
        is_allowed = _is_run_in_heading_number(number_match, line, title_runs[0].font, outline)
        if not (
            is_allowed
            and _assign_heading_number(
                heading, number_match, _measure_heading_style(title_runs), outline, is_prominent=False
            )
        ):
            return None
    heading.lines, block.lines = split_lines_at_run(block.lines, next_run)
    return heading


def _is_run_in_heading_number(number_match: re.Match[str], line: Line, title_font: Font, outline: Outline) -> bool:
    """Return whether the number that starts `line` belongs to a run-in heading and not to a list item.

    A list item may also start with a number and a few bold words, but its number is in the body font.
    """
    if "." in number_match["number"]:
        return title_font.bold or outline.is_next_dotted_number(number_match["number"])
    if title_font.italic and not title_font.bold:
        return line.runs[0].font.italic
    return line.runs[0].font.bold and outline.is_next_run_in_section(number_match["number"])
