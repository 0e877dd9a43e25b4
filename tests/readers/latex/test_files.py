import pytest
from support.latex_documents import (
    list_diagnostic_codes,
    parse_document,
    parse_files,
    render_document,
    summarize_components,
)

from udom.errors import UnreadableSourceError


def create_document(text, document_class="article"):
    return f"\\documentclass{{{document_class}}}\n\\begin{{document}}\n{text}\n\\end{{document}}\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"a.tex": create_document("Dear editor"), "b.tex": create_document("The longer paper itself")},
            "The longer paper itself",
        ),
        (
            {"cover_letter.tex": create_document("A very long letter indeed"), "b.tex": create_document("Paper")},
            "Paper",
        ),
        ({"a.tex": create_document("A long template text"), "b.tex": create_document("Paper"), "b.bbl": ""}, "Paper"),
        (
            {"anc/a.tex": create_document("Ancillary and long"), "._b.tex": b"\0\5", "B.TEX": create_document("Paper")},
            "Paper",
        ),
        (
            {
                "a.tex": create_document(r"\input{b}"),
                "b.tex": "Part",
                "c.tex": create_document("A long picture", "standalone"),
            },
            "Part",
        ),
        (
            {
                "a.tex": create_document("Longer one"),
                "b.tex": create_document("Named"),
                "00README.XXX": "b.tex toplevelfile",
            },
            "Named",
        ),
        (
            {"a.tex": "%auto-ignore\n" + create_document("A longer old draft"), "b.tex": create_document("Paper")},
            "Paper",
        ),
        (
            {
                "a.tex": "% v1\r\n%auto-ignore\r\n" + create_document("A longer draft"),
                "b.tex": create_document("Paper"),
            },
            "Paper",
        ),
        (
            {"a.tex": "\n" * 10 + "%auto-ignore\n" + create_document("The paper"), "b.tex": create_document("Note")},
            "The paper",
        ),
        ({"a.tex": create_document(r"\input{b}"), "b.tex": "%auto-ignore\nIncluded"}, "Included"),
        ({"paper": create_document("No ending")}, "No ending"),
        ({"src/a.tex": create_document(r"\input{b} \input{src/b}"), "src/b.tex": "x"}, "x x"),
        ({"a.tex": r"\section{Loose}"}, "heading 1: Loose"),
    ],
)
def test_main_file_is_detected(files, expected):
    assert summarize_components(parse_files(files)) == [expected]


def test_a_source_with_only_an_auto_ignored_file_names_the_cause():
    with pytest.raises(UnreadableSourceError, match=r"a\.tex is excluded by its %auto-ignore line"):
        parse_files({"a.tex": "%auto-ignore\n" + create_document("Withdrawn")})


def test_top_level_files_are_concatenated_with_separate_labels():
    order = '{"sources": [{"filename": "b.tex", "usage": "toplevel"}, {"filename": "a.tex"}]}'
    text = r"\section{%s}\label{s}\ref{s}"
    result = parse_files(
        {"00README.json": order, "a.tex": create_document(text % "A"), "b.tex": create_document(text % "B")}
    )
    first, to_first, second, to_second = result.components
    assert (first.text, second.text) == ("B", "A")
    assert to_first.spans[0].targets == first.keys != second.keys == to_second.spans[0].targets


@pytest.mark.parametrize(
    "body", [r"\input{./Parts/One}", r"\input parts/one.tex ", r"\include{parts/one}", r"\import{parts/}{one}"]
)
def test_included_files_are_read(body):
    assert (
        render_document(body, files={"parts/one.tex": "In \\input{two}\\endinput\nnever", "parts/two.tex": "two"})
        == "In two"
    )


def test_subfile_gives_only_its_body():
    assert render_document(r"\subfile{part} b", files={"part.tex": create_document("a", "subfiles")}) == "a b"


def test_includes_stay_inside_the_tree(tmp_path):
    (secret := tmp_path / "secret.tex").write_text("secret")
    result = parse_document(rf"a\input{{{secret.as_posix()}}}\lstinputlisting{{../secret.tex}}")
    assert (summarize_components(result), list_diagnostic_codes(result)) == (["a"], ["missing_file", "missing_file"])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("word", ["Größe", "é", "Ångström à Orléans"])
def test_encodings_and_line_endings_are_decoded(word, encoding, line_end):
    source = create_document(f"{word} % note\nx\n\ny").replace("\n", line_end).encode(encoding)
    assert summarize_components(parse_files({"a.tex": source})) == [f"{word} x", "y"]


def test_truncated_source_is_parsed_up_to_the_truncation():
    result = parse_files({"a.tex": r"\documentclass{article}\begin{document}a\begin{itemize}\item b"})
    assert (summarize_components(result), list_diagnostic_codes(result)) == (["a", "list: • b"], ["cut_source"])


@pytest.mark.parametrize(
    ("files", "code"), [({"a.png": b"x"}, "no_main_file"), ({"a.tex": create_document("% x")}, "empty_source")]
)
def test_unusable_source_raises_error(files, code):
    with pytest.raises(UnreadableSourceError) as raised:
        parse_files(files)
    assert raised.value.code == code


def test_combining_accents_are_composed():
    files = {"caf\u00e9.tex": "Zu\u0308rich"}
    assert render_document("\\input{cafe\u0301}", files=files) == "Z\u00fcrich"


@pytest.mark.parametrize(
    ("package_options", "expected"),
    [("", "units 2020"), ("[units=false, year=1999]", "1999"), ("[extras]", "units extras 2020")],
)
def test_style_file_receives_key_value_options(package_options, expected):
    style = (
        r"\SetupKeyvalOptions{family=M, prefix=M@}\DeclareBoolOption[true]{units}\DeclareBoolOption{extras}"
        r"\DeclareStringOption[2020]{year}\ProcessKeyvalOptions*"
        r"\edef\chosen{\ifM@units units \fi\ifM@extras extras \fi\M@year}"
    )
    assert render_document(r"\chosen", rf"\usepackage{package_options}{{moss}}", {"moss.sty": style}) == expected


def test_patching_an_environment_does_not_run_it():
    patch = r"\expandafter\xpretocmd\csname equation\endcsname{\relax}{}{}"
    assert [part.number for part in parse_document(r"\begin{equation}x\end{equation}", patch).components] == ["1"]
