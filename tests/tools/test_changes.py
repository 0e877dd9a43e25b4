from io import BytesIO

import PIL.Image
import PIL.ImageDraw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import library as library_support
from support import store as store_support

from udom.store import RecordNotFoundError
from udom.tools.changes.pairing import DiffItem, match_items

SOURCE = (library_support.SAMPLE_DIRECTORY / "source" / "main.tex").read_text()
SOURCE = SOURCE.replace(r"\input{errors}", (library_support.SAMPLE_DIRECTORY / "source" / "errors.tex").read_text())
SOURCE = SOURCE.replace(r"\le \frac{M}", r"\overset{\text{by \eqref{eq:panel}}}{\le} \frac{M}")
RENUMBERING_EDITS = [
    (r"\section{Introduction}", r"\section{Preface}\begin{equation}a=b\end{equation}\section{Introduction}"),
    (r"\bibitem{abramowitz}", r"\bibitem{new} A. Nobody. \emph{Tables of Nothing}. 1900. \bibitem{abramowitz}"),
]


@pytest.fixture
def diff_after_edits(empty_library, tmp_path):
    """Provide a function that applies `edits` and `RENUMBERING_EDITS`, and returns the changes of `edits`."""

    def revise(*edits):
        source = SOURCE
        for old, new in (*RENUMBERING_EDITS, *edits):
            assert old in source
            source = source.replace(old, new)
        for version, text in enumerate([SOURCE, source], 1):
            library_support.store_document(
                empty_library, library_support.convert_latex(tmp_path, text), "note", version
            )
        inserted_ids = ("sec:1", "eq:1", "ref:1")
        changes = empty_library.diff("note").changes
        return [change for change in changes if not (change.kind == "added" and change.new.component in inserted_ids)]

    return revise


def test_renumbering_is_not_a_change(diff_after_edits, empty_library):
    assert diff_after_edits() == []
    diff = empty_library.diff("note")
    assert diff.counts | {"unchanged": 0} == {"added": 3, "removed": 0, "changed": 0, "moved": 0, "unchanged": 0}
    assert {"eq:1": "eq:2", "eq:4": "eq:5", "sec:2.1": "sec:3.1", "ref:3": "ref:4"}.items() <= diff.renumbered.items()
    assert empty_library.diff("notev1") == empty_library.diff("notev1", "notev2") == diff
    assert empty_library.diff("notev2", "notev1").counts["removed"] == 3
    assert empty_library.diff("note", limit=2).changes + empty_library.diff("note", offset=2).changes == diff.changes


def test_diff_reports_changed_words_formulas_and_link_targets(diff_after_edits):
    changes = diff_after_edits(
        ("Two Speeds", "Both Speeds"),
        ("hard to beat", "easy to beat"),
        ("{12 n^2}", "{24 n^2}"),
        (r"The bound~\eqref{eq:bound}", r"The bound~\eqref{eq:panel}"),
    )
    assert [(change.kind, change.type) for change in changes] == [
        ("changed", kind) for kind in "title paragraph equation paragraph".split()
    ]
    assert changes[0].text == "[-Two-]{+Both+} Speeds of the Trapezoidal Rule"
    assert "it is [-hard-]{+easy+} to beat" in changes[1].text
    assert (changes[2].old.component, changes[2].new.component) == ("eq:2", "eq:3") and "{24 n^2}" in changes[2].text
    assert changes[3].text.startswith("The bound [-(2)-]{+(4)+} is true")


def test_citation_of_another_work_with_the_same_number_is_a_change(diff_after_edits):
    (change,) = diff_after_edits((r"its family~\cite{davis}", r"its family~\cite{abramowitz}"))
    assert "[-[2]-]{+[2], now another work+}" in change.text
    assert [edit.note for edit in change.edits] == [None, "now another work"]


