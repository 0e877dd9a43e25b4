"""Handlers that rewrite LaTeX commands and environments into a form that pandoc can parse."""

import re

from udom.readers.latex.bibliography import CITE_COMMANDS
from udom.readers.latex.tex.lexer import tokenize
from udom.readers.latex.tex.tokens import (
    PAR,
    split_comma_list,
    split_tokens,
    to_string,
    to_tex_source,
    trim_tokens,
    wrap_in_braces,
)
from udom.readers.pandoc.displays import DISPLAY_ENVIRONMENTS, rewrite_display, rewrite_formula
from udom.readers.pandoc.numbering import SECTIONS, Annotation, to_uppercase_letter
from udom.readers.pandoc.preprocess import Handler, Preprocessor
from udom.text.theorem_labels import infer_theorem_name

# Float kind and argument signature of each environment: "o" is optional, "m" mandatory.
_FLOATS = {
    **dict.fromkeys(("figure", "sidewaysfigure", "teaserfigure", "SCfigure"), ("figure", "o")),
    **dict.fromkeys(("table", "sidewaystable"), ("table", "o")),
    "wrapfigure": ("figure", "omom"),
    "wraptable": ("table", "omom"),
    "algorithm": ("algorithm", "o"),
    "subfigure": ("panel", "om"),
    "subtable": ("panel", "om"),
}
_TABULARS = {"tabular": "o", "tabular*": "mo", "tabularx": "mo", "tabulary": "mo", "longtable": "o", "NiceTabular": "o"}
_LISTS = {"itemize": "itemize", "enumerate": "enumerate", "description": "description", "tablenotes": "description"}
_LISTS |= {"compactitem": "itemize", "compactenum": "enumerate", "inparaenum": "enumerate", "list": "itemize"}
_BIBLIOGRAPHIES = {"thebibliography": "m", "mcitethebibliography": "m", "references": ""}
_DRAWING_ENVIRONMENTS = {"tikzpicture", "picture", "pspicture", "tikzcd", "forest", "overpic", "circuitikz"}
_ENVIRONMENT_SIGNATURES = {
    "minipage": "ooom",
    "adjustbox": "m",
    "multicols": "m",
    "spacing": "m",
    "adjustwidth": "mm",
    "list": "mm",
}
_REFERENCE_COMMANDS = "ref eqref autoref cref Cref subref pageref"
_IGNORED_COMMANDS = "date affiliation affil address email institute inst orcid bibliography nocite addbibresource"
# pandoc would parse a group after one of these commands as its argument, and drop it.
_SWITCHES = (
    "tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge sc boldmath unboldmath begingroup "
    "endgroup smallskip medskip bigskip newpage clearpage vfill vfil leavevmode null tableofcontents nopagebreak "
    "twocolumn onecolumn raggedright sloppy printbibliography"
)
_COLUMN_SPEC_TOKEN = re.compile(r"\*\{(\d\d?)\}\{|[{}]|[A-Za-z]")
_MAX_COLUMN_REPEATS = 99  # Nested `*{n}{...}` counts multiply, so their product is capped.
_MAX_SPAN_DIGITS = 2  # A cell that spans 100 or more rows or columns is read as a single cell.


def _skip_arguments(preprocessor: Preprocessor, signature: str) -> None:
    """Consume one argument for each letter of `signature`: "m" is mandatory, "o" optional."""
    for kind in signature:
        _ = preprocessor.read_argument() if kind == "m" else preprocessor.read_optional()


