"""Handler table by LaTeXML class or HTML tag. For any other element, only its children are visited."""

from functools import lru_cache

from udom.readers.html import bibliography, blocks, floats, formulas, front_matter, images, inline, listings, tables
from udom.readers.html.outline import SECTION_RANKS, visit_section
from udom.readers.html.visitor import Handler, HtmlVisitor

# The first entry that matches the element's tag or one of its classes wins.
_HANDLERS: list[tuple[Handler, str]] = [
    (
        HtmlVisitor.skip_element,
        "ltx_TOC ltx_dates ltx_pubnotes ltx_pagination ltx_rdf ltx_phantom ltx_bib_cited ltx_listing_data",
    ),
    (
        HtmlVisitor.skip_element,
        "ltx_note_mark ltx_note_type ltx_tag_note ltx_index ltx_page_logo ltx_page_navbar package-alerts",
    ),
    (HtmlVisitor.skip_element, "script style nav button dialog form template noscript"),
    (formulas.visit_inline_formula, "math"),
    (formulas.visit_display_formula, "ltx_equation ltx_equationgroup"),
    (front_matter.visit_title, "ltx_title_document"),
    (front_matter.visit_authors, "ltx_authors"),
    (front_matter.visit_abstract, "ltx_abstract"),
    (front_matter.visit_keywords, "ltx_keywords ltx_classification"),
    (visit_section, " ".join(SECTION_RANKS)),
    (blocks.visit_theorem, "ltx_theorem"),
    (blocks.visit_proof, "ltx_proof"),
    (bibliography.visit_bibliography, "ltx_biblist"),
    (bibliography.visit_citation, "ltx_cite"),
    (blocks.visit_list, "ltx_itemize ltx_enumerate ltx_description ul ol dl"),
    (blocks.visit_note, "ltx_note"),
    (images.visit_image, "img object"),
    (images.visit_svg, "ltx_picture svg"),
    (floats.visit_float, "ltx_figure ltx_table ltx_float ltx_algorithm figure"),
    (floats.visit_caption, "ltx_caption figcaption"),
    (tables.visit_tabular, "ltx_tabular table"),
    (listings.visit_listing, "ltx_listing"),
    (listings.visit_verbatim, "pre"),
    (inline.visit_link, "ltx_ref a"),
    (inline.write_space, "ltx_break ltx_rule br"),
    (inline.visit_error, "ltx_ERROR"),
    (inline.write_tex_logo, "ltx_LaTeX_logo ltx_TeX_logo"),
    (inline.visit_inline_box, "ltx_inline-block"),
    (HtmlVisitor.visit_block, "ltx_p ltx_para ltx_quote ltx_block ltx_bibblock p div blockquote h1 h2 h3 h4 h5 h6"),
    (inline.visit_styled_text, "ltx_text em i b strong code sup sub"),
]


@lru_cache(4096)
def get_handler(tag: str, classes: str) -> Handler:
    """Return the handler for an element with `tag` and the space-separated `classes`."""
    element_names = {tag, *classes.split()}
    return next(
        (handler for handler, names in _HANDLERS if element_names.intersection(names.split())),
        HtmlVisitor.visit_children,
    )
