"""`udom quote`, `cited-by`, `compare` and `diff`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Database, Home, Json, PaperName, Tenant
from udom.cli.output import format_location, format_paper_name, print_json, print_lines
from udom.cli.terminal import EXIT_FAILURE, print_message
from udom.text.display import format_columns, format_count, sanitize_line

if TYPE_CHECKING:
    from udom.tools.changes.results import CellChange, Change, Diff
    from udom.tools.comparison.results import Comparison, Quantity

Offset = Annotated[int, typer.Option(metavar="N", help="Skip the first N results.")]


def find_quote(
    quotation: Annotated[str, typer.Argument(metavar="QUOTE", help='The text to find. "..." marks omitted words.')],
    paper: Annotated[str | None, typer.Argument(metavar="PAPER", help="Default: any stored paper.")] = None,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Find an exact quotation in the stored papers.

    The exit status is 1 if it is not found.

    Examples:
      udom quote "we scale the dot products" 1706.03762
    """
    with open_cli_library(tenant, home, database) as library:
        result = library.find_quote(quotation, paper)
    if as_json:
        print_json(result)
    else:
        prefix = "" if result.found else "near: "
        print_lines(f"{prefix}{format_location(match, match.section)}\n  {match.text}" for match in result.matches)
    if not result.found:
        print_message(f"not found: {result.note}")
        raise typer.Exit(EXIT_FAILURE)


def list_citing_papers(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="An id, link, DOI or title; it need not be stored.")],
    limit: Annotated[int, typer.Option(metavar="N", help="At most N papers.")] = 100,
    offset: Offset = 0,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """List the stored papers that cite a work, with their sentences.

    Examples:
      udom cited-by 1706.03762
    """
    with open_cli_library(tenant, home, database) as library:
        result = library.cited_by(paper, limit=limit, offset=offset)
    if as_json:
        return print_json(result)
    lines = []
    for citing_paper in result.citing:
        lines += [
            format_location(citing_paper, citing_paper.title),
            *(f"  [{format_location(sentence)}] {sanitize_line(sentence.text)}" for sentence in citing_paper.sentences),
        ]
        if omitted_count := citing_paper.mentions - len(citing_paper.sentences):
            lines.append(
                f"  and {omitted_count} more: udom context {format_paper_name(citing_paper)} {citing_paper.component}"
            )
    print_lines(lines)
    next_page_hint = f"add --offset {result.next} for more" if result.next else None
    return print_message(
        "; ".join(
            filter(
                None,
                [
                    f"{result.paper} is cited by {format_count(result.total, 'stored paper')}",
                    result.note,
                    next_page_hint,
                ],
            )
        )
    )


