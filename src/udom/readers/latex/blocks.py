"""The interpreter's output: components with encoded text, and intermediate blocks that are assembled later."""

from dataclasses import dataclass, field

from udom.math import EquationRow
from udom.math.displays import Layout
from udom.model import Algorithm, Code, Component, Figure, Footnote, Paragraph, Table


@dataclass(kw_only=True)
class IntermediateBlock:
    """A block that is not a document component yet."""

    keys: list[str] = field(default_factory=list)
    parent: str | None = None


@dataclass
class DisplayMath(IntermediateBlock):
    rows: list[EquationRow]
    layout: Layout


@dataclass
class ItemStart(IntermediateBlock):
    """The start of a list item, a bibliography entry or an algorithm line."""

    marker: str | None


@dataclass
class IndentChange(IntermediateBlock):
    delta: int


@dataclass
class Graphic(IntermediateBlock):
    images: list[str]  # empty if it is drawn by TeX code


@dataclass
class Caption(IntermediateBlock):
    kind: str
    number: str | None
    label: str | None
    text: str
    is_subcaption: bool = False


@dataclass
class Subfloat(IntermediateBlock):
    """A subfigure or subtable."""

    caption: Caption | None
    content: list[Block]


@dataclass
class BibliographyPlaceholder(IntermediateBlock):
    """The position of a bibliography that is built from .bib files once all citations are known."""


Block = Component | DisplayMath | ItemStart | IndentChange | Graphic | Caption | Subfloat | BibliographyPlaceholder


@dataclass(slots=True)
class OutputBuffer:
    """The output of the document, or of one nested construct."""

    text_parts: list[str] = field(default_factory=list)  # the current paragraph
    pending_keys: list[str] = field(default_factory=list)  # labels for the next block
    blocks: list[Block] = field(default_factory=list)
    deferred_blocks: list[Block] = field(default_factory=list)  # floats and footnotes, until the paragraph ends


@dataclass(slots=True)
class LabelTarget:
    r"""The numbered item that a `\label` refers to."""

    kind: str = ""  # cleveref's reference type
    counter: str = ""
    number: str = ""
    title: str = ""
    short_number: str = ""  # without its parent's prefix, as a subfigure's letter
    keys: list[str] | None = None  # its component's keys; None for the paragraph that contains the label


def create_paragraph(text: str, keys: list[str] | None = None) -> Paragraph:
    return Paragraph(source="latex", text=text, keys=keys or [])


def is_floating(block: Block) -> bool:
    """Return whether `block` is a footnote, or a float with a label or caption."""
    if isinstance(block, Figure | Table | Algorithm | Code):
        return bool(block.label or block.caption.text)
    return isinstance(block, Footnote)
