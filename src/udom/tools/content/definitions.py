"""Heuristic search for the sentences that define an equation's symbols, by wording and distance."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from udom.model import Component, Equation, Heading, Span
from udom.store.records import get_first_page
from udom.tools.formulas import Symbol, find_symbols, normalize_formula, tokens_to_latex
from udom.tools.results import Definition
from udom.writers.compact import to_compact_text
from udom.writers.sentences import find_sentence_ranges

SymbolKey = tuple[tuple[str, ...], tuple[str, ...]]  # a symbol's base and subscript

_DEFINING_RELATIONS = {r"\coloneqq", r"\triangleq", r"\equiv"}
_RELATIONS = _DEFINING_RELATIONS | {"=", ":", "<", ">", r"\in", r"\subset", r"\subseteq", r"\sim", r"\le", r"\ge"}
_INDEX_BINDING_OPERATORS = {r"\sum", r"\prod", r"\bigcup", r"\bigcap", r"\bigoplus", r"\bigotimes"}
_COMMON_CONSTANTS = {("e",), ("i",), ("d",), (r"\pi",)}  # these count as symbols only if the adjacent text defines them
_LEAD_IN_PHRASE = re.compile(
    r"\b(?:let|where|here|denoted?(?: by| as)?|defin\w+(?: by| as)?|write|called|call|fix),? \Z", re.I
)
_DEFINING_VERB = re.compile(
    r",? (?:be|denotes?|represents?|stands? for|refers? to|indicates?"
    r"|being|to denote|(?:is|are) (?:defined|called|given by))\b"
)
_DESCRIPTION_PHRASE = re.compile(r" (?:(?:is|are|as|for) (?:the|an?|its|their)\b|the |(?:is|are) \w+[- ]?\w*s\b)")
_PLURAL_NOUN = re.compile(r" (?:[a-z-]+ )?[a-z]{3,}s\b")
_FORMULA_LIST = re.compile(r"(?:,? (?:and )?\$[^$]{1,40}\$){1,6}")
_FUNCTION_WORDS = frozenset(
    """a all an and any are as at be between both but by each either every for from get gives has have hence if
    implies in into is neither nor not of on onto or over since so some such than that the then therefore
    thus to under unless until use using via we when whenever where whether which while with within without
    yields""".split()
)
_MIN_SCORE = 1.0
_MAX_QUOTED_EQUATION_LENGTH = 250  # characters; a longer defining equation is referenced but not quoted
_MAX_FOLLOWING_COMPONENTS = 4  # a symbol is rarely defined later than this
_LOOKBEHIND_LENGTH = 60  # characters before a formula that are searched for defining words
# Distances from the equation, per component. A definition usually precedes its use, within the same section.
_FORWARD_STEP, _BACKWARD_STEP, _HEADING_STEP = 2.0, 1.0, 3
# How strongly each kind of evidence indicates that a formula is being defined.
_EXPLICIT_STRENGTH = 3.0  # "x denotes", "let x be", "x := ..."
_DEFINING_DISPLAY_STRENGTH = 2.6  # the display "x := ..."
_LEAD_IN_STRENGTH = 2.4  # "where x"
_DESCRIPTION_STRENGTH = 2.0  # "x is the"
_APPOSITION_STRENGTH = 1.6  # "the mass x", "of x layers"
_EQUALITY_DISPLAY_STRENGTH = 1.5  # the display "x = ..."
_MEMBERSHIP_STRENGTH = 0.6  # "x \in S"
# Factors for a formula that differs from the symbol.
_OTHER_SUBSCRIPT_WEIGHT = 0.45
_SUPERSCRIPT_WEIGHT = 0.8


@dataclass
class _Candidate:
    score: float
    component: Component
    span: Span | None


def find_symbol_definitions(components: Sequence[Component], equation_index: int) -> tuple[list[Definition], list[str]]:
    """Return the sentences that define an equation's symbols, and the symbols with no definition."""
    equation = components[equation_index]
    assert isinstance(equation, Equation)
    tokens = normalize_formula(equation.latex, merge_words=True)
    best_candidates: dict[SymbolKey, _Candidate] = {}
    equation_symbols = {
        (symbol.base, symbol.subscript): symbol
        for symbol in find_symbols(tokens)
        if tokens[symbol.start - 1 : symbol.end] != ("^", "T")
    }
    bound_variables = {
        tokens[position + 3]
        for position in range(len(tokens) - 3)
        if tokens[position] in _INDEX_BINDING_OPERATORS and tokens[position + 2] == "{"
    }
    for position, distance in _iter_neighbor_distances(components, equation_index):
        for subject, strength, span in _iter_definition_subjects(components[position]):
            for key, match_weight in _match_subject_to_symbols(subject, equation_symbols, tokens):
                is_constant_or_index = not key[1] and (key[0] in _COMMON_CONSTANTS or key[0][0] in bound_variables)
                score = strength * match_weight + _score_distance(distance)
                if score >= _MIN_SCORE and not (is_constant_or_index and distance > 1):
                    if key not in best_candidates or score > best_candidates[key].score:
                        best_candidates[key] = _Candidate(score, components[position], span)
    for word in (key[0] for key in list(best_candidates) if key not in equation_symbols):
        word_positions = {
            position + offset for position in _find_token_sequence(word, tokens) for offset in range(len(word))
        }
        symbols_outside_word = {
            (symbol.base, symbol.subscript) for symbol in find_symbols(tokens) if symbol.start not in word_positions
        }
        for key in set(equation_symbols) - symbols_outside_word:  # letters that occur only inside the word
            del equation_symbols[key]
            best_candidates.pop(key, None)
    names = {key: tokens_to_latex(tokens[symbol.start : symbol.end]) for key, symbol in equation_symbols.items()}
    definitions_by_sentence: dict[tuple[str, str], Definition] = {}
    for key in sorted(best_candidates, key=lambda key: equation_symbols[key].start if key in equation_symbols else -1):
        component, text = best_candidates[key].component, _get_defining_text(best_candidates[key])
        empty_definition = Definition(component=component.id, page=get_first_page(component), text=text, symbols=[])
        definitions_by_sentence.setdefault((component.id, text), empty_definition).symbols.append(
            names.get(key) or tokens_to_latex(key[0])
        )
    undefined_symbols = [
        name
        for key, name in names.items()
        if key not in best_candidates
        and not _is_multiletter_name(key[0])
        and (key[1] or (key[0] not in _COMMON_CONSTANTS and key[0][0] not in bound_variables))
    ]
    return list(definitions_by_sentence.values()), undefined_symbols


