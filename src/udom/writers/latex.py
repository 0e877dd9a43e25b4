"""Rendering of components as LaTeX to paste into a paper. Numbers and citations are literal text."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from udom.model import (
    Algorithm,
    Cell,
    Code,
    Component,
    Equation,
    Figure,
    Float,
    Footnote,
    Grid,
    Heading,
    List,
    Proof,
    Reference,
    RichText,
    Span,
    Table,
    Theorem,
    decode_scripts,
    parse_inline_math,
)
from udom.writers import escaping

_ESCAPE_TABLE = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "\xa0": "~"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_STYLE_COMMANDS = {
    "emphasis": "emph",
    "strong": "textbf",
    "code": "texttt",
    "superscript": "textsuperscript",
    "subscript": "textsubscript",
}
_MAX_IMAGES_PER_ROW = 2
_IMAGE_ROW_WIDTH_RATIO = 0.95  # of the line, which leaves space between the images
_SECTION_COMMANDS = ("section", "subsection", "subsubsection", "paragraph", "subparagraph")


def to_latex(component: Component, continuation: Sequence[Component] = ()) -> str:
    """Return `component` as LaTeX. `continuation` is the components that continue a theorem or a proof."""
    match component:
        case Heading():
            command = _SECTION_COMMANDS[min(component.level, len(_SECTION_COMMANDS)) - 1] + (
                "" if component.number else "*"
            )
            return f"\\{command}{{{_format_rich_text(component)}}}"
        case Equation():
            tag = f" \\tag{{{_format_string(component.number)}}}" if component.number else ""
            return _format_environment("equation*", [component.latex + tag])
        case Theorem() | Proof():
            environment_match = (
                re.match(r"[A-Za-z]+", component.label or "") if isinstance(component, Theorem) else None
            )
            title = f"[{{{_format_rich_text(component.title)}}}]" if component.title else ""
            body = "\n\n".join(filter(None, [_format_rich_text(component), *map(to_latex, continuation)]))
            return _format_environment(
                environment_match[0].lower() if environment_match else component.type, [body], title
            )
        case List():
            return "\n".join(_iter_list_lines(component))
        case Table():
            parts = [
                text
                for grid in component.grids
                for text in (_format_rich_text(grid.caption), _format_tabular(grid))
                if text
            ]
            body = "\n\n".join([*parts, *map(_format_rich_text, component.notes)])
            return _format_environment("table", [r"\centering", _format_caption(component), body])
        case Figure():
            width_ratio = 1 / max(1, min(len(component.images), _MAX_IMAGES_PER_ROW))
            images = (
                rf"\includegraphics[width={_IMAGE_ROW_WIDTH_RATIO * width_ratio:.2f}\linewidth]{{{path}}}"
                for path in component.images
            )
            return _format_environment("figure", [r"\centering", *images, _format_caption(component)])
        case Algorithm():
            steps = [r"\State " + r"\quad " * step.depth + _format_rich_text(step) for step in component.steps]
            return _format_environment(
                "algorithm", [_format_caption(component), _format_environment("algorithmic", steps)]
            )
        case Code():
            # Text after a literal `\end{verbatim}` would be executed as LaTeX.
            return _format_environment("verbatim", [component.code.replace(r"\end{verbatim}", r"\end {verbatim}")])
        case Footnote():
            return f"\\footnote{{{_format_rich_text(component)}}}"
        case Reference():
            key = re.sub(r"[^\w:.-]", "", next(iter(component.keys), component.id))
            return f"\\bibitem{{{key}}} {_format_rich_text(component)}"
        case _:
            return _format_rich_text(component)


def _format_environment(name: str, lines: Sequence[str], argument: str = "") -> str:
    return "\n".join([f"\\begin{{{name}}}{argument}", *filter(None, lines), f"\\end{{{name}}}"])


def _format_caption(component: Float) -> str:
    return f"\\caption{{{_format_rich_text(component.caption)}}}" if component.caption.text else ""


def _format_string(text: str) -> str:
    return _format_rich_text(parse_inline_math(text))


def _format_rich_text(rich_text: RichText | None) -> str:
    if rich_text is None:
        return ""
    rich_text = decode_scripts(rich_text)
    formula_ends = {span.start: span.end for span in rich_text.spans if span.type == "math"}
    openings = [
        (span, opening) for span in rich_text.spans if span.start < span.end and (opening := _format_span_opening(span))
    ]
    # At one offset, closing precedes opening. Closing braces are identical, so they balance however spans overlap.
    insertions = [(span.end, "}") for span, _ in openings] + [(span.start, opening) for span, opening in openings]
    insertions += [(offset, "") for offset in (*formula_ends, *formula_ends.values(), len(rich_text.text))]
    parts, previous_offset = [], 0
    for offset, insertion in sorted(insertions, key=lambda insertion: insertion[0]):
        text = rich_text.text[previous_offset:offset]
        parts += [text if previous_offset in formula_ends else text.translate(_ESCAPE_TABLE), insertion]
        previous_offset = offset
    return "".join(parts)


def _format_span_opening(span: Span) -> str | None:
    """Return the LaTeX command and opening brace for a link or style span, or None for any other span."""
    if span.type == "link" and (url := escaping.sanitize_url(span.url)):
        return "\\href{" + re.sub("[#%&]", r"\\\g<0>", url) + "}{"
    return f"\\{_STYLE_COMMANDS[span.type]}{{" if span.type in _STYLE_COMMANDS else None


def _iter_list_lines(list_component: List) -> Iterator[str]:
    open_depth = 0
    min_depth = min((item.depth for item in list_component.items), default=0)
    for item in list_component.items:
        depth = min(item.depth - min_depth, open_depth) + 1
        yield from [r"\end{itemize}"] * (open_depth - depth) + [r"\begin{itemize}"] * (depth - open_depth)
        open_depth = depth
        marker = "" if item.marker == "•" else f"[{{{_format_string(item.marker or '')}}}]"
        yield f"\\item{marker} {_protect_leading_bracket(_format_rich_text(item))}"
    yield from [r"\end{itemize}"] * open_depth


def _protect_leading_bracket(text: str) -> str:
    r"""Prefix `text` with `{}` if it starts with `[` or `*`, which `\item` or `\\` would parse as an option."""
    return "{}" + text if text.startswith(("[", "*")) else text


def _format_tabular(grid: Grid) -> str:
    if not grid.cells:
        return ""
    column_count = max(cell.column + cell.colspan for cell in grid.cells)
    rows = grid.get_rows()
    header_row_count = next(
        index
        for index in count()
        if index == len(rows) or not all(cell.header or not cell.text for cell in rows[index])
    )
    lines = [r"\hline"]
    for row_number, row in enumerate(rows, 1):
        texts: list[str | None] = [""] * column_count
        for cell in row:
            texts[cell.column : cell.column + cell.colspan] = [_format_cell(cell), *[None] * (cell.colspan - 1)]
        lines.append(_protect_leading_bracket(" & ".join(text for text in texts if text is not None)) + r" \\")
        if row_number in (header_row_count, len(rows)):
            lines.append(r"\hline")
    return _format_environment("tabular", lines, "{l" + "c" * (column_count - 1) + "}")


def _format_cell(cell: Cell) -> str:
    text = _format_rich_text(cell)
    if cell.rowspan > 1:
        text = f"\\multirow{{{cell.rowspan}}}{{*}}{{{text}}}"
    return f"\\multicolumn{{{cell.colspan}}}{{c}}{{{text}}}" if cell.colspan > 1 else text
