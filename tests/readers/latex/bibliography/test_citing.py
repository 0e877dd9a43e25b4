import pytest

from udom.readers.latex.bibliography import BibItem, CitationFormatter, CitationSetup

UNLABELED_ITEMS = [BibItem(key) for key in "abcde"]
NATBIB_ITEMS = [
    BibItem("a", r"{Abel and Zhou(2017{\natexlab{a}})}"),
    BibItem("b", r"Abel and Zhou(2017{\natexlab {b}})"),
    BibItem("c", "Abel and Zhou(2018)"),
    BibItem("d", "Moss et~al.(2019)Moss, Li, and Ito"),
    BibItem("e", "van der Berg(2003)"),
]


def create_setup(packages):
    """Create a citation setup from a class and packages, written as "article natbib:numbers,sort"."""
    setup = CitationSetup()
    for name, _, options in (package.partition(":") for package in packages.split()):
        setup.load_package(name, options.split(","))
    return setup


@pytest.mark.parametrize(
    ("packages", "expected", "marker"),
    [
        ("article", "[5, 1, 2, 3]", "[2]"),
        ("article cite", "[1--3, 5]", "[2]"),
        ("article cite:super", r"\textsuperscript{1--3,5}", "[2]"),
        ("IEEEtran", "[5], [1], [2], [3]", "[2]"),
        ("IEEEtran cite", "[1]--[3], [5]", "[2]"),
        ("llncs", "[5, 1--3]", "2."),
        ("article natbib:numbers,compress", "[5, 1--3]", "[2]"),
        ("article:numbers natbib:round,sort", "(1, 2, 3, 5)", "[2]"),
        ("article natbib", "(5; 1; 2; 3)", "[2]"),
        ("revtex4-2:prl", "[1--3, 5]", "[2]"),
        ("revtex4-1:aip", r"\textsuperscript{1--3,5}", "[2]"),
    ],
)
def test_numeric_citation_format_depends_on_packages(packages, expected, marker):
    formatter = CitationFormatter(create_setup(packages), UNLABELED_ITEMS)
    assert formatter.format_citation("cite", "eabc") == expected
    assert formatter.get_entry_label("b") == ("2", marker)


@pytest.mark.parametrize(
    ("packages", "command", "keys", "notes", "expected"),
    [
        ("natbib", "citep", "abcd", [], "(Abel and Zhou, 2017a,b, 2018; Moss et~al., 2019)"),
        ("natbib", "citep", "d", ["see", "p.~4"], "(see Moss et~al., 2019, p.~4)"),
        ("natbib", "citet", "cd", ["p.~4"], "Abel and Zhou (2018); Moss et~al. (2019, p.~4)"),
        ("natbib", "cite", "d", [], "Moss et~al. (2019)"),
        ("natbib", "cite", "d", ["p.~4"], "(Moss et~al., 2019, p.~4)"),
        ("natbib", "citet*", "d", [], "Moss, Li, and Ito (2019)"),
        ("natbib", "Citet", "e", [], "Van der Berg (2003)"),
        ("natbib", "citealp", "d", [], "Moss et~al., 2019"),
        ("natbib", "citealt", "d", [], "Moss et~al. 2019"),
        ("natbib", "citeauthor", "d", [], "Moss et~al."),
        ("natbib", "citeyearpar", "a", [], "(2017a)"),
        ("natbib", "citenum", "d", [], "4"),
        ("natbib", "citep", "dx", [], "(Moss et~al., 2019; ?)"),
        ("natbib:numbers", "citet", "abd", [], "Abel and Zhou [1, 2], Moss et~al. [4]"),
        ("natbib:super", "citet", "d", [], r"Moss et~al.\textsuperscript{4}"),
        ("natbib:super", "onlinecite", "d", [], "4"),
        ("aastex631", "citep", "d", [], "(Moss et~al. 2019)"),
        ("sn-jnl natbib:authoryear", "citep", "d", [], "(Moss et~al., 2019)"),
        ("elsarticle", "citep", "d", [], "[4]"),
        ("elsarticle:authoryear", "citep", "d", [], "(Moss et~al., 2019)"),
        ("unheard-of", "citet", "d", [], "Moss et~al. (2019)"),
        ("apacite", "cite", "ab", [], r"(Abel \& Zhou, 2017a, 2017b)"),
        ("biblatex:style=authoryear", "cite", "d", ["4--5"], "Moss et~al. 2019, pp.~4--5"),
        ("biblatex:style=authoryear,natbib", "parencite", "d", [], "(Moss et~al., 2019)"),
        ("biblatex", "textcite", "cd", [], "Abel and Zhou [3] and Moss et~al. [4]"),
    ],
)
def test_citation_command_output(packages, command, keys, notes, expected):
    assert (
        CitationFormatter(create_setup(packages), NATBIB_ITEMS).format_citation(
            command.rstrip("*"), keys, notes, "*" in command
        )
        == expected
    )


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("bibliographystyle", ["plainnat"], "[Abel and Zhou, 2018, Moss et~al., 2019]"),
        ("bibpunct", ["", "[", "]", ";", "n", "", ","], "[3; 4]"),
        ("setcitestyle", ["square, citesep={,}, aysep={}"], "[Abel and Zhou 2018, Moss et~al. 2019]"),
        ("citestyle", ["nature"], r"\textsuperscript{3,4}"),
        ("biboptions", ["numbers,round"], "(3, 4)"),
    ],
)
def test_setup_commands_change_citation_format(name, args, expected):
    setup = create_setup("article natbib")
    setup.apply_command(name, args)
    assert CitationFormatter(setup, NATBIB_ITEMS).format_citation("citep", "cd") == expected


