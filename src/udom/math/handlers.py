"""Handlers for commands whose rewritten form depends on their arguments."""

import re

from udom.math.diagrams import rewrite_xymatrix
from udom.math.katex import is_renderable
from udom.math.physics import PHYSICS_HANDLERS
from udom.math.repair import INFIX_FRACTION_PREFIX
from udom.math.rewriter import Handler, Rewriter
from udom.math.symbols import STACKED_SYMBOLS
from udom.math.syntax import (
    Group,
    NodeStream,
    UnrepairableFormulaError,
    join_latex,
    parse_absolute_length,
    serialize_nodes,
    wrap_in_group,
)

MAX_COLUMN_SPAN = 100
_MATH_CLASS_UNIT = 0x1000  # A \mathchar code is class * 0x1000 + family * 0x100 + slot.
_BOX_SIZE_KEYWORD = re.compile(" ?(?:to|spread)")
_RULE_SIZE_KEYWORD = re.compile(" ?(?:width|height|depth)")
_CHARACTER_CODE = re.compile(r""" ?(?:"[0-9A-F]+|'[0-7]+|\d+|`\\?.) ?""")
_DINGBATS = {"51": "✓", "52": "✔", "53": "✕", "54": "✖", "55": "✗", "56": "✘", "72": "★", "108": "●", "110": "■"} | {
    str(code + i): chr(first + i) for code, first in ((172, 0x2460), (182, 0x2776), (192, 0x2780)) for i in range(10)
}
# Computer Modern characters by font slot, as macros for stacked symbols refer to them.
_MATH_CHARACTERS = {0x218: r"\sim", 0x13C: "<", 0x13E: ">", 0x219: r"\approx", 0x2D: r"\text{-}", 0x201: r"\cdot"}


