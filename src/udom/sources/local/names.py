"""What the name of a file or directory indicates about its content."""

import re

_GENERIC_NAME = re.compile(
    r"paper|full-?text|main|ms|manuscript|article|index|e-?print|sources?|src|(la)?tex|html|pdf|xml|jats", re.I
)
_ASSET_DIRECTORY = re.compile(r"fig(ure)?s?|im(age|g)s?|pics|pictures|plots|graphics|assets|anc|.*_files", re.I)


def is_generic_name(name: str) -> bool:
    """Return whether `name` states a file's role, such as `main` or `source`, and identifies no paper."""
    return bool(_GENERIC_NAME.fullmatch(name))


def is_asset_directory(name: str) -> bool:
    """Return whether a directory with this `name` usually contains figures."""
    return bool(_ASSET_DIRECTORY.fullmatch(name))