def test_explicit_punctuation_overrides_bibliography_style():
    setup = create_setup("article")
    setup.pass_options("natbib", ["round"])
    setup.load_package("natbib", [])
    setup.apply_command("bibliographystyle", ["plainnat"])
    assert CitationFormatter(setup, NATBIB_ITEMS).format_citation("citep", "d") == "(Moss et~al., 2019)"


@pytest.mark.parametrize(
    "label",
    [
        r"\protect\citeauthoryear{Moss, Li and Ito}{Moss et al.}{2019}",
        r"\protect \citeauthoryear {Moss et al.}{2019}",
        r"\protect\astroncite{Moss et al.}{2019}",
        r"\protect\citename{Moss et al., }2019",
        "Moss et al., 2019",
    ],
)
def test_legacy_label_formats_are_parsed(label):
    formatter = CitationFormatter(create_setup("article natbib"), [BibItem("d", label)])
    assert formatter.format_citation("citet", "d") == "Moss et al. (2019)"
    assert formatter.get_entry_label("d") == (None, None)


def test_latex_keeps_explicit_labels_and_numbers_only_unlabeled_entries():
    formatter = CitationFormatter(
        create_setup("article"), [BibItem("a", "Abe17"), BibItem("b"), BibItem("c", "Moss, 2019")]
    )
    assert formatter.format_citation("cite", "abc", ["Thm.~2"]) == "[Abe17, 1, Moss, 2019, Thm.~2]"


def test_longnamesfirst_applies_only_to_first_citation():
    formatter = CitationFormatter(create_setup("article natbib:longnamesfirst"), NATBIB_ITEMS)
    assert [formatter.format_citation("citeauthor", "d") for _ in range(2)] == ["Moss, Li, and Ito", "Moss et~al."]


def test_citation_alias_is_used():
    setup = create_setup("article natbib")
    setup.apply_command("defcitealias", ["d", "Paper~I"])
    assert CitationFormatter(setup, NATBIB_ITEMS).format_citation("citepalias", "d") == "(Paper~I)"


def test_multicite_keeps_notes_of_each_part():
    formatter = CitationFormatter(create_setup("article biblatex"), UNLABELED_ITEMS)
    assert formatter.format_multicite("cites", [("a", ["4"]), ("c", [])]) == "[1, p.~4; 3]"


def test_merged_entries_share_a_number():
    setup = create_setup("revtex4-2")
    setup.merged_keys |= {"b", "c"}
    assert CitationFormatter(setup, UNLABELED_ITEMS).format_citation("cite", "abce") == "[1, 3]"
