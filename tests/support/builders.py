"""Factories of small components, parse results and documents."""

import random
import re

from udom.conversion.assemble import assemble_document
from udom.model import (
    Box,
    Cell,
    Equation,
    Grid,
    Metadata,
    Paragraph,
    ParseResult,
    PdfTextLayer,
    Position,
    Table,
    TextBuilder,
    Word,
)
from udom.writers import to_markdown

_INLINE_MARKUP = re.compile(r"\$(?P<math>[^$]+)\$|\{(?P<type>\w+):(?P<targets>[^|]*)\|(?P<text>[^}]*)\}")


def parse_rich_fields(markup):
    """Return the `text` and `spans` fields for `markup`, in which `$x$` is math and `{citation:key|[1]}` a span."""
    builder, offset = TextBuilder(), 0
    for match in _INLINE_MARKUP.finditer(markup):
        builder.add_text(markup[offset : match.start()])
        offset = match.end()
        if match["math"]:
            builder.add_math(match["math"])
        elif match["type"] == "footnote":
            builder.add_footnote_marker(match["targets"])
        elif match["type"] == "link":
            with builder.open_span("link", url=match["targets"]):
                builder.add_text(match["text"])
        else:
            with builder.open_span(match["type"], match["targets"].split()):
                builder.add_text(match["text"])
    builder.add_text(markup[offset:])
    return dict(builder.build())


def make_component(component_class, text, source="latex", **fields):
    return component_class(source=source, **parse_rich_fields(text), **fields)


def make_paragraph(text, source="latex", **fields):
    return make_component(Paragraph, text, source, **fields)


def make_table(rows, source="latex", **fields):
    cells = [
        Cell(row=r, column=c, header=r == 0, **parse_rich_fields(text))
        for r, row in enumerate(rows)
        for c, text in enumerate(row)
    ]
    return Table(source=source, grids=[Grid(cells=cells)], **fields)


def generate_prose(seed, word_count=40):
    """Return a sentence of random words that is unique to `seed`."""
    rng = random.Random(seed)
    random_words = ("".join(rng.choices("abcdefghiklmnoprstuw", k=rng.randint(3, 8))) for _ in range(word_count))
    return " ".join(random_words).capitalize() + "."


def make_parse_result(source, components, title="A test", **fields):
    components = [component.model_copy(update={"source": source}, deep=True) for component in components]
    return ParseResult(source, "test", components, Metadata(title=title), **fields)


def make_pdf_parse_result(components, lines_per_page=50, unreliable_pages=(), **fields):
    """Return a PDF parse result with `components` in lines of ten words, 10 points high and 12 points apart."""
    result = make_parse_result("pdf", components, **fields)
    words, line = [], 0
    for component_index, component in enumerate(result.components):
        label = [(word, "marker") for word in (component.label or component.number or "").split()]
        if isinstance(component, Equation):
            component_words = [(word, "math") for word in component.latex.split()] + label
        else:
            component_words = label + [
                (word, "text") for part in component.get_text_parts() for word in part.text.split()
            ]
        for word_index, (text, role) in enumerate(component_words):
            page, row = divmod(line + word_index // 10, lines_per_page)
            x, y = 50 + 50 * (word_index % 10), 50 + 12 * row
            words.append(Word(text, page + 1, x, y, x + 45, y + 10, role, component_index))
        page, row = divmod(line, lines_per_page)
        line += (len(component_words) + 9) // 10 + 1
        component.position = Position(boxes=[Box(page=page + 1, x0=50, y0=50 + 12 * row, x1=545, y1=60 + 12 * row)])
    result.text_layer = PdfTextLayer(words, [(612, 792)] * (line // lines_per_page + 1), set(unreliable_pages))
    return result


def make_document(*parse_results):
    return assemble_document(parse_results, metadata=Metadata(id="test"), figures=False).document


def render_body_markdown(*components):
    """Return the Markdown of a document of `components`, without the title."""
    return to_markdown(make_document(make_parse_result("latex", components))).removeprefix("# A test\n\n").rstrip("\n")
