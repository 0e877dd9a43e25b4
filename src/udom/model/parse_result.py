"""What a reader hands to fusion."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from udom.model.base import Source
from udom.model.components import Component
from udom.model.diagnostics import Diagnostic
from udom.model.document import Metadata

# front: the title, authors and affiliations. artwork: lettering inside a picture. marker: the label of a component
# or a list item, or a footnote's mark. Running heads, page and line numbers and margin stamps are not words at all.
Role = Literal["text", "math", "marker", "front", "artwork"]


class Word(NamedTuple):
    """A printed word. One that a line break splits is two words, the first ending in its hyphen."""

    text: str
    page: int
    x0: float
    y0: float
    x1: float
    y1: float
    role: Role
    component: int  # an index into the reading's components, or -1


@dataclass
class Print:
    """The PDF as a witness: its words, in the order of their components, each component's as a reader takes them."""

    words: list[Word]
    page_sizes: list[tuple[float, float]]
    unsound_pages: set[int] = field(default_factory=set)  # scanned, or in fonts that give no true characters


@dataclass(eq=False)
class Reading:
    """One source's view of a paper.

    Keys that start with "#" are the reader's own inventions, and never reach the document. A figure's `images` are
    names in `assets`, or else addresses as the source gives them. `metadata.id` is set only to an arXiv id.
    """

    source: Source
    engine: str
    components: list[Component]
    metadata: Metadata = field(default_factory=Metadata)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    assets: dict[str, bytes] = field(default_factory=dict)
    print: Print | None = None
