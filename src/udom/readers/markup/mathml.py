"""Conversion of presentation MathML to TeX, for formulas whose TeX source is missing or unusable."""

import re
import unicodedata
from collections.abc import Callable

from udom.model import RichText
from udom.readers.markup.visitor import Element

_TEX_ESCAPES = {character: "\\" + character for character in "#$%&_{}"}
_INVISIBLE = dict.fromkeys("\u200b\u2061\u2062\u2063\u2064", "")
_TEXT_TRANSLATION = str.maketrans(
    {**_TEX_ESCAPES, **_INVISIBLE, "\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "\xa0": " "}
)
_MATH_REPLACEMENTS = {
    **_TEX_ESCAPES,
    **_INVISIBLE,
    "\\": r"\backslash ",
    "^": r"\wedge ",
    "~": r"\sim ",
    "−": "-",
    "′": r"\prime ",
    "″": r"\prime\prime ",
    "‖": r"\|",
    "∥": r"\|",
    "ℎ": "h",
    "¯": "-",
    "⋅": r"\cdot ",
    "∗": "*",
    "\xa0": "~",
    "ⅆ": "d",
    "µ": r"\mu ",
    "∆": r"\Delta ",
}
_SYMBOLS = (
    "αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa λlambda μmu νnu ξxi "
    "πpi ϖvarpi ρrho ϱvarrho σsigma ςvarsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta "
    "ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega ∑sum ∏prod ∫int ∮oint ∂partial ∇nabla ∞infty ±pm ∓mp ×times "
    "≤leq ≥geq ≠neq ≈approx ≃simeq ∼sim ≡equiv ∝propto ≪ll ≫gg ∈in ∉notin ⊂subset ⊆subseteq ∪cup ∩cap →to "
    "←leftarrow ⇒Rightarrow ⟨langle ⟩rangle 〈langle 〉rangle …ldots ⋯cdots ∘circ ⊗otimes ⊕oplus ⊙odot †dagger "
    "ℏhbar ℓell ∀forall ∃exists ·cdot ∣mid"
)
_MATH_TRANSLATION = str.maketrans(_MATH_REPLACEMENTS | {entry[0]: f"\\{entry[1:]} " for entry in _SYMBOLS.split()})
_COMMANDS_BY_MATHVARIANT = {
    "bold": "mathbf",
    "bold-italic": "boldsymbol",
    "double-struck": "mathbb",
    "fraktur": "mathfrak",
    "monospace": "mathtt",
    "sans-serif": "mathsf",
    "script": "mathcal",
}
# Substrings of the Unicode names of styled letters; the first match wins.
_COMMANDS_BY_UNICODE_STYLE = {
    "DOUBLE-STRUCK": "mathbb",
    "SCRIPT ": "mathcal",
    "FRAKTUR": "mathfrak",
    "SANS-SERIF": "mathsf",
    "MONOSPACE": "mathtt",
    "BOLD ITALIC": "boldsymbol",
    "BOLD": "mathbf",
}
_OVER_ACCENTS = {
    **dict.fromkeys("^ˆ\u0302", "hat"),
    **dict.fromkeys("~˜∼\u0303", "tilde"),
    **dict.fromkeys("¯‾―_\u0304\u0305", "overline"),
    **dict.fromkeys("→\u20d7", "vec"),
    **dict.fromkeys("˙.\u0307", "dot"),
    "¨": "ddot",
    "ˇ": "check",
    "˘": "breve",
    **dict.fromkeys("⏞︷", "overbrace"),
    **dict.fromkeys("⌢⏜", "widehat"),
}
_UNDER_ACCENTS = {
    "¯": "underline",
    "_": "underline",
    "\u0332": "underline",
    "‾": "underline",
    "⏟": "underbrace",
    "︸": "underbrace",
}
_OPERATOR_WITH_LIMITS = re.compile(r"\\(sum|prod|o?int|lim|max|min|sup|inf|(under|over)brace\{.*\}) ?|[⋀⋁⋂⋃⨁⨂∐]")
_SINGLE_SYMBOL = re.compile(r".|\\[A-Za-z]+ ?|\\[A-Za-z]+\{[^{}]*\}|\d+")
_WORDS = re.compile(r"( ?[A-Za-z]{2,}(?: [A-Za-z]+)* ?)")
_TALL_CONSTRUCT = re.compile(r"\\(frac|begin|sum|int)")
_OPENING_DELIMITERS, _CLOSING_DELIMITERS = {"(", "[", r"\{", "|"}, {")", "]", r"\}", "|"}
_DELIMITER = re.compile(r"[.()\[\]|/<>⌈⌉⌊⌋]|\\([{}|]|[lr]angle |backslash )")
_ENCLOSURES = {
    **dict.fromkeys(["box", "roundedbox", "circle"], "boxed"),
    **dict.fromkeys(["updiagonalstrike", "horizontalstrike"], "cancel"),
    "downdiagonalstrike": "bcancel",
    "top": "overline",
    "bottom": "underline",
    "radical": "sqrt",
}
_IGNORED_TAGS = {
    "annotation",
    "annotation-xml",
    "mphantom",
    "none",
    "mprescripts",
    "merror",
    "maligngroup",
    "malignmark",
}


def get_local_name(element: Element) -> str:
    """Return the tag of `element` without its namespace or prefix, or "" for a comment node."""
    return element.tag.rpartition("}")[2].rpartition(":")[2] if isinstance(element.tag, str) else ""


def convert_mathml_to_tex(element: Element) -> str:
    name = get_local_name(element)
    if name in _IGNORED_TAGS:
        return ""
    if name in _TOKEN_CONVERTERS:
        return _TOKEN_CONVERTERS[name](element)
    parts = [convert_mathml_to_tex(child) for child in element]
    if name in _LAYOUT_CONVERTERS:
        return _LAYOUT_CONVERTERS[name](element, parts + [""] * (3 - len(parts)))
    return _convert_mrow(element, parts)


def convert_rich_text_to_tex(rich_text: RichText) -> str:
    """Convert `rich_text` to a single TeX formula: math spans are kept, and other text is set as text."""
    fragments, offset = [], 0
    for span in rich_text.spans:
        if span.type == "math":
            fragments += [
                _wrap_in_text_command(rich_text.text[offset : span.start]),
                rich_text.text[span.start + 1 : span.end - 1],
            ]
            offset = span.end
    return " ".join(filter(None, [*fragments, _wrap_in_text_command(rich_text.text[offset:])]))


def convert_plain_text_to_tex(text: str, *, italic: bool) -> str:
    """Convert a formula typed as plain `text` to TeX. Words are set upright unless `italic` is true."""
    fragments = _WORDS.split(text)
    return "".join(
        _wrap_in_text_command(fragment) if index % 2 and not italic else fragment.translate(_MATH_TRANSLATION)
        for index, fragment in enumerate(fragments)
    )


def _wrap_in_text_command(text: str) -> str:
    return rf"\text{{{text.translate(_TEXT_TRANSLATION)}}}" if text.strip() else "\\ " * bool(text)


def _get_text_content(element: Element) -> str:
    return "".join(map(str, element.itertext()))


def _get_mathvariant(element: Element) -> str:
    """Return the `mathvariant` of `element` or of its nearest `mstyle` ancestor that has one."""
    styles = (element, *(style for style in element.iterancestors() if get_local_name(style) == "mstyle"))
    return next(filter(None, (style.get("mathvariant") for style in styles)), "")


def _convert_symbol(element: Element) -> str:
    """Convert an `mi`, `mn` or `mo` element to TeX, including its font."""
    text, variant = _get_text_content(element).strip(), _get_mathvariant(element)
    font_command = _COMMANDS_BY_MATHVARIANT.get(variant)
    if text and not text.isascii() and text not in "ℓℏ" and unicodedata.decomposition(text[0]).startswith("<font>"):
        font_command = next(
            (command for word, command in _COMMANDS_BY_UNICODE_STYLE.items() if word in unicodedata.name(text[0])), None
        )
        text = unicodedata.normalize("NFKC", text)
    if not font_command and text.isascii() and text.isalpha() and (len(text) > 1 or variant == "normal"):
        if text in _FUNCTION_NAMES:
            return f"\\{text} "
        font_command = "mathit" if variant == "italic" else "mathrm"
    text = text.translate(_MATH_TRANSLATION)
    return f"\\{font_command}{{{text}}}" if font_command and text else text


def _convert_mtext(element: Element) -> str:
    if not any(get_local_name(descendant) == "math" for descendant in element.iter()):
        return _wrap_in_text_command(_get_text_content(element))
    fragments = [_wrap_in_text_command(element.text or "")]
    for child in element:
        fragments += [
            convert_mathml_to_tex(child) if get_local_name(child) == "math" else _convert_mtext(child),
            _wrap_in_text_command(child.tail or ""),
        ]
    return "".join(fragments)


def _convert_mrow(element: Element, parts: list[str]) -> str:
    """Concatenate `parts`, the TeX of the children; enclosing delimiters scale if the content is tall."""
    if (
        len(parts) > 1
        and parts[0] in _OPENING_DELIMITERS
        and _TALL_CONSTRUCT.search(inner := "".join(parts[1:-1]))
        and parts[-1] in _CLOSING_DELIMITERS
    ):
        return rf"\left{parts[0]}{inner}\right{parts[-1]}"
    if len(parts) == 2 and parts[0] == r"\{" and get_local_name(element[1]) == "mtable":
        return rf"\left\{{{parts[1]}\right."
    return "".join(parts)


def _convert_mfenced(element: Element, parts: list[str]) -> str:
    left, right = (element.get(*side).translate(_MATH_TRANSLATION) or "." for side in (("open", "("), ("close", ")")))
    separators = "".join(element.get("separators", ",").split())
    inner = "".join(
        (separators[min(index, len(separators)) - 1].translate(_MATH_TRANSLATION) if index and separators else "")
        + part
        for index, part in enumerate(filter(None, parts))
    )
    left, right = (side.replace(r"\mid", "|") for side in (left, right))
    if _DELIMITER.fullmatch(left) and _DELIMITER.fullmatch(right):
        return rf"\left{left}{inner}\right{right}"
    return f"{left.strip('.')}{inner}{right.strip('.')}"


def _convert_menclose(element: Element, parts: list[str]) -> str:
    inner = "".join(parts)
    for command in filter(None, map(_ENCLOSURES.get, element.get("notation", "").split())):
        inner = f"\\{command}{{{inner}}}"
    return inner


def _convert_munderover(element: Element, parts: list[str]) -> str:
    if _OPERATOR_WITH_LIMITS.fullmatch(parts[0]) or len(element) < 3:
        return _attach_scripts(*parts[:3])
    below = _convert_munder_or_mover(element, parts, _UNDER_ACCENTS, "underset")
    accent = _OVER_ACCENTS.get(_get_text_content(element[2]).strip())
    return f"\\{accent}{{{below}}}" if accent else rf"\overset{{{parts[2]}}}{{{below}}}"


def _attach_scripts(base: str, subscript: str = "", superscript: str = "") -> str:
    base = base if _SINGLE_SYMBOL.fullmatch(base) or _OPERATOR_WITH_LIMITS.fullmatch(base) else f"{{{base}}}"
    return base + (f"_{{{subscript}}}" if subscript else "") + (f"^{{{superscript}}}" if superscript else "")


def _convert_munder_or_mover(element: Element, parts: list[str], accents: dict[str, str], command: str) -> str:
    """Convert `munder` or `mover` to an accent from `accents`, an operator limit, or else `command`."""
    if len(element) > 1 and (accent := accents.get(_get_text_content(element[1]).strip())):
        return f"\\{accent}{{{parts[0]}}}"
    if _OPERATOR_WITH_LIMITS.fullmatch(parts[0]):
        return _attach_scripts(parts[0], *([parts[1]] if command == "underset" else ["", parts[1]]))
    return f"\\{command}{{{parts[1]}}}{{{parts[0]}}}"


def _convert_mmultiscripts(element: Element, parts: list[str]) -> str:
    prescripts_index = next(
        (i for i, child in enumerate(element) if get_local_name(child) == "mprescripts"), len(parts)
    )
    postscripts, prescripts = parts[1:prescripts_index], parts[prescripts_index + 1 :]
    prefix = _attach_scripts("", "".join(prescripts[::2]), "".join(prescripts[1::2])) if any(prescripts) else ""
    return prefix + _attach_scripts(parts[0], "".join(postscripts[::2]), "".join(postscripts[1::2]))


def _convert_mfrac(element: Element, parts: list[str]) -> str:
    if re.fullmatch(r"0[.0]*[a-z]*", element.get("linethickness", "")):
        return rf"{{{parts[0]} \atop {parts[1]}}}"
    return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"


def _convert_mtable(element: Element, parts: list[str]) -> str:
    if len(element) == 1 and len(element[0]) == 1:
        return parts[0]
    rows = r" \\ ".join(f"{{}}{row}" if row.startswith("[") else row for row in parts[: len(element)])
    return rf"\begin{{matrix}}{rows}\end{{matrix}}"


_FUNCTION_NAMES = set("arg cos cosh cot det dim exp inf ker lim ln log max min sin sinh sup tan tanh".split())
_TOKEN_CONVERTERS: dict[str, Callable[[Element], str]] = {
    "mi": _convert_symbol,
    "mn": _convert_symbol,
    "mo": _convert_symbol,
    "ms": _convert_mtext,
    "mtext": _convert_mtext,
    "mspace": lambda element: r"\quad " if re.match(r"[1-9][\d.]*em", element.get("width", "")) else r"\,",
}
_LAYOUT_CONVERTERS: dict[str, Callable[[Element, list[str]], str]] = {
    "semantics": lambda _, parts: parts[0],
    "msub": lambda _, parts: _attach_scripts(parts[0], parts[1]),
    "msup": lambda _, parts: _attach_scripts(parts[0], superscript=parts[1]),
    "msubsup": lambda _, parts: _attach_scripts(*parts[:3]),
    "munderover": _convert_munderover,
    "menclose": _convert_menclose,
    "maction": lambda _, parts: parts[0],
    "mover": lambda element, parts: _convert_munder_or_mover(element, parts, _OVER_ACCENTS, "overset"),
    "munder": lambda element, parts: _convert_munder_or_mover(element, parts, _UNDER_ACCENTS, "underset"),
    "mmultiscripts": _convert_mmultiscripts,
    "mfrac": _convert_mfrac,
    "msqrt": lambda _, parts: rf"\sqrt{{{''.join(parts)}}}",
    "mroot": lambda _, parts: rf"\sqrt[{parts[1]}]{{{parts[0]}}}",
    "mfenced": _convert_mfenced,
    "mtable": _convert_mtable,
    "mtr": lambda element, parts: " & ".join(parts[: len(element)]),
    "mlabeledtr": lambda element, parts: " & ".join(parts[1 : len(element)]),
}
