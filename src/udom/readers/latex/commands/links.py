"""URLs and hyperlinks."""

import re

from udom.readers.latex.blocks import Graphic
from udom.readers.latex.commands.definitions import define_command, read_command_name
from udom.readers.latex.encoded import InlineSpan
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command, register_commands
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import ESCAPE_SPECIALS, UNESCAPE_SPECIALS, to_string, wrap_in_braces

_URL_ARGUMENT = re.compile(r"\s*\{((?:[^{}\\\n]|\\[^a-zA-Z\n])*)\}")
_URL_ESCAPE = re.compile(r"\\([_%&#$~{}])(?:\{\})?|\\(?:-|allowbreak|string)|[\s{}]")


def read_url(tex: Interpreter) -> str:
    """Read a URL argument, in which `%`, `#` and `~` are ordinary characters."""
    if not tex.pending and (match := tex.lexer.consume_match(_URL_ARGUMENT)):
        text = match[1]
    elif (opener := tex.split_first_character(tex.read_nonblank_token())) == "{":
        tokens = [tex.state.symbols.get(token, token) if token[1:].isalpha() else token for token in tex.read_group()]
        text = "".join(
            tex.expand_fully([token if token != "~" else token.translate(ESCAPE_SPECIALS) for token in tokens])
        )
    else:
        text = opener and to_string(
            tex.expand_fully([opener]) if opener[0] == "\\" else tex.read_delimited([opener]) or []
        )
    return _URL_ESCAPE.sub(lambda match: match[1] or "", text.translate(UNESCAPE_SPECIALS))


def write_link(tex: Interpreter, url: str, text: str) -> None:
    tex.write_inline(InlineSpan("link", text, url=url if ":" in url else f"https://{url}") if url else lambda: text)


@register_commands("url nolinkurl path", "prints")
def _emit_url(tex: Interpreter, name: str) -> None:
    url = read_url(tex)
    if name == "url" and "@" not in url and "." in url:
        write_link(tex, url, url.translate(ESCAPE_SPECIALS))
    else:
        tex.write_text(url.translate(ESCAPE_SPECIALS))


@register_command("href", "prints")
def _emit_href(tex: Interpreter) -> None:
    tex.read_optional()
    url, blocks = read_url(tex), tex.render_blocks(tex.read_argument(), style=0, alignment=None)
    if tex.float_kind and any(isinstance(block, Graphic) for block in blocks):
        tex.add_blocks(*blocks)
    else:
        write_link(tex, url, tex.flatten_blocks(blocks))


@register_command("urldef")
def _define_url_command(tex: Interpreter) -> None:
    name, url_command = read_command_name(tex), tex.read_argument()
    define_command(tex, name, Macro([*url_command, *wrap_in_braces([read_url(tex).translate(ESCAPE_SPECIALS) or " "])]))
