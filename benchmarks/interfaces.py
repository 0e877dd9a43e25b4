"""Time every tool through Python, REST, MCP and the command line. See docs/performance.md.

    python benchmarks/interfaces.py HOME [--large HOME]

HOME has real papers, and is only read. A short one, the longest, and the longest repeated ten times are copied, each in
two versions, to a new store, or to the store of synthetic papers that --large names, from which they are removed again.
"""

import argparse
import gc
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from rest import run_server, sum_rss_megabytes
from speed import UDOM_COMMAND, measure_command

import udom
from udom.model import Figure, content_hash
from udom.store import PaperWrite
from udom.writers.sentences import split_sentences

ROUND_COUNT = 3


class ToolRequest(NamedTuple):
    """One tool call, in the form that each interface takes."""

    method: str
    route: str
    mcp_tool: str | None
    cli_arguments: list[str]
    arguments: dict


def measure_median_ms(call: Callable[[], object]) -> float:
    """Return the median duration of `call` in milliseconds, after one warm-up call."""
    durations = []
    for _ in range(ROUND_COUNT + 1):
        start = time.perf_counter()
        call()
        durations.append(1000 * (time.perf_counter() - start))
    return statistics.median(durations[1:])


def repeat_components(document, repeat_count):
    """Return `document` with its components repeated `repeat_count` times.

    Each copy has unique ids, and a word that distinguishes its paragraphs.
    """
    components = list(document.components)
    for copy_index in range(1, repeat_count):
        for component in document.components:
            text = component.text + f" copy{copy_index}" * (component.type == "paragraph")
            components.append(component.model_copy(update={"id": f"{component.id}-c{copy_index}", "text": text}))
    return document.model_copy(update={"components": components})


def build_revision(document):
    """Return `document` with a sentence added to every tenth paragraph, and every fiftieth component removed."""
    components = [component.model_copy() for index, component in enumerate(document.components) if index % 50 != 49]
    for component in [component for component in components if component.type == "paragraph"][::10]:
        component.text += " This is new."
        component.hash = content_hash(component)
    return document.model_copy(update={"components": components})


def iter_tool_requests(name: str, document: udom.Document, temporary_directory: Path) -> Iterator[ToolRequest]:
    """Yield one request for each tool, on the stored paper `name`."""
    last_by_type = {component.type: component for component in document.components}
    quote, version_names = max(split_sentences(last_by_type["paragraph"]), key=len), [f"{name}v1", name]
    cited_title = next(
        component.title for component in document.components if getattr(component, "year", 0) and component.title
    )
    equation, table = ({"paper": name, "component": last_by_type[kind].id} for kind in ("equation", "table"))
    yield ToolRequest("papers", "papers", "list_papers", ["list", "--limit", "50"], {"limit": 50})
    yield ToolRequest("search", "search", "search", ["search", quote], {"query": quote})
    yield ToolRequest("outline", "outline", "outline", ["outline", name], {"paper": name})
    yield ToolRequest("read", "read", "read", ["show", *equation.values()], equation)
    yield ToolRequest("context", "context", "context", ["context", *equation.values()], equation)
    yield ToolRequest("table", "table", "table", ["table", *table.values()], table)
    yield ToolRequest(
        "image", "image", "image", ["image", *equation.values(), "-o", str(temporary_directory / "crop.png")], equation
    )
    yield ToolRequest("find_quote", "quote", "find_quote", ["quote", quote, name], {"quote": quote, "paper": name})
    yield ToolRequest("cited_by", "citing", "cited_by", ["cited-by", cited_title], {"paper": cited_title})
    yield ToolRequest("compare", "compare", "compare", ["compare", *version_names], {"papers": version_names})
    yield ToolRequest("diff", "diff", "diff", ["diff", name], {"paper": name})
    yield ToolRequest(
        "export", "export", None, ["export", name, "--format", "chunks"], {"paper": name, "format": "chunks"}
    )


