"""Construction of the Typer application from functions, with help text from their docstrings."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import typer
from typer.core import TyperGroup

from udom.cli.parsing import StrictCommand

Command = Callable[..., None]

_EXAMPLES_HEADING = "Examples:\n"
_NO_REWRAP_MARKER = "\b\n"  # stops Typer from rewrapping the next paragraph


class CommandGroup(NamedTuple):
    summary: str
    commands: Mapping[str, Command]


HelpSections = Mapping[str, Mapping[str, Command | CommandGroup]]


def build_cli_app(sections: HelpSections, examples: list[str]) -> typer.Typer:
    """Build the Typer application, whose help lists the commands under the headings of `sections`, in order."""

    class SectionedGroup(TyperGroup):
        def format_commands(self, ctx: Any, formatter: Any) -> None:
            for heading, names in sections.items():
                with formatter.section(heading):
                    formatter.write_dl([(name.ljust(8), self.commands[name].short_help) for name in names])

    app = typer.Typer(
        name="udom",
        cls=SectionedGroup,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Rich's help alone would take longer to import than all the rest
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        epilog=_format_examples_epilog(examples),
    )
    for commands in sections.values():
        for name, command in commands.items():
            _register_command(app, name, command)
    return app


def _register_command(app: typer.Typer, name: str, command: Command | CommandGroup) -> None:
    if isinstance(command, CommandGroup):
        examples = [_split_docstring(member)[1].split("\n")[0].strip() for member in command.commands.values()]
        group = typer.Typer(no_args_is_help=True, rich_markup_mode=None, epilog=_format_examples_epilog(examples))
        for member in command.commands.items():
            _register_command(group, *member)
        app.add_typer(group, name=name, help=command.summary, short_help=command.summary)
    else:
        help_text, examples_text = _split_docstring(command)
        epilog = _NO_REWRAP_MARKER + _EXAMPLES_HEADING + examples_text
        app.command(name, cls=StrictCommand, help=help_text, short_help=help_text.partition("\n")[0], epilog=epilog)(
            command
        )


def _split_docstring(command: Command) -> tuple[str, str]:
    """Split the docstring of `command` at "Examples:" into the text above and below the options in its help."""
    help_text, _, examples_text = (inspect.getdoc(command) or "").partition(_EXAMPLES_HEADING)
    return help_text.strip(), examples_text


def _format_examples_epilog(examples: list[str]) -> str:
    return _NO_REWRAP_MARKER + _EXAMPLES_HEADING + "".join(f"  {example}\n" for example in examples)
