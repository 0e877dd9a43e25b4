import asyncio
import base64
import functools
import io
import json
import os
import sys
import threading

import httpx
import pytest
from mcp import Client, MCPError, StdioServerParameters
from PIL import Image
from support.file_factories import make_simple_pdf
from support.server import connect_mcp_client, run_server

from udom import Library
from udom.model import content_hash
from udom.store import PaperWrite

pytestmark = pytest.mark.anyio

PAPER = "hep-th/9901001"


async def call_tool(client, tool, **arguments):
    """Call `tool`, assert success, and return its structured content.

    The client validates the result against the tool's output schema.
    """
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def get_tool_error(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def assert_unknown_tool_is_a_protocol_error(client):
    with pytest.raises(MCPError, match="no tool 'fetch'; choose from add_paper") as raised:
        await client.call_tool("fetch", {})
    assert raised.value.code == -32602


async def assert_add_read_and_image_work(client, paper_input):
    paper = (await call_tool(client, "add_paper", paper=paper_input))["paper"]
    equation = await call_tool(client, "read", paper=paper, component="eq:1")
    assert (equation["component"], equation["page"], equation["grade"]) == ("eq:1", 1, "A")
    assert "\\frac{f(0)+f(1)}{2}" in equation["text"].replace(" ", "")
    result = await client.call_tool("image", {"paper": paper, "component": "eq:1"})
    metadata, image_content = result.structured_content, result.content[1]
    crop = Image.open(io.BytesIO(base64.b64decode(image_content.data)))
    assert (crop.size, Image.MIME[crop.format], metadata["page"]) == (
        (metadata["width"], metadata["height"]),
        image_content.mime_type,
        1,
    )
    assert crop.width > 3 * crop.height
    assert crop.convert("L").getextrema() == (0, 255)


async def test_tools_work_over_stdio(library, sample):
    arguments = ["-m", "udom", "mcp", "--home", str(library.settings.home)]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))) as client:
        await assert_unknown_tool_is_a_protocol_error(client)
        await assert_add_read_and_image_work(client, str(sample))
    assert [paper.paper for paper in library.papers()] == ["sample"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_tools_work_over_http(arxiv, library, mode):
    _, key = library.store.create_api_key()
    with run_server(library, require_keys=True) as url:
        async with connect_mcp_client(url, key, mode=mode) as client:
            await assert_unknown_tool_is_a_protocol_error(client)
            await assert_add_read_and_image_work(client, "arXiv:2401.00001")


async def test_paths_and_urls_are_rejected_over_http(host, library, sample):
    host.set_responses("/a.pdf", make_simple_pdf())
    with run_server(library) as url:
        async with connect_mcp_client(url) as client:
            for paper_input in (str(sample), f"{host.url}/a.pdf"):
                assert "not paths or URLs" in await get_tool_error(client, "add_paper", paper=paper_input)
    assert (host.requested_paths, library.papers()) == ([], [])


async def test_results_paginate_and_errors_suggest_next_step(library, populate_library):
    with run_server(populate_library(library)) as url:
        async with connect_mcp_client(url) as client:
            for tool in (await client.list_tools()).tools:
                assert tool.description
                assert tool.output_schema["properties"]
            first = await call_tool(client, "list_papers", limit=1, author="")
            second = await call_tool(client, "list_papers", limit=1, offset=first["next"])
            assert (first["corpora"], second["papers"][0]["paper"], "next" in second) == (["trapezoidal"], PAPER, False)
            (hit,) = (await call_tool(client, "search", query="aliasing", paper=PAPER, types=["footnote"]))["hits"]
            assert (hit["version"], hit["component"], hit["grade"]) == (2, "fn:1", "A")
            assert "list_papers" in (await call_tool(client, "search", query="zebra"))["note"]
            assert (await call_tool(client, "image", paper=PAPER, component="page 2"))["page"] == 2

            assert "it takes paper, component" in await get_tool_error(client, "read", paper=PAPER, section="2")
            assert await get_tool_error(client, "table", paper=PAPER) == "component: Field required"
            assert "eq:1" in await get_tool_error(client, "read", paper=PAPER, component="Eq. (99)")


async def test_image_tool_rejects_svg(library, populate_library):
    document = populate_library(library).document(PAPER).model_copy(update={"id": "drawn"})
    figure = next(component for component in document.components if component.id == "fig:1")
    figure.images = ["figures/a.svg"]
    figure.hash = content_hash(figure)
    with library.store.open_writer() as writer:
        writer.put_paper(PaperWrite(document, {"figures/a.svg": b"<svg/>"}))
    with run_server(library) as url:
        async with connect_mcp_client(url) as client:
            assert "only as SVG" in await get_tool_error(client, "image", paper="drawn", component="fig:1")


async def test_cpu_intensive_calls_queue_without_blocking_small_reads(library, populate_library, monkeypatch):
    started_calls, resume_event, outline = [], threading.Event(), Library.outline

    @functools.wraps(outline)
    def block_outline_call(*arguments, **options):
        started_calls.append(True)
        resume_event.wait(60)
        return outline(*arguments, **options)

    monkeypatch.setattr(Library, "outline", block_outline_call)
    with run_server(populate_library(library)) as url:
        async with connect_mcp_client(url) as client, httpx.AsyncClient(base_url=url, timeout=120) as rest_client:
            tools = asyncio.gather(*(call_tool(client, "outline", paper=PAPER) for _ in range(3)))
            routes = asyncio.gather(*(rest_client.get("/api/outline", params={"paper": PAPER}) for _ in range(3)))
            while len(started_calls) < 2 and not (tools.done() or routes.done()):
                await asyncio.sleep(0.01)
            for _ in range(5):
                await call_tool(client, "read", paper=PAPER, component="eq:1")
            concurrent_count = len(started_calls)
            resume_event.set()
            await tools
            assert (concurrent_count, [response.status_code for response in await routes], len(started_calls)) == (
                2,
                [200] * 3,
                6,
            )


async def test_lookup_accepts_the_same_id_formats_as_add_paper(library, populate_library):
    pasted = f"doi: https://doi.org/10.48550/arXiv.{PAPER}"
    with run_server(populate_library(library)) as url:
        async with connect_mcp_client(url) as client:
            assert (await call_tool(client, "read", paper=pasted, component="eq:1"))["paper"] == PAPER
            cited = await call_tool(client, "cited_by", paper=pasted)
            assert (cited["paper"], cited["total"]) == (PAPER, 1)
