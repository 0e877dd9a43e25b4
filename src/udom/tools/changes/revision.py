"""Component-level comparison of two versions of a document."""

from collections.abc import Collection, Iterator

from udom.model import Component, Document, Equation, Figure, Heading, Reference, RichText, Table, join_rich_texts
from udom.store.records import get_first_page
from udom.tools.changes.cells import diff_table_cells
from udom.tools.changes.pairing import DiffItem, find_longest_ordered_matches, match_items
from udom.tools.changes.results import Change, ChangeKind, Place
from udom.tools.changes.segments import Segment, add_edits
from udom.tools.changes.tokens import (
    build_number_key,
    diff_tokens,
    get_comparable_text,
    get_token_keys,
    tokenize_for_diff,
    tokenize_formula_for_diff,
)
from udom.tools.excerpts import truncate_rich_text

# Their position depends on the layout or the citation order, so they never count as moved.
_FLOATING_TYPES = ("figure", "table", "algorithm", "footnote", "reference")
_PROSE_TYPES = ("paragraph", "theorem", "proof", "list")  # these types may match one another
_PREVIEW_LENGTH = 200
_FULL_EQUATION_LENGTH_LIMIT = 2 * _PREVIEW_LENGTH  # A shorter equation is shown in full, since a formula cannot be cut.
_MAX_CELL_CHANGES = 100


class VersionComparison:
    """The matching between the components of two versions of a document."""

    def __init__(self, old: Document, new: Document) -> None:
        self._old, self._new = old, new
        self.pairs = match_items(
            *([_to_diff_item(component) for component in document.components] for document in (old, new))
        )
        self._new_id_by_old_id = {
            old.components[old_index].id: new.components[new_index].id
            for new_index, old_index in sorted(self.pairs.items())
        }
        self._new_number_by_old_number = {
            build_number_key(old_component.type, old_component.number): build_number_key(
                new_component.type, new_component.number
            )
            for old_component, new_component in (
                (old.components[old_index], new.components[new_index]) for new_index, old_index in self.pairs.items()
            )
            if old_component.number
            and new_component.number
            and old_component.type not in ("reference", "footnote", "code", "proof")
        }

    def get_renumbered_ids(self) -> dict[str, str]:
        """Map old id to new id for each numbered component whose id changed."""
        numbered_ids = {component.id for component in self._new.components if component.number}
        return {
            old_id: new_id
            for old_id, new_id in self._new_id_by_old_id.items()
            if old_id != new_id and new_id in numbered_ids
        }

    def iter_figure_pairs(self) -> Iterator[tuple[Figure, Figure]]:
        for new_index, old_index in self.pairs.items():
            old_component, new_component = self._old.components[old_index], self._new.components[new_index]
            if isinstance(old_component, Figure) and isinstance(new_component, Figure):
                yield old_component, new_component

    def list_changes(self, changed_figure_ids: Collection[str]) -> list[Change]:
        """Return all changes in the reading order of the new version.

        A removed component is listed after the last unmoved component that preceded it.
        """
        old_components, new_components = self._old.components, self._new.components
        unmoved_indexes = find_longest_ordered_matches(
            {
                new_index: old_index
                for new_index, old_index in self.pairs.items()
                if new_components[new_index].type not in _FLOATING_TYPES
            }
        )
        anchors, moved = (
            {self.pairs[new_index]: new_index for new_index in unmoved_indexes},
            self.pairs.keys() - set(unmoved_indexes),
        )
        positioned_changes: list[tuple[float, Change]] = []
        position = -1
        for old_index, old_component in enumerate(old_components):
            position = anchors.get(old_index, position)
            if old_component.id not in self._new_id_by_old_id:
                positioned_changes.append((position + 0.5, _build_component_change("removed", old_component, None)))
        for new_index, new_component in enumerate(new_components):
            if new_index not in self.pairs:
                positioned_changes.append((new_index, _build_component_change("added", None, new_component)))
                continue
            old_component, has_moved = (
                old_components[self.pairs[new_index]],
                new_index in moved and new_component.type not in _FLOATING_TYPES,
            )
            if change := self._diff_component(
                old_component, new_component, new_component.id in changed_figure_ids, has_moved
            ):
                positioned_changes.append((new_index, change))
            elif has_moved:
                positioned_changes.append((new_index, _build_component_change("moved", old_component, new_component)))
        return [
            *self._diff_title_and_authors(),
            *(change for _, change in sorted(positioned_changes, key=lambda entry: entry[0])),
        ]

    def _diff_title_and_authors(self) -> Iterator[Change]:
        titles = [document.title or "" for document in (self._old, self._new)]
        authors = [", ".join(author.name for author in document.authors) for document in (self._old, self._new)]
        for name, (old_text, new_text) in {"title": titles, "authors": authors}.items():
            if segments := self._diff_text(RichText(text=old_text), RichText(text=new_text)):
                yield add_edits(Change(kind="changed", type=name), segments)

    def _resolve_old_target(self, target: str) -> str:
        """Return the new version's id or number key for the old version's link `target`."""
        return (
            self._new_number_by_old_number.get(target, target)
            if "#" in target
            else self._new_id_by_old_id.get(target, f"gone {target}")
        )

    def _diff_text(self, old_text: RichText, new_text: RichText) -> list[Segment]:
        return diff_tokens(
            old_text, tokenize_for_diff(old_text, self._resolve_old_target), new_text, tokenize_for_diff(new_text, str)
        )

    def _diff_component(
        self, old_component: Component, new_component: Component, has_image_changed: bool, has_moved: bool
    ) -> Change | None:
        """Return the change between two matched components, or None if their content is equal."""
        change = Change(
            kind="changed",
            type=new_component.type,
            old=_get_component_location(old_component),
            new=_get_component_location(new_component),
        )
        notes = ["its image changed"] * has_image_changed
        if isinstance(old_component, Table) and isinstance(new_component, Table):
            change = add_edits(
                change,
                self._diff_text(_join_captions_and_notes(old_component), _join_captions_and_notes(new_component)),
            )
            cells = list(diff_table_cells(old_component, self._resolve_old_target, new_component, str))
            change.cells = cells[:_MAX_CELL_CHANGES]
            notes += [f"{len(cells) - _MAX_CELL_CHANGES} more cells changed"] * (len(cells) > _MAX_CELL_CHANGES)
        else:
            change = add_edits(
                change, self._diff_text(get_comparable_text(old_component), get_comparable_text(new_component))
            )
        if (
            isinstance(old_component, Heading)
            and isinstance(new_component, Heading)
            and old_component.level != new_component.level
        ):
            notes.append(f"its level went from {old_component.level} to {new_component.level}")
        if old_component.type != new_component.type:
            notes.append(f"it was a {old_component.type}")
        if not (change.text or change.cells or notes):
            return None
        change.note = "; ".join(notes + ["it moved"] * has_moved) or None
        return change