def _iter_neighbor_distances(components: Sequence[Component], equation_index: int) -> Iterator[tuple[int, float]]:
    """Yield the index and distance of the components after, then before, the equation, nearest first.

    Other equations add no distance, and a heading adds more than a paragraph.
    """
    for positions, step in (
        (range(equation_index + 1, len(components)), _FORWARD_STEP),
        (range(equation_index - 1, -1, -1), _BACKWARD_STEP),
    ):
        distance = 1.0
        for position in positions:
            kind = components[position].type
            if position > equation_index and (distance > _MAX_FOLLOWING_COMPONENTS * step or kind == "heading"):
                break
            if kind != "reference" and not (position > equation_index and kind == "equation"):
                yield position, distance
            distance += (
                _HEADING_STEP
                if isinstance(components[position], Heading)
                else step * (kind in ("paragraph", "theorem", "proof", "list"))
            )


def _score_distance(distance: float) -> float:
    """Return the score bonus for `distance`: 1 for an adjacent component, falling toward -1."""
    return 2 / math.sqrt(distance) - 1


def _iter_definition_subjects(component: Component) -> Iterator[tuple[tuple[str, ...], float, Span | None]]:
    """Yield each expression that `component` may define, the strength of the evidence, and its span."""
    if isinstance(component, Equation):
        subjects, relation = _parse_left_hand_side(component.latex)
        if len(subjects) == 1 and relation in ("=", ":=", *_DEFINING_RELATIONS):
            yield subjects[0], _EQUALITY_DISPLAY_STRENGTH if relation == "=" else _DEFINING_DISPLAY_STRENGTH, None
        return
    for span in component.spans:
        if span.type == "math":
            subjects, relation = _parse_left_hand_side(component.text[span.start + 1 : span.end - 1])
            if subjects and (strength := _score_defining_wording(component.text, span, relation)):
                yield from ((subject, strength, span) for subject in subjects)


def _parse_left_hand_side(latex: str) -> tuple[list[tuple[str, ...]], str]:
    """Return the comma-separated expressions before the first relation in `latex`, and that relation.

    Function arguments are omitted. For example, "f(x), y = 0" has the expressions f and y.
    """
    tokens, depth = normalize_formula(latex, merge_words=True), 0
    subjects: list[list[str]] = [[]]
    for position, token in enumerate(tokens):
        if depth == 0 and token in _RELATIONS:
            return [tuple(subject) for subject in subjects if subject], ":=" if tokens[position : position + 2] == (
                ":",
                "=",
            ) else token
        opens_arguments = token == "(" and (subjects[-1].count("{") == subjects[-1].count("}"))
        if depth or opens_arguments:
            depth += (token == "(") - (token == ")")
        elif token == "," and subjects[-1].count("{") == subjects[-1].count("}"):
            subjects.append([])
        else:
            subjects[-1].append(token)
    return [tuple(subject) for subject in subjects if subject], ""


