"""Lookup of a component by id or label: "Eq. (4)", "table II", "proof of Lemma 3", "Related work"."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from udom.model import Component, Heading, Proof, Theorem
from udom.store import RecordNotFoundError
from udom.text.numerals import parse_roman
from udom.text.theorem_labels import THEOREM_ABBREVIATIONS
from udom.tools.names import quote_user_input
from udom.writers.compact import format_heading_title

Components = Sequence[Component]

_TYPE_KEYWORDS = {
    "heading": "§ sec sect section subsection subsec chapter chap ch part appendix app",
    "equation": "eq eqn eqs equation formula",
    "table": "tab tbl table",
    "figure": "fig figure",
    "reference": "ref reference citation",
    "algorithm": "alg algo algorithm",
    "code": "code listing lst",
    "footnote": "fn footnote",
}
_TYPE_BY_KEYWORD = {word: kind for kind, words in _TYPE_KEYWORDS.items() for word in words.split()}
# Other abbreviations already match labels as prefixes.
_THEOREM_NAME_BY_ABBREVIATION = {
    abbreviation: name.lower()
    for name, abbreviations in THEOREM_ABBREVIATIONS.items()
    for abbreviation in abbreviations
    if not name.lower().startswith(abbreviation)
}
_NUMBER = r"(?:[a-z]{1,4}[.-]?)?\d[\w.'-]*|[ivxlc]+(?:[.-]\w+)*|[a-z](?:\.\w+)*"
_NUMBERED_LABEL = re.compile(
    rf"(?P<word>§|[^\W\d_]+(?![^\W\d_]))?[\s.:~#]*(?P<open>[(\[])?\s*"
    rf"(?P<number>{_NUMBER})\s*[)\]]?(?: ?\((?P<panel>\w)\))?"
)
_PROOF_QUERY = re.compile(r"proof (?:of|for) (?:the )?(.+)")
_NUMERIC_ID = re.compile(r"[a-z]+:[\d.]+")
_MAX_QUERY_LENGTH = 500
_MAX_SUGGESTIONS = 12
_MIN_SIMILAR_TITLE_SCORE = 80  # of 100
_MAX_SIMILAR_TITLES = 4


def locate_component(components: Components, query: str, paper_name: str) -> int:
    """Return the index of the component that `query` names, or raise `RecordNotFoundError` with suggestions.

    A similar component is never substituted.
    """
    normalized_query = " ".join(unicodedata.normalize("NFKC", query[:_MAX_QUERY_LENGTH]).casefold().split()).strip(
        "\"'“”‘’`#.,;: "
    )
    index = _find_component_index(components, query, normalized_query)
    if index is None:
        raise RecordNotFoundError(
            f"{paper_name} has no {quote_user_input(query)}; {_suggest_components(components, normalized_query)}"
        )
    return index


def collect_with_descendants(components: Components, index: int) -> list[Component]:
    """Return the component at `index` with its section, or the rest of its abstract, theorem or proof."""
    first = components[index]
    collected, collected_ids = [first], {first.id}
    for component in components[index + 1 :]:
        if isinstance(component, Heading) and not (isinstance(first, Heading) and component.level > first.level):
            break
        if isinstance(first, Heading) or component.parent in collected_ids or first.id == component.type == "abstract":
            collected.append(component)
            collected_ids.add(component.id)
    return collected


def find_section_title(components: Components, index: int) -> str | None:
    """Return the title of the last heading at or before `index`, or None."""
    return next(
        (
            format_heading_title(component)
            for component in reversed(components[: index + 1])
            if isinstance(component, Heading)
        ),
        None,
    )


def _find_component_index(components: Components, query: str, normalized_query: str) -> int | None:
    """Return the index of the component with the id, label, number, key or title `query`, or None."""

    def find_first_index(conditions: Iterable[object]) -> int | None:
        return next((index for index, condition in enumerate(conditions) if condition), None)

    def iter_candidates() -> Iterable[int | None]:
        yield find_first_index(component.id == query for component in components)
        yield find_first_index(
            normalized_query in (component.id.casefold(), (component.label or "").casefold())
            for component in components
        )
        yield _find_by_number(components, normalized_query)
        if tag_match := re.fullmatch(r"eq\w*\.? ?(\(.+\))", normalized_query):  # an equation whose tag is text
            yield find_first_index(tag_match[1] == (component.label or "").casefold() for component in components)
        if proof_match := _PROOF_QUERY.fullmatch(normalized_query):
            yield _find_proof(components, proof_match[1])
        if not _NUMERIC_ID.fullmatch(normalized_query):  # an author's label "eq:9" may be numbered (4)
            yield find_first_index(query.strip() in component.keys for component in components)
        yield _find_by_title(components, normalized_query)

    return next((index for index in iter_candidates() if index is not None), None) if normalized_query else None


def _parse_numbered_label(normalized_query: str) -> tuple[str, str] | None:
    """Parse a label such as "eq. (4)" into a component type or theorem kind and a number, or None."""
    if not (
        match := _NUMBERED_LABEL.fullmatch(normalized_query)
        or _NUMBERED_LABEL.fullmatch(re.sub(r"^([a-z]+)(?=\d)", r"\1 ", normalized_query))
    ):
        return None
    word, number = match["word"], match["number"]
    if word and ((len(word) == 1 and word != "§") or re.fullmatch("[ivx]+", word)):  # the start of "A.2" or "II.A"
        word, number = None, normalized_query
    kind = _TYPE_BY_KEYWORD.get(word, _THEOREM_NAME_BY_ABBREVIATION.get(word, word)) if word else None
    return kind or {"(": "equation", "[": "reference"}.get(match["open"], "heading"), number


def _find_by_number(components: Components, normalized_query: str) -> int | None:
    """Return the index of the component with the type and number in `normalized_query`, or None."""
    if not (label := _parse_numbered_label(normalized_query)):
        return None
    kind, number = label
    candidates = [(index, component) for index, component in enumerate(components) if _has_kind(component, kind)]
    number_variants = [number, re.sub(r"(?<=\d)[a-z]$", "", number)] if kind in ("figure", "table") else [number]
    for variant in number_variants:
        for normalize in (_normalize_number, _normalize_roman_number):
            for index, component in candidates:
                component_numbers = [(component.number or "").casefold()]
                if kind in ("heading", "reference"):
                    component_numbers.append(component.id.partition(":")[2].casefold())  # "II.A" is printed as "A"
                if normalize(variant) in map(normalize, component_numbers):
                    return index
    return None


def _has_kind(component: Component, kind: str) -> bool:
    """Return whether `component` has the type `kind`, or is a theorem whose label starts with `kind`."""
    if isinstance(component, Theorem):
        return len(kind) > 1 and (component.label or "theorem").casefold().startswith(kind)
    return component.type == kind


def _normalize_number(number: str) -> str:
    """Normalize the separators in `number`, so that "A.1" equals "A1" but "1.2" differs from "12"."""
    return ".".join(re.findall(r"\d+|[^\W\d]+|['*]", number))


def _normalize_roman_number(number: str) -> str:
    """Normalize `number`, and convert a leading Roman numeral to digits."""
    first, dot, suffix = _normalize_number(number).partition(".")
    if re.fullmatch("(?=.)(xl|x{0,3})(ix|iv|v?i{0,3})", first):
        first = str(parse_roman(first))
    return first + dot + suffix


def _find_proof(components: Components, theorem_label: str) -> int | None:
    """Return the index of the proof of `theorem_label`, or None.

    A proof whose title refers to the theorem is preferred to the proof that follows it.
    """
    if (theorem_index := _find_by_number(components, theorem_label)) is None:
        return None
    theorem = components[theorem_index]
    statement_ids = {component.id for component in collect_with_descendants(components, theorem_index)}
    for index, component in enumerate(components):
        title = component.title if isinstance(component, Proof) else None
        if title and any(theorem.id in span.targets for span in title.spans):
            return index
    for index, component in enumerate(components[theorem_index:], theorem_index):
        if component.id not in statement_ids and isinstance(component, Heading | Theorem | Proof):
            has_reference = (
                isinstance(component, Proof)
                and component.title
                and any(span.type == "ref" for span in component.title.spans)
            )
            return index if isinstance(component, Proof) and not has_reference else None
    return None


def _normalize_title(title: str) -> str:
    """Reduce `title` to lowercase words without accents or a plural "s"."""
    folded = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title)).casefold()
    return " ".join(word.removesuffix("s") or word for word in re.findall(r"\w+", folded))


def _find_by_title(components: Components, normalized_query: str) -> int | None:
    """Return the index of the heading or theorem with the title `normalized_query`, or None.

    A partial title must match exactly one component, and must not look like a numbered label.
    """
    query_title = _normalize_title(re.sub(r"^(?:the |section |sec[.:] ?)+| section$", "", normalized_query))
    titles = [(index, component.text) for index, component in enumerate(components) if isinstance(component, Heading)]
    titles += [
        (index, f"{component.number or ''} {component.text}")
        for index, component in enumerate(components)
        if isinstance(component, Heading)
    ]
    titles += [
        (index, component.title.text)
        for index, component in enumerate(components)
        if isinstance(component, Theorem) and component.title
    ]
    if query_title in ("reference", "bibliography"):
        first_reference = next((component for component in components if component.type == "reference"), None)
        titles += [
            (index, query_title)
            for index, component in enumerate(components)
            if first_reference and component.id == first_reference.parent
        ]
    exact_matches = [index for index, title in titles if _normalize_title(title) == query_title]
    partial_matches = {index for index, title in titles if f" {query_title} " in f" {_normalize_title(title)} "}
    if exact_matches and query_title:
        return exact_matches[0]
    return partial_matches.pop() if len(partial_matches) == 1 and not _parse_numbered_label(normalized_query) else None


def _suggest_components(components: Components, normalized_query: str) -> str:
    """Return the hint for a failed lookup: the components of the same kind or with similar titles."""
    if proof_match := _PROOF_QUERY.fullmatch(normalized_query):
        if _find_by_number(components, proof_match[1]) is None:
            return _suggest_components(components, proof_match[1])
        return "no proof follows it or names it; its context shows where it is mentioned"
    if label := _parse_numbered_label(normalized_query):
        kind, number = label
        same_kind = [component for component in components if _has_kind(component, kind)]
        if kind not in _TYPE_KEYWORDS:
            same_kind += [
                component for component in components if isinstance(component, Theorem) and component.number == number
            ]
        if numbered := [component for component in same_kind if component.number] or same_kind:
            subnumbered = [
                component
                for component in numbered
                if _normalize_number((component.number or "").casefold()).startswith(_normalize_number(number) + ".")
            ]
            names = [
                f"{component.label} ({component.id})" if isinstance(component, Theorem) else component.id
                for component in subnumbered or numbered
            ]
            listed_names = names if len(names) <= _MAX_SUGGESTIONS else [*names[:3], "...", *names[-3:]]
            return f"it has {', '.join(listed_names)}"
        if kind in _TYPE_KEYWORDS:
            return f"it has no {kind} at all, and its outline shows what it has"
    from rapidfuzz import fuzz, process

    titles = {
        component.id: _normalize_title(component.text) for component in components if isinstance(component, Heading)
    }
    similar_ids = {
        match[2]
        for match in process.extract(
            _normalize_title(normalized_query),
            titles,
            scorer=fuzz.WRatio,
            score_cutoff=_MIN_SIMILAR_TITLE_SCORE,
            limit=_MAX_SIMILAR_TITLES,
        )
    }
    if names := [f"{component.id} ({component.text})" for component in components if component.id in similar_ids]:
        return f"the nearest are {', '.join(names)}"
    return "its outline gives the ids, and search finds a passage by its words"