def _begin_environment(preprocessor: Preprocessor, _: str) -> None:
    """Read an environment name and open the equivalent that pandoc supports."""
    name = preprocessor.read_string_argument()
    base_name = name.rstrip("*")
    if base_name in DISPLAY_ENVIRONMENTS:
        rewrite_display(preprocessor, name, preprocessor.read_environment_body(name))
    elif base_name in _DRAWING_ENVIRONMENTS:
        preprocessor.read_environment_body(name)
    elif base_name in _FLOATS:
        _skip_arguments(preprocessor, _FLOATS[base_name][1])
        preprocessor.begin_environment(name, "quote", Annotation(_FLOATS[base_name][0]))
    elif name in _TABULARS:
        _begin_tabular(preprocessor, name)
    elif base_name in preprocessor.theorems or infer_theorem_name(base_name) or base_name in ("proof", "IEEEproof"):
        _begin_statement(preprocessor, name)
    elif name in _BIBLIOGRAPHIES:
        _skip_arguments(preprocessor, _BIBLIOGRAPHIES[name])
        preprocessor.begin_environment(name, "quote", Annotation("bibliography"))
    else:
        _skip_arguments(preprocessor, _ENVIRONMENT_SIGNATURES.get(base_name, "o" if name != "abstract" else ""))
        preprocessor.begin_environment(name, "abstract" if name == "abstract" else _LISTS.get(base_name, ""))
        if name in ("appendix", "appendices"):
            preprocessor.counters.start_appendix()
        elif name == "subequations":
            preprocessor.label_target = preprocessor.open_groups[-1].annotation = Annotation(
                "anchor", preprocessor.counters.increment_counter("equation"), "Equation"
            )
            preprocessor.emit_annotation(preprocessor.label_target)


def _end_environment(preprocessor: Preprocessor, _: str) -> None:
    preprocessor.end_environment(preprocessor.read_string_argument())


def _begin_tabular(preprocessor: Preprocessor, name: str) -> None:
    """Open a tabular with every column type replaced by `l`, since pandoc fails on unknown types."""
    _skip_arguments(preprocessor, _TABULARS[name])
    column_count, repeats = 0, [1]
    for match in _COLUMN_SPEC_TOKEN.finditer(
        re.sub(r"\\[A-Za-z]+|\[[^\]]*\]|\s", "", to_tex_source(preprocessor.read_argument()))
    ):
        if match[0] == "}":
            repeats = repeats[:-1] or [1]
        elif match[0].endswith("{"):
            repeats.append(min(_MAX_COLUMN_REPEATS, repeats[-1] * int(match[1] or 0)))
        else:
            column_count += repeats[-1]
    if name == "longtable":
        preprocessor.begin_environment(name, "quote", Annotation("table"))
    preprocessor.begin_environment("rows" if name == "longtable" else name, "tabular")
    preprocessor.output_tokens += wrap_in_braces(["l" * max(column_count, 1)]) if preprocessor.in_tabular else []


def _rewrite_spanning_cell(preprocessor: Preprocessor, name: str) -> None:
    preprocessor.read_optional()
    count = preprocessor.read_string_argument()
    _skip_arguments(preprocessor, "om" if name == "multirow" else "m")
    preprocessor.read_optional()
    if preprocessor.in_tabular and count.isdecimal() and len(count) <= _MAX_SPAN_DIGITS:
        preprocessor.output_tokens += [
            f"\\{name}",
            *wrap_in_braces([count]),
            *wrap_in_braces(["*" if name == "multirow" else "l"]),
        ]


def _begin_statement(preprocessor: Preprocessor, name: str) -> None:
    """Open the theorem or proof environment `name`, annotated with its number and title."""
    base_name = name.rstrip("*")
    title, counter = preprocessor.theorems.get(base_name, (infer_theorem_name(base_name) or base_name, base_name))
    annotation = Annotation("statement", label="Proof")
    if not base_name.endswith("proof"):
        number = preprocessor.counters.increment_counter(counter) if counter and name == base_name else ""
        annotation = preprocessor.label_target = Annotation("statement", number, title, f"{title} {number}".strip())
    preprocessor.begin_environment(name, "quote", annotation)
    if optional_title := preprocessor.read_optional():
        preprocessor.emit_annotation(Annotation("title"), optional_title)
        preprocessor.output_tokens.append(PAR)


def _define_theorem(preprocessor: Preprocessor, _: str) -> None:
    unnumbered, name = preprocessor.accept_star(), preprocessor.read_string_argument()
    shared_counter, title, parent_counter = (
        to_string(preprocessor.read_optional() or []),
        preprocessor.read_argument(),
        to_string(preprocessor.read_optional() or []),
    )
    counter = preprocessor.theorems.get(shared_counter, ("", shared_counter))[1] or name
    display_name = "".join(token for token in title if token[0] not in "\\{}").strip()
    preprocessor.theorems[name] = display_name, "" if unnumbered else counter
    if parent_counter:
        preprocessor.counters.parents[counter] = parent_counter


