"""Body text commands: fonts, spaces, accents and symbols."""

import re
import unicodedata

from udom.model import SpanType
from udom.readers.latex import encoded
from udom.readers.latex.commands.boxes import skip_box_size
from udom.readers.latex.commands.definitions import define_command, read_command_name
from udom.readers.latex.encoded import BOLD, ITALIC, LOWERCASE, MONO, SMALL_CAPS, SUBSCRIPT, SUPERSCRIPT, UPPERCASE
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import create_primitive, register_character, register_command, register_commands
from udom.readers.latex.tex.lexer import ACTIVE_CODE
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.quantities import SP_PER_POINT
from udom.readers.latex.tex.tokens import ACTIVE_PREFIX, ESCAPE_SPECIALS, Tokens, to_string, wrap_in_braces

WIDE_SPACE = "\u2003"
_SHAPE_STYLES = ITALIC | SMALL_CAPS
_FONT_STYLES = BOLD | MONO | _SHAPE_STYLES
# The styles that each switch clears and sets.
_FONT_SWITCHES = {
    "bfseries": (0, BOLD),
    "mdseries": (BOLD, 0),
    "itshape": (_SHAPE_STYLES, ITALIC),
    "slshape": (_SHAPE_STYLES, ITALIC),
    "upshape": (_SHAPE_STYLES, 0),
    "scshape": (_SHAPE_STYLES, SMALL_CAPS),
    "ttfamily": (0, MONO),
    "rmfamily": (MONO, 0),
    "sffamily": (MONO, 0),
    "normalfont": (_FONT_STYLES, 0),
    "bf": (_FONT_STYLES, BOLD),
    "it": (_FONT_STYLES, ITALIC),
    "sl": (_FONT_STYLES, ITALIC),
    "tt": (_FONT_STYLES, MONO),
    "rm": (_FONT_STYLES, 0),
    "sf": (_FONT_STYLES, 0),
    "sc": (_FONT_STYLES, SMALL_CAPS),
    "ud@raised": (SUBSCRIPT, SUPERSCRIPT),
    "ud@lowered": (SUPERSCRIPT, SUBSCRIPT),
    "ud@upper": (LOWERCASE, UPPERCASE),
    "ud@lower": (UPPERCASE, LOWERCASE),
}
TEXT_COMMANDS = {
    "textbf": "bfseries", "textmd": "mdseries", "textit": "itshape", "textsl": "slshape", "textup": "upshape",
    "textsc": "scshape", "texttt": "ttfamily", "textrm": "rmfamily", "textsf": "sffamily", "textnormal": "normalfont",
    "emph": "em", "textsuperscript": "ud@raised", "textsubscript": "ud@lowered", "MakeUppercase": "ud@upper",
    "MakeLowercase": "ud@lower", "text": "relax", "mbox": "relax", "fbox": "relax", "underline": "relax",
}  # fmt: skip
_ACCENTS = {
    "`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304", "u": "\u0306", ".": "\u0307",
    '"': "\u0308", "r": "\u030a", "H": "\u030b", "v": "\u030c", "d": "\u0323", "c": "\u0327", "k": "\u0328",
    "b": "\u0331", "t": "\u0361", "textcircled": "\u20dd",
}  # fmt: skip
_DOTLESS_TO_DOTTED = str.maketrans("ıȷ", "ij")
_SWITCHES_BY_FONT_NAME = {"bx|bf|b\\d|mib|bold": "\\bf", "ti\\d|sl\\d|ital": "\\it", "tt\\d": "\\tt", "sy\\d": "\\cal"}
_NO_SPACE_BEFORE = (*",.'/?;:!~-)]}{", " ", "\\ ", "\\/", "\\footnote", "\\footnotemark", "\\space", "\\egroup")
_MAX_KERNING_SP = SP_PER_POINT  # a space up to this width is only kerning
_MIN_WIDE_SPACE_SP = 10 * SP_PER_POINT  # one em, the width of `\quad`
_MIN_SCRIPT_SHIFT_SP = 3 * SP_PER_POINT // 2
_SCRIPT_TYPES: dict[str, SpanType] = {"textsuperscript": "superscript", "textsubscript": "subscript"}
_MAX_CIRCLED_NUMBER = 20  # the Unicode range that starts at U+2460 ends there
_DINGBAT_OFFSETS = {
    range(33, 127): 0x2701 - 33,
    range(161, 168): 0x2761 - 161,
    range(172, 182): 0x2460 - 172,
    range(182, 255): 0x2776 - 182,
}


@register_commands(" ".join(_FONT_SWITCHES))
def _apply_font_switch(tex: Interpreter, name: str) -> None:
    cleared, added = _FONT_SWITCHES[name]
    tex.set_local("style", tex.style & ~cleared | added)


