"""Cleanup of undefined macros, which LaTeXML outputs as the name followed by unbraced arguments."""

import re
from collections import Counter
from itertools import islice

from lxml import etree

from udom.model import Diagnostic
from udom.readers.html.tree import find_child, has_class, iter_outermost
from udom.readers.markup.tree import get_normalized_text, replace_with_text
from udom.readers.markup.visitor import Element

_MACRO_OUTPUTS = {
    r"\eg": "e.g. ",
    r"\Eg": "E.g. ",
    r"\ie": "i.e. ",
    r"\Ie": "I.e. ",
    r"\etc": "etc.",
    r"\cf": "cf. ",
    r"\etal": "et al. ",
    r"\vs": "vs. ",
    r"\wrt": "w.r.t. ",
    r"\sep": ", ",
    r"\and": ", ",
    r"\AND": "\n&",
    r"\And": "\n&",
    # apacite
    r"\BOthers": "et al",
    r"\BOthersPeriod": "et al.",
    r"\BDBL": " … ",
    r"\BBA": "& ",
    r"\BCBL": ", ",
    r"\BCBT": ", ",
    r"\BPBI": ". ",
    r"\BHBI": ".-",
    r"\BPGS": "pp.",
    r"\BPG": "p.",
    r"\BIn": "In ",
    r"\bmrnumber": "MR",
    r"\bdoi": "doi:",
}
# Environments with a run-in heading.
_RUN_IN_HEADINGS = {
    "{IEEEkeywords}": "Index Terms—",
    "{keywords}": "Keywords: ",
    "{keyword}": "Keywords: ",
    "{AMS}": "AMS subject classifications: ",
    "{proof}": "Proof. ",
    "{IEEEproof}": "Proof: ",
}
_HEADINGS = {
    "{references}": "References",
    "{abstract}": "Abstract",
    r"\abstract": "Abstract",
    **dict.fromkeys(["{acknowledgements}", r"\acknowledgements", r"\ack"], "Acknowledgements"),
    **dict.fromkeys(["{acknowledgments}", r"\acknowledgments", r"\acks", "{acks}", "{ack}"], "Acknowledgments"),
}
_LENGTH = r"-?[\d.]+ ?(?:pt|cm|mm|in|em|ex)"
_COLOR = r"\[HTML\][0-9A-Fa-f]{6}|\[\w+\][\d., ]+|(?:light|dark)?(?:gr[ae]y|red|green|blue|yellow|white)(?:!\d+)?"
# Patterns of arguments without output, matched at the start of the text after the command.
_HIDDEN_ARGUMENTS = {
    name: re.compile(rf"\s*(?:{pattern})", re.S)
    for pattern, names in {
        _COLOR: r"\cellcolor \columncolor \rowcolor \textcolor \color \colorbox",
        _LENGTH: r"\pbox \vspace \hspace \addlinespace {adjustwidth}",
        r"(?i:(.{5,300}?)\s+(?=\1))": r"\APACrefatitle \APACrefbtitle",  # The title is repeated in another case.
        r".*": r"\Description \APACinsertmetastar \newsiamremark \newsiamthm \newaliascnt \aliascntresetthe \jyear",
        r"\[[^\]]*\]": r"\cortext \fntext \tnotetext {barticle} {bbook} {bincollection} {binproceedings} {bmisc} "
        r"{bphdthesis} {btechreport} {bunpublished} {mdframed} {tcolorbox} {adjustbox}",
    }.items()
    for name in names.split()
}
_SUPERSEDED = {(r"\bfnm", r"\binits")}  # The second command's argument replaces the first's.
_AUTHOR_NAME_MACROS = (r"\fnm", r"\sur")
_HIDDEN_PARAGRAPH_MACROS = {r"\Description"}
_FRONT_MATTER_MACROS = {r"\orgname", r"\orgdiv", r"\equalcont", r"\cortext", r"\corrauth", r"\affil", r"\supervisor"}
MIN_NOTICE_WORDS = 8  # Shorter text above the title has leaked from the preamble.
ARGUMENT_SEARCH_ELEMENTS = 2  # A line break may separate a command from its argument.
_MAX_ARGUMENT_ANCESTORS = 2  # A command can be nested this much deeper than the paragraph of its argument.
MAX_REPORTED_MACROS = 5
_MAX_REPORTED_NAME_CHARS = 40  # An error element can contain a whole formula instead of a command name.


