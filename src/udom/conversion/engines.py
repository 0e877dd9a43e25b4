"""The table of reader engines, and the selection of one for each source."""

import importlib.util
import pkgutil
import shutil
from collections.abc import Mapping
from dataclasses import dataclass

from udom.config import Settings, UsageError
from udom.model import ParseResult, Source
from udom.sources.archives import decompress_data, unpack_latex
from udom.sources.bundle import SOURCE_LABELS, RawSource
from udom.sources.file_types import detect_file_type


@dataclass(frozen=True)
class Engine:
    """A reader function with the package or program that it requires."""

    reader: str  # "module:function", imported only in the process that reads
    package: str | None = None
    program: str | None = None
    install_hint: str = ""  # shown if the package or the program is missing
    limit_multiplier: int = 1  # multiplies the time and memory limits

    def is_installed(self) -> bool:
        has_package = self.package is None or importlib.util.find_spec(self.package) is not None
        return has_package and (self.program is None or shutil.which(self.program) is not None)


_DOCLING_INSTALL_HINT = 'install UDOM with its docling extra (pip install ".[docling]" in its source directory)'
ENGINES: dict[Source, dict[str, Engine]] = {
    "pdf": {
        "builtin": Engine("udom.readers.pdf:read_pdf"),
        "docling": Engine(
            "udom.readers.docling:read_with_docling",
            package="docling",
            install_hint=_DOCLING_INSTALL_HINT,
            limit_multiplier=10,
        ),
    },
    "html": {"builtin": Engine("udom.readers.html:read_html")},
    "latex": {
        "builtin": Engine("udom.readers.latex:read_latex"),
        "pandoc": Engine(
            "udom.readers.pandoc:read_with_pandoc", program="pandoc", install_hint="put pandoc on the PATH"
        ),
    },
    "jats": {"builtin": Engine("udom.readers.jats:read_jats")},
}
_ELSEVIER_ENGINE = Engine("udom.readers.elsevier:read_elsevier")
_DOCLING_JSON_ENGINE = Engine("udom.readers.docling:read_docling_json")


def choose_engines(settings: Settings, *, require_installed: bool = True) -> dict[Source, Engine]:
    """Return the engine that `settings` selects for each source. Raises `UsageError` if one is unknown or missing."""
    names: dict[Source, str] = dict.fromkeys(ENGINES, "builtin")
    names |= {"pdf": settings.pdf_engine, "latex": settings.latex_engine}
    engines = {}
    for source, name in names.items():
        engine = ENGINES[source].get(name.lower())
        if engine is None:
            raise UsageError(
                f"no {SOURCE_LABELS[source]} engine is called {name!r}; choose {' or '.join(ENGINES[source])}"
            )
        if require_installed and source in settings.sources and not engine.is_installed():
            raise UsageError(f"the {name} engine is not installed: {engine.install_hint}")
        engines[source] = engine
    return engines


def read_source(source: Source, raw: RawSource, engine: Engine) -> ParseResult:
    """Unpack and parse one source with `engine`, in this process and with no limits."""
    content, diagnostics = raw.content, raw.diagnostics
    if isinstance(content, bytes) and source == "latex":
        content, archive_diagnostics = unpack_latex(content)
        diagnostics = [*diagnostics, *archive_diagnostics]
    elif isinstance(content, bytes):
        content, _ = decompress_data(content)  # the reader detects truncation itself
        engine = {"docling": _DOCLING_JSON_ENGINE, "elsevier": _ELSEVIER_ENGINE}.get(detect_file_type(content), engine)
    parse_result: ParseResult = pkgutil.resolve_name(engine.reader)(content)
    parse_result.diagnostics += diagnostics
    parse_result.assets |= raw.assets
    return parse_result


def select_main_files(files: Mapping[str, bytes]) -> list[str]:
    """Return the files that the LaTeX reader reads as the paper, among several documents."""
    from udom.readers.latex.source_tree import SourceTree

    return SourceTree(files).find_main_files()
