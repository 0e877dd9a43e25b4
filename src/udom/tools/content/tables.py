"""The `table` tool: a table's rows under named columns, within a token budget."""

from udom.config import UsageError
from udom.model import Component, Table
from udom.store import Paper, Store
from udom.tools import limits
from udom.tools.content.read import MIN_TOKEN_BUDGET, load_component
from udom.tools.results import Rows, TableRows, get_component_fields
from udom.writers.dense_table import to_dense_table
from udom.writers.tokens import count_tokens


def require_table(component: Component) -> Table:
    """Return `component` if it is a table with cells; otherwise raise `UsageError`."""
    if not isinstance(component, Table):
        raise UsageError(f"{component.id} is not a table; read it as text, or find the tables in the outline")
    if not any(grid.cells for grid in component.grids):
        raise UsageError(f"the cells of {component.id} could not be read; ask for its image")
    return component


def read_table_rows(store: Store, paper: Paper, component_query: str, token_budget: int, offset: int) -> TableRows:
    """Return the rows of a table from row `offset`, up to `token_budget` tokens.

    `offset` counts across all grids of the table. A page that starts below a subheading repeats it.
    """
    table = require_table(load_component(store, paper.name, component_query).component)
    dense_tables = [to_dense_table(grid) for grid in table.grids]
    rows = [
        (grid_index, dense_table.get_cell_texts(row))
        for grid_index, dense_table in enumerate(dense_tables)
        for row in dense_table.body_rows
    ]
    subheadings = [subheading for dense_table in dense_tables for subheading in dense_table.get_row_subheadings()]
    limits.check_range("budget", token_budget, MIN_TOKEN_BUDGET, limits.MAX_TOKENS)
    limits.check_range("offset", offset, 0, max(0, len(rows) - 1))
    parts: dict[int, Rows] = {}
    end = offset
    for grid_index, row in rows[offset:]:
        texts = row if grid_index in parts else [*dense_tables[grid_index].get_column_names(), *row]
        token_budget -= count_tokens(" | ".join(texts))
        if token_budget < 0 and parts:
            break
        if grid_index not in parts:
            caption = table.grids[grid_index].caption
            parts[grid_index] = Rows(
                caption=caption.text if caption else None, columns=dense_tables[grid_index].get_column_names(), rows=[]
            )
        if end == offset and (subheading := subheadings[offset]):
            parts[grid_index].rows.append(dense_tables[grid_index].get_cell_texts(subheading))
        parts[grid_index].rows.append(row)
        end += 1
    return TableRows(
        **get_component_fields(paper, table),
        caption=table.caption.text,
        parts=list(parts.values()),
        notes=[note.text for note in table.notes],
        total_rows=len(rows),
        next=end if end < len(rows) else None,
    )
