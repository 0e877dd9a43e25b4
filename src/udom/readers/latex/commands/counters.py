"""TeX registers and LaTeX counters."""

from udom.readers.latex.blocks import LabelTarget
from udom.readers.latex.commands.definitions import define_command, read_command_name
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command, register_commands
from udom.readers.latex.tex.meanings import Macro, Register, RegisterKind
from udom.readers.latex.tex.quantities import clamp_integer
from udom.readers.latex.tex.tokens import Token, to_string

_REGISTER_KINDS: dict[str, RegisterKind] = {
    **dict.fromkeys(("newcount", "countdef"), "count"),
    **dict.fromkeys(("newdimen", "newskip", "newlength", "newmuskip", "dimendef", "skipdef"), "dimen"),
    **dict.fromkeys(("newtoks", "toksdef"), "toks"),
}


def _resolve_counter_alias(tex: Interpreter, counter: str) -> str:
    r"""Return the counter that `counter` is an alias of, as after `\let\c@table\c@figure`, or itself."""
    register = tex.meanings.get(f"\\c@{counter}")
    return register.key.removeprefix("\\c@") if isinstance(register, Register) else counter


def get_value(tex: Interpreter, counter: str) -> int:
    return tex.numeric_registers.get(f"\\c@{_resolve_counter_alias(tex, counter)}", 0)


def set_value(tex: Interpreter, counter: str, number: int) -> None:
    tex.numeric_registers[f"\\c@{_resolve_counter_alias(tex, counter)}"] = clamp_integer(number)


def create_counter(tex: Interpreter, counter: str, parent: str | None = None) -> None:
    """Create `counter` if it does not exist. If `parent` is given, stepping it resets `counter`."""
    if f"\\c@{counter}" not in tex.meanings:
        tex.meanings[f"\\c@{counter}"] = Register("count", f"\\c@{counter}")
        _set_counter_format(tex, counter, ["\\arabic"])
    if parent:
        tex.state.counter_resets.setdefault(parent, []).append(counter)


def set_parent_counter(tex: Interpreter, counter: str, parent: str, number_format: Token = "\\arabic") -> None:
    """Reset `counter` with `parent`, and prefix its number with that of `parent`."""
    create_counter(tex, counter, parent)
    _set_counter_format(tex, counter, [f"\\the{parent}", ".", number_format])


def _set_counter_format(tex: Interpreter, counter: str, number_format: list[Token]) -> None:
    if counter:  # with no name, this would replace `\the` itself
        tex.meanings[f"\\the{counter}"] = Macro([*number_format, "{", counter, "}"])


def step_counter(tex: Interpreter, counter: str) -> None:
    """Increment `counter` and reset the counters that depend on it."""
    if "\\@currentlabel" in tex.meanings:
        tex.set_meaning("\\@currentlabel", None)
    changed = [_resolve_counter_alias(tex, counter)]
    set_value(tex, changed[0], get_value(tex, changed[0]) + 1)
    for parent in changed:
        for dependent in tex.state.counter_resets.get(parent, ()):
            if dependent not in changed:
                set_value(tex, dependent, 0)
                changed.append(dependent)


def format_reference(tex: Interpreter, counter: str) -> str:
    r"""Return the text of a `\ref` to the current value of `counter`."""
    prefix = f"\\p@{counter}"
    return (
        tex.render_tokens([prefix, f"\\the{counter}"])
        if prefix in tex.meanings
        else tex.render_command(f"\\the{counter}")
    )


def step_label_counter(tex: Interpreter, counter: str, kind: str = "", keys: list[str] | None = None) -> str:
    r"""Step `counter`, make it the target of `\label`, and return its formatted number."""
    step_counter(tex, counter)
    number = tex.render_command(f"\\the{counter}")
    reference = format_reference(tex, counter) if f"\\p@{counter}" in tex.meanings else number
    tex.set_local("anchor", LabelTarget(kind or counter, counter, reference, short_number=number, keys=keys))
    return number


@register_command("newcounter @definecounter", "anywhere")
def _define_counter(tex: Interpreter) -> None:
    create_counter(tex, tex.read_name(), to_string(tex.read_optional() or []))


@register_command("newaliascnt")
def _define_counter_alias(tex: Interpreter) -> None:
    alias, counter = tex.read_name(), tex.read_name()
    tex.meanings[f"\\c@{alias}"] = Register("count", f"\\c@{_resolve_counter_alias(tex, counter)}")
    tex.meanings[f"\\the{alias}"] = Macro([f"\\the{counter}"])


