"""Resolution of command-line inputs to the origins of papers."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from udom.errors import UdomError
from udom.sources.arxiv.bulk import BulkPaper, detect_bulk_tar, iter_bulk_papers
from udom.sources.bundle import BadInput, SkippedInput, replace_surrogates
from udom.sources.file_types import SOURCE_BY_FILE_TYPE
from udom.sources.links import PdfLink, parse_pdf_link, redact_url
from udom.sources.local.discovery import DiscoveryContext, discover_papers
from udom.sources.local.inventory import describe_wrong_kind
from udom.sources.local.locations import LocalPaper, read_file_type, split_articles, strip_file_suffixes
from udom.text.identifiers.articles import ArticleId
from udom.text.identifiers.arxiv import ArxivId
from udom.text.identifiers.parser import parse_identifier

Origin = LocalPaper | ArxivId | ArticleId | PdfLink | BulkPaper | BadInput
Input = str | os.PathLike[str] | Origin


class InputResolver:
    """An iterable of the origins of the papers that `inputs` name.

    Papers in bulk tars come last and are listed lazily.
    """

    def __init__(self, inputs: Iterable[Input], context: DiscoveryContext) -> None:
        self._origins = [
            origin
            for item in inputs
            for origin in (_resolve_input(item, context) if isinstance(item, str | os.PathLike) else [item])
        ]
        self._bulk_tars = context.bulk_tars
        self.count = None if self._bulk_tars else len(self._origins)

    def __iter__(self) -> Iterator[Origin]:
        yield from self._origins
        yield from iter_bulk_papers(self._bulk_tars)

    def remove_skipped(self, report: Callable[[str], None]) -> list[Origin]:
        """Return the origins to convert, and pass a message about each skipped file to `report`."""
        origins: list[Origin] = []
        for origin in self:
            if isinstance(origin, SkippedInput):
                report(f"skipped: {origin.name}: {origin.reason}")
            else:
                origins.append(origin)
        return origins


def _resolve_input(item: str | os.PathLike[str], context: DiscoveryContext) -> list[Origin]:
    """Resolve a path, id or URL to origins, without network access.

    An existing path takes precedence over an id with the same spelling.
    """
    text = os.fspath(item)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's raises on an unknown user)
    try:
        if text and os.path.lexists(path):
            return [*_resolve_local_path(path.absolute(), context)]
        if not isinstance(item, str):
            raise UdomError("no such file or directory")
        if identifier := parse_identifier(text):
            return [identifier]
        if link := parse_pdf_link(text):
            return [link]
        raise UdomError("no such file or directory, and neither an arXiv id, a DOI, a PMCID, a PMID nor a link")
    except UdomError as error:
        return [BadInput(redact_url(text), str(error))]
    except OSError as error:
        return [BadInput(text, f"cannot be read: {error.strerror}")]


def _resolve_local_path(path: Path, context: DiscoveryContext) -> list[LocalPaper | BadInput]:
    """Return the papers in the file or directory `path`. A bulk tar is added to `context` instead."""
    name = Path(os.path.abspath(path)).name or "paper"  # noqa: PTH100 (a link keeps its own name)
    if path.is_dir():
        return _search_container(path, name, context)
    if not path.is_file():
        raise UdomError("is a broken link, a pipe or a device, and not a file")
    kind = read_file_type(path)
    if kind == "tar" and (bulk_tar := detect_bulk_tar(path)):
        context.bulk_tars.append(bulk_tar)
        return []
    if kind in ("tar", "zip"):
        return _search_container(path, strip_file_suffixes(name), context)
    if kind == "unknown" and path.suffix.lower() == ".tex":
        kind = "tex"
    if kind not in SOURCE_BY_FILE_TYPE:
        raise UdomError(describe_wrong_kind(kind))
    return [*split_articles(LocalPaper(strip_file_suffixes(name), {SOURCE_BY_FILE_TYPE[kind]: path}))]


def _search_container(path: Path, name: str, context: DiscoveryContext) -> list[LocalPaper | BadInput]:
    """Return the papers in the directory or archive at `path`. Finding none is a failure, even with skipped files."""
    tar_count = len(context.bulk_tars)
    origins = discover_papers(path, name, context)
    if len(context.bulk_tars) == tar_count and all(isinstance(origin, SkippedInput) for origin in origins):
        container = "directory" if path.is_dir() else "archive"
        reason = f"the {container} contains no PDF, LaTeXML page, LaTeX document or article in XML"
        return [BadInput(replace_surrogates(str(path)), reason), *origins]
    return origins
