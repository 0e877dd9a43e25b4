"""A bundler for the page's ES modules, since browsers refuse `import` on a page that is opened from disk.

The modules must have no import cycle, and use only `import { a, b } from "./other.js";` and `export` before a
declaration.
"""

import posixpath
import re
from collections.abc import Mapping
from graphlib import TopologicalSorter

_IMPORT = re.compile(r'^import (\{[\w\s,]+\}) from "(\.[\w./-]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|const|class) (\w+))", re.MULTILINE)


def bundle_modules(modules: Mapping[str, str]) -> str:
    """Bundle `modules`, which maps paths to sources, into one script.

    Each module runs once, in its own scope, after the modules that it imports.
    """
    dependencies = {
        path: [_resolve_import(path, match[2]) for match in _IMPORT.finditer(text)] for path, text in modules.items()
    }
    scopes = (_wrap_module(path, modules[path]) for path in TopologicalSorter(dependencies).static_order())
    return '"use strict";\n{\nconst modules = {};\n' + "".join(scopes) + "}\n"


def _wrap_module(path: str, source: str) -> str:
    """Return the module at `path` as a function scope whose exports are stored in the script's `modules` object."""
    exported_names = ", ".join(match[2] for match in _EXPORT.finditer(source))
    source = _IMPORT.sub(lambda match: f'const {match[1]} = modules["{_resolve_import(path, match[2])}"];', source)
    source = _EXPORT.sub(r"\1", source)
    return f'modules["{path}"] = (() => {{\n{source}return {{ {exported_names} }};\n}})();\n'


def _resolve_import(importer_path: str, relative_path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer_path), relative_path))
