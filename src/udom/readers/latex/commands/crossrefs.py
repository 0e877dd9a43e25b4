"""Labels and the text of cross-references to them."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from udom.readers.latex import encoded
from udom.readers.latex.blocks import LabelTarget
from udom.readers.latex.encoded import InlineSpan
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command, register_commands
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import Tokens, split_comma_list, to_literal_tokens, to_string, wrap_in_braces

_UNKNOWN_TARGET = LabelTarget(number="?")
# cleveref's abbreviations, singular and plural. Other plurals add an "s" unless they are in `_PLURALS`.
_ABBREVIATIONS = {"equation": ("eq.", "eqs."), "figure": ("fig.", "figs.")}
_PLURALS = {"appendix": "appendices", "corollary": "corollaries", "property": "properties", "hypothesis": "hypotheses"}
# The kind whose name each kind uses, unless the paper defines a name for it.
_FALLBACK_KINDS = {
    "subsection": "section", "subsubsection": "subsection", "paragraph": "subsubsection", "subparagraph": "paragraph",
    "subappendix": "appendix", "subsubappendix": "subappendix", "subfigure": "figure", "subtable": "table",
    "enumi": "item", "enumii": "enumi", "enumiii": "enumii", "enumiv": "enumiii", "lstlisting": "listing",
    "algocf": "algorithm",
}  # fmt: skip
_AUTOREF_NAMES = {
    **{name: name for name in "section subsection subsubsection paragraph chapter footnote line".split()},
    **dict.fromkeys(("enumi", "enumii", "enumiii", "enumiv"), "item"),
    **{name: name.capitalize() for name in "equation figure table appendix part theorem algorithm".split()},
    "subfigure": "Figure",
    "subtable": "Table",
    "lstlisting": "Listing",
}
_MIN_RANGE_LENGTH = 3


def read_label_key(tex: Interpreter) -> str:
    tex.read_optional()
    return tex.read_name()


@register_command("label zlabel", "anywhere", structural=True)
def _define_label(tex: Interpreter) -> None:
    kind = to_string(tex.read_optional() or [])
    set_label(tex, tex.read_name(), kind)


def set_label(tex: Interpreter, key: str, kind: str = "") -> None:
    """Bind the label `key` to the current label target, optionally overriding its `kind`."""
    anchor = tex.anchor
    if tex.count_lines and (line := tex.count_lines()):
        anchor = LabelTarget("line", "line", str(line))
    if isinstance(current_label := tex.meanings.get("\\@currentlabel"), Macro) and current_label.body:
        anchor = replace(anchor, number=tex.render_tokens(current_label.body))
    tex.state.labels[key] = replace(anchor, kind=kind) if kind else anchor
    (tex.output.pending_keys if anchor.keys is None else anchor.keys).append(key)


@register_command("protected@write", "anywhere")
def _define_label_from_aux_write(tex: Interpreter) -> None:
    r"""Define the label in a `\newlabel` written to the .aux file.

    Papers do this to create a label with custom text.
    """
    tex.skip_arguments("mm")
    line = tex.read_argument()
    if "\\newlabel" in line:
        with tex.isolate_input(line[line.index("\\newlabel") + 1 :]):
            key, fields = tex.read_name(), tex.read_argument()
        with tex.isolate_input(fields):
            tex.state.labels[key] = LabelTarget(number=tex.render_tokens(tex.read_argument()))
        tex.output.pending_keys.append(key)


def _create_deferred_reference(tex: Interpreter, keys: list[str], format_text: Callable[..., str]) -> str:
    """Return a placeholder for a reference that `format_text` formats once the targets of `keys` are known."""
    labels = tex.state.labels
    return tex.register_placeholder(
        InlineSpan(
            "ref",
            tex.register_placeholder(lambda: format_text(*(labels.get(key, _UNKNOWN_TARGET) for key in keys))),
            keys,
        )
    )


def _format_autoref(tex: Interpreter, anchor: LabelTarget) -> str:
    kind = "appendix" if anchor.kind == "appendix" else anchor.counter
    custom_names = (tex.render_command(f"\\{kind}{suffix}") for suffix in ("autorefname", "name"))
    name = (
        next(custom_names)
        or _AUTOREF_NAMES.get(kind)
        or next(custom_names)
        or tex.state.theorem_names.get(anchor.kind, "")
    )
    return f"{name} {anchor.number}".strip()


def _format_subref(tex: Interpreter, anchor: LabelTarget) -> str:
    r"""Format a `\subref`, in parentheses if subfig is loaded.

    Parentheses that are already part of the number are not doubled.
    """
    letter = anchor.short_number or anchor.number
    return f"({letter.strip('()')})" if "subfig" in tex.state.packages else letter


_REFERENCE_FORMATTERS: dict[str, Callable[[Interpreter, LabelTarget], str]] = {
    "ref": lambda tex, anchor: anchor.number,
    "vref": lambda tex, anchor: anchor.number,
    "eqref": lambda tex, anchor: f"({anchor.number})",
    "pageref": lambda tex, anchor: "?",
    "nameref": lambda tex, anchor: anchor.title or anchor.number,
    "subref": _format_subref,
    "footref": lambda tex, anchor: encoded.apply_style(anchor.number, encoded.SUPERSCRIPT),
    "autoref": _format_autoref,
    "Autoref": lambda tex, anchor: _capitalize_first(_format_autoref(tex, anchor)),
    "thref": lambda tex, anchor: f"{_get_cleveref_name(tex, anchor.kind, capitalize=True)} {anchor.number}",
    "labelcref": lambda tex, anchor: _format_label_number(tex, anchor),
    "namecref": lambda tex, anchor: _get_cleveref_name(tex, anchor.kind),
    "nameCref": lambda tex, anchor: _get_cleveref_name(tex, anchor.kind, capitalize=True),
    "lcnamecref": lambda tex, anchor: _get_cleveref_name(tex, anchor.kind).lower(),
}


@register_commands(" ".join(_REFERENCE_FORMATTERS), "prints")
def _emit_reference(tex: Interpreter, name: str) -> None:
    if tex.accept_star() and name == "subref" and "subfig" in tex.state.packages:
        name = "ref"  # in subfig, the star includes the figure's number
    keys = split_comma_list(tex.read_name()) if name == "labelcref" else [tex.read_name()]
    tex.write_text(
        _join_with_and(
            [
                _create_deferred_reference(tex, [key], lambda anchor: _REFERENCE_FORMATTERS[name](tex, anchor))
                for key in keys
            ]
        )
    )


@register_command("hyperref", "prints")
def _emit_hyperref(tex: Interpreter) -> None:
    key = tex.read_optional()
    tex.skip_arguments("mmm" if key is None else "")
    text = tex.render_tokens(tex.read_argument())
    tex.write_inline(InlineSpan("ref", text, [tex.expand_to_string(key)]) if key else lambda: text)


def _capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def _join_with_and(parts: list[str], last_separator: str = " and ") -> str:
    return " and ".join(parts) if len(parts) < 3 else ", ".join(parts[:-1]) + last_separator + parts[-1]


def _get_kind_fallbacks(tex: Interpreter, kind: str) -> list[str]:
    r"""Return `kind`, or its `\crefalias`, followed by the kinds whose names it falls back to."""
    chain = [tex.render_command(f"\\ud@crefalias@{kind}") or kind]
    while chain[-1] in _FALLBACK_KINDS:
        chain.append(_FALLBACK_KINDS[chain[-1]])
    return chain


def _get_cleveref_name(tex: Interpreter, kind: str, *, capitalize: bool = False, plural: bool = False) -> str:
    package_options = tex.state.packages.get("cleveref", [])
    is_capitalized = capitalize or bool({"capitalize", "capitalise"} & {*package_options})
    kinds = _get_kind_fallbacks(tex, kind)
    for candidate in kinds:
        same_case, other_case = (f"\\ud@{case}ref@{candidate}@{plural}" for case in ("Cc" if capitalize else "cC"))
        if same_case in tex.meanings:
            return tex.render_command(same_case)
        if other_case in tex.meanings:
            return (
                _capitalize_first(tex.render_command(other_case))
                if is_capitalized
                else tex.render_command(other_case).lower()
            )
    name = tex.state.theorem_names.get(kind, kinds[-1]).lower()
    if name in _ABBREVIATIONS and not capitalize and "noabbrev" not in package_options:
        name = _ABBREVIATIONS[name][plural]
    elif plural:
        name = _PLURALS.get(name, name + "s")
    return _capitalize_first(name) if is_capitalized else name


def _apply_custom_format(tex: Interpreter, format_command: str, anchor: LabelTarget) -> str | None:
    """Format `anchor` as the paper defined with `format_command`, such as "crefformat", or return None."""
    for kind in _get_kind_fallbacks(tex, anchor.kind):
        if (name := f"\\ud@{format_command}@{kind}") in tex.meanings:
            return tex.render_tokens([name, *wrap_in_braces(filter(None, [anchor.number])), "{", "}", "{", "}"])
    return None


def _format_label_number(tex: Interpreter, anchor: LabelTarget) -> str:
    default = f"({anchor.number})" if anchor.kind == "equation" else anchor.number
    return _apply_custom_format(tex, "creflabelformat", anchor) or default


def _group_ranges(anchors: list[tuple[str, LabelTarget]]) -> list[list[tuple[str, LabelTarget]]]:
    """Group consecutively numbered `anchors` that are enough for a range; the others stay single."""

    def get_range_key(entry: tuple[int, tuple[str, LabelTarget]]) -> object:
        *prefix, last = entry[1][1].number.split(".")
        return (prefix, int(last) - entry[0]) if last.isdecimal() else object()

    runs = [[pair for _, pair in run] for _, run in groupby(enumerate(anchors), get_range_key)]
    return [part for run in runs for part in ([run] if len(run) >= _MIN_RANGE_LENGTH else [[pair] for pair in run])]


def _format_cref(tex: Interpreter, keys: list[str], capitalize: bool, is_range: bool) -> str:
    def create_link(text: str, *targets: str) -> str:
        return tex.register_placeholder(InlineSpan("ref", text, list(targets)))

    by_kind: dict[str, list[tuple[str, LabelTarget]]] = {}
    for key in keys:
        anchor = tex.state.labels.get(key, _UNKNOWN_TARGET)
        by_kind.setdefault(_get_cleveref_name(tex, anchor.kind), []).append((key, anchor))
    groups: list[str] = []
    for pairs in by_kind.values():
        (key, anchor), is_capitalized = pairs[0], capitalize and not groups
        name = (
            _get_cleveref_name(tex, anchor.kind, capitalize=is_capitalized, plural=len(pairs) > 1)
            if anchor.kind
            else ""
        )
        if len(pairs) == 1:
            forms = ("Crefformat", "crefformat") if is_capitalized else ("crefformat",)
            custom_text = next(filter(None, (_apply_custom_format(tex, form, anchor) for form in forms)), None)
            groups.append(
                create_link(
                    (custom_text and (_capitalize_first(custom_text) if is_capitalized else custom_text))
                    or f"{name} {_format_label_number(tex, anchor)}".strip(),
                    key,
                )
            )
            continue
        pairs.sort(key=lambda pair: [(len(part), part) for part in pair[1].number.split(".")])
        parts = [
            create_link(
                " to ".join(dict.fromkeys(_format_label_number(tex, run[index][1]) for index in (0, -1))),
                *(key for key, _ in run),
            )
            for run in ([pairs] if is_range else _group_ranges(pairs))
        ]
        groups.append(f"{name} {_join_with_and(parts)}")
    return _join_with_and(groups, ", and ")


@register_commands("cref Cref crefrange Crefrange Vref zcref", "prints")
def _emit_cref(tex: Interpreter, name: str) -> None:
    tex.skip_arguments("so")
    is_range = name.endswith("range")
    keys = [tex.read_name(), tex.read_name()] if is_range else split_comma_list(tex.read_name())
    tex.write_inline(lambda: _format_cref(tex, keys, name[0].isupper(), is_range))


@register_commands("crefname Crefname")
def _define_crefname(tex: Interpreter, name: str) -> None:
    kind = tex.read_name()
    for plural in (False, True):
        set_cleveref_name(tex, name[0], kind, plural, tex.read_argument())


def set_cleveref_name(tex: Interpreter, case: str, kind: str, plural: bool, name: Tokens) -> None:
    tex.meanings[f"\\ud@{case}ref@{kind}@{plural}"] = Macro(name)


@register_commands("crefformat Crefformat creflabelformat")
def _define_crefformat(tex: Interpreter, name: str) -> None:
    kind = tex.read_name()
    tex.meanings[f"\\ud@{name}@{kind}"] = Macro(tex.read_argument(), 3)


@register_command("crefalias")
def _define_crefalias(tex: Interpreter) -> None:
    counter = tex.read_name()
    tex.meanings[f"\\ud@crefalias@{counter}"] = Macro(to_literal_tokens(tex.read_name()))
