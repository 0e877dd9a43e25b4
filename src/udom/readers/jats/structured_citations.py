"""Formatting of a bibliography entry that has only structured fields, in Vancouver style."""

from collections import defaultdict

from udom.model import RichText, join_rich_texts
from udom.readers.jats.authors import NAME_TAGS, format_person_name
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup.visitor import Element

_ID_PREFIXES = {"doi": "doi:", "arxiv": "arXiv:", "isbn": "ISBN "}
_PERSON_TAGS = ("person-group", "etal", *NAME_TAGS)


def format_structured_citation(visitor: JatsVisitor, citation: Element) -> RichText:
    """Format all fields of the `citation` element as the text of a bibliography entry."""
    fields: dict[str, list[RichText]] = defaultdict(list)
    for field in citation:
        if field.tag not in (*_PERSON_TAGS, "object-id") and (text := visitor.read_rich_text(field)).text:
            if field.tag == "pub-id":
                name = _ID_PREFIXES.get(field.get("pub-id-type", ""))
                fields["pub-id"] += [join_rich_texts([name if text.text[0].isdigit() else "", text])] if name else []
            else:
                fields[field.tag].append(text)

    def pop_fields(*tags: str, separator: str = " ") -> RichText:
        return join_rich_texts([text for tag in tags for text in fields.pop(tag, ())], separator)

    groups = [citation, *citation.iterchildren("person-group")]
    editors = [group for group in groups if "editor" in group.get("person-group-type", "")]
    issue = pop_fields("issue")
    volume = join_rich_texts([pop_fields("volume"), *(("(", issue, ")") if issue.text else ())])
    locator = _join_nonempty(
        ":",
        volume,
        _join_nonempty(" ", pop_fields("fpage", "lpage", separator="–"), pop_fields("page-range", "elocation-id")),
    )
    sentences = [
        pop_fields("label"),
        _format_names([group for group in groups if group not in editors]),
        pop_fields("article-title", "chapter-title", "part-title", "data-title", separator=". "),
        _join_nonempty(", ", names := _format_names(editors), RichText(text="editors" if names.text else "")),
        pop_fields("source"),
        pop_fields("edition", "series", "conf-name", "conf-loc", "conf-date", separator=", "),
        pop_fields("publisher-loc", "publisher-name", separator=": "),
        _join_nonempty(";", pop_fields("year", "season", "month", "day"), locator),
    ]
    ids = pop_fields("pub-id")
    sentences += [text for texts in fields.values() for text in texts]
    terminated = (
        text
        if text.text.endswith((".", "?", "!")) or "://" in text.text.rpartition(" ")[2]
        else join_rich_texts([text, "."])
        for text in sentences
        if text.text
    )
    return _join_nonempty(" ", *terminated, ids)


def _join_nonempty(separator: str, *texts: RichText) -> RichText:
    return join_rich_texts((text for text in texts if text.text), separator)


def _format_names(groups: list[Element]) -> RichText:
    """Return the comma-separated names of the persons in `groups`."""
    persons = (person for group in groups for person in group.iterchildren(*NAME_TAGS, "etal"))
    names = ("et al" if person.tag == "etal" else format_person_name(person, surname_first=True) for person in persons)
    untagged_names = (" ".join((group.text or "").split()) for group in groups if group.tag == "person-group")
    return RichText(text=", ".join(filter(None, [*untagged_names, *names])))
