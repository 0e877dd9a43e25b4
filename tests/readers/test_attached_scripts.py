"""Scripts and marks stay distinct from the number before them, whatever their markup."""

import pytest
from support.article_factories import make_jats
from support.file_factories import make_tex

from udom.model import encode_scripts
from udom.model.span_invariants import find_span_violations
from udom.readers.jats import read_jats
from udom.readers.latex import read_latex
from udom.writers.inline import InlineWriter

CITATION = '<xref ref-type="bibr" rid="r1">1</xref>'
REFERENCES = '<ref-list><ref id="r1"><mixed-citation>Tides.</mixed-citation></ref></ref-list>'


def encode_first_component(result):
    component = result.components[0]
    component.compose_text()
    encoded = encode_scripts(component)
    assert not list(find_span_violations(encoded))
    assert encode_scripts(encoded).text == encoded.text
    return encoded


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("2020@", "2020^[1]"),
        ("2020.@ Next", "2020.^[1] Next"),
        ("2020@,@–@", "2020^[1,1–1]"),
        ("cells@", "cells^[1]"),
        ("10<sup>5</sup>@", "10⁵^[1]"),
        ("10<sup>5@</sup>", "10⁵^[1]"),
        ("2020<sup>@,@</sup>", "2020^[1,1]"),
        ("2020 [@,@] (@–3,@) ref. @", "2020 [1,1] (1–3,1) ref. 1"),
        ("10<sup>1<sup>2</sup></sup>", "10^(1²)"),
        ("x<sub>1<sub>2</sub></sub>", "x_(1₂)"),
        ("10<sup><sup>2</sup></sup>", "10²"),
        ("<preformat>10<sup>5</sup>  7@</preformat>", "10⁵  7^[1]"),
    ],
)
def test_jats_scripts(markup, expected):
    result = read_jats(make_jats(f"<p>{markup.replace('@', CITATION)}</p>", "", REFERENCES))
    assert encode_first_component(result).text == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (r"2\textsuperscript{2\textsuperscript{3}}", "2^(2³)"),
        (r"2\textsuperscript{n\textsubscript{3}}", "2^(n₃)"),
        (r"10\raisebox{1ex}{\scriptsize 8} cells", "10⁸ cells"),
        (r"10\raise1ex\hbox{\scriptsize 8} cells", "10⁸ cells"),
        (r"CO\raisebox{-.5ex}[0pt][0pt]{\tiny 2} and CO\lower2pt\hbox{2}", "CO₂ and CO₂"),
        (r"Dose \raisebox{1.5ex}[0pt]{12} T\lower.5ex\hbox{E}X", "Dose 12 TEX"),
        (r"7\footnote{x}8 and 7\footnote{y}.", "7 8 and 7."),
    ],
)
def test_latex_scripts(markup, expected):
    assert encode_first_component(read_latex({"main.tex": make_tex(markup)})).text == expected


def test_markdown_keeps_nested_scripts():
    rich = encode_first_component(read_jats(make_jats("<p>10<sup>1<sup>2</sup></sup></p>")))
    assert InlineWriter({}).render_text(rich) == "10<sup>1<sup>2</sup></sup>"
