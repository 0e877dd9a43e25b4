import json

import pytest
from support.store import execute_sql, make_paper_write, put_papers

from udom.cli import app


@pytest.fixture
def udom(capfd):
    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            app([str(argument) for argument in arguments], prog_name="udom")
        return end.value.code, *capfd.readouterr()

    return run


def test_corpus_is_exported_and_imported_by_another_tenant(udom, populated_store, tmp_path):
    file = tmp_path / "plants.zip"
    assert udom("tenant", "create", "lab")[0] == 0
    assert udom("tenant", "create", "lab") == (1, "", "error: the tenant 'lab' exists already\n")
    assert udom("corpus", "list")[1] == "CORPUS  PAPERS\nplants  2\n"
    assert udom("corpus", "list", "--tenant", "lab", "--json")[1] == "[]\n"
    assert udom("corpus", "export", "plants", file, "--tenant", "lab")[0] == 1
    assert udom("remove", "moss", "--tenant", "lab")[0] == 1
    assert udom("corpus", "export", "plants", file)[0] == 0
    assert udom("corpus", "export", "plants", file)[0] == 2
    put_papers(populated_store.get_tenant_view("lab"), make_paper_write("fern", None, "Our own."))
    status, output, messages = udom("corpus", "import", file, "--tenant", "lab", "--json")
    assert (status, json.loads(output)["kept"]) == (1, ["fern"]) and "--replace" in messages
    assert udom("corpus", "import", file, "--tenant", "lab", "--replace")[0] == 0
    usages = json.loads(udom("tenant", "list", "--json")[1])
    assert [(usage["tenant"], usage["documents"]) for usage in usages] == [("default", 2), ("lab", 2)]


def test_remove_commands_delete_papers_and_corpora(udom, populated_store):
    put_papers(populated_store, make_paper_write("moss", 2))
    assert udom("corpus", "add", "mine", "moss", "fern")[0] == 0
    assert udom("remove", "fern", "--corpus", "mine") == (0, "", "removed fern from mine\n")
    status, _, messages = udom("remove", "nothing", "MOSS")
    assert status == 1 and messages.splitlines()[1] == "removed mossv2, mossv1"
    assert udom("corpus", "remove", "plants")[0] == 0
    assert populated_store.list_corpora() == [] and [paper.id for paper in populated_store.list_papers()] == ["fern"]


def test_verify_checks_the_whole_store_unless_a_tenant_is_named(udom, populated_store, location, monkeypatch):
    assert udom("verify") == (0, "2 documents, 10 components, 3 files, 2 audit events: no errors\n", "")
    populated_store.create_tenant("lab")
    put_papers(populated_store.get_tenant_view("lab"), make_paper_write("lichen", None, "Crusts."))
    execute_sql(location, "UPDATE udom_components SET body = replace(body, 'Crusts', 'Crustx')")
    status, output, _ = udom("verify")
    assert status == 1 and output.startswith("tenant lab: hash mismatch in component sec:1:p1 of lichen")
    assert udom("verify", "--tenant", "default")[0] == 0
    monkeypatch.setenv("UDOM_TENANT", "lab")
    assert json.loads(udom("verify", "--json")[1])["papers"] == 1
