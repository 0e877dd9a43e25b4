"""Verbatim text and code listings."""

import re
import textwrap
from functools import partial

from udom.model import Code, RichText
from udom.readers.latex import encoded
from udom.readers.latex.commands.definitions import define_command, read_latex_macro
from udom.readers.latex.commands.environments import read_verbatim_body
from udom.readers.latex.commands.files import read_source_file
from udom.readers.latex.commands.floats import create_caption, set_label_from_options
from udom.readers.latex.interpreter import Environment, Interpreter
from udom.readers.latex.registry import create_primitive, register_command, register_commands, register_environment
from udom.readers.latex.tex.lexer import ACTIVE_CODE
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.stream import CHARACTERS_PER_TOKEN
from udom.readers.latex.tex.tokens import (
    ACTIVE_PREFIX,
    ESCAPE_SPECIALS,
    Tokens,
    parse_options,
    to_string,
    to_tex_source,
)

_OPTIONS_FOLLOW = re.compile(r"(?=[ \t]*\[)")
_INLINE_CODE = re.compile(r"\{((?:[^{}\n]|\{[^{}\n]*\})*)\}|([^\s{])(.*?)\2")
_STAR = re.compile(r"\*(?=[^a-zA-Z\s])")


def _write_inline_code(tex: Interpreter, code: str) -> None:
    tex.output.text_parts.append(
        encoded.apply_style(
            code.translate(ESCAPE_SPECIALS), tex.style & ~(encoded.UPPERCASE | encoded.LOWERCASE) | encoded.MONO
        )
    )


def _read_listing_options(tex: Interpreter) -> Tokens:
    """Read an optional argument without tokenizing the verbatim code that may follow instead."""
    return (tex.read_optional() if tex.pending or tex.lexer.consume_match(_OPTIONS_FOLLOW) else None) or []


@register_commands("verb Verb lstinline mintinline spverb", "prints")
def _emit_inline_code(tex: Interpreter, name: str) -> None:
    if name != "verb":
        _read_listing_options(tex)
    elif not tex.pending:
        tex.lexer.consume_match(_STAR)
    tex.skip_arguments("m" if name == "mintinline" else "")
    if not tex.pending and (match := tex.lexer.consume_match(_INLINE_CODE)):
        _write_inline_code(tex, match[1] or match[3] or "")
    elif (opener := tex.read_single_token()) == "{":
        _write_inline_code(tex, to_tex_source(tex.read_group()).replace("\\_", "_"))
    else:
        _write_inline_code(tex, to_tex_source(tex.read_delimited([opener]) or []) if opener else "")


@register_command("MakeShortVerb DefineShortVerb lstMakeShortInline")
def _define_short_verb(tex: Interpreter) -> None:
    tex.skip_arguments("so")
    if delimiter := to_string(tex.read_argument())[-1:]:
        content_pattern = re.compile(rf"[^\n]*?{re.escape(delimiter)}")

        def emit_code(tex: Interpreter) -> None:
            match = None if tex.pending or tex.in_math else tex.lexer.consume_match(content_pattern)
            _write_inline_code(tex, match[0][:-1]) if match else tex.unread_token(delimiter)

        tex.meanings[ACTIVE_PREFIX + delimiter] = create_primitive(delimiter, emit_code, "anywhere")
        tex.set_catcodes(tex.catcodes.with_code(delimiter, ACTIVE_CODE))


def _add_code_block(tex: Interpreter, code: str, settings: dict[str, Tokens]) -> None:
    lines = code.split("\n")
    first, last = (tex.evaluate_quantity(settings.get(key, ["0"])) for key in ("firstline", "lastline"))
    code = textwrap.dedent("\n".join(line.rstrip() for line in lines[max(first - 1, 0) : last or None])).strip("\n")
    language = re.sub(r"\[.*\]|[{}]", "", to_string(settings.get("language", []))).strip().lower()
    block = Code(source="latex", code=code, language=language or None)
    tex.flush_text()
    if caption_tokens := settings.get("caption") or settings.get("title"):
        frame = tex.begin_group()
        listing_caption = create_caption(tex, "lstlisting", caption_tokens, numbered="caption" in settings)
        set_label_from_options(tex, settings)
        tex.end_group(frame)
        block.number, block.label, block.caption, block.keys = (
            listing_caption.number,
            listing_caption.label,
            RichText(text=listing_caption.text),
            listing_caption.keys,
        )
    if code or caption_tokens:
        tex.add_blocks(block)


