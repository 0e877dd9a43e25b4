"""Flattening of a LaTeX project to one token list: files included, user macros expanded."""

import posixpath
import re
from functools import partial
from importlib.resources import files

from udom.readers.latex.bibliography import BBL_MACROS, SETUP_COMMANDS
from udom.readers.latex.commands import conditionals, definitions, expansion, xparse
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.parser_state import CodeOrigin, ParserState
from udom.readers.latex.registry import PRIMITIVES, create_primitive
from udom.readers.latex.tex.lexer import INTERNAL_CATCODES, Catcodes, Lexer
from udom.readers.latex.tex.meanings import Alias, Macro, Meaning, Primitive, Register
from udom.readers.latex.tex.tokens import (
    Token,
    Tokens,
    split_comma_list,
    to_literal_tokens,
    to_tex_source,
    wrap_in_braces,
)

MAX_INCLUDE_DEPTH = 15  # The same limit as in TeX.
_CHARS_PER_WORK_UNIT = 4  # An included file counts against the work budget, which bounds repeated includes.
_MACRO_LANGUAGE_MODULES = {module.__name__ for module in (conditionals, definitions, expansion, xparse)}
_VERBATIM_ENVIRONMENTS = {"verbatim", "verbatim*", "Verbatim", "lstlisting", "minted"}
_HIDDEN_ENVIRONMENTS = {"comment", "filecontents", "filecontents*", "CCSXML"}
_MATH_SWITCHES = {"\\[": True, "\\(": True, "\\]": False, "\\)": False}
_VERB_ARGUMENT = re.compile(r"\*?(?:\[[^\]\n]*\])?(?:\{([^}\n]*)\}|([^\n])([^\n]*?)\2)")
_URL_ARGUMENT = re.compile(r"\{([^{}\\\n]*)\}")


class Flattener(Interpreter):
    """The LaTeX reader's macro expander, with commands that produce output copied through unexecuted."""

    def __init__(
        self, state: ParserState, protected_names: frozenset[str], display_environments: frozenset[str]
    ) -> None:
        """Initialize the expander and load its prelude.

        The source cannot redefine the commands and environments in `protected_names`. The content of
        `display_environments` is read in math mode.
        """
        handlers = {
            f"\\{name}": create_primitive(f"\\{name}", partial(run, name=name), "anywhere")
            for name, run in _HANDLERS_BY_COMMAND.items()
        }
        macro_primitives = {
            token: meaning for token, meaning in PRIMITIVES.items() if _is_macro_language_primitive(meaning)
        }
        super().__init__(state, macro_primitives | handlers, {}, lambda _, token: self.output_tokens.append(token))
        self.output_tokens: Tokens = []
        self.protected_names, self.display_environments = protected_names, display_environments
        self.read_definitions(BBL_MACROS + files(__package__).joinpath("prelude.tex").read_text("utf-8"), "prelude")

    def flatten_file(self, path: str, text: str) -> Tokens:
        """Return the tokens of `text`, the content of `path`, with includes and user macros expanded."""
        self.work_limit += len(text)
        self.output_tokens = []
        with self.isolate_input(Lexer(text, path)):
            self.expand_remaining_input()
        return self.output_tokens

    def expand_remaining_input(self) -> None:
        """Expand macros until the input ends, copying all other tokens to `output_tokens`."""
        while token := self.read_token():
            meaning = self.meanings.get(token)
            try:
                match meaning:
                    case Macro():
                        self.call_macro(token, meaning)
                    case Primitive():
                        meaning.run(self)
                    case Register():
                        self.assign_register(meaning)
                    case _:
                        self._emit_token(meaning.token if isinstance(meaning, Alias) else token)
            except RecursionError, ArithmeticError, LookupError, ValueError:
                self.report_diagnostic("malformed", f"{token} could not be read.")

    def read_definitions(self, text: str, origin: CodeOrigin) -> None:
        """Load the macro definitions in `text` and discard its output; pandoc never sees style files."""
        saved_state = self.output_tokens, self.origin, self.catcodes, self.in_math
        self.output_tokens, self.origin = [], origin
        self.set_catcodes(INTERNAL_CATCODES)
        with self.isolate_input(Lexer(text)):
            self.expand_remaining_input()
        self.output_tokens, self.origin, catcodes, self.in_math = saved_state
        self.set_catcodes(catcodes)

    def set_meaning(self, name: Token, meaning: Meaning | None, *, globally: bool = False) -> None:
        """Bind `name` to `meaning`, unless that would hide a construct from pandoc.

        Outside the prelude, ignore definitions of protected names, a style file's redefinitions of primitives, and
        macros that use undefined LaTeX internals.
        """
        body = meaning.body if isinstance(meaning, Macro) else []
        uses_internals = any("@" in token[2:] and token[0] == "\\" and token not in self.meanings for token in body)
        overrides_primitive = self.origin == "style" and name in PRIMITIVES
        if self.origin == "prelude" or not (
            uses_internals or overrides_primitive or name[1:].removeprefix("end") in self.protected_names
        ):
            super().set_meaning(name, meaning, globally=globally)

    def include_file(self, name: str) -> None:
        """Continue reading from the source file `name`; report it if it is missing or exceeds a limit."""
        open_files = [self.lexer.name, *(lexer.name for lexer, _ in self.suspended_inputs)]
        path = self.state.source_tree.find_file(name, (".tex", ""), ["", *map(posixpath.dirname, open_files)])
        if path is None:
            self.report_diagnostic("missing_file", f"The included file {name} is not in the source.")
        elif path in open_files or len(open_files) > MAX_INCLUDE_DEPTH or self.work > self.work_limit:
            self.report_diagnostic(
                "work_limit",
                f"{path} includes itself, or includes exceed {MAX_INCLUDE_DEPTH} levels or the work limit.",
            )
        else:
            self.work += len(text := self.state.source_tree.read_text(path)) // _CHARS_PER_WORK_UNIT
            self.push_input(Lexer(text, path))

    def _emit_token(self, token: Token) -> None:
        """Append `token` to the output and update the math-mode flag."""
        if token == "$" and not (self.output_tokens and self.output_tokens[-1] == "$"):
            self.in_math = not self.in_math
        self.in_math = _MATH_SWITCHES.get(token, self.in_math)
        self.output_tokens.append(token)