@register_commands("tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge", "anywhere")
def _apply_font_size(tex: Interpreter, name: str) -> None:
    """Set or clear the `LARGE` style, which is used only to infer manually formatted titles and headings."""
    style = tex.style | encoded.LARGE if name.lower() in ("large", "huge") else tex.style & ~encoded.LARGE
    if tex.formula_tokens is None and style != tex.style:
        tex.set_local("style", style)


@register_command("em")
def _toggle_emphasis(tex: Interpreter) -> None:
    tex.set_local("style", tex.style ^ ITALIC)


@register_commands(" ".join(TEXT_COMMANDS))
def _begin_styled_text(tex: Interpreter, name: str) -> None:
    if name in _SCRIPT_TYPES and tex.style & (SUPERSCRIPT | SUBSCRIPT) and _get_last_character(tex).isalnum():
        # A style bit cannot express a script of a script.
        tex.write_inline(encoded.InlineSpan(_SCRIPT_TYPES[name], tex.render_tokens(tex.read_argument())))
        return
    content = [] if tex.accept_token("{") else [*tex.read_argument(), "}"]
    tex.push_tokens(content)
    tex.begin_group("{")
    if TEXT_COMMANDS[name] in _FONT_SWITCHES:
        _apply_font_switch(tex, TEXT_COMMANDS[name])
    elif name == "emph":
        _toggle_emphasis(tex)


@register_commands("raisebox raise lower", "anywhere")
def _shift_box(tex: Interpreter, name: str) -> None:
    """Read a shifted box as a script if its text would merge with a number. Other shifts only adjust the layout."""
    previous = _get_last_character(tex) if tex.formula_tokens is None else ""
    if name == "raisebox":
        length = tex.read_argument()
        tex.skip_arguments("oo")
        content = tex.read_argument()
        shift = tex.evaluate_quantity(length, "dimen") if previous.isalnum() else 0
    else:
        shift = tex.read_dimension() * (1 if name == "raise" else -1)
        tex.skip_spaces()
        if not previous.isalnum() or not (tex.accept_token("\\hbox") or tex.accept_token("\\mbox")):
            return
        skip_box_size(tex)
        if (group := tex.read_optional_group()) is None:
            return
        content = group
    has_number = previous.isdecimal() or (previous.isalnum() and any(token.strip().isdecimal() for token in content))
    wrapper = "\\mbox"
    if has_number and abs(shift) >= _MIN_SCRIPT_SHIFT_SP:
        wrapper = "\\textsuperscript" if shift > 0 else "\\textsubscript"
    tex.push_tokens([wrapper, *wrap_in_braces(content)])


def _get_last_character(tex: Interpreter) -> str:
    """Return the last character of the open text, or "" if there is none."""
    return encoded.CONTROL_CODE.sub("", tex.output.text_parts[-1])[-1:] if tex.output.text_parts else ""


@register_command("font newfont")
def _define_font_switch(tex: Interpreter) -> None:
    name = read_command_name(tex)
    tex.skip_equals()
    font_name = to_string(tex.read_optional_group() or tex.read_delimited([" "]) or [])
    tex.skip_arguments("d" if tex.accept_keyword("at") else "n" if tex.accept_keyword("scaled") else "")
    switch = next(
        (switch for pattern, switch in _SWITCHES_BY_FONT_NAME.items() if re.search(pattern, font_name)), "\\rm"
    )
    define_command(tex, name, Macro([switch]))


@register_command("par endgraf")
def _end_paragraph(tex: Interpreter) -> None:
    tex.end_paragraph()


@register_command("newline linebreak break")
def _emit_line_break(tex: Interpreter) -> None:
    tex.read_optional(skip_spaces=False)
    tex.output.text_parts.append("\n")


@register_character("~")
@register_character("\\ ")
@register_command(", ; : > space enspace enskip thinspace nobreakspace hfil hss")
def _emit_space(tex: Interpreter) -> None:
    tex.output.text_parts.append(" ")


@register_command("quad qquad hfill dotfill hrulefill")
def _emit_wide_space(tex: Interpreter) -> None:
    tex.output.text_parts.append(WIDE_SPACE)


def read_space_width(tex: Interpreter, name: str) -> int:
    """Read the length that follows the spacing command `name`, in scaled points."""
    if name.endswith("space"):
        tex.accept_star()
        return tex.evaluate_quantity(tex.read_argument(), "dimen")
    return tex.read_glue()


@register_commands("hspace hskip kern hglue")
def _emit_horizontal_skip(tex: Interpreter, name: str) -> None:
    size = read_space_width(tex, name)
    if size > _MAX_KERNING_SP or (size == 0 and name == "hspace"):
        tex.output.text_parts.append(WIDE_SPACE if size >= _MIN_WIDE_SPACE_SP else " ")


