"""Repeated filters and papers with no year, in Python, the CLI, REST and MCP."""

import json

import pytest
import typer
from support.server import connect_mcp_client, run_server
from support.store import make_paper_write, put_papers

import udom
from udom.cli import app

NOTE = "The year filter hid 2 papers with no year."


@pytest.fixture
def library(location):
    with udom.Library() as library:
        put_papers(
            library.store,
            make_paper_write("a", 1),
            make_paper_write("a", 2),
            make_paper_write("b", published="2020"),
            corpus="first",
        )
        put_papers(
            library.store,
            make_paper_write("a", 3),
            make_paper_write("c", grade="B"),
            make_paper_write("d", published="1990"),
        )
        yield library


@pytest.fixture
def run_command(library, capfd):
    def run(line):
        with pytest.raises(SystemExit) as exit_info:
            typer.main.get_command(app).main(line.split(), "udom")
        return exit_info.value.code, *capfd.readouterr()

    return run


def test_filters_in_python_api(library):
    def list_versions(**filters):
        return [(paper.paper, paper.version) for paper in library.papers(**filters)]

    assert list_versions(paper=["a", "c"]) == [("a", 3), ("c", None)]
    assert list_versions(paper=["a", "c"], corpus="first") == [("a", 2)]
    assert list_versions(paper=["av1", "a"]) == [("a", 1), ("a", 3)]
    assert list_versions(paper=[]) == []
    with pytest.raises(udom.UdomError, match="no paper 'z'"):
        library.search("moss", paper=["z", "a"])

    assert library.papers(year=2020).note == library.search("moss", mode="words", year=2020).note == NOTE
    assert library.papers(year=2020, grade="B").undated_count == 1
    assert library.papers(year=2020, all_versions=True).undated_count == 4
    assert library.papers().note is library.papers(year=2020, paper="d").note is None


def test_filters_in_cli(run_command):
    _, output, _ = run_command("search moss --paper a --paper c --json")
    assert {hit["paper"] for hit in json.loads(output)} == {"a", "c"}
    for line in ("list --year 2020", "list --year 1800", "list --year 2020 --json", "search moss --year 2020-"):
        assert NOTE in run_command(line)[2]
    for line in ("list --year 2020 --year=1990", "search moss -n 1 --limit 2", "remove a --corpus x --corpus first"):
        status, output, errors = run_command(line)
        assert (status, output) == (2, "") and "takes one value, but was given 2 times" in errors


def test_filters_in_rest(library, connect):
    client = connect(library)
    assert {hit["paper"] for hit in client.get("/api/search?query=moss&paper=a&paper=c").json()["items"]} == {"a", "c"}
    assert [paper["name"] for paper in client.get("/api/papers?paper=a&paper=c").json()["items"]] == ["av3", "c"]
    assert len(client.get("/api/papers?paper=").json()["items"]) == 4
    for path in ("papers?year_from=2000", "search?query=moss&mode=words&year_to=2000"):
        page = client.get(f"/api/{path}").json()
        assert (len(page["items"]), page["undated_count"], page["note"]) == (1, 2, NOTE)
    for method, path in (("GET", "papers?grade=A&grade=B"), ("DELETE", "paper?paper=a&paper=b")):
        response = client.request(method, f"/api/{path}")
        assert response.status_code == 422 and "takes one value" in response.json()["error"]["message"]
    assert library.store.count_papers() == 4


@pytest.mark.anyio
async def test_filters_in_mcp(library):
    with run_server(library) as url:
        async with connect_mcp_client(url) as client:
            result = await client.call_tool("search", {"query": "moss", "paper": ["a", "c"]})
            assert set(result.structured_content["titles"]) == {"a", "c"}
            for name, arguments in (("search", {"query": "moss"}), ("list_papers", {})):
                result = await client.call_tool(name, arguments | {"year_from": 2000})
                assert NOTE in result.structured_content["note"]
