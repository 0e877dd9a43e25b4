"""List environments and their items."""

import re

from udom.model import List, ListItem, Paragraph
from udom.readers.latex import encoded
from udom.readers.latex.blocks import Block, ItemStart, is_floating
from udom.readers.latex.commands import counters
from udom.readers.latex.interpreter import Environment, Interpreter
from udom.readers.latex.registry import register_command, register_commands, register_environment
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import (
    Tokens,
    merge_text_runs,
    parse_options,
    split_text_runs,
    split_tokens,
    to_string,
    wrap_in_braces,
)

_ENUMERATE_COUNTERS = ("enumi", "enumii", "enumiii", "enumiv")
_NUMBER_FORMATS = {"1": "\\arabic", "a": "\\alph", "A": "\\Alph", "i": "\\roman", "I": "\\Roman"}
_ENUMITEM_KEYWORD = re.compile(r"no(?:sep|itemsep)|resume\*?|wide|fullwidth|leftmargin|inline|compact")
_BULLET = "•"


def build_lists(blocks: list[Block]) -> list[Block]:
    """Combine items and their paragraphs into lists.

    A display, or any other block that an item cannot contain, ends a list.
    """
    result: list[Block] = []
    deferred_floats: list[Block] = []
    current: List | None = None
    for block in blocks:
        if is_floating(block):
            deferred_floats.append(block)
        elif not isinstance(block, ItemStart | Paragraph | List) or (isinstance(block, Paragraph) and not result):
            result.append(block)
            current = None
        else:
            if current is None:
                result.append(current := List(source="latex", items=[]))
            items = current.items
            current.keys += block.keys
            if isinstance(block, ItemStart):
                items.append(ListItem(marker=block.marker))
            elif isinstance(block, List):
                items += [ListItem(marker=item.marker, text=item.text, depth=item.depth + 1) for item in block.items]
            elif items and not items[-1].text:
                items[-1].text = block.text
            else:
                items.append(ListItem(text=block.text))
    return result + deferred_floats


def _start_item(tex: Interpreter, counter: str | None, label: Tokens, *, is_term: bool = False) -> None:
    """Start a list item marked with `label`, or with its optional argument if present.

    With `is_term`, the marker becomes the item's first words, as in a description list.
    """
    custom_label = tex.read_optional()
    tex.end_paragraph()
    if custom_label is None and counter:
        counters.step_label_counter(tex, counter)
    marker = encoded.to_unstyled_text(tex.render_tokens(label if custom_label is None else custom_label))
    if is_term:
        tex.add_blocks(ItemStart(_BULLET))
        tex.output.text_parts.append(encoded.apply_style(marker, encoded.BOLD) + " " if marker else "")
    else:
        tex.add_blocks(ItemStart(marker or (_BULLET if custom_label is None and label else None)))


def _expand_starred_format(tokens: Tokens, counter: str) -> Tokens:
    r"""Replace enumitem's `\alph*` and similar commands in `tokens` with `\alph{counter}`."""
    parts = split_text_runs(tokens)
    for index in reversed(range(1, len(parts))):
        if parts[index] == "*" and parts[index - 1] in _NUMBER_FORMATS.values():
            parts[index : index + 1] = wrap_in_braces([counter])
    return merge_text_runs(parts)


def _parse_label_pattern(pattern: Tokens, counter: str) -> tuple[Tokens, Tokens]:
    """Return the label and number tokens that a `pattern` such as `(a)` stands for."""
    parts, depth = split_text_runs(pattern), 0
    for index, part in enumerate(parts):
        depth += (part == "{") - (part == "}")
        if part in _NUMBER_FORMATS and not depth:
            number = [_NUMBER_FORMATS[part], *wrap_in_braces([counter])]
            return [*parts[:index], *number, *parts[index + 1 :]], number
    return pattern, ["\\arabic", *wrap_in_braces([counter])]


def _merge_list_settings(tex: Interpreter, name: str, level: int, option_tokens: Tokens) -> Tokens:
    presets = (tex.meanings.get(f"\\ud@list@{key}") for key in (name, f"{name},{level}"))
    return [
        *(token for preset in presets if isinstance(preset, Macro) for token in (*preset.body, ",")),
        *option_tokens,
    ]