def _merge_listing_settings(tex: Interpreter, option_tokens: Tokens) -> dict[str, Tokens]:
    preset = tex.meanings.get("\\ud@lstset")
    return parse_options([*(preset.body if isinstance(preset, Macro) else []), ",", *option_tokens])


@register_command("lstset")
def _store_listing_defaults(tex: Interpreter) -> None:
    settings = _merge_listing_settings(tex, tex.read_argument())
    default_tokens = [
        token
        for key in ("language", "caption", "label")
        if key in settings
        for token in (f"{key}=", "{", *settings[key], "}", ",")
    ]
    tex.set_meaning("\\ud@lstset", Macro(default_tokens))


@register_environment("verbatim verbatim* Verbatim BVerbatim LVerbatim spverbatim lstlisting minted tcblisting")
def _read_listing(tex: Interpreter, name: str) -> None:
    option_tokens = [] if name.startswith("verbatim") else _read_listing_options(tex)
    settings = _merge_listing_settings(tex, option_tokens) if name == "lstlisting" else {}
    if name in ("minted", "tcblisting"):
        settings = {"language": argument} if (argument := tex.read_argument()) and name == "minted" else {}
    _add_code_block(tex, read_verbatim_body(tex), settings)


@register_commands("lstinputlisting verbatiminput VerbatimInput inputminted")
def _include_listing_file(tex: Interpreter, name: str) -> None:
    tex.accept_star()
    settings = _merge_listing_settings(tex, tex.read_optional() or [])
    if name == "inputminted":
        settings["language"] = tex.read_argument()
    path = tex.read_name()
    if source_file := read_source_file(tex, path, ("", ".tex")):
        tex.work += len(source_file[1]) // CHARACTERS_PER_TOKEN
        _add_code_block(tex, source_file[1] if tex.work < tex.work_limit else "", settings)
    else:
        tex.report_diagnostic("missing_file", f"The code listing file {path} is not in the source.")


def _read_custom_listing(setup: Macro, tex: Interpreter, name: str) -> None:
    """Read a user-defined listing environment, whose arguments and `setup` macro may change the settings."""
    has_options = setup.argument_reader is not None
    option_tokens = _read_listing_options(tex) if has_options else []
    arguments = ["[", *option_tokens, "]"] if option_tokens else ["[", "]"] if has_options else []
    for _ in range(setup.arity - has_options):
        arguments += ["{", *tex.read_argument(), "}"]
    tex.set_meaning("\\ud@listing", setup)
    tex.load_definitions(["\\ud@listing", *arguments], "style")
    _add_code_block(tex, read_verbatim_body(tex), _merge_listing_settings(tex, []))


@register_commands("lstnewenvironment newtcblisting DefineVerbatimEnvironment CustomVerbatimEnvironment newminted")
def _define_listing_environment(tex: Interpreter, command: str) -> None:
    option_tokens, name = tex.read_optional(), tex.read_name()
    if command == "newminted":
        setup, name = Macro(["\\lstset", "{", f"language={name}", "}"]), to_string(option_tokens or []) or f"{name}code"
    else:
        setup = read_latex_macro(tex)
    if command != "lstnewenvironment":
        setup = setup if command == "newminted" else Macro([], setup.arity, setup.argument_reader)
    tex.skip_arguments("" if command == "newtcblisting" else "m")
    tex.environments[name] = Environment(name, partial(_read_custom_listing, setup), is_structural=True)


@register_command("newmintinline")
def _define_inline_code_command(tex: Interpreter) -> None:
    custom_name, language = to_string(tex.read_optional() or []), tex.read_name()
    tex.read_argument()
    name = "\\" + (custom_name or f"{language}inline")
    define_command(tex, name, create_primitive(name, lambda tex: _emit_inline_code(tex, "lstinline")))
