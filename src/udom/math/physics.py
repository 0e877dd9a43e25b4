"""Handlers for commands of the physics package whose meaning depends on their arguments."""

from udom.math.rewriter import Handler, Rewriter
from udom.math.syntax import Group, Node, NodeStream, UnrepairableFormulaError, join_latex

# The nth template is for n brace arguments. In derivatives, #4 is the order as a superscript.
_TEMPLATES = {
    "dv": [r"\frac{\mathrm{d}#4}{\mathrm{d}#1#4}", r"\frac{\mathrm{d}#4#1}{\mathrm{d}#2#4}"],
    "fdv": [r"\frac{\delta#4}{\delta#1#4}", r"\frac{\delta#4#1}{\delta#2#4}"],
    "pdv": [
        r"\frac{\partial#4}{\partial#1#4}",
        r"\frac{\partial#4#1}{\partial#2#4}",
        r"\frac{\partial^{2}#1}{\partial#2\partial#3}",
    ],
    "expval": [r"\left\langle#1\right\rangle", r"\left\langle#2\middle|#1\middle|#2\right\rangle"],
    "ip": [r"\left\langle#1\middle|#1\right\rangle", r"\left\langle#1\middle|#2\right\rangle"],
    "braket": [r"\langle#1\rangle", r"\langle#1|#2\rangle"],
    "dyad": [r"|#1\rangle\langle#1|", r"|#1\rangle\langle#2|"],
}
_CLOSING_DELIMITERS = {"(": ")", "[": "]", "|": "|"}


def _read_derivative_order(stream: NodeStream) -> list[Node]:
    """Read the optional order of a derivative, and return it as superscript nodes."""
    order = stream.read_optional_argument()
    return ["^", Group(order)] if order else []


def _rewrite_by_argument_count(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    """Rewrite `command` with the template for the number of brace arguments that follow it."""
    templates = _TEMPLATES[command[1:]]
    stream.accept_token("*")
    order = _read_derivative_order(stream)
    arguments = [stream.read_argument()]
    # The braket package's \braket has one argument, with the bars inside it.
    has_inner_bars = command == r"\braket" and any(bar in arguments[0] for bar in ("|", r"\mid", r"\vert"))
    while not has_inner_bars and len(arguments) < len(templates) and isinstance(stream.peek_node(), Group):
        arguments.append(stream.read_argument())
    padded = [*arguments, [], []][:3]
    return _wrap_for_mode(rewriter, rewriter.expand_macro(templates[len(arguments) - 1], *padded, order), is_text_mode)


def _rewrite_differential(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    return _wrap_for_mode(
        rewriter, rewriter.expand_macro(r"\mathrm{d}#1", _read_derivative_order(stream)), is_text_mode
    )


def _rewrite_quantity(rewriter: Rewriter, command: str, stream: NodeStream, is_text_mode: bool) -> list[str]:
    r"""Rewrite the physics package's delimiter commands, or siunitx's number with a unit.

    Physics' `\qty(x)` and `\mqty[a&b]` are fences. siunitx's `\qty{3}{m}` is a number and its unit.
    """
    stream.accept_token("*")
    content = r"\begin{matrix}#1\end{matrix}" if command == r"\mqty" else "#1"
    opener = stream.peek_node()
    if isinstance(opener, str):
        if opener not in _CLOSING_DELIMITERS:
            raise UnrepairableFormulaError
        stream.accept_token(opener)
        nodes = stream.read_until(_CLOSING_DELIMITERS[opener], opener if opener != "|" else None)
        return _wrap_for_mode(
            rewriter,
            rewriter.expand_macro(rf"\left{opener}{content}\right{_CLOSING_DELIMITERS[opener]}", nodes),
            is_text_mode,
        )
    arguments = [stream.read_argument()]
    if command == r"\mqty":
        body = content
    elif isinstance(stream.peek_node(), Group):
        arguments.append(stream.read_argument())
        body = r"\num{#1}\,\unit{#2}" if arguments[1] else r"\num{#1}"
    else:
        body = r"\left\{#1\right\}"
    return _wrap_for_mode(rewriter, rewriter.expand_macro(body, *arguments), is_text_mode)


def _wrap_for_mode(rewriter: Rewriter, atoms: list[str], is_text_mode: bool) -> list[str]:
    """Return the math `atoms`, wrapped as inline math if `is_text_mode` is true."""
    return rewriter.wrap_as_inline_math(join_latex(atoms)) if is_text_mode else atoms


PHYSICS_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_TEMPLATES, _rewrite_by_argument_count),
    "dd": _rewrite_differential,
    "qty": _rewrite_quantity,
    "mqty": _rewrite_quantity,
}
