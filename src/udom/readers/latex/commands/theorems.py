"""Theorem and proof environments."""

from dataclasses import replace
from functools import partial

from udom.model import Proof, RichText, Theorem
from udom.readers.latex import encoded
from udom.readers.latex.blocks import LabelTarget
from udom.readers.latex.commands import counters
from udom.readers.latex.commands.crossrefs import set_cleveref_name, set_label
from udom.readers.latex.commands.environments import create_environment_commands, read_body_tokens
from udom.readers.latex.commands.manual_theorems import attach_statement_body
from udom.readers.latex.interpreter import Environment, Interpreter
from udom.readers.latex.registry import create_primitive, register_command, register_commands, register_environment
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import (
    Tokens,
    parse_options,
    split_tokens,
    to_literal_tokens,
    to_string,
    wrap_in_braces,
)
from udom.text.theorem_labels import infer_theorem_name

_THEOREM_OPTION_KEYS = {"name", "label", "restate", "note", "title", "continues"}


def _read_theorem(heading: Tokens, counter: str | None, is_tcolorbox: bool, tex: Interpreter, name: str) -> None:
    """Read a theorem environment. If `is_tcolorbox`, its title and label are mandatory arguments."""
    tex.end_paragraph()
    title, label = tex.read_optional(), ""
    if is_tcolorbox:
        title, label = tex.read_argument(), tex.read_name()
        label = label and f"{tex.render_command(f'{_LABEL_PREFIX_MACRO}{name}')}:{label}"
    elif title and "=" in to_string(title) and (settings := parse_options(title)).keys() <= _THEOREM_OPTION_KEYS:
        title, label = (
            settings.get("name") or settings.get("note") or settings.get("title"),
            to_string(settings.get("label", [])),
        )
    tex.set_local("style", 0)
    heading_text = encoded.strip_markup(tex.render_tokens(heading)).rstrip(".:")
    statement = Theorem(source="latex", label=heading_text)
    if restated := tex.render_command("\\ud@restated"):
        statement.number = restated
        tex.set_meaning("\\ud@restated", None)
    elif counter:
        counters.step_counter(tex, counter)
        statement.number = tex.render_command(f"\\the{counter}") or None
        tex.set_local(
            "anchor", LabelTarget(name, counter, counters.format_reference(tex, counter), keys=statement.keys)
        )
    else:
        tex.set_local("anchor", replace(tex.anchor, keys=statement.keys))
    statement.label = f"{heading_text} {statement.number or ''}".strip()
    tex.state.last_theorem_number = statement.number or ""
    if encoded.strip_markup(text := tex.render_tokens(title or [])):
        statement.title, tex.anchor.title = RichText(text=text), text
    if label:
        set_label(tex, label)
    tex.add_blocks(*attach_statement_body(tex, statement, tex.read_body()))


_LABEL_PREFIX_MACRO = "\\ud@labelprefix@"


def declare_theorem(
    tex: Interpreter,
    name: str,
    heading: Tokens,
    *,
    numbered: bool,
    shared_counter: str = "",
    parent_counter: str = "",
    is_tcolorbox: bool = False,
) -> None:
    """Define the theorem environment `name`, labeled `heading`, and its counter."""
    if not name:  # the empty name is reserved for anonymous groups
        return
    counter = (shared_counter or name) if numbered else None
    if numbered and shared_counter and shared_counter != name:
        counters.create_counter(tex, shared_counter)
        tex.meanings[f"\\the{name}"] = Macro([f"\\the{shared_counter}"])
        tex.meanings.setdefault(f"\\c@{name}", tex.meanings[f"\\c@{shared_counter}"])
    elif numbered and not shared_counter:
        tex.meanings.pop(f"\\c@{name}", None)  # the paper's declaration overrides that of its class
        for dependents in tex.state.counter_resets.values():
            dependents[:] = [other for other in dependents if other != name]
        counters.set_parent_counter(tex, name, parent_counter) if parent_counter else counters.create_counter(tex, name)
    builtin = tex.environments[name] = Environment(
        name, partial(_read_theorem, heading, counter, is_tcolorbox), is_structural=True
    )
    for token, meaning in create_environment_commands(builtin, name).items():
        if not isinstance(tex.meanings.get(token), Macro):
            tex.meanings[token] = meaning
    tex.state.theorem_names[name] = encoded.strip_markup(tex.render_tokens(heading))