def _to_diff_item(component: Component) -> DiffItem:
    names = list(component.keys)
    if isinstance(component, Reference):  # keys that a converter generates are only sequence numbers
        names = [name for name in (component.doi, component.arxiv_id, component.title) if name]
    if isinstance(component, Equation):
        return DiffItem(component.type, tokenize_formula_for_diff(component.latex, lambda _: ""), names)
    tokens = tokenize_for_diff(get_comparable_text(component), lambda _: "")  # link targets are not matched yet
    return DiffItem("prose" if component.type in _PROSE_TYPES else component.type, get_token_keys(tokens), names)


def _join_captions_and_notes(table: Table) -> RichText:
    return join_rich_texts([table.caption, *(grid.caption for grid in table.grids if grid.caption), *table.notes], " ")


def _get_component_location(component: Component) -> Place:
    return Place(component=component.id, page=get_first_page(component))


def _build_component_change(
    kind: ChangeKind, old_component: Component | None, new_component: Component | None
) -> Change:
    """Build the change for a component that was added, removed or moved as a whole."""
    component = new_component or old_component
    assert component
    text = (
        component.text
        if isinstance(component, Equation) and len(component.text) < _FULL_EQUATION_LENGTH_LIMIT
        else truncate_rich_text(component, _PREVIEW_LENGTH)
    )
    return Change(
        kind=kind,
        type=component.type,
        old=old_component and _get_component_location(old_component),
        new=new_component and _get_component_location(new_component),
        text=text,
    )