@register_commands("setcounter addtocounter", "anywhere")
def _assign_counter(tex: Interpreter, name: str) -> None:
    counter, number = tex.read_name(), tex.evaluate_quantity(tex.read_argument())
    set_value(tex, counter, number + (get_value(tex, counter) if name == "addtocounter" else 0))


@register_command("stepcounter", "anywhere")
def _execute_stepcounter(tex: Interpreter) -> None:
    step_counter(tex, tex.read_name())


@register_command("refstepcounter", "anywhere")
def _execute_refstepcounter(tex: Interpreter) -> None:
    kind = to_string(tex.read_optional() or [])
    step_label_counter(tex, tex.read_name(), kind)


@register_commands("numberwithin counterwithin @addtoreset", "anywhere")
def _add_counter_parent(tex: Interpreter, name: str) -> None:
    only_resets = tex.accept_star() or name == "@addtoreset"
    number_format = tex.read_optional() or ["\\arabic"]
    counter, parent = tex.read_name(), tex.read_name()
    if only_resets:
        create_counter(tex, counter, parent)
    else:
        set_parent_counter(tex, counter, parent, number_format[0])


@register_commands("counterwithout @removefromreset", "anywhere")
def _remove_counter_parent(tex: Interpreter, name: str) -> None:
    keeps_format = tex.accept_star() or name == "@removefromreset"
    counter, parent = tex.read_name(), tex.read_name()
    tex.state.counter_resets[parent] = [other for other in tex.state.counter_resets.get(parent, ()) if other != counter]
    if not keeps_format:
        _set_counter_format(tex, counter, ["\\arabic"])


@register_commands(" ".join(_REGISTER_KINDS), "anywhere")
def _define_register(tex: Interpreter, command: str) -> None:
    name = read_command_name(tex)
    tex.skip_arguments("=n" if command.endswith("def") else "")
    define_command(tex, name, Register(_REGISTER_KINDS[command], name), globally=True)


@register_command("newbox newsavebox newread newwrite newinsert newfam newlanguage", "anywhere")
def _allocate_register_number(tex: Interpreter) -> None:
    name = read_command_name(tex)
    tex.numeric_registers[name] = len(tex.numeric_registers) + 256  # above the numbers that papers use directly
    define_command(tex, name, Register("count", name), globally=True)


@register_commands("ud@counts ud@dimens ud@toks ud@indexed")
def _define_builtin_registers(tex: Interpreter, name: str) -> None:
    kind: RegisterKind = "count" if name == "ud@counts" else "toks" if name == "ud@toks" else "dimen"
    for token in tex.read_argument():
        if token[0] == "\\":
            register_kind = _INDEXED_KINDS.get(token, kind) if name == "ud@indexed" else kind
            define_command(tex, token, Register(register_kind, token, is_indexed=name == "ud@indexed"))


_INDEXED_KINDS: dict[Token, RegisterKind] = {
    **dict.fromkeys(r"\count \lccode \uccode \sfcode \mathcode \delcode".split(), "count"),
    "\\toks": "toks",
}


@register_commands("advance multiply divide", "anywhere")
def _apply_register_arithmetic(tex: Interpreter, name: str) -> None:
    tex.skip_spaces()
    register = tex.meanings.get(token := tex.read_expanded_token())
    if not isinstance(register, Register):
        register = Register("dimen", token)
    key = tex.read_register_key(register)
    tex.accept_keyword("by")
    operand = tex.read_glue() if name == "advance" and register.kind == "dimen" else tex.read_integer()
    old = tex.numeric_registers.get(key, 0)
    new = old + operand if name == "advance" else old * operand if name == "multiply" else old / (operand or 1)
    if key.startswith("\\c@"):
        tex.is_global = True
    tex.store_value(tex.numeric_registers, key, clamp_integer(new))


@register_command("setlength", "anywhere")
def _set_length(tex: Interpreter) -> None:
    register, length = tex.meanings.get(read_command_name(tex)), tex.read_argument()
    if isinstance(register, Register):
        tex.store_value(tex.numeric_registers, register.key, tex.evaluate_quantity(length, "dimen"))


@register_command("catcode", "anywhere")
def _assign_catcode(tex: Interpreter) -> None:
    character = tex.read_character_code()
    tex.skip_equals()
    tex.set_catcodes(tex.catcodes.with_code(character, tex.read_integer()))
