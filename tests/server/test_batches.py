import threading
import time

from support.file_factories import OTHER_TEXT, make_simple_pdf, make_tex, read_files
from support.server import wait_for_batch

from udom.ingest.paper_ingester import PaperIngester


def get_batch_items(client, report):
    return client.get(f"/api/batches/{report['id']}/items").json()["items"]


def test_batch_of_ids_runs_and_reports_each_item(arxiv, library, connect):
    client = connect(library)
    report = wait_for_batch(
        client, client.post("/api/batches", json={"papers": ["2401.00001", "typo"], "corpus": "rules"})
    )
    assert (report["status"], report["stopped_by"], report["done"], report["total"]) == ("finished", None, 2, 2)
    assert [(item["input"], item["fate"]) for item in get_batch_items(client, report)] == [
        ("typo", "failed"),
        ("2401.00001", "stored"),
    ]
    assert client.get("/api/batches").json() == {"items": [report], "next_offset": None}
    assert [paper["name"] for paper in client.get("/api/papers?corpus=rules").json()["items"]] == ["2401.00001v1"]


def test_uploaded_directory_is_one_paper_and_can_be_rerun(library, connect, sample):
    client = connect(library)
    files = [("files", (f"rule/{name}", data)) for name, data in read_files(sample).items()]
    report = wait_for_batch(client, client.post("/api/uploads", files=files, data={"corpus": "mine"}))
    ((item,), paper) = get_batch_items(client, report), library.paper("rule")
    assert (item["fate"], sorted(paper.sources), report["corpus"]) == ("stored", ["html", "latex", "pdf"], "mine")
    assert str(library.settings.home) not in str(item)
    rerun_report = wait_for_batch(client, client.post("/api/reviews/rerun", json={"papers": ["rule"]}))
    assert (rerun_report["failures"], rerun_report["done"]) == ([], 1)


def test_upload_is_confined_to_its_directory(library, connect, tmp_path):
    client = connect(library)
    (tmp_path / "private.tex").write_text("Confidential words.")
    tex_with_inputs = make_tex(f"{OTHER_TEXT} \\input{{{tmp_path}/private}} \\input{{{'../' * 4}private}}")
    for name, content in (
        (f"{tmp_path}/a.pdf", make_simple_pdf()),
        ("../../../../../b.pdf", make_simple_pdf()),
        ("c.tex", tex_with_inputs),
    ):
        wait_for_batch(client, client.post("/api/uploads", files={"files": (name, content)}))
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["home", "private.tex"]
    text = library.export("c").text
    assert "Moss growth" in text
    assert "Confidential" not in text


def test_paths_and_urls_are_rejected(host, library, connect, tmp_path):
    link, path = f"{host.url}/linked.pdf", tmp_path / "local.pdf"
    host.set_responses("/linked.pdf", make_simple_pdf())
    path.write_bytes(make_simple_pdf(OTHER_TEXT))
    client = connect(library)
    inputs = [link, str(path), path.as_uri(), str(tmp_path / "absent.pdf"), ".", "~"]
    report = wait_for_batch(client, client.post("/api/batches", json={"papers": inputs}))
    assert (report["papers"]["failed"], len({item["message"] for item in report["failures"]})) == (len(inputs), 1)
    for item in inputs:
        assert client.post("/api/reviews/rerun", json={"papers": [item]}).status_code == 404
    assert host.requested_paths == []

    assert library.ingest(link, path).papers["stored"] == 2
    report = wait_for_batch(client, client.post("/api/reviews/rerun", json={"papers": ["linked", "local"]}))
    assert (report["papers"]["failed"], host.requested_paths) == (2, ["/linked.pdf"])


def test_concurrent_batches_are_limited(host, library, connect, monkeypatch):
    resume_event, original_method = threading.Event(), PaperIngester.ingest_paper
    monkeypatch.setattr(
        PaperIngester, "ingest_paper", lambda *arguments: resume_event.wait(120) and original_method(*arguments)
    )
    client = connect(library, max_batches_per_tenant=1)

    def submit_batch(**fields):
        return client.post("/api/batches", json={"papers": ["2401.00001"], **fields})

    assert submit_batch(corpus="").status_code == 400  # This must release its slot.
    first = submit_batch()
    rejected_responses = [
        submit_batch(),
        client.post("/api/uploads", files={"files": ("a.pdf", make_simple_pdf())}),
        client.post("/api/reviews/rerun", json={"cause": "any"}),
    ]
    resume_event.set()
    assert [(response.json()["error"]["code"], response.headers["Retry-After"]) for response in rejected_responses] == [
        ("busy", "2")
    ] * 3
    wait_for_batch(client, first)
    deadline = time.monotonic() + 60
    while (response := submit_batch()).status_code == 429:
        assert time.monotonic() < deadline
    wait_for_batch(client, response)