def _configure_enumerate(tex: Interpreter, name: str) -> None:
    level = min(tex.lists.count("enumerate"), len(_ENUMERATE_COUNTERS) - 1)
    counter = _ENUMERATE_COUNTERS[level]
    option_tokens = tex.read_optional() or []
    settings = parse_options(_merge_list_settings(tex, name, level + 1, option_tokens))
    label, number = [f"\\label{counter}"], None
    first_option = split_tokens(option_tokens, ",")[0]
    if "label" in settings or "label*" in settings:
        parent = [f"\\label{_ENUMERATE_COUNTERS[level - 1]}"] if "label*" in settings and level else []
        label = [*parent, *_expand_starred_format(settings.get("label") or settings.get("label*", []), counter)]
        number = _expand_starred_format(settings["ref"], counter) if "ref" in settings else label
        tex.set_meaning(f"\\p@{counter}", Macro([]))
    elif (
        first_option and "=" not in to_string(first_option) and not _ENUMITEM_KEYWORD.fullmatch(to_string(first_option))
    ):
        label, number = _parse_label_pattern(first_option, counter)
        number = label if "enumitem" in tex.state.packages else number
    if number is not None:
        tex.set_meaning(f"\\the{counter}", Macro(number))
        tex.set_meaning(f"\\label{counter}", Macro(label))
    if "start" in settings or not {"resume", "resume*"} & settings.keys():
        counters.set_value(tex, counter, tex.evaluate_quantity(settings.get("start", ["1"])) - 1)
    tex.set_local("on_item", lambda tex: _start_item(tex, counter, [f"\\label{counter}"]))


def _configure_list(tex: Interpreter, kind: str, name: str) -> None:
    if kind == "enumerate":
        _configure_enumerate(tex, name)
    else:
        tex.read_optional()
        tex.set_local("on_item", lambda tex: _start_item(tex, None, [_BULLET], is_term=kind == "description"))
    tex.set_local("lists", (*tex.lists, kind))


@register_environment("itemize enumerate description")
def _read_standard_list(tex: Interpreter, kind: str) -> None:
    _configure_list(tex, kind, tex.frames[-1].name)
    tex.add_blocks(*build_lists(tex.read_body()))


@register_environment("itemize* enumerate* description*", structural=False)
def _read_inline_list(tex: Interpreter, kind: str) -> None:
    _configure_list(tex, kind[:-1], tex.frames[-1].name)
    blocks = tex.read_body()
    tex.output.text_parts.append(
        tex.flatten_blocks(
            [block for block in blocks if not (isinstance(block, ItemStart) and block.marker == _BULLET)]
        )
    )


@register_environment("list trivlist")
def _read_generic_list(tex: Interpreter, name: str) -> None:
    label = tex.read_argument() if name == "list" else []
    tex.set_meaning("\\@listctr", Macro([]))
    tex.load_definitions(tex.read_argument() if name == "list" else [], tex.origin)
    counter = tex.expand_to_string(["\\@listctr"]) or None
    tex.set_local("on_item", _start_run_in_item if name == "trivlist" else lambda tex: _start_item(tex, counter, label))
    blocks = tex.read_body()
    if any(isinstance(block, ItemStart) and block.keys for block in blocks):  # a user-defined bibliography
        tex.add_blocks(*blocks)
    elif any(isinstance(block, ItemStart) and block.marker for block in blocks):
        tex.add_blocks(*build_lists(blocks))
    else:  # a list used only to indent
        tex.add_blocks(*(block for block in blocks if not isinstance(block, ItemStart)))


def _start_run_in_item(tex: Interpreter) -> None:
    tex.end_paragraph()
    tex.output.text_parts.append(tex.render_tokens(tex.read_optional() or [], tex.style) + " ")


@register_command("item", structural=True)
def _execute_item(tex: Interpreter) -> None:
    if tex.on_item:
        tex.on_item(tex)
    elif tex.state.is_plain_tex:
        tex.push_tokens(["[", *wrap_in_braces(tex.read_argument()), "]"])
        _start_run_in_item(tex)
    else:
        _start_run_in_item(tex)


@register_command("setlist")
def _store_list_defaults(tex: Interpreter) -> None:
    tex.accept_star()
    selector, settings = to_string(tex.read_optional() or []).replace(" ", ""), tex.read_argument()
    tex.set_meaning(f"\\ud@list@{selector}", Macro(settings))


@register_commands("newlist renewlist")
def _define_list_environment(tex: Interpreter, _: str) -> None:
    name, kind = tex.read_name(), tex.read_name()
    tex.read_argument()
    if original := tex.environments.get(kind):
        tex.environments[name] = Environment(original.name, original.handler, is_structural=True)
