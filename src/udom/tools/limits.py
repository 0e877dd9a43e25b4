"""Range checks for the tools' numeric arguments."""

from udom.config import UsageError

MAX_TOKENS = 1_000_000
MAX_ITEMS = 1000
MAX_OFFSET = 2**30


def check_range(name: str, value: float, minimum: float, maximum: float) -> None:
    """Raise `UsageError` if `value`, the argument called `name`, is below `minimum` or above `maximum`."""
    if not minimum <= value <= maximum:
        raise UsageError(f"{name} must be from {minimum:,} to {maximum:,}, got {value:,}")
