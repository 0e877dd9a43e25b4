r"""Groups, and the `\begin` and `\end` of environments."""

from functools import partial

from udom.readers.latex.commands.environments import (
    begin_user_environment,
    end_user_environment,
    get_environment_hook,
    is_user_environment,
)
from udom.readers.latex.commands.manual_theorems import infer_statement_environment
from udom.readers.latex.commands.theorems import read_undeclared_theorem
from udom.readers.latex.commands.unknown import skip_setting_arguments
from udom.readers.latex.encoded import UNPARSED_MARKER
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_character, register_command

MAX_GROUPS = 1000  # TeX's own limit is 255


def _check_group_limit(tex: Interpreter) -> bool:
    """Return whether another group may be opened, and report it if not."""
    if len(tex.frames) >= MAX_GROUPS:
        tex.report_diagnostic("work_limit", f"More than {MAX_GROUPS} groups are open; further ones were ignored.")
    return len(tex.frames) < MAX_GROUPS


@register_character("{")
def _open_brace(tex: Interpreter) -> None:
    if _check_group_limit(tex):
        tex.begin_group("{")


@register_character("}")
def _close_brace(tex: Interpreter) -> None:
    if frame := tex.find_group("{", cross_protected=False):
        tex.end_group(frame)


@register_command("begingroup")
def _execute_begingroup(tex: Interpreter) -> None:
    if _check_group_limit(tex):
        tex.begin_group()


@register_command("endgroup")
def _execute_endgroup(tex: Interpreter) -> None:
    if frame := tex.find_group("", cross_protected=False):
        tex.end_group(frame)


@register_command("begin")
def _begin_environment(tex: Interpreter) -> None:
    name = tex.read_name()
    if name == "document":
        tex.unread_token("\\document")
    elif len(tex.frames) >= MAX_GROUPS:
        tex.report_diagnostic(
            "work_limit", f"Environments are nested too deeply; the limit is {MAX_GROUPS} open groups."
        )
    elif is_user_environment(tex, name):
        begin_user_environment(tex, name)
        if not tex.has_text():
            tex.frames[-1].on_close = partial(infer_statement_environment, tex, tex.output, len(tex.output.blocks))
    elif builtin := tex.environments.get(name) or tex.environments.get(name.removesuffix("*")):
        tex.begin_group(name, is_brace_protected=True)
        if hook := get_environment_hook(tex, "begin", name):
            tex.load_definitions(hook, tex.origin)
        builtin.handler(tex, builtin.name)
    elif "\\" + name in tex.meanings:
        begin_user_environment(tex, name)
    else:
        _begin_unknown_environment(tex, name)


def _begin_unknown_environment(tex: Interpreter, name: str) -> None:
    tex.begin_group(name, is_brace_protected=True)
    if tex.origin == "document":
        tex.report_diagnostic("unknown_environment", f"Unknown environment {name}.")
    if not read_undeclared_theorem(tex, name):
        skip_setting_arguments(tex)
        tex.write_text(UNPARSED_MARKER)


@register_command("end")
def _end_environment(tex: Interpreter) -> None:
    if tex.state.is_plain_tex and tex.peek_token()[:1] != "{":
        tex.unread_token("\\enddocument")
        return
    name = tex.read_name()
    if name == "document":
        tex.unread_token("\\enddocument")
    elif is_user_environment(tex, name):
        end_user_environment(tex, name)
    else:
        _close_environment_group(tex, name)


def _close_environment_group(tex: Interpreter, name: str) -> None:
    if frame := tex.find_group(name):
        tex.end_group(frame)
    elif tex.origin == "document":
        tex.report_diagnostic("malformed", f"The environment {name} has an \\end but no \\begin.")
