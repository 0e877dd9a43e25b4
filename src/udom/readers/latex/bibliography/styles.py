"""Built-in approximations of the bibliography styles whose .bst files are not in a paper's source."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from udom.readers.latex.bibliography import layouts
from udom.readers.latex.bibliography.layouts import DOI_AND_URL, INITIALS, INVERTED, EntryLayout

# "alpha" is "Abe17" and "trigraph" is biblatex's variant; "years" is natbib's label; "apalike" is "Abel, 2017".
LabelKind = Literal["numbers", "alpha", "trigraph", "years", "apalike"]
SortKey = Literal["mark", "label", "names", "team", "year", "latest", "title", "key", "volume"]


class BibliographyStyle(NamedTuple):
    layout: EntryLayout
    sort_keys: tuple[SortKey, ...] = ()  # empty for citation order
    label_kind: LabelKind = "numbers"
    conjunction: str = " and "  # between two names in a citation
    sort_name_template: str = ""  # if names are not sorted as they are formatted
    max_cited_names: int = 2  # with more, a citation shows the first name and "et al."


_BY_NAME: tuple[SortKey, ...] = ("names", "year", "title")
_BY_MARK: tuple[SortKey, ...] = ("mark", *_BY_NAME)
_BY_KEY: tuple[SortKey, ...] = ("team", "year", "key")
_ABBREVIATED = layouts.PLAIN._replace(name_template=INITIALS)
_NATBIB = layouts.PLAIN._replace(links=DOI_AND_URL)
_AMPERSAND = r" \& "

# The first pattern that matches the whole lowercase name applies.
_STYLES = {
    r"plain(url|html)?|is-plain|ieee_fullname": BibliographyStyle(layouts.PLAIN, _BY_NAME),
    r"unsrt(url|html)?|is-unsrt": BibliographyStyle(layouts.PLAIN),
    r"h?abbrv(url|html)?|ieee|is-abbrv": BibliographyStyle(_ABBREVIATED, _BY_NAME),
    r"h?alpha(url|html|abbr)?|is-alpha": BibliographyStyle(layouts.PLAIN, _BY_MARK, "alpha"),
    r"ieeenat_fullname": BibliographyStyle(layouts.PLAIN, _BY_NAME, "years"),
    r"plainnat|jmlr.*": BibliographyStyle(_NATBIB, _BY_KEY, "years"),
    r"iclr\d+.*|colm\d+.*|tmlr": BibliographyStyle(_NATBIB, _BY_KEY, "years", _AMPERSAND),
    r"abbrvnat": BibliographyStyle(_NATBIB._replace(name_template=INITIALS), _BY_KEY, "years"),
    r"unsrtnat": BibliographyStyle(_NATBIB, (), "years"),
    r"icml\d+": BibliographyStyle(_NATBIB._replace(name_template=INVERTED), _BY_KEY, "years", _AMPERSAND),
    r"named|ijcai\d*": BibliographyStyle(layouts.PLAIN, _BY_NAME, "years"),
    r"(acl|naacl|eacl|emnlp|coling|tacl|lrec).*|compling": BibliographyStyle(layouts.ACL, _BY_NAME, "years"),
    r"aaai.*": BibliographyStyle(layouts.ACL._replace(name_template=INVERTED), _BY_NAME, "years"),
    r"acm-reference-format.*": BibliographyStyle(
        layouts.ACM, _BY_NAME, "years", sort_name_template="{family}  {initials}"
    ),
    r"acm": BibliographyStyle(layouts.PLAIN._replace(name_template=INVERTED), _BY_NAME),
    r"amsplain|aomplain|smfplain": BibliographyStyle(layouts.AMS, _BY_NAME),
    r"amsalpha|aomalpha|smfalpha": BibliographyStyle(layouts.AMS, _BY_MARK, "alpha"),
    r"siam(plain)?|imsart-number": BibliographyStyle(layouts.AMS._replace(name_template=INITIALS), _BY_NAME),
    r"apalike.*": BibliographyStyle(layouts.APA, ("label", "year", "names", "title"), "apalike"),
    r"chicago.*|imsart-nameyear|spbasic|ecta|aer|agsm|jfm": BibliographyStyle(layouts.APA, _BY_NAME, "years"),
    r"apa(cite.*)?|sn-apacite": BibliographyStyle(layouts.APA, _BY_NAME, "years", _AMPERSAND),
    r"ieeetr|ieeetran|ieeebib": BibliographyStyle(layouts.IEEE),
    r"ieeetrann": BibliographyStyle(layouts.IEEE, (), "years"),
    r"ieeetrans": BibliographyStyle(layouts.IEEE, _BY_NAME),
    r"ieeetransn": BibliographyStyle(layouts.IEEE, _BY_NAME, "years"),
    r"ieeetransa": BibliographyStyle(layouts.IEEE, _BY_MARK, "alpha"),
    r"splncs0[34]|spmpsci": BibliographyStyle(layouts.LNCS, _BY_NAME, sort_name_template="{last}  {first}"),
    r"splncs|spphys|sn-mathphys(-num)?": BibliographyStyle(layouts.LNCS, (), "years"),
    r"elsarticle-num|elsart-num": BibliographyStyle(layouts.ELSEVIER),
    r"elsarticle-num-names|(cas-)?model1.*": BibliographyStyle(layouts.ELSEVIER, (), "years"),
    r"elsarticle-harv|elsart-harv|(cas-)?model[25].*": BibliographyStyle(
        layouts.HARVARD, _BY_NAME, "years", sort_name_template="{last}  {initials}"
    ),
    r"apsrev4-2|aipnum.*|quantum|scipost.*": BibliographyStyle(layouts.APS, (), "years"),
    r"(h-)?(apsrev|physrev).*|prsty": BibliographyStyle(layouts.APS_UNTITLED, (), "years"),
    r"apsrmp.*|aipauth.*": BibliographyStyle(layouts.APS, _BY_NAME, "years"),
    r"jhep.*|utphys.*|utcaps": BibliographyStyle(layouts.JHEP),
    r"iopart-num": BibliographyStyle(layouts.IOP),
    r"mnras|mn2e": BibliographyStyle(layouts.MNRAS, ("label", "year", "volume", "title"), "years", _AMPERSAND),
    r"aasjournal.*|apj.*|aa": BibliographyStyle(layouts.AAS, ("names", "year", "volume"), "years", _AMPERSAND),
    r"nature(mag.*)?|sn-nature|science|pnas.*|achemso|rsc|mdpi|osajnl|spiebib": BibliographyStyle(
        layouts.NATURE, (), "years"
    ),
    r"vancouver|plos.*|sn-vancouver.*|bmc.*": BibliographyStyle(layouts.VANCOUVER),
}
# Substrings of an unknown style's name that suggest its order and labels.
_STYLES_BY_NAME_HINT = {
    r"alpha": BibliographyStyle(layouts.PLAIN, _BY_MARK, "alpha"),
    r"unsrt|unsort|ieee|num|phys|hep|prl|aps|chem": BibliographyStyle(_ABBREVIATED, (), "years"),
    r"": BibliographyStyle(layouts.PLAIN, _BY_NAME, "years"),
}

_BIBLATEX_LAYOUTS = {
    r"ieee.*": layouts.IEEE,
    r"nature|science|chem.*": layouts.NATURE,
    r"phys": layouts.APS,
    r"apa6?": layouts.APA._replace(last_separator=r", \& ", links=r"<. $doi_url>"),
    r"trad-.*": layouts.PLAIN,
}
_BIBLATEX_ORDERS: dict[str, tuple[SortKey, ...]] = {
    "none": (),
    "nty": ("names", "title", "year"),
    "nyt": _BY_NAME,
    "nyvt": ("names", "year", "volume", "title"),
    "anyt": _BY_MARK,
    "anyvt": _BY_MARK,
    "ynt": ("year", "names", "title"),
    "ydnt": ("latest", "names", "title"),
}


def get_bibtex_style(name: str) -> tuple[BibliographyStyle, bool]:
    """Return the BibTeX style called `name`, and whether it was guessed from the name."""
    name = name.rpartition("/")[2].lower().removesuffix(".bst")
    if known := next((style for pattern, style in _STYLES.items() if re.fullmatch(pattern, name)), None):
        return known, False
    return next(style for hint, style in _STYLES_BY_NAME_HINT.items() if re.search(hint, name)), True


def build_biblatex_style(options: Mapping[str, str], author_year: bool) -> BibliographyStyle:
    name = options.get("bibstyle") or options.get("style") or "numeric"
    layout = layouts.BIBLATEX_YEAR if author_year else layouts.BIBLATEX
    layout = next(
        (candidate for pattern, candidate in _BIBLATEX_LAYOUTS.items() if re.fullmatch(pattern, name)), layout
    )
    if any(options.get(option, "false") != "false" for option in ("giveninits", "firstinits")):
        layout = layout._replace(name_template=layout.name_template.replace("first", "initials"))
    is_alpha = "alpha" in name
    is_citation_order = re.fullmatch(r"ieee(-comp)?|nature|science|phys|chem.*|trad-unsrt", name)
    sorting = options.get("sorting") or (
        "none" if is_citation_order else "anyt" if is_alpha else "nyt" if author_year else "nty"
    )
    max_names = (
        options.get("maxcitenames") or options.get("maxnames") or ("2" if name.startswith(("apa", "ieee")) else "3")
    )
    order = _BIBLATEX_ORDERS.get(sorting, _BY_NAME)
    return BibliographyStyle(
        layout,
        order,
        "trigraph" if is_alpha else "years",
        sort_name_template="{last}  {first}",
        max_cited_names=int(max_names) if max_names.isdecimal() else 3,
    )
