"""Expands a batch's inputs (paths, ids, lists, uploads, queries, a corpus) into papers."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from udom.config import UsageError
from udom.conversion.converter import Converter
from udom.errors import UdomError
from udom.home import restrict_home, restrict_tree
from udom.sources.arxiv.bulk import BulkPaper
from udom.sources.arxiv.listing import ArxivQuery, fetch_latest_versions, search_arxiv
from udom.sources.bundle import BadInput, BatchAbortedError, replace_surrogates
from udom.sources.inputs import Input, InputResolver, Origin
from udom.sources.links import PdfLink, redact_url
from udom.sources.lists import ListFile, read_list
from udom.sources.lists.uploads import extract_lists
from udom.sources.local.locations import LocalPaper
from udom.sources.origin import format_origin
from udom.sources.uploads import Upload, UploadedPaper, iter_uploaded_papers, store_uploads
from udom.store import Filters, Store
from udom.store.naming import parse_origin
from udom.text.identifiers.arxiv import ArxivId, parse_arxiv_id
from udom.text.identifiers.parser import parse_identifier

BatchInput = Input | Upload | ListFile | ArxivQuery

_MAX_SHOWN_INPUT_LENGTH = 200  # characters of a rejected input


def get_uploads_directory(home: Path, tenant: str) -> Path:
    return home / "uploads" / tenant


def resolve_batch_inputs(
    batch_inputs: Iterable[BatchInput], converter: Converter, tenant: str, *, identifiers_only: bool
) -> InputResolver:
    """Expand lists and queries, save uploads, and return the papers of `batch_inputs`.

    With `identifiers_only`, a path or a URL becomes a failed input and is never read.
    """
    inputs: list[Input] = []
    uploads: list[Upload] = []
    for batch_input in batch_inputs:
        if isinstance(batch_input, Upload):
            uploads.append(batch_input)
        else:
            inputs += _expand_input(batch_input, converter, identifiers_only)
    listed_inputs, uploads = extract_lists(uploads)
    inputs += listed_inputs
    if identifiers_only:
        inputs = [_require_identifier(batch_input) for batch_input in inputs]
    for directory in store_uploads(uploads, get_uploads_directory(converter.settings.home, tenant)) if uploads else []:
        restrict_tree(directory)
        restrict_home(converter.settings.home)  # the first upload creates directories in it
        inputs += iter_uploaded_papers(directory, converter.resolve_inputs)
    return converter.resolve_inputs(inputs)


def fetch_newest_versions(corpus: str, store: Store, converter: Converter) -> list[ArxivId | BadInput]:
    """Return the newest arXiv version of each paper in `corpus` that came from arXiv.

    A local file that is only named like an arXiv paper is ignored.
    """
    ids = [
        paper.id
        for paper in store.list_papers(Filters(corpus=corpus))
        if parse_arxiv_id(paper.id) == ArxivId(paper.id)
        and (paper.version or parse_origin(paper.origin).get("kind") in ("arxiv", "bulk"))
    ]
    return list(fetch_latest_versions(ids, converter.get_http_client(), converter.get_arxiv_hosts()))


def _expand_input(
    batch_input: Input | ListFile | ArxivQuery, converter: Converter, identifiers_only: bool
) -> Iterator[Input]:
    """Yield the entries of a list file, the results of an arXiv query, or else the input itself."""
    try:
        if isinstance(batch_input, ListFile):
            yield from read_list(
                batch_input.content, batch_input.name, None if identifiers_only else batch_input.base_directory
            )
        elif isinstance(batch_input, ArxivQuery):
            yield from search_arxiv(batch_input, converter.get_http_client(), converter.get_arxiv_hosts())
        else:
            yield batch_input
    except BatchAbortedError:
        raise
    except UdomError as error:
        raise UsageError(str(error)) from None


def _require_identifier(paper_input: Input) -> Origin:
    """Return `paper_input` as an origin, or a `BadInput` if it is a path or a URL.

    Neither the file system nor a host is accessed, so the result reveals nothing about them.
    """
    if isinstance(paper_input, str | os.PathLike):
        text = os.fspath(paper_input)
        return parse_identifier(text) or BadInput(
            replace_surrogates(redact_url(text[:_MAX_SHOWN_INPUT_LENGTH])),
            "only paper identifiers are accepted here, not paths or URLs",
        )
    if isinstance(paper_input, LocalPaper | PdfLink | BulkPaper) and not isinstance(paper_input, UploadedPaper):
        name = format_origin(paper_input) if isinstance(paper_input, PdfLink) else replace_surrogates(paper_input.name)
        return BadInput(name, "it came from a path or a link, which only the command line and Python may read")
    return paper_input
