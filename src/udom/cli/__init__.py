"""The `udom` command. Each subcommand imports its dependencies only when it runs."""

import os
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import Annotated

import typer

import udom
from udom.cli.commands import (
    audit,
    cluster,
    compare,
    convert,
    corpus,
    export,
    ingest,
    key,
    read,
    remove,
    review,
    runs,
    search,
    serve,
    tenant,
    verify,
    viewer,
)
from udom.cli.help_text import CommandGroup, HelpSections, build_cli_app
from udom.cli.terminal import write_stdout

_COMMANDS: HelpSections = {
    "Start here": {
        "convert": convert.convert_papers,
        "ingest": ingest.ingest_papers,
        "search": search.search_passages,
        "show": read.show_passage,
        "serve": serve.serve_http,
        "mcp": serve.serve_mcp,
    },
    "Read stored papers": {
        "list": read.list_papers,
        "outline": read.show_outline,
        "context": read.show_context,
        "table": read.show_table,
        "image": read.save_image,
        "quote": compare.find_quote,
        "cited-by": compare.list_citing_papers,
        "compare": compare.compare_papers,
        "diff": compare.diff_papers,
        "export": export.export_papers,
        "schema": convert.print_document_schema,
    },
    "Manage the store": {
        "index": search.index_papers,
        "runs": runs.show_runs,
        "viewer": viewer.build_viewer,
        "review": review.review_papers,
        "corpus": CommandGroup(
            "List, export and import named sets of papers.",
            {
                "list": corpus.list_corpora,
                "add": corpus.add_to_corpus,
                "export": corpus.export_corpus,
                "import": corpus.import_corpus,
                "remove": corpus.remove_corpus,
            },
        ),
        "remove": remove.remove_papers,
        "prune": runs.prune_runs_and_cache,
        "verify": verify.verify_store,
        "audit": audit.show_audit_log,
    },
    "Many users and machines": {
        "tenant": CommandGroup(
            "Create and list tenants: isolated users of one store.",
            {"create": tenant.create_tenant, "list": tenant.list_tenants},
        ),
        "key": CommandGroup(
            "Create, list and revoke the API keys of `udom serve`.",
            {"create": key.create_key, "list": key.list_keys, "revoke": key.revoke_key},
        ),
        "cluster": CommandGroup(
            "Start a local cluster, or manage a running one.",
            {
                "up": cluster.run_local_cluster,
                "status": cluster.show_cluster_status,
                "follow": cluster.follow_batch,
                "stop": cluster.stop_batch,
                "schema": cluster.print_event_schema,
            },
        ),
        "worker": cluster.run_worker,
    },
}
_TOP_LEVEL_EXAMPLES = [
    "udom convert 1706.03762 > paper.md",
    "udom ingest papers/ --corpus reading",
    "udom search how is word order encoded",
    'udom show 1706.03762 "Eq. (1)"',
    "udom ingest --help",
]

app = build_cli_app(_COMMANDS, _TOP_LEVEL_EXAMPLES)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        write_stdout(f"udom {udom.__version__}\n".encode())
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Fuse a scientific paper's PDF, HTML and LaTeX into one typed, graded document."""


def _exit_on_signal(signal_number: int, _: FrameType | None) -> None:
    raise SystemExit(128 + signal_number)  # Unwinding ends subprocesses and removes partial files.


def main() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the shell
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    signal.signal(signal.SIGTERM, _exit_on_signal)
    app(prog_name="udom")
