"""Conversion of commutative diagrams (amscd, tikz-cd, Xy-pic) to arrays of objects and arrows.

An array can show an arrow between adjacent objects, or a straight arrow through empty cells. A diagram with any other
arrow is not rewritten, because omitting an arrow would change its meaning.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from udom.math.layout import format_environment
from udom.math.rewriter import Rewriter
from udom.math.syntax import (
    Group,
    Node,
    NodeStream,
    UnrepairableFormulaError,
    serialize_nodes,
    split_nodes,
    wrap_in_group,
)

MAX_OBJECT_COUNT = 2500  # Per diagram, including empty objects.
_CELLS_PER_OBJECT = 4  # Each object has an arrow cell to its right, below it and diagonally.
_OFFSETS_BY_DIRECTION = {"r": (0, 1), "l": (0, -1), "d": (1, 0), "u": (-1, 0)}
_PLAIN_ARROWS = {
    (0, 1): r"\xrightarrow",
    (0, -1): r"\xleftarrow",
    (1, 0): r"\big\downarrow",
    (-1, 0): r"\big\uparrow",
    (1, 1): r"\searrow",
    (1, -1): r"\swarrow",
    (-1, 1): r"\nearrow",
    (-1, -1): r"\nwarrow",
}
_ARROWS_BY_STYLE = {
    "": _PLAIN_ARROWS,
    "equal": {(0, 1): r"\xlongequal", (0, -1): r"\xlongequal", (1, 0): r"\big\Vert", (-1, 0): r"\big\Vert"},
    "hook": {(0, 1): r"\xhookrightarrow", (0, -1): r"\xhookleftarrow"},
    "onto": {(0, 1): r"\xtwoheadrightarrow", (0, -1): r"\xtwoheadleftarrow", (1, 0): "↡", (-1, 0): "↟"},
    "mapsto": {(0, 1): r"\xmapsto", (0, -1): "↤", (1, 0): "↧", (-1, 0): "↥"},
    "dashed": {(0, 1): r"\dashrightarrow", (0, -1): r"\dashleftarrow", (1, 0): "⇣", (-1, 0): "⇡"},
    "double": {(0, 1): r"\xRightarrow", (0, -1): r"\xLeftarrow", (1, 0): r"\big\Downarrow", (-1, 0): r"\big\Uparrow"},
    "both": {(0, 1): r"\xleftrightarrow", (0, -1): r"\xleftrightarrow", (1, 0): "↕", (-1, 0): "↕"},
}
_STYLES_BY_NAME = {
    name: style
    for style, names in {
        "": "->,>,rightarrow,to,<-,leftarrow",
        "equal": "=,equal,equals",
        "hook": "^{(}->,_{(}->,^(->,_(->,hook,hook',hookrightarrow",
        "onto": "->>,>>,two heads,twoheadrightarrow",
        "mapsto": "|->,mapsto,maps to",
        "dashed": "-->,.>,..>,dashed,dotted,dashrightarrow",
        "double": "=>,Rightarrow",
        "both": "<->,leftrightarrow",
    }.items()
    for name in names.split(",")
}
_TIKZ_COSMETIC_OPTION = re.compile(
    r"(?:bend|shift|shorten|near|pos|[xy]shift|description|sloped|crossing over|thick)\b.*"
)
_XY_SPACING = re.compile(r"(?: ?@(?:[RCML!]{1,2}0?)?(?:[-=+]{0,2} ?[\d.]+ ?[a-z]{2})?)* ?")
_XY_COSMETIC_MODIFIER = re.compile(r" ?@(?:/[^/]*/|<[^>]*>)")
_XY_LABEL_POSITION = re.compile(r"[-<> ]*(?:\([\d.]+\))?")


@dataclass
class Arrow:
    """An arrow from one object to another. The labels' sides are relative to its direction."""

    row_offset: int = 0
    column_offset: int = 0
    style: str = ""
    left_label: str = ""
    right_label: str = ""
    is_reversed: bool = False  # The head is at the source object.

    def extend_offsets(self, steps: str) -> None:
        """Move the arrow's target by `steps`, a string of the letters r, l, d and u."""
        if not re.fullmatch("[rldu]+", steps):
            raise UnrepairableFormulaError
        self.row_offset += sum(_OFFSETS_BY_DIRECTION[step][0] for step in steps)
        self.column_offset += sum(_OFFSETS_BY_DIRECTION[step][1] for step in steps)

    def set_style(self, name: str) -> None:
        """Set the style from its tikz-cd or Xy-pic `name`; raise an error if it is unknown or a second style."""
        if name not in _STYLES_BY_NAME or self.style or self.is_reversed:  # No symbol combines two styles.
            raise UnrepairableFormulaError
        self.style, self.is_reversed = _STYLES_BY_NAME[name], name in ("<-", "leftarrow")

    def to_latex(self, direction: tuple[int, int]) -> str:
        """Return the labeled arrow symbol for `direction`, a pair of row and column steps."""
        symbol = _ARROWS_BY_STYLE[self.style].get((-direction[0], -direction[1]) if self.is_reversed else direction)
        if symbol is None:
            raise UnrepairableFormulaError
        if direction[0]:
            before, after = (
                (self.right_label, self.left_label) if direction[0] > 0 else (self.left_label, self.right_label)
            )
            return f"{_format_arrow_label(before)}{symbol}{_format_arrow_label(after)}"
        above, below = (self.left_label, self.right_label) if direction[1] > 0 else (self.right_label, self.left_label)
        if symbol.startswith(r"\x"):
            return symbol + (f"[{{{below}}}]" if below else "") + wrap_in_group(above or r"\quad")
        return rf"\overset{{{above}}}{{\underset{{{below}}}{{{symbol}}}}}" if above or below else symbol


