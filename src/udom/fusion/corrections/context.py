"""The input and the output of a correction pass."""

from collections.abc import Mapping
from dataclasses import dataclass

from udom.fusion.alignment.normalization import NormalizedComponent
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.source_candidate import DiagnosticCollector


@dataclass(frozen=True)
class CorrectionContext:
    """The state that the correction passes share. A pass may edit components, but never the `entries` list."""

    entries: list[NormalizedComponent]  # in document order
    alignment: PdfAlignment  # to a PDF with a valid text layer
    corroborated: set[NormalizedComponent]  # the entries that two structured sources contain
    source_numbers: Mapping[str, str | None]  # component numbers by key, as the readers returned them
    diagnostics: DiagnosticCollector


@dataclass(frozen=True)
class PassResult:
    """The changes that a pass made, apart from its edits to components.

    `entries` replaces the context's list unless it is None. `needs_realignment` requests a new PDF alignment.
    """

    entries: list[NormalizedComponent] | None = None
    needs_realignment: bool = False
