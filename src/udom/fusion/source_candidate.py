"""The state of a source during fusion, and the collector of fusion's diagnostics."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from udom.fusion.alignment.normalization import NormalizedComponent
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.model import Box, Component, Diagnostic, DiagnosticCode, ParseResult, Severity, Source

_MAX_EXCERPT_LENGTH = 70


@dataclass(eq=False)
class SourceCandidate:
    """A structured source (LaTeX, HTML or XML) with its normalized components."""

    parse_result: ParseResult
    entries: list[NormalizedComponent]
    alignment: PdfAlignment | None = None  # None without a valid PDF text layer

    @property
    def source(self) -> Source:
        return self.parse_result.source

    def get_text_length(self) -> int:
        """Return the total length of the normalized text of all entries."""
        return sum(len(entry.normalized_text) for entry in self.entries)


@dataclass
class DiagnosticCollector:
    """A collector of diagnostics about components that have no id yet."""

    _pending: list[tuple[Diagnostic, Component | None]] = field(default_factory=list)

    def add_diagnostic(
        self,
        code: DiagnosticCode,
        message: str,
        source: Source | None = None,
        component: Component | None = None,
        *,
        severity: Severity = "info",
        boxes: Sequence[Box] = (),
    ) -> None:
        page = boxes[0].page if boxes else None
        diagnostic = Diagnostic(
            code=code, severity=severity, message=message, source=source, page=page, boxes=list(boxes)
        )
        self._pending.append((diagnostic, component))

    def resolve_diagnostics(self) -> list[Diagnostic]:
        """Return the collected diagnostics, each with the current id and first page of its component."""
        for diagnostic, component in self._pending:
            if component is not None:
                diagnostic.component = component.id or None
                diagnostic.page = diagnostic.page or next((box.page for box in component.position.boxes), None)
        return [diagnostic for diagnostic, _ in self._pending]


def quote_excerpt(content: Component | str) -> str:
    """Return the start of the text of `content` in quotation marks, for a diagnostic message."""
    if not isinstance(content, str):
        content.compose_text()
    text = " ".join((content if isinstance(content, str) else content.text).split())
    return f"“{text[:_MAX_EXCERPT_LENGTH]}{'…' if len(text) > _MAX_EXCERPT_LENGTH else ''}”"