type ArrowReader = Callable[[Rewriter, str, NodeStream], Arrow | None]


def rewrite_xymatrix(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    stream.read_pattern(_XY_SPACING)
    latex = _rewrite_diagram(rewriter, stream.read_argument(), _parse_xy_arrow)
    return rewriter.wrap_as_inline_math(latex) if is_text_mode else [latex]


def _rewrite_tikzcd(rewriter: Rewriter, stream: NodeStream) -> str:
    stream.read_optional_argument()
    return _rewrite_diagram(rewriter, stream.read_remaining_nodes(), _parse_tikz_arrow)


def _rewrite_amscd(rewriter: Rewriter, stream: NodeStream) -> str:
    """Rewrite the body of a `CD` environment as an array.

    Its rows already alternate between objects with horizontal arrows, and vertical arrows.
    """
    rows: list[list[str]] = []
    for row_nodes in split_nodes(stream.read_remaining_nodes(), [r"\\"]):
        stream = NodeStream(row_nodes)
        cells: list[str] = []
        nodes: list[Node] = []
        while stream:
            if (node := stream.read_node()) == "@":
                cells += [rewriter.rewrite_math(nodes).strip(), _rewrite_amscd_arrow(rewriter, stream)]
                nodes = []
            else:
                nodes.append(node)
        cells.append(rewriter.rewrite_math(nodes).strip())
        rows.append(cells[1:-1] if len(rows) % 2 and not any(cells[::2]) else cells)
    return _format_array([row for row in rows if any(row)])


def _rewrite_amscd_arrow(rewriter: Rewriter, stream: NodeStream) -> str:
    direction_code = serialize_nodes(stream.read_argument())
    if direction_code in (".", "=", "|", r"\vert"):
        return (
            "" if direction_code == "." else Arrow(style="equal").to_latex((0, 1) if direction_code == "=" else (1, 0))
        )
    direction = {">": (0, 1), "<": (0, -1), "V": (1, 0), "A": (-1, 0)}.get(direction_code)
    if direction is None:
        raise UnrepairableFormulaError
    first_label, second_label = (
        rewriter.rewrite_math(stream.read_until(direction_code)).strip().removesuffix("{}") for _ in range(2)
    )
    return (
        Arrow(left_label=first_label, right_label=second_label)
        if direction_code in ">A"
        else Arrow(left_label=second_label, right_label=first_label)
    ).to_latex(direction)


def _parse_tikz_arrow(rewriter: Rewriter, command: str, stream: NodeStream) -> Arrow | None:
    """Parse the tikz-cd arrow that `command` starts, or return None if `command` is not an arrow."""
    match = re.fullmatch(r"\\(?:arrow|([rldu]*)ar)", command)
    if not match:
        return None
    arrow = Arrow()
    is_swapped = False
    labels: list[tuple[str, bool]] = []
    options = NodeStream(stream.read_optional_argument() or [])
    while options.peek_node() is not None:
        label = rewriter.rewrite_math(options.read_until('"')) if options.accept_token('"') else None
        option: list[Node] = []
        while options and (node := options.read_node()) != ",":
            option.append(node)
        option_text = serialize_nodes(option).strip()
        if label is not None:
            labels.append((label, "'" in option_text or "swap" in option_text))
        elif option_text in ("swap", "'"):
            is_swapped = True
        elif option_text in _STYLES_BY_NAME:
            arrow.set_style(option_text)
        elif option_text and not _TIKZ_COSMETIC_OPTION.fullmatch(option_text):
            arrow.extend_offsets(option_text)
    if match[1] or not (arrow.row_offset or arrow.column_offset):  # the older syntax: \arrow{r}{f}, \rar{f}
        arrow.extend_offsets(match[1] or serialize_nodes(stream.read_argument()))
        while stream.peek_node() == "[" or isinstance(stream.peek_node(), Group):
            is_flipped = "swap" in serialize_nodes(stream.read_optional_argument() or [])
            labels.append((rewriter.rewrite_math(stream.read_argument()), is_flipped))
    arrow.left_label = " ".join(label for label, is_flipped in labels if is_flipped == is_swapped)
    arrow.right_label = " ".join(label for label, is_flipped in labels if is_flipped != is_swapped)
    return arrow


def _parse_xy_arrow(rewriter: Rewriter, command: str, stream: NodeStream) -> Arrow | None:
    """Parse the Xy-pic arrow that `command` starts, or return None if `command` is not an arrow."""
    if command != r"\ar":
        return None
    arrow = Arrow()
    while True:
        if stream.read_pattern(_XY_COSMETIC_MODIFIER):
            continue
        if stream.accept_token("@"):
            arrow.set_style(serialize_nodes(stream.read_argument()).replace(" ", ""))
        elif stream.peek_node() == "[" and not (arrow.row_offset or arrow.column_offset):
            arrow.extend_offsets(serialize_nodes(stream.read_optional_argument() or []).replace(" ", ""))
        elif stream.peek_node() in ("^", "_", "|"):
            side = serialize_nodes(stream.read_argument())
            stream.read_pattern(_XY_LABEL_POSITION)
            label = rewriter.rewrite_argument(stream)
            arrow.left_label += label if side != "_" else ""
            arrow.right_label += label if side == "_" else ""
        else:
            return arrow


def _rewrite_diagram(rewriter: Rewriter, nodes: list[Node], read_arrow: ArrowReader) -> str:
    """Rewrite a diagram as an array, with objects in even rows and columns and arrows between them."""
    cells: dict[tuple[int, int], str] = {}
    arrows: list[tuple[int, int, Arrow]] = []
    for row, row_nodes in enumerate(split_nodes(nodes, [r"\\"])):
        for column, cell in enumerate(split_nodes(row_nodes, ["&", r"\&"])):
            stream = NodeStream(cell)
            stream.skip_row_gap()
            content: list[Node] = []
            while stream:
                node = stream.read_node()
                if isinstance(node, str) and (arrow := read_arrow(rewriter, node, stream)):
                    arrows.append((2 * row, 2 * column, arrow))
                else:
                    content.append(node)
            if latex := rewriter.rewrite_math(content).strip():
                cells[2 * row, 2 * column] = latex
    object_cells = set(cells)
    for row, column, arrow in arrows:
        length = max(abs(arrow.row_offset), abs(arrow.column_offset))
        if not length or {abs(arrow.row_offset), abs(arrow.column_offset)} - {0, length}:
            raise UnrepairableFormulaError
        row_step, column_step = arrow.row_offset // length, arrow.column_offset // length
        midpoint = (row + arrow.row_offset, column + arrow.column_offset)
        crossed_cells = {(row + row_step * step, column + column_step * step) for step in range(1, 2 * length)}
        if min(midpoint) < 0 or crossed_cells & object_cells or (midpoint in cells and row_step and column_step):
            raise UnrepairableFormulaError
        arrow_latex = arrow.to_latex((row_step, column_step))
        if midpoint in cells:  # a second arrow between the same two objects
            arrow_latex = (
                rf"{cells[midpoint]}\;{arrow_latex}"
                if row_step
                else rf"\substack{{{cells[midpoint]} \\ {arrow_latex}}}"
            )
        cells[midpoint] = arrow_latex
    height, width = (1 + max((position[axis] for position in cells), default=0) for axis in (0, 1))
    if height * width > _CELLS_PER_OBJECT * MAX_OBJECT_COUNT:
        raise UnrepairableFormulaError
    return _format_array([[cells.get((row, column), "") for column in range(width)] for row in range(height)])


def _format_array(rows: list[list[str]]) -> str:
    return format_environment(rows, "array", "{" + "c" * max(map(len, rows), default=1) + "}")


def _format_arrow_label(label: str) -> str:
    return rf"{{\scriptstyle {label}}}" if label else ""


DIAGRAMS = {"CD": _rewrite_amscd, "tikzcd": _rewrite_tikzcd}
