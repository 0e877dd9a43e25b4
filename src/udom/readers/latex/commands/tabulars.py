r"""Tabular environments and `\halign`, read cell by cell."""

import re
from dataclasses import replace

from udom.model import Float, Paragraph, Table
from udom.readers.latex import encoded
from udom.readers.latex.blocks import Block, Caption, Graphic, Subfloat
from udom.readers.latex.commands import counters
from udom.readers.latex.commands.columns import MAX_SPAN, Column, clamp_span, parse_column_spec
from udom.readers.latex.commands.formulas import ROW_END_COMMANDS
from udom.readers.latex.float_assembly import assemble_floats
from udom.readers.latex.grids import RawCell, RawRow, build_grid
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_character, register_command, register_commands, register_environment
from udom.readers.latex.tabular_state import TabularState
from udom.readers.latex.tex.expander import GroupFrame
from udom.readers.latex.tex.tokens import Tokens, split_tokens, to_string, trim_tokens, wrap_in_braces

# The arguments that come before the column specification.
_TABULAR_SIGNATURES = {
    **dict.fromkeys("tabular longtable supertabular xtabular NiceTabular longtabu tabu".split(), "o"),
    **dict.fromkeys("tabular* tabularx tabulary xltabular NiceTabular* NiceTabularX".split(), "omo"),
    **dict.fromkeys("tblr longtblr".split(), "o"),
}
_LONG_TABLES = ("longtable", "xltabular", "longtabu")
_FULL_RULES = {
    **dict.fromkeys(r"\hline \Hline \tableline \colrule \botrule \br \mr".split(), ""),
    **dict.fromkeys(r"\toprule \midrule \bottomrule \hdashline".split(), "o"),
    **dict.fromkeys(r"\Xhline \hhline".split(), "m"),
    "\\specialrule": "mmm",
}
_PARTIAL_RULES = {"\\cline": "m", "\\cmidrule": "opm", "\\cdashline": "mo", "\\Xcline": "mm", "\\crule": "m"}
_RULE_SIZE = re.compile(r"^(?:(?:height|width|depth) ?[\d.]+ ?[a-z]{2} ?)+$")  # completes a \vrule in the template
_SECTION_ENDS = ("\\endfirsthead", "\\endhead", "\\endfoot", "\\endlastfoot")
_INTER_ROW_COMMANDS = frozenset(
    r"\noalign \rowcolor \addlinespace \arrayrulecolor \morecmidrules \rowfont \relax \par".split()
)


@register_character("&")
def _execute_ampersand(tex: Interpreter) -> None:
    if tex.alignment and tex.alignment.frame and tex.find_group("&") is tex.alignment.frame:
        tex.alignment.end_cell(tex, "&")
    else:
        tex.write_text("&")


@register_commands(" ".join(name[1:] for name in ROW_END_COMMANDS))
def _end_row(tex: Interpreter, name: str) -> None:
    if name in ("\\", "tabularnewline"):
        tex.accept_token("*", skip_spaces=False)
        gap = tex.read_optional()
        if gap is not None and not tex.evaluate_quantity(gap, "dimen") and not any(token[0] in "\\0" for token in gap):
            tex.push_tokens(["[", *gap, "]"])
    if tex.alignment and tex.alignment.is_at_cell_level(tex):
        tex.alignment.end_cell(tex, "\\\\")
    elif tex.count_lines:
        tex.flush_text()
    else:
        tex.output.text_parts.append("\n")


@register_commands(" ".join(name[1:] for name in (*_FULL_RULES, *_PARTIAL_RULES, *_SECTION_ENDS)))
def _skip_misplaced_rule(tex: Interpreter, name: str) -> None:
    token = "\\" + name
    if token in _SECTION_ENDS and tex.alignment:
        tex.unread_token(token)
        tex.alignment.end_cell(tex, "\\\\")
    else:
        tex.skip_arguments(_FULL_RULES.get(token) or _PARTIAL_RULES.get(token, ""))


@register_command("multicolumn")
def _apply_multicolumn(tex: Interpreter) -> None:
    span, specification = tex.evaluate_quantity(tex.read_argument()), tex.read_argument()
    if tex.alignment:
        tex.alignment.cell.colspan = clamp_span(tex, max(span, 1))
    content = tex.read_argument()
    in_array = tex.alignment is not None and tex.alignment.is_array
    is_math = any(
        column.is_math or (in_array and not column.is_text) for column in parse_column_spec(tex, specification)
    )
    is_math &= in_array or "$" not in content
    tex.push_tokens(["$", *content, " ", "$"] if is_math else wrap_in_braces(content))


@register_command("multispan")
def _apply_multispan(tex: Interpreter) -> None:
    span = tex.evaluate_quantity(tex.read_argument())
    if tex.alignment:
        tex.alignment.cell.colspan = clamp_span(tex, max(span, 1))