def test_edit_ranges_count_code_points_and_ignore_markers_in_the_text(empty_library):
    template = "𝔸 e^{{+}} on [-1,1] is {} and x^{{a+}} on [0,1-] {}"
    texts = template.format("small", "too"), template.format("{+large+}", "")
    store_support.put_papers(
        empty_library.store,
        *(store_support.make_paper_write("note", version, text) for version, text in enumerate(texts, 1)),
    )
    (change,) = empty_library.diff("note").changes
    actual = [(edit.kind, change.excerpt[edit.start : edit.end]) for edit in change.edits]
    assert actual == [("removed", "small"), ("added", "{+large+}"), ("removed", "too")]


def test_table_changes_are_reported_per_cell(diff_after_edits):
    (change,) = diff_after_edits(
        ("1.27154032", "1.27154099"),
        ("1 & 1.85914091", r"0 & 9 & 9 & 9 & 9 \\ 1 & 1.85914091"),
        (r"2 & 1.75393109 & $3.56 \times 10^{-2}$ & 1.54308063 & $2.77 \times 10^{-1}$ \\", ""),
    )
    assert [(cell.row, cell.column, cell.old and cell.old[:10], cell.new) for cell in change.cells] == [
        ("0", None, None, "0 | 9 | 9 | 9 | 9"),
        ("4", "Periodic / Value", "1.27154032", "1.27154099"),
        ("2", None, "2 | 1.7539", None),
    ]


def test_inserted_column_does_not_affect_other_columns(store_latex):
    store_latex(
        library_support.build_latex_table("lrrr", r"Plant & Height & Width \\ \hline Fern & 1 & 2 \\ Moss & 3 & 4"),
        version=1,
    )
    library = store_latex(
        library_support.build_latex_table(
            "lrrr", r"Plant & Age & Height & Breadth \\ \hline Moss & 8 & 3 & 4 \\ Fern & 9 & 7 & 2"
        ),
        version=2,
    )
    assert [tuple(dict(cell).values()) for cell in library.diff("test").changes[0].cells] == [
        (None, "Age", None, "8 | 9"),
        ("header", "Breadth", "Width", "Breadth"),
        ("Fern", "Height", "1", "7"),
    ]


def test_moved_section_is_reported_as_moved(diff_after_edits):
    start, end = SOURCE.index(r"\section{Conclusion}"), SOURCE.index(r"\begin{thebibliography}")
    changes = diff_after_edits(
        (SOURCE[start:end], ""), (r"\section{Two rates", SOURCE[start:end] + r"\section{Two rates")
    )
    assert [(change.kind, change.old.component, change.new.component) for change in changes] == [
        ("moved", "sec:4", "sec:3"),
        ("moved", "sec:4:p1", "sec:3:p1"),
    ]


def test_figures_are_compared_by_pixels_not_bytes(library, empty_library):
    document, path = library.document("sample"), library.component("sample", "fig:1").component.images[0]
    image = PIL.Image.open(BytesIO(library.store.load_file("sample", path))).convert("RGB")
    for version in (1, 2, 3):
        if version == 3:
            PIL.ImageDraw.Draw(image).line([(150, 100), (400, 250)], "black", 6)
        image.save(stream := BytesIO(), "PNG", compress_level=version * 3)
        library_support.store_document(empty_library, document, "note", version, files={path: stream.getvalue()})
    assert empty_library.diff("notev2").changes == []
    assert [(change.new.component, change.note) for change in empty_library.diff("notev3").changes] == [
        ("fig:1", "its image changed")
    ]


def test_diff_of_a_single_version_raises_not_found(library):
    with pytest.raises(RecordNotFoundError, match="only one version"):
        library.diff("sample")


ITEMS = st.lists(st.builds(DiffItem, st.sampled_from("pe"), st.lists(st.sampled_from("abc"), max_size=4).map(tuple)))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(ITEMS, ITEMS)
def test_matches_are_one_to_one_and_of_the_same_kind(old, new):
    pairs = match_items(old, new)
    assert len(set(pairs.values())) == len(pairs) and all(new[index].kind == old[pairs[index]].kind for index in pairs)
    assert match_items(old, old) == {index: index for index in range(len(old))}
