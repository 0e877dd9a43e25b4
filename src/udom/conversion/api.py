"""The public function `udom.convert`."""

import atexit
import logging
import os
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from udom.config import Settings, UsageError
from udom.conversion.converter import Converter
from udom.conversion.output import apply_markdown_flavor
from udom.conversion.output_directories import OutputDirectories
from udom.errors import UdomError
from udom.execution.pool import SubprocessPool
from udom.model import Document
from udom.sources.bundle import BatchAbortedError
from udom.writers.inline import Flavor


def convert(
    paper: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    sources: str | Sequence[str] | None = None,
    figures: bool | None = None,
    pdf_engine: str | None = None,
    latex_engine: str | None = None,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    flavor: Flavor = "default",
) -> Document:
    """Convert one paper, given as an arXiv id, a PDF URL, a file or a directory, and return its document.

    With `output`, also write `output/<name>/` as `udom convert -o` does; without it, figures have no image files.
    `flavor` is the Markdown flavor of `document.md`. Omitted arguments come from the `UDOM_*` variables. Raises
    `UdomError` if no document is produced.
    """
    settings = Settings.load(
        sources=sources,
        figures=figures if output is not None else False,
        pdf_engine=pdf_engine,
        latex_engine=latex_engine,
        time_limit=time_limit,
        memory_limit=memory_limit,
    )
    with closing(Converter(settings, get_shared_pool(settings))) as converter:
        origin, *others = converter.resolve_inputs([paper]).remove_skipped(logging.getLogger("udom").warning)
        if others:
            raise UsageError(f"{os.fspath(paper)} contains {len(others) + 1} papers; convert them one at a time")
        try:
            result = converter.convert_paper(origin)
        except BatchAbortedError:
            raise
        except UdomError as error:
            raise UdomError(f"{origin.name}: {error}") from None
    if output is not None:
        OutputDirectories(Path(output).expanduser(), [origin]).write_paper(0, apply_markdown_flavor(result, flavor))
    return result.parse_document()


def get_shared_pool(settings: Settings) -> SubprocessPool:
    """Return this process's subprocess pool, creating it on first use.

    Its subprocesses outlive a call, so that the next call need not import again. A forked process gets its own pool.
    """
    return _get_pool_for_pid(os.getpid(), settings.debug)


@cache
def _get_pool_for_pid(pid: int, debug: bool) -> SubprocessPool:
    pool = SubprocessPool(debug=debug)
    atexit.register(lambda: pool.close() if os.getpid() == pid else None)
    return pool
