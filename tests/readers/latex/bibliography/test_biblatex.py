import pytest

from udom.readers.latex.bibliography import CitationSetup, ReferenceFields, format_biblatex_bbl, is_biblatex_bbl

BBL = r"""
\datalist[entry]{nyt/global//global/global}
  \entry{abel}{article}{}
    \name{author}{2}{}{%
      {{hash=1}{%
         family={Abel}, familyi={A\bibinitperiod},
         given={Ren\'{e}\bibnamedelima M.}}}%
      {{hash=2}{family={Berg}, given={Jan}, prefix={van}}}%
    }
    \field{extradate}{2}
    \field{labelalpha}{AB17}
    \field{journaltitle}{Coast}
    \field{title}{Early
  Tides}
    \field{year}{2017}
    \field{pages}{101\bibrangedash 110}
    \verb{doi}
    \verb 10.1000/x
    \verb _y
    \endverb
  \endentry
  \entry{moss}{book}{}
    \true{moreauthor}
    \name{author}{1}{}{{{hash=3}{Moss}{M\bibinitperiod}{Kay}{K\bibinitperiod}{}{}{}{}}}
    \list{publisher}{1}{{Reef Press}}
    \field{title}{Kelp}
  \endentry
\enddatalist
"""


def format_bbl(*options, text=BBL):
    setup = CitationSetup()
    setup.load_package("biblatex", options)
    return format_biblatex_bbl(text, setup)


def test_biblatex_bbl_is_distinguished_from_bibitem_list():
    assert is_biblatex_bbl(BBL)
    assert not is_biblatex_bbl(r"\begin{thebibliography}{1}\bibitem{a} A. Reed.\end{thebibliography}")


@pytest.mark.parametrize("text", [BBL, BBL.replace("\n", "\r\n"), BBL.replace("\n", " \n\t"), BBL + BBL])
def test_reference_fields_are_extracted(text):
    assert format_bbl(text=text).fields == {
        "abel": ReferenceFields(
            [r"Ren\'{e} M. Abel", "Jan van Berg"], "Early Tides", 2017, "Coast", "10.1000/x_y", None, None
        ),
        "moss": ReferenceFields(["Kay Moss"], "Kelp", None, "Reef Press", None, None, None),
    }


def test_entries_are_formatted():
    tex = format_bbl("doi=false").tex
    assert "Jan van Berg. ``Early Tides''. In: \\emph{Coast} (2017), pp. 101--110.\n" in tex
    assert "\nKay Moss et~al. \\emph{Kelp}. Reef Press.\n" in tex


def test_labels_follow_the_style():
    assert r"\udomlabel{AB17}" in format_bbl("style=alphabetic").tex
    assert "Berg, Jan (2017b)." in format_bbl("style=authoryear").tex


def test_truncated_file_is_parsed_up_to_the_truncation():
    assert list(format_bbl(text=BBL[: BBL.index("Kay")]).fields) == ["abel", "moss"]
