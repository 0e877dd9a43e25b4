"""Citation and bibliography commands. The `bibliography` package formats their output."""

import posixpath
from functools import cache

from udom.model import Heading, Paragraph, Reference
from udom.readers.latex import bibliography, encoded
from udom.readers.latex.bibliography import (
    CITE_COMMANDS,
    MULTICITE_COMMANDS,
    SETUP_COMMANDS,
    Bibliography,
    CitationFormatter,
)
from udom.readers.latex.blocks import BibliographyPlaceholder, Block, ItemStart, is_floating
from udom.readers.latex.commands import counters
from udom.readers.latex.commands.files import include_file, read_source_file
from udom.readers.latex.commands.sections import add_heading, get_top_depth
from udom.readers.latex.encoded import InlineSpan
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command, register_commands, register_environment
from udom.readers.latex.tex.lexer import Lexer, tokenize
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import Tokens, parse_options, split_comma_list, to_tex_source


@cache
def _tokenize_bbl_macros() -> Tokens:
    return tokenize(bibliography.BBL_MACROS)


def load_bbl_macros(tex: Interpreter) -> None:
    tex.load_definitions(_tokenize_bbl_macros(), "prelude")
    if not tex.state.citation_setup.style.author_year:
        tex.set_meaning("\\natexlab", Macro([], 1))


def get_citation_formatter(tex: Interpreter) -> CitationFormatter:
    state = tex.state
    if state.citation_formatter is None:
        state.citation_formatter = CitationFormatter(state.citation_setup, state.bib_items)
    return state.citation_formatter


def _read_citation_arguments(tex: Interpreter) -> tuple[list[str], list[str]]:
    """Read the arguments of a citation command, record the keys as cited, and return the keys and notes."""
    prenote = tex.read_optional("<", ">")
    notes = [to_tex_source(note) for note in (prenote, tex.read_optional(), tex.read_optional()) if note is not None]
    raw_keys = split_comma_list(tex.read_name())
    tex.state.cited_keys += [key.removeprefix("*") for key in raw_keys]
    tex.state.citation_setup.merged_keys |= {key[1:] for key in raw_keys if key.startswith("*")}
    keys = [key for key in raw_keys if not key.startswith("*")]
    if "amsrefs" in tex.state.packages and tex.accept_token("*", skip_spaces=False):
        notes.append(to_tex_source(tex.read_argument()))
    return keys, [*notes, ""] if prenote is not None and len(notes) == 1 else notes


@register_commands(" ".join(CITE_COMMANDS), "prints")
def _emit_citation(tex: Interpreter, name: str) -> None:
    star = tex.accept_star()
    keys, notes = _read_citation_arguments(tex)
    if keys:
        tex.write_inline(
            InlineSpan(
                "citation",
                tex.register_placeholder(
                    lambda: tex.render_source(get_citation_formatter(tex).format_citation(name, keys, notes, star))
                ),
                keys,
            )
        )


@register_commands(" ".join(MULTICITE_COMMANDS), "prints")
def _emit_multicite(tex: Interpreter, name: str) -> None:
    tex.skip_arguments("pp")
    parts = [_read_citation_arguments(tex)]
    while tex.peek_token() in ("[", "{"):
        parts.append(_read_citation_arguments(tex))
    text = tex.register_placeholder(
        lambda: tex.render_source(get_citation_formatter(tex).format_multicite(name, parts))
    )
    tex.write_inline(InlineSpan("citation", text, [key for keys, _ in parts for key in keys]))


@register_command("ud@amsbib")
def _emit_amsrefs_entry(tex: Interpreter) -> None:
    only_cross_referenced = tex.accept_star()
    key, kind, fields = tex.read_name(), tex.read_name(), to_tex_source(tex.read_argument())
    if not only_cross_referenced:
        entry = bibliography.format_amsrefs_entry(key, kind, fields, tex.state.citation_setup)
        tex.state.reference_fields |= entry.fields
        tex.push_tokens(tokenize(entry.tex))


