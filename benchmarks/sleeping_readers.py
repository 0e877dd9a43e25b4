"""Simulated readers that sleep and then return a recorded result, for the simulation in cluster.py."""

import os
import time
from functools import partial
from pathlib import Path

from udom.conversion.engines import ENGINES, read_source
from udom.conversion.serialization import deserialize_parse_result, serialize_parse_result
from udom.sources.local.locations import LocalPaper

SLEEP_SECONDS = {"pdf": 6, "html": 2.5, "latex": 8.5}  # slow readers, such as Docling and pandoc
WORKER_SETUP_CODE = """
import os
from udom.conversion.engines import ENGINES, Engine
os.environ["RECORDINGS_DIRECTORY"] = {directory!r}
for source in ("pdf", "html", "latex"):
    ENGINES[source]["builtin"] = Engine("sleeping_readers:" + source)
"""


def record_parse_results(sample_directory, directory):
    """Parse each source of the sample paper, and write the serialized results into `directory`."""
    paths = {
        "pdf": sample_directory / "paper.pdf",
        "html": sample_directory / "paper.html",
        "latex": sample_directory / "source" / "main.tex",
    }
    for source, raw in LocalPaper("sample", paths).load_sources(paths).sources.items():
        (directory / source).write_bytes(serialize_parse_result(read_source(source, raw, ENGINES[source]["builtin"])))


def replay_parse_result(source, _):
    """Sleep for the scaled duration of the reader for `source`, then return its recorded result."""
    directory = Path(os.environ["RECORDINGS_DIRECTORY"])
    time.sleep(SLEEP_SECONDS[source] * float((directory / "scale").read_text()))
    return deserialize_parse_result((directory / source).read_bytes())


pdf, html, latex = (partial(replay_parse_result, source) for source in SLEEP_SECONDS)
