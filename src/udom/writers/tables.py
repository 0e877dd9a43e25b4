"""Rendering of a table grid as a Markdown pipe table, or as HTML if a pipe table cannot express it."""

from udom.model import Cell, Grid
from udom.writers.escaping import escape_block_start
from udom.writers.inline import InlineWriter


def render_grid(grid: Grid, inline: InlineWriter) -> str:
    if not grid.cells:
        return ""
    return _render_html_table(grid, inline) if any(map(_needs_html, grid.cells)) else _render_pipe_table(grid, inline)


def _needs_html(cell: Cell) -> bool:
    # In a column specification or in text mode, `|` cannot be replaced with `\vert`.
    has_literal_bar = any("|" in latex and ("\\begin" in latex or "\\text" in latex) for latex in cell.get_formulas())
    return cell.rowspan > 1 or cell.colspan > 1 or has_literal_bar


def _render_pipe_table(grid: Grid, inline: InlineWriter) -> str:
    column_count = 1 + max(cell.column for cell in grid.cells)
    lines = []
    for row in grid.get_rows():
        texts = {cell.column: inline.render_text(cell, "pipe") for cell in row}
        lines.append("| " + " | ".join(texts.get(column, "") for column in range(column_count)) + " |")
    lines.insert(1, "|" + " --- |" * column_count)
    return "\n".join(lines)


def _format_html_cell(cell: Cell, inline: InlineWriter) -> str:
    """Return the content of a `td` or `th`. GitHub finds a formula there only in Markdown, between blank lines."""
    if inline.flavor == "github" and cell.get_formulas():
        return f"\n\n{escape_block_start(inline.render_text(cell))}\n\n"
    return inline.render_text(cell, "html")


def _render_html_table(grid: Grid, inline: InlineWriter) -> str:
    lines = ["<table>"]
    covered_until: dict[int, int] = {}  # column -> the first row that no cell above reaches
    for row_index, row in enumerate(grid.get_rows()):
        cells = []
        column = 0
        for cell in row:
            cells += [
                "<td></td>"
                for empty_column in range(column, cell.column)
                if covered_until.get(empty_column, 0) <= row_index
            ]
            column = cell.column + cell.colspan
            covered_until |= dict.fromkeys(range(cell.column, column), row_index + cell.rowspan)
            tag = "th" if cell.header else "td"
            sizes = {"rowspan": cell.rowspan, "colspan": cell.colspan}
            attributes = "".join(f' {name}="{size}"' for name, size in sizes.items() if size > 1)
            cells.append(f"<{tag}{attributes}>{_format_html_cell(cell, inline)}</{tag}>")
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return "\n".join([*lines, "</table>"])
