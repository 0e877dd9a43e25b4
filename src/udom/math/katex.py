"""Validation of formulas with KaTeX's parser, in an embedded JavaScript engine."""

import re
import threading
from collections.abc import Callable
from functools import lru_cache
from importlib.resources import files

from udom.math.fast_path import is_simple_valid_formula

MAX_FORMULA_LENGTH = 100_000  # characters; a formula that fills a page has about 5,000
MAX_EXPANSIONS = 1000  # KaTeX's default, so that a valid formula also renders in a browser.
MAX_STACK_BYTES = 400_000  # Below the smallest thread stack of any platform.
MAX_MEMORY_BYTES = 256_000_000
FORMULA_CACHE_SIZE = 20_000  # formulas; a long paper has a few thousand

# Formulas must be free of macros; a macro definition could also make the parser loop forever.
_MACRO_COMMAND = re.compile(r"\\(?:[egx]?def|let|futurelet|(?:re)?newcommand|providecommand|show)(?![a-zA-Z])")
# Many sites still load KaTeX 0.16, so newer syntax is rejected here and `normalize_formula` rewrites it.
_RECENT_COMMAND = re.compile(r"\\(?:(?:over|under)bracket|(?:math)?reflectbox|mapsfrom)(?![a-zA-Z])")
_RECENT_SYNTAX = re.compile(
    r"""\\[bB]igg?[lmr]?\s*\{ | \\text[a-z]*\{[^{}]*\\sout\b
    | (?:[_^]|\\sqrt)\s*\\(?: o?i+nt | [ij]math | text(?:copyright|registered) | n(?:eq?|ot|otin|otni) | [ul][lr]corner
      | [Cc]olon[a-z]+ | [a-zE]+colon | [gl]vertneqq | n[gl]eq(?:q|slant)
      | nshort(?:mid|parallel) | nsu[bp]seteqq | varsu[bp]setneqq? | (?:ll|rr)bracket | [lr]Brace )(?![a-zA-Z])""",
    re.VERBOSE,
)
_INVALID_CHARACTER = re.compile("[\0\ud800-\udfff]")  # QuickJS cannot receive these.
_SETUP_SCRIPT = f"""
globalThis.console = {{log() {{}}, warn() {{}}, error() {{}}}};
const settings = {{strict: false, maxExpand: {MAX_EXPANSIONS}}};
function complaint(latex) {{
  try {{ katex.__parse(latex, settings); return ""; }} catch (error) {{ return error?.rawMessage ?? "too complex"; }}
}}
"""
_thread_state = threading.local()  # A QuickJS context is bound to the thread that created it.


@lru_cache(FORMULA_CACHE_SIZE)
def is_renderable(latex: str) -> bool:
    """Return whether KaTeX accepts `latex` without any macro definitions."""
    return is_simple_valid_formula(latex, is_accepted_by_parser) or is_accepted_by_parser(latex)


def is_accepted_by_parser(latex: str) -> bool:
    """Return whether KaTeX's parser accepts `latex`, without trying the fast path."""
    return not get_parse_error(latex)


@lru_cache(FORMULA_CACHE_SIZE)
def get_parse_error(latex: str) -> str:
    """Return the reason why KaTeX rejects `latex`, or "" if it is accepted."""
    if len(latex) > MAX_FORMULA_LENGTH:
        return "too long"
    if _MACRO_COMMAND.search(latex):
        return "defines a macro"
    if _INVALID_CHARACTER.search(latex):
        return "not text"
    if match := _RECENT_COMMAND.search(latex):
        return f"Undefined control sequence: {match[0]}"
    return _get_thread_parser()(latex) or ("needs a recent KaTeX" if _RECENT_SYNTAX.search(latex) else "")


def is_katex_command(command: str, is_text_mode: bool) -> bool:
    """Return whether KaTeX supports `command` in text mode or in math mode, according to `is_text_mode`."""
    error = get_parse_error(rf"\text{{{command}}}" if is_text_mode else command)
    return not error.startswith(("Undefined control sequence", "Can't use function"))


def _get_thread_parser() -> Callable[[str], str]:
    """Return the current thread's function from a formula to its error message, loading KaTeX on first use."""
    if not hasattr(_thread_state, "parser"):
        import quickjs

        engine = quickjs.Context()
        engine.set_max_stack_size(MAX_STACK_BYTES)
        engine.set_memory_limit(MAX_MEMORY_BYTES)
        engine.eval(files("udom").joinpath("vendor/katex/katex.min.js").read_text("utf-8"))
        engine.eval(_SETUP_SCRIPT)
        _thread_state.parser = engine.get("complaint")
    parser: Callable[[str], str] = _thread_state.parser
    return parser
