"""Included images, and drawings whose code produces no text."""

import posixpath
import re

from udom.readers.latex.blocks import Graphic
from udom.readers.latex.commands.environments import consume_environment
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command, register_environment
from udom.readers.latex.tex.tokens import Tokens, parse_options, to_string, to_tex_source

IMAGE_OPTIONS_SEPARATOR = "#graphics:"  # in an image name, precedes the crop, rotation and page options
_CROP_OPTION = re.compile(r"\b(?:trim|viewport|bb|page|angle) ?=")
_MAX_ARGUMENT_TOKENS = 60  # scanned for the arguments of a command inside a drawing
_IMAGE_SUFFIXES = (".pdf", ".png", ".jpg", ".jpeg", ".eps", ".ps", "-eps-converted-to.pdf", ".gif", ".svg")


def add_graphic(tex: Interpreter, name: str = "", settings: str = "") -> None:
    """Output a graphic for the image file `name` with the options `settings`, or without a file."""
    state, images = tex.state, []
    if name and tex.origin == "document":
        name = name.replace("{", "").replace("}", "")
        directories = [*state.graphics_directories, posixpath.dirname(tex.lexer.name)]
        exact_suffix = ("",) if name.lower().endswith(_IMAGE_SUFFIXES) else ()
        stems = ((name, (*exact_suffix, *_IMAGE_SUFFIXES, "")), (posixpath.splitext(name)[0], _IMAGE_SUFFIXES))
        path = next(
            filter(None, (state.source_tree.find_file(stem, suffixes, directories) for stem, suffixes in stems)), None
        )
        if path is None:
            tex.report_diagnostic("missing_file", f"The image {name} is not in the source.")
        images = [path + (IMAGE_OPTIONS_SEPARATOR + settings if _CROP_OPTION.search(settings) else "")] if path else []
    if tex.float_kind or not tex.has_text():  # otherwise it is an inline icon
        tex.add_blocks(Graphic(images))


@register_command("includegraphics includesvg", structural=True)
def _include_graphics(tex: Interpreter) -> None:
    is_clipped, settings = tex.accept_star(), _serialize_options(tex, tex.read_optional() or [])
    tex.read_optional()
    add_graphic(tex, tex.read_name(), settings + ",clip" * is_clipped)


def _serialize_options(tex: Interpreter, tokens: Tokens) -> str:
    return " ".join(to_tex_source(tex.expand_fully(tokens)).split())


@register_command("ud@picture")
def _include_drawing_file(tex: Interpreter) -> None:
    """Output a graphic for an included drawing file, using the image of the same name if there is one."""
    name = tex.read_name()
    add_graphic(tex, name if tex.state.source_tree.find_file(name, _IMAGE_SUFFIXES) else "")


@register_command("epsfig psfig")
def _include_epsfig(tex: Interpreter) -> None:
    settings = parse_options(option_tokens := tex.read_argument())
    add_graphic(
        tex,
        tex.expand_to_string(settings.get("file") or settings.get("figure", [])),
        _serialize_options(tex, option_tokens),
    )


@register_command("special", "anywhere")
def _include_special_psfile(tex: Interpreter) -> None:
    if path := next((word[7:] for word in tex.read_name().split() if word.lower().startswith("psfile=")), None):
        add_graphic(tex, path)


@register_command("graphicspath")
def _add_graphics_directories(tex: Interpreter) -> None:
    directories = tex.read_name().replace("}", "{").split("{")
    tex.state.graphics_directories += [directory.strip() for directory in directories if directory.strip(" ,")]


def _add_drawing(tex: Interpreter, code: Tokens) -> None:
    """Output a graphic for each image that the drawing `code` includes, or one without a file if none."""
    image_indexes = [index for index, token in enumerate(code) if token == "\\includegraphics"]
    for index in image_indexes:
        with tex.isolate_input(code[index + 1 : index + _MAX_ARGUMENT_TOKENS]):
            tex.skip_arguments("soo")
            name = tex.read_name()
        add_graphic(tex, name if "\\" not in name else "")
    if not image_indexes and "overlay" not in to_string(code[:_MAX_ARGUMENT_TOKENS]):
        add_graphic(tex)


@register_environment(
    "tikzpicture picture pspicture pspicture* pgfpicture circuitikz forest dependency quantikz axis fmffile fmfgraph"
    " fmfgraph* feynman axopicture texdraw asy xy sequencediagram ganttchart venndiagram3sets pgfgantt"
)
def _read_drawing_environment(tex: Interpreter, name: str) -> None:
    _add_drawing(tex, consume_environment(tex, name))


@register_environment("overpic")
def _read_overpic(tex: Interpreter, name: str) -> None:
    tex.read_optional()
    image = tex.read_name()
    consume_environment(tex, name)
    add_graphic(tex, image)


def skip_inline_drawing(tex: Interpreter) -> None:
    tex.read_optional()
    if tex.read_optional_group() is None:
        tex.read_delimited([";"])


@register_command("tikz")
def _read_inline_drawing(tex: Interpreter) -> None:
    skip_inline_drawing(tex)
    add_graphic(tex)


@register_command("Tree")
def _read_qtree(tex: Interpreter) -> None:
    depth = 0
    while (token := tex.read_token()) and (depth := depth + (token == "[") - (token == "]")):
        pass
    add_graphic(tex)


@register_environment("tikzcd")
def _wrap_diagram_in_display(tex: Interpreter, name: str) -> None:
    """Wrap a commutative diagram that is outside math mode in a display."""
    tokens = consume_environment(tex, name)
    for environment_name in (name, "displaymath"):  # a paper may have redefined `\[`
        tokens = ["\\begin", "{", environment_name, "}", *tokens, "\\end", "{", environment_name, "}"]
    tex.push_tokens(tokens)
