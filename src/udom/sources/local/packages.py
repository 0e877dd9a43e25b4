"""Article packages from PubMed Central and publishers: archives with XML, a PDF and images."""

import re
from pathlib import PurePosixPath

from udom.model import Source
from udom.sources.archives import unpack_archive
from udom.sources.bundle import RawSource
from udom.sources.file_types import SOURCE_BY_FILE_TYPE, detect_file_type

_SELF_URI_TAG = re.compile(rb"<self-uri\b[^<>]*>")


def is_supplement(pdf_name: str, article_name: str, article: bytes) -> bool:
    """Return whether the XML `article` links to the PDF `pdf_name`, other than as its own PDF version."""
    stem = PurePosixPath(pdf_name).stem
    link = re.compile(rb"""["'/]%b(\.pdf)?["']""" % re.escape(stem.encode()), re.I)
    return stem != PurePosixPath(article_name).stem and bool(link.search(_SELF_URI_TAG.sub(b"", article)))


def read_package(data: bytes) -> dict[Source, RawSource]:
    """Return the XML and PDF sources in the archive `data`, or none unless it has exactly one article."""
    files = unpack_archive(data).files
    kinds = {name: SOURCE_BY_FILE_TYPE.get(detect_file_type(content)) for name, content in files.items()}
    articles = [name for name, kind in kinds.items() if kind == "jats"]
    if len(articles) != 1:
        return {}
    from udom.text.fulltext import match_image_files  # lxml is slow to load

    article_xml = files[articles[0]]
    by_name = {PurePosixPath(name).name: content for name, content in files.items()}
    images = {url: by_name[name] for url, name in match_image_files(article_xml, by_name).items()}
    sources: dict[Source, RawSource] = {"jats": RawSource(article_xml, assets=images)}
    if pdf := _find_article_pdf([name for name, kind in kinds.items() if kind == "pdf"], articles[0], article_xml):
        sources["pdf"] = RawSource(files[pdf])
    return sources


def _find_article_pdf(pdf_names: list[str], article_name: str, article_xml: bytes) -> str | None:
    """Return the PDF with the stem of `article_name`, or else the only one that is not a supplement."""
    same_stem_names = [name for name in pdf_names if PurePosixPath(name).stem == PurePosixPath(article_name).stem]
    candidates = same_stem_names or [name for name in pdf_names if not is_supplement(name, article_name, article_xml)]
    return candidates[0] if len(candidates) == 1 else None
