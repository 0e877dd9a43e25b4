from support.file_factories import make_simple_pdf
from support.server import wait_for_batch

from udom.sources.lists import ListFile


def test_uploaded_list_requests_ids_but_no_file_or_link(arxiv, host, library, connect, tmp_path):
    (path := tmp_path / "private.pdf").write_bytes(make_simple_pdf())
    host.set_responses("/linked.pdf", make_simple_pdf())
    content = f"""@misc{{a, eprint={{2401.00001}}, abstract={{Unlike arXiv:2403.00001}}, file={{{path}}}}}
    @misc{{b, file={{{path}}}}}
    @misc{{c, url={{{host.url}/linked.pdf}}}}"""
    client = connect(library)
    report = wait_for_batch(client, client.post("/api/uploads", files={"files": ("library.bib", content.encode())}))
    assert [(item.input, item.status) for item in library.batches.list_items(report["id"])] == [
        ("2401.00001", "stored"),
        ("library.bib, entry b", "failed"),
        (f"{host.url}/linked.pdf", "failed"),
    ]
    assert not [request for request in host.requested_paths if "2403" in request or "linked" in request]


def test_attached_file_needs_no_request(host, library, tmp_path):
    (tmp_path / "moss.pdf").write_bytes(make_simple_pdf())
    (path := tmp_path / "library.ris").write_text("TY  - JOUR\nDO  - 10.48550/arXiv.2401.00001\nL1  - moss.pdf\nER  -")
    report = library.ingest(ListFile.at(path))
    assert [item.status for item in library.batches.list_items(report.id)] == ["stored"]
    assert not host.requested_paths
