"""Detection of publisher boilerplate in a PDF: masthead, licence, dates and addresses."""

import re
from collections.abc import Iterable

from udom.fusion.alignment.normalization import NormalizedComponent
from udom.model import Component

_NOTICE = (
    r"©|copyright\b|open access\b|licensee\b|creative ?commons|cite this\b|citation:|publisher.s note"
    r"|correspond(?:ence|ing author)|reprints and permissions?|author details"
    r"|(?:received|accepted|published)(?: online)?:? (?:\w+ )?\d"
)
_STARTS_WITH_NOTICE = re.compile(rf"\W*?(?:{_NOTICE})|.{{0,80}}orcid\.org/", re.I)
_HAS_NOTICE = re.compile(rf"{_NOTICE}|doi\.org/", re.I)


def has_publisher_xml(entries: Iterable[NormalizedComponent]) -> bool:
    """Return whether any of `entries` is from a publisher's XML."""
    return any(entry.component.source == "jats" for entry in entries)


def is_boilerplate(pdf_component: Component) -> bool:
    """Return whether `pdf_component`, which only the PDF has, is publisher boilerplate.

    A publisher's XML excludes such text from the article, so it is not a gap.
    """
    if pdf_component.type not in ("paragraph", "footnote"):
        return False
    if all(box.page == 1 for box in pdf_component.position.boxes):
        return pdf_component.type == "footnote" or bool(_HAS_NOTICE.search(pdf_component.text))
    return bool(_STARTS_WITH_NOTICE.match(pdf_component.text))
