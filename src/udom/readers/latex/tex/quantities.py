"""Scanning of TeX integers, dimensions, glue and registers. Dimensions are in scaled points."""

import re
from collections.abc import Callable

from udom.readers.latex.tex.expander import Expander
from udom.readers.latex.tex.meanings import Register, RegisterKind
from udom.readers.latex.tex.tokens import Token, Tokens, is_text_token, to_literal_tokens, to_string

SP_PER_POINT = 65536
MAX_INTEGER = 2**31 - 1
_POINTS_PER_UNIT = {
    "pt": 1, "pc": 12, "in": 72.27, "bp": 1.00375, "cm": 28.4528, "mm": 2.84528, "dd": 1.07, "cc": 12.84,
    "sp": 1 / SP_PER_POINT, "em": 10, "ex": 4.3, "mu": 10 / 18, "px": 1.00375,
}  # fmt: skip
_UNIT = re.compile(r"(?i)(?:true *)?(fil+|" + "|".join(_POINTS_PER_UNIT) + ") ?")
_DIGITS_BY_RADIX = {10: re.compile(r"[0-9]{1,12}"), 8: re.compile("[0-7]{1,12}"), 16: re.compile("[0-9A-F]{1,12}")}
_RADIX_BY_PREFIX = {"'": 8, '"': 16}
_DECIMAL = re.compile(r"[0-9.,]{1,24}")
_EXPRESSION_KINDS = {"\\numexpr": "count", "\\dimexpr": "dimen", "\\glueexpr": "dimen"}
_BRANCH_ENDS = ("\\else", "\\fi", "\\or")
_MAX_KEYWORD_LENGTH = 7  # "true cm"


def clamp_integer(value: float) -> int:
    """Truncate `value` to an integer within TeX's range."""
    return max(-MAX_INTEGER, min(MAX_INTEGER, int(value)))