def _rewrite_section(preprocessor: Preprocessor, name: str) -> None:
    numbered = not preprocessor.accept_star() and name in SECTIONS
    preprocessor.read_optional()
    title = preprocessor.read_argument()
    annotation = Annotation(
        "section",
        preprocessor.counters.increment_counter(name) if numbered else "",
        "Chapter" if name == "chapter" else "Section",
    )
    annotation.label = annotation.number
    preprocessor.label_target = annotation if numbered else preprocessor.label_target
    preprocessor.output_tokens += [PAR, f"\\{name}", "{"]
    preprocessor.emit_annotation(annotation)
    preprocessor.output_tokens += [*preprocessor.rewrite_inline(title), "}", PAR]


def _rewrite_caption(preprocessor: Preprocessor, name: str) -> None:
    """Emit a caption as an annotation with the next number of its float or subfigure."""
    numbered = not preprocessor.accept_star()
    floats = [group for group in preprocessor.open_groups if group.annotation and group.annotation.kind in _FLOAT_KINDS]
    kind = (
        preprocessor.read_string_argument()
        if name == "captionof"
        else next((o.annotation.kind for o in reversed(floats) if o.annotation), "figure")
    )
    preprocessor.read_optional()
    annotation = Annotation("caption", name=kind.capitalize())
    if kind == "panel":
        floats[0].child_count += 1
        annotation.label = f"({to_uppercase_letter(floats[0].child_count).lower()})"
        annotation.name = next(group.annotation.kind.capitalize() for group in floats if group.annotation)
        annotation.number = preprocessor.counters.peek_next_number(annotation.name.lower()) + annotation.label[1]
    elif numbered:
        annotation.number = preprocessor.counters.increment_counter(kind)
        annotation.label = f"{annotation.name} {annotation.number}"
    preprocessor.label_target = annotation
    preprocessor.emit_annotation(annotation, preprocessor.read_argument())


def _rewrite_list_item(preprocessor: Preprocessor, _: str) -> None:
    open_list = preprocessor.find_innermost_group(*_LISTS)
    if open_list is None:
        preprocessor.output_tokens.append(PAR)
        return
    while preprocessor.open_groups[-1] is not open_list:
        preprocessor.output_tokens += preprocessor.open_groups.pop().closing_tokens
    open_list.child_count += 1
    item_label = preprocessor.read_optional()
    preprocessor.output_tokens += [
        "\\item",
        *(["[", "{", *preprocessor.rewrite_inline(item_label), "}", "]"] if item_label else ["{", "}"]),
    ]
    if _LISTS[open_list.name] == "enumerate":
        preprocessor.label_target = Annotation("anchor", str(open_list.child_count), "Item")
        preprocessor.emit_annotation(preprocessor.label_target)


def _record_label(preprocessor: Preprocessor, _: str) -> None:
    """Read a label key and attach it to the most recently numbered construct."""
    preprocessor.read_optional()
    preprocessor.label_target.keys.append(preprocessor.read_string_argument())


def _rewrite_reference(preprocessor: Preprocessor, name: str) -> None:
    preprocessor.accept_star()
    for index, key in enumerate(split_comma_list(preprocessor.read_string_argument())):
        preprocessor.output_tokens += [", "] * bool(index)
        preprocessor.emit_annotation(Annotation("reference", name=name, keys=[key]))


def _rewrite_citation(preprocessor: Preprocessor, name: str) -> None:
    star = preprocessor.accept_star()
    notes = [
        to_tex_source(note) for note in (preprocessor.read_optional(), preprocessor.read_optional()) if note is not None
    ]
    keys = split_comma_list(preprocessor.read_string_argument())
    preprocessor.emit_annotation(
        Annotation("citation", keys=keys), tokenize(preprocessor.citer.format_citation(name, keys, notes, star))
    )


