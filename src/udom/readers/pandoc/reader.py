"""Parsing of a LaTeX project with pandoc."""

import posixpath
from collections import Counter
from collections.abc import Mapping

from udom.errors import UnreadableSourceError
from udom.model import Diagnostic, Figure, ParseResult, Subfigure
from udom.readers.jats import parse_article_xml, read_article
from udom.readers.latex.bibliography import (
    CITE_COMMANDS,
    BibItem,
    CitationFormatter,
    build_bibliography,
    format_biblatex_bbl,
    is_biblatex_bbl,
)
from udom.readers.latex.parser_state import ParserState
from udom.readers.latex.source_tree import SourceTree
from udom.readers.latex.tex.stream import TokenStream
from udom.readers.latex.tex.tokens import Token, Tokens, split_comma_list, to_string, to_tex_source
from udom.readers.pandoc import runner
from udom.readers.pandoc.constructs import HANDLERS, PROTECTED_NAMES
from udom.readers.pandoc.displays import DISPLAY_ENVIRONMENTS
from udom.readers.pandoc.flatten import Flattener
from udom.readers.pandoc.numbering import Counters
from udom.readers.pandoc.postprocess import restore_annotations
from udom.readers.pandoc.preprocess import Preprocessor, build_pandoc_input

MAX_CONFIDENCE = 0.85  # pandoc drops unknown commands without a location, and numbering assumes a standard class.
MAX_REPORTED_COMMANDS = 8
_BIBLIOGRAPHY_COMMANDS = ("\\bibliography", "\\printbibliography")
_IMAGE_EXTENSIONS = ("", ".pdf", ".png", ".jpg", ".jpeg", ".eps")


def read_with_pandoc(files: Mapping[str, bytes]) -> ParseResult:
    """Parse the LaTeX project in `files` (content by path) into components, using pandoc."""
    engine = f"pandoc {runner.get_version()}"
    tree = SourceTree(files)
    state = ParserState(tree, tree.find_main_files()[0])
    tree.root_directories.append(posixpath.dirname(state.main_path))
    flattener = Flattener(state, PROTECTED_NAMES, DISPLAY_ENVIRONMENTS)
    tokens = _insert_bibliography(flattener, flattener.flatten_file(state.main_path, tree.read_text(state.main_path)))
    items = [BibItem(key, label) for label, key in _collect_command_arguments(tokens, {"\\bibitem"})]
    preprocessor = Preprocessor(
        HANDLERS, Counters("\\chapter" in tokens), CitationFormatter(state.citation_setup, items)
    )
    start, end = (_find_document_boundary(tokens, side) for side in ("\\begin", "\\end"))
    try:
        latex = build_pandoc_input(preprocessor, tokens[: start or 0], tokens[start or 0 : end])
    except RecursionError:
        raise UnreadableSourceError("over_limit", "the source's commands are nested hundreds deep") from None
    conversion = runner.convert_to_jats(latex)
    root = parse_article_xml(conversion.jats)
    keys = restore_annotations(root, preprocessor.annotations)
    parse_result = read_article(root)
    parse_result.source, parse_result.engine = "latex", engine
    _restore_latex_origin(parse_result, keys, tree)
    parse_result.diagnostics = [
        Diagnostic(code=code, message=message, count=count, source="latex")
        for (code, message), count in flattener.diagnostic_counts.items()
    ]
    if skipped := Counter(conversion.skipped_commands):
        command_names = ", ".join(name for name, _ in skipped.most_common(MAX_REPORTED_COMMANDS))
        message = f"pandoc skipped unknown commands, such as {command_names}"
        parse_result.diagnostics.append(
            Diagnostic(code="unknown_command", message=message, count=skipped.total(), source="latex")
        )
    return parse_result


def _find_document_boundary(tokens: Tokens, command: Token) -> int | None:
    """Return the index of the begin or end `command` of the `document` environment in `tokens`."""
    return next(
        (
            index
            for index, token in enumerate(tokens)
            if token == command and tokens[index + 2 : index + 3] == ["document"]
        ),
        None,
    )


def _collect_command_arguments(tokens: Tokens, commands: set[Token]) -> list[tuple[str | None, str]]:
    """Return the first optional argument and the mandatory argument of each use of `commands`."""
    stream, arguments = TokenStream(), []
    stream.push_tokens(tokens)
    while token := stream.read_token():
        if token in commands:
            stream.accept_star()
            optional_argument = stream.read_optional()
            stream.read_optional()
            arguments.append(
                (
                    None if optional_argument is None else to_tex_source(optional_argument),
                    to_string(stream.read_argument()),
                )
            )
    return arguments


def _insert_bibliography(flattener: Flattener, tokens: Tokens) -> Tokens:
    """Return `tokens` with the entries of the .bbl or .bib files inserted at the bibliography command.

    pandoc does not read .bbl files, and .bib entries must first be selected, sorted and formatted.
    """
    index = next((index for index, token in enumerate(tokens) if token in _BIBLIOGRAPHY_COMMANDS), None)
    if index is None or "\\bibitem" in tokens:
        return tokens
    tree, setup = flattener.state.source_tree, flattener.state.citation_setup
    if path := tree.find_file(posixpath.splitext(flattener.state.main_path)[0], (".bbl",)):
        text = tree.read_text(path)
        text = format_biblatex_bbl(text, setup).tex if is_biblatex_bbl(text) else text
    else:
        database_names = [
            name
            for _, argument in _collect_command_arguments(tokens, {"\\bibliography", "\\addbibresource"})
            for name in split_comma_list(argument)
        ]
        databases = [tree.read_text(path) for name in database_names if (path := tree.find_file(name, (".bib", "")))]
        cite_commands = {f"\\{name}" for name in (*CITE_COMMANDS, "nocite")}
        text = build_bibliography(
            databases,
            [key for _, keys in _collect_command_arguments(tokens, cite_commands) for key in split_comma_list(keys)],
            setup,
            None,
        ).tex
    return [*tokens[:index], *flattener.flatten_file("", text), *tokens[index:]]


def _restore_latex_origin(parse_result: ParseResult, keys: dict[str, list[str]], tree: SourceTree) -> None:
    """Mark all components as coming from LaTeX, add their label `keys`, and load images from `tree`.

    Their confidence is capped at `MAX_CONFIDENCE`.
    """
    for component in parse_result.components:
        component.source = "latex"
        component.confidence = min(component.confidence, MAX_CONFIDENCE)
        component.keys += [key for name in component.keys for key in keys.get(name, ())]
        figures: list[Figure | Subfigure] = [component, *component.subfigures] if isinstance(component, Figure) else []
        for figure in figures:
            figure.images = [path for name in figure.images if (path := tree.find_file(name, _IMAGE_EXTENSIONS))]
            parse_result.assets |= {path: tree.files[path] for path in figure.images}
