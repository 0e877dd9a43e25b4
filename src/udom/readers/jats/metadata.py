"""Article metadata: title, identifiers, date, license and retraction status."""

import re
from copy import deepcopy
from datetime import date

from udom.model import Metadata, to_plain_text
from udom.readers.jats.authors import read_authors
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup.tree import detach_element, get_normalized_text
from udom.readers.markup.visitor import Element
from udom.text.fulltext import extract_jats_ids

# "Retraction Note: …" is the notice, which is not itself retracted.
_RETRACTED_TITLE = re.compile(r"\W*(?:(?i:retracted(?: article| chapter)?)|WITHDRAWN|REMOVED)\s*[:\]]")
_RETRACTION_LINK_TYPES = ("retraction-forward", "retraction", "retracted-by")
_CREATIVE_COMMONS_URL = re.compile(r"https?://creativecommons\.org/[\w/.-]*[\w/]")
_MAX_LICENSE_CHARS = 300  # For a license statement without a URL.
_NON_PUBLICATION_DATE_TYPE = re.compile("pmc-release|nihms|retracted|corrected|update")
_ISO_DATE = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")
# `calendar.month_name` depends on the process's locale.
_MONTH_NAMES = "january february march april may june july august september october november december".split()


def read_metadata(visitor: JatsVisitor, root: Element) -> Metadata:
    meta = root.find("front/article-meta")
    if meta is None:
        return Metadata()
    ids = extract_jats_ids(root)
    doi = get_normalized_text(meta.find("article-id[@pub-id-type='doi']")) or None
    parts = (_read_title(visitor, meta.find(f"title-group/{tag}")) for tag in ("article-title", "subtitle"))
    title = ": ".join(filter(None, parts))
    dates = [
        element for element in meta.iterfind("pub-date") if not _NON_PUBLICATION_DATE_TYPE.search(str(element.values()))
    ]
    iso_dates = list(filter(None, map(_parse_date, dates)))
    full_dates = [iso_date for iso_date in iso_dates if iso_date.count("-") == 2]
    return Metadata(
        aliases=list(map(str, ids)),
        authors=read_authors(meta),
        doi=doi,
        license=_read_license(meta),
        published=min(full_dates, default=None) or next(iter(iso_dates), None),
        retracted=_is_retracted(root, meta, title),
        title=title or None,
    )


def _read_title(visitor: JatsVisitor, title: Element | None) -> str:
    """Return the plain text of `title` without its footnotes and their markers."""
    title_copy = deepcopy(title)
    for marker in [] if title_copy is None else list(title_copy.iter("xref", "fn")):
        detach_element(marker)
    return to_plain_text(visitor.read_isolated_text(title_copy))


def _is_retracted(root: Element, meta: Element, title: str) -> bool:
    if root.get("article-type") == "retraction":
        return False
    flags = (
        element for element in meta.iter("custom-meta") if "retracted" in get_normalized_text(element.find("meta-name"))
    )
    return (
        bool(_RETRACTED_TITLE.match(title))
        or any(
            element.get("related-article-type") in _RETRACTION_LINK_TYPES for element in meta.iter("related-article")
        )
        or any(get_normalized_text(flag.find("meta-value")).lower() in ("yes", "true") for flag in flags)
        or any(
            "retracted" in (element.get("date-type"), element.get("pub-type"))
            for element in meta.iter("date", "pub-date")
        )
    )


def _read_license(meta: Element) -> str | None:
    """Return the URL of the license in `meta`, or else the start of its text."""
    statements = [*meta.iterfind("permissions/license"), *meta.iterfind("license")]
    for statement in statements:
        links = (link.get("href") for link in statement.iter("license", "ext-link", "uri"))
        text_urls = _CREATIVE_COMMONS_URL.findall(get_normalized_text(statement))
        if url := next(filter(None, [get_normalized_text(statement.find("license_ref")), *links, *text_urls]), None):
            return url
    text_urls = _CREATIVE_COMMONS_URL.findall(get_normalized_text(meta.find("permissions")))
    return next(
        filter(None, [*text_urls, *(get_normalized_text(element)[:_MAX_LICENSE_CHARS] for element in statements)]), None
    )


def _parse_date(element: Element) -> str | None:
    """Return the ISO form of a JATS date, as precise as its valid parts allow: a day, a month or a year."""
    year, month, day = (get_normalized_text(element.find(tag)) for tag in ("year", "month", "day"))
    if (match := _ISO_DATE.match(element.get("iso-8601-date", ""))) and year in ("", match[1]):
        year, month, day = match[1], match[2] or month, match[3] or day
    if not re.fullmatch("[12][0-9]{3}", year):
        return None
    if (month_number := _parse_month(month)) is None:
        return year
    try:
        return date(int(year), month_number, int(day)).isoformat()
    except ValueError, OverflowError:
        return f"{year}-{month_number:02}"


def _parse_month(text: str) -> int | None:
    """Return the number of a month given as a number, an English name or its abbreviation."""
    if re.fullmatch("0?[1-9]|1[0-2]", text):
        return int(text)
    prefix = text.lower().rstrip(".")
    numbers = [number for number, name in enumerate(_MONTH_NAMES, 1) if name.startswith(prefix)]
    return numbers[0] if len(numbers) == 1 else None
