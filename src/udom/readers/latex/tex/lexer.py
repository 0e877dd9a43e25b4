"""The tokenizer. It reads one token at a time, so that category codes can change between tokens."""

import re
from dataclasses import dataclass
from functools import lru_cache

from udom.readers.latex.tex.tokens import ACTIVE_PREFIX, ESCAPE_SPECIALS, PAR, Token

LETTER, OTHER, ACTIVE_CODE, COMMENT, IGNORED = 11, 12, 13, 14, 9
_DEFAULT_CATCODES = {
    "\\": 0,
    "{": 1,
    "}": 2,
    "$": 3,
    "&": 4,
    "#": 6,
    "^": 7,
    "_": 8,
    " ": 10,
    "~": ACTIVE_CODE,
    "%": COMMENT,
}
# Catcode changes to these are ignored. They come from verbatim macros that this reader does not run, and would make the
# rest of the source unreadable.
_FIXED_CATCODE_CHARACTERS = frozenset("\\{} \t\n[]")
# Group indexes of the token pattern. Groups 1 to 3 match a token that needs no conversion.
_SPACE_GROUP, _PAR_GROUP, _ACTIVE_GROUP, _ESCAPED_GROUP = 4, 5, 6, 7


@dataclass(frozen=True)
class Catcodes:
    """An immutable category code table, stored as the differences from the default codes."""

    overrides: frozenset[tuple[str, int]] = frozenset()

    def get_code(self, character: str) -> int:
        return dict(self.overrides).get(character, _get_default_catcode(character))

    def with_code(self, character: str, code: int) -> Catcodes:
        """Return a copy in which `character` has category `code`, or `self` if its category is fixed."""
        if character in _FIXED_CATCODE_CHARACTERS or not character.isprintable() or character.isalnum():
            return self
        others = {pair for pair in self.overrides if pair[0] != character}
        return Catcodes(frozenset(others if code == _get_default_catcode(character) else {*others, (character, code)}))


def _get_default_catcode(character: str) -> int:
    return _DEFAULT_CATCODES.get(character, LETTER if character.isalpha() else OTHER)


@lru_cache(64)
def compile_token_pattern(catcodes: Catcodes) -> re.Pattern[str]:
    """Compile the regular expression that matches one token under `catcodes`."""

    def get_characters(*codes: int) -> str:
        return "".join(sorted(character for character, code in catcodes.overrides if code in codes))

    def to_character_class(characters: str) -> str:
        return f"[{re.escape(characters)}]" if characters else "(?!)"

    ordinary = get_characters(LETTER, OTHER)
    special = "".join(character for character in "{}$&#^_~" if character not in ordinary + get_characters(ACTIVE_CODE))
    escaped = "".join(character for character in ordinary if character in "$&#^_~")
    comment = get_characters(COMMENT) + ("" if "%" in ordinary else "%")
    text_terminators = re.escape("\\[]\n" + special + escaped + comment + get_characters(ACTIVE_CODE, IGNORED))
    line_end = r"(?:\n[ \t]*+(?!\n))?"
    return re.compile(
        rf"([^{text_terminators} \t][^{text_terminators}]*+)"
        rf"|(\\[a-zA-Z{re.escape(get_characters(LETTER))}]++)[ \t]*+{line_end}"
        rf"|({'#[1-9]|' if '#' in special else ''}{to_character_class(special + '[]')}|\\\^\^[A-Z]|\\[^\n])"
        r"|([ \t]*+\n[ \t]*+(?!\n)|[ \t]++(?!\n)|\\(?=\n|\Z))"
        r"|((?:[ \t]*+\n)++[ \t]*+)"
        rf"|({to_character_class(get_characters(ACTIVE_CODE))})|({to_character_class(escaped)})"
        rf"|{to_character_class(comment)}[^\n]*+{line_end}|."
    )


class Lexer:
    """A read position in the text of one file."""

    def __init__(self, text: str, name: str = "") -> None:
        self.text = text
        self.name = name
        self.position = 0

    def read_token(self, token_pattern: re.Pattern[str]) -> Token:
        """Return the next token, skipping comments, or "" at the end of the text."""
        while match := token_pattern.match(self.text, self.position):
            self.position = match.end()
            group_index = match.lastindex
            if group_index is None:
                continue
            if group_index < _SPACE_GROUP:
                return match[group_index]
            if group_index == _SPACE_GROUP:
                return "\\ " if match[group_index] == "\\" else " "
            if group_index == _PAR_GROUP:
                return PAR
            return (
                ACTIVE_PREFIX + match[group_index]
                if group_index == _ACTIVE_GROUP
                else match[_ESCAPED_GROUP].translate(ESCAPE_SPECIALS)
            )
        return ""

    def consume_match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Consume the raw characters that `pattern` matches at the current position, and return the match."""
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def read_until(self, terminator: re.Pattern[str]) -> str:
        """Consume and return the raw characters before `terminator`, or all the rest if it does not occur."""
        match = terminator.search(self.text, self.position)
        start, self.position = self.position, match.start() if match else len(self.text)
        return self.text[start : self.position]


def tokenize(text: str) -> list[Token]:
    """Tokenize the TeX source `text`, treating `@` as a letter."""
    lexer, token_pattern = Lexer(text), compile_token_pattern(INTERNAL_CATCODES)
    return list(iter(lambda: lexer.read_token(token_pattern), ""))


INTERNAL_CATCODES = Catcodes().with_code("@", LETTER)
