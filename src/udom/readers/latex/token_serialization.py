"""Serialization of a formula's tokens to TeX source."""

from udom.readers.latex.tex.tokens import ACTIVE_PREFIX, is_control_word

_ESCAPE_CODES_TO_TEX = str.maketrans(
    dict(
        zip("\x0e\x0f\x10\x11\x12\x13\x14\x15\x16%", [r"\backslash ", *r"\{ \} \$ \& \# ^ _ ~ \%".split()], strict=True)
    )
    | {ACTIVE_PREFIX: ""}
)
_UNSPACED_CHARACTERS = frozenset("{}^_[]()|',.* &")  # need no space after a command


def serialize_tokens(tokens: list[str]) -> str:
    """Serialize `tokens` to TeX source with conventional spacing."""
    parts: list[str] = []
    previous, is_spaced = "{", False
    for token in tokens:
        if is_control_word(previous) and (token[0].isalpha() or (is_spaced and token[0] not in _UNSPACED_CHARACTERS)):
            parts.append(" ")
        is_spaced = previous[-1] == " " or (is_spaced and is_control_word(previous))
        parts.append(previous := token)
    latex = "".join(parts)
    return (
        latex if latex.isprintable() and "%" not in latex else latex.replace("\\%", "%").translate(_ESCAPE_CODES_TO_TEX)
    )