def _score_defining_wording(text: str, span: Span, relation: str) -> float:
    """Return how strongly the words around the formula `span` in `text` indicate a definition."""
    before = text[max(0, span.start - _LOOKBEHIND_LENGTH) : span.start]
    before = re.sub(r"(?:\$[^$]*\$,? (?:and )?)+\Z", "", before)  # skip the formulas listed before it
    list_match = _FORMULA_LIST.match(text, span.end)
    list_end = list_match.end() if list_match else span.end
    lead_in, description = _LEAD_IN_PHRASE.search(before), _DESCRIPTION_PHRASE.match(text, list_end)
    if (
        _DEFINING_VERB.match(text, list_end)
        or relation in (":=", *_DEFINING_RELATIONS)
        or (lead_in and (description or relation))
    ):
        return _EXPLICIT_STRENGTH
    word = re.search(r"([A-Za-z]{3,})\)? \(?\Z", before)
    follows_noun = bool(word and word[1].lower() not in _FUNCTION_WORDS and not re.search(r"(?:ed|ly)\Z", word[1]))
    precedes_plural_noun = bool(_PLURAL_NOUN.match(text, list_end)) and before.endswith(
        ("of ", "into ", "with ", "are ")
    )
    weights = {
        _LEAD_IN_STRENGTH: lead_in,
        _DESCRIPTION_STRENGTH: description,
        _APPOSITION_STRENGTH: follows_noun or precedes_plural_noun,
        _MEMBERSHIP_STRENGTH: relation in (r"\in", ":"),
    }
    return max((weight for weight, applies in weights.items() if applies), default=0.0)


def _match_subject_to_symbols(
    subject: tuple[str, ...], equation_symbols: dict[SymbolKey, Symbol], tokens: tuple[str, ...]
) -> Iterator[tuple[SymbolKey, float]]:
    """Yield each symbol of the equation that `subject` may denote, with a weight from 0 to 1."""
    subject_symbols = find_symbols(subject)
    if (
        subject_symbols
        and subject_symbols[0].start == 0
        and (subject_symbols[0].end == len(subject) or _is_single_superscript(subject[subject_symbols[0].end :]))
    ):
        for base, subscript in equation_symbols:
            if base == subject_symbols[0].base:
                are_indices = all(
                    len(script) <= 1 or "," in script for script in (subscript, subject_symbols[0].subscript)
                )
                if subscript == subject_symbols[0].subscript or are_indices:  # x_i may be explained as x_j, or as x
                    weight = 1.0 if subscript == subject_symbols[0].subscript else _OTHER_SUBSCRIPT_WEIGHT
                    yield (
                        (base, subscript),
                        weight * (1.0 if subject_symbols[0].end == len(subject) else _SUPERSCRIPT_WEIGHT),
                    )
    elif len(subject) > 1 and all(token.isalpha() or token == r"\_" for token in subject):
        if len(subject) > 2 and _find_token_sequence(subject, tokens):  # a word in italics
            yield (subject, ()), 1.0


def _is_single_superscript(tokens: tuple[str, ...]) -> bool:
    return tokens[0] == "^" and (len(tokens) == 2 or (tokens[-1] == "}" and tokens.count("{") == 1))


def _is_multiletter_name(base: tuple[str, ...]) -> bool:
    return len(base[0]) > 1 and base[0][0].isalpha()


def _find_token_sequence(word: tuple[str, ...], tokens: tuple[str, ...]) -> list[int]:
    """Return each index at which the token sequence `word` starts in `tokens`."""
    return [position for position in range(len(tokens)) if tokens[position : position + len(word)] == word]


def _get_defining_text(candidate: _Candidate) -> str:
    """Return the sentence that contains the candidate's formula, or the text of its display equation."""
    component, span = candidate.component, candidate.span
    if span is None:
        return (
            to_compact_text(component)
            if len(component.text) <= _MAX_QUOTED_EQUATION_LENGTH
            else "(defined by this long equation)"
        )
    boundaries = [start for start, _ in find_sentence_ranges(component)] + [len(component.text)]
    return next(component.text[start:end].strip() for start, end in pairwise(boundaries) if span.start < end)
