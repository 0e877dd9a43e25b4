"""The component types of a document."""

from typing import Annotated, Literal

from pydantic import Field

from udom.model.base import Model, Source
from udom.model.text import RichText, Span, join_rich_texts


class Box(Model):
    """A rectangle in the PDF, in points from the top left of the page. Pages are numbered from 1."""

    page: int
    x0: float
    y0: float
    x1: float
    y1: float


class Position(Model):
    boxes: list[Box] = Field(default_factory=list, description="One for each column or page that it runs through.")


class BaseComponent(RichText):
    """The fields that all components have.

    A reader leaves `id` and `hash` empty, and sets `parent` and the spans' `targets` to its own `keys`. Fusion replaces
    those with ids.
    """

    id: str = ""
    source: Source
    confidence: float = Field(default=1.0, ge=0, le=1)
    hash: str = Field(default="", description="SHA-256 of the content, whatever its place and source.")
    parent: str | None = Field(default=None, description="The theorem or proof that it continues, else its heading.")
    number: str | None = Field(default=None, description='As printed, bare: "3.2", "IV", "17".')
    label: str | None = Field(default=None, description='As printed, whole: "Table 2", "Lemma 2.1", "(4)", "[17]".')
    keys: list[str] = Field(default_factory=list, description="The author's own names for it: labels, citation keys.")
    position: Position = Field(default_factory=Position)

    def get_text_parts(self) -> list[RichText]:
        """Return the rich texts that store the content, in reading order.

        After editing them, call `compose_text`.
        """
        return [self]

    def compose_text(self) -> None:
        """Recompute `text` and `spans`, for a component whose content is stored in other fields."""


class Abstract(BaseComponent):
    """One paragraph of the abstract."""

    type: Literal["abstract"] = "abstract"


class Heading(BaseComponent):
    """A section heading. `text` is the title without its number."""

    type: Literal["heading"] = "heading"
    level: int = Field(ge=1, description="1 for the paper's largest division.")


class Paragraph(BaseComponent):
    type: Literal["paragraph"] = "paragraph"


class Equation(BaseComponent):
    """A displayed formula with at most one number; a display with several numbers is several equations."""

    type: Literal["equation"] = "equation"
    latex: str = Field(description="Free of macros, labels and tags.")
    guessed: bool = Field(default=False, description="Rebuilt from printed glyphs.")

    def compose_text(self) -> None:
        self.text = f"${self.latex}$"
        self.spans = [Span(type="math", start=0, end=len(self.text), guessed=self.guessed)]


class Theorem(BaseComponent):
    """The opening paragraph of a theorem, definition, remark or the like. The rest follows as its children."""

    type: Literal["theorem"] = "theorem"
    title: RichText | None = Field(default=None, description="The name in brackets after the label.")

    def get_text_parts(self) -> list[RichText]:
        return [self] if self.title is None else [self.title, self]


class Proof(BaseComponent):
    """The opening paragraph of a proof. The rest follows as its children."""

    type: Literal["proof"] = "proof"
    title: RichText | None = Field(default=None, description='Printed in place of "Proof".')

    def get_text_parts(self) -> list[RichText]:
        return [self] if self.title is None else [self.title, self]


class ListItem(RichText):
    marker: str | None = Field(default=None, description='As printed: "1.", "(a)", "•". None goes on with an item.')
    depth: int = 0


class List(BaseComponent):
    """A sequence of list items. An equation inside an item ends the list, and another list continues after it."""

    type: Literal["list"] = "list"
    items: list[ListItem]

    def get_text_parts(self) -> list[RichText]:
        return [*self.items]

    def compose_text(self) -> None:
        lines = (
            join_rich_texts(["  " * item.depth, f"{item.marker} " if item.marker else "", item]) for item in self.items
        )
        self.assign_text(join_rich_texts(lines, "\n"))


class Cell(RichText):
    """A table cell. Rows and columns are numbered from 0. A spanning cell occurs once, at its top left position."""

    row: int
    column: int
    rowspan: int = 1
    colspan: int = 1
    header: bool = False


