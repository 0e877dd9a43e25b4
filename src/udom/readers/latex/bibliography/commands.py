"""The citation commands and the form of citation that each outputs."""

from typing import Literal, NamedTuple


class CitationForm(NamedTuple):
    # "aside" is parenthetical: "(Abel, 2017)" or "[3]". "running" is textual: "Abel (2017)" or "Abel [3]". The others
    # output one field, or the whole reference.
    shape: Literal["aside", "running", "author", "year", "number", "alias", "title", "whole"]
    has_brackets: bool = True
    all_names: bool = False
    is_superscript: bool | None = None  # None uses the style's setting


PARENTHETICAL, TEXTUAL = CitationForm("aside"), CitationForm("running")
UNBRACKETED = CitationForm("aside", has_brackets=False)

_FORMS = {
    "cite citep parencite autocite smartcite footcite footcitetext shortcitep fullcitep": PARENTHETICAL,
    "citet textcite newcite citeN citeA citeasnoun shortciteN shortciteA fullciteA namecite ocite ocites": TEXTUAL,
    "citealp citeNP shortciteNP": UNBRACKETED,
    "citealt": CitationForm("running", has_brackets=False),
    "onlinecite citen citeonline": CitationForm("aside", has_brackets=False, is_superscript=False),
    "citenum refcite": CitationForm("number", has_brackets=False, is_superscript=False),
    "supercite": CitationForm("number", has_brackets=False, is_superscript=True),
    "citeauthor citeauthorNP citeANP shortciteauthor": CitationForm("author", has_brackets=False),
    "citefullauthor fullciteauthor": CitationForm("author", has_brackets=False, all_names=True),
    "citeyear citeyearNP citedate": CitationForm("year", has_brackets=False),
    "citeyearpar shortcite yrcite ycite ycites": CitationForm("year"),
    "citetalias": CitationForm("alias", has_brackets=False),
    "citepalias": CitationForm("alias"),
    "citetitle": CitationForm("title", has_brackets=False),
    "fullcite footfullcite bibentry": CitationForm("whole", has_brackets=False),
}
_COMMANDS_WITH_CAPITALIZED_FORM = "cite citep citet citealp citealt citeauthor parencite textcite autocite smartcite"

CITE_COMMANDS = {name: form for names, form in _FORMS.items() for name in names.split()}
CITE_COMMANDS |= {name.capitalize(): CITE_COMMANDS[name] for name in _COMMANDS_WITH_CAPITALIZED_FORM.split()}

_COMMANDS_WITH_MULTICITE_FORM = (
    "cite Cite parencite Parencite textcite Textcite autocite Autocite smartcite footcite supercite"
)
MULTICITE_COMMANDS = {f"{name}s": name for name in _COMMANDS_WITH_MULTICITE_FORM.split()}

# Overrides by package and command, which apply to author-year citations.
AUTHOR_YEAR_FORMS = {
    ("natbib", "cite"): TEXTUAL,
    ("biblatex", "cite"): UNBRACKETED,
    ("biblatex", "Cite"): UNBRACKETED,
    ("apacite", "shortcite"): PARENTHETICAL,
    ("apacite", "fullcite"): CitationForm("aside", all_names=True),
    ("apacite", "citeyear"): CitationForm("year"),
    ("chicago", "cite"): CitationForm("aside", all_names=True),
    ("chicago", "citeN"): CitationForm("running", all_names=True),
    ("chicago", "shortcite"): PARENTHETICAL,
    ("chicago", "citeyear"): CitationForm("year"),
    ("revtex", "onlinecite"): CitationForm("running", has_brackets=False),
}
