"""The global state that accumulates while a paper is parsed, unaffected by TeX groups."""

from dataclasses import dataclass, field
from itertools import count
from typing import Literal, NamedTuple

from udom.readers.latex.bibliography import BibItem, CitationFormatter, CitationSetup, ReferenceFields
from udom.readers.latex.blocks import LabelTarget
from udom.readers.latex.encoded import Inline
from udom.readers.latex.source_tree import SourceTree
from udom.readers.latex.tex.tokens import Tokens

CodeOrigin = Literal["prelude", "class", "style", "document"]  # the kind of file being executed


class AuthorField(NamedTuple):
    """An author, affiliation or e-mail address in the title block, with the markers that link them."""

    kind: str
    markers: list[str]
    text: str


@dataclass
class Acronym:
    short: Tokens
    long: Tokens
    plural: Tokens | None = None
    long_plural: Tokens | None = None
    is_used: bool = False


@dataclass
class ParserState:
    """The packages, labels, front matter and citations collected from one top-level file."""

    source_tree: SourceTree
    main_path: str = ""
    is_plain_tex: bool = False  # if so, the paper may redefine LaTeX's command names
    in_document: bool = False
    document_class: str = ""
    packages: dict[str, list[str]] = field(default_factory=dict)  # options by package or class name
    passed_options: dict[str, list[str]] = field(default_factory=dict)
    loading_stack: list[str] = field(default_factory=list)
    loaded_preludes: set[int] = field(default_factory=set)
    begin_document_hooks: list[tuple[CodeOrigin, Tokens]] = field(default_factory=list)
    end_document_hooks: Tokens = field(default_factory=list)
    generated_files: dict[str, str] = field(default_factory=dict)  # from `filecontents`
    graphics_directories: list[str] = field(default_factory=lambda: [""])
    symbols: dict[str, str] = field(default_factory=dict)  # commands that output a fixed text
    shorthands: list[str] = field(default_factory=list)  # characters that babel makes active in the document
    column_types: dict[str, tuple[int, Tokens]] = field(default_factory=dict)

    inlines: list[Inline] = field(default_factory=list)
    labels: dict[str, LabelTarget] = field(default_factory=dict)
    counter_resets: dict[str, list[str]] = field(default_factory=dict)  # the counters that each counter resets
    theorem_names: dict[str, str] = field(default_factory=dict)
    last_theorem_number: str = ""
    proof_trees: list[str] = field(default_factory=list)  # bussproofs' stack
    proof_tree_labels: dict[str, str] = field(default_factory=dict)
    float_has_caption: bool = False  # whether the current float's numbered caption has been read
    in_appendix: bool = False
    acronyms: dict[str, Acronym] = field(default_factory=dict)
    bibliography_footnotes: dict[str, str] = field(default_factory=dict)  # typeset as references
    footnote_keys: dict[str, str] = field(default_factory=dict)  # the latest footnote's key, by number

    title: str = ""
    author_fields: list[AuthorField] = field(default_factory=list)
    pending_front_matter: list[tuple[str, Tokens | None, Tokens]] = field(default_factory=list)  # not yet rendered
    in_front_matter: bool = False
    has_front_matter: bool = False

    citation_setup: CitationSetup = field(default_factory=CitationSetup)
    citation_formatter: CitationFormatter | None = None
    cited_keys: list[str] = field(default_factory=list)
    bib_items: list[BibItem] = field(default_factory=list)
    reference_fields: dict[str, ReferenceFields] = field(default_factory=dict)
    bib_file_names: list[str] = field(default_factory=list)
    has_bibliography: bool = False  # whether a bibliography command has run

    _key_counter: count[int] = field(default_factory=count)

    def generate_key(self) -> str:
        """Return a unique key for a component that has no label."""
        return f"#{next(self._key_counter)}"
