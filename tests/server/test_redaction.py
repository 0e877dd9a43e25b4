import json

import pytest
from support.file_factories import SAMPLE_TEXT, make_html, write_files
from support.server import wait_for_batch

from udom.server.errors import to_api_error
from udom.server.redaction import redact_message, redact_record
from udom.store import CorruptionError


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("cannot write to /srv/udom/runs/run-1: No space", "cannot write to run-1: No space"),
        ("the store /home/Ann Lee/my data/udom.db is damaged", "the store udom.db is damaged"),
        ("/a/b.pdf is part of /c/d.tex; use and/or", "b.pdf is part of d.tex; use and/or"),
        ("No such file: '../private/a.pdf'", "No such file: 'a.pdf'"),
        (r"cannot read C:\Users\ann\a.pdf", "cannot read a.pdf"),
    ],
)
def test_paths_in_messages_keep_only_their_last_component(message, expected):
    assert redact_message(message) == expected


@pytest.mark.parametrize("text", ["10.1000/a/b", "hep-th/9901001", "see https://x.org/a/b.pdf", "1 / 2 and 3/4"])
def test_identifiers_and_urls_are_not_paths(text):
    assert redact_record({"input": text}) == {"input": text}


def test_library_errors_are_redacted():
    assert to_api_error(CorruptionError("/srv/udom/udom.db is damaged")).error_info.message == "udom.db is damaged"


def test_network_clients_see_no_server_path(library, connect, tmp_path):
    directory = write_files(
        tmp_path / "classified, top: secret", {"moss.html": make_html(SAMPLE_TEXT), "broken.pdf": b"%PDF-1.4 x"}
    )
    run = library.ingest(*(directory / name for name in ("moss.html", "broken.pdf", "missing.pdf"))).id
    assert any("classified" in json.dumps(event.details) for event in library.audit())
    client = connect(library)
    upload = wait_for_batch(
        client, client.post("/api/uploads", files={"files": ("fern.html", make_html(SAMPLE_TEXT, "Ferns"))})
    )
    routes = ["audit", "batches", f"batches/{run}", f"batches/{run}/items", "reviews", "reviews/causes"]
    responses = {route: client.get(f"/api/{route}").raise_for_status() for route in routes}
    for text in [json.dumps(upload), *(response.text for response in responses.values())]:
        assert "classified" not in text and tmp_path.name not in text
    inputs = {item["input"] for item in responses[f"batches/{run}/items"].json()["items"]}
    assert inputs == {"moss.html", "broken.pdf", "missing.pdf"}
