"""Traversal of a formula's tree that rewrites each command in KaTeX syntax."""

import re
from collections.abc import Callable, Mapping

from udom.math.katex import is_katex_command, is_renderable
from udom.math.macros import MACROS, Macro
from udom.math.repair import repair_atoms
from udom.math.symbols import (
    COMMAND_ALIASES,
    COUNT_REGISTERS,
    IGNORED_COMMANDS,
    LENGTH_REGISTERS,
    MATH_SYMBOLS,
    STACKED_SYMBOLS,
    TEXT_SYMBOLS,
)
from udom.math.syntax import (
    MAX_DEPTH,
    Group,
    Node,
    NodeStream,
    UnrepairableFormulaError,
    is_control_word,
    join_latex,
    parse_formula,
    serialize_nodes,
    wrap_in_group,
)
from udom.text.formula_tokenizer import tokenize_formula

type Handler = Callable[[Rewriter, str, NodeStream, bool], list[str]]
type EnvironmentHandler = Callable[[Rewriter, Group], str]

MAX_STEPS_PER_CHARACTER = 50  # Nested macros that repeat an argument would otherwise grow exponentially.

# KaTeX commands by signature: o optional, s star, m current mode, M math mode, T text mode, r unchanged.
_SIGNATURES = {
    f"\\{name}": signature
    for signature, names in {
        "M": """mathrm mathit mathbf mathnormal mathsfit mathbb mathcal mathfrak mathscr mathsf mathtt Bbb bold frak
            boldsymbol pmb acute grave dot ddot dddot ddddot tilde bar breve check hat vec mathring widecheck widehat
            widetilde utilde overline overrightarrow overleftarrow overleftrightarrow underleftarrow underrightarrow
            overgroup undergroup overbrace underbrace boxed cancel bcancel xcancel sout mathord mathbin mathrel mathop
            mathopen mathclose mathpunct mathinner mathllap mathrlap mathclap vcenter substack pmod pod bra ket Bra
            Ket Braket""",
        "MM": "frac dfrac tfrac cfrac binom dbinom tbinom stackrel overset underset",
        "oM": """sqrt xleftarrow xrightarrow xLeftarrow xRightarrow xleftrightarrow xLeftrightarrow xmapsto
            xhookleftarrow xhookrightarrow xrightharpoonup xrightleftharpoons xlongequal xtwoheadrightarrow""",
        "sM": "operatorname",
        "rrrrMM": "genfrac",
        "m": "underline phantom hphantom vphantom",
        "om": "smash",
        "T": """textrm textsf texttt textnormal textbf textmd textit textup emph fbox rlap llap clap underbar
            textcircled""",
    }.items()
    for name in names.split()
}
_TEXT_ESCAPES = {"_": r"\_", "^": r"\textasciicircum{}", "&": r"\&", "#": r"\#"}
_INLINE_CLOSERS = {"$": "$", r"\(": r"\)"}
_ONLY_MATH = re.compile(r"\{*\\\(((?:[^\\]|\\[^()])*)\\\)\}*")
_SINGLE_TOKEN = re.compile(r"\\[a-zA-Z]+|\S")
_BOX_COMMAND = re.compile(r"\\(?:raise|lower|vbox|vcenter|ooalign)(?![a-zA-Z])")
_LAYOUT_TOKEN = re.compile(
    r"\\(?:raise|lower|[hv]box|vcenter|[lr]lap|math(?:rel|bin|op|rlap)|buildrel|over|limits|[a-z]+style|m?kern|[hv]skip"
    r"|h(?:ss|fill?)|ooalign|(?:cr)?cr|[a-z]*interlineskip)(?![a-zA-Z])"
    r"|\\[,;:! ]|(?:to)? ?-?[\d.]+ ?(?:pt|ex|em|mu)|[{}$^_~ ]"
)
_MAX_STACKED_SYMBOL_LENGTH = 160  # Characters in the source of a manually stacked symbol.


