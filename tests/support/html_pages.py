"""Builders for small LaTeXML pages. `c="p bold"` expands to `ltx_` classes, and `$...$` to a formula."""

import re
from html import escape

from udom.readers.html import read_html


def expand_shorthand(body):
    body = re.sub(r' c="([^"]*)"', lambda m: f' class="{" ".join("ltx_" + name for name in m[1].split())}"', body)
    return re.sub(r"\$([^$]+)\$", lambda m: f'<math class="ltx_Math" alttext="{escape(m[1])}"></math>', body)


def make_page(body, head="", frame=""):
    article = f'<article class="ltx_document">{expand_shorthand(body)}</article>'
    return f"<html><head>{head}</head><body>{article}{frame}</body></html>".encode()


def read_page(body, **parts):
    return read_html(make_page(body, **parts))


def read_components(body):
    components = read_page(body).components
    for component in components:
        component.compose_text()
    return components


def read_outline(body):
    """Return the type and text of each component parsed from the page `body`."""
    return [(component.type, component.text) for component in read_components(body)]


def list_spans(rich_text):
    return [(span.type, rich_text.text[span.start : span.end], *span.targets) for span in rich_text.spans]


def make_paragraph(text):
    return f'<div c="para"><p c="p">{text}</p></div>'


def make_error(name):
    return f'<span class="ltx_ERROR undefined">{name}</span>'


def make_caption(label, text="", kind="figure"):
    return f'<figcaption c="caption"><span c="tag tag_{kind}">{label} </span>{text}</figcaption>'


def make_tabular(*rows):
    lines = ("".join(cell if cell.startswith("<t") else f"<td>{cell}</td>" for cell in row) for row in rows)
    return f'<table c="tabular">{"".join(f"<tr>{line}</tr>" for line in lines)}</table>'


def make_note(text, marker="1", role="footnote"):
    marker_html = f'<sup c="note_mark">{marker}</sup>'
    content = f'<span c="note_content">{marker_html}<span c="tag tag_note">{marker}</span>{text}</span>'
    return f'<span c="note role_{role}">{marker_html}<span c="note_outer">{content}</span></span>'
