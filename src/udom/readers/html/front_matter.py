"""Front matter: the title, authors, abstract and keywords."""

import re

from udom.model import Abstract, Author, Footnote, Paragraph, to_plain_text
from udom.readers.html.authors import extract_author_blocks, to_author_text
from udom.readers.html.tree import find_child, find_descendant, get_classes, has_class, iter_outermost
from udom.readers.html.visitor import HtmlVisitor
from udom.readers.markup.tree import detach_element, get_normalized_text
from udom.readers.markup.visitor import Element
from udom.text.authors import AuthorListBuilder
from udom.text.labels import remove_heading_style, strip_label_punctuation

MIN_TITLE_FONT_PERCENT = 140  # \Large or larger.
TITLE_SEARCH_BLOCKS = 6  # Report numbers and a logo may precede the title.
_AFFILIATION_CLASSES = {"ltx_role_affiliation", "ltx_role_altaffiliation", "ltx_role_address"}
_TITLE_LIKE = re.compile(r"[^\W\d]\S*(?: \S+){3,30}(?<![.:])")
_SPACE_BEFORE_SEPARATOR = re.compile(r" (?=[,;])")


def visit_title(visitor: HtmlVisitor, element: Element) -> None:
    visitor.flush_scope()
    text = visitor.read_rich_text(element)
    for marker in reversed([span for span in text.spans if span.type == "superscript" and span.end == len(text.text)]):
        if not text.text[marker.start : marker.end].isalnum():
            text = text.copy_range(0, marker.start)
    visitor.metadata.title = visitor.metadata.title or to_plain_text(text).strip() or None
    visitor.scope.error_count = 0


def mark_manual_title(article: Element) -> None:
    """Add the title class to a manually formatted title, if `article` has no `h1`.

    The title is the first run of lines in the largest font at the top, or else a bold first line.
    """
    if next(article.iter("h1"), None) is not None:
        return
    leading_blocks = [
        block
        for block in list(article)[:TITLE_SEARCH_BLOCKS]
        if has_class(block, "ltx_para") or has_class(block, "ltx_titlepage")
    ]
    lines = [
        line
        for block in leading_blocks
        for line in block.iter("p", "span")
        if has_class(line, "ltx_p") and get_normalized_text(line)
    ]
    lines = [line for line in lines if find_descendant(line, "ltx_p") is None]
    sizes = [_get_font_size_and_bold(line) for line in lines]
    if max(sizes, default=(0,))[0] < MIN_TITLE_FONT_PERCENT:
        if lines and _is_bold_title_line(lines[0]):
            lines[0].set("class", "ltx_title_document")
        return
    start = sizes.index(max(sizes))
    heading = lines[start]
    for line, size in zip(lines[start + 1 :], sizes[start + 1 :], strict=True):
        if size != sizes[start]:
            break
        detach_element(line)
        heading.append(line)
    heading.set("class", "ltx_title_document")


def _is_bold_title_line(line: Element) -> bool:
    bold = find_descendant(line, "ltx_font_bold")
    return (
        bold is not None
        and get_normalized_text(bold) == get_normalized_text(line)
        and bool(_TITLE_LIKE.fullmatch(get_normalized_text(line)))
    )


def visit_authors(visitor: HtmlVisitor, element: Element) -> None:
    visitor.flush_scope()
    builder = AuthorListBuilder(visitor.affiliations_by_marker)
    creators = list(iter_outermost(element, "ltx_creator"))
    # Some classes list all affiliations after the last author, without mapping them to authors.
    has_pooled_affiliations = len(creators) > 1 and all(
        find_descendant(creator, *_AFFILIATION_CLASSES) is None for creator in creators[:-1]
    )
    all_authors: list[Author] = []
    for creator in creators:
        blocks = extract_author_blocks(visitor, find_child(creator, "ltx_personname"))
        creator_authors = [author for lines in blocks for author in builder.add_block(lines)]
        all_authors += creator_authors
        _assign_contacts(
            visitor, builder, creator, creator_authors, all_authors if has_pooled_affiliations else creator_authors
        )
        if (notes := find_child(creator, "ltx_author_notes")) is None:
            continue
        if get_normalized_text(notes).isdecimal():  # LaTeXML outputs each \inst marker twice.
            builder.add_markers(
                [marker for marker in visitor.affiliations_by_marker if marker * 2 in get_normalized_text(notes)],
                len(creator_authors),
            )
        else:
            _add_author_note(visitor, notes)
    visitor.metadata.authors += builder.build_authors()
    visitor.scope.error_count = 0