class Rewriter:
    """Rewrites nodes in math or text mode as atoms: symbols, groups, or commands with their arguments."""

    def __init__(
        self, formula_length: int, handlers: Mapping[str, Handler], environment_handler: EnvironmentHandler
    ) -> None:
        self._handlers, self._environment_handler = handlers, environment_handler
        self._remaining_step_count = MAX_STEPS_PER_CHARACTER * (formula_length + 1)
        self._depth = 0
        self.is_bold = False  # under \boldmath

    def rewrite_formula_nodes(self, nodes: list[Node]) -> str:
        """Rewrite a whole formula, wrapping it in `aligned` if it has a top-level `&`."""
        return self.rewrite_math([Group(nodes, "aligned")] if "&" in nodes else nodes)

    def rewrite_math(self, nodes: list[Node]) -> str:
        return join_latex(repair_atoms(self.rewrite_to_atoms(nodes, is_text_mode=False)))

    def rewrite_text(self, nodes: list[Node]) -> str:
        was_bold = self.is_bold
        latex = join_latex(self.rewrite_to_atoms(nodes, is_text_mode=True))
        self.is_bold = was_bold
        return latex

    def rewrite_nodes(self, nodes: list[Node], is_text_mode: bool) -> str:
        return self.rewrite_text(nodes) if is_text_mode else self.rewrite_math(nodes)

    def rewrite_to_atoms(self, nodes: list[Node], is_text_mode: bool) -> list[str]:
        stream = NodeStream(nodes)
        atoms = []
        while stream:
            atoms += self._rewrite_next_node(stream, is_text_mode)
        return atoms

    def expand_macro(self, body: str, *arguments: list[Node], is_text_mode: bool = False) -> list[str]:
        """Substitute `arguments` into the macro `body`, and return the rewritten atoms."""
        return self.rewrite_to_atoms(_substitute_arguments(parse_formula(body), arguments), is_text_mode)

    def rewrite_argument(self, stream: NodeStream, is_text_mode: bool = False) -> str:
        """Consume the next argument and return it rewritten, without braces.

        If the argument is a command, that command's arguments are included.
        """
        if isinstance(stream.peek_node(), Group):
            return self.rewrite_nodes(stream.read_argument(), is_text_mode)
        stream.skip_spaces()
        return join_latex(self._rewrite_next_node(stream, is_text_mode))

    def wrap_as_inline_math(self, math: str) -> list[str]:
        """Return the atoms that embed `math` in text mode; there are none if it is blank."""
        if not math.strip():
            return []
        return [rf"\(\boldsymbol{{{math}}}\)" if self.is_bold else rf"\({math}\)"]

    @staticmethod
    def wrap_as_text(text_latex: str) -> str:
        """Return LaTeX that embeds `text_latex` in math mode.

        Text that consists of one inline formula becomes that formula.
        """
        match = _ONLY_MATH.fullmatch(text_latex)
        return wrap_in_group(match[1]) if match else rf"\text{{{text_latex}}}" if text_latex else "{}"

    def _rewrite_next_node(self, stream: NodeStream, is_text_mode: bool) -> list[str]:
        """Consume one node with its arguments and return its atoms, enforcing the step and depth limits."""
        self._remaining_step_count -= 1
        self._depth += 1
        if self._remaining_step_count < 0 or self._depth > MAX_DEPTH:
            raise UnrepairableFormulaError
        node = stream.read_node()
        if isinstance(node, Group):
            atoms = self._rewrite_group(node, is_text_mode)
        else:
            if is_text_mode and is_control_word(node):
                stream.skip_spaces()
            atoms = self._rewrite_token(COMMAND_ALIASES.get(node[1:], node), stream, is_text_mode)
        self._depth -= 1
        return atoms

    def _rewrite_group(self, group: Group, is_text_mode: bool) -> list[str]:
        if not group.environment:
            return [
                _match_stacked_symbol(group.nodes, is_text_mode)
                or wrap_in_group(self.rewrite_nodes(group.nodes, is_text_mode))
            ]
        latex = self._environment_handler(self, group)
        return self.wrap_as_inline_math(latex) if is_text_mode else [latex]

    def _rewrite_token(self, token: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
        if token in _INLINE_CLOSERS and is_text_mode:
            return self.wrap_as_inline_math(self.rewrite_math(stream.read_until(_INLINE_CLOSERS[token])))
        if token in ("$", r"\(", r"\)", r"\[", r"\]"):
            return []
        if token[0] == "\\":
            return self._rewrite_command(token, stream, is_text_mode)
        if is_text_mode:
            return [_TEXT_ESCAPES.get(token, token)]
        return [token + self._rewrite_script_argument(stream)] if token in "^_" else [r"\#" if token == "#" else token]

    def _rewrite_script_argument(self, stream: NodeStream) -> str:
        is_braced = isinstance(stream.peek_node(), Group)
        script = self.rewrite_argument(stream)
        return (
            script
            if not is_braced and _SINGLE_TOKEN.fullmatch(script) and is_renderable(f"x^{script}")
            else wrap_in_group(script)
        )

    def _rewrite_command(self, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
        name = command[1:]
        if name == "boldmath" and is_text_mode:
            self.is_bold = True
        if name in LENGTH_REGISTERS:
            stream.read_length()
        elif name in COUNT_REGISTERS:
            stream.read_number()
        elif name in TEXT_SYMBOLS:
            return [TEXT_SYMBOLS[name] if is_text_mode else rf"\text{{{TEXT_SYMBOLS[name]}}}"]
        elif name in MATH_SYMBOLS:
            return self.wrap_as_inline_math(MATH_SYMBOLS[name]) if is_text_mode else [MATH_SYMBOLS[name]]
        elif name in MACROS:
            return self.expand_macro(
                MACROS[name].body, *_read_macro_arguments(MACROS[name], stream), is_text_mode=is_text_mode
            )
        elif name in self._handlers:
            return self._handlers[name](self, command, stream, is_text_mode)
        elif name not in IGNORED_COMMANDS:
            return self.rewrite_katex_command(command, stream, is_text_mode)
        return []

    def rewrite_katex_command(self, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
        """Rewrite the arguments of a KaTeX command, switching mode if it works only in the other mode.

        An unknown command is kept unchanged.
        """
        needs_other_mode = not is_katex_command(command, is_text_mode) and is_katex_command(command, not is_text_mode)
        is_inner_text_mode = is_text_mode != needs_other_mode
        parts = [command]
        for kind in _SIGNATURES.get(command, ""):
            if kind == "s":
                parts.append("*" * stream.accept_token("*"))
            elif kind == "o":
                option = stream.read_optional_argument()
                latex = "" if option is None else self.rewrite_math(option)
                parts.append(latex and f"[{wrap_in_group(latex) if ']' in latex else latex}]")
            elif kind == "r":
                parts.append(wrap_in_group(serialize_nodes(stream.read_argument())))
            else:
                parts.append(self.rewrite_braced_argument(stream, kind == "T" or (kind == "m" and is_inner_text_mode)))
        atom = "".join(parts)
        if needs_other_mode:
            return self.wrap_as_inline_math(atom) if is_text_mode else [rf"\text{{{atom}}}"]
        return [atom]

    def rewrite_braced_argument(self, stream: NodeStream, is_text_mode: bool) -> str:
        """Consume the next argument and return it rewritten, in braces."""
        next_node = stream.peek_node()
        if isinstance(next_node, Group) and (symbol := _match_stacked_symbol(next_node.nodes, is_text_mode)):
            stream.read_argument()
            return wrap_in_group(symbol)
        return wrap_in_group(self.rewrite_argument(stream, is_text_mode))


def _read_macro_arguments(macro: Macro, stream: NodeStream) -> list[list[Node]]:
    arguments: list[list[Node]] = []
    for kind in macro.parameters.split():
        if kind == "m":
            arguments.append(stream.read_argument())
        elif kind in ("o", "p"):
            arguments.append(stream.read_optional_argument(*("[]" if kind == "o" else "()")) or [])
        elif kind == "s":
            arguments.append(["*"] if stream.accept_token("*") else [])
        else:
            arguments.append(stream.read_until(kind))
    return arguments


def _substitute_arguments(body: list[Node], arguments: tuple[list[Node], ...]) -> list[Node]:
    nodes: list[Node] = []
    stream = NodeStream(body)
    while stream:
        node = stream.read_node()
        if isinstance(node, Group):
            nodes.append(Group(_substitute_arguments(node.nodes, arguments), node.environment))
        else:
            nodes += arguments[int(serialize_nodes([stream.read_node()])) - 1] if node == "#" else [node]
    return nodes


def _match_stacked_symbol(nodes: list[Node], is_text_mode: bool) -> str | None:
    """Return the symbol that `nodes` construct by stacking two symbols with boxes, or None."""
    source = serialize_nodes(nodes) if len(nodes) < _MAX_STACKED_SYMBOL_LENGTH else ""
    if len(source) > _MAX_STACKED_SYMBOL_LENGTH or not _BOX_COMMAND.search(source):
        return None
    parts = sorted(tokenize_formula(_LAYOUT_TOKEN.sub("", source)))
    symbol = STACKED_SYMBOLS.get((parts[0], parts[1])) if len(parts) == 2 else None
    return rf"\({symbol}\)" if symbol and is_text_mode else symbol
