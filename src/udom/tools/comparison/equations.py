"""Matching of equations across papers, allowing for renamed variables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from rapidfuzz import process
from rapidfuzz.distance import Indel

from udom.model import Document, Equation
from udom.tools.comparison.results import Match
from udom.tools.comparison.topics import Documents, Topic, build_match_side
from udom.tools.formulas import find_symbols, is_variable, normalize_formula

# Shorter formulas, such as "a = b + c", have the same form by chance.
_MIN_TOKENS, _MIN_TOKENS_FOR_RENAMED_MATCH, _MIN_TOKENS_FOR_FUZZY_MATCH = 5, 12, 16
_MIN_SIMILARITY = 0.8
_RENAMED_SIMILARITY = 0.99  # ranks equations that differ only in their variables just below identical ones
_MAX_TOKENS = 1000


@dataclass(eq=False)
class _Formula:
    paper_name: str
    equation: Equation
    tokens: tuple[str, ...]
    template: tuple[str, ...]
    is_on_topic: bool


def match_equations(documents: Documents, topic: Topic) -> list[Match]:
    """Return groups of similar equations, at most one per paper, the most similar and longest first."""
    formulas_by_paper = [
        list(_iter_comparable_formulas(paper_name, document, topic)) for paper_name, document in documents.items()
    ]
    pairs = [
        pair
        for left_formulas, right_formulas in combinations(formulas_by_paper, 2)
        for pair in _find_similar_formula_pairs(left_formulas, right_formulas)
    ]
    groups: list[list[_Formula]] = []
    group_by_formula: dict[_Formula, list[_Formula]] = {}
    for _, formula, other_formula in sorted(pairs, key=lambda pair: (-pair[0], -len(pair[1].tokens))):
        if formula not in group_by_formula and other_formula not in group_by_formula:
            groups.append(group := [formula, other_formula])
            group_by_formula[formula] = group_by_formula[other_formula] = group
        elif formula not in group_by_formula or other_formula not in group_by_formula:
            group, ungrouped = (
                (group_by_formula[formula], other_formula)
                if formula in group_by_formula
                else (group_by_formula[other_formula], formula)
            )
            if all(member.paper_name != ungrouped.paper_name for member in group):
                group.append(ungrouped)
                group_by_formula[ungrouped] = group
    paper_order = list(documents)
    return [
        Match(
            name=_describe_similarity(group),
            sides=[
                build_match_side(formula.paper_name, formula.equation, formula.equation.latex)
                for formula in sorted(group, key=lambda formula: paper_order.index(formula.paper_name))
            ],
        )
        for group in groups
        if any(formula.is_on_topic for formula in group)
    ]


def _iter_comparable_formulas(paper_name: str, document: Document, topic: Topic) -> Iterator[_Formula]:
    components = document.components
    for index, component in enumerate(components):
        if (
            isinstance(component, Equation)
            and _MIN_TOKENS <= len(tokens := normalize_formula(component.latex)) <= _MAX_TOKENS
        ):
            surrounding_text = " ".join(
                neighbor.text for neighbor in components[max(0, index - 2) : index + 2] if neighbor.type != "table"
            )
            yield _Formula(
                paper_name,
                component,
                _remove_braces(tokens),
                _anonymize_variables(tokens),
                topic.is_mentioned_in(surrounding_text),
            )


def _remove_braces(tokens: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(token for token in tokens if token not in ("{", "}"))


def _anonymize_variables(tokens: tuple[str, ...]) -> tuple[str, ...]:
    """Replace each variable in `tokens`, with its subscript, by a number in order of first appearance."""
    placeholders: dict[object, str] = {}
    template: list[str] = []
    index = 0
    for symbol in find_symbols(tokens):
        if is_variable(symbol.base[-1]):
            template += [
                *tokens[index : symbol.start],
                placeholders.setdefault((symbol.base, symbol.subscript), f"#{len(placeholders)}"),
            ]
            template += (
                tokens[symbol.start + len(symbol.base) : symbol.end] if "^" in tokens[symbol.start : symbol.end] else ()
            )
            index = symbol.end
    return (*template, *tokens[index:])


def _find_similar_formula_pairs(
    left_formulas: list[_Formula], right_formulas: list[_Formula]
) -> Iterator[tuple[float, _Formula, _Formula]]:
    """Yield (similarity, left, right) for each of `left_formulas` that has a match in `right_formulas`."""
    by_tokens = {formula.tokens: formula for formula in reversed(right_formulas)}
    by_template = {formula.template: formula for formula in reversed(right_formulas)}
    choices = [formula.tokens for formula in right_formulas]
    for formula in left_formulas:
        if formula.tokens in by_tokens:
            yield 1.0, formula, by_tokens[formula.tokens]
        elif formula.template in by_template and len(_remove_braces(formula.template)) >= _MIN_TOKENS_FOR_RENAMED_MATCH:
            yield _RENAMED_SIMILARITY, formula, by_template[formula.template]
        elif len(formula.tokens) >= _MIN_TOKENS_FOR_FUZZY_MATCH:
            best_match = process.extractOne(
                formula.tokens, choices, scorer=Indel.normalized_similarity, score_cutoff=_MIN_SIMILARITY
            )
            if best_match:
                yield best_match[1], formula, right_formulas[best_match[2]]


def _describe_similarity(group: list[_Formula]) -> str:
    if len({formula.tokens for formula in group}) == 1:
        return "same"
    return "same but for letters" if len({formula.template for formula in group}) == 1 else "similar"