@register_commands("multirow multirowcell multirowthead")
def _apply_multirow(tex: Interpreter, name: str) -> None:
    tex.read_optional()
    span = tex.evaluate_quantity(tex.read_argument())
    tex.skip_arguments("omo" if name == "multirow" else "oo")
    if tex.alignment:
        tex.alignment.cell.rowspan = clamp_span(tex, span) or 1


@register_command("SetCell")
def _apply_cell_spans(tex: Interpreter) -> None:
    for part in split_tokens(tex.read_optional() or [], ","):
        key, _, span = to_string(part).partition("=")
        if tex.alignment and span.strip().isdecimal():
            setattr(tex.alignment.cell, "rowspan" if key.strip() == "r" else "colspan", clamp_span(tex, int(span)) or 1)
    tex.read_argument()


def _read_inter_row_commands(tex: Interpreter, rows: list[RawRow]) -> None:
    """Consume the rules and other commands before a row, and record them on the preceding `rows`."""
    while True:
        token = tex.read_expanded_token()
        name = tex.resolve_token(token)
        if rows and (name in _PARTIAL_RULES or name in ("\\addlinespace", "\\noalign")):
            rows[-1].is_separated = True
        if name in _FULL_RULES or name in _PARTIAL_RULES:
            tex.skip_arguments(_FULL_RULES.get(name) or _PARTIAL_RULES.get(name, ""))
            if rows and name in _FULL_RULES:
                rows[-1].has_rule_below = True
        elif name in _SECTION_ENDS:
            for row in rows:
                row.section = row.section or name[4:]
        elif name == "\\noalign":
            if "\\hrule" in tex.read_argument() and rows:
                rows[-1].has_rule_below = True
        elif name in _INTER_ROW_COMMANDS:
            tex.meanings[token].run(tex) if name not in ("\\par", "\\relax") else None  # type: ignore[union-attr]
        elif token != " ":
            tex.unread_token(token)
            return


def read_rows(tex: Interpreter, columns: list[Column], frame: GroupFrame, *, is_array: bool = False) -> list[RawRow]:
    """Read the rows of a tabular up to the end of `frame`."""
    state = TabularState(is_array)
    tex.set_local("alignment", state)
    tex.set_local("on_item", None)
    rows: list[RawRow] = []
    while not frame.is_closed and not tex.is_finished and tex.peek_token():
        _read_inter_row_commands(tex, rows)
        rows.append(row := RawRow())
        column_index = 0
        state.terminator = "&"
        while state.terminator == "&":
            state.cell, state.terminator = (cell := RawCell()), ""
            state.frame = tex.begin_group("&")
            column_spec = columns[column_index] if column_index < len(columns) else Column()
            if column_spec.is_math:
                tex.skip_spaces()
                tex.unread_token(token := tex.read_expanded_token())
                tex.push_tokens([] if tex.resolve_token(token) in _NON_MATH_CELL_STARTS or token == "$" else ["\\("])
            cell.blocks = tex.read_body(state.frame)
            column_index += cell.colspan
            if column_spec.separator and row.cells and row.cells[-1].colspan == 1:
                for block in cell.blocks[:1]:
                    if isinstance(block, Paragraph):
                        block.text = column_spec.separator + block.text.lstrip()
            row.cells += [] if column_spec.is_hidden else [cell]
    return rows


_NON_MATH_CELL_STARTS = frozenset(r"\multicolumn \multirow \multispan \end \omit & \\".split())


def convert_rows_to_blocks(tex: Interpreter, rows: list[RawRow]) -> list[Block]:
    """Return `rows` as a table, or as their cells' blocks if they only lay out images, captions or tables."""
    cells = [cell for row in rows for cell in row.cells if cell.blocks]
    blocks = [block for cell in cells for block in cell.blocks]
    graphic_count = sum(isinstance(block, Graphic) for block in blocks)
    is_layout_only = (
        len(cells) == 1
        or any(isinstance(block, Subfloat | Caption) or (isinstance(block, Float) and block.label) for block in blocks)
        or (graphic_count and (tex.float_kind == "figure" or graphic_count == len(blocks)))
        or all(
            isinstance(block, Table) and any(grid_cell.column for grid in block.grids for grid_cell in grid.cells)
            for block in blocks
        )
    )
    if is_layout_only:
        return blocks
    for cell in cells:
        cell.text = tex.flatten_blocks(cell.blocks)
    grid = build_grid(rows)
    return [Table(source="latex", grids=[grid])] if grid.cells else []


