import random

from hypothesis import given, settings
from hypothesis import strategies as st
from support.builders import generate_prose

from udom.fusion.alignment.aligner import SeedIndex, align_text
from udom.fusion.alignment.normalization import normalize_formula, normalize_text

A, B, C = (normalize_text(generate_prose(seed)) for seed in range(3))


def count_matched_characters(query, text):
    return sum(match.size for match in align_text(query, SeedIndex(text)))


def test_passages_match_in_any_order():
    assert count_matched_characters(A + B + C, C + A + B) == len(A + B + C)


def test_short_word_matches_between_its_neighbours():
    assert count_matched_characters(A + "where" + B, A + "12" + "where" + "34" + B) == len(A + B) + len("where")


def test_duplicate_passage_is_matched_once():
    assert count_matched_characters(A + B + A, A + B) == len(A + B)


def test_repetitive_text_with_scattered_edits_is_mostly_matched():
    text = (A[:50] + B[:30] + "x" + C) * 3
    query = "".join("qq" if index % 40 == 0 else character for index, character in enumerate(text))
    assert count_matched_characters(query, text) > len(query) / 2


def test_unrelated_texts_do_not_match():
    assert count_matched_characters(A, B) == 0


def test_formula_normalizes_to_its_rendered_characters():
    latex = r"\begin{array}{cc}\log\varphi_{1}&\color{red}\mathbb{R}\\[2pt]\frac{a}{b}\end{array}"
    assert normalize_formula(latex) == normalize_text("log 𝜑1 ℝ a b")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 10**6), st.integers(0, 30))
def test_matches_are_exact_and_never_overlap(seed, edit_count):
    rng = random.Random(seed)
    text = "".join(rng.choices([A[:50], B[:30], C, "x"], k=12))
    query = list(text)
    for _ in range(edit_count):
        query[rng.randrange(len(query))] = rng.choice(["", "qq", "z"])
    query = "".join(query)
    matches = align_text(query, SeedIndex(text))
    assert all(query[a : a + size] == text[b : b + size] for a, b, size in matches)
    for side in (0, 1):
        offsets = [match[side] + step for match in matches for step in range(match.size)]
        assert len(offsets) == len(set(offsets))