def copy_papers(source: udom.Library, library: udom.Library) -> dict[str, udom.Document]:
    """Copy a short, the longest and a tenfold paper from `source` to `library`, each in two versions."""
    candidates = [(paper.name, source.document(paper.name)) for paper in source.store.list_papers() if paper.has_pdf]
    candidates = [
        candidate
        for candidate in candidates
        if {"table", "equation", "reference"} <= {component.type for component in candidate[1].components}
    ]
    candidates.sort(key=lambda candidate: sum(len(component.text) for component in candidate[1].components))
    copies = {}
    for size_name, (name, document), repeat_count in (
        ("short", candidates[0], 1),
        ("longest", candidates[-1], 1),
        ("tenfold", candidates[-1], 10),
    ):
        paths = {
            path for component in document.components if isinstance(component, Figure) for path in component.images
        }
        files = {path: source.store.load_file(name, path) for path in paths}
        copies[size_name] = document = repeat_components(document, repeat_count)
        with library.store.open_writer() as writer:
            for version, version_document in enumerate([build_revision(document), document], 1):
                writer.put_paper(
                    PaperWrite(
                        version_document.model_copy(update={"id": size_name, "version": version}),
                        files,
                        source.store.load_pdf(name),
                    )
                )
    return copies


def measure_interfaces(library: udom.Library, papers: dict[str, udom.Document], temporary_directory: Path) -> None:
    """Print the duration of each tool through each interface, for each of `papers`."""
    home_option = ["--home", str(library.settings.home)]
    with ExitStack() as stack:
        rest_client, server = stack.enter_context(run_server(library))
        portal = stack.enter_context(start_blocking_portal())
        children_before = set(psutil.Process().children())
        stdio = StdioServerParameters(command=UDOM_COMMAND[0], args=[*UDOM_COMMAND[1:], "mcp", *home_option])
        mcp_client = stack.enter_context(portal.wrap_async_context_manager(Client(stdio)))
        mcp_processes = [*set(psutil.Process().children()) - children_before]

        def call_rest(request: ToolRequest) -> None:
            parameters = {"paper" if key == "papers" else key: value for key, value in request.arguments.items()}
            rest_client.get(request.route, params=parameters).raise_for_status()

        def call_mcp(request: ToolRequest) -> None:
            if (result := portal.call(mcp_client.call_tool, request.mcp_tool, request.arguments)).is_error:
                sys.exit(f"{request.mcp_tool}: {result.content}")

        for size_name, document in papers.items():
            load_ms = measure_median_ms(partial(udom.Document.model_validate_json, udom.to_json(document)))
            print(f"\n{size_name}: {len(document.components):,} components, whose JSON loads in {load_ms:.1f} ms")
            print(f"{'milliseconds':12}   Python     REST      MCP  command  CLI MB")
            for request in iter_tool_requests(size_name, document, temporary_directory):
                arguments = {"old": size_name} if request.method == "diff" else request.arguments
                python_ms = measure_median_ms(partial(getattr(library, request.method), **arguments))
                rest_ms = measure_median_ms(partial(call_rest, request))
                mcp_cell = f"{measure_median_ms(partial(call_mcp, request)):9.0f}" if request.mcp_tool else " " * 9
                command_cost = measure_command(*UDOM_COMMAND, *request.cli_arguments, *home_option)
                row = (
                    f"{python_ms:9.0f}{rest_ms:9.0f}{mcp_cell}{1000 * command_cost.seconds:9.0f}"
                    f"{command_cost.peak_megabytes:8.0f}"
                )
                print(f"{request.method:12}{row}", flush=True)
            print(
                f"Memory now: {sum_rss_megabytes([server])} MB for REST, {sum_rss_megabytes(mcp_processes)} MB for MCP"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--large", type=Path, metavar="HOME")
    options = parser.parse_args()
    with (
        udom.Library(home=options.home) as source,
        tempfile.TemporaryDirectory() as temporary_directory,
        udom.Library(home=options.large or temporary_directory) as library,
    ):
        papers = copy_papers(source, library)
        try:
            library.index()  # or the servers would embed while they are timed
            gc.freeze()  # or the documents in memory would slow every garbage collection
            measure_interfaces(library, papers, Path(temporary_directory))
        finally:
            for name in papers:
                library.remove(name)


if __name__ == "__main__":
    main()
