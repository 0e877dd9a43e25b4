import hashlib
import json

import pytest
import typer
from support.arxiv_responses import build_feed
from support.file_factories import SAMPLE_TEXT, make_html, make_simple_pdf, make_tex, read_files, write_files

from udom.cli import app

on_sqlite = pytest.mark.parametrize("location", ["sqlite"], indirect=True)

# These serve until they are stopped, or need NATS. Their own tests keep tenants apart.
SERVICES = {"serve", "mcp", "worker", "cluster"}


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


def iter_commands(command, path=()):
    subcommands = getattr(command, "commands", {})
    if not subcommands:
        yield path, {option for parameter in command.params for option in parameter.opts}
    for name in sorted(subcommands.keys() - SERVICES):
        yield from iter_commands(subcommands[name], (*path, name))


def test_a_second_tenant_sees_and_changes_nothing_through_any_command(host, store, udom, tmp_path, monkeypatch):
    monkeypatch.setenv("UDOM_MODEL", "none")
    text = SAMPLE_TEXT.replace("granite", "granite Zircon")
    write_files(tmp_path, {"Basalt/a.html": make_html(text, "Quartz"), "Basalt/a.pdf": make_simple_pdf(text)})
    batch_id = json.loads(udom("ingest", tmp_path / "Basalt", "--corpus", "Gneiss", "--json")[1])["id"]
    with store.open_writer() as writer:
        writer.set_review_causes("Basalt", None, {"text_lost": "Zircon"})
    store.create_api_key("Feldspar")
    component, trail = store.load_document("Basalt").components[0].id, store.list_audit_events()
    secrets = ["Basalt", "Quartz", "Zircon", "Gneiss", "Feldspar", batch_id, store.list_api_keys()[0].id, trail[1].hash]

    def find_leaked_secrets(*arguments):
        _, output, messages = udom(*arguments)
        written = b"".join(read_files(tmp_path / "here").values()).decode(errors="replace")
        known = " ".join(arguments)
        return [secret for secret in secrets if secret in output + messages + written and secret not in known]

    argument_lists = [
        (),
        ("Basalt",),
        ("Basalt", component),
        ("Basalt", "Basalt"),
        ("granite",),
        ("Gneiss",),
        (batch_id,),
        ("last",),
    ]
    argument_lists += [
        ("Gneiss", "export.zip"),
        (store.list_api_keys()[0].id,),
        ("list",),
        ("rerun", "Basalt"),
        ("reject", "Basalt"),
    ]
    filter_options = {
        "--corpus": "Gneiss",
        "--run": batch_id,
        "--paper": "Basalt",
        "--days": "0",
        "--cause": "text_lost",
    }
    for path in (["list"], ["search", "granite"], ["show", "Basalt"], ["runs"], ["audit"], ["review", "list"]):
        assert find_leaked_secrets(*path), path  # the first tenant does see it

    group = typer.main.get_command(app)
    monkeypatch.setattr(typer.main, "get_command", lambda _: group)  # built once, not for each of the many calls
    for number, (path, options) in enumerate(iter_commands(group)):
        store.create_tenant(tenant := f"other{number}")  # a new tenant has no records of earlier commands
        monkeypatch.setenv("UDOM_TENANT", tenant)
        flags = [flag for flag in ("--json", "--yes") if flag in options]
        all_argument_lists = [
            *argument_lists,
            *((option, value) for option, value in filter_options.items() if option in options),
        ]
        for arguments in (
            all_argument_lists
            if path[0] not in ("ingest", "convert", "tenant")
            else all_argument_lists[:2] + all_argument_lists[len(argument_lists) :]
        ):
            assert not find_leaked_secrets(*path, *arguments, *flags), (path, arguments)
        assert not store.get_tenant_view(tenant).list_papers()
    assert store.list_audit_events() == trail and not store.verify_integrity().faults
    assert (tmp_path / "home/runs/default" / batch_id / "report.json").exists()


@on_sqlite
def test_list_file_ingest_is_reported_and_audited(location, udom, write_html_papers):
    directory = write_files(
        write_html_papers(2),
        {"list.csv": "My papers\r\nfile;id\r\np00.html;\r\np01.html;\r\n;2301.1\r\n".encode("utf-16")},
    )
    status, output, messages = udom("ingest", "--from", directory / "list.csv")
    assert (status, output) == (1, "") and "3 papers: 2 stored, 1 failed" in messages
    assert "error: list.csv, line 5: 2301.1 is not a complete arXiv id (perhaps 2301.10000)" in messages
    assert "2301.1 is not a complete" in udom("runs", "last")[1] and "finished" in udom("runs")[1]
    assert [item["fate"] for item in json.loads(udom("runs", "--papers", "--json")[1])] == ["stored"] * 2 + ["failed"]
    digest = hashlib.sha256((directory / "p01.html").read_bytes()).hexdigest()
    assert f"sha256 {digest}" in (trail := udom("audit", "p01")[1]) and "pdf_engine builtin" in trail
    assert udom("prune", "--days", "0")[2].startswith("deleted 1 run,") and udom("audit", "p01")[1] == trail


@on_sqlite
def test_query_dates_accept_months_and_years(location, host, udom):
    host.set_responses("/api/query", build_feed())
    assert udom("ingest", "--category", "cs.CL,hep-th", "--since", "2023", "--until", "2024-02")[0] == 0
    assert "202301010000+TO+202402292359" in host.requested_paths[0] and "hep-th" in host.requested_paths[0]


@on_sqlite
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ingest", "name some papers"),
        ("ingest --from gone.txt", "cannot read the list"),
        ("ingest --since 06/07/2024", "is not a date"),
        ("ingest --since 2024-02-30", "is not a date"),
        ("ingest a.pdf --limit 3", "--limit requires"),
        ("ingest --refresh", "name the corpus"),
        ("review accept", "either papers or a cause"),
        ("convert a.pdf --viewer", "-o DIR"),
    ],
)
def test_usage_error_prints_one_line(location, udom, arguments, cause):
    status, output, messages = udom(*arguments.split())
    assert (status, output, messages.count("\n")) == (2, "", 1) and cause in messages


@on_sqlite
def test_rejecting_a_whole_cause_must_be_confirmed(store, udom, tmp_path):
    udom(
        "ingest",
        write_files(
            tmp_path / "shelf", {f"{name}/main.tex": make_tex(SAMPLE_TEXT + r" \ref{gone}" * 12) for name in "ab"}
        ),
    )
    cause = json.loads(udom("review", "--json")[1])[0]["cause"]
    assert udom("review", "reject", "--cause", cause)[0] == 2 and len(store.list_papers()) == 2
    assert (
        udom("review", "reject", "--cause", cause, "--yes")[::2] == (0, "2 papers rejected\n")
        and not store.list_papers()
    )
