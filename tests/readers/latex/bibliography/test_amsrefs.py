from udom.readers.latex.bibliography import CitationSetup, format_amsrefs_entry

COMMON_FIELDS = "author={Abel, René}, author={Zhou, Lin}, title={Early Tides}, date={2017-03}, "


def format_article(body, *options):
    setup = CitationSetup()
    setup.load_package("amsrefs", options)
    return format_amsrefs_entry("k", "article", body, setup)


def test_article_is_formatted():
    bibliography = format_article(COMMON_FIELDS + r"journal={Coast}, volume={12}, pages={101\ndash 110},")
    assert (
        bibliography.tex
        == r"\bibitem{k} René Abel and Lin Zhou, \emph{Early Tides}, Coast \textbf{12} (2017), 101--110."
    )
    assert bibliography.fields["k"].authors == ["René Abel", "Lin Zhou"]


def test_chapter_gets_alphabetic_label():
    bibliography = format_article(COMMON_FIELDS + "conference={title={Shores}}, book={publisher={Reef}}", "alphabetic")
    assert bibliography.tex == r"\bibitem[{AZ17}]{k} René Abel and Lin Zhou, \emph{Early Tides}, Shores, Reef, 2017."
