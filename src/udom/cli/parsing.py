"""Command-line validation that Typer lacks."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from udom.cli.terminal import EXIT_USAGE, exit_with_error


class StrictCommand(TyperCommand):
    """A command that rejects a repeated single-value option, of which Typer would silently use the last value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, parameters = self.make_parser(ctx).parse_args(args=list(args))
        for parameter, count in Counter(parameters).items():
            is_single_value = isinstance(parameter, TyperOption) and not (parameter.multiple or parameter.is_flag)
            if is_single_value and count > 1 and not ctx.resilient_parsing:
                exit_with_error(f"{parameter.opts[0]} takes one value, but was given {count} times", EXIT_USAGE)
        return super().parse_args(ctx, args)
