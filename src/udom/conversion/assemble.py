"""Builds the final document from parse results: fuses them, renders figures, hashes and grades."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from udom.fusion import fuse_sources
from udom.fusion.merge.metadata import reconcile_with_catalogue
from udom.model import (
    Diagnostic,
    Document,
    Figure,
    Metadata,
    ParseResult,
    QualityIssue,
    Source,
    SourceStats,
    content_hash,
    encode_document,
)
from udom.quality import grade_document


@dataclass
class AssembledDocument:
    """A finished document with its figure files and its quality issues."""

    document: Document
    files: dict[str, bytes]  # by path relative to the document
    issues: list[QualityIssue]


def assemble_document(
    parse_results: Sequence[ParseResult],
    *,
    metadata: Metadata,
    failures: Sequence[Diagnostic] = (),
    digests: Mapping[Source, str] | None = None,
    pdf: bytes | None = None,
    figures: bool = True,
    begin_step: Callable[[str], None] = lambda step: None,
) -> AssembledDocument:
    """Fuse `parse_results` into a graded document, rendering its figures if `figures` is set.

    `metadata` comes from the catalogue, or has only a fallback id. `begin_step` is called with each step's name. The
    parse results are modified, and must not be reused.
    """
    begin_step("fusion")
    fused = fuse_sources(parse_results)
    fused.diagnostics[:0] = failures
    stats = fused.source_stats
    for failure in failures:
        if failure.source and failure.source not in stats:
            stats[failure.source] = SourceStats(status="missing" if failure.code == "source_missing" else "failed")
    for source, digest in (digests or {}).items():
        if source in stats:
            stats[source].sha256 = digest

    files: dict[str, bytes] = {}
    if figures:
        begin_step("figures")
        from udom.rendering.figures import render_figures  # image libraries are slow to load

        assets = {name: data for parse_result in parse_results for name, data in parse_result.assets.items()}
        files, image_diagnostics = render_figures(fused.components, assets, pdf)
        fused.diagnostics += image_diagnostics
    begin_step("scoring")
    for component in fused.components:
        if isinstance(component, Figure) and not figures:
            component.images = []
            for subfigure in component.subfigures:
                subfigure.images = []
        component.hash = content_hash(component)

    quality, issues = grade_document(fused)
    document = Document(
        **dict(_merge_metadata(metadata, fused.metadata)),
        quality=quality,
        source_stats=dict(sorted(stats.items())),
        diagnostics=fused.diagnostics,
        components=fused.components,
    )
    encode_document(document)
    return AssembledDocument(document, files, issues)


def _merge_metadata(catalogue: Metadata, parsed: Metadata) -> Metadata:
    """Merge the catalogue's metadata with the metadata parsed from the sources.

    The catalogue takes precedence for a fetched paper. For a local paper, the id in its arXiv stamp or page does.
    """
    primary, secondary = (catalogue, parsed) if catalogue.links or not parsed.id else (parsed, catalogue)
    merged = Metadata(**{name: value or getattr(secondary, name) for name, value in primary})
    merged.title, merged.authors = reconcile_with_catalogue(parsed, catalogue)
    merged.aliases = list(dict.fromkeys([*catalogue.aliases, *parsed.aliases]))
    return merged