@register_command("nocite", "anywhere")
def _record_nocite(tex: Interpreter) -> None:
    tex.state.cited_keys += split_comma_list(tex.read_name())


@register_commands(" ".join(SETUP_COMMANDS))
def _apply_citation_setting(tex: Interpreter, name: str) -> None:
    arguments = [
        (tex.read_optional() or []) if letter == "o" else tex.read_argument() for letter in SETUP_COMMANDS[name]
    ]
    tex.state.citation_setup.apply_command(name, [to_tex_source(argument) for argument in arguments])


@register_commands("bibitem harvarditem", structural=True)
def _start_bibitem(tex: Interpreter, name: str) -> None:
    optional_argument = tex.read_optional()
    label = None if optional_argument is None else to_tex_source(optional_argument)
    if name == "harvarditem":
        long_names, year = to_tex_source(tex.read_argument()), to_tex_source(tex.read_argument())
        label = f"\\citeauthoryear{{{long_names}}}{{{label or long_names}}}{{{year}}}"
    key = tex.read_name() or tex.state.generate_key()
    tex.state.bib_items.append(bibliography.BibItem(key, label))
    tex.end_paragraph()
    tex.add_blocks(ItemStart(None, keys=[key]))


def build_references(tex: Interpreter, blocks: list[Block]) -> list[Block]:
    """Convert each item in `blocks`, with its text, to a reference. Blocks before the first are unchanged."""
    starts = [index for index, block in enumerate(blocks) if isinstance(block, ItemStart)]
    result = blocks[: starts[0]] if starts else blocks
    for start, stop in zip(starts, [*starts[1:], len(blocks)], strict=False):
        item, *content = blocks[start:stop]
        separate_blocks = [block for block in content if isinstance(block, Heading) or is_floating(block)]
        text = tex.flatten_blocks(
            [block for block in content if not isinstance(block, Heading) and not is_floating(block)]
        )
        text = tex.state.bibliography_footnotes.get(
            "".join(item.keys[:1]), text
        )  # the .bbl copy has partly expanded macros
        marker = item.marker if isinstance(item, ItemStart) else None
        if (
            result
            and isinstance(result[-1], Reference)
            and tex.state.citation_setup.merged_keys.intersection(item.keys)
        ):
            result[-1].text = f"{result[-1].text.rstrip('. ')}; {text}"
            result[-1].keys += item.keys
        elif encoded.strip_markup(text):
            number = marker and marker.strip("[]().")
            result.append(Reference(source="latex", text=text, keys=item.keys, number=number, label=marker))
        result += separate_blocks
    return result


def convert_standalone_bibitems(tex: Interpreter, blocks: list[Block]) -> list[Block]:
    r"""Combine each `\bibitem` outside a bibliography with the next paragraph into a reference."""
    result: list[Block] = []
    for block in blocks:
        if result and isinstance(item := result[-1], ItemStart) and item.keys and isinstance(block, Paragraph):
            result[-1:] = build_references(tex, [item, block])
        else:
            result.append(block)
    return result


def _start_unkeyed_item(tex: Interpreter) -> None:
    marker = encoded.strip_markup(tex.render_tokens(tex.read_optional() or []))
    tex.end_paragraph()
    tex.add_blocks(ItemStart(marker or None))


def add_bibliography_heading(tex: Interpreter, title: Tokens | None = None) -> None:
    """Output a bibliography heading, unless the previous block already is one."""
    tex.end_paragraph()
    last = next((block for block in reversed(tex.output.blocks) if not is_floating(block)), None)
    if not (isinstance(last, Heading) and last.text.strip()[:3].lower() in ("ref", "bib", "lit")):
        depth = get_top_depth(tex)
        text = tex.render_tokens(title or ["\\refname" if depth else "\\bibname"])
        add_heading(tex, depth, text if encoded.strip_markup(text) else "References")


