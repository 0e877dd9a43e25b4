"""Converts the segments of an edited text to the fields of a `Change`."""

from collections.abc import Sequence
from typing import NamedTuple

from udom.tools.changes.results import Change, Edit, EditKind


class Segment(NamedTuple):
    text: str
    kind: EditKind | None = None  # None for context
    note: str | None = None


def add_edits(change: Change, segments: Sequence[Segment]) -> Change:
    """Return a copy of `change` with `excerpt`, `edits` and `text` built from `segments`."""
    excerpt, marked_text = "", ""
    edits = []
    previous_kind: EditKind | None = None
    for raw_text, kind, note in segments:
        if not (text := " ".join(raw_text.split())):
            continue
        if excerpt:
            excerpt += " "
            marked_text += "" if (previous_kind, kind) == ("removed", "added") else " "
        if kind:
            edits.append(Edit(kind=kind, start=len(excerpt), end=len(excerpt) + len(text), note=note))
        excerpt += text
        opening, closing = {"removed": ("[-", "-]"), "added": ("{+", "+}"), None: ("", "")}[kind]
        marked_text += opening + text + (f", {note}" if note else "") + closing
        previous_kind = kind
    return change.model_copy(update={"text": marked_text or None, "excerpt": excerpt or None, "edits": edits})
