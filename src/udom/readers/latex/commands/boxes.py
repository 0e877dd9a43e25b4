"""Boxes and rules. Their content is kept and their dimensions are ignored."""

from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command, register_commands
from udom.readers.latex.tex.tokens import wrap_in_braces


def skip_box_size(tex: Interpreter) -> None:
    if tex.peek_token() != "{" and tex.accept_keyword("to", "spread"):
        tex.read_dimension()


@register_command("hbox vbox vtop vcenter")
def _skip_box_specification(tex: Interpreter) -> None:
    skip_box_size(tex)


@register_command("hrule vrule", "anywhere")
def _read_rule(tex: Interpreter) -> None:
    has_size = False
    while tex.accept_keyword("width", "height", "depth"):
        tex.read_dimension()
        has_size = True
    if tex.formula_tokens is not None and not has_size:
        tex.formula_tokens.append("|")


@register_commands("setbox sbox savebox", "anywhere")
def _save_box(tex: Interpreter, name: str) -> None:
    """Store a box as its tokens, which are executed where the box is used."""
    if name == "setbox":
        key = tex.read_integer()
        tex.skip_equals()
        tex.skip_spaces()
        if tex.resolve_token(tex.read_expanded_token()) in ("\\box", "\\copy", "\\vsplit"):
            tex.read_integer()
            return
        skip_box_size(tex)
        content = tex.read_optional_group()
        if content is None and tex.resolve_token(tex.peek_token()) == "{":  # \bgroup: a later macro closes the box
            tex.read_token()
            tex.read_body(tex.begin_group("{"))
    else:
        key = tex.evaluate_quantity(tex.read_argument())
        tex.skip_arguments("poo" if name == "savebox" else "")
        content = tex.read_argument()
    tex.is_global = False
    tex.token_registers[f"box{key}"] = content or []


@register_commands("box copy unhbox unvbox unhcopy unvcopy usebox", "anywhere")
def _emit_saved_box(tex: Interpreter, name: str) -> None:
    key = f"box{tex.evaluate_quantity(tex.read_argument()) if name == 'usebox' else tex.read_integer()}"
    content = tex.token_registers.pop(key, None)  # removed during execution, since it may use itself
    if content:
        restore = (
            []
            if name.endswith("box") and name != "usebox"
            else ["\\sbox", *wrap_in_braces([key[3:]]), *wrap_in_braces(content)]
        )
        tex.push_tokens(["\\mbox", *wrap_in_braces(content), *restore])
