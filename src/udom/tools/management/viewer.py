"""Adds a batch's papers to the static viewer in its directory, which initially has only the report."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from udom.config import Settings, UsageError
from udom.errors import UdomError
from udom.execution.pool import StepFailedError, SubprocessPool
from udom.execution.subprocess_main import Step, StepReporter
from udom.ingest.batch_directory import write_batch_files
from udom.model import Document, Figure
from udom.navigator import ViewerPaper, add_viewer_paper, prepare_viewer_paper
from udom.store import Store
from udom.store.records import format_paper_name
from udom.tools.management.batches import Batches


def add_batch_papers_to_viewer(
    store: Store, settings: Settings, pool: SubprocessPool, batch_id: str
) -> Iterator[tuple[str, UdomError | None]]:
    """Add the papers of `batch_id` to its viewer, yielding each name with its error or None.

    The papers are read from the store in their current state.
    """
    batches = Batches(store, settings)
    report = batches.report(batch_id)
    if report.status == "running":
        raise UsageError(f"{report.id} is still running; try again when it has ended")
    batch_directory, items = batches.get_directory(report.id), batches.list_items(report.id)
    stored_items = (item for item in items if item.status not in ("failed", "rejected"))
    names = dict.fromkeys(format_paper_name(item.paper, item.version) for item in stored_items if item.paper)
    try:
        write_batch_files(batch_directory, report, items)  # a batch from another machine has no local directory yet
        with ThreadPoolExecutor(settings.jobs) as threads:
            yield from zip(
                names,
                threads.map(
                    lambda name: _add_stored_paper_to_viewer(store, settings, pool, batch_directory, name), names
                ),
                strict=True,
            )
        write_batch_files(batch_directory, report, items)
    except OSError as error:
        raise UdomError(f"cannot write {batch_directory}: {error.strerror}") from None


def _add_stored_paper_to_viewer(
    store: Store, settings: Settings, pool: SubprocessPool, batch_directory: Path, paper_name: str
) -> UdomError | None:
    """Render the stored paper `paper_name` into `batch_directory`; return the error if that fails."""
    try:
        document = store.load_document(paper_name)
        figures = (component for component in document.components if isinstance(component, Figure))
        files = {path: store.load_file(paper_name, path) for figure in figures for path in figure.images}
        pdf = store.load_pdf(paper_name) if store.get_paper(paper_name).has_pdf else None
        step = Step("drawing", settings.time_limit, settings.memory_limit)
        add_viewer_paper(batch_directory, pool.run_function(_run_viewer_step, step, document, files, pdf), paper_name)
    except StepFailedError as error:
        return UdomError(f"rendering its pages {error}")
    except UdomError as error:
        return error
    return None


def _run_viewer_step(
    report_step: StepReporter, step: Step, document: Document, files: dict[str, bytes], pdf: bytes | None
) -> ViewerPaper:
    """Build the viewer's files for `document`. This is the entry point in the subprocess."""
    report_step(step)
    return prepare_viewer_paper(document, files, pdf)
