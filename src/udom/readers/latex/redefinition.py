r"""The policy on which built-in commands and environments a paper may redefine.

Style files reimplement `\section`, `\cite` and similar commands with boxes and glue. Executing those definitions would
lose the document structure.
"""

import re

from udom.math import is_supported_command
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import STRUCTURAL_COMMANDS
from udom.readers.latex.tex.meanings import Macro, Meaning, Primitive
from udom.readers.latex.tex.tokens import Token, Tokens, to_string

_PROTECTED_COMMANDS = frozenset(
    r"\begin \end \par \\ \def \let \relax \input \newcommand \renewcommand \newenvironment \usepackage \csname"
    r" \protect \documentclass \document \enddocument \makeatletter \makeatother \label \nonumber \tag ~"
    r" \left \right".split()
)
_PROTECTED_FROM_STYLES = frozenset(r"\[ \] \( \) \eqno \cal".split())
_PROTECTED_IN_PLAIN_TEX = frozenset(r"\par \def \let \relax \input \end \bye \footnote \item \itemitem ~".split())
# Names and number formats, which any file may set.
_SETTING_COMMAND = re.compile(r"\\(?:the[a-zA-Z]{3,}|p@.+|label[a-z]+|.+name|fnum@.+|tagform@|@biblabel)")
_BOX_COMMANDS = frozenset(
    r"\mathpalette \ooalign \setbox \sbox \halign \ialign \vbox \vcenter \mathchoice \tikz".split()
)
_LOW_LEVEL_COMMANDS = _BOX_COMMANDS | frozenset(
    r"\fam \list \trivlist \futurelet \catcode \write \textfont \lastbox \font \ifcsname".split()
)
_INTERNAL_COMMAND = re.compile(r"\\(?!ud@).*@")
_SUPPORTED_INTERNALS = frozenset(r"\@ \@startsection \@ifstar \@ifnextchar".split())
_SUPPRESSIBLE_COMMANDS = frozenset(r"\footnote \thanks \includegraphics".split())


def _uses_low_level_commands(body: Tokens) -> bool:
    return any(
        token in _LOW_LEVEL_COMMANDS or (_INTERNAL_COMMAND.match(token) and token not in _SUPPORTED_INTERNALS)
        for token in body
    )


def _wraps_structural_command(tex: Interpreter, body: Tokens) -> bool:
    """Return whether the macro `body` is built on a built-in structural command."""
    return "\\@startsection" in body or (
        not _uses_low_level_commands(body) and any(tex.resolve_token(token) in STRUCTURAL_COMMANDS for token in body)
    )


def can_define_command(tex: Interpreter, name: Token, meaning: Meaning | None) -> bool:
    """Return whether the code being executed may give the command `name` this `meaning`."""
    if tex.origin == "prelude":
        tex.builtin_commands.add(name)
        return True
    if name.startswith("\\ud@") and not isinstance(tex.meanings.get(name), Primitive):  # set by the prelude's macros
        return True
    body = meaning.body if isinstance(meaning, Macro) else []
    if name in (_PROTECTED_IN_PLAIN_TEX if tex.state.is_plain_tex else _PROTECTED_COMMANDS):
        return False
    if name in _PROTECTED_FROM_STYLES and (tex.origin == "class" or _uses_low_level_commands(body)):
        return False
    if name not in tex.builtin_commands:
        is_reimplementation = not _BOX_COMMANDS.isdisjoint(body) or (
            tex.origin == "class" and (_uses_low_level_commands(body) or "\\protect" in body)
        )
        return not is_reimplementation or "@" in name or not is_supported_command(name)
    if name in STRUCTURAL_COMMANDS and not tex.state.is_plain_tex:
        if isinstance(meaning, Macro):
            return _wraps_structural_command(tex, body) or (
                name in _SUPPRESSIBLE_COMMANDS and not body and tex.origin == "document"
            )
        return isinstance(meaning, Primitive) and meaning.name in STRUCTURAL_COMMANDS
    if _SETTING_COMMAND.fullmatch(name) or (name == "\\appendix" and "\\thesection" in body):
        return True
    if tex.origin == "class" or meaning is None or (isinstance(meaning, Primitive) and meaning.name == "\\relax"):
        return False
    if len(name) == 2 and name[1].isalpha():  # accent and letter commands, whose names papers often reuse
        return True
    return not _uses_low_level_commands(body) and not ("@" in name and tex.origin == "style")


def can_replace_environment(tex: Interpreter, name: str, begin: Macro) -> bool:
    """Return whether the environment `name` may be redefined with the opening macro `begin`.

    A built-in structural environment is replaced only by a wrapper, by a definition that hides its content, or by one
    with mandatory arguments that the built-in does not take.
    """
    builtin = tex.environments.get(name)
    if builtin is None or tex.origin == "prelude":
        return True
    if tex.origin == "class":
        return False
    if not builtin.is_structural or name == "comment":
        return not _uses_low_level_commands(begin.body)
    used_names = re.findall(r"\\begin\{([^{}]*)\}", to_string(begin.body))
    used_names += [tex.resolve_token(token)[1:] for token in begin.body if token[0] == "\\"]
    is_wrapper = any(
        other in tex.environments and tex.environments[other].handler is builtin.handler for other in used_names
    )
    hides_content = "comment" in used_names or "\\setbox" in begin.body[:1]
    has_mandatory_argument = begin.arity > (begin.argument_reader is not None)
    return (
        hides_content
        or (is_wrapper and not _uses_low_level_commands(begin.body))
        or (has_mandatory_argument and name not in _ENVIRONMENTS_WITH_ARGUMENTS)
    )


_ENVIRONMENTS_WITH_ARGUMENTS = frozenset(
    "thebibliography mcitethebibliography tabular tabular* tabularx longtable subfigure subtable alignat alignat* list"
    " wrapfigure wraptable minipage minted deluxetable".split()
)
