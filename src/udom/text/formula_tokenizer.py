"""The lexical grammar of formulas, shared by the parser, by fusion and by the tools that compare formulas."""

import re

# `@` is a letter in the internal command names of packages.
COMMAND_PATTERN = r"\\(?P<boundary>begin|end) ?\{(?P<environment>[a-zA-Z@*]+)\}|\\[a-zA-Z@]+|\\."


def compile_tokenizer(*compound_patterns: str) -> re.Pattern[str]:
    r"""Return a pattern that matches the next token of a formula: a command or one character.

    `\begin{name}` and `\end{name}` are single tokens, with the groups `boundary` and `environment`.
    `compound_patterns` are tried first, in order, so that a caller can treat a number or a word as one token.
    """
    return re.compile("|".join([*compound_patterns, COMMAND_PATTERN, "."]))


TOKEN = compile_tokenizer()


def tokenize_formula(latex: str) -> list[str]:
    """Split `latex` into commands and single characters. Spaces are tokens; line feeds are dropped."""
    return [match[0] for match in TOKEN.finditer(latex)]
