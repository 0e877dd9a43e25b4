import re

import pytest

from udom.readers.latex.bibliography import CitationSetup, ReferenceFields, build_bibliography, read_reference_fields

SAMPLE_BIB = r"""
@string{cst = "Coast"}
@article{zhou, author={Zhou, Lin}, title={Late Tides}, journal=CST, year=2019}
@Article{abel, author={Abel, Ren{\'e} and van der Berg, Jan-Olaf}, title={Early Tides of the {North} $X$ Sea},
  journal=cst, volume=12, number=3, pages={101-110}, month=mar, year={2017}, doi={10.1000/x\_y}}
@misc{later, author={Lin Zhou}, title={More Tides}, year={2019}, eprint={1901.01234}}
@book{unused, author={Moss, Kay}, title={Never cited}, publisher={Reef}, year={2001}}
"""


def build_with_style(style, keys="zhou abel later", database=SAMPLE_BIB, bst=None, package="amsmath", options=()):
    setup = CitationSetup()
    setup.load_package("article", [])
    setup.load_package(package, options)
    setup.apply_command("bibliographystyle", [style])
    return build_bibliography([database], keys.split(), setup, bst)


def join_entry_keys(bibliography):
    return " ".join(re.findall(r"\\bibitem.*\{(\w+)\}\n", bibliography.tex))


@pytest.mark.parametrize(
    ("style", "keys", "order"),
    [
        ("plain", "later zhou abel", "abel zhou later"),
        ("unsrt", "later zhou abel zhou missing", "later zhou abel"),
        ("IEEEtran", "later *", "later zhou abel unused"),
        ("plainnat", "zhou later", "later zhou"),
        ("unsrt", "ABEL", "ABEL"),
    ],
)
def test_style_determines_entry_order(style, keys, order):
    assert join_entry_keys(build_with_style(style, keys)) == order


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ("plain", r"Ren{\'e} Abel and Jan-Olaf van der Berg. Early tides of the {North} $X$ sea. \emph{Coast}, "),
        ("abbrv", r"R. Abel and J.-O. van der Berg. Early tides of the {North} $X$ sea. \emph{Coast}, 12(3):101--110"),
        ("IEEEtran", r"sea,'' \emph{Coast}, vol. 12, no. 3, pp. 101--110, March 2017."),
        ("apsrev", r"J.-O. van der Berg, Coast \textbf{12}, 101 (2017)."),
        ("mnras", "Abel R., van der Berg J.-O., 2017, Coast, 12, 101\n"),
    ],
)
def test_style_determines_entry_layout(style, text):
    assert text in build_with_style(style, "abel").tex


def test_empty_fields_leave_no_punctuation_behind():
    assert "\nSalt?\n" in build_with_style("plain", "k", "@misc{k, title={Salt?}}").tex


def test_duplicate_labels_and_years_get_letter_suffixes():
    assert re.findall(r"\[\{(\w+)\}\]", build_with_style("alpha").tex) == ["AvdB17", "Zho19a", "Zho19b"]
    assert re.findall(r"\[\{Zhou, (\w+)\}\]", build_with_style("apalike").tex) == ["2019a", "2019b"]


def test_an_unknown_style_is_guessed_from_its_name():
    assert (join_entry_keys(build_with_style("my-unsrt")), build_with_style("my-unsrt").is_style_guessed) == (
        "zhou abel later",
        True,
    )
    assert (join_entry_keys(build_with_style("mine")), build_with_style("plain").is_style_guessed) == (
        "abel zhou later",
        False,
    )


def test_biblatex_options_determine_order_and_labels():
    assert join_entry_keys(build_with_style("", package="biblatex", options=["sorting=none"])) == "zhou abel later"
    assert r"\udomlabel{AB17}" in build_with_style("", package="biblatex", options=["style=alphabetic"]).tex


def test_reference_fields_are_extracted():
    fields = build_with_style("plain").fields
    assert fields["later"] == ReferenceFields(["Lin Zhou"], "More Tides", 2019, None, None, "1901.01234", None)
    assert (fields["abel"].doi, fields["abel"].venue) == ("10.1000/x_y", "Coast")


def test_malformed_or_duplicate_entry_does_not_affect_others():
    database = "@misc{bad, title={Kept}, note={never closed\n" + SAMPLE_BIB + "@misc{zhou, title={Second}}"
    bibliography = build_with_style("unsrt", "bad zhou", database)
    assert [fields.title for fields in bibliography.fields.values()] == ["Kept", "Late Tides"]
    assert len(bibliography.warnings) == 1


def test_comments_are_skipped_and_percent_signs_escaped():
    database = "% @misc{k, title={Old}}\r\n@misc{k,\r\n% note={gone},\r\n title={Up 5% & more}, year=2001}"
    assert "\nUp 5\\% \\& more, 2001.\n" in build_with_style("plain", "k", database).tex


def test_crossref_fields_are_inherited_and_volume_is_listed_after_two_crossrefs():
    database = "@inproceedings{a, title={A}, crossref={v}} @inproceedings{b, title={B}, crossref={V}}"
    database += "@proceedings{v, title={Shores}, year=2005}"
    assert build_with_style("unsrt", "a", database).fields == {
        "a": ReferenceFields([], "A", 2005, "Shores", None, None, None)
    }
    assert join_entry_keys(build_with_style("unsrt", "a b", database)) == "a b v"


def test_string_definitions_cannot_grow_exponentially():
    database = '@string{s = "ab"}' + "@string{s = s # s}" * 60 + "@misc{k, title=s}"
    assert len(build_with_style("plain", "k", database).tex) < 10_000


def create_bst_program(body):
    return rf"""ENTRY {{title}} {{}} {{}}
    FUNCTION {{show}} {{ {body} "\bibitem{{" cite$ * "}}" * write$ newline$ title add.period$ write$ newline$ }}
    READ REVERSE {{show}}"""


def test_bst_program_in_source_is_executed():
    bibliography = build_with_style("mine", "zhou later", bst=create_bst_program('"noise" warning$'))
    assert bibliography.tex == "\\bibitem{later}\nMore Tides.\n\\bibitem{zhou}\nLate Tides.\n"
    assert not bibliography.is_style_guessed


@pytest.mark.parametrize("body", ["{#1} {skip$} while$", '"ab" {#1} {duplicate$ *} while$', "show", "pop$", "{"])
def test_looping_or_failing_bst_falls_back_to_builtin_style(body):
    bibliography = build_with_style("mine", bst=create_bst_program(body))
    assert (join_entry_keys(bibliography), bibliography.is_style_guessed) == ("zhou abel later", True)


def test_reference_fields_are_read_without_formatting():
    database = "@article{k, title={Salt}, journal={arXiv preprint arXiv:2001.01234}}"
    assert read_reference_fields([SAMPLE_BIB, database], ["k"]) == {
        "k": ReferenceFields([], "Salt", None, None, None, "2001.01234", None)
    }