@register_environment("thebibliography mcitethebibliography references")
def _read_thebibliography(tex: Interpreter, name: str) -> None:
    tex.skip_arguments("ob" if name == "references" else "m")
    frame = tex.frames[-1]
    load_bbl_macros(tex)
    tex.set_local("style", 0)
    tex.set_local("on_item", _start_unkeyed_item)
    blocks = tex.read_body(frame)
    if any(isinstance(block, ItemStart) for block in blocks):
        blocks = build_references(tex, blocks)
    else:
        blocks = build_references(tex, [part for block in blocks for part in (ItemStart(None), block)])
    if blocks:
        add_bibliography_heading(tex)
        tex.add_blocks(*blocks)


def _find_bbl_file(tex: Interpreter) -> tuple[str, str] | None:
    """Return the path and text of the .bbl file named like the main file, or of the only .bbl file."""
    source_tree = tex.state.source_tree
    bbl_paths = source_tree.list_files(".bbl")
    path = source_tree.find_file(posixpath.splitext(tex.state.main_path)[0], (".bbl",)) or (
        bbl_paths[0] if len(bbl_paths) == 1 else None
    )
    return (path, source_tree.read_text(path)) if path and source_tree.read_text(path).strip() else None


@register_command("addbibresource addglobalbib")
def _add_bib_resource(tex: Interpreter) -> None:
    tex.read_optional()
    tex.state.bib_file_names += split_comma_list(tex.read_name())


@register_command("putbib")
def _include_bibunit(tex: Interpreter) -> None:
    tex.read_optional()
    counters.step_counter(tex, "bibunit")
    include_file(tex, f"bu{counters.get_value(tex, 'bibunit')}.bbl")


@register_commands("bibliography printbibliography", structural=True)
def _emit_bibliography(tex: Interpreter, name: str) -> None:
    state = tex.state
    if name == "bibliography":
        state.bib_file_names += split_comma_list(tex.read_name())
    elif title := parse_options(tex.read_optional()).get("title"):
        tex.meanings["\\refname"] = tex.meanings["\\bibname"] = Macro(title)
    if not state.in_document or state.has_bibliography or tex.origin != "document":
        return
    state.has_bibliography = True
    tex.end_paragraph()
    bbl_file = _find_bbl_file(tex)
    if bbl_file is None:
        tex.add_blocks(BibliographyPlaceholder())
    elif bibliography.is_biblatex_bbl(bbl_file[1]):
        tex.add_blocks(*_render_bibliography(tex, bibliography.format_biblatex_bbl(bbl_file[1], state.citation_setup)))
    else:
        tex.push_input(Lexer(bbl_file[1], bbl_file[0]))


def _render_bibliography(tex: Interpreter, formatted: Bibliography) -> list[Block]:
    tex.state.reference_fields |= formatted.fields
    for warning in formatted.warnings:
        tex.report_diagnostic("malformed", warning)
    if formatted.is_style_guessed:
        tex.report_diagnostic(
            "guessed_bibliography", "The bibliography's style is unknown, so its order and labels are guessed."
        )
    return tex.render_blocks(Lexer(formatted.tex))


def _read_bib_files(tex: Interpreter) -> list[str]:
    bib_files = (read_source_file(tex, name, (".bib", "")) for name in dict.fromkeys(tex.state.bib_file_names))
    return [pair[1] for pair in bib_files if pair]


def load_reference_fields(tex: Interpreter) -> None:
    """Load reference metadata from the .bib files, since a .bbl file often omits titles and DOIs."""
    state = tex.state
    if not state.reference_fields and (databases := _read_bib_files(tex)):
        state.reference_fields = bibliography.read_reference_fields(databases, [item.key for item in state.bib_items])


def render_bib_files(tex: Interpreter) -> list[Block]:
    """Build the bibliography from the .bib files and return its blocks."""
    state, bib_texts = tex.state, _read_bib_files(tex)
    if not bib_texts:
        tex.report_diagnostic(
            "missing_file", f"The source has no .bbl file and none of the .bib files {', '.join(state.bib_file_names)}."
        )
        return []
    bst_file = read_source_file(tex, state.citation_setup.bibliography_style or "", (".bst",))
    return _render_bibliography(
        tex,
        bibliography.build_bibliography(bib_texts, state.cited_keys, state.citation_setup, bst_file and bst_file[1]),
    )
