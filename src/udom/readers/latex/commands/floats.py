"""Floats, captions and subfloats."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from udom.readers.latex import encoded
from udom.readers.latex.blocks import Block, Caption, LabelTarget, Subfloat
from udom.readers.latex.commands import counters
from udom.readers.latex.commands.crossrefs import set_label
from udom.readers.latex.commands.notes import use_lettered_footnotes
from udom.readers.latex.float_assembly import assemble_floats
from udom.readers.latex.interpreter import Environment, Interpreter
from udom.readers.latex.registry import register_command, register_commands, register_environment
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import Tokens, parse_options, to_literal_tokens, to_string

# The kind of each float, and the signature of the arguments before its content.
_FLOAT_ENVIRONMENTS = {
    **dict.fromkeys(("figure", "figure*", "sidewaysfigure", "teaserfigure", "marginfigure"), ("figure", "o")),
    **dict.fromkeys(("table", "table*", "sidewaystable", "margintable"), ("table", "o")),
    "wrapfigure": ("figure", "omom"),
    "wraptable": ("table", "omom"),
    "SCfigure": ("figure", "oo"),
    "SCtable": ("table", "oo"),
    "floatingfigure": ("figure", "om"),
    "listing": ("listing", "o"),
}


def read_float(tex: Interpreter, kind: str, prepare: Callable[[list[Block]], list[Block]] = list) -> None:
    """Read the rest of the innermost environment as a float of `kind`, passing its blocks through `prepare`."""
    for attribute, value in {
        "float_kind": kind,
        "in_panel": False,
        "style": 0,
        "alignment": None,
        "on_item": None,
    }.items():
        tex.set_local(attribute, value)
    if kind == "table" and tex.state.document_class.startswith("revtex"):
        use_lettered_footnotes(tex)
    keys: list[str] = []
    tex.set_local("anchor", replace(tex.anchor, keys=keys))
    counters.set_value(tex, f"sub{kind}", 0)
    outer_has_caption = tex.state.float_has_caption
    tex.state.float_has_caption = False
    outer_keys, tex.output.pending_keys = tex.output.pending_keys, []
    blocks = tex.read_body()
    keys, tex.output.pending_keys = keys + tex.output.pending_keys, outer_keys
    tex.state.float_has_caption = outer_has_caption
    tex.add_floating_blocks(*assemble_floats(prepare(blocks), kind, keys))


@register_environment(" ".join(_FLOAT_ENVIRONMENTS))
def _read_float_environment(tex: Interpreter, name: str) -> None:
    kind, signature = _FLOAT_ENVIRONMENTS[name]
    tex.skip_arguments(signature)
    read_float(tex, kind)


def create_caption(tex: Interpreter, kind: str, content: Tokens, *, numbered: bool = True) -> Caption:
    """Render `content` as the caption of a float of `kind`, stepping its counter if `numbered`."""
    result = Caption(kind, None, None, "")
    if numbered:
        result.number = counters.step_label_counter(tex, kind, keys=result.keys)
        name = tex.render_command(f"\\{kind}name") or tex.render_command(f"\\fname@{kind}") or kind.capitalize()
        custom_label = tex.render_command(f"\\fnum@{kind}").rstrip(".:| ") if tex.origin == "document" else ""
        result.label = (
            custom_label
            if custom_label.endswith(result.number) and custom_label != result.number
            else f"{name} {result.number}"
        )
        tex.state.float_has_caption = True
        counters.set_value(tex, f"sub{kind}", 0)
    tex.anchor.title = result.text = tex.flatten_blocks(
        tex.render_blocks(content, style=0, alignment=None, count_lines=None)
    )
    return result


def _create_subcaption(tex: Interpreter, content: Tokens) -> Caption:
    kind = tex.float_kind or "figure"
    counter = f"sub{kind}"
    counters.create_counter(tex, counter)
    result = Caption(kind, None, None, "", is_subcaption=True)
    result.number = counters.step_label_counter(tex, counter, keys=result.keys)
    letter = result.number.strip("()")
    result.label = f"({letter})"
    parent_offset = not tex.state.float_has_caption
    counters.set_value(tex, kind, counters.get_value(tex, kind) + parent_offset)
    parent_number = tex.render_command(f"\\the{kind}")
    counters.set_value(tex, kind, counters.get_value(tex, kind) - parent_offset)
    tex.set_local(
        "anchor",
        LabelTarget(counter, counter, parent_number + result.number, short_number=result.number, keys=result.keys),
    )
    result.text = tex.flatten_blocks(tex.render_blocks(content, style=0, alignment=None))
    return result


@register_commands("caption captionof subcaption", structural=True)
def _emit_caption(tex: Interpreter, name: str) -> None:
    starred = tex.accept_star()
    kind = (
        tex.read_name()
        if name == "captionof"
        else tex.expand_to_string(["\\@captype"] if "\\@captype" in tex.meanings else [])
    )
    tex.read_optional()
    content = tex.read_argument()
    tex.flush_text()
    if starred and (tex.in_panel or name == "subcaption"):
        tex.add_blocks(Caption("figure", None, None, tex.render_tokens(content), is_subcaption=True))
    elif name == "subcaption" or kind.startswith("sub") or (tex.in_panel and name == "caption"):
        tex.add_blocks(_create_subcaption(tex, content))
    elif starred and tex.state.float_has_caption:
        tex.add_blocks(*tex.render_blocks(content))
    else:
        tex.add_blocks(create_caption(tex, kind or tex.float_kind or "figure", content, numbered=not starred))


@register_command("ContinuedFloat")
def _continue_float_number(tex: Interpreter) -> None:
    kind = tex.float_kind or "figure"
    counters.set_value(tex, kind, counters.get_value(tex, kind) - 1)


@register_command("captionsetup")
def _apply_caption_settings(tex: Interpreter) -> None:
    tex.accept_star()
    kind, settings = to_string(tex.read_optional() or []), parse_options(tex.read_argument())
    if "type" in settings:
        tex.set_meaning("\\@captype", Macro(settings["type"]))
    if "name" in settings and (kind := kind or tex.float_kind):
        tex.set_meaning(f"\\{kind}name", Macro(settings["name"]))


def _wrap_in_subfloat(blocks: list[Block]) -> list[Block]:
    captions = [block for block in blocks if isinstance(block, Caption) and block.is_subcaption]
    if len(captions) != 1:
        return blocks
    return [Subfloat(captions[0], [block for block in blocks if block is not captions[0]])]


@register_environment("subfigure subtable subcaptionblock")
def _read_subfloat_environment(tex: Interpreter, name: str) -> None:
    frame = tex.frames[-1]
    if frame.name.startswith("\\"):  # the older packages' command of the same name
        tex.end_group(frame)
        _read_subfloat_command(tex, "subfloat")
        return
    tex.skip_arguments("ooom")
    tex.set_local("in_panel", True)
    tex.set_local("alignment", None)
    tex.add_blocks(*_wrap_in_subfloat(tex.read_body()))


@register_commands("subfloat subcaptionbox", structural=True)
def _read_subfloat_command(tex: Interpreter, name: str) -> None:
    if name == "subfloat":
        first, second = tex.read_optional(), tex.read_optional()
        caption_tokens = first if second is None else second
    else:
        tex.skip_arguments("so")
        caption_tokens = tex.read_argument()
        tex.skip_arguments("oo")
    content = tex.read_argument()
    frame = tex.begin_group()
    subcaption = _create_subcaption(tex, caption_tokens or [])
    blocks = tex.render_blocks(content, alignment=None)
    tex.end_group(frame)
    subcaption.label = subcaption.label if caption_tokens is not None else None
    tex.add_blocks(Subfloat(subcaption, blocks))


@register_environment("minipage")
def _read_minipage(tex: Interpreter, _: str) -> None:
    tex.skip_arguments("ooom")
    tex.set_local("alignment", None)
    use_lettered_footnotes(tex)
    blocks = tex.read_body()
    captions = [block for block in blocks if isinstance(block, Caption) and not block.is_subcaption]
    if captions and len(blocks) > len(captions):
        tex.add_blocks(*assemble_floats(blocks, captions[0].kind, []))
    else:
        tex.add_blocks(*(_wrap_in_subfloat(blocks) if len(blocks) > 1 else blocks))


def _read_custom_float(kind: str, tex: Interpreter, _: str) -> None:
    tex.read_optional()
    read_float(tex, kind)


@register_commands("newfloat DeclareFloatingEnvironment DeclareCaptionType")
def _define_float_environment(tex: Interpreter, command: str) -> None:
    settings, kind = parse_options(tex.read_optional()), tex.read_name()
    tex.skip_arguments("mm" if command == "newfloat" else "")
    optional_argument = tex.read_optional()
    tex.read_optional()
    parent_counter = (
        to_string(optional_argument or []) if command == "newfloat" else to_string(settings.get("within", []))
    )
    counters.set_parent_counter(tex, kind, parent_counter) if parent_counter not in (
        "",
        "none",
    ) else counters.create_counter(tex, kind)
    name = settings.get("name") or (optional_argument if command != "newfloat" else None)
    tex.meanings.setdefault(f"\\fname@{kind}", Macro(name or to_literal_tokens(kind.capitalize())))
    tex.environments.setdefault(kind, Environment(kind, partial(_read_custom_float, kind), is_structural=True))


@register_command("@float @dblfloat")
def _begin_kernel_float(tex: Interpreter) -> None:
    kind = tex.read_name()
    tex.begin_group("\\@float")
    _read_custom_float(kind, tex, kind)


@register_command("end@float end@dblfloat")
def _end_kernel_float(tex: Interpreter) -> None:
    if frame := tex.find_group("\\@float"):
        tex.end_group(frame)


def set_label_from_options(tex: Interpreter, settings: dict[str, Tokens]) -> None:
    if encoded.strip_markup(key := tex.expand_to_string(settings.get("label", []))):
        set_label(tex, key)