def compare_papers(
    papers: Annotated[list[str], typer.Argument(metavar="PAPER", help="Two to ten papers.")],
    topic: Annotated[str | None, typer.Option(metavar="WORDS", help="Only matches with these words.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="At most N matches of each kind.")] = 10,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Compare papers' table values, sections and equations.

    Examples:
      udom compare 2412.19437 2501.12948 --topic MMLU
    """
    with open_cli_library(tenant, home, database) as library:
        comparison = library.compare(papers, topic=topic, limit=limit)
    print_json(comparison) if as_json else print_lines(_format_comparison_lines(comparison))


def diff_papers(
    old: PaperName,
    new: Annotated[
        str | None, typer.Argument(metavar="NEWER", help="Default: compare PAPER's stored versions.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="At most N changes.")] = 1000,
    offset: Offset = 0,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Show what changed between two versions of a paper.

    Removed text is on a line that starts with "-", and added text on one that starts with "+".

    Examples:
      udom diff 1706.03762v5 1706.03762v7
    """
    with open_cli_library(tenant, home, database) as library:
        result = library.diff(old, new, limit=limit, offset=offset)
    print_json(result) if as_json else print_lines(_format_diff_lines(result))
    if result.next and not as_json:
        print_message(f"there is more: add --offset {result.next}")


def _format_comparison_lines(comparison: Comparison) -> Iterator[str]:
    yield from (format_location(paper, paper.title) for paper in comparison.papers)
    if comparison.passages:
        yield f"\nOn {comparison.topic}"
        yield from (f"  [{side.paper} {format_location(side)}] {side.text}" for side in comparison.passages)
    yield "\nValues in tables" + ": none match" * (not comparison.values)
    for quantity in comparison.values:
        yield from _format_quantity_lines(quantity)
    for title, matches in {"Sections": comparison.sections, "Equations": comparison.equations}.items():
        yield f"\n{title}" + ": none match" * (not matches)
        for match in matches:
            yield f"  {match.name}"
            yield from format_columns(
                [["  ", side.paper, format_location(side), side.text or ""] for side in match.sides]
            )
    yield "\nReferences" + ": none match" * (not comparison.references)
    for match in comparison.references:
        yield f"  {match.name}\n    {'; '.join(f'{side.paper} {side.component}' for side in match.sides)}"
    if comparison.note:
        yield f"\nNote: {comparison.note}"


def _format_quantity_lines(quantity: Quantity) -> Iterator[str]:
    """Format `quantity` as a table with a numbered column per series, the most common row labels first."""
    sides = quantity.sides
    yield f"  {quantity.name}"
    yield from format_columns(
        [
            [f"    ({number})", side.paper, format_location(side), sanitize_line(side.text or "")]
            for number, side in enumerate(sides, 1)
        ]
    )
    labels = [label for side in sides for label in side.values]
    rows = [["", *(f"({number})" for number in range(1, len(sides) + 1)), ""]]
    for label in sorted(dict.fromkeys(labels), key=lambda label: -labels.count(label)):
        rows.append(
            [f"    {label}", *(side.values.get(label, "") for side in sides), "differs" * (label in quantity.differs)]
        )
    if any(side.omitted for side in sides):
        rows.append(["    more in the table", *(f"+{side.omitted}" if side.omitted else "" for side in sides), ""])
    yield from format_columns([[*map(sanitize_line, row)] for row in rows])
    if quantity.more_in:
        yield f"    more in {', '.join(quantity.more_in)}"
    yield ""


def _format_diff_lines(result: Diff) -> Iterator[str]:
    yield f"From {format_location(result.old)} to {format_location(result.new)}"
    yield ", ".join(f"{count:,} {kind}" for kind, count in result.counts.items())
    for change in result.changes:
        location = change.new or change.old
        old_component_id = (
            change.old.component if change.old and location and change.old.component != location.component else None
        )
        notes = "; ".join(filter(None, [old_component_id and f"was {old_component_id}", change.note]))
        yield f"\n{change.kind} {change.type} {format_location(location) if location else ''}" + f" ({notes})" * bool(
            notes
        )
        rows = [*_split_edits(change), *((" ", _format_cell_change(cell)) for cell in change.cells)]
        yield from (f"  {sign} {sanitize_line(text)}" for sign, text in rows if text)
    if result.renumbered:
        yield "\nRenumbered: " + ", ".join(f"{old} -> {new}" for old, new in result.renumbered.items())
    if result.note:
        yield f"\nNote: {result.note}"


def _split_edits(change: Change) -> Iterator[tuple[str, str]]:
    """Yield the sign and the text of each output line: "-" if removed, "+" if added, else a space.

    The sign has its own column, so no character of a paper can be mistaken for it.
    """
    if change.excerpt is None:
        yield " ", change.text or ""
        return
    offset = 0
    for edit in change.edits:
        yield " ", change.excerpt[offset : edit.start].strip()
        note = f" ({edit.note})" if edit.note else ""
        yield "-" if edit.kind == "removed" else "+", change.excerpt[edit.start : edit.end] + note
        offset = edit.end
    yield " ", change.excerpt[offset:].strip()


def _format_cell_change(cell: CellChange) -> str:
    if cell.row is not None and cell.column is not None:
        return f"{cell.row}, {cell.column}: {cell.old or '(empty)'} -> {cell.new or '(empty)'}"
    subject = "row" if cell.column is None else f"column {cell.column}"
    return f"added {subject}: {cell.new}" if cell.old is None else f"removed {subject}: {cell.old}"
