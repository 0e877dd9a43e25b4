"""The entry point of the LaTeX reader, which converts source files to components."""

import posixpath
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from udom.errors import UnreadableSourceError
from udom.model import Diagnostic, DiagnosticCode, Figure, Footnote, Metadata, ParseResult, Severity, to_plain_text
from udom.readers.latex import commands, packages
from udom.readers.latex.authors import parse_author_fields
from udom.readers.latex.commands.environments import create_environment_commands
from udom.readers.latex.commands.frontmatter import render_front_matter
from udom.readers.latex.commands.graphics import IMAGE_OPTIONS_SEPARATOR
from udom.readers.latex.commands.unknown import execute_unknown_command
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.parser_state import ParserState
from udom.readers.latex.postprocess import create_resolver, finalize_blocks, resolve_components
from udom.readers.latex.prelude_loader import load_prelude
from udom.readers.latex.registry import ENVIRONMENTS, PRIMITIVES
from udom.readers.latex.source_tree import SourceTree
from udom.readers.latex.tex.lexer import Lexer
from udom.readers.latex.tex.stream import WORK_PER_CHARACTER

ENGINE_NAME = "udom-latex"
MAX_DIAGNOSTICS_PER_CODE = 50  # the rest are merged into one diagnostic
_SEVERITIES: dict[DiagnosticCode, Severity] = {"unknown_class": "info", "cut_source": "error"}


@cache
def _load_kernel() -> Interpreter:
    """Import all handlers and return a cached interpreter that has executed the kernel prelude."""
    for package in (commands, packages):
        for module in iter_modules(package.__path__):
            import_module(f"{package.__name__}.{module.name}")
    environment_commands = {
        token: meaning
        for builtin in ENVIRONMENTS.values()
        for token, meaning in create_environment_commands(builtin, builtin.name).items()
    }
    tex = Interpreter(
        ParserState(SourceTree({})), environment_commands | PRIMITIVES, dict(ENVIRONMENTS), execute_unknown_command
    )
    load_prelude(tex, "kernel")
    return tex


def _create_interpreter(source_tree: SourceTree, main_path: str) -> Interpreter:
    """Create an interpreter with a copy of the kernel's definitions and a work limit scaled to the source."""
    kernel = _load_kernel()
    state = ParserState(source_tree, main_path, symbols=dict(kernel.state.symbols))
    state.counter_resets = {counter: list(dependents) for counter, dependents in kernel.state.counter_resets.items()}
    tex = Interpreter(state, dict(kernel.meanings), dict(kernel.environments), execute_unknown_command)
    tex.numeric_registers.update(kernel.numeric_registers)
    tex.work_limit += WORK_PER_CHARACTER * sum(len(source_tree.files[path]) for path in source_tree.list_files(".tex"))
    return tex


def _read_document(source_tree: SourceTree, main_path: str) -> ParseResult:
    source_tree.root_directories = list(dict.fromkeys(["", posixpath.dirname(main_path)]))
    tex = _create_interpreter(source_tree, main_path)
    state = tex.state
    dialect = source_tree.detect_dialect(main_path)
    state.is_plain_tex, state.in_document = dialect == "plain", dialect != "latex"
    load_prelude(tex, f"dialect:{dialect}")
    tex.lexer = Lexer(source_tree.read_text(main_path), main_path)
    tex.execute_group(tex.frames[0])
    if not tex.is_finished and state.document_class:
        tex.report_diagnostic("cut_source", f"{main_path} ends before \\end{{document}}.")
    render_front_matter(tex)
    blocks = finalize_blocks(tex) if state.in_document else []
    resolver = create_resolver(tex, blocks)
    components = resolve_components(blocks, resolver)
    authors, unlinked_affiliations = parse_author_fields(state.author_fields, resolver.to_rich_text)
    components[:0] = [Footnote(source="latex", text=affiliation) for affiliation in unlinked_affiliations]
    metadata = Metadata(title=to_plain_text(resolver.to_rich_text(state.title)) or None, authors=authors)
    images = [name for figure in components if isinstance(figure, Figure) for name in figure.images]
    assets = {
        name: source_tree.files.get(name) or source_tree.files[name.partition(IMAGE_OPTIONS_SEPARATOR)[0]]
        for name in images
    }
    return ParseResult("latex", ENGINE_NAME, components, metadata, _collect_diagnostics(tex), assets)


def _collect_diagnostics(tex: Interpreter) -> list[Diagnostic]:
    by_code: dict[DiagnosticCode, list[tuple[str, int]]] = {}
    for (code, message), count in tex.diagnostic_counts.most_common():
        by_code.setdefault(code, []).append((message, count))
    for entries in by_code.values():
        if omitted := entries[MAX_DIAGNOSTICS_PER_CODE:]:
            entries[MAX_DIAGNOSTICS_PER_CODE:] = [
                (f"{len(omitted)} more diagnostics with this code were omitted.", sum(count for _, count in omitted))
            ]
    return [
        Diagnostic(code=code, severity=_SEVERITIES.get(code, "warning"), message=message, source="latex", count=count)
        for code, entries in by_code.items()
        for message, count in entries
    ]


def read_latex(files: Mapping[str, bytes]) -> ParseResult:
    """Parse a paper from its unpacked source. `files` maps POSIX relative paths to their bytes."""
    source_tree = SourceTree(files)
    main_path, *other_paths = source_tree.find_main_files()
    result = _read_document(source_tree, main_path)
    for index, path in enumerate(other_paths):
        _append_document(result, _read_document(source_tree, path), f"#{index}:")
    if not result.components:
        raise UnreadableSourceError("empty_source", f"{main_path} produces no readable text.")
    return result


def _append_document(result: ParseResult, other: ParseResult, prefix: str) -> None:
    """Append the top-level document `other` to `result`, adding `prefix` to its keys that collide."""
    existing_keys = {key for component in result.components for key in component.keys}
    new_keys = {key for component in other.components for key in component.keys}

    def rename_keys(keys: list[str]) -> list[str]:
        return [prefix + key if key in existing_keys and key in new_keys else key for key in keys]

    for component in other.components:
        component.keys = rename_keys(component.keys)
        component.parent = component.parent and rename_keys([component.parent])[0]
        for span in (span for part in component.get_text_parts() for span in part.spans):
            span.targets = rename_keys(span.targets)
    result.components += other.components
    result.diagnostics += other.diagnostics
    result.assets |= other.assets
