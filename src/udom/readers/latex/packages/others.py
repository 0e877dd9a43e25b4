"""Miscellaneous handlers for tcolorbox, babel, amsrefs and Elsevier's classes."""

from udom.readers.latex import encoded
from udom.readers.latex.blocks import create_paragraph
from udom.readers.latex.commands import counters
from udom.readers.latex.commands.crossrefs import set_label
from udom.readers.latex.commands.definitions import (
    define_command,
    define_environment,
    read_command_name,
    read_latex_macro,
)
from udom.readers.latex.commands.environments import begin_plain_block
from udom.readers.latex.commands.expansion import select_branch
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.prelude_loader import find_prelude_sections, load_prelude
from udom.readers.latex.registry import register_command, register_commands, register_environment
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import parse_options, to_string, wrap_in_braces


@register_environment("tcolorbox", structural=False)
def _begin_tcolorbox(tex: Interpreter, _: str) -> None:
    settings = parse_options(tex.read_optional())
    begin_plain_block(tex)
    if counter := to_string(settings.get("ud@counter", [])):
        counters.step_label_counter(tex, counter)
        tex.set_meaning("\\thetcbcounter", Macro([f"\\the{counter}"]))
    if "label" in settings:
        set_label(tex, tex.expand_to_string(settings["label"]))
    if title := encoded.to_unstyled_text(tex.render_tokens(settings.get("title", []))):
        tex.add_blocks(create_paragraph(encoded.apply_style(title, encoded.BOLD)))


@register_commands("newtcolorbox renewtcolorbox newmdenv")
def _define_box_environment(tex: Interpreter, command: str) -> None:
    settings, name = parse_options(tex.read_optional()), tex.read_name()
    macro = read_latex_macro(tex) if command != "newmdenv" else Macro([])
    counter = to_string(settings.get("use counter") or settings.get("use counter from", [])) or (
        name if "auto counter" in settings else ""
    )
    if within := to_string(settings.get("number within", [])):
        counters.set_parent_counter(tex, counter, within)
    elif counter:
        counters.create_counter(tex, counter)
    macro.body = ["\\begin", "{", "tcolorbox", "}", "[", *wrap_in_braces([f"ud@counter={counter},", *macro.body]), "]"]
    define_environment(tex, name, macro, ["\\end", "{", "tcolorbox", "}"])


@register_command("newtcbox")
def _define_inline_box(tex: Interpreter) -> None:
    tex.read_optional()
    name, macro = read_command_name(tex), read_latex_macro(tex)
    macro.body = ["\\mbox"]
    define_command(tex, name, macro)


@register_command("ud@language")
def _load_babel_language(tex: Interpreter) -> None:
    """Load the prelude for babel's main language: the `main` option, or else the last language named."""
    state = tex.state
    babel_options = [*state.packages.get(state.document_class, ()), *state.packages.get("babel", ())]
    explicit_main = [option.partition("=")[2].strip() for option in babel_options if option.startswith("main")]
    for main in (
        [language for language in babel_options if find_prelude_sections(f"language:{language}")] + explicit_main
    )[-1:]:
        load_prelude(tex, f"language:{main}")
        load_prelude(tex, f"shorthands:{main}")


@register_command("ud@ifplain", "expands")
def _expand_if_plain_tex(tex: Interpreter) -> None:
    select_branch(tex, tex.state.is_plain_tex)


@register_command("ud@silently")
def _execute_without_output(tex: Interpreter) -> None:
    tex.render_blocks(tex.read_argument())


@register_command("ud@keyedaffiliation")
def _convert_keyval_affiliation(tex: Interpreter) -> None:
    marker, content = tex.read_optional() or [], tex.read_argument()
    if "=" in to_string(content):
        parts = [value for value in parse_options(content).values() if value]
        content = [token for part in parts for token in (*part, "\\\\")]
    tex.push_tokens(["\\ud@affiliation", "[", *marker, "]", *wrap_in_braces(content)])
