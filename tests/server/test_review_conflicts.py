import re

import pytest
import typer
from support.store import make_paper_write, put_papers

from udom.cli import app


@pytest.fixture(autouse=True)
def queue_paper(library):
    put_papers(library.store, make_paper_write("moss", causes={"text_lost": "half"}))


def test_rest_answers_a_stale_rejection_with_409(library, connect):
    client = connect(library)
    (review,) = client.get("/api/reviews").json()["items"]
    client.post("/api/reviews/accept", json={"papers": ["moss"], "if_match": review["etag"]}).raise_for_status()
    for precondition in ({}, {"if_match": [review["etag"]]}):
        response = client.post("/api/reviews/reject", json={"papers": ["moss"]} | precondition)
        assert (response.status_code, response.json()["error"]["code"]) == (409, "conflict")
    assert library.store.count_papers() == 1


def test_the_cli_rejects_an_accepted_paper_only_with_its_etag(library, capfd):
    def run_command(line):
        with pytest.raises(SystemExit) as exit_info:
            typer.main.get_command(app).main(line.split(), "udom")
        return exit_info.value.code, *capfd.readouterr()

    library.reviews.accept("moss")
    status, _, errors = run_command("review reject moss")
    assert status == 1 and "moss is already accepted" in errors and library.store.count_papers() == 1
    etag = re.search(r"[0-9a-f]{16}", run_command("review list --status accepted")[1])[0]
    assert run_command(f"review reject moss --if-match {etag}")[0] == 0 and library.store.count_papers() == 0