def _is_macro_language_primitive(meaning: Meaning) -> bool:
    """Return whether `meaning` is a primitive for definitions, conditionals or expansion."""
    run = meaning.run if isinstance(meaning, Primitive) else None
    return getattr(run.args[0] if isinstance(run, partial) else run, "__module__", "") in _MACRO_LANGUAGE_MODULES


def _expand_environment(flattener: Flattener, name: str) -> None:
    """Expand the begin or end of a user-defined environment, and copy that of any other.

    Verbatim environments become `verbatim`, and hidden ones are dropped.
    """
    environment = flattener.read_name()
    macro = f"\\{'end' * (name == 'end')}{environment}"
    if isinstance(flattener.meanings.get(f"\\{environment}"), Macro) and environment not in flattener.protected_names:
        flattener.push_tokens([macro] if macro in flattener.meanings else [])
    elif name == "begin" and environment in _VERBATIM_ENVIRONMENTS | _HIDDEN_ENVIRONMENTS and not flattener.pending:
        text = flattener.lexer.read_until(re.compile(rf"\\end *\{{{re.escape(environment)}\}}"))
        if environment in _VERBATIM_ENVIRONMENTS:
            code = text.partition("\n")[2].replace("\\end{verbatim}", "")
            flattener.output_tokens.append(f"\\begin{{verbatim}}\n{code}\\end{{verbatim}}")
    else:
        flattener.in_math = (
            name == "begin" if environment.rstrip("*") in flattener.display_environments else flattener.in_math
        )
        flattener.output_tokens += [f"\\{name}", *wrap_in_braces(to_literal_tokens(environment))]


def _include_file(flattener: Flattener, name: str) -> None:
    if (argument := flattener.read_optional_group()) is not None:
        flattener.include_file(flattener.expand_to_string(argument))
    elif not flattener.pending and (match := flattener.lexer.consume_match(re.compile(r"[\w./-]+"))):
        flattener.include_file(match[0])


def _load_packages(flattener: Flattener, name: str) -> None:
    options = split_comma_list(flattener.expand_to_string(flattener.read_optional() or []))
    for package in split_comma_list(flattener.read_name()):
        if package not in flattener.state.packages:
            flattener.state.packages[package] = options
            flattener.state.citation_setup.load_package(package, options)
            if not name.startswith("document") and (path := flattener.state.source_tree.find_file(package, (".sty",))):
                flattener.read_definitions(flattener.state.source_tree.read_text(path), "style")


def _configure_citations(flattener: Flattener, name: str) -> None:
    arguments = [
        flattener.read_argument() if kind == "m" else flattener.read_optional() or [] for kind in SETUP_COMMANDS[name]
    ]
    flattener.state.citation_setup.apply_command(name, [to_tex_source(argument) for argument in arguments])


def _set_at_catcode(flattener: Flattener, name: str) -> None:
    flattener.set_catcodes(
        INTERNAL_CATCODES if name == "makeatletter" or flattener.origin != "document" else Catcodes()
    )


def _skip_rest_of_file(flattener: Flattener, name: str) -> None:
    flattener.lexer.position = len(flattener.lexer.text)


def _copy_inline_verbatim(flattener: Flattener, name: str) -> None:
    if not flattener.pending and (match := flattener.lexer.consume_match(_VERB_ARGUMENT)):
        code = (match[1] or match[3] or "").replace("¦", "")
        flattener.output_tokens.append(f"\\verb¦{code}¦")


def _copy_url_command(flattener: Flattener, name: str) -> None:
    """Copy the command `name` with its URL argument read verbatim, so that `%` starts no comment."""
    match = None if flattener.pending else flattener.lexer.consume_match(_URL_ARGUMENT)
    flattener.output_tokens += [f"\\{name}", *(wrap_in_braces(to_literal_tokens(match[1])) if match else [])]


def _expand_xspace(flattener: Flattener, name: str) -> None:
    if not flattener.in_math and flattener.peek_token()[:1] not in ".,;:!?')-/~{}":
        flattener.output_tokens.append(" ")


def _expand_ensuremath(flattener: Flattener, name: str) -> None:
    flattener.push_tokens(
        wrap_in_braces(flattener.read_argument()) if flattener.in_math else ["\\(", *flattener.read_argument(), "\\)"]
    )


_HANDLERS = {
    "begin end": _expand_environment,
    "input include": _include_file,
    "documentclass documentstyle usepackage RequirePackage": _load_packages,
    " ".join(SETUP_COMMANDS): _configure_citations,
    "makeatletter makeatother": _set_at_catcode,
    "endinput": _skip_rest_of_file,
    "verb lstinline": _copy_inline_verbatim,
    "url href": _copy_url_command,
    "xspace": _expand_xspace,
    "ensuremath": _expand_ensuremath,
}
_HANDLERS_BY_COMMAND = {name: run for group, run in _HANDLERS.items() for name in group.split()}
