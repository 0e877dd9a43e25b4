"""Section headings. During parsing, a heading's level is its LaTeX depth plus `LEVEL_OFFSET`."""

from dataclasses import replace

from udom.model import Heading
from udom.readers.latex import encoded
from udom.readers.latex.commands import counters
from udom.readers.latex.commands.frontmatter import render_front_matter
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.prelude_loader import find_prelude_sections, load_prelude
from udom.readers.latex.registry import register_command, register_commands, register_environment
from udom.readers.latex.tex.expander import GroupFrame
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.stream import SEARCHED_CHARACTERS_PER_WORK_UNIT
from udom.readers.latex.tex.tokens import Tokens, to_literal_tokens, wrap_in_braces

LEVEL_OFFSET = 2
_APPENDIX_LEVEL_COUNT = 3  # cleveref names appendix, subappendix and subsubappendix
SECTION_DEPTHS = {
    "part": -1,
    "chapter": 0,
    "section": 1,
    "subsection": 2,
    "subsubsection": 3,
    "paragraph": 4,
    "subparagraph": 5,
}


def add_heading(
    tex: Interpreter, depth: int, text: str, number: str | None = None, label: str | None = None
) -> Heading:
    render_front_matter(tex)
    heading = Heading(source="latex", level=max(depth, -1) + LEVEL_OFFSET, text=text, number=number, label=label)
    tex.add_blocks(heading)
    tex.end_paragraph()
    return heading


def get_top_depth(tex: Interpreter) -> int:
    return SECTION_DEPTHS["chapter" if counters.get_value(tex, "chapter") else "section"]


def _find_unclosed_command_group(tex: Interpreter) -> GroupFrame | None:
    r"""Return the innermost group if a command such as `\abstract` or `\proof` opened it, or else None.

    Papers often leave such groups open.
    """
    frame = next((frame for frame in reversed(tex.frames) if frame.name != "{"), tex.frames[0])
    return frame if frame.name.startswith("\\") and tex.callers and not frame.is_barrier else None


def _find_unterminated_environment(tex: Interpreter) -> GroupFrame | None:
    r"""Report and return the outermost open environment that has no `\end` in the remaining input, if any."""
    if not tex.callers or any(frame.is_barrier for frame in tex.frames[1:]) or "\\end" in tex.pending:
        return None
    remaining_text = "".join(
        lexer.text[lexer.position :] for lexer in (tex.lexer, *(lexer for lexer, _ in tex.suspended_inputs))
    )
    tex.work += len(remaining_text) // SEARCHED_CHARACTERS_PER_WORK_UNIT
    for frame in tex.frames[1:]:
        builtin = tex.environments.get(frame.name)
        if (
            builtin
            and builtin.is_structural
            and remaining_text.count(f"\\end{{{frame.name}}}") <= remaining_text.count(f"\\begin{{{frame.name}}}")
        ):
            tex.report_diagnostic("malformed", f"The environment {frame.name} has a \\begin but no \\end.")
            return frame
    return None


def _read_heading(tex: Interpreter, counter: str, depth: int) -> None:
    if depth <= SECTION_DEPTHS["subsection"] and (
        frame := _find_unclosed_command_group(tex) or _find_unterminated_environment(tex)
    ):
        tex.push_tokens(
            [
                "\\@startsection",
                *wrap_in_braces(to_literal_tokens(counter)),
                *wrap_in_braces([str(depth)]),
                *["{", "}"] * 4,
            ]
        )
        tex.end_group(frame)
        return
    tex.end_paragraph()
    render_front_matter(tex)
    if (
        counter == "chapter"
        and not tex.state.is_plain_tex
        and not find_prelude_sections(f"class:{tex.state.document_class}")
    ):
        load_prelude(tex, "class:book")
    starred = tex.accept_star()
    tex.read_optional()
    title = tex.read_argument()
    keys: list[str] = []
    number = label = None
    if not starred and depth <= counters.get_value(tex, "secnumdepth"):
        relative_depth = depth - min(get_top_depth(tex), depth if counter == "chapter" else 1)
        kind = (
            "sub" * relative_depth + "appendix"
            if tex.state.in_appendix and 0 <= relative_depth < _APPENDIX_LEVEL_COUNT
            else counter
        )
        number = counters.step_label_counter(tex, counter, kind, keys)
        number = (tex.render_command(f"\\the{counter}dis") or number).rstrip(".):")
        label = tex.render_command(f"\\ud@{'appendix' if kind == 'appendix' else counter}label")
        if (number_parts := number.rpartition(" "))[0].isalpha():  # "Appendix A"
            number, label = number_parts[2], number
    else:
        tex.set_local("anchor", replace(tex.anchor, keys=keys))
    if len(tex.frames) == 1:
        tex.style = 0  # an unterminated font switch ends here
    tex.anchor.title = text = tex.render_tokens(title)
    if number or encoded.strip_markup(text):
        if label and not encoded.strip_markup(text):
            text, number, label = label, None, None
        add_heading(tex, SECTION_DEPTHS.get(counter, depth), text, number or None, label or None).keys = keys
    else:
        tex.anchor.keys = None


@register_commands(" ".join(SECTION_DEPTHS), structural=True)
def _read_section_command(tex: Interpreter, name: str) -> None:
    _read_heading(tex, name, SECTION_DEPTHS[name])


@register_command("@startsection", structural=True)
def _read_startsection(tex: Interpreter) -> None:
    counter, depth = tex.read_name(), tex.evaluate_quantity(tex.read_argument())
    tex.skip_arguments("mmmm")
    _read_heading(tex, counter, depth)


@register_command("ud@heading")
def _read_prenumbered_heading(tex: Interpreter) -> None:
    r"""Execute `\ud@heading{depth}{number}{title}`, for formats that number their own headings."""
    tex.end_paragraph()
    depth, number = (
        tex.evaluate_quantity(tex.read_argument()),
        encoded.strip_markup(tex.render_tokens(tex.read_argument())),
    )
    add_heading(tex, depth, tex.render_tokens(tex.read_argument()), number or None)


@register_command("ud@inappendix")
def _set_appendix_mode(tex: Interpreter) -> None:
    tex.state.in_appendix = True


@register_environment("appendices appendix", structural=False)
def _begin_appendices(tex: Interpreter, name: str) -> None:
    tex.unread_token(f"\\{name}" if isinstance(tex.meanings.get(f"\\{name}"), Macro) else "\\ud@appendix")


@register_environment("acknowledgments", structural=False)
def _begin_acknowledgments(tex: Interpreter, _: str) -> None:
    title: Tokens = tex.read_optional() or ["\\acknowledgmentsname"]
    tex.end_paragraph()
    add_heading(tex, get_top_depth(tex), tex.render_tokens(title))
    tex.frames[-1].on_close = tex.end_paragraph