def repair_undefined_macros(article: Element) -> list[Diagnostic]:
    """Replace each `ltx_ERROR` in `article` with the macro's known output or nothing; report the names."""
    _remove_leaked_preamble(article)
    errors = [element for element in article.iter("span", "merror") if has_class(element, "ltx_ERROR")]
    name_counts = Counter(map(get_normalized_text, errors))
    for error in errors:
        name = get_normalized_text(error)
        error[:] = []
        error.text = _MACRO_OUTPUTS.get(name)
        if name in _HEADINGS:
            error.tag, error.text = "p", _HEADINGS[name]
            error.set("class", "ltx_p")
        elif name in _RUN_IN_HEADINGS:
            paragraph = _find_argument_paragraph(error)
            paragraph.text = _RUN_IN_HEADINGS[name] + (paragraph.text or "").lstrip()
        elif name in _HIDDEN_PARAGRAPH_MACROS and (hidden := _find_argument_paragraph(error)) is not error:
            replace_with_text(hidden, "")
        elif (next_element := error.getnext()) is not None and (name, next_element.text) in _SUPERSEDED:
            error.tail = None
        elif name in _HIDDEN_ARGUMENTS and (match := _HIDDEN_ARGUMENTS[name].match(error.tail or "")):
            error.tail = (error.tail or "")[match.end() :]
    if not errors:
        return []
    most_common = ", ".join(name[:_MAX_REPORTED_NAME_CHARS] for name, _ in name_counts.most_common(MAX_REPORTED_MACROS))
    message = f"commands undefined in LaTeXML: {most_common}{' and more' * (len(name_counts) > MAX_REPORTED_MACROS)}"
    return [Diagnostic(code="conversion_error", message=message, source="html", count=len(errors))]


def _find_argument_paragraph(error: Element) -> Element:
    """Return the paragraph that follows a block-level `error`, or `error` itself if it is inline."""
    if (error.tail or "").strip() or any(has_class(ancestor, "ltx_p") for ancestor in error.iterancestors()):
        return error
    ancestors = islice(error.iterancestors(), _MAX_ARGUMENT_ANCESTORS)
    following = (sibling for ancestor in (error, *ancestors) for sibling in ancestor.itersiblings())
    nearby = (
        descendant
        for sibling in islice(following, ARGUMENT_SEARCH_ELEMENTS)
        for descendant in sibling.iter("p", "span")
    )
    return next((descendant for descendant in nearby if has_class(descendant, "ltx_p")), error)


def _recover_author(paragraph: Element, article: Element) -> None:
    """Add the author name in `paragraph`, if any, to the author list of `article`.

    LaTeXML misparses the starred author command of Springer Nature's class and outputs the name above the title.
    """
    names = [error.tail or "" for error in iter_outermost(paragraph, "ltx_ERROR") if error.text in _AUTHOR_NAME_MACROS]
    if (authors := find_child(article, "ltx_authors")) is not None and names:
        creator = etree.SubElement(authors, "span", {"class": "ltx_creator"})
        name = " ".join(part.strip().partition("\n")[0] for part in names[:2])
        etree.SubElement(creator, "span", {"class": "ltx_personname"}).text = name


def _remove_leaked_preamble(article: Element) -> None:
    """Empty the paragraphs above the title that are arguments of undefined preamble commands."""
    title = next((element for element in article if has_class(element, "ltx_title_document")), None)
    for element in [] if title is None else title.itersiblings(preceding=True):
        errors = set(map(get_normalized_text, iter_outermost(element, "ltx_ERROR")))
        _recover_author(element, article)
        is_leaked = (
            errors.isdisjoint(_FRONT_MATTER_MACROS)
            if errors
            else len(get_normalized_text(element).split()) < MIN_NOTICE_WORDS
        )
        if has_class(element, "ltx_para") and is_leaked:
            replace_with_text(element, "")
