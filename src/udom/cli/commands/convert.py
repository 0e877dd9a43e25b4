"""`udom convert` and `udom schema`."""

import json
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from udom.cli.options import Debug, Jobs, LatexEngine, MemoryLimit, NoFigures, PdfEngine, Sources, TimeLimit
from udom.cli.terminal import EXIT_FAILURE, EXIT_USAGE, exit_with_error, print_message, show_progress, write_stdout
from udom.text.display import format_count, truncate_text

if TYPE_CHECKING:
    from udom.conversion.converter import Converter
    from udom.conversion.job import ConversionOutput, DocumentSummary
    from udom.sources.inputs import Origin
    from udom.writers.inline import Flavor

_TITLE_WIDTH = 60


def convert_papers(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help="arXiv ids, DOIs, PMCIDs, PMIDs, links to PDFs, files or directories."),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write each paper to DIR/<name>/.")
    ] = None,
    viewer: Annotated[
        bool, typer.Option("--viewer", help="Also write DIR/viewer.html, to read the papers beside their PDFs.")
    ] = False,
    flavor: Annotated[
        Literal["default", "github"], typer.Option(help="The Markdown's math syntax: dollars, or GitHub's.")
    ] = "default",
    sources: Sources = None,
    jobs: Jobs = None,
    no_figures: NoFigures = False,
    pdf_engine: PdfEngine = None,
    latex_engine: LatexEngine = None,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    debug: Debug = False,
) -> None:
    """Convert papers to JSON, Markdown and figures.

    Without -o, a single paper's Markdown goes to standard output. A directory with one paper's PDF, HTML and LaTeX is
    one paper; a directory of PDFs, or of such directories, is several.

    Examples:
      udom convert 1706.03762 > paper.md
      udom convert https://arxiv.org/abs/hep-th/9711200v3 -o out
      udom convert thesis.pdf overleaf.zip papers/ -o out --jobs 4
      udom convert paper/ --flavor github > README.md
      udom convert paper/ --sources latex,pdf

    Exit status: 0 when every paper was converted, 1 when some failed, 2 for wrong usage.
    """
    from udom.config import Settings, UsageError
    from udom.conversion.converter import Converter
    from udom.execution.pool import SubprocessPool

    if viewer and output is None:
        exit_with_error("--viewer needs an output directory; specify -o DIR", EXIT_USAGE)
    try:
        settings = Settings.load(
            sources=sources,
            jobs=jobs,
            figures=False if no_figures or output is None else None,
            pdf_engine=pdf_engine,
            latex_engine=latex_engine,
            time_limit=time_limit,
            memory_limit=memory_limit,
            debug=debug or None,
        )
        with closing(SubprocessPool(debug=settings.debug)) as pool, closing(Converter(settings, pool)) as converter:
            origins = converter.resolve_inputs(inputs).remove_skipped(print_message)
            if output is None and len(origins) > 1:
                raise UsageError(f"there are {len(origins)} papers; specify an output directory with -o DIR")
            if output is not None and output.exists() and not output.is_dir():
                raise UsageError(f"the output directory {output} is a file")
            converted_count = _convert_and_write_papers(converter, origins, output, viewer=viewer, flavor=flavor)
    except UsageError as error:
        exit_with_error(str(error), EXIT_USAGE)
    if len(origins) > 1:
        print_message(f"{converted_count} of {len(origins)} papers written to {output}")
    if output and viewer and converted_count:
        _write_viewer(output)
    if converted_count < len(origins):
        raise typer.Exit(EXIT_FAILURE)


def print_document_schema() -> None:
    """Print the JSON Schema of document.json.

    Examples:
      udom schema > document.schema.json
    """
    from udom.writers import build_json_schema

    write_stdout(json.dumps(build_json_schema(), indent=1, ensure_ascii=False).encode() + b"\n")


def _convert_and_write_papers(
    converter: Converter, origins: list[Origin], output: Path | None, *, viewer: bool, flavor: Flavor
) -> int:
    """Convert `origins`, write each result and print its status. Return the number that succeeded."""
    from udom.conversion.output import apply_markdown_flavor
    from udom.conversion.output_directories import OutputDirectories
    from udom.conversion.viewer_data import add_to_viewer, convert_for_viewer
    from udom.errors import UdomError
    from udom.navigator import VIEWER_ENTRY_NAMES
    from udom.sources.bundle import BatchAbortedError

    def convert_paper(origin: Origin) -> ConversionOutput:
        convert_origin = partial(convert_for_viewer, converter) if viewer else converter.convert_paper
        conversion = convert_origin(origin, defer_page=len(origins) > 1)
        return apply_markdown_flavor(conversion, flavor)

    directories = OutputDirectories(output, origins, VIEWER_ENTRY_NAMES) if output else None
    converted_count, markdown = 0, b""
    with show_progress(len(origins)) as advance:
        try:
            for outcome in converter.map_concurrently(convert_paper, origins):
                name, result = outcome.origin.name, outcome.result
                try:
                    if isinstance(result, UdomError):
                        raise result
                    if output is None or directories is None:
                        markdown = result.markdown
                    else:
                        name = directories.write_paper(outcome.index, result)
                        add_to_viewer(result, output, name)
                    print_message(f"{name}: {_format_summary_line(result.summary)}")
                    converted_count += 1
                except UdomError as error:
                    print_message(f"error: {name}: {error}")
                advance()
        except BatchAbortedError as error:
            print_message(f"error: {error}")
    if markdown:
        write_stdout(markdown)
    return converted_count


def _write_viewer(output: Path) -> None:
    from udom.errors import UdomError
    from udom.navigator import write_viewer

    try:
        print_message(f"Viewer: {write_viewer(output)}")
    except UdomError as error:
        exit_with_error(str(error), EXIT_FAILURE)
    except OSError as error:
        exit_with_error(f"cannot write the viewer to {output}: {error.strerror}", EXIT_FAILURE)


def _format_summary_line(summary: DocumentSummary) -> str:
    quality, components = summary.quality, format_count(sum(summary.component_counts.values()), "component")
    line = f"grade {quality.grade} ({quality.overall:.2f}), {components} from {'+'.join(summary.used_sources)}"
    if title := summary.title:
        line += f', "{truncate_text(title, _TITLE_WIDTH)}"'
    return "; ".join([line, *summary.remarks])
