"""The siunitx package: numbers and units, output as text where possible and otherwise as a formula."""

import re

from udom.readers.latex.commands.definitions import read_command_name
from udom.readers.latex.encoded import Formula
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command, register_commands
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import Tokens, parse_options, split_tokens, to_string
from udom.readers.latex.token_serialization import serialize_tokens


def _parse_symbol_table(text: str) -> dict[str, str]:
    return {"\\" + name: symbol for name, symbol in (pair.split("=") for pair in text.split())}


_PREFIXES = _parse_symbol_table(
    "yocto=y zepto=z atto=a femto=f pico=p nano=n micro=µ milli=m centi=c deci=d deca=da hecto=h kilo=k mega=M giga=G"
    " tera=T peta=P exa=E kibi=Ki mebi=Mi gibi=Gi tebi=Ti"
)
_UNITS = _parse_symbol_table(
    "metre=m meter=m second=s gram=g kilogram=kg ampere=A kelvin=K mole=mol candela=cd hertz=Hz newton=N pascal=Pa"
    " joule=J watt=W coulomb=C volt=V farad=F ohm=Ω siemens=S weber=Wb tesla=T henry=H lumen=lm lux=lx becquerel=Bq"
    " gray=Gy sievert=Sv radian=rad steradian=sr degreeCelsius=°C celsius=°C day=d hour=h minute=min litre=L liter=L"
    " tonne=t hectare=ha degree=° arcminute=′ arcsecond=″ electronvolt=eV dalton=Da astronomicalunit=au angstrom=Å"
    " bar=bar barn=b bel=B decibel=dB percent=\\% bit=bit byte=B atomicmassunit=u mmHg=mmHg um=µm us=µs ug=µg uA=µA"
    " uV=µV uW=µW uL=µL ul=µL umol=µmol kohm=kΩ Mohm=MΩ mohm=mΩ"
)
_POWERS_BEFORE, _POWERS_AFTER = {"\\square": "2", "\\cubic": "3"}, {"\\squared": "2", "\\cubed": "3"}
_ANGLE_UNITS = ("°", "′", "″")  # no space comes before these
_NUMBER = re.compile(r"(?P<whole>\d*)(?:[.,](?P<fraction>\d+))?")
_EXPONENT = re.compile(r"(.*?)(?<![a-zA-Z\\])[eEdD]([-+]?\d+)")
_MIN_GROUPED_DIGITS = 5
_TEXT_REPLACEMENTS = {
    "\\,": " ",
    "\\%": "%",
    "\\pm ": " ± ",
    "\\mathrm": "",
    "\\text": "",
    "{,}": ",",
    "{": "",
    "}": "",
    "-": "−",
}


def _group_digits(match: re.Match[str], separator: str) -> str:
    integer_part, fraction = match["whole"], match["fraction"]
    if len(integer_part) >= _MIN_GROUPED_DIGITS:
        integer_part = separator.join(
            integer_part[max(end - 3, 0) : end] for end in reversed(range(len(integer_part), 0, -3))
        )
    return f"{integer_part or 0}.{fraction}" if fraction else integer_part


def _format_number(tex: Interpreter, tokens: Tokens) -> str:
    text = serialize_tokens(tex.expand_fully(tokens)).replace(" ", "").replace("+-", "\\pm").replace("\\pm", "\\pm ")
    separator = "{,}" if tex.render_command("\\ud@digitgroups") == "," else "\\,"
    exponent_match = _EXPONENT.fullmatch(text)
    digits = _NUMBER.sub(lambda match: _group_digits(match, separator), exponent_match[1] if exponent_match else text)
    digits = re.sub(r"(?<=\d)x(?=\d)", r"\\times ", digits)
    if not exponent_match:
        return digits
    factor = f"({digits})\\times " if "\\pm" in digits else f"{digits}\\times " if digits.strip("+-") else digits
    return f"{factor}10^{{{int(exponent_match[2][:9])}}}"