def _rewrite_text_command(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    latex = rewriter.rewrite_braced_argument(stream, is_text_mode=True)
    return [latex if is_text_mode else rewriter.wrap_as_text(latex[1:-1])]


def _rewrite_box(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    """Rewrite a TeX box as text. A horizontal box of zero width overlaps the content after it."""
    width = stream.read_pattern(_BOX_SIZE_KEYWORD) and parse_absolute_length(stream.read_length())
    overlaps = command == r"\hbox" and bool(width) and _is_zero_length(width)
    return rewriter.expand_macro(
        r"\rlap{#1}" if overlaps else r"\text{#1}", stream.read_argument(), is_text_mode=is_text_mode
    )


def _is_zero_length(length: str | None) -> bool:
    """Return whether `length`, a number with a two-letter unit, is zero or absent."""
    return not length or float(length[:-2]) == 0


def _rewrite_ensuremath(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    nodes = stream.read_argument()
    return (
        rewriter.wrap_as_inline_math(rewriter.rewrite_math(nodes))
        if is_text_mode
        else rewriter.rewrite_to_atoms(nodes, is_text_mode=False)
    )


def _rewrite_sized_delimiter(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    """Rewrite a sizing command and its delimiter.

    The command is dropped if KaTeX cannot stretch the delimiter.
    """
    symbol = rewriter.rewrite_argument(stream).strip() if stream.peek_node() is not None else "."
    atom = join_latex([command, symbol or "."])
    if not is_renderable(join_latex([r"\big", symbol or "."])):
        atom = symbol
    return rewriter.wrap_as_inline_math(atom) if is_text_mode else [atom]


def _rewrite_delimited_fraction(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    """Rewrite an infix fraction with delimiters as an incomplete atom, which `repair_atoms` completes."""
    left, right = (rewriter.rewrite_argument(stream).strip(".") for _ in range(2))
    thickness = {r"\overwithdelims": "", r"\atopwithdelims": "0pt"}.get(command)
    if thickness is None:
        thickness = parse_absolute_length(stream.read_length()) or ""
    return [rf"{INFIX_FRACTION_PREFIX}\genfrac{{{left}}}{{{right}}}{{{thickness}}}{{}}"]


def _rewrite_horizontal_space(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    stream.accept_token("*")
    latex = serialize_nodes(stream.read_argument()) if isinstance(stream.peek_node(), Group) else stream.read_length()
    length = parse_absolute_length(latex)
    if length is None:
        return [] if latex.lstrip().startswith("-") else [r"\ "]
    if _is_zero_length(length):
        return []
    return [rf"\mkern{length} " if length.endswith("mu") and not is_text_mode else rf"\hspace{{{length}}}"]


def _rewrite_raised_box(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    if command == r"\raisebox":
        length = parse_absolute_length(serialize_nodes(stream.read_argument()))
        stream.read_optional_argument(), stream.read_optional_argument()
    else:
        length = parse_absolute_length("-" * (command == r"\lower") + stream.read_length().strip())
    box = rewriter.rewrite_argument(stream, is_text_mode=True)
    if not _is_zero_length(length) and box.strip("{}")[2:-2] not in STACKED_SYMBOLS.values():
        return [rf"\raisebox{{{length}}}{{{box}}}"]
    return [box if is_text_mode else rewriter.wrap_as_text(box)]


def _rewrite_rule(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    """Rewrite a rule. One with zero width or height is an invisible strut, so only its width is kept."""
    offset_nodes = stream.read_optional_argument()
    sizes = [parse_absolute_length(serialize_nodes(stream.read_argument())) for _ in range(2)]
    if any(map(_is_zero_length, sizes)):
        return [] if _is_zero_length(sizes[0]) else [rf"\hspace{{{sizes[0]}}}"]
    offset = offset_nodes and parse_absolute_length(serialize_nodes(offset_nodes))
    return [rf"\rule{f'[{offset}]' if offset else ''}{{{sizes[0]}}}{{{sizes[1]}}}"]


def _rewrite_vertical_rule(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    sizes = {}
    while dimension := stream.read_pattern(_RULE_SIZE_KEYWORD):
        sizes[dimension.strip()] = parse_absolute_length(stream.read_length()) or "1pt"
    if _is_zero_length(sizes.get("width", "1pt")):
        return []
    return [r"\textbar" if is_text_mode else r"\vert"]


def _rewrite_color(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    """Rewrite a color command with a CSS color.

    A color without a CSS equivalent is dropped, and so is black, which is invisible on a dark page.
    """
    model = serialize_nodes(stream.read_optional_argument() or [])
    color = _to_css_color(model, serialize_nodes(stream.read_argument()).strip())
    content = rewriter.rewrite_braced_argument(stream, is_text_mode) if command == r"\textcolor" else ""
    return [content if color in (None, "black", "#000000") else f"{command}{{{color}}}{content}"]


def _to_css_color(model: str, value: str) -> str | None:
    """Convert `value` in the xcolor color `model` to a CSS color, or return None if it is unsupported."""
    if model in ("", "named"):
        return name[0] if (name := re.match("[a-zA-Z]+(?=!|$)|#[0-9a-fA-F]{6}$", value)) else None
    if model == "HTML":
        return f"#{value}" if re.fullmatch("[0-9a-fA-F]{6}", value) else None
    channels = [float(channel) for channel in re.findall(r"\d*\.\d+|\d+", value)] * (3 if model == "gray" else 1)
    if model not in ("rgb", "RGB", "gray") or len(channels) != 3:
        return None
    return "#" + "".join(f"{round(min(255, channel * (1 if model == 'RGB' else 255))):02x}" for channel in channels)


def _rewrite_slanted_fraction(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    stream.read_optional_argument()
    numerator, denominator = stream.read_argument(), stream.read_argument()
    latex = join_latex(rewriter.expand_macro("{}^{#1}/_{#2}", numerator, denominator))
    return rewriter.wrap_as_inline_math(latex) if is_text_mode else [wrap_in_group(latex)]


def _rewrite_multicolumn(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    column_count = serialize_nodes(stream.read_argument()).strip()
    if not re.fullmatch("[0-9]{1,3}", column_count) or int(column_count) > MAX_COLUMN_SPAN:
        raise UnrepairableFormulaError
    stream.read_argument()
    return [rewriter.rewrite_nodes(stream.read_argument(), is_text_mode), *[" & "] * (int(column_count) - 1)]


def _skip_arraystretch_definition(
    rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool
) -> list[str]:
    """Drop a definition of the row height, and raise an error for any other definition.

    Dropping another definition would change the formula's meaning.
    """
    if serialize_nodes(stream.read_argument()).strip() != r"\arraystretch":
        raise UnrepairableFormulaError
    stream.read_argument()
    return []


def _rewrite_line_break(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    stream.skip_row_gap()
    return [r"\\ "]


def _rewrite_text_accent(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    atom = command + rewriter.rewrite_braced_argument(stream, is_text_mode=True)
    return [atom if is_text_mode else rf"\text{{{atom}}}"]


def _format_verbatim(content: str) -> str:
    """Return `content` in typewriter font, with TeX's special characters escaped."""
    escapes = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    return r"\texttt" + wrap_in_group(
        re.sub(r"[\\^~{}$&#_%]", lambda match: escapes.get(match[0], f"\\{match[0]}"), content)
    )


def _rewrite_url(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    return [_format_verbatim(re.sub(r"\\(?=[$&#_%])", "", serialize_nodes(stream.read_argument())))]


def _rewrite_verb(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    stream.accept_token("*")
    return [_format_verbatim(serialize_nodes(stream.read_until(serialize_nodes([stream.read_node()]))))]


def _rewrite_character_code(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    code = stream.read_pattern(_CHARACTER_CODE).strip()
    if command == r"\char" and code:
        return [f"{command}{code} " if code != "`$" else r"\$"]
    base = {'"': 16, "'": 8}.get(code[:1], 10)
    slot = int(code.lstrip("\"'"), base) % _MATH_CLASS_UNIT if code and code[0] != "`" else None
    if command == r"\mathchar" and slot in _MATH_CHARACTERS:
        return rewriter.wrap_as_inline_math(_MATH_CHARACTERS[slot]) if is_text_mode else [_MATH_CHARACTERS[slot]]
    raise UnrepairableFormulaError


def _rewrite_dingbat(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    if (code := serialize_nodes(stream.read_argument()).strip()) not in _DINGBATS:
        return [command + wrap_in_group(code)]
    return [_DINGBATS[code] if is_text_mode else rf"\text{{{_DINGBATS[code]}}}"]


def _map_command_names(command_names: str, handler: Handler) -> dict[str, Handler]:
    """Map each of the space-separated `command_names` to `handler`."""
    return dict.fromkeys(command_names.split(), handler)


HANDLERS: dict[str, Handler] = {
    **PHYSICS_HANDLERS,
    **_map_command_names("left middle right", _rewrite_sized_delimiter),
    **{
        size + side: _rewrite_sized_delimiter for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "m", "r")
    },
    **_map_command_names("overwithdelims atopwithdelims abovewithdelims", _rewrite_delimited_fraction),
    **_map_command_names("hspace hskip kern mkern mskip", _rewrite_horizontal_space),
    **_map_command_names("raise lower raisebox", _rewrite_raised_box),
    **_map_command_names("color textcolor", _rewrite_color),
    **_map_command_names("def renewcommand", _skip_arraystretch_definition),
    **_map_command_names("""' ` ^ " ~ = . u v H r c""", _rewrite_text_accent),
    **_map_command_names("char mathchar", _rewrite_character_code),
    **_map_command_names("hbox vbox", _rewrite_box),
    "text": _rewrite_text_command,
    "ensuremath": _rewrite_ensuremath,
    "rule": _rewrite_rule,
    "vrule": _rewrite_vertical_rule,
    "nicefrac": _rewrite_slanted_fraction,
    "multicolumn": _rewrite_multicolumn,
    "\\": _rewrite_line_break,
    "url": _rewrite_url,
    "verb": _rewrite_verb,
    "ding": _rewrite_dingbat,
    "xymatrix": rewrite_xymatrix,
}
