import functools
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from support.arxiv_responses import build_feed
from support.file_factories import make_tar, read_files
from support.server import build_auth_headers, run_server

import udom
from udom.model import Reference, content_hash
from udom.store import PaperWrite

SAMPLE = Path(__file__).parents[2] / "examples" / "sample"
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>window.ran = true</script></svg>'


@functools.cache
def convert_sample(output_directory):
    return udom.convert(SAMPLE, output_directory), read_files(output_directory / "sample")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def sample():
    return SAMPLE


@pytest.fixture
def arxiv(host):
    """The stub server, serving the sample paper as 2401.00001v1."""
    host.set_responses("/api/query", build_feed("2401.00001v1"))
    host.set_responses("/pdf/2401.00001v1", (SAMPLE / "paper.pdf").read_bytes())
    host.set_responses("/src/2401.00001v1", make_tar(read_files(SAMPLE / "source")))
    return host


@pytest.fixture
def library(tmp_path, host, monkeypatch):
    """An empty library that sends all its requests to the stub server."""
    monkeypatch.setenv("UDOM_PUBLISHERS_URL", host.url)
    with udom.Library(home=tmp_path / "home") as open_library:
        yield open_library


@pytest.fixture
def populate_library(tmp_path_factory):
    """A function that stores the sample in a library: as hep-th/9901001 v1 and v2, and as a DOI that cites it."""

    def store_samples(library):
        document, written = convert_sample(tmp_path_factory.getbasetemp() / "served")
        files = {path: data for path, data in written.items() if path.startswith("figures/")}
        files |= {"figures/drawn.svg": SVG, "figures/page.html": b"<script>window.ran = true</script>"}
        with library.store.open_writer() as writer:
            for paper, version in (("hep-th/9901001", 1), ("hep-th/9901001", 2), ("10.1000/a;b#c", None)):
                copy = document.model_copy(update={"id": paper, "version": version}, deep=True)
                if version is None:
                    reference = next(component for component in copy.components if isinstance(component, Reference))
                    reference.arxiv_id = "hep-th/9901001"
                    reference.hash = content_hash(reference)
                causes = {"low_coverage": "The trapezoidal rule is cut short."}
                entry = PaperWrite(copy, files, (SAMPLE / "paper.pdf").read_bytes(), causes=causes)
                writer.put_paper(entry, corpus="trapezoidal")
        return library

    return store_samples


@pytest.fixture
def connect():
    """A function `connect(library, key, **limits)` that starts a server and returns an HTTP client for it."""
    with ExitStack() as stack:

        def start_server(library, key=None, **limits):
            url = stack.enter_context(run_server(library, **limits))
            return stack.enter_context(httpx.Client(base_url=url, headers=build_auth_headers(key), timeout=120))

        yield start_server