@register_environment(" ".join(_TABULAR_SIGNATURES))
def _read_tabular(tex: Interpreter, name: str) -> None:
    frame, float_kind = tex.frames[-1], tex.float_kind
    tex.skip_arguments(_TABULAR_SIGNATURES[name])
    if name.endswith("tabu") and tex.accept_keyword("to", "spread"):
        tex.read_dimension()
    columns = (
        parse_column_spec(tex, specification)
        if "=" not in to_string(specification := tex.read_argument()) or "\\" in to_string(specification)
        else []
    )
    tex.skip_arguments("o" if name.startswith("Nice") else "")
    if name in _LONG_TABLES:
        tex.set_local("float_kind", "table")
        initial_table_number = counters.get_value(tex, "table")
    rows = read_rows(tex, columns, frame)
    tex.end_group(frame)
    if name not in _LONG_TABLES:
        blocks = convert_rows_to_blocks(tex, rows)
        for block in blocks[:1] if not float_kind and not tex.has_text() else ():
            block.keys, tex.output.pending_keys = block.keys + tex.output.pending_keys, []
        tex.add_blocks(*blocks)
        return
    captions = []
    for cell in (cell for row in rows for cell in row.cells):
        captions += [block for block in cell.blocks if isinstance(block, Caption)]
        cell.blocks = [block for block in cell.blocks if not isinstance(block, Caption)]
    counters.set_value(tex, "table", initial_table_number + 1)  # it is counted once, with or without a caption
    tex.add_blocks(
        *assemble_floats([*captions[:1], *convert_rows_to_blocks(tex, _remove_repeated_rows(rows))], "table", [])
    )


def _remove_repeated_rows(rows: list[RawRow]) -> list[RawRow]:
    """Return the rows of a long table's first head, body and last foot."""
    sections = {row.section for row in rows}
    head_section = "firsthead" if "firsthead" in sections else "head"
    return [row for section in (head_section, "", "lastfoot") for row in rows if row.section == section]


def read_array_as_table(tex: Interpreter, closer: Tokens) -> bool:
    """Read a formula that is a single `array` in a table float as a grid, and return whether it was one.

    The opening delimiter has been consumed; `closer` is the closing one.
    """
    if tex.float_kind != "table" or tex.alignment or tex.frames[-1].name == "&":
        return False
    tex.skip_spaces()
    content = tex.read_delimited(closer) if tex.peek_token() == "\\begin" else None
    if content is None:
        return False
    inner = trim_tokens(content)
    if inner[:4] != ["\\begin", "{", "array", "}"] or inner[-4:] != ["\\end", "{", "array", "}"]:
        tex.push_tokens([*content, *closer])
        return False
    with tex.isolate_input(inner[4:-4]):
        frame = tex.begin_group(is_barrier=True)
        tex.read_optional()
        columns = [
            replace(column, is_math=not column.is_text) for column in parse_column_spec(tex, tex.read_argument())
        ]
        rows = read_rows(tex, columns, frame, is_array=True)
        tex.end_group(frame)
    tex.add_blocks(*convert_rows_to_blocks(tex, rows))
    return True


@register_command("halign ialign")
def _read_halign(tex: Interpreter) -> None:
    if tex.accept_keyword("to", "spread"):
        tex.read_dimension()
    content = tex.read_argument()
    end = content.index("\\cr") if "\\cr" in content else 0
    templates = [template for template in split_tokens(content[:end], "&") if "#" in template]
    columns = [Column(is_math="$" in template[: template.index("#")]) for template in templates]
    if [] in split_tokens(content[:end], "&")[:-1]:  # the templates after an empty one repeat
        columns += columns[split_tokens(content[:end], "&").index([]) :] * (MAX_SPAN // max(len(columns), 1))
    content = [*content[: end + 1], *(_RULE_SIZE.sub("", token) or " " for token in content[end + 1 :])]
    with tex.isolate_input(content[end + 1 :]):
        frame = tex.begin_group(is_barrier=True)
        rows = read_rows(tex, columns, frame)
        tex.end_group(frame)
    tex.add_blocks(*convert_rows_to_blocks(tex, rows))


@register_command("ud@tablenote")
def _start_table_note(tex: Interpreter) -> None:
    r"""Execute `\ud@tablenote{marker}`: start a note below a table."""
    tex.flush_text()
    marker = encoded.strip_markup(tex.render_tokens(tex.read_argument()))
    tex.output.text_parts.append(encoded.apply_style(marker, encoded.SUPERSCRIPT) + " " if marker else "")


@register_environment("tablenotes TableNotes", structural=False)
def _read_table_notes(tex: Interpreter, _: str) -> None:
    tex.read_optional()
    tex.set_local(
        "on_item", lambda tex: tex.push_tokens(["\\ud@tablenote", *wrap_in_braces(tex.read_optional() or [])])
    )
    tex.add_blocks(*tex.read_body())
