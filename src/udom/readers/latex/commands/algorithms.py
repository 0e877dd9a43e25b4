"""Pseudocode. The prelude maps each package's keywords to lines and indents, which become algorithm steps here."""

from udom.model import Algorithm, List, Paragraph
from udom.readers.latex import encoded
from udom.readers.latex.blocks import Block, DisplayMath, IndentChange, ItemStart, LabelTarget
from udom.readers.latex.commands import counters
from udom.readers.latex.commands.floats import read_float
from udom.readers.latex.float_assembly import extract_algorithm_steps
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.prelude_loader import load_prelude
from udom.readers.latex.registry import register_command, register_commands, register_environment

_LINE_COUNTER = "ALG@line"
_LINES_NUMBERED_REGISTER = "\\c@ud@linesnumbered"  # algorithm2e's switch


def convert_displays_to_lines(tex: Interpreter, blocks: list[Block]) -> list[Block]:
    """Replace each display in `blocks` with a line of inline formulas, since a step contains only text."""
    result: list[Block] = []
    for block in blocks:
        if isinstance(block, DisplayMath):
            keys = [key for row in block.rows for key in row.keys]
            text = " ".join(
                tex.register_placeholder(encoded.Formula(" ".join(row.cells)))
                + (f" ({row.number})" if row.number else "")
                for row in block.rows
            )
            result += [ItemStart(None), Paragraph(source="latex", text=text, keys=keys)]
        else:
            result.append(block)
    return result


@register_commands("ud@line ud@plainline")
def _start_algorithm_line(tex: Interpreter, name: str) -> None:
    r"""Start an algorithm line; `\ud@line` numbers it if line numbering is on."""
    tex.end_paragraph()
    number = None
    if name == "ud@line":
        counters.step_counter(tex, _LINE_COUNTER)
        line = str(counters.get_value(tex, _LINE_COUNTER))
        tex.anchor = LabelTarget("line", "line", line)
        number = line if "\\ud@numberlines" in tex.meanings else None
    tex.add_blocks(ItemStart(number))


@register_commands("ud@deeper ud@shallower")
def _change_indent(tex: Interpreter, name: str) -> None:
    tex.end_paragraph()
    tex.add_blocks(IndentChange(1 if name == "ud@deeper" else -1))


@register_command("ud@deepernext")
def _indent_next_line(tex: Interpreter) -> None:
    tex.output.deferred_blocks.append(IndentChange(1))


@register_command("ud@endline")
def _end_algorithm_line(tex: Interpreter) -> None:
    tex.flush_text()


def _reload_keywords(tex: Interpreter, *packages: str) -> None:
    """Reload the keywords of `packages` if the paper loads both algorithm2e and an algorithmic package.

    The packages share command names, so each environment needs its own definitions.
    """
    loaded = tex.state.packages
    if "algorithm2e" in loaded and loaded.keys() & {"algpseudocode", "algorithmic", "algcompatible"}:
        for package in packages:
            if package in loaded:
                load_prelude(tex, f"keywords:{package}", reload=True)


@register_environment("algorithmic")
def _read_algorithmic(tex: Interpreter, _: str) -> None:
    if not tex.state.packages.keys() & {"algpseudocode", "algorithmic", "algcompatible"}:
        load_prelude(tex, "package:algcompatible", reload=True)
    _reload_keywords(tex, "algorithmic", "algpseudocode")
    if tex.evaluate_quantity(tex.read_optional() or ["0"]) > 0:
        tex.set_meaning("\\ud@numberlines", tex.meanings["\\relax"])
    counters.set_value(tex, _LINE_COUNTER, 0)
    tex.set_local("anchor", tex.anchor)
    tex.set_local("count_lines", None)
    tex.set_local("on_item", lambda tex: tex.push_tokens(["\\ud@plainline", *(tex.read_optional() or []), " "]))
    blocks = convert_displays_to_lines(tex, tex.read_body())
    steps, remaining = extract_algorithm_steps(blocks)
    keys = [key for block in blocks if isinstance(block, Paragraph | List) for key in block.keys]
    tex.add_blocks(Algorithm(source="latex", steps=steps, keys=keys), *remaining)


def _number_lines(blocks: list[Block]) -> list[Block]:
    """Insert a line number before each paragraph that no keyword started as an unnumbered line.

    This is how algorithm2e numbers lines.
    """
    result: list[Block] = []
    count = 0
    for block in blocks:
        if isinstance(block, Paragraph) and not (result and isinstance(result[-1], ItemStart)):
            count += 1
            result.append(ItemStart(str(count)))
        result.append(block)
    return result


@register_environment("algorithm algorithm* algorithm2e algorithm2e*")
def _read_algorithm_float(tex: Interpreter, name: str) -> None:
    tex.read_optional()
    package_options = tex.state.packages.get("algorithm2e")
    if package_options is None or ("algo2e" in package_options and "2e" not in name):
        read_float(tex, "algorithm", lambda blocks: convert_displays_to_lines(tex, blocks))
        return
    _reload_keywords(tex, "algorithm2e")
    load_prelude(tex, "inside:algorithm2e", reload=True)

    def get_line_number() -> int:
        """Return the number of the line that contains a label, or none for a label by the caption or at the end."""
        blocks, is_open = tex.output.blocks, tex.has_text()
        if not tex.numeric_registers.get(_LINES_NUMBERED_REGISTER) or not (
            is_open or (blocks and isinstance(blocks[-1], Paragraph | IndentChange))
        ):
            return 0
        tex.skip_spaces()
        at_end = tex.peek_token() == "\\end" and tex.state.float_has_caption
        return 0 if at_end else len(_number_lines(blocks)) - len(blocks) + is_open

    def convert_to_lines(blocks: list[Block]) -> list[Block]:
        return (
            _number_lines(convert_displays_to_lines(tex, blocks))
            if tex.numeric_registers.get(_LINES_NUMBERED_REGISTER)
            else convert_displays_to_lines(tex, blocks)
        )

    tex.set_local("count_lines", get_line_number)
    read_float(tex, "algorithm", convert_to_lines)
