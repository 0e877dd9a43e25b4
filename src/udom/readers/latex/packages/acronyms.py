"""The acronym, acro and glossaries packages, which expand a term at its first use."""

import re
from functools import partial

from udom.readers.latex.commands.definitions import define_command
from udom.readers.latex.interpreter import Interpreter, NamedHandler
from udom.readers.latex.parser_state import Acronym
from udom.readers.latex.registry import OUTPUT_COMMANDS, create_primitive, register_command
from udom.readers.latex.tex.lexer import tokenize
from udom.readers.latex.tex.tokens import parse_options

# Commands by output form. Variants have a capital first letter, or the plural suffix "p" or "pl".
_COMMANDS_BY_FORM = {
    "usual": "ac gls",
    "short": "acs acrshort glsxtrshort glsentryshort glsentryname glsentrytext glstext glsname glsfmtshort",
    "long": "acl acrlong glsxtrlong glsentrylong glsdesc glsfmtlong",
    "full": "acf acrfull glsxtrfull glsfirst glsentryfull acfi",
}


def _emit_acronym(form: str, plural: bool, tex: Interpreter, name: str) -> None:
    tex.skip_arguments("so")
    key = tex.read_name()
    entry = tex.state.acronyms.get(key) or Acronym([key or "?"], [])
    short = (entry.plural or [*entry.short, "s"]) if plural else entry.short
    long = (entry.long_plural or [*entry.long, "s"]) if plural and entry.long else entry.long
    if form == "usual":
        form, entry.is_used = "short" if entry.is_used else "full", True
    tokens = short if form == "short" or not long else long if form == "long" else [*long, " ", "(", *short, ")"]
    text = tex.render_tokens(tokens, tex.style)
    if name[0].isupper():
        text = re.sub(r"[^\W\d]", lambda letter: letter[0].upper(), text, count=1)
    tex.output.text_parts.append(text)


def _declare_acronym(tex: Interpreter, name: str) -> None:
    if name in ("acro", "acrodef", "newacro"):
        key, short, long = tex.read_name(), tex.read_optional(), tex.read_argument()
        entry = Acronym(short or [key or "?"], long)
        if name == "acro" and tex.state.in_document:
            tex.push_tokens(["\\par", "\\textbf", "{", *entry.short, "}", " ", *long, "\\par"])
    elif name in ("newacronym", "newabbreviation"):
        settings, key = parse_options(tex.read_optional()), tex.read_name()
        entry = Acronym(
            tex.read_argument(),
            tex.read_argument(),
            settings.get("shortplural") or settings.get("plural"),
            settings.get("longplural"),
        )
    else:
        key, settings = tex.read_name(), parse_options(tex.read_argument())
        short = settings.get("short") or settings.get("text") or settings.get("name", [])
        entry = Acronym(short, settings.get("long", []), settings.get("plural"), settings.get("long-plural-form"))
    entry.is_used = key in tex.state.acronyms and tex.state.acronyms[key].is_used
    tex.state.acronyms[key] = entry


def _set_acronym_used(tex: Interpreter, name: str) -> None:
    key = None if name.endswith("all") else tex.read_name()
    for other, entry in tex.state.acronyms.items():
        if key in (None, other):
            entry.is_used = "reset" not in name


@register_command("ud@acronymcommands")
def _define_acronym_commands(tex: Interpreter) -> None:
    handlers: dict[str, NamedHandler] = {
        **dict.fromkeys(
            "acro acrodef newacro newacronym newabbreviation newglossaryentry DeclareAcronym".split(), _declare_acronym
        ),
        **dict.fromkeys(
            "acresetall glsresetall glsreset acreset acused glsunset glsunsetall".split(), _set_acronym_used
        ),
    }
    for form, names in _COMMANDS_BY_FORM.items():
        for name in (*names.split(), *names.title().split()):
            handlers |= {name + suffix: partial(_emit_acronym, form, bool(suffix)) for suffix in ("", "p", "pl")}
    for name, handler in handlers.items():
        primitive = create_primitive("\\ud@acronym", lambda tex, run=handler, name=name: run(tex, name))  # type: ignore[misc]
        define_command(tex, "\\" + name, primitive)
    _preload_acronyms(tex)


def _preload_acronyms(tex: Interpreter) -> None:
    r"""Declare every `\acro` in the source files before it is used.

    The acronym list is often at the end of a paper, and TeX knows it from an earlier run.
    """
    source_tree = tex.state.source_tree
    for path in source_tree.list_files(".tex"):
        for key, short, long in _ACRO_DECLARATION.findall(source_tree.read_text(path)):
            tex.state.acronyms[key] = Acronym(tokenize(short or key), tokenize(long))


OUTPUT_COMMANDS.add("\\ud@acronym")
_ACRO_DECLARATION = re.compile(r"(?m)^[ \t]*\\acro\{([^{}]+)\}(?:\[([^\]]*)\])?\{((?:[^{}]|\{[^{}]*\})*)\}")
