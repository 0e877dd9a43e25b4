# /// script
# requires-python = ">=3.14"
# dependencies = ["lxml"]
# ///
"""Convert a LaTeXML page to skeleton LaTeX, so that facts.py can handle a paper whose source is unavailable.

usage: page_source.py PAGE_HTML TREE   (writes TREE/main.tex and TREE/main.aux)
"""

import re
import sys
from pathlib import Path

import lxml.html

DELIMITERS_BY_CLASS = {
    "ltx_title_section": ("\\section{", "}\n\n"),
    "ltx_title_appendix": ("\\section{", "}\n\n"),
    "ltx_title_subsection": ("\\subsection{", "}\n\n"),
    "ltx_title_subsubsection": ("\\subsubsection{", "}\n\n"),
    "ltx_caption": ("\\caption{", " }\n\n"),
    "ltx_figure": ("\\begin{figure}", "\\end{figure}\n\n"),
    "ltx_table": ("\\begin{table}", "\\end{table}\n\n"),
    "ltx_float": ("\\begin{algorithm}", "\\end{algorithm}\n\n"),
    "ltx_note": ("\\footnote{ ", " }"),
    "ltx_tabular": ("\\begin{tabular}", "\\end{tabular}"),
    "ltx_tr": ("", "\\\\"),
    "ltx_biblist": ("\\begin{thebibliography}", "\\end{thebibliography}"),
    "ltx_bibitem": ("\\bibitem{key} ", "\n\n"),
    "ltx_p": (" ", " \\par\n"),
    "ltx_title": ("{", "}\n\n"),
}
REPLACEMENTS_BY_CLASS = {
    "ltx_cite": r"\cite{key}",
    "ltx_ref": r"\ref{key}",
    "ltx_ERROR": "#",
    "ltx_picture": "#",
    "ltx_listing": "#",
}
SKIPPED_CLASSES = {"ltx_tag", "ltx_note_mark", "ltx_note_type", "ltx_TOC", "ltx_authors", "ltx_bib_cited"}
aux_labels: list[str] = []


def get_formula_latex(math: lxml.html.HtmlElement) -> str:
    return math.get("alttext", "").replace("%\n", "").replace("\\displaystyle", "")


def render_equation(row: lxml.html.HtmlElement) -> str:
    """Return `row` as an equation environment, and record its number in `aux_labels`."""
    tag = "".join(t.text_content() for t in row.find_class("ltx_tag_equation")).strip("() ")
    is_single_row = len(row.getparent().find_class("ltx_eqn_row")) == 1
    if tag and is_single_row:
        aux_labels.append(f"\\newlabel{{{tag}}}{{{{{tag}}}}}")
    body = " ".join(get_formula_latex(math) for math in row.xpath(".//math[not(ancestor::math)]"))
    return f"\\begin{{equation}}{body}\\label{{{tag}}}\\end{{equation}}\n"


def mask_special_characters(text: str | None) -> str:
    return re.sub(r"[\\{}$&%#]", "#", (text or "").replace("\xa0", "~"))


def render_latex(node: lxml.html.HtmlElement) -> str:
    if not isinstance(node.tag, str) or SKIPPED_CLASSES & (classes := set(node.classes)):
        return ""
    if node.tag == "math":
        return f"${get_formula_latex(node)}$"
    if "ltx_eqn_row" in classes:
        return render_equation(node)
    for name in REPLACEMENTS_BY_CLASS.keys() & classes:
        return REPLACEMENTS_BY_CLASS[name]
    content = mask_special_characters(node.text) + "".join(
        render_latex(child) + mask_special_characters(child.tail) for child in node
    )
    if "ltx_td" in classes:
        is_spanning = (
            node.get("colspan") or node.get("rowspan") or (node.getnext() is None and node.getprevious() is None)
        )
        return ("&" if node.getprevious() is not None else "") + ("\\span " if is_spanning else "") + content
    before, after = next((delimiters for name, delimiters in DELIMITERS_BY_CLASS.items() if name in classes), ("", ""))
    return before + content + after


if __name__ == "__main__":
    article = (
        lxml.html.parse(sys.argv[1], lxml.html.HTMLParser(encoding="utf-8")).getroot().find_class("ltx_document")[0]
    )
    Path(sys.argv[2], "main.tex").write_text(render_latex(article), "utf-8")
    Path(sys.argv[2], "main.aux").write_text("\n".join(aux_labels), "utf-8")
