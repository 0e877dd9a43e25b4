import random

import pytest
from support.file_factories import SAMPLE_TEXT, make_html, write_files

from udom.cli import app
from udom.config import Settings
from udom.tools.management.batches import Batches
from udom.tools.management.reviews import Reviews


@pytest.fixture
def batches(store):
    return Batches(store, Settings.load(jobs=2, retries=0))


@pytest.fixture
def reviews(store):
    return Reviews(store, Settings.load(jobs=2, retries=0))


@pytest.fixture
def write_html_papers(tmp_path):
    """A function that writes a directory of `count` distinct papers, named `p00`, `p01` and so on."""

    def write_papers(count, name="shelf"):
        words = SAMPLE_TEXT.split()
        bodies = (" ".join(random.Random(index).sample(words, len(words))) for index in range(count))
        return write_files(
            tmp_path / name,
            {f"p{index:02}.html": make_html(body, f"Moss {index}") for index, body in enumerate(bodies)},
        )

    return write_papers


@pytest.fixture
def udom(capfd):
    """A function that runs a command in this process, and returns its exit status, stdout and stderr."""

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            app([*map(str, arguments)], prog_name="udom")
        return exit_info.value.code, *capfd.readouterr()

    return run_command
