"""Formulas for GitHub, which parses Markdown before it finds math. Only code spans and fences pass unchanged."""

from udom.text.formula_tokenizer import compile_tokenizer
from udom.writers.escaping import make_code_fence

_TOKEN = compile_tokenizer(r"(?P<operator>\\operatorname(?P<limits> ?\*|withlimits)?(?![a-zA-Z]) ?)")


def format_inline_formula(latex: str) -> str:
    latex = _normalize_formula(latex)
    fence = make_code_fence(latex, 1)
    padding = " " if "`" in (latex[:1], latex[-1:]) else ""
    return f"${fence}{padding}{latex}{padding}{fence}$"


def format_display_formula(latex: str) -> str:
    latex = _normalize_formula(latex)
    fence = make_code_fence(latex, 3)
    return f"{fence}math\n{latex}\n{fence}"


def has_trailing_url(markdown: str) -> bool:
    last_word = markdown[markdown.rfind(" ") + 1 :]
    return "://" in last_word or "www." in last_word


def _normalize_formula(latex: str) -> str:
    return replace_operator_names(" ".join(latex.split()))


def replace_operator_names(latex: str) -> str:
    r"""Replace `\operatorname`, which GitHub refuses, with `\mathop` and the same placement of limits."""
    parts: list[str] = []
    pending: list[tuple[int, str]] = []  # for each operator whose argument is open: its brace depth and closing text
    depth = 0
    for token in _TOKEN.finditer(latex):
        if token["operator"]:
            parts.append(r"\mathop{\mathrm ")
            pending.append((depth, "}" if token["limits"] else r"}\nolimits "))
            continue
        if token[0] == "{" and parts and parts[-1] == r"\mathop{\mathrm ":
            parts[-1] = parts[-1].rstrip()
        parts.append(token[0])
        depth += (token[0] == "{") - (token[0] == "}")
        while pending and pending[-1][0] == depth:
            parts.append(pending.pop()[1])
    return "".join(parts).removesuffix(" ") if parts and parts[-1].endswith(r"\nolimits ") else "".join(parts)
