"""Preprocessing of a publisher's JATS tree: reading order, and removal of XML indentation."""

import re

from lxml import etree

from udom.readers.jats.authors import format_person_name
from udom.readers.jats.scripts import encode_preformatted_scripts
from udom.readers.markup.tree import detach_element, get_normalized_text, get_preceding_text, set_preceding_text
from udom.readers.markup.visitor import Element

_ARTICLE_TAG_EQUIVALENTS = {"conf-front": "front", "conf-article-meta": "article-meta", "book-part-id": "article-id"}
_FLOAT_GROUP_TAGS = ("floats-group", "floats-wrap")
_BLOCK_PARENT_TAGS = ("sec", "body", "app", "back")
_HIDDEN_TARGET_TAGS = ("aff", "corresp", "contrib", "award-group", "target")
_INDENT_AT_END = re.compile(r"(?<=[(\[/–-])\n[ \t]++\Z")
_INDENT_AT_START = re.compile(r"\n[ \t]++(?=[)\],.;:])")
_INDENT = re.compile(r"\n[ \t]++")
_DUPLICATE_PREFIX_CHARS = 60  # Prefix used to detect a statement that the back matter already has.
_MAX_LINK_SEPARATOR_CHARS = 2  # ", " or a dash between two links of one citation.


def normalize_to_article(root: Element) -> Element:
    """Rename the elements of a book chapter or conference paper to their article equivalents, in place."""
    for element in root.iter(*_ARTICLE_TAG_EQUIVALENTS):
        element.tag = _ARTICLE_TAG_EQUIVALENTS[element.tag]
        element.set("pub-id-type", element.get("book-part-id-type", ""))
    if (meta := root.find("book-part-meta")) is not None:
        meta.addprevious(front := etree.Element("front"))
        front.append(meta)
        meta.tag = "article-meta"
        for title in meta.iterfind("title-group/title"):
            title.tag = "article-title"
    return root


def preprocess_article(root: Element) -> None:
    """Normalize whitespace, move notes and floats into reading order, and resolve links, in place."""
    encode_preformatted_scripts(root)
    _remove_indentation(root)
    for caption in root.findall(".//media/caption"):
        if get_normalized_text(caption).startswith("Click here for"):
            detach_element(caption)
    _prefix_contributor_names(root)
    _move_front_notes_to_back_matter(root)
    _move_floats_to_references(root)
    _resolve_links(root)


def _remove_indentation(root: Element) -> None:
    """Remove the whitespace that pretty-printing the XML added around inline elements."""
    for element in root.iter("sub", "sup", "xref", "inline-formula", "italic", "bold"):
        if "\n" in (text := get_preceding_text(element)):
            is_script = element.tag in ("sub", "sup") and element.getprevious() is not None and _INDENT.fullmatch(text)
            set_preceding_text(element, "" if is_script else _INDENT_AT_END.sub("", text))
        if element.tail and (indent := _INDENT_AT_START.match(element.tail)):
            element.tail = element.tail[indent.end() :]
        if element.tag != "xref" and len(element) and _INDENT.fullmatch(element.text or ""):
            element.text = None
            if _INDENT.fullmatch(element[-1].tail or ""):
                element[-1].tail = None


def _prefix_contributor_names(root: Element) -> None:
    """Prefix each author-contribution note with the name of the author who links to it.

    The link may be the only indication of whose contribution the note describes.
    """
    first_paragraphs = {note.get("id"): note.find("p") for note in root.iterfind("back//fn[@fn-type='con']")}
    for person in root.iterfind("front//contrib") if len(first_paragraphs) > 1 else ():
        for link in person.iterchildren("xref"):
            paragraph, name = first_paragraphs.pop(link.get("rid"), None), person.find("name")
            if paragraph is not None and name is not None:
                paragraph.text = f"{format_person_name(name)}: {paragraph.text or ''}"


def _move_front_notes_to_back_matter(root: Element) -> None:
    """Move front-matter notes and funding statements to the back matter, before the bibliography.

    Some publishers put the data and funding statements in the metadata.
    """
    notes = [*root.iterfind("front/notes")]
    back = root.find("back")
    back_text = get_normalized_text(back)
    for statement in root.findall("front/article-meta//funding-statement"):
        if get_normalized_text(statement)[:_DUPLICATE_PREFIX_CHARS] not in back_text:
            notes.append(note := etree.Element("notes"))
            etree.SubElement(note, "title").text = "Funding"
            note.append(statement)
    if notes:
        back = etree.SubElement(root, "back") if back is None else back
        references = back.find("ref-list")
        index = len(back) if references is None else back.index(references)
        back[index:index] = notes


def _move_floats_to_references(root: Element) -> None:
    """Move each float after the block that first refers to it, or else to the end of the body."""
    body = root.find("body")
    groups = list(root.iter(*_FLOAT_GROUP_TAGS))
    floats = [float_element for group in groups for float_element in group]
    floats_by_id = {
        descendant.get("id"): float_element
        for float_element in floats
        for descendant in float_element.iter()
        if descendant.get("id")
    }
    remaining = dict.fromkeys(floats)
    last_inserted: dict[Element, Element] = {}
    for link in [link for part in root.iterchildren("body", "back") for link in part.iter("xref")]:
        for float_element in (floats_by_id.get(target_id) for target_id in link.get("rid", "").split()):
            if (
                float_element is not None
                and float_element in remaining
                and (block := _find_enclosing_block(link)) is not None
            ):
                if block.tag not in _FLOAT_GROUP_TAGS:
                    del remaining[float_element]
                    last_inserted.get(block, block).addnext(float_element)
                    last_inserted[block] = float_element
    if body is not None:
        body.extend(remaining)


def _find_enclosing_block(element: Element) -> Element | None:
    for block in element.iterancestors():
        if (parent := block.getparent()) is not None and parent.tag in _BLOCK_PARENT_TAGS:
            return block
    return None


def _resolve_links(root: Element) -> None:
    """Fill each empty `xref` with its target's label; turn links without a visible target into text."""
    elements_by_id = {element.get("id"): element for element in root.iterfind(".//*[@id]")}
    positions = {entry: str(position) for position, entry in enumerate(root.iter("ref"), 1)}
    for link in root.findall("body//xref") + root.findall("back//xref") + root.findall("front//abstract//xref"):
        targets = [
            elements_by_id[target_id] for target_id in link.get("rid", "").split() if target_id in elements_by_id
        ]
        if link.get("ref-type") == "anchor":
            if (link.tail or "").startswith(tuple(".,;:)")):
                set_preceding_text(link, get_preceding_text(link).rstrip())
            detach_element(link)
        elif targets and not get_normalized_text(link) and not len(link) and targets[0].tag != "fn":
            labels = (
                get_normalized_text(target.find("label")).strip(".[]") or positions.get(target, "")
                for target in targets
            )
            text = ", ".join(labels)
            is_delimited = (parent := link.getparent()) is not None and (
                parent.tag == "sup" or _follows_bracket_or_link(link)
            )
            link.text = f"[{text}]" if targets[0].tag == "ref" and not is_delimited else text
        elif link.get("ref-type") != "bibr" and (not targets or targets[0].tag in _HIDDEN_TARGET_TAGS):
            link.tag = "named-content"


def _follows_bracket_or_link(link: Element) -> bool:
    previous, text = link.getprevious(), get_preceding_text(link)
    follows_link = previous is not None and previous.tag == "xref" and len(text) <= _MAX_LINK_SEPARATOR_CHARS
    return text.rstrip().endswith(("[", "(")) or follows_link