class QuantityScanner(Expander):
    """An expander that also reads numeric quantities and register assignments."""

    def _read_unexpandable(self) -> Token:
        """Return the next unexpandable token. As in TeX, the end of a conditional branch counts as one."""
        while self.resolve_token(token := self.read_token()) not in _BRANCH_ENDS and self.expand_token(token):
            pass
        return token

    def _read_nonblank_unexpandable(self) -> Token:
        while (token := self._read_unexpandable()) == " ":
            pass
        return token

    def _read_digits(self, pattern: re.Pattern[str]) -> str:
        """Read the characters that match `pattern`, which may span several tokens."""
        text = ""
        while (
            (token := self._read_unexpandable())
            and (match := pattern.match(token))
            and len(text) < len(str(MAX_INTEGER))
        ):
            text += match[0]
            if match.end() < len(token):
                self.unread_text(token[match.end() :])
                return text
        self.unread_token(token)
        return text

    def _skip_optional_space(self) -> None:
        if (token := self.read_token()) != " ":
            self.unread_token(token)

    def _match_keyword(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Consume and return a match of `pattern`, which may span several tokens, or return None."""
        token, text = self._read_nonblank_unexpandable(), ""
        while token and is_text_token(token):
            text += token
            token = (
                ""
                if len(text) >= _MAX_KEYWORD_LENGTH or not (self.pending and is_text_token(self.peek_token()))
                else self.read_token()
            )
        self.unread_token(token)
        match = pattern.match(text)
        self.unread_text(text[match.end() :] if match else text)
        return match

    def accept_keyword(self, *words: str) -> str | None:
        """Consume and return whichever of `words` comes next, or return None."""
        match = self._match_keyword(re.compile("|".join(map(re.escape, words))))
        return match[0] if match else None

    def skip_equals(self) -> None:
        self.accept_keyword("=")

    def _read_sign(self) -> int:
        sign = 1
        while (token := self._read_nonblank_unexpandable())[:1] in ("+", "-"):
            sign *= -1 if self.split_first_character(token) == "-" else 1
        self.unread_token(token)
        return sign

    def read_register_key(self, register: Register) -> str:
        """Return the storage key of `register`, reading its index from the input if it takes one."""
        return f"{register.key}{self.read_integer()}" if register.is_indexed else register.key

    def _read_internal_quantity(self) -> tuple[str, int] | None:
        """Read a register or an expression and return its kind and value, or None if neither is next."""
        token = self._read_nonblank_unexpandable()
        meaning, name = self.meanings.get(token), self.resolve_token(token)
        if isinstance(meaning, Register):
            return meaning.kind, self.numeric_registers.get(self.read_register_key(meaning), 0)
        if name == "\\catcode":
            return "count", self.catcodes.get_code(self.read_character_code())
        if name in _EXPRESSION_KINDS:
            value = self.read_expression(self.read_integer if name == "\\numexpr" else self.read_glue)
            self.accept_token("\\relax")
            return _EXPRESSION_KINDS[name], value
        if meaning is None and token[:1] == "\\":  # a register of a package that was not loaded
            return "dimen", 0
        self.unread_token(token)
        return None

    def read_integer(self) -> int:
        sign = self._read_sign()
        if internal := self._read_internal_quantity():
            return sign * internal[1]
        if self.accept_token("`"):
            value = ord(to_string([self.read_single_token()])[-1:] or " ")
        else:
            radix = next((radix for prefix, radix in _RADIX_BY_PREFIX.items() if self.accept_token(prefix)), 10)
            value = int(self._read_digits(_DIGITS_BY_RADIX[radix]) or "0", radix)
        self._skip_optional_space()
        return clamp_integer(sign * value)

    def read_character_code(self) -> str:
        """Read an integer and return the character with that code, or a space if it is out of range."""
        code = self.read_integer()
        return chr(code) if 0 <= code < 0xD800 else " "

    def read_dimension(self) -> int:
        """Read a dimension and return it in scaled points."""
        sign = self._read_sign()
        if internal := self._read_internal_quantity():
            if internal[0] == "dimen":
                return sign * internal[1]
            factor = float(internal[1])
        elif digits := self._read_digits(_DECIMAL):
            integer_part, fraction, *_ = f"{digits}.".replace(",", ".").split(".")
            factor = float(f"0{integer_part}.{fraction}0")
        else:
            return 0
        if internal := self._read_internal_quantity():
            return clamp_integer(sign * factor * internal[1])
        unit = self._match_keyword(_UNIT)
        return clamp_integer(sign * factor * SP_PER_POINT * _POINTS_PER_UNIT.get(unit[1].lower(), 0)) if unit else 0

    def read_glue(self) -> int:
        """Read a glue specification and return its natural size in scaled points."""
        value = self.read_dimension()
        for word in ("plus", "minus"):
            if self.accept_keyword(word):
                self.read_dimension()
        return value

    def read_expression(self, read_operand: Callable[[], int]) -> int:
        """Read and evaluate an arithmetic expression whose operands `read_operand` reads."""

        def read_factor(read_value: Callable[[], int]) -> int:
            if not self.accept_keyword("("):
                return read_value()
            value = self.read_expression(read_value)
            self.accept_keyword(")")
            return value

        def read_term() -> int:
            value = read_factor(read_operand)
            while operator := self.accept_keyword("*", "/"):
                other = read_factor(self.read_integer)
                value = clamp_integer(value * other if operator == "*" else (2 * value + other) // (2 * other or 1))
            return value

        total = read_term()
        while operator := self.accept_keyword("+", "-"):
            total += read_term() if operator == "+" else -read_term()
        return clamp_integer(total)

    def evaluate_quantity(self, tokens: Tokens, kind: RegisterKind = "count") -> int:
        """Evaluate `tokens` as an integer expression, or as a dimension if `kind` is not "count"."""
        with self.isolate_input(tokens):
            return self.read_expression(self.read_integer if kind == "count" else self.read_glue)

    def read_the_value(self) -> Tokens:
        token = self._read_nonblank_unexpandable()
        meaning = self.meanings.get(token)
        if isinstance(meaning, Register) and meaning.kind == "toks":
            return self.token_registers.get(self.read_register_key(meaning), [])
        self.unread_token(token)
        kind, value = self._read_internal_quantity() or ("count", 0)
        return to_literal_tokens(str(value) if kind == "count" else f"{round(value / SP_PER_POINT, 5)}pt")

    def assign_register(self, register: Register) -> None:
        """Read an optional equals sign and a value, and store the value in `register`."""
        key = self.read_register_key(register)
        self.skip_equals()
        if register.kind == "toks":
            self.unread_token(self._read_nonblank_unexpandable())
            tokens = self.read_optional_group()
            self.store_value(self.token_registers, key, self.read_the_value() if tokens is None else tokens)
        else:
            self.store_value(
                self.numeric_registers, key, self.read_integer() if register.kind == "count" else self.read_glue()
            )

    def skip_arguments(self, signature: str) -> None:
        """Consume one argument for each letter of `signature`. `_ARGUMENT_READERS` defines the letters."""
        for letter in signature:
            _ARGUMENT_READERS[letter](self)


_ARGUMENT_READERS: dict[str, Callable[[QuantityScanner], object]] = {
    "s": QuantityScanner.accept_star,
    "o": QuantityScanner.read_optional,
    "m": QuantityScanner.read_argument,
    "b": QuantityScanner.read_optional_group,
    "p": lambda scanner: scanner.read_optional("(", ")"),
    "=": QuantityScanner.skip_equals,
    "n": QuantityScanner.read_integer,
    "d": QuantityScanner.read_dimension,
    "g": QuantityScanner.read_glue,
}