def _assign_contacts(
    visitor: HtmlVisitor,
    builder: AuthorListBuilder,
    creator: Element,
    creator_authors: list[Author],
    affiliated_authors: list[Author],
) -> None:
    """Assign the emails and affiliations in `creator` to authors.

    An affiliation that cannot be matched to one of `affiliated_authors` is kept as a footnote.
    """
    contacts = list(iter_outermost(creator, "ltx_contact"))
    affiliations = [contact for contact in contacts if not _AFFILIATION_CLASSES.isdisjoint(get_classes(contact))]
    for contact in contacts:
        detach_element(contact)
        if contact not in affiliations and not has_class(contact, "ltx_role_thanks"):
            builder.add_emails([to_author_text(visitor, contact)], creator_authors)
        elif contact in affiliations and (
            1 in (len(affiliations), len(affiliated_authors)) or _has_affiliation_marker(contact)
        ):
            lines = to_author_text(visitor, contact).split("\n")
            builder.add_emails(lines, affiliated_authors)
            builder.add_affiliations(lines, affiliated_authors)
        else:
            detach_element(find_child(contact, "ltx_contact_name"))
            _add_author_note(visitor, contact)


def _add_author_note(visitor: HtmlVisitor, element: Element) -> None:
    """Add `element` as a footnote, unless it has no letters or duplicates an earlier author note.

    A shared affiliation is repeated for each author, and an unsupported class leaves lone brackets.
    """
    text = get_normalized_text(element)
    if any(map(str.isalpha, text)) and text not in visitor.seen_author_notes:
        visitor.seen_author_notes.add(text)
        visitor.add_footnote(Footnote(source="html"), element, insert_marker=False)


def _has_affiliation_marker(affiliation: Element) -> bool:
    return next(affiliation.iter("sup", "math"), None) is not None


def visit_abstract(visitor: HtmlVisitor, element: Element) -> None:
    visitor.flush_scope()
    detach_element(find_child(element, "ltx_title"))
    visitor.scope.paragraph_type = Abstract
    visitor.visit_block(element)
    visitor.scope.paragraph_type = Paragraph


def visit_keywords(visitor: HtmlVisitor, element: Element) -> None:
    visitor.flush_scope()
    label = (
        strip_label_punctuation(visitor.read_plain_text(detach_element(find_child(element, "ltx_title")))) or "Keywords"
    )
    text = remove_heading_style(visitor.read_rich_text(element))
    for space in reversed(list(_SPACE_BEFORE_SEPARATOR.finditer(text.text))):
        text.replace_range(space.start(), space.end(), "")
    if re.search(r"\w", re.sub(r"\[\w+=\w+\]", "", text.text)):
        visitor.write_text(f"{'PACS' if label == 'pacs' else label[0].upper() + label[1:]}: ")
        visitor.scope.text.add_rich_text(text)
        visitor.end_paragraph()


def _get_font_size_and_bold(line: Element) -> tuple[int, bool]:
    """Return the font size of `line` in percent, and whether it is bold."""
    styled = next(line.iterfind(".//*[@style]"), line)
    size = re.search(r"font-size:(\d{1,4})%", styled.get("style", ""))
    return int(size[1]) if size else 100, has_class(styled, "ltx_font_bold")
