"""Metadata and conversion status from the site frame, the part of the page outside the article."""

import re

from udom.model import Diagnostic, Metadata
from udom.readers.markup.tree import get_normalized_text
from udom.readers.markup.visitor import Element
from udom.text.identifiers.arxiv import parse_arxiv_id

FATAL_NOTICE = "Conversion to HTML had a Fatal error"
MIN_MISSING_TARGETS = 5  # A complete page can have a few broken links.

_CLOSING_TAG = re.compile(r"</(?:article|html)\s*>", re.I)
_PAPER_PATH = re.compile(r"/(?:html|log)/([^#?]+)")
_CREATIVE_COMMONS = re.compile(r"CC (BY(?:-[A-Z]{2})*) (\d\.\d)")
_LICENSES = {
    "CC Zero": "https://creativecommons.org/publicdomain/zero/1.0/",
    "CC0": "https://creativecommons.org/publicdomain/zero/1.0/",
    "arXiv.org perpetual non-exclusive license": "https://arxiv.org/licenses/nonexclusive-distrib/1.0/",
}


def read_frame_metadata(frame: Element) -> Metadata:
    """Return the arXiv id, version and license found in `frame`.

    `frame` is the page without its article, whose links could refer to any paper.
    """
    id_candidates = [get_normalized_text(watermark) for watermark in frame.iterfind(".//*[@id='watermark-tr']")]
    urls = [link.get("href", "") for link in frame.iter("base", "a") if link.tag == "base" or _get_ar5iv_severity(link)]
    urls += [meta.get("content", "") for meta in frame.iterfind(".//meta[@property='og:url']")]
    id_candidates += [path[1] for url in urls if (path := _PAPER_PATH.search(url))]
    id_candidates += re.findall(r"^\s*\[([^\]]+)\]", frame.findtext(".//title") or "")
    metadata = Metadata()
    if arxiv_id := next(filter(None, map(parse_arxiv_id, id_candidates)), None):
        metadata.id, metadata.version = arxiv_id.id, arxiv_id.version
    if (notice := frame.find(".//*[@id='license-tr']")) is not None:
        metadata.license = _to_license_url(get_normalized_text(notice).removeprefix("License:").strip())
    return metadata


def get_base_url(frame: Element) -> str:
    return next((base.get("href", "") for base in frame.iter("base")), "")


def diagnose_incomplete_page(html: str, frame: Element) -> list[Diagnostic]:
    """Return an error diagnostic if the conversion failed fatally or `html` has no closing tag."""
    if FATAL_NOTICE in get_normalized_text(frame) or any(
        _get_ar5iv_severity(link) == "fatal" for link in frame.iter("a")
    ):
        message = "the page's conversion ended in a fatal error, so parts of the paper may be missing"
        return [Diagnostic(code="fatal_conversion", severity="error", message=message, source="html")]
    if not _CLOSING_TAG.search(html):
        message = "the page is truncated: it has no closing article or html tag"
        return [Diagnostic(code="cut_source", severity="error", message=message, source="html")]
    return []


def diagnose_missing_targets(missing_count: int, resolved_count: int) -> list[Diagnostic]:
    """Return a truncation diagnostic if at least half of the internal link targets are missing.

    A browser adds closing tags when it saves a truncated page, but links to the lost part remain.
    """
    if missing_count < MIN_MISSING_TARGETS or missing_count < resolved_count:
        return []
    message = (
        f"the page is truncated: {missing_count} of its {missing_count + resolved_count} internal link targets are "
        "missing"
    )
    return [Diagnostic(code="cut_source", severity="error", message=message, source="html")]


def _get_ar5iv_severity(link: Element) -> str:
    return link.get("class", "").partition("ar5iv-severity-")[2].partition(" ")[0]


def _to_license_url(name: str) -> str | None:
    """Return the URL of the license `name`, or `name` itself if it is unknown."""
    if match := _CREATIVE_COMMONS.fullmatch(name):
        return f"https://creativecommons.org/licenses/{match[1].lower()}/{match[2]}/"
    return _LICENSES.get(name, name) or None
