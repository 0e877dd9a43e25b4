"""Authors and their affiliations."""

import re
from collections.abc import Iterator
from copy import deepcopy

from udom.model import Author
from udom.readers.jats.scripts import encode_script_element, read_plain_text
from udom.readers.markup.tree import detach_element, get_normalized_text, get_preceding_text
from udom.readers.markup.visitor import Element

_GROUP_NAME_TAGS = ("collab", "collab-alternatives", "collab-name", "collab-name-alternatives")
NAME_TAGS = ("name", "string-name", "name-alternatives", "collab-wrap", *_GROUP_NAME_TAGS)
_NON_AFFILIATION_TAGS = ("label", "institution-id", "sup", "email", "xref")
_INLINE_STYLE_TAGS = ("italic", "bold", "sc", "span", "underline")
_NON_NAME_TAGS = ("contrib-group", "xref", "fn", "aff", "address", "institution-id")
_EMAIL_OWNER_INITIALS = re.compile(r";\s*\((?:\w{1,3}\.-?){2,5}\)")  # "; (A.P.)", left after an email is removed.
_INITIALS = re.compile(r"(?:[^\W\d_a-z][. -]{0,2}){1,5}")


def read_authors(meta: Element) -> list[Author]:
    """Return the authors in the `article-meta` element `meta`, with affiliations and emails."""
    affiliation_texts = {affiliation: _format_affiliation(affiliation) for affiliation in meta.iter("aff")}
    elements_by_id = {element.get("id"): element for element in meta.iterfind(".//*[@id]")}
    linked_ids = {name for link in meta.iter("xref", "contrib") for name in link.get("rid", "").split()}
    article_affiliations = [
        affiliation for affiliation in meta.iterchildren("aff") if affiliation.get("id") not in linked_ids
    ]
    authors = []
    for group in meta.iterchildren("contrib-group"):
        if re.search("editor|reviewer", group.get("content-type", "")):
            continue
        # An affiliation without a link to it applies to the whole group.
        group_affiliations = [
            affiliation for affiliation in group.iterchildren("aff") if affiliation.get("id") not in linked_ids
        ] or article_affiliations
        for person in group.iterchildren("contrib"):
            name = next(person.iterchildren(*NAME_TAGS), None)
            if name is None or "author" not in person.get("contrib-type", "author").lower():
                continue
            links = (person, *person.iterchildren("xref"), *person.iterfind("collab-wrap/xref"))
            target_ids = (rid for link in links for rid in link.get("rid", "").split())
            targets = [elements_by_id[rid] for rid in target_ids if rid in elements_by_id]
            aff_elements = [
                *person.iterchildren("aff", "aff-alternatives"),
                *person.iterfind("collab-wrap/aff"),
                *targets,
            ]
            aff_elements = [
                affiliation for element in aff_elements if (affiliation := next(element.iter("aff"), None)) is not None
            ]
            aff_elements = aff_elements or (
                group_affiliations
                if len(group_affiliations) == 1
                else [*affiliation_texts]
                if len(affiliation_texts) == 1
                else []
            )
            affiliations = list(dict.fromkeys(filter(None, map(affiliation_texts.get, aff_elements))))
            authors.append(
                Author(name=format_person_name(name), affiliations=affiliations, email=_find_email(person, targets))
            )
    return [author for author in authors if author.name]


def format_person_name(person: Element, *, surname_first: bool = False) -> str:
    """Return the name of a person or group. `surname_first` applies only if given names are initials."""
    if person.tag == "collab-wrap":  # Its other children are members, addresses and notes.
        person = next(person.iterchildren(*_GROUP_NAME_TAGS), person)
    if person.tag.endswith("-alternatives") and len(person):
        person = next((form for form in person if form.get("name-style") == "western"), person[0])
    given_names, surname, suffix = (
        get_normalized_text(person.find(tag)) for tag in ("given-names", "surname", "suffix")
    )
    if not surname:
        person = deepcopy(person)
        for part in list(person.iterdescendants(*_NON_NAME_TAGS)):
            detach_element(part)
        return read_plain_text(person)
    if surname_first and _INITIALS.fullmatch(given_names):
        given_names, surname = surname, given_names
    return " ".join(filter(None, [given_names, surname, suffix]))


def _find_email(person: Element, targets: list[Element]) -> str | None:
    """Return the email in `person`, or else the one in the notes among `targets`.

    Several emails in the notes are ignored, since they cannot be matched to authors.
    """
    note_emails = [email for note in targets if note.tag in ("corresp", "fn") for email in note.iter("email")]
    return next(
        map(get_normalized_text, [*person.iter("email"), *(note_emails if len(note_emails) == 1 else ())]), None
    )


def _format_affiliation(affiliation: Element) -> str:
    """Return the text of `affiliation` with commas between its parts, which may lack punctuation."""
    affiliation = deepcopy(affiliation)
    for script in list(affiliation.iter("sup", "sub")):
        # A superscript inside a word, as in I²BC, is not the label of an affiliation.
        if script.tag == "sub" or (get_preceding_text(script)[-1:].isalnum() and (script.tail or "")[:1].isalnum()):
            encode_script_element(script)
    for part in list(affiliation.iter(*_NON_AFFILIATION_TAGS)):
        detach_element(part)
    raw_text = _EMAIL_OWNER_INITIALS.sub("", "".join(_iter_text_fragments(affiliation)))
    parts = (" ".join(text.split()).strip(" ,;") for text in raw_text.split("\0"))
    return ", ".join(part for part in parts if part.strip("."))


def _iter_text_fragments(element: Element) -> Iterator[str]:
    """Yield the text under `element`, with a NUL character around each child that is not a style."""
    yield element.text or ""
    for child in element:
        separator = "" if child.tag in _INLINE_STYLE_TAGS else "\0"
        yield from (separator, *_iter_text_fragments(child), separator, child.tail or "")