def _rewrite_bibitem(preprocessor: Preprocessor, _: str) -> None:
    preprocessor.read_optional()
    key = preprocessor.read_string_argument()
    preprocessor.output_tokens.append(PAR)
    preprocessor.emit_annotation(
        Annotation(
            "entry",
            label=re.sub(r"\\[A-Za-z]+|[{}$^]", "", preprocessor.citer.get_entry_label(key)[1] or ""),
            keys=[key],
        )
    )


def _record_title_or_authors(preprocessor: Preprocessor, name: str) -> None:
    preprocessor.read_optional()
    argument = preprocessor.read_argument()
    authors = split_tokens(
        ["\\and" if token in ("\\And", "\\AND", "\\quad", "\\qquad") else token for token in argument], "\\and"
    )
    preprocessor.front_matter[name] += (
        [argument] if name == "title" else [split_tokens(author, "\\\\")[0] for author in authors]
    )


def _configure_counter(preprocessor: Preprocessor, name: str) -> None:
    """Apply the command `name`, which sets a counter's value or its parent counter."""
    counter, value = preprocessor.read_string_argument(), preprocessor.read_string_argument()
    if name != "setcounter":
        preprocessor.counters.parents[counter] = value
    elif value.isdecimal():
        preprocessor.counters.set_value(counter, int(value))


def _rewrite_line_break(preprocessor: Preprocessor, _: str) -> None:
    preprocessor.accept_star()
    preprocessor.read_optional(skip_spaces=False)
    preprocessor.output_tokens += ["\\\\", " "] if preprocessor.in_tabular else [" "]


def _rewrite_includegraphics(preprocessor: Preprocessor, _: str) -> None:
    preprocessor.accept_star()
    _skip_arguments(preprocessor, "oo")
    preprocessor.emit_annotation(Annotation("image", keys=[preprocessor.read_string_argument()]))


def _rewrite_footnote(preprocessor: Preprocessor, _: str) -> None:
    preprocessor.read_optional()
    preprocessor.output_tokens += [
        "\\footnote",
        *wrap_in_braces(preprocessor.rewrite_tokens(trim_tokens(preprocessor.read_argument()))),
    ]


_FLOAT_KINDS = {kind for kind, _ in _FLOATS.values()}
_HANDLERS: dict[str, Handler] = {
    "begin": _begin_environment,
    "end": _end_environment,
    "( [": rewrite_formula,
    " ".join(SECTIONS) + " paragraph subparagraph": _rewrite_section,
    "appendix appendices": lambda preprocessor, _: preprocessor.counters.start_appendix(),
    "caption captionof": _rewrite_caption,
    "multicolumn multirow": _rewrite_spanning_cell,
    "newtheorem": _define_theorem,
    "item": _rewrite_list_item,
    "label": _record_label,
    _REFERENCE_COMMANDS: _rewrite_reference,
    " ".join(CITE_COMMANDS): _rewrite_citation,
    "bibitem": _rewrite_bibitem,
    "title author": _record_title_or_authors,
    "numberwithin counterwithin setcounter": _configure_counter,
    "\\ newline tabularnewline": _rewrite_line_break,
    "includegraphics": _rewrite_includegraphics,
    "footnote thanks": _rewrite_footnote,
    _SWITCHES: lambda preprocessor, _: None,
    "quad qquad hfill break": lambda preprocessor, _: preprocessor.output_tokens.append(" "),
    "and": lambda preprocessor, _: preprocessor.output_tokens.append(" and "),
    "bgroup egroup": lambda preprocessor, name: preprocessor.unread_token("{" if name == "bgroup" else "}"),
    "hline midrule": lambda preprocessor, name: preprocessor.output_tokens.extend(
        [f"\\{name}"] * preprocessor.in_tabular
    ),
    _IGNORED_COMMANDS: lambda preprocessor, _: _skip_arguments(preprocessor, "om"),
}
HANDLERS = {f"\\{name}": handler for group, handler in _HANDLERS.items() for name in group.split()} | {
    "$": rewrite_formula
}
PROTECTED_NAMES = frozenset(
    [
        *(name[1:] for name in HANDLERS),
        *_FLOATS,
        *_TABULARS,
        *_LISTS,
        *DISPLAY_ENVIRONMENTS,
        *_BIBLIOGRAPHIES,
        "abstract",
        "proof",
    ]
)
