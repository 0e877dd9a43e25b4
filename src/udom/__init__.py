"""UDOM turns a scientific paper into one typed, graded document."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from udom.conversion.api import convert
    from udom.errors import UdomError
    from udom.model import Document
    from udom.sources.arxiv.listing import ArxivQuery
    from udom.tools.library import Library
    from udom.tools.management.preconditions import ConflictError
    from udom.writers import to_json, to_markdown

    __version__: str

__all__ = ["ArxivQuery", "ConflictError", "Document", "Library", "UdomError", "convert", "to_json", "to_markdown"]

# Imported on first use, so that `import udom` and `udom --help` are instant.
_MODULE_BY_EXPORT = {
    "ArxivQuery": "udom.sources.arxiv.listing",
    "ConflictError": "udom.tools.management.preconditions",
    "Document": "udom.model",
    "Library": "udom.tools.library",
    "UdomError": "udom.errors",
    "convert": "udom.conversion.api",
    "to_json": "udom.writers",
    "to_markdown": "udom.writers",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:  # Otherwise type checkers would accept any attribute name.

    def __getattr__(name):
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("udom")
        if name not in _MODULE_BY_EXPORT:
            raise AttributeError(f"module 'udom' has no attribute {name!r}")
        return getattr(importlib.import_module(_MODULE_BY_EXPORT[name]), name)
