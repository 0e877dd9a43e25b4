"""Helpers that parse small LaTeX documents and summarize their components as strings."""

from udom.readers.latex import read_latex


def parse_document(body, preamble="", files=None, document_class="{article}"):
    main = f"\\documentclass{document_class}{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
    return parse_files({"main.tex": main, **(files or {})})


def parse_files(files):
    result = read_latex({name: data.encode() if isinstance(data, str) else data for name, data in files.items()})
    for component in result.components:
        component.compose_text()
    return result


def summarize_components(result):
    """Return one string per component: a paragraph's text, or "type label: text" for any other type."""
    return [
        component.text
        if component.type == "paragraph"
        else (
            " ".join(filter(None, (component.type, component.label or component.number))) + f": {component.text}"
        ).strip()
        for component in result.components
    ]


def render_document(body, preamble="", files=None, document_class="{article}"):
    return " / ".join(summarize_components(parse_document(body, preamble, files, document_class)))


def list_spans(component):
    return [(span.type, component.text[span.start : span.end], *span.targets) for span in component.spans]


def list_diagnostic_codes(result):
    return [diagnostic.code for diagnostic in result.diagnostics]
