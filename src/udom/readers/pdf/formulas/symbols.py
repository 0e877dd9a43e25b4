"""The LaTeX for each character of a formula. KaTeX supports every command in this module."""

import unicodedata
from functools import lru_cache

from udom.readers.pdf.page.encodings import ARROW_HOOK, MAPSTO_BAR, NEGATION, REPLACEMENT_CHARACTER
from udom.readers.pdf.page.fonts import Font


def _parse_command_table(listing: str) -> dict[str, str]:
    """Parse `listing`, whose entries are a character followed by a command name, into a table of commands."""
    return {entry[0]: "\\" + entry[1:] for entry in listing.split()}


_LETTER_COMMANDS = _parse_command_table(
    """αalpha βbeta γgamma δdelta ϵepsilon ǫepsilon εvarepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa ϰvarkappa
    λlambda μmu νnu ξxi πpi ϖvarpi \u031fvarpi ρrho ϱvarrho \u033avarrho σsigma ςvarsigma τtau υupsilon ϕphi φvarphi
    χchi ψpsi ωomega ϝdigamma ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega ℓell ℏhbar
    ħhbar ℘wp ℜRe ℑIm ℵaleph ℶbeth ıimath ȷjmath ∂partial ∇nabla"""
)
RELATIONS = {
    **{character: character for character in "=<>"},
    **_parse_command_table(
        """≤leq ≥geq ⩽leqslant ⩾geqslant ≦leqq ≧geqq ≠neq ≡equiv ∼sim ≃simeq ≈approx ≅cong ≍asymp ≐doteq ≜triangleq
        ≔coloneqq ∝propto ≪ll ≫gg ≲lesssim ≳gtrsim ≺prec ≻succ ⪯preceq ⪰succeq ≼preccurlyeq ≽succcurlyeq ⊂subset
        ⊃supset ⊆subseteq ⊇supseteq ⊊subsetneq ⊋supsetneq ⊈nsubseteq ⋐Subset ⊏sqsubset ⊑sqsubseteq ⊒sqsupseteq ∈in
        ∉notin ∋ni ⊢vdash ⊣dashv ⊨vDash ⊩Vdash ∤nmid ≰nleq ≱ngeq ≁nsim →to ←leftarrow ↔leftrightarrow ⇒Rightarrow
        ⇐Leftarrow ⇔Leftrightarrow ↦mapsto ⟶longrightarrow ⟵longleftarrow ⟷longleftrightarrow ⟹Longrightarrow
        ⟸Longleftarrow ⟺Longleftrightarrow ⟼longmapsto ↪hookrightarrow ↩hookleftarrow ↠twoheadrightarrow
        ⇀rightharpoonup ⇌rightleftharpoons ⇝rightsquigarrow ⇉rightrightarrows ↑uparrow ↓downarrow ⇑Uparrow ⇓Downarrow
        ↗nearrow ↘searrow ↖nwarrow ↙swarrow ↾upharpoonright ⊲vartriangleleft ⊳vartriangleright ⊴trianglelefteq"""
    ),
}
BINARY_OPERATORS = {
    "+": "+", "−": "-",
    **_parse_command_table(
        """±pm ∓mp ×times ÷div ·cdot ⋅cdot ∘circ ◦circ •bullet ⋆star ⋄diamond ⊕oplus ⊖ominus ⊗otimes ⊘oslash ⊙odot ∪cup
        ∩cap ⊎uplus ⊔sqcup ⊓sqcap ∧wedge ∨vee ∖setminus \\setminus ≀wr ⋉ltimes ⋊rtimes ⊠boxtimes ⊞boxplus ⨿amalg"""
    ),
}  # fmt: skip
BIG_OPERATORS = _parse_command_table(
    """∑sum ∏prod ∐coprod ∫int ∬iint ∭iiint ∮oint ∯oiint ⋃bigcup ⋂bigcap ⨄biguplus ⨆bigsqcup ⋀bigwedge ⋁bigvee
    ⨀bigodot ⨁bigoplus ⨂bigotimes"""
)
OPENING_DELIMITERS = {"(": "(", "[": "[", **_parse_command_table("{{ ⟨langle ⌊lfloor ⌈lceil ⟦llbracket")}
CLOSING_DELIMITERS = {")": ")", "]": "]", **_parse_command_table("}} ⟩rangle ⌋rfloor ⌉rceil ⟧rrbracket")}
VERTICAL_BARS = {"|": "|", "∣": "|", "‖": r"\|", "∥": r"\|"}
_OTHER_SYMBOLS = {
    "∗": "*", "’": "{}'", "'": "{}'",
    "–": "-", "—": "-", "~": r"\sim", "^": r"\wedge", "°": r"{}^{\circ}", "″": r"\prime\prime",
    NEGATION: "/", MAPSTO_BAR: "|", ARROW_HOOK: "", REPLACEMENT_CHARACTER: r"\square", "$": r"\text{\textdollar}",
    "‼": "!!", "@": r"\text{@}",
    **_parse_command_table(
        """∞infty ∀forall ∃exists ∄nexists ¬neg ∅emptyset ⊤top ⊥perp ⊺intercal ′prime †dagger ‡ddagger △triangle
        ▽bigtriangledown □square ■blacksquare ◊lozenge ∠angle ♭flat ♮natural ♯sharp ♣clubsuit ♢diamondsuit ♡heartsuit
        ♠spadesuit ✓checkmark ★bigstar ◯bigcirc ▹triangleright ◃triangleleft …ldots ⋯cdots ⋮vdots ⋱ddots √surd §S ¶P
        ## %% && __"""
    ),
}  # fmt: skip
_LATEX_BY_CHARACTER = (
    _LETTER_COMMANDS
    | RELATIONS
    | BINARY_OPERATORS
    | BIG_OPERATORS
    | OPENING_DELIMITERS
    | CLOSING_DELIMITERS
    | VERTICAL_BARS
    | _OTHER_SYMBOLS
)

