"""Normalization of a formula to equivalent LaTeX that KaTeX accepts."""

import re
from contextlib import suppress
from functools import lru_cache

from udom.math.katex import FORMULA_CACHE_SIZE, MAX_FORMULA_LENGTH, is_katex_command, is_renderable
from udom.math.rewrite import is_rewritable_command, rewrite_formula
from udom.math.syntax import UnrepairableFormulaError

# A comment runs to the end of its line. A percent sign with no line break after it is literal.
_COMMENT = re.compile(r"(\\[a-zA-Z@]+)(?:%[^\n]*\n)+(?=[a-zA-Z])|(\\.)|%[^\n]*\n", re.S)
_PERCENT = re.compile(r"(\\.)|%")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060-\u2064\ud800-\udfff\ufeff]")
# KaTeX accepts these, but they render incorrectly, do not belong in a formula, or fail in other renderers.
_REQUIRES_REWRITE = re.compile(
    r"\$|\\(?:nonumber|notag|relax|nobreak|hbox|bm|mathchoice|href|url|html[A-Z][a-z]+|verb|[hm]skip|(?:text)?color"
    r"|f?colorbox|[be]group|cr)(?![a-zA-Z])|\\begin ?\{(?:aligned|gathered)\} ?\[|\\\\\*|\\braket ?\{.{,200}\} ?\{"
)
_NUMBERING_COMMAND = re.compile(r"\\(?:label|tag\*?) ?\{(?:[^{}]|\{[^{}]*\})*\}|\\no(?:number|tag)(?![a-zA-Z])|(\\.)")
_DOLLAR = re.compile(r"\\.|\$")


@lru_cache(FORMULA_CACHE_SIZE)
def normalize_formula(latex: str) -> str:
    """Rewrite `latex`, whose user-defined macros are already expanded, so that KaTeX accepts it.

    A formula that cannot be repaired is kept, and fails `is_renderable`. The result has no unescaped dollar sign, no
    line break and no trailing backslash.
    """
    latex = strip_formula_comments(latex)
    if not _REQUIRES_REWRITE.search(latex) and is_renderable(latex):
        return latex
    with suppress(UnrepairableFormulaError):
        if len(latex) <= MAX_FORMULA_LENGTH and is_renderable(
            rewritten := _replace_dollar_delimiters(_normalize_whitespace(rewrite_formula(latex)))
        ):
            return rewritten
    return _replace_dollar_delimiters(
        _normalize_whitespace(_NUMBERING_COMMAND.sub(lambda match: match[1] or " ", latex))
    )


def strip_formula_comments(latex: str) -> str:
    """Return `latex` on one line, without comments and unprintable characters."""
    if "%" in latex:
        lines, line_break, last_line = latex.replace("\r\n", "\n").rpartition("\n")
        latex = _COMMENT.sub(
            _replace_comment, lines + line_break + _PERCENT.sub(lambda match: match[1] or r"\%", last_line)
        )
    return _normalize_whitespace(latex if latex.isprintable() else _UNPRINTABLE.sub("", latex))


def is_supported_command(command: str) -> bool:
    """Return whether KaTeX supports `command`, given with its backslash, or the rewriter replaces it."""
    return (
        is_rewritable_command(command[1:])
        or is_katex_command(command, is_text_mode=False)
        or is_katex_command(command, is_text_mode=True)
    )


def _replace_comment(match: re.Match[str]) -> str:
    """Return the replacement for a `match` of `_COMMENT`, keeping a command apart from following letters."""
    return f"{match[1]} " if match[1] else match[2] or ""


def _normalize_whitespace(latex: str) -> str:
    """Collapse white space in `latex`, and remove TeX line breaks at its ends and a final control space."""
    return " ".join(latex.split()).rstrip("\\ ").removeprefix("\\\\").lstrip()


def _replace_dollar_delimiters(latex: str) -> str:
    """Replace the unescaped dollar signs in `latex` with LaTeX's inline math delimiters."""
    parts = []
    offset, is_opening = 0, True
    for match in _DOLLAR.finditer(latex):
        if match[0] == "$":
            parts += [latex[offset : match.start()], r"\(" if is_opening else r"\)"]
            offset, is_opening = match.end(), not is_opening
    return "".join(parts) + latex[offset:]