class Grid(Model):
    caption: RichText | None = Field(default=None, description='A subtable\'s own caption, with its "(a)".')
    cells: list[Cell] = Field(description="By row, then column.")

    def get_rows(self) -> list[list[Cell]]:
        """Return the cells grouped by the row in which they start."""
        rows: list[list[Cell]] = [[] for _ in range(max((cell.row + 1 for cell in self.cells), default=0))]
        for cell in self.cells:
            rows[cell.row].append(cell)
        return rows


class Float(BaseComponent):
    """A component with a caption. Its `text` is derived: the caption, then the content."""

    caption: RichText = Field(default_factory=RichText, description="Without the label.")


class Table(Float):
    type: Literal["table"] = "table"
    grids: list[Grid] = Field(default_factory=list, description="Usually one; several when the table has parts.")
    notes: list[RichText] = Field(default_factory=list)

    def get_text_parts(self) -> list[RichText]:
        grid_parts = [part for grid in self.grids for part in (grid.caption, *grid.cells) if part is not None]
        return [self.caption, *grid_parts, *self.notes]

    def compose_text(self) -> None:
        lines = [self.caption]
        for grid in self.grids:
            lines += [grid.caption or RichText(), *(join_rich_texts(row, " | ") for row in grid.get_rows())]
        self.assign_text(_join_nonempty_lines([*lines, *self.notes]))


class Subfigure(Model):
    label: str | None = None
    caption: RichText = Field(default_factory=RichText)
    images: list[str] = Field(default_factory=list)


class Figure(Float):
    type: Literal["figure"] = "figure"
    images: list[str] = Field(default_factory=list, description="Paths from the document; subfigures' too.")
    subfigures: list[Subfigure] = Field(default_factory=list)
    artwork: Box | None = Field(default=None, description="Where the picture is printed, without the caption.")

    def get_text_parts(self) -> list[RichText]:
        return [*(subfigure.caption for subfigure in self.subfigures), self.caption]

    def compose_text(self) -> None:
        subcaptions = (
            join_rich_texts([f"{subfigure.label} " if subfigure.label else "", subfigure.caption])
            for subfigure in self.subfigures
            if subfigure.caption.text
        )
        self.assign_text(_join_nonempty_lines([self.caption, *subcaptions]))


class Step(RichText):
    number: str | None = None
    depth: int = 0


class Algorithm(Float):
    type: Literal["algorithm"] = "algorithm"
    steps: list[Step] = Field(default_factory=list)

    def get_text_parts(self) -> list[RichText]:
        return [self.caption, *self.steps]

    def compose_text(self) -> None:
        self.assign_text(
            _join_nonempty_lines([self.caption, *(join_rich_texts(["  " * step.depth, step]) for step in self.steps)])
        )


class Code(Float):
    type: Literal["code"] = "code"
    code: str
    language: str | None = None

    def get_text_parts(self) -> list[RichText]:
        return [self.caption]

    def compose_text(self) -> None:
        self.assign_text(_join_nonempty_lines([self.caption, RichText(text=self.code)]))


class Footnote(BaseComponent):
    """A footnote. It follows the component that contains its marker."""

    type: Literal["footnote"] = "footnote"


class Reference(BaseComponent):
    """A bibliography entry. `text` is the entry as printed, without its label."""

    type: Literal["reference"] = "reference"
    authors: list[str] = Field(default_factory=list)
    title: str | None = None
    year: int | None = None
    venue: str | None = None
    doi: str | None = None
    arxiv_id: str | None = None
    url: str | None = None


Component = Annotated[
    Abstract
    | Heading
    | Paragraph
    | Equation
    | Table
    | Figure
    | Reference
    | List
    | Theorem
    | Proof
    | Algorithm
    | Code
    | Footnote,
    Field(discriminator="type"),
]


def _join_nonempty_lines(lines: list[RichText]) -> RichText:
    return join_rich_texts((line for line in lines if line.text or line.spans), "\n")
