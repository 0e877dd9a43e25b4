"""The interpreter's state inside a tabular environment."""

from dataclasses import dataclass, field

from udom.readers.latex.grids import RawCell
from udom.readers.latex.tex.expander import Expander, GroupFrame


@dataclass
class TabularState:
    """The state of the tabular being read."""

    is_array: bool = False
    cell: RawCell = field(default_factory=RawCell)
    frame: GroupFrame | None = None
    terminator: str = ""

    def is_at_cell_level(self, tex: Expander) -> bool:
        """Return whether no brace group is open within the current cell."""
        for frame in reversed(tex.frames):
            if frame is self.frame:
                return True
            if frame.name == "{" or frame.is_barrier:
                break
        return False

    def end_cell(self, tex: Expander, terminator: str) -> None:
        if self.frame:
            self.terminator = terminator
            tex.end_group(self.frame)
