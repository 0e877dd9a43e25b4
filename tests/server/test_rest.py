import io

import pytest
from PIL import Image

from udom.model import Document

PAPER, DOI = "hep-th/9901001", "10.1000/a;b#c"


@pytest.fixture
def client(library, populate_library, connect):
    return connect(populate_library(library))


def test_papers_are_read_by_ids_with_slashes(client, library, sample):
    def get_route(route, **parameters):
        return client.get(f"/api/{route}", params=parameters).raise_for_status()

    assert [get_route("paper", paper=name).json()["name"] for name in (PAPER, f"{PAPER}v1", DOI)] == [
        f"{PAPER}v2",
        f"{PAPER}v1",
        DOI,
    ]
    assert Document.model_validate_json(get_route("document", paper=DOI).content) == library.document(DOI)
    assert get_route("component", paper=DOI, component="Eq. (2)").json()["component"]["id"] == "eq:2"
    assert "\\frac{M}{12" in get_route("read", paper=DOI, component="eq:2").json()["text"]
    assert get_route("export", paper=DOI).text.startswith("# Two Speeds")
    assert get_route("pdf", paper=DOI).content == (sample / "paper.pdf").read_bytes()
    size = get_route("pages", paper=DOI).json()["pages"][0]
    page = Image.open(io.BytesIO(get_route("page", paper=DOI, page=1, scale=0.5).content))
    assert page.size == pytest.approx((size["width"] / 2, size["height"] / 2), abs=1)
    crop = Image.open(io.BytesIO(get_route("image", paper=DOI, component="eq:1").content))
    assert crop.width > 3 * crop.height
    assert [item["paper"] for item in get_route("citing", paper=PAPER).json()["citing"]] == [DOI]
    result = get_route("search", query="aliasing", type="footnote", paper=DOI, author="").json()
    assert ([hit["component"] for hit in result["items"]], result["mode"]) == (["fn:1"], "words")


def test_pagination_returns_each_item_once(client):
    for route, cursor, parameters in (
        ("papers", "offset", {"all_versions": True}),
        ("reviews", "offset", {}),
        ("search", "offset", {"query": "periodic"}),
        ("audit", "after", {}),
    ):
        full_page = client.get(f"/api/{route}", params=parameters | {"limit": 100}).json()
        items, cursor_value = [], 0
        while cursor_value is not None:
            page = client.get(f"/api/{route}", params=parameters | {"limit": 2, cursor: cursor_value}).json()
            assert 0 < len(page["items"]) <= 2
            items, cursor_value = items + page["items"], page[f"next_{cursor}"]
        assert len(items) > 2
        assert items == full_page["items"]


def test_stored_files_cannot_run_scripts(client):
    cases = [
        ("file", {"path": "figures/drawn.svg"}, "image/svg+xml"),
        ("file", {"path": "figures/page.html"}, "application/octet-stream"),
        ("pdf", {}, "application/pdf"),
    ]
    for route, parameters, content_type in cases:
        headers = client.get(f"/api/{route}", params={"paper": DOI} | parameters).headers
        assert (headers["Content-Type"], headers["X-Content-Type-Options"]) == (content_type, "nosniff")
        assert {"default-src 'none'", "sandbox"} <= set(headers["Content-Security-Policy"].split("; "))
        assert headers["Content-Disposition"].startswith("attachment;")


def test_file_route_does_not_read_disk_paths(client, library):
    for path in (str(library.settings.store_location), "../udom.db", "figures/../../udom.db"):
        assert client.get("/api/file", params={"paper": DOI, "path": path}).status_code == 404


def test_matching_etag_returns_304(client):
    etag = client.get("/api/document", params={"paper": f"{PAPER}v1"}).headers["ETag"]
    responses = [
        client.get("/api/document", params={"paper": name}, headers={"If-None-Match": etag})
        for name in (f"{PAPER}v1", PAPER)
    ]
    assert [response.status_code for response in responses] == [304, 200]


def test_invalid_delete_parameter_removes_nothing(client, library):
    for invalid_parameter in ({"corpos": "trapezoidal"}, {"corpus": ""}):
        assert client.delete("/api/paper", params={"paper": DOI} | invalid_parameter).status_code == 422
    client.delete("/api/paper", params={"paper": DOI, "corpus": "trapezoidal"}).raise_for_status()
    assert client.get("/api/corpora").json()["items"] == [{"name": "trapezoidal", "papers": 1}]
    assert client.delete("/api/paper", params={"paper": DOI}).json() == {"removed": [DOI]}
    assert [paper.paper for paper in library.papers()] == [PAPER]


def test_reviews_can_be_accepted_and_rejected(client, library):
    assert client.get("/api/reviews/causes").json()["items"][0]["papers"] == 3
    client.post("/api/reviews/reject", json={"papers": [DOI], "note": "Not ours."}).raise_for_status()
    client.post("/api/reviews/accept", json={"cause": "low_coverage"}).raise_for_status()
    decided = client.get("/api/reviews?status=all").json()["items"]
    assert [(item["status"], item["note"]) for item in decided] == [("rejected", "Not ours."), *[("accepted", "")] * 2]
    assert [paper.paper for paper in library.papers()] == [PAPER]
