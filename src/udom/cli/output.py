"""Output of results as JSON, as lines of text, or to files."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from udom.cli.terminal import EXIT_FAILURE, exit_with_error, write_stdout
from udom.text.display import sanitize_line, sanitize_multiline

if TYPE_CHECKING:
    from pydantic import BaseModel

    from udom.tools.results import About

# JSON escapes only the first 32 control characters, but these also affect a terminal.
_UNESCAPED_CONTROL = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def print_json(value: BaseModel | Sequence[BaseModel]) -> None:
    data = (
        [item.model_dump(mode="json") for item in value]
        if isinstance(value, Sequence)
        else value.model_dump(mode="json")
    )
    text = json.dumps(data, indent=1, ensure_ascii=False)
    write_stdout(_UNESCAPED_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode() + b"\n")


def print_lines(lines: Iterable[str]) -> None:
    write_stdout(sanitize_multiline("".join(f"{line}\n" for line in lines)).encode())


def print_raw_text(text: str) -> None:
    """Write `text` to standard output unchanged, except that control characters are replaced on a terminal."""
    write_stdout((sanitize_multiline(text) if sys.stdout.isatty() else text).encode())


def write_output_file(path: Path, data: bytes, *, append: bool = False) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab" if append else "wb") as file:
            file.write(data)
    except OSError as error:
        exit_with_error(f"cannot write {path}: {error.strerror}", EXIT_FAILURE)


def format_paper_name(result: About) -> str:
    from udom.store.records import format_paper_name

    return format_paper_name(result.paper, result.version)


def format_location(result: BaseModel, suffix: str | None = None) -> str:
    """Format the paper, component, page and grade that `result` has: "1706.03762v7 eq:1, p. 4, grade A"."""
    from udom.tools.results import About

    page = "-".join(str(page) for name in ("page", "last_page") if (page := getattr(result, name, None)))
    name, details = getattr(result, "component", None) or "", [f"p. {page}"] if page else []
    if isinstance(result, About):
        name = f"{format_paper_name(result)} {name}".rstrip()
        details += [f"grade {result.grade}", *["RETRACTED"] * result.retracted]
    return sanitize_line(", ".join([name, *details]) + (f": {suffix}" if suffix else ""))