@register_command(
    "boldmath unboldmath ! displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag"
)
def _ignore_math_command(tex: Interpreter) -> None:
    """Ignore a command that has an effect only inside a formula, where it is kept."""


@register_command("] )")
def _report_unmatched_math_end(tex: Interpreter) -> None:
    tex.report_diagnostic("malformed", "A closing math delimiter has no opening delimiter.")


@register_command("ud@dropline")
def _discard_current_line(tex: Interpreter) -> None:
    parts = tex.output.text_parts
    while parts and parts[-1] != "\n":
        parts.pop()


@register_command("unskip")
def _remove_trailing_space(tex: Interpreter) -> None:
    tex.strip_trailing_space()


@register_command("ignorespaces", "anywhere")
def _skip_following_spaces(tex: Interpreter) -> None:
    tex.skip_spaces()


@register_command("xspace")
def _emit_xspace(tex: Interpreter) -> None:
    token = tex.peek_token()
    if token and not token.startswith(_NO_SPACE_BEFORE):
        tex.output.text_parts.append(" ")


@register_character("_")
def _emit_underscore(tex: Interpreter) -> None:
    tex.write_text("_")


@register_character("^")
@register_character("#")
def _ignore_special_character(tex: Interpreter) -> None:
    """Ignore `^` or `#` in text. TeX rejects them there, so they belong to a package's key or file name."""


@register_commands(" ".join(_ACCENTS))
def _emit_accented_letter(tex: Interpreter, name: str) -> None:
    base = encoded.strip_markup(tex.render_tokens(tex.read_argument())).translate(_DOTLESS_TO_DOTTED)
    if name == "textcircled":
        tex.write_text(
            chr(0x245F + int(base)) if base.isdecimal() and 0 < int(base) <= _MAX_CIRCLED_NUMBER else f"({base})"
        )
    elif base[:1].isprintable() and base:
        tex.write_text(unicodedata.normalize("NFC", base[0] + _ACCENTS[name] + base[1:]))
    else:
        tex.write_text(base or (name.translate(ESCAPE_SPECIALS) if not name.isalpha() else ""))


@register_command("ud@symbols")
def _define_text_symbols(tex: Interpreter) -> None:
    r"""Execute `\ud@symbols{\name text ...}`: define commands that output a fixed text."""
    tokens = [token for token in tex.read_argument() if token != " "]
    for name, text in zip(tokens[::2], tokens[1::2], strict=True):
        symbol = (text[1:] if text[0] == "\\" else text).strip().translate(ESCAPE_SPECIALS)
        define_command(tex, name, create_primitive(name, lambda tex, symbol=symbol: tex.write_text(symbol), "prints"))  # type: ignore[misc]
        tex.state.symbols[name] = symbol


@register_commands("char symbol ding")
def _emit_character_by_code(tex: Interpreter, name: str) -> None:
    code = tex.read_integer() if name == "char" else tex.evaluate_quantity(tex.read_argument())
    if name == "ding":
        code = next((code + shift for codes, shift in _DINGBAT_OFFSETS.items() if code in codes), ord("•"))
        code = {0x2728: ord("★"), 0x274C: ord("●"), 0x274E: ord("■"), 0x2753: ord("▲"), 0x2754: ord("▼")}.get(
            code, code
        )
    if 32 <= code < 0xD800:
        tex.write_text(chr(code).translate(ESCAPE_SPECIALS))


@register_command("ud@shorthand")
def _define_babel_shorthand(tex: Interpreter) -> None:
    r"""Execute `\ud@shorthand{character}{pairs}`: define a babel shorthand.

    `pairs` maps the token after `character` to the replacement for both.
    """
    shorthand, tokens = to_string(tex.read_argument()), tex.read_argument()
    with tex.isolate_input(tokens):
        replacements: dict[str, Tokens] = {}
        while key := tex.read_argument():
            replacements[to_string(key)] = tex.read_argument()

    def expand_shorthand(tex: Interpreter) -> None:
        token = tex.read_single_token()
        key = to_string([token])
        tex.push_tokens(
            replacements[key] if key in replacements and not tex.in_math else [shorthand, *filter(None, [token])]
        )

    tex.meanings[ACTIVE_PREFIX + shorthand] = create_primitive(shorthand, expand_shorthand, "anywhere")
    tex.state.shorthands.append(shorthand)


def activate_shorthands(tex: Interpreter) -> None:
    for shorthand in tex.state.shorthands:
        tex.set_catcodes(tex.catcodes.with_code(shorthand, ACTIVE_CODE))
