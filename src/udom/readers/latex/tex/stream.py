"""The token input: a pushback buffer over a stack of files, with methods that read arguments."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from udom.model import DiagnosticCode
from udom.readers.latex.tex.lexer import Catcodes, Lexer, compile_token_pattern
from udom.readers.latex.tex.tokens import PAR, Token, Tokens, is_text_token, merge_text_runs, strip_outer_braces

BASE_WORK_LIMIT = 1_000_000  # tokens; a long, macro-heavy paper uses a third of this
WORK_PER_CHARACTER = 10
CHARACTERS_PER_TOKEN = 4  # estimates the work of reading a file from its length
SEARCHED_CHARACTERS_PER_WORK_UNIT = 100  # searching raw text is much cheaper than tokenizing it
OVER_LIMIT_ARGUMENT_TOKENS = 200  # maximum argument length once the work limit is reached
_PUSH_LIMIT_FACTOR = 4  # times the work limit; stops a handler that redefinitions make recursive
_EMPTY_LEXER = Lexer("")


class TokenStream:
    """A source of unexpanded tokens that tracks the work done and the diagnostics reported."""

    def __init__(self) -> None:
        self.pending: Tokens = []  # a stack: the next token is the last item
        self.lexer = _EMPTY_LEXER
        self.suspended_inputs: list[tuple[Lexer, Tokens]] = []
        self.catcodes = Catcodes()
        self.syntax = compile_token_pattern(self.catcodes)
        self.input_version = 0  # incremented whenever new input is read
        self.work = 0  # number of tokens processed more than once
        self.work_limit = BASE_WORK_LIMIT
        self.diagnostic_counts: Counter[tuple[DiagnosticCode, str]] = Counter()

    def report_diagnostic(self, code: DiagnosticCode, message: str) -> None:
        self.diagnostic_counts[code, message] += 1

    def read_token(self) -> Token:
        """Consume and return the next token, or "" at the end of the input."""
        if self.pending:
            return self.pending.pop()
        self.input_version += 1
        while not (token := self.lexer.read_token(self.syntax)) and self.suspended_inputs:
            self.lexer, self.pending = self.suspended_inputs.pop()
            if self.pending:
                return self.pending.pop()
        return token

    def push_tokens(self, tokens: Sequence[Token]) -> None:
        """Insert `tokens` at the front of the input and count them as work.

        Far past the work limit, the tokens are dropped.
        """
        self.work += len(tokens)
        if self.work < _PUSH_LIMIT_FACTOR * self.work_limit:
            self.pending.extend(reversed(tokens))

    def unread_token(self, token: Token) -> None:
        if token:
            self.pending.append(token)

    def unread_text(self, text: str) -> None:
        """Push back `text`, the unconsumed end of a text run."""
        self.unread_token(text.lstrip(" \t"))
        if text[:1] in (" ", "\t"):
            self.pending.append(" ")

    def push_input(self, lexer: Lexer) -> None:
        """Read from `lexer` until it ends, then resume the current input."""
        self.suspended_inputs.append((self.lexer, self.pending))
        self.lexer, self.pending = lexer, []

    @contextmanager
    def isolate_input(self, content: Sequence[Token] | Lexer) -> Iterator[None]:
        """Make `content` the entire input within the context, so that nothing in it can read past its end."""
        outer = self.lexer, self.pending, self.suspended_inputs
        self.lexer, self.pending = (content, []) if isinstance(content, Lexer) else (_EMPTY_LEXER, [*reversed(content)])
        self.suspended_inputs = []
        self.input_version += 1
        self.work += len(self.pending) + 1
        try:
            yield
        finally:
            self.lexer, self.pending, self.suspended_inputs = outer
            self.input_version += 1

    def split_first_character(self, token: Token) -> Token:
        """Return the first character of a text run and push back the rest; return other tokens unchanged.

        This is the unit that TeX treats as one token.
        """
        if len(token) > 1 and is_text_token(token):
            self.unread_text(token[1:])
            return token[0]
        return token

    def read_single_token(self) -> Token:
        """Read one token in TeX's sense: of a text run, only its first character."""
        return self.split_first_character(self.read_token())

    def read_nonblank_token(self) -> Token:
        while (token := self.read_token()) == " ":
            pass
        return token

    def peek_token(self) -> Token:
        self.unread_token(token := self.read_token())
        return token

    def skip_spaces(self) -> None:
        self.unread_token(self.read_nonblank_token())

    def accept_token(self, expected: Token, *, skip_spaces: bool = True) -> bool:
        """Consume `expected` if it is next, after spaces if `skip_spaces`, and return whether it was.

        Otherwise nothing is consumed.
        """
        token = self.read_token()
        if had_space := skip_spaces and token == " ":
            token = self.read_nonblank_token()
        if token == expected or (token[:1] == expected and is_text_token(token) and self.split_first_character(token)):
            return True
        self.unread_token(token)
        if had_space:
            self.pending.append(" ")
        return False

    def accept_star(self) -> bool:
        return self.accept_token("*")

    def _get_file_position(self) -> tuple[Lexer, int] | None:
        """Return the current lexer and its offset, or None if pushed-back tokens come first."""
        return None if self.pending else (self.lexer, self.lexer.position)

    def _rewind_input(self, tokens: Tokens, position: tuple[Lexer, int] | None) -> None:
        """Push back `tokens`, read since `position`.

        The lexer is rewound instead if possible, since some of the characters may be verbatim text.
        """
        if position and position[0] is self.lexer:
            self.work += len(tokens)
            self.lexer.position = position[1]
            self.pending.clear()
        else:
            self.push_tokens(merge_text_runs(tokens))

    def _get_argument_token_limit_range(self) -> range:
        """Return a range that bounds the tokens in one argument; it is short once the work limit is reached."""
        return range(sys.maxsize if self.work < self.work_limit else OVER_LIMIT_ARGUMENT_TOKENS)

    def read_group(self) -> Tokens:
        r"""Read the content of a group whose opening brace has been consumed.

        An unclosed group ends at the next `\par`, `\begin` or `\end`.
        """
        tokens: Tokens = []
        depth, position = 1, self._get_file_position()
        for _ in self._get_argument_token_limit_range():
            if not (token := self.read_token()):
                break
            if token == "{":
                depth += 1
            elif token == "}" and not (depth := depth - 1):
                return tokens
            tokens.append(token)
        self.report_diagnostic("malformed", "A brace is never closed.")
        self._rewind_input(tokens, position)
        tokens = []
        while (token := self.read_token()) not in (PAR, "\\begin", "\\end", ""):
            tokens.append(token)
        self.unread_token(token)
        return tokens

    def read_argument(self) -> Tokens:
        """Read a mandatory argument: the content of a group, or a single token."""
        token = self.read_nonblank_token()
        if token == "{":
            return self.read_group()
        if token in ("}", ""):
            self.unread_token(token)
            return []
        return [self.split_first_character(token)]

    def read_optional_group(self) -> Tokens | None:
        return self.read_group() if self.accept_token("{") else None

    def read_optional(self, opener: Token = "[", closer: Token = "]", *, skip_spaces: bool = True) -> Tokens | None:
        """Read an optional argument between `opener` and `closer`, or return None if there is none."""
        if not self.accept_token(opener, skip_spaces=skip_spaces):
            return None
        tokens = self.read_delimited([closer], None if opener == "[" else opener)
        if tokens is None:
            self.unread_token(opener)
        return tokens

    def read_delimited(self, delimiter: Tokens, opener: Token | None = None) -> Tokens | None:
        """Read the tokens up to `delimiter`, or consume nothing and return None if it does not occur.

        `delimiter` consists of single tokens. Each `opener` requires one more `delimiter`.
        """
        tokens: Tokens = []
        delimiter_length, last = len(delimiter), delimiter[-1]
        by_character = any(map(is_text_token, delimiter))
        depth, opener_depth, position = 0, 0, self._get_file_position()
        for _ in self._get_argument_token_limit_range():
            if not (token := self.read_single_token() if by_character and not depth else self.read_token()):
                break
            tokens.append(token)
            if not depth and token == last and tokens[-delimiter_length:] == delimiter:
                if not opener_depth:
                    return strip_outer_braces(
                        merge_text_runs(tokens[:-delimiter_length]) if by_character else tokens[:-delimiter_length]
                    )
                opener_depth -= 1
            elif token == "{":
                depth += 1
            elif token == "}" and (depth := depth - 1) < 0:
                break
            elif token == opener and not depth:
                opener_depth += 1
        self._rewind_input(tokens, position)
        return None
