"""Handler table by JATS tag. For any other element, only its children are visited."""

from udom.readers.jats import blocks, floats, formulas, front_matter, inline, references, tables
from udom.readers.jats.visitor import Handler, JatsVisitor

_HANDLERS: list[tuple[Handler, str]] = [
    (
        JatsVisitor.skip_element,
        "sub-article response processing-meta object-id alt-text long-desc permissions index-term sec-meta",
    ),
    (JatsVisitor.skip_element, "collection-meta book-meta journal-meta kwd-group institution-id contrib-id"),
    (
        JatsVisitor.visit_block,
        "p disp-quote verse-line speech caption title attrib sig-block sig address product legend",
    ),
    (front_matter.visit_front_matter, "front"),
    (blocks.visit_section, "sec app ack notes glossary bio app-group question-wrap"),
    (blocks.visit_list, "list"),
    (blocks.visit_definition_list, "def-list"),
    (blocks.visit_statement, "statement"),
    (blocks.visit_code, "code preformat"),
    (blocks.visit_footnote, "fn"),
    (blocks.visit_footnote_group, "fn-group"),
    (floats.visit_figure, "fig fig-group graphic chem-struct-wrap"),
    (floats.visit_boxed_text, "boxed-text"),
    (floats.visit_supplement, "supplementary-material media"),
    (tables.visit_table, "table-wrap table array"),
    (tables.visit_table_group, "table-wrap-group"),
    (floats.visit_algorithm, "algorithm"),  # Not standard JATS; used by IEEE and the pandoc engine.
    (formulas.visit_inline_formula, "inline-formula math tex-math"),
    (formulas.visit_display_formula, "disp-formula"),
    (formulas.visit_formula_group, "disp-formula-group"),
    (references.visit_reference_list, "ref-list"),
    (references.visit_inline_citation, "element-citation mixed-citation"),
    (inline.visit_person_name, "name"),
    (inline.visit_styled_text, " ".join(inline.STYLES)),
    (inline.visit_cross_reference, "xref"),
    (inline.visit_external_link, "ext-link uri"),
    (inline.visit_with_trailing_space, "break label speaker addr-line td th entry"),
    (inline.visit_inline_graphic, "inline-graphic private-char"),
    (inline.visit_alternatives, "alternatives"),
]
HANDLERS = {tag: handler for handler, tags in _HANDLERS for tag in tags.split()}
