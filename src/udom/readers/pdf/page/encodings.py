"""Code-to-character tables for TeX's fonts, whose glyphs often have no Unicode mapping in a PDF."""

REPLACEMENT_CHARACTER = "\ufffd"
# Placeholders for glyphs that are parts of symbols and have no Unicode character.
NEGATION = "\u0338"
MAPSTO_BAR = "\u22a6"
ARROW_HOOK = "\u02d3"
BRACE_TIP = "\u23de"


def _build_encoding(**rows: str) -> dict[int, str]:
    """Build a code-to-character table from strings that list the characters of consecutive codes.

    Each keyword is `x` followed by the first code in hexadecimal. A space marks an unused code.
    """
    return {
        int(first_code[1:], 16) + offset: character
        for first_code, row in rows.items()
        for offset, character in enumerate(row)
        if character != " "
    }


OT1_TEXT = _build_encoding(x00="ΓΔΘΛΞΠΣΥΦΨΩﬀﬁﬂﬃﬄıȷ`´ˇ˘¯˚¸ßæœøÆŒØ", x22="”", x5c="“", x5e="ˆ˙", x7b="–—˝˜¨")
T1_TEXT = _build_encoding(x00="`´ˆ˜¨˝˚ˇ˘¯˙¸˛‚‹›“”„«»–—", x19="ıȷﬀﬁﬂﬃﬄ", x88="•", xff="ß")
MATH_ITALIC = _build_encoding(
    x00="ΓΔΘΛΞΠΣΥΦΨΩαβγδϵζηθικλμνξπρστυϕχψωεϑϖϱςφ↼↽⇀⇁" + ARROW_HOOK + ARROW_HOOK + "▹◃",
    x3a=".,</>⋆∂",
    x5b="♭♮♯⌣⌢ℓ",
    x7b="ıȷ℘⃗⁀",
)
MATH_SYMBOLS = _build_encoding(
    x00="−·×∗÷⋄±∓⊕⊖⊗⊘⊙◯∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻←→↑↓↔↗↘≃⇐⇒⇑⇓⇔↖↙∝′∞∈∋△▽" + NEGATION + MAPSTO_BAR + "∀∃¬∅ℜℑ⊤⊥ℵ",
    x5b="∪∩⊎∧∨⊢⊣⌊⌋⌈⌉{}⟨⟩|‖↕⇕∖≀√⨿∇∫⊔⊓⊑⊒§†‡¶♣♢♡♠",
    xa4="˙¨",  # The newtx and newpx fonts add this code and the following ones.
    xae="\u20d7",
    xb8="+()[]",
)
MATH_EXTENSION = _build_encoding(
    x00="()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩/\\/\\",
    x30="⎛⎞⎡⎤⎣⎦⎢⎥⎧⎫⎩⎭⎨⎬⎪|⎝⎠⎜⎟⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}√√√√√√√‖↑↓" + BRACE_TIP * 4 + "⇑⇓",
    xa9="⎛⎞⎝⎠⎜⎟",
    xaf="∫",
    xb9="∫",
    xc7="⨀⨀⨁⨁⨂⨂∑∏∐⋃⋂⨄⋀⋁∑∏∐⋃⋂⨄⋀⋁⨆⨆",
)
AMS_A = _build_encoding(
    x00="⊡⊞⊠□■⋅◊⧫↻↺⇌⇋⊟⊩⊪⊨↠↞⇇⇉⇈⇊↾⇂↿⇃↣↢⇆⇄↰↱⇝↭↫↬≗≿≳⪆⊸∴∵≑≜≾≲⪅⪕⪖⋞⋟≼≦⩽≶‵−≓≒≽≧⩾≷⊏⊐⊳⊲⊵⊴★≬▼▶◀→←△▲▽≖⋚⋛⪋⪌¥⇛⇚✓⊻⊼⩞∠∡∢∝⌣⌢⋐⋑⋓⋒⋏⋎⋋⋌⫅⫆≏≎⋘⋙⌜⌝®Ⓢ⋔∔∽⋍⌞⌟✠∁⊺⊚⊛⊝"
)
AMS_B = _build_encoding(
    x02="≰≱≮≯⊀⊁≨≩",
    x1c="≁≇",
    x20="⊊⊋",
    x28="⊊⊋⊈⊉∦∤∤∦⊬⊮⊭⊯⋭⋬⋪⋫↚↛⇍⇏⇎↮⋇∅∄",
    x5b="ˆˆ˜˜",
    x66="℧ð≂ℶℷℸ⋖⋗⋉⋊∣∥∖∼≈≊⪸⪷↶↷ϝϰkℏℏ϶",
)
TX_SYMBOLS_C = _build_encoding(x07="○●∥", x11="≐", x1b="≅", x2c="≠≭≢≁≇⊄⊅", x3b="≄∉∌", x42="≔≕")
TX_EXTENSION_A = _build_encoding(x02="⨆⨆", x08="∯∯", x10="∏∏⟦⟧⟦⟧⟦⟧⟦⟧", x21="∬∬∭∭")
ST_MARY = _build_encoding(x4a="⟦⟧", x71="⟦⟧⟦⟧⟦⟧⟦⟧")
ESINT_INTEGRALS = _build_encoding(x01="∫∫∬∬∭∭", x0b="∮∮∯∯")

# The older release of esint names its integrals after the accents that have the same codes in text fonts.
ESINT_CORRECTIONS = {ord(T1_TEXT[code]): integral for code, integral in ESINT_INTEGRALS.items()}

# Replacements for Adobe's private-use delimiter pieces, homoglyphs from glyph names, ligatures and invisible
# characters.
NORMALIZATION_TABLE = {
    **_build_encoding(xf8e6="|", xf8eb="⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪⎮⎞⎟⎠⎤⎥⎦⎫⎬⎭", xf0b7="•", xf0a7="•", xf6be="ȷ", x2215="/"),
    **{
        ord(a): b for a, b in zip("\u2126\u2206\xb5\u2329\u232a\u3008\u3009\u2010\u2011\xad", "ΩΔμ⟨⟩⟨⟩---", strict=True)
    },
    **dict(zip(range(0xFB00, 0xFB07), ["ff", "fi", "fl", "ffi", "ffl", "st", "st"], strict=True)),
    **dict.fromkeys([*range(0xFE00, 0xFE10), 0x200B, 0x200C, 0x200D, 0x2060, 0x2061, 0x2062, 0xFEFF], ""),
}

# Maps each standalone accent glyph to its combining character.
COMBINING_BY_ACCENT = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛ˉ\u20d7\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030c",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328\u0304"
        "\u20d7\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030c",
        strict=True,
    )
)


STIX_CALLIGRAPHY = _build_encoding(xe22d="ABCDEFGHIJKLMNOPQRSTUVWXYZ")
# Adobe's Symbol font, which word processors map to private-use code points.
ADOBE_SYMBOL = _build_encoding(
    xf022="∀#∃%&∋()∗+,−./0123456789:;<=>?≅ABXΔEΦΓHIϑKΛMNOΠΘPΣTYςΩΞΨZ[∴]⊥_ αβχδεϕγηιφκλμνoπθρστυϖωξψζ{|}∼",
    xf0a2="′≤/∞f♣♢♡♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…",
    xf0c0="ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨   ∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫   ⎞⎟⎠⎤⎥⎦⎫⎬⎭",
)