@register_commands(
    "newtheorem spnewtheorem newproof newdefinition newmdtheoremenv newshadetheorem renewtheorem", structural=True
)
def _execute_newtheorem(tex: Interpreter, command: str) -> None:
    starred = tex.accept_star() or command == "newproof"
    tex.read_optional()
    name, shared_counter, heading = tex.read_name(), to_string(tex.read_optional() or []), tex.read_argument()
    parent_counter = to_string(tex.read_optional() or [])
    tex.skip_arguments("mm" if command == "spnewtheorem" else "")
    if name == "proof" or to_string(heading).rstrip(".:") == "Proof":
        tex.environments[name] = tex.environments.get("proof", _PROOF_ENVIRONMENT)
    else:
        declare_theorem(
            tex, name, heading, numbered=not starred, shared_counter=shared_counter, parent_counter=parent_counter
        )


@register_command("declaretheorem", structural=True)
def _execute_declaretheorem(tex: Interpreter) -> None:
    before, declared, after = tex.read_optional(), tex.read_name(), tex.read_optional()
    settings = parse_options([*(before or []), ",", *(after or [])])

    def get_setting(*keys: str) -> Tokens:
        return next((settings[key] for key in keys if key in settings), [])

    for name in declared.replace(" ", "").split(","):
        declare_theorem(
            tex,
            name,
            get_setting("name", "title", "heading") or to_literal_tokens(name.capitalize()),
            numbered=to_string(get_setting("numbered")) != "no",
            shared_counter=to_string(get_setting("sibling", "numberlike", "sharenumber")),
            parent_counter=to_string(get_setting("numberwithin", "parent", "within")),
        )
        for case, key in (("c", "refname"), ("C", "Refname")):
            for plural, text in zip(
                (False, True), split_tokens(get_setting(key), ",") if key in settings else (), strict=False
            ):
                set_cleveref_name(tex, case, name, plural, text)


@register_command("newtcbtheorem NewTcbTheorem", structural=True)
def _execute_newtcbtheorem(tex: Interpreter) -> None:
    settings, name, heading = parse_options(tex.read_optional()), tex.read_name(), tex.read_argument()
    tex.read_argument()
    tex.meanings[_LABEL_PREFIX_MACRO + name] = Macro(tex.read_argument())
    shared_counter = to_string(settings.get("use counter from") or settings.get("use counter", []))
    declare_theorem(
        tex,
        name,
        heading,
        numbered=True,
        shared_counter=shared_counter,
        parent_counter=to_string(settings.get("number within", [])),
        is_tcolorbox=True,
    )


@register_environment("restatable restatable*")
def _read_restatable(tex: Interpreter, name: str) -> None:
    title, kind, macro = tex.read_optional(), tex.read_name(), "\\" + tex.read_name()
    statement = [
        "\\begin",
        *wrap_in_braces(to_literal_tokens(kind)),
        *(["[", *wrap_in_braces(title), "]"] if title else []),
        " ",
    ]
    statement += [*read_body_tokens(tex, name), "\\end", *wrap_in_braces(to_literal_tokens(kind))]
    tex.end_paragraph()
    first_equation = counters.get_value(tex, "equation")
    tex.add_blocks(*tex.render_blocks(statement))
    number = tex.state.last_theorem_number
    restatement = ["\\def", "\\ud@restated", *wrap_in_braces(to_literal_tokens(number))]
    restatement += [token if token != "\\label" else "\\@gobble" for token in statement]

    def restate_theorem(tex: Interpreter) -> None:
        tex.accept_star()
        tex.end_paragraph()
        equation_number = counters.get_value(tex, "equation")
        counters.set_value(tex, "equation", first_equation)
        tex.add_blocks(*tex.render_blocks(restatement))
        counters.set_value(tex, "equation", equation_number)

    tex.meanings[macro] = create_primitive(macro, restate_theorem)


@register_environment("proof")
def _read_proof(tex: Interpreter, _: str) -> None:
    tex.end_paragraph()
    tex.set_local("style", 0)
    title = tex.render_tokens(tex.read_optional() or ["\\proofname"]).rstrip(".: ")
    if title and tex.render_command("\\ud@proofprefix") and "proof" not in title.lower():
        title = f"Proof ({title})"
    statement = Proof(
        source="latex", title=RichText(text=title) if encoded.strip_markup(title) not in ("", "Proof") else None
    )
    tex.add_blocks(*attach_statement_body(tex, statement, tex.read_body()))


_PROOF_ENVIRONMENT = Environment("proof", _read_proof, is_structural=True)


def read_undeclared_theorem(tex: Interpreter, name: str) -> bool:
    """Read the undeclared environment `name` as a theorem if it is a common theorem name; return whether it is.

    Such environments are typically declared by a class that is not in the source.
    """
    heading = infer_theorem_name(name)
    if heading:
        declare_theorem(tex, name, [heading], numbered=not name.endswith("*"))
        tex.environments[name].handler(tex, name)
    return heading is not None