def _format_unit(tex: Interpreter, tokens: Tokens) -> str:
    parts: list[list[str]] = []  # each unit with its power
    prefix = sign = power = ""
    with tex.isolate_input(tokens):
        while token := tex.read_single_token():
            if (custom_unit := f"\\ud@unit@{token[1:]}") in tex.meanings and token[0] == "\\":
                tex.expand_token(custom_unit)
            elif token in _PREFIXES:
                prefix += _PREFIXES[token]
            elif token == "\\per":
                sign = "-"
            elif token in _POWERS_BEFORE or token == "\\raiseto":
                power = _POWERS_BEFORE.get(token) or to_string(tex.read_argument())
            elif parts and (token in _POWERS_AFTER or token in ("\\tothe", "^")):
                parts[-1][1] = parts[-1][1].rstrip("1") + (_POWERS_AFTER.get(token) or to_string(tex.read_argument()))
            elif token in _UNITS or (
                re.fullmatch(r"\\[a-zA-Z]{1,4}", token)
                and token not in _UNIT_TOKEN_REPLACEMENTS
                and not tex.expand_token(token)
            ):
                parts.append([prefix + _UNITS.get(token, token[1:]), sign + (power or "1") if sign or power else ""])
                prefix = sign = power = ""
            elif token[0] == "\\" and (
                (len(token) <= 5 and token not in _UNIT_TOKEN_REPLACEMENTS and token[1:].isalpha())
                or tex.expand_token(token)
            ):
                continue
            elif token in (".", "~", " ", "\\,", "\\ "):
                parts.append(["", ""])
            else:
                if not parts or parts[-1][1]:
                    parts.append(["", ""])
                parts[-1][0] += prefix + _UNIT_TOKEN_REPLACEMENTS.get(
                    token, token + " " * (token[0] == "\\" and token[-1].isalpha())
                )
                parts[-1][1], prefix, sign = sign and "-1", "", ""
    return "\\,".join(
        f"\\mathrm{{{name}}}" + (f"^{{{power}}}" if power else "") for name, power in parts if name.strip()
    ).replace("\\,\\mathrm{/", "\\mathrm{/")


_UNIT_TOKEN_REPLACEMENTS = {"\\mu": "µ", "\\AA": "Å", "\\text": "", "\\rm": "", "\\cdot": "\\cdot "}


def _join_number_and_unit(number: str, unit: str) -> str:
    gap = "" if not unit or not number or unit.removeprefix("\\mathrm{")[:-1] in _ANGLE_UNITS else "\\,"
    return number + gap + unit


def _emit_text_or_formula(tex: Interpreter, latex: str) -> None:
    text = latex
    for tex_form, replacement in _TEXT_REPLACEMENTS.items():
        text = text.replace(tex_form, replacement)
    if tex.inside_formula or re.search(r"[\\^_]", text):
        for symbol, tex_form in {
            "µ": "\\mu ",
            "Ω": "\\Omega ",
            "°": "{}^\\circ ",
            "Å": "\\mathring{A}",
            "′": "'",
            "″": "''",
        }.items():
            latex = latex.replace(symbol, tex_form)
        tex.write_inline(Formula(latex))
    else:
        tex.write_text(text)


@register_commands("ud@num ud@si ud@SI ud@ang ud@range ud@list", "prints")
def _emit_quantities(tex: Interpreter, name: str) -> None:
    tex.read_optional()
    if name == "ud@si":
        _emit_text_or_formula(tex, _format_unit(tex, tex.read_argument()))
        return
    values = (
        [tex.read_argument(), tex.read_argument()] if name == "ud@range" else split_tokens(tex.read_argument(), ";")
    )
    numbers = [_format_number(tex, value) for value in values]
    if name == "ud@ang":
        _emit_text_or_formula(
            tex,
            "".join(number + angle_unit for number, angle_unit in zip(numbers, _ANGLE_UNITS, strict=False) if number),
        )
        return
    tex.read_optional() if name == "ud@SI" else None
    unit = _format_unit(tex, tex.read_optional_group() or []) if name != "ud@num" else ""
    last_separator = tex.render_command("\\ud@rangephrase") or "to" if name == "ud@range" else "and"
    for index, number in enumerate(numbers):
        tex.write_text(
            ""
            if not index
            else ", "
            if index < len(numbers) - 1
            else f" {last_separator} "
            if last_separator.isalpha()
            else last_separator
        )
        _emit_text_or_formula(tex, _join_number_and_unit(number, unit))


@register_command("sisetup")
def _apply_sisetup(tex: Interpreter) -> None:
    settings = parse_options(tex.read_argument())
    for key, name in (("range-phrase", "\\ud@rangephrase"), ("group-separator", "\\ud@digitgroups")):
        if key in settings:
            tex.set_meaning(name, Macro(settings[key]))


@register_command("DeclareSIUnit")
def _declare_unit(tex: Interpreter) -> None:
    tex.read_optional()
    name = read_command_name(tex)
    tex.set_meaning(f"\\ud@unit@{name[1:]}", Macro(tex.read_argument()))
