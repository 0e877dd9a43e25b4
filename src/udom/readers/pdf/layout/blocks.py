"""Blocks of related lines, and functions that split runs and mark labels."""

from dataclasses import dataclass, field, replace
from typing import Literal

from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.page.elements import Rect, TextRun

BlockKind = Literal[
    "paragraph", "display", "code", "heading", "front", "abstract", "item", "theorem", "proof", "reference",
    "footnote", "figure", "table", "algorithm", "listing",
]  # fmt: skip


@dataclass(eq=False)
class Block:
    """The lines that form one paragraph, heading, display formula, float or other unit of the document."""

    kind: BlockKind
    lines: list[Line]  # For a float, the lines of its caption.
    number: str | None = None
    label: str | None = None
    level: int = 0  # Starts at 1 for headings, and at 0 for list items.
    parent: Block | None = None  # The theorem or proof that this block continues.
    # Floats only:
    content: list[Line] = field(default_factory=list)
    rotated_runs: list[TextRun] = field(default_factory=list)
    region: Rect | None = None
    page_number: int = 0

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def runs(self) -> list[TextRun]:
        return [run for line in self.lines for run in line.runs]


def split_run(run: TextRun, offset: int) -> TextRun:
    """Truncate `run` to its first `offset` characters, and return the remainder as a new run."""
    split_x = run.estimate_character_edges()[offset]
    tail = replace(run, text=run.text[offset:], x0=split_x, has_space_before=False)
    run.text, run.x1 = run.text[:offset], split_x
    return tail


def split_runs_at_offset(line: Line, offset: int) -> int:
    """Return the index of the first run at or after character `offset` of the text of `line`.

    A run that contains the offset is split in two.
    """
    for index, run in enumerate(line.runs):
        offset -= run.has_space_before
        if offset <= 0:
            return index
        if offset < len(run.text):
            line.runs.insert(index + 1, split_run(run, offset))
            return index + 1
        offset -= len(run.text)
    return len(line.runs)


def mark_label_runs(line: Line, label_length: int) -> None:
    """Set the role "marker" on the runs that draw the first `label_length` characters of `line`."""
    for run in line.runs[: split_runs_at_offset(line, label_length)]:
        run.role = "marker"
