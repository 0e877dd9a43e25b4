"""The pandoc subprocess, sandboxed and limited because it can loop forever and read any file."""

import re
import shutil
import subprocess
from typing import NamedTuple

from udom.errors import UnreadableSourceError

TIMEOUT_SECONDS = 60  # A thesis takes a few seconds.
HEAP_LIMIT = "1024M"
_OUT_OF_HEAP_EXIT_CODE = 251
_MAX_ERROR_CHARS = 200  # A parse error of pandoc can quote long parts of the input.
_PARSE_ERROR_LINE = re.compile(r"^(?:unexpected|expecting) .*", re.M)
_SKIPPED_COMMAND = re.compile(r"^\[INFO\] Skipped '(\\[A-Za-z]+)", re.M)


class PandocOutput(NamedTuple):
    jats: bytes
    skipped_commands: list[str]


def is_pandoc_installed() -> bool:
    return shutil.which("pandoc") is not None


def get_version() -> str:
    return " ".join(_run_pandoc(["--version"]).stdout.decode(errors="replace").split()[1:2])


def convert_to_jats(latex: str) -> PandocOutput:
    """Convert `latex` to JATS with pandoc, and list the commands that it skipped.

    Macros are already expanded, so pandoc's own expansion, which has no limit, is disabled.
    """
    formats = ["--from=latex-latex_macros-auto_identifiers", "--to=jats", "--standalone", "--wrap=none"]
    process = _run_pandoc(["+RTS", f"-M{HEAP_LIMIT}", "-RTS", "--sandbox", "--verbose", *formats], latex.encode())
    return PandocOutput(process.stdout, _SKIPPED_COMMAND.findall(process.stderr.decode(errors="replace")))


def _run_pandoc(arguments: list[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    executable = shutil.which("pandoc")
    if executable is None:
        raise UnreadableSourceError("reader_failed", "pandoc is not on the PATH")
    try:
        process = subprocess.run([executable, *arguments], input=stdin, capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise UnreadableSourceError("over_limit", f"pandoc took more than {TIMEOUT_SECONDS} seconds") from None
    if process.returncode == _OUT_OF_HEAP_EXIT_CODE:
        raise UnreadableSourceError("over_limit", f"pandoc needed more than {HEAP_LIMIT}B of memory")
    if process.returncode:
        stderr = process.stderr.decode(errors="replace").strip()
        cause = ", ".join(_PARSE_ERROR_LINE.findall(stderr)) or stderr.rpartition("\n")[2]
        raise UnreadableSourceError("reader_failed", f"pandoc failed: {cause[:_MAX_ERROR_CHARS]}")
    return process
