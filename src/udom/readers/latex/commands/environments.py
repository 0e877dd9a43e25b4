"""User-defined and built-in environments, and functions that read a body without executing it."""

import re

from udom.readers.latex.interpreter import Environment, Interpreter
from udom.readers.latex.registry import create_primitive, register_command, register_environment
from udom.readers.latex.tex.meanings import Macro, Meaning, Primitive
from udom.readers.latex.tex.stream import SEARCHED_CHARACTERS_PER_WORK_UNIT, TokenStream
from udom.readers.latex.tex.tokens import Token, Tokens, to_literal_tokens, to_string, to_tex_source, wrap_in_braces

_CLOSE_COMMAND = "\\ud@close"


def is_user_environment(tex: Interpreter, name: str) -> bool:
    """Return whether the environment `name` is defined by macros rather than by a built-in handler."""
    builtin = tex.environments.get(name)
    meaning, end = tex.meanings.get("\\" + name), tex.meanings.get("\\end" + name)
    if builtin:  # a command may share its name
        return not builtin.is_structural and isinstance(meaning, Macro) and isinstance(end, Macro)
    return isinstance(meaning, Macro) or (isinstance(meaning, Primitive) and end is not None)


def begin_user_environment(tex: Interpreter, name: str) -> None:
    tex.begin_group(name, is_brace_protected=True)
    tex.push_tokens([*get_environment_hook(tex, "begin", name), "\\" + name])


def end_user_environment(tex: Interpreter, name: str) -> None:
    end = ["\\end" + name] if "\\end" + name in tex.meanings else []
    tex.push_tokens(
        [*get_environment_hook(tex, "end", name), *end, _CLOSE_COMMAND, *wrap_in_braces(to_literal_tokens(name))]
    )


def get_environment_hook(tex: Interpreter, side: str, name: str) -> Tokens:
    return [hook] if (hook := f"\\ud@{side}@{name}@hook") in tex.meanings else []


@register_command(_CLOSE_COMMAND[1:], "anywhere")
def _close_named_group(tex: Interpreter) -> None:
    if frame := tex.find_group(to_string(tex.read_argument())):
        tex.end_group(frame)


def create_environment_commands(builtin: Environment, name: str) -> dict[Token, Meaning]:
    r"""Create the commands `\name` and `\endname`, on which papers build their own environments."""
    group = "\\" + name

    def begin_environment(tex: Interpreter) -> None:
        tex.begin_group(group)
        builtin.handler(tex, builtin.name)

    def end_environment(tex: Interpreter) -> None:
        if frame := tex.find_group(group) or tex.find_group(name):
            tex.end_group(frame)

    return {
        group: create_primitive(group, begin_environment),
        f"\\end{name}": create_primitive(f"\\end{name}", end_environment),
    }


def read_body_tokens(stream: TokenStream, name: str) -> Tokens:
    r"""Return the unexpanded tokens up to the `\end` of the environment `name`, which stays in the input."""
    tokens: Tokens = []
    depth = 0
    while token := stream.read_token():
        if token in ("\\begin", "\\end"):
            argument = stream.read_argument()
            if to_string(argument) in (name, "document") and (depth := depth + (1 if token == "\\begin" else -1)) < 0:
                stream.push_tokens([token, *wrap_in_braces(argument)])
                break
            tokens += [token, *wrap_in_braces(argument)]
        else:
            tokens.append(token)
    return tokens


def consume_environment(tex: Interpreter, name: str) -> Tokens:
    """Consume and close the innermost environment, and return its unexecuted tokens.

    It may also be ended by a macro, or by the end of an enclosing user-defined environment.
    """
    tokens: Tokens = []
    nested_names: list[str] = []
    frame = tex.frames[-1]
    while (token := tex.read_token()) and (nested_names or token != "\\end" + name):
        if token == "\\begin":
            nested_names.append(to_string(argument := tex.read_argument()))
            tokens += [token, *wrap_in_braces(argument)]
        elif token == "\\end":
            ended_name = to_string(argument := tex.read_argument())
            if ended_name in nested_names:
                del nested_names[len(nested_names) - 1 - nested_names[::-1].index(ended_name) :]
                tokens += [token, *wrap_in_braces(argument)]
            elif ended_name == "document" or tex.find_group(ended_name):
                if ended_name != frame.name:
                    tex.push_tokens(["\\end", *wrap_in_braces(argument)])
                break
        elif type(macro := tex.meanings.get(token)) is Macro and not nested_names and _is_closing_macro(macro, name):
            tex.call_macro(token, macro)
        else:
            tokens.append(token)
    tex.end_group(frame)
    return tokens


def _is_closing_macro(macro: Macro, name: str) -> bool:
    return "\\end" in macro.body and name in macro.body and "\\begin" not in macro.body


def read_verbatim_body(tex: Interpreter) -> str:
    r"""Return the raw characters up to the `\end` of the innermost environment, which stays in the input."""
    named_frame = next((frame for frame in reversed(tex.frames) if frame.is_brace_protected), tex.frames[-1])
    names = [named_frame.name, tex.frames[-1].name.lstrip("\\")]
    if "\\end" in tex.pending:  # inside an argument, where line breaks are already lost
        return to_tex_source(read_body_tokens(tex, tex.frames[-1].name)).replace("\\par ", "\n\n")
    end_pattern = re.compile(rf"\\end *\{{(?:{'|'.join(map(re.escape, names))})\}}")
    if not tex.frames[-1].is_brace_protected and not end_pattern.search(
        tex.lexer.text, tex.lexer.position
    ):  # not used as an environment
        tex.work += len(tex.lexer.text) // SEARCHED_CHARACTERS_PER_WORK_UNIT
        tex.end_group(tex.frames[-1])
        return ""
    tex.pending.clear()
    return tex.lexer.read_until(end_pattern)


@register_environment("comment CCSXML")
def discard_environment(tex: Interpreter, name: str) -> None:
    read_verbatim_body(tex)


def begin_plain_block(tex: Interpreter, signature: str = "") -> None:
    """Begin an environment that only separates its content into paragraphs, skipping `signature`."""
    tex.skip_arguments(signature)
    tex.flush_text()
    tex.frames[-1].on_close = tex.flush_text


@register_command("ud@blocks")
def _define_plain_blocks(tex: Interpreter) -> None:
    r"""Execute `\ud@blocks{signature}{names}`: define environments that only separate their content."""
    signature = to_string(tex.read_argument())
    for name in to_string(tex.read_argument()).split():
        _add_environment(
            tex, name, Environment(name, lambda tex, _: begin_plain_block(tex, signature), is_structural=False)
        )


@register_command("ud@environments")
def _define_environment_aliases(tex: Interpreter) -> None:
    r"""Execute `\ud@environments{name}{names}`: define `names` as aliases of the environment `name`."""
    original = tex.environments[to_string(tex.read_argument())]
    for name in to_string(tex.read_argument()).split():
        _add_environment(tex, name, original)


def _add_environment(tex: Interpreter, name: str, builtin: Environment) -> None:
    tex.environments[name] = builtin
    for token, meaning in create_environment_commands(builtin, name).items():
        tex.meanings.setdefault(token, meaning)


@register_command("excludecomment excludeversion")
def _define_excluded_environment(tex: Interpreter) -> None:
    name = tex.read_name()
    tex.environments[name] = Environment(name, discard_environment, is_structural=True)


@register_command("includecomment includeversion")
def _define_included_environment(tex: Interpreter) -> None:
    name = tex.read_name()
    tex.environments[name] = Environment(name, lambda tex, _: None, is_structural=False)
