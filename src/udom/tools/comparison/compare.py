"""Assembly of a comparison from matching sections, table values, equations and references."""

from collections.abc import Sequence, Sized

from udom.config import UsageError
from udom.store import Store
from udom.tools import limits
from udom.tools.comparison.equations import match_equations
from udom.tools.comparison.quantities import match_quantities
from udom.tools.comparison.references import match_references
from udom.tools.comparison.results import Compared, Comparison
from udom.tools.comparison.sections import match_sections
from udom.tools.comparison.topics import Topic
from udom.tools.names import resolve_paper
from udom.tools.results import get_paper_fields

MAX_PAPERS = 10


def compare_papers(store: Store, paper_names: Sequence[str], topic_text: str | None, limit: int) -> Comparison:
    """Return the sections, table values, equations and references that the named papers share.

    Each list has at most `limit` entries. `topic_text` restricts them to a topic.
    """
    limits.check_range("limit", limit, 1, limits.MAX_ITEMS)
    if isinstance(paper_names, str) or not 2 <= len(paper_names) <= MAX_PAPERS:
        raise UsageError(f"name from 2 to {MAX_PAPERS} papers to compare")
    papers = {paper.name: paper for paper in (resolve_paper(store, name) for name in paper_names)}
    if len(papers) < 2:
        raise UsageError(f"these all name {next(iter(papers))}; name two different papers or versions")
    documents = {name: store.load_document(name) for name in papers}
    topic = Topic(topic_text or "")
    passages = [side for name, document in documents.items() for side in topic.find_passages(name, document)]
    sections, values = match_sections(documents, topic), match_quantities(documents, topic)
    equations, references = match_equations(documents, topic), match_references(documents, topic)

    notes = []
    matches_by_field: dict[str, Sized] = {
        "sections": sections,
        "values": values,
        "equations": equations,
        "references": references,
    }
    if truncated_fields := [
        f"{len(matches)} {name}" for name, matches in matches_by_field.items() if len(matches) > limit
    ]:
        notes.append(f"{', '.join(truncated_fields)} match; for others give a topic or raise the limit")
    if topic and (
        papers_without_passages := [name for name in documents if all(side.paper != name for side in passages)]
    ):
        notes.append(f"no sentence of {', '.join(papers_without_passages)} has the topic's words")
    matched_papers = {side.paper for quantity in values for side in quantity.sides}
    if matched_papers and (unmatched_papers := [name for name in documents if name not in matched_papers]):
        notes.append(
            f"no label in the tables of {', '.join(unmatched_papers)} matched, though they may use another name"
        )
    return Comparison(
        papers=[Compared(**get_paper_fields(paper), name=name, title=paper.title) for name, paper in papers.items()],
        topic=topic_text if topic else None,
        passages=passages,
        sections=sections[:limit],
        values=values[:limit],
        equations=equations[:limit],
        references=references[:limit],
        note="; ".join(notes) or None,
    )
