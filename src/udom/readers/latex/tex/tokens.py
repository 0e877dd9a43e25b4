"""The token representation, and functions on token lists.

A token is a string: a command with its backslash, a special character, a parameter such as `#1`, one space, a square
bracket, or a run of ordinary text that does not start with a space. The empty string marks the end of the input.
"""

import re
from collections.abc import Iterable, Sequence

Token = str
Tokens = list[Token]

PAR = "\\par"
ACTIVE_PREFIX = "\x01"  # prefixes a character that the paper has made active

# A special character that is meant literally is encoded as a control code, which no decoded source contains.
_SPECIAL_CHARACTERS, _ESCAPE_CODES = "\\{}$&#^_~", "\x0e\x0f\x10\x11\x12\x13\x14\x15\x16"
ESCAPE_SPECIALS = str.maketrans(_SPECIAL_CHARACTERS, _ESCAPE_CODES)
UNESCAPE_SPECIALS = str.maketrans(_ESCAPE_CODES, _SPECIAL_CHARACTERS, ACTIVE_PREFIX)
_NON_TEXT_CHARACTERS = frozenset("\\{}$&#^_~[]" + ACTIVE_PREFIX)
_SPACE_OR_WORD = re.compile(r" |[^ ]+")


def is_text_token(token: Token) -> bool:
    """Return whether `token` is ordinary text rather than a command, a special character or a bracket."""
    return token[0] not in _NON_TEXT_CHARACTERS


def is_control_word(token: Token) -> bool:
    """Return whether `token` is a command whose name a following letter would extend."""
    return token[0] == "\\" and (token[-1].isalpha() or token[-1] == "@")


def to_literal_tokens(text: str) -> Tokens:
    """Return tokens that output `text` verbatim, with its special characters escaped."""
    return _SPACE_OR_WORD.findall(text.translate(ESCAPE_SPECIALS))


def to_tex_source(tokens: Iterable[Token]) -> str:
    """Serialize `tokens` to TeX source that tokenizes back to the same tokens."""
    return "".join(token + " " if is_control_word(token) else token for token in tokens).translate(UNESCAPE_SPECIALS)


def to_string(tokens: Iterable[Token]) -> str:
    """Join `tokens`, without expanding them, into a stripped string for use as a name, key or path."""
    return "".join(tokens).translate(UNESCAPE_SPECIALS).strip()


def wrap_in_braces(tokens: Iterable[Token]) -> Tokens:
    return ["{", *tokens, "}"]


def split_text_runs(tokens: Iterable[Token]) -> Tokens:
    """Return `tokens` with each text run split into single characters."""
    return [piece for token in tokens for piece in (token if is_text_token(token) else (token,))]


def merge_text_runs(tokens: Iterable[Token]) -> Tokens:
    """Return `tokens` with adjacent text runs merged."""
    merged: Tokens = []
    for token in tokens:
        if merged and is_text_token(token) and merged[-1] != " " and is_text_token(merged[-1]):
            merged[-1] += token
        else:
            merged.append(token)
    return merged


def trim_tokens(tokens: Sequence[Token]) -> Tokens:
    r"""Return `tokens` without leading and trailing spaces and `\par` tokens."""
    nonblank_indexes = [index for index, token in enumerate(tokens) if token not in (" ", PAR)]
    if not nonblank_indexes:
        return []
    *body, last = tokens[nonblank_indexes[0] : nonblank_indexes[-1] + 1]
    return [*body, last.rstrip(" ") if is_text_token(last) else last]


def strip_outer_braces(tokens: Tokens) -> Tokens:
    """Remove the enclosing braces if `tokens` is a single group."""
    if not tokens or tokens[0] != "{" or tokens[-1] != "}":
        return tokens
    depth = 0
    for token in tokens[:-1]:
        depth += (token == "{") - (token == "}")
        if depth == 0:
            return tokens
    return tokens[1:-1]


def split_tokens(tokens: Iterable[Token], separator: str) -> list[Tokens]:
    """Split `tokens` at each `separator` outside braces, and trim the parts."""
    parts: list[Tokens] = [[]]
    depth = 0
    for token in tokens:
        depth += (token == "{") - (token == "}")
        if depth == 0 and token == separator:
            parts.append([])
        elif depth == 0 and separator in token and is_text_token(token):
            first, *others = token.split(separator)
            parts[-1] += _SPACE_OR_WORD.findall(first)
            parts += map(_SPACE_OR_WORD.findall, others)
        else:
            parts[-1].append(token)
    return [merge_text_runs(trim_tokens(part)) for part in parts]


def parse_options(tokens: Tokens | None) -> dict[str, Tokens]:
    """Parse a comma-separated `key=value` list. A key without a value maps to an empty list."""
    parsed = {}
    for part in split_tokens(tokens or [], ","):
        key, *values = split_tokens(part, "=")
        if key:
            parsed[to_string(key)] = strip_outer_braces([token for value in values for token in ("=", *value)][1:])
    return parsed


def split_comma_list(text: str) -> list[str]:
    """Split `text` at commas into stripped, non-empty items."""
    return [name for part in text.split(",") if (name := part.strip())]
