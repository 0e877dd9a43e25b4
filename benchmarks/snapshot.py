"""Record UDOM's documents and interfaces, so that `diff -r` shows what a change did to them.

usage: python benchmarks/snapshot.py OUTPUT [--papers DIRECTORY] [--files FILE...]

Run it before and after a refactoring. `interfaces/names` holds the interfaces without their descriptions, so it stays
the same when only help texts are reworded.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import httpx
import typer.main

from udom.cli import app

UDOM = [sys.executable, "-m", "udom"]
SOURCE_PATTERNS = {"pdf": "paper.pdf", "html": "paper.html", "latex": "source.*gz"}
DESCRIPTION_KEYS = {"description", "summary", "help"}


def run_udom(*arguments: str | Path) -> str:
    return subprocess.run([*UDOM, *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def convert_inputs(inputs: list[Path], output_directory: Path, *options: str) -> None:
    """Convert `inputs` into `output_directory`. An input that fails has no output, which the diff shows."""
    status = subprocess.run([*UDOM, "convert", *inputs, "-o", output_directory, *options], check=False).returncode
    if status not in (0, 1):
        sys.exit(f"udom convert exited with status {status}")


def record_papers(papers_directory: Path, output_directory: Path) -> None:
    """Convert each paper from every combination of the sources that it has."""
    directories = sorted(path for path in papers_directory.iterdir() if path.is_dir())
    for count in range(1, len(SOURCE_PATTERNS) + 1):
        for sources in combinations(SOURCE_PATTERNS, count):
            inputs = [path for path in directories if all(any(path.glob(SOURCE_PATTERNS[name])) for name in sources)]
            if inputs:
                convert_inputs(inputs, output_directory / "-".join(sources), "--sources", ",".join(sources))


def iter_commands(command: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    yield path, command
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from iter_commands(subcommand, (*path, name))


def describe_parameters(command: Any) -> list[dict[str, object]]:
    return [
        {"names": option.opts + option.secondary_opts, "required": option.required, "default": repr(option.default)}
        for option in command.params
    ]


def fetch_server_interfaces() -> dict[str, object]:
    """Return the OpenAPI document and the MCP tools of a server on an empty store."""
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"UDOM_HOME": home, "UDOM_MODEL": "none"}
        with subprocess.Popen(
            [*UDOM, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True, env=environment
        ) as server:
            try:
                url = next(match[0] for line in server.stderr if (match := re.search(r"http://[\d.]+:\d+", line)))
                request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
                headers = {"Accept": "application/json, text/event-stream"}
                with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                    return {
                        "openapi": client.get("/openapi.json").raise_for_status().json(),
                        "mcp": client.post("/mcp", json=request, headers=headers).raise_for_status().json()["result"],
                    }
            finally:
                server.terminate()


def strip_descriptions(value: object) -> object:
    if isinstance(value, dict):
        return {
            key: strip_descriptions(item)
            for key, item in value.items()
            if not (key in DESCRIPTION_KEYS and isinstance(item, str))
        }
    return [strip_descriptions(item) for item in value] if isinstance(value, list) else value


def record_interfaces(output_directory: Path) -> None:
    commands = dict(iter_commands(typer.main.get_command(app)))
    interfaces = fetch_server_interfaces() | {
        "document.schema": json.loads(run_udom("schema")),
        "event.schema": json.loads(run_udom("cluster", "schema")),
        "cli": {" ".join(("udom", *path)): describe_parameters(command) for path, command in commands.items()},
    }
    (output_directory / "names").mkdir(parents=True)
    for name, interface in interfaces.items():
        for directory, content in ((".", interface), ("names", strip_descriptions(interface))):
            (output_directory / directory / f"{name}.json").write_text(json.dumps(content, indent=1), "utf-8")
    (output_directory / "help.txt").write_text("\n".join(run_udom(*path, "--help") for path in commands), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("output", type=Path, help="a directory that does not exist yet")
    parser.add_argument("--papers", type=Path, help="a directory of papers, as run.py takes it")
    parser.add_argument("--files", type=Path, nargs="+", default=[], help="files to convert, each on its own")
    arguments = parser.parse_args()
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists, and its old files would be compared")
    record_interfaces(arguments.output / "interfaces")
    if arguments.papers:
        record_papers(arguments.papers, arguments.output / "papers")
    if arguments.files:
        convert_inputs(arguments.files, arguments.output / "files")


if __name__ == "__main__":
    main()
