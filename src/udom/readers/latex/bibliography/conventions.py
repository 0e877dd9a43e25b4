"""The citation conventions of packages, journals and conferences, as overrides of `CitationStyle` fields."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

StyleOverrides = Mapping[str, Any]


def convert_bibpunct(
    opening: str, closing: str, separator: str, mode: str, before_year: str, between_years: str
) -> StyleOverrides:
    r"""Convert the arguments of natbib's `\bibpunct` to style overrides.

    `mode` is "n" for numeric, "s" for superscript, and anything else for author-year citations.
    """
    return {
        "open": opening,
        "close": closing,
        "separator": separator,
        "author_year": mode not in ("n", "s"),
        "raised": mode == "s",
        "before_year": before_year,
        "between_years": between_years,
    }


AUTHOR_YEAR = convert_bibpunct("(", ")", ";", "a", ",", ",")
_NO_COMMA = convert_bibpunct("(", ")", ";", "a", "", ",")
_SQUARE_YEAR = convert_bibpunct("[", "]", ";", "a", ",", ",")
_NUMBERS = convert_bibpunct("[", "]", ",", "n", "", ",")
_SUPERSCRIPT = convert_bibpunct("", "", ",", "s", "", ",")
_ROUND = {"open": "(", "close": ")"}
_SORT_AND_COMPRESS = {"sort": True, "compress": True}
_APA = {**AUTHOR_YEAR, "whole_years": True, "ampersand_aside": True}
_UNGROUPED = {"group_by_author": False}
_DOTTED_LABEL = {"marker": "%s."}

_PUNCTUATION_OPTIONS: dict[str, StyleOverrides] = {
    "round": _ROUND,
    "square": {"open": "[", "close": "]"},
    "angle": {"open": "⟨", "close": "⟩"},
    "curly": {"open": r"\{", "close": r"\}"},
    "comma": {"separator": ","},
    "semicolon": {"separator": ";"},
    "colon": {"separator": ";"},
}
# natbib applies options in this order, regardless of the order in the source.
NATBIB_OPTIONS: dict[str, StyleOverrides] = {
    "numbers": {"author_year": False, "open": "[", "close": "]", "separator": ","},
    "super": {"author_year": False, "raised": True, "open": "", "close": ""},
    "authoryear": {"author_year": True, "separator": ";", **_ROUND},
    **_PUNCTUATION_OPTIONS,
    "sort": {"sort": True},
    "compress": {"compress": True},
    "sort&compress": _SORT_AND_COMPRESS,
    "longnamesfirst": {"long_names_first": True},
}
NATBIB_KEYWORDS: dict[str, StyleOverrides] = {
    **_PUNCTUATION_OPTIONS,
    "authoryear": {"author_year": True},
    "numbers": {"author_year": False, "raised": False},
    "super": {"author_year": False, "raised": True},
}
NATBIB_SETTINGS = {
    "open": "open",
    "close": "close",
    "citesep": "separator",
    "aysep": "before_year",
    "yysep": "between_years",
    "notesep": "before_note",
}
NATBIB_STYLES: dict[str, StyleOverrides] = {
    **dict.fromkeys(("plain", "alpha", "abbrv", "unsrt", "acmnumeric"), _NUMBERS),
    **dict.fromkeys(("plainnat", "abbrvnat", "unsrtnat"), convert_bibpunct("[", "]", ",", "a", ",", ",")),
    **dict.fromkeys(("named", "agu"), _SQUARE_YEAR),
    **dict.fromkeys(("agsm", "kluwer"), convert_bibpunct("(", ")", ",", "a", "", ",")),
    **dict.fromkeys(("aa", "aas"), _NO_COMMA),
    "acmauthoryear": convert_bibpunct("[", "]", ";", "a", "", ","),
    "nature": {**_SUPERSCRIPT, **_DOTTED_LABEL},
}


class Venue(NamedTuple):
    """The effect of loading a class or package on citations. All matching rows of `VENUES` apply, in order."""

    name_pattern: str
    natbib_options: str | None = None  # the options with which it loads natbib, if it does
    style: StyleOverrides | None = None
    bibliography_style: str | None = None
    required_options: str = ""  # the row applies only with one of these


VENUES = (
    # Physics and chemistry
    Venue(r"revtex4.*", "sort&compress", _NUMBERS, "apsrev"),
    Venue(r"revtex4(-1)?", None, _SUPERSCRIPT, required_options="prb"),
    Venue(r"revtex4.*", None, _SUPERSCRIPT, "aipnum", required_options="aip aapm"),
    Venue(r"revtex4.*", None, {**AUTHOR_YEAR, "dialect": "revtex"}, "apsrmp", required_options="rmp author-year"),
    Venue(r"revtex", None, {"compress": True}, "prsty"),
    Venue(r"jheppub|jcappub|jinstpub", "numbers sort&compress", bibliography_style="JHEP"),
    Venue(r"scipost", None, _SORT_AND_COMPRESS),
    Venue(r"achemso", "sort&compress", {**_SUPERSCRIPT, "marker": "(%s)"}, "achemso"),
    Venue(
        r"nature|wlscirep|spie|spieman|jpsj[23]|ws-(ijmp|mpl).*",
        None,
        {**_SUPERSCRIPT, **_SORT_AND_COMPRESS, **_DOTTED_LABEL},
    ),
    Venue(r"scicite", None, {**_ROUND, **_SORT_AND_COMPRESS, **_DOTTED_LABEL}),
    Venue(r"pnas-new", "numbers sort&compress", {**_ROUND, **_DOTTED_LABEL}, "pnas-new"),
    Venue(r"mdpi", "numbers sort&compress", _DOTTED_LABEL, "mdpi"),
    Venue(r"optica-article|osa-article|osajnl", None, {**_SORT_AND_COMPRESS, **_DOTTED_LABEL}, "osajnl"),
    # Astronomy
    Venue(r"aastex\d*|emulateapj\d*|aa|pasj\d*|openjournal|pasa|raa", "", _NO_COMMA, "aasjournal"),
    Venue(r"mnras|mn2e|rasti", "", _NO_COMMA, "mnras"),
    Venue(r"mn|astron", None, _NO_COMMA),
    Venue(r"aasms4|aaspp4|aas2pp4|newpasp|paspconf", None, {"open": "", "close": "", "marker": ""}),
    # Publishers
    Venue(r"elsarticle", "numbers"),
    Venue(r"elsarticle", None, AUTHOR_YEAR, required_options="authoryear"),
    Venue(r"acmart", "", {**_NUMBERS, **_SORT_AND_COMPRESS}, "ACM-Reference-Format"),
    Venue(r"IEEEtran", None, {"bracket_each": True}),
    Venue(r"llncs|svjour\d?|svmult|svproc", None, _DOTTED_LABEL),
    Venue(r"llncs", None, {"compress": True}),
    Venue(r"svjour\d?", "", _NO_COMMA, required_options="natbib"),
    Venue(r"sn-jnl", "numbers sort&compress", bibliography_style="sn-mathphys-num"),
    Venue(r"sn-jnl", None, _NO_COMMA, "spbasic", required_options="sn-basic sn-mathphys-ay sn-chicago sn-vancouver-ay"),
    Venue(r"sn-jnl", None, AUTHOR_YEAR, "apalike", required_options="sn-apa"),
    Venue(r"sn-jnl", None, _NUMBERS, required_options="Numbered"),
    Venue(r"siamart.*|siamonline.*|lipics.*", None, bibliography_style="plain"),
    Venue(r"lipics.*", None, {"marker": "%s"}),
    Venue(r"copernicus|jfm|informs\d|ametsoc.*", "", AUTHOR_YEAR),
    Venue(r"agujournal2019", None, {**_APA, "dialect": "apacite"}, "apacite"),
    Venue(r"apacite|theapa", None, {**_APA, "dialect": "apacite", "long_names_first": True}),
    Venue(r"apacite", "sort", _APA, required_options="natbibapa"),
    Venue(r"amsrefs", None, _SORT_AND_COMPRESS),
    Venue(r"amsrefs", None, AUTHOR_YEAR, required_options="author-year"),
    Venue(r"apalike", None, {**_ROUND, "separator": ";", "marker": ""}),
    Venue(r"chicago", None, {**_NO_COMMA, **_UNGROUPED, "dialect": "chicago"}),
    Venue(r"harvard", None, {**_NO_COMMA, **_UNGROUPED, "separator": ",", "long_names_first": True}),
    # Machine learning, language and vision
    Venue(r"icml_?\d{4}|iclr\d{4}.*|colm\d{4}.*|tmlr|jmlr(2e)?|colt\d{4}", "", AUTHOR_YEAR),
    Venue(r"acl", None, bibliography_style="acl_natbib"),
    Venue(r"aaai\d*", None, _NO_COMMA, "aaai"),
    Venue(r"ijcai\d*|named", None, {**_SQUARE_YEAR, **_UNGROUPED}),
)

_BIBLATEX_YEAR = {**_NO_COMMA, **_UNGROUPED}
# By the name of the citation style; every row that matches applies.
_BIBLATEX_STYLES: dict[str, StyleOverrides] = {
    r".*": {**_NUMBERS, "bracket_each": False, "sort": False, "compress": False, "marker": "[%s]"},
    r".*alpha.*": {"separator": ";"},
    r".*(authoryear|authordate|authortitle|verbose|chicago|harvard|mla|oxyear).*": _BIBLATEX_YEAR,
    r"apa6?": {**_APA, "sort": True, "group_by_author": True},
    r".*-i?comp|phys|nature|science|chem-.*": {**_SORT_AND_COMPRESS, "group_by_author": True},
    r"ieee(-comp)?": {"bracket_each": True, **_SORT_AND_COMPRESS},
    r"nature": _DOTTED_LABEL,
    r"science": {**_ROUND, **_DOTTED_LABEL},
}


def get_biblatex_overrides(options: Mapping[str, str]) -> StyleOverrides:
    name = options.get("citestyle") or options.get("style") or "numeric"
    overrides = {
        field: value
        for pattern, row in _BIBLATEX_STYLES.items()
        if re.fullmatch(pattern, name)
        for field, value in row.items()
    }
    if options.get("natbib", "false") != "false":
        overrides["before_year"] = ","
    if "sortcites" in options:
        overrides["sort"] = options["sortcites"] != "false"
    return overrides
