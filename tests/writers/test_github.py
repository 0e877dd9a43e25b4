import subprocess
import sys

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from lxml import html
from support import file_factories
from support.builders import make_paragraph, make_parse_result, make_table

import udom
from udom.conversion.assemble import assemble_document
from udom.model import Equation, Metadata
from udom.writers import to_markdown
from udom.writers.github import replace_operator_names

FORMULAS = [
    r"a_{1} * b_{2} * c",
    r"\{x\}\,\|y\| |z|",
    r"a<b \& c>d",
    r"\begin{array}{c|c} a \\ b \end{array}",
    "[a](b) `x'",
]


def build_document(*components, title="A test"):
    return assemble_document(
        [make_parse_result("latex", components, title)], metadata=Metadata(id="test"), figures=False
    ).document


def render_html(document):
    markdown = to_markdown(document, "github")
    return html.fromstring(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))


@pytest.mark.parametrize("latex", FORMULAS)
def test_a_formula_survives_cmark_gfm_in_every_context(latex):
    text = f"See ${latex}$ and ${latex}$."
    pipe_table, html_table = (make_table([["a", "b"], [text, "c"]]) for _ in range(2))
    html_table.grids[0].cells[-1].colspan = 2
    display = Equation(source="latex", latex=latex, number="4")
    tree = render_html(build_document(make_paragraph(text), pipe_table, html_table, display, title=f"On ${latex}$"))
    inline = tree.xpath("//code[not(parent::pre)]")
    assert [element.text for element in inline] == [latex] * 7
    assert all(element.tail.startswith("$") for element in inline)
    assert len(tree.xpath("//td//code")) == 4
    assert tree.xpath("//pre[@lang='math']/code/text()") == [latex + "\\tag{4}\n"]


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\operatorname{tr}_A B", r"\mathop{\mathrm{tr}}\nolimits _A B"),
        (r"\operatorname*{arg\,min}_x f", r"\mathop{\mathrm{arg\,min}}_x f"),
        (r"\operatorname{\hat{\operatorname{a}}}", r"\mathop{\mathrm{\hat{\mathop{\mathrm{a}}\nolimits }}}\nolimits"),
        (r"\operatorname Ex", r"\mathop{\mathrm E}\nolimits x"),
        (r"a \\operatorname", r"a \\operatorname"),
    ],
)
def test_operator_names_are_replaced(latex, expected):
    assert replace_operator_names(latex) == expected


def test_a_formula_after_a_url_is_not_part_of_the_autolink():
    tree = render_html(build_document(make_paragraph(r"See https://example.org/$\sim$moss.")))
    assert tree.xpath("//code/text()") == [r"\sim"]


def test_a_literal_dollar_is_not_a_math_delimiter():
    component = make_paragraph("x")
    component.text = "From $5 to 6$."
    assert render_html(build_document(component)).xpath("//span/text()") == ["$", "$"]


def test_convert_writes_the_flavor(tmp_path):
    source = tmp_path / "moss.tex"
    source.write_bytes(file_factories.make_tex(f"{file_factories.SAMPLE_TEXT} So $a_1$ holds."))
    command = [sys.executable, "-m", "udom", "convert", source, "--flavor", "github"]
    assert b"So $`a_1`$ holds." in subprocess.run(command, capture_output=True, check=True).stdout
    udom.convert(source, tmp_path / "out", flavor="github")
    assert "So $`a_1`$ holds." in (tmp_path / "out" / "moss" / "document.md").read_text(encoding="utf-8")


def test_the_default_flavor_has_dollar_math():
    document = build_document(make_paragraph(r"So $\operatorname{tr} A$."))
    assert r"So $\operatorname{tr} A$." in to_markdown(document)
    assert r"So $`\mathop{\mathrm{tr}}\nolimits A`$." in to_markdown(document, "github").replace("  ", " ")
    with pytest.raises(ValueError, match="flavor must be one of default, github"):
        to_markdown(document, "gitlab")