# Keyed by the accent's combining character.
ACCENT_COMMANDS = _parse_command_table(
    "\u0300grave \u0301acute \u0302hat \u0303tilde \u0304bar \u0306breve \u0307dot \u0308ddot"
    " \u030amathring \u030ccheck \u20d7vec"
)
FUNCTIONS_WITH_LIMITS = frozenset("lim liminf limsup max min sup inf det gcd Pr argmax argmin".split())
FUNCTION_NAMES = FUNCTIONS_WITH_LIMITS | frozenset(
    "sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan exp log ln lg arg deg dim hom ker".split()
)

# Keyed by words in the Unicode names of styled letters, the most specific first.
_ALPHABET_COMMANDS = {
    "DOUBLE-STRUCK": r"\mathbb", "SCRIPT": r"\mathcal", "FRAKTUR": r"\mathfrak", "BLACK-LETTER": r"\mathfrak",
    "SANS-SERIF": r"\mathsf", "MONOSPACE": r"\mathtt", "BOLD ITALIC": r"\boldsymbol", "BOLD": r"\mathbf",
}  # fmt: skip
_TEXT_ESCAPES = str.maketrans(
    {"\\": r"\textbackslash ", "^": r"\textasciicircum ", "~": r"\textasciitilde ", "$": r"\textdollar "}
    | {character: "\\" + character for character in "{}#%&_"}
)


@lru_cache(maxsize=8192)
def convert_glyph_to_latex(glyph: str, font: Font) -> str:
    """Return the math-mode LaTeX for one `glyph` in `font`. The glyph may be a letter with an accent."""
    if glyph in _LATEX_BY_CHARACTER:
        return (
            rf"\boldsymbol{{{_LATEX_BY_CHARACTER[glyph]}}}"
            if font.bold and glyph in _LETTER_COMMANDS
            else _LATEX_BY_CHARACTER[glyph]
        )
    if glyph.isascii():
        alphabet = (
            get_alphabet_command(font)
            if glyph.isalpha() or (glyph.isdigit() and (font.bold or font.alphabet_command == r"\mathbb"))
            else ""
        )
        return f"{alphabet}{{{glyph}}}" if alphabet else glyph
    letter, *combining_marks = list(unicodedata.normalize("NFD", glyph))
    if combining_marks and all(mark in ACCENT_COMMANDS for mark in combining_marks):
        return f"{ACCENT_COMMANDS[combining_marks[0]]}{{{convert_glyph_to_latex(letter, font)}}}"
    if combining_marks == [NEGATION] and letter in _LATEX_BY_CHARACTER:
        return r"\not" + _LATEX_BY_CHARACTER[letter]
    if len(glyph) == 1 and unicodedata.decomposition(glyph).startswith("<font>"):
        name = unicodedata.name(glyph)
        base_character = chr(int(unicodedata.decomposition(glyph).split()[1], 16))
        alphabet = next((command for word, command in _ALPHABET_COMMANDS.items() if word in name), "")
        tex = _LATEX_BY_CHARACTER.get(base_character, base_character)
        return f"{alphabet}{{{tex}}}" if alphabet else tex
    return (
        glyph if len(glyph) == 1 and unicodedata.category(glyph) in ("Sm", "So", "Ps", "Pe") else to_text_command(glyph)
    )


def get_alphabet_command(font: Font) -> str:
    r"""Return the LaTeX command for letters in `font`, such as `\mathbf`, or an empty string for math italic."""
    if font.alphabet_command:
        return font.alphabet_command
    if font.bold:
        return r"\boldsymbol" if font.italic else r"\mathbf"
    return r"\mathtt" if font.mono else "" if font.italic else r"\mathrm"


def to_text_command(text: str) -> str:
    r"""Escape `text` and wrap it in `\text{}`, replacing characters that KaTeX cannot render with "?"."""
    # KaTeX rejects combining marks without a base, and private-use characters have no meaning.
    sanitized = "".join(
        character if character == " " or unicodedata.category(character)[0] not in "MCZ" else "?" for character in text
    )
    return rf"\text{{{sanitized.translate(_TEXT_ESCAPES)}}}"
