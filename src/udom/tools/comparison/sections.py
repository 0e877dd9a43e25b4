"""Matching of sections across papers by title or by role, such as "Related work"."""

import re
from collections import defaultdict

from udom.model import Heading
from udom.store.search.keyword.terms import extract_terms
from udom.tools.comparison.results import Match
from udom.tools.comparison.topics import Documents, Topic, build_match_side
from udom.tools.content.locator import collect_with_descendants
from udom.writers.compact import format_heading_title

# The first pattern that matches a title gives its role.
_ROLE_PATTERNS = {
    "Introduction": r"^introduction",
    "Related work": r"(?:related|prior|previous) (?:work|research|literature)|literature review",
    "Background": r"^(?:background|preliminar|notation)",
    "Conclusion": r"conclu(?:sion|ding)|^summary(?: and|$)",
    "Limitations": r"^limitation",
    "Methods": r"^(?:materials and |proposed |our |the )?(?:method|approach)",
    "Experiments": r"^(?:numerical |empirical )?(?:experiment|evaluation|simulation)s?(?:$| and| stud)",
    "Setup": r"^experimental (?:set-?up|setting)|^implementation detail",
    "Results": r"^(?:main |experimental |numerical |empirical )?results?\b",
    "Discussion": r"^discussion",
}
_IGNORED_TITLE = re.compile(r"^(?:references|bibliography|acknowledg|appendi(?:x|ces)$|contents|proof\b)")
# A title that mentions the topic scores 1, and a body scores half the fraction of its components that do.
_MIN_TOPIC_RELEVANCE = 0.25


def match_sections(documents: Documents, topic: Topic) -> list[Match]:
    """Return the groups of sections that have the same title or role in several of `documents`.

    They are ordered by relevance to `topic`, then by paper count, then by heading level.
    """
    groups: dict[str, dict[str, Heading]] = defaultdict(dict)
    topic_relevance: dict[str, float] = defaultdict(float)
    names: dict[str, str] = {}
    for paper_name, document in documents.items():
        for index, heading in enumerate(document.components):
            if not isinstance(heading, Heading) or _IGNORED_TITLE.match(title := heading.text.lower()):
                continue
            role = next((role for role, pattern in _ROLE_PATTERNS.items() if re.search(pattern, title)), None)
            if key := role or " ".join(sorted(set(extract_terms(title)))):
                names.setdefault(key, role or heading.text)
                if paper_name not in groups[key] or heading.level < groups[key][paper_name].level:
                    groups[key][paper_name] = heading
                if topic and topic.is_mentioned_in(heading.text):
                    topic_relevance[key] += 1
                elif topic and (components := collect_with_descendants(document.components, index)[1:]):
                    topic_relevance[key] += (
                        sum(topic.is_mentioned_in(component.text) for component in components) / len(components) / 2
                    )
    keys = [
        key
        for key, group in groups.items()
        if len(group) > 1 and (not topic or topic_relevance[key] >= _MIN_TOPIC_RELEVANCE)
    ]
    keys.sort(
        key=lambda key: (
            -topic_relevance[key],
            -len(groups[key]),
            min(heading.level for heading in groups[key].values()),
        )
    )
    return [
        Match(
            name=names[key],
            sides=[
                build_match_side(paper_name, heading, format_heading_title(heading))
                for paper_name, heading in groups[key].items()
            ],
        )
        for key in keys
    ]
