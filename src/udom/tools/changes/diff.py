"""Selection of the two versions to compare, and pagination of their changes."""

from collections import Counter

from udom.config import UsageError
from udom.store import Paper, RecordNotFoundError, Store
from udom.tools import limits
from udom.tools.changes.results import Diff
from udom.tools.changes.revision import VersionComparison
from udom.tools.content.preview_runner import PreviewRunner
from udom.tools.names import list_paper_versions, resolve_paper
from udom.tools.results import About, get_paper_fields

_MAX_LISTED_RENUMBERINGS = 40


def diff_paper_versions(
    store: Store, runner: PreviewRunner, old_name: str, new_name: str | None, limit: int, offset: int
) -> Diff:
    """Return one page of the changes between two stored versions, with counts by kind of change."""
    limits.check_range("limit", limit, 1, limits.MAX_ITEMS)
    limits.check_range("offset", offset, 0, limits.MAX_OFFSET)
    old, new = _resolve_version_pair(store, old_name, new_name)
    comparison = VersionComparison(store.load_document(old.name), store.load_document(new.name))
    changes = comparison.list_changes(_find_changed_figure_ids(store, runner, old, new, comparison))
    counts = Counter(change.kind for change in changes)
    unchanged_count = len(comparison.pairs) - sum(bool(change.old and change.new) for change in changes)
    renumbered = list(comparison.get_renumbered_ids().items()) if offset == 0 else []
    notes = []
    if len(renumbered) > max(limit, _MAX_LISTED_RENUMBERINGS):
        notes.append(f"{len(renumbered)} components were renumbered: raise the limit for all")
    if set(old.sources) != set(new.sources):
        source_names = " and ".join("+".join(paper.sources) for paper in (old, new))
        notes.append(
            f"the two were read from different sources ({source_names}), so some changes may be the converter's"
        )
    return Diff(
        old=About(**get_paper_fields(old)),
        new=About(**get_paper_fields(new)),
        counts={kind: counts[kind] for kind in ("added", "removed", "changed", "moved")}
        | {"unchanged": unchanged_count},
        changes=changes[offset : offset + limit],
        renumbered=dict(renumbered[: max(limit, _MAX_LISTED_RENUMBERINGS)]),
        note="; ".join(notes) or None,
        next=offset + limit if offset + limit < len(changes) else None,
    )


def _resolve_version_pair(store: Store, old_name: str, new_name: str | None) -> tuple[Paper, Paper]:
    """Return the old and the new paper to compare.

    Without `new_name`, pair `old_name` with the preceding version or, if it is the oldest, with the newest.
    """
    named_paper = resolve_paper(store, old_name)
    if new_name:
        if (new_paper := resolve_paper(store, new_name)).name == named_paper.name:
            raise UsageError(f"both names mean {named_paper.name}; name two versions, or two papers")
        return named_paper, new_paper
    stored_versions = list_paper_versions(store, named_paper.id)
    if len(stored_versions) < 2:
        raise RecordNotFoundError(
            f"only one version of {named_paper.id} is stored; add another, or name a second paper"
        )
    index = [paper.name for paper in stored_versions].index(named_paper.name)
    return (stored_versions[index - 1], named_paper) if index else (named_paper, stored_versions[-1])


def _find_changed_figure_ids(
    store: Store, runner: PreviewRunner, old: Paper, new: Paper, comparison: VersionComparison
) -> set[str]:
    """Return the ids, in `new`, of the figures whose images visibly differ from those in `old`.

    Files with different bytes may show the same image.
    """
    changed_ids, unequal_files = set(), []
    for old_figure, new_figure in comparison.iter_figure_pairs():
        if old_figure.images and new_figure.images and len(old_figure.images) != len(new_figure.images):
            changed_ids.add(new_figure.id)
            continue
        for old_path, new_path in zip(old_figure.images, new_figure.images, strict=False):
            files = store.load_file(old.name, old_path), store.load_file(new.name, new_path)
            if files[0] != files[1]:
                unequal_files.append((new_figure.id, files))
    if unequal_files:
        from udom.tools.content import previews

        differences = runner.run_in_subprocess(
            new.name, previews.compare_image_pairs, [files for _, files in unequal_files]
        )
        changed_ids |= {
            figure_id for (figure_id, _), is_different in zip(unequal_files, differences, strict=True) if is_different
        }
    return changed_ids
