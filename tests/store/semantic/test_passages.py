import random

import pytest
from support.builders import generate_prose
from support.store import make_sample_document

from udom.model import Equation
from udom.store.search.semantic.passages import split_into_passages, strip_latex_markup


def test_passages_stay_in_their_section_and_leave_out_the_bibliography():
    passages = split_into_passages(make_sample_document("a", 1, "Moss grows.", "$x$.", references=[{}]))
    assert [(passage.section, passage.text) for passage in passages] == [
        ("Growth", "Moss grows."),
        ("Shade", "A lichen."),
    ]


@pytest.mark.parametrize("seed", range(10))
def test_a_long_paragraph_is_cut_between_sentences_and_loses_nothing(seed):
    generator = random.Random(seed)
    text = " ".join(generate_prose(f"{seed} {n}", generator.randint(5, 20)) for n in range(generator.randint(12, 60)))
    parts = [
        passage.text
        for passage in split_into_passages(make_sample_document("a", 1, text))
        if passage.type == "paragraph"
    ]
    assert " ".join(parts) == text and len(parts) > 1
    assert all(part.endswith(".") and 80 < len(part) < 900 for part in parts)


def test_text_without_spaces_is_cut_too():
    parts = [
        passage.text
        for passage in split_into_passages(make_sample_document("a", 1, "苔" * 5000))
        if passage.type == "paragraph"
    ]
    assert "".join(parts) == "苔" * 5000 and max(map(len, parts)) <= 700


def test_numbered_equation_includes_its_introducing_sentence():
    document = make_sample_document("a", 1, "Moss is old. Its growth rate is")
    formulas = [Equation(latex="r", text="$r=k$", number=number, source="latex") for number in (None, "1")]
    document.components[2:2] = formulas
    assert [passage.text for passage in split_into_passages(document) if passage.type == "equation"] == [
        "Its growth rate is r=k"
    ]


def test_markup_is_dropped_and_names_stay():
    assert (
        strip_latex_markup(r"Let $\mathbb{E}\left[\alpha_{i}\right] \rightarrow \text{max}$")
        == "Let E [ alpha i ] rightarrow max"
    )
