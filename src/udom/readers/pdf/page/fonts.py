"""Inference of a font's style, purpose and encoding from its name."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from udom.readers.pdf.page import encodings


@dataclass(frozen=True, slots=True, eq=False)
class Font:
    """The style, purpose and encoding of a PDF font."""

    name: str
    bold: bool = False
    italic: bool = False
    mono: bool = False
    small_caps: bool = False
    math: bool = False  # Used only in formulas.
    extension: bool = False  # Big operators and delimiters, which extend below their baseline.
    is_tex_text_font: bool = False  # Formulas use TeX's text fonts even if the body text does not.
    is_line_drawing: bool = False  # Its glyphs are line segments and arcs for diagrams.
    alphabet_command: str = ""  # The LaTeX command for its letters in a formula, such as \mathbb.
    encoding: dict[int, str] = field(default_factory=dict)  # For glyphs with no Unicode mapping in the PDF.
    corrections: dict[int, str] = field(default_factory=dict)  # For glyphs with a known wrong mapping.


_EXTENSION_FONT_PATTERN = r"cmex|euex|^(?:[nr]?[tp]x|zpl|new[tp]x)ex|mathex|mt2?ex|^lmex|STIXSize|STIXInt|-Ex\b"
_SYMBOL_FONT_PATTERN = r"^cmb?sy|^[nr]?[tp]xb?sy|Math-?Symbol|^mt2?b?sy|^MnSymbol|^FdSymbol"
_MATH_ITALIC_FONT_PATTERN = r"^cmmi|^[nr]?[tp]xb?mi|mathitalic|^[rb]?mt2?b?mi|^New[TP]XB?MI|MathB?MI|^eur[mb]"
# Name pattern, alphabet command and encoding. The first match applies.
_MATH_FONTS: list[tuple[str, str, dict[int, str]]] = [
    (r"^[tp]xb?exa", "", encodings.TX_EXTENSION_A),
    (_EXTENSION_FONT_PATTERN, "", encodings.MATH_EXTENSION),
    (r"^esint", "", encodings.ESINT_INTEGRALS),
    (r"^msbm|^msym|^[tp]xb?syb", r"\mathbb", encodings.AMS_B),
    (r"^msam|^msxm|^[tp]xb?sya", "", encodings.AMS_A),
    (r"^[tp]xb?syc", "", encodings.TX_SYMBOLS_C),
    (r"^stmary", "", encodings.ST_MARY),
    (r"blackboard|^dsrom|^dsss|^bbm|^bbold|doublestruck|^mt2h", r"\mathbb", {}),
    (r"^euf[mb]|fraktur|^[tp]xb?mia", r"\mathfrak", {}),
    (r"^rsfs|mathscript", r"\mathscr", {}),
    (r"^eus[mb]|mathcal", r"\mathcal", {}),
    (_SYMBOL_FONT_PATTERN, r"\mathcal", encodings.MATH_SYMBOLS),
    (_MATH_ITALIC_FONT_PATTERN, "", encodings.MATH_ITALIC),
    (r"math(?!ematica)|^symbol|StandardSym|^wasy|^lasy|^MT-?Extra|^Euclid(?:Symbol|Extra)", "", {}),
]
_CORRECTIONS_BY_NAME_PREFIX = {
    "esint": encodings.ESINT_CORRECTIONS,
    "STIXMathCal": encodings.STIX_CALLIGRAPHY,
    "Symbol": encodings.ADOBE_SYMBOL,
}
# Each pattern lists full style names, then the abbreviations of TeX's font families.
_BOLD_NAME = re.compile(
    r"bold|black(?!board)|heavy|demi|-medi|-bd|\.BI?(?:\+|$)"
    r"|^cm(?:ss)?bx|^cmb\d|^cmmib|^cmbsy|^(?:sf|ec)(?:bx|bi|bl|sx|xc|rb|so)|^(?:r?[tp]x|New[TP]X)b|^t1xb"
    r"|^Lin(?:Libertine|Biolinum)[TO]?[BZ]|^eu[rfs]b|^mtmib",
    re.I,
)
_ITALIC_NAME = re.compile(
    r"ital|obli|slant|(?-i:It)(?:$|[A-Z,-])|\.B?I(?:\+|$)"
    r"|^cm(?:bx)?(?:ti|sl)|^cmssi|^cmitt|^(?:sf|ec)(?:ti|sl|bi|bl|si|it)|^[rt]1?[tp]?xb?(?:i|sl)$"
    r"|^Lin(?:Libertine|Biolinum)[TO]?[BZ]?I",
    re.I,
)
_MONOSPACE_NAME = re.compile(
    r"mono(?!type)|courier|consol|menlo|typewriter|NimbusMon|(?<!uni)code|cursor"
    r"|^cm(?:sl|i)?tt|^(?:sf|ec)(?:tt|it|st)|^t[1x]x?b?tt",
    re.I,
)
_SMALL_CAPS_NAME = re.compile(r"caps|(?-i:SC)$|^cmcsc|^(?:sf|ec)(?:cc|xc)|^[rt]1?[tp]?xb?sc", re.I)
_TEX_TEXT_FONT_NAME = re.compile(r"^cm(?:r|bx|ss)\d|^LMRoman\d+-(?:Regular|Bold)$", re.I)
_LINE_DRAWING_NAME = re.compile(r"l?circlew?\d|linew?\d|xy(?:[ab]tip|dash|line|circ|qc|cm[ab]t)", re.I)
_SANS_SERIF_NAME = re.compile(r"^cmss|^LMSans", re.I)
_SUBSET_TAGS = re.compile(r"^(?:[A-Z]{6}[^A-Za-z0-9-])+")
ITALIC_FLAG = 1 << 6
_BOLD_FLAG = 1 << 18


@lru_cache(maxsize=1024)
def parse_font_name(full_name: str, descriptor_flags: int = 0) -> Font:
    """Infer a font's style and encoding from its PDF base name and the flags of its font descriptor."""
    name = _SUBSET_TAGS.sub("", full_name)
    bold = bool(_BOLD_NAME.search(name) or descriptor_flags & _BOLD_FLAG)
    for pattern, alphabet_command, encoding in _MATH_FONTS:
        if re.search(pattern, name, re.I):
            is_extension = encoding in (encodings.MATH_EXTENSION, encodings.TX_EXTENSION_A, encodings.ESINT_INTEGRALS)
            corrections = next(
                (table for prefix, table in _CORRECTIONS_BY_NAME_PREFIX.items() if name.startswith(prefix)), {}
            )
            return Font(
                name,
                bold,
                True,
                math=True,
                extension=is_extension,
                alphabet_command=alphabet_command,
                encoding=encoding,
                corrections=corrections,
            )
    return Font(
        name,
        bold,
        italic=bool(_ITALIC_NAME.search(name) or descriptor_flags & ITALIC_FLAG),
        mono=bool(_MONOSPACE_NAME.search(name)),
        small_caps=bool(_SMALL_CAPS_NAME.search(name)),
        is_line_drawing=bool(_LINE_DRAWING_NAME.match(name)),
        is_tex_text_font=bool(_TEX_TEXT_FONT_NAME.search(name)),
        alphabet_command=r"\mathsf" if _SANS_SERIF_NAME.search(name) else "",
        encoding=_infer_text_encoding(name),
    )


def _infer_text_encoding(font_name: str) -> dict[int, str]:
    """Return the code-to-character table of a TeX text font, or an empty table for another named font."""
    if re.match(r"cm(?!tt)", font_name, re.I):
        return encodings.OT1_TEXT
    if re.match(r"(?:sf|ec)[a-z]{2}\d", font_name, re.I):
        return encodings.T1_TEXT
    # Bitmap fonts have no name. OT1 and T1 use different codes for ligatures and dashes, so both can be decoded.
    return (
        {}
        if font_name
        else {**encodings.OT1_TEXT, **{code: encodings.T1_TEXT[code] for code in (21, 22, *range(27, 32), 136)}}
    )
