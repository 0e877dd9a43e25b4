"""Rendering of rich text as inline Markdown, or as HTML inside an HTML table."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from udom.model import Component, RichText, Span, decode_scripts
from udom.writers import escaping, github

Flavor = Literal["default", "github"]
InlineSyntax = Literal["markdown", "pipe", "html"]
_HTML_TAGS = {"emphasis": "em", "strong": "strong", "superscript": "sup", "subscript": "sub"}
_EMPHASIS_DELIMITERS = {"emphasis": "*", "strong": "**"}
_CITED_WORK = re.compile(r"[^;\s][^;]*")
_CITED_LABEL = re.compile(r"[\w+]+")


@dataclass(frozen=True)
class _RenderContext:
    syntax: InlineSyntax
    open_span_types: frozenset[str] = frozenset()

    def add_open_span(self, span_type: str) -> _RenderContext:
        return replace(self, open_span_types=self.open_span_types | {span_type})


class InlineWriter:
    """A rich text renderer that records its link targets, so that only those components get an anchor."""

    def __init__(self, components: Mapping[str, Component], flavor: Flavor = "default") -> None:
        self.flavor = flavor
        self._components = components
        self.linked_ids: set[str] = set()
        self.referenced_footnote_ids: set[str] = set()

    def render_text(self, rich_text: RichText, syntax: InlineSyntax = "markdown") -> str:
        rich_text = decode_scripts(rich_text)
        return self._render_range(rich_text.text, 0, len(rich_text.text), rich_text.spans, _RenderContext(syntax))

    def _render_range(self, text: str, start: int, end: int, spans: list[Span], context: _RenderContext) -> str:
        output = ""
        offset = start
        for span, nested_spans in _iter_outermost_spans(spans):
            output += self._render_plain_text(text[offset : span.start], output[-1:], context)
            rendered = self._render_span(text, span, nested_spans, context, output[-1:])
            if (output[-1:], rendered[:1]) in (("$", "$"), ("`", "`")) and offset == span.start:
                output += " "
            elif output.endswith("!") and rendered.startswith("[") and context.syntax != "html":
                output = output[:-1] + "\\!"
            elif output.endswith("]") and rendered.startswith("(") and context.syntax != "html":
                output += "\\"
            elif self.flavor == "github" and rendered.startswith("$`") and github.has_trailing_url(output):
                output += "<span></span>"  # Without a tag here, the autolink would include the formula.
            output += rendered
            offset = span.end
        return output + self._render_plain_text(text[offset:end], output[-1:], context)

    def _render_plain_text(self, text: str, previous_character: str, context: _RenderContext) -> str:
        text = text.replace("\n", " ")
        if context.syntax == "html":
            return (
                f"<code>{escaping.escape_html(text)}</code>"
                if text and "code" in context.open_span_types
                else escaping.escape_html(text)
            )
        if "code" in context.open_span_types and text.strip():
            fence = escaping.make_code_fence(text, 1)
            text = f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
        else:
            text = escaping.escape_markdown(text, previous_character)
            if self.flavor == "github":  # The parser removes the backslash of `\$` before GitHub looks for math.
                text = re.sub(r"\\.", lambda match: "<span>$</span>" if match[0] == "\\$" else match[0], text)
            if "link" in context.open_span_types:
                text = re.sub(r"\\.|([\[\]])", lambda match: "\\" + match[1] if match[1] else match[0], text)
        return text.replace("|", "\\|") if context.syntax == "pipe" else text

    def _render_span(
        self, text: str, span: Span, nested_spans: list[Span], context: _RenderContext, previous_character: str
    ) -> str:
        if span.is_valid_formula(text):
            latex = text[span.start + 1 : span.end - 1]
            if self.flavor == "github":
                formula = github.format_inline_formula(latex)
                return formula.replace("|", "\\|") if context.syntax == "pipe" else formula
            return _format_inline_math(latex, context.syntax)
        if span.type == "footnote":
            return self._render_footnote_marker(span, context)
        if span.type == "citation":
            links = [] if nested_spans else list(self._split_citation(text, span))
            return self._render_range(text, span.start, span.end, nested_spans or links, context)
        destination = self._resolve_link_destination(span) if "link" not in context.open_span_types else None
        content = self._render_range(
            text, span.start, span.end, nested_spans, context.add_open_span("link" if destination else span.type)
        )
        if destination:
            if context.syntax == "html":
                return f'<a href="{html.escape(destination)}">{content}</a>'
            return (
                f"<{destination}>"
                if text[span.start : span.end] == destination == span.url
                else f"[{content}]({destination})"
            )
        if (
            span.type not in _HTML_TAGS
            or (span.type in _EMPHASIS_DELIMITERS and span.type in context.open_span_types)
            or not content.strip()
        ):
            return content
        if span.type in _EMPHASIS_DELIMITERS and context.syntax != "html":
            return _format_emphasis(content, span.type, previous_character, text[span.end : span.end + 1])
        return _wrap_in_html_tag(content, span.type)

    def _resolve_link_destination(self, span: Span) -> str | None:
        if span.type == "ref" and span.targets:
            self.linked_ids.add(span.targets[0])
            return f"#{span.targets[0]}"
        return escaping.sanitize_url(span.url)

    def _split_citation(self, text: str, span: Span) -> Iterator[Span]:
        """Yield one link span for each work that the citation `span` names, excluding its brackets."""
        start, end = span.start, span.end
        if text[start : start + 1] + text[end - 1 : end] in ("[]", "()"):
            start, end = start + 1, end - 1
        targets_by_number = {self._components[target].number: target for target in span.targets}
        matches = [(match, targets_by_number.get(match[0])) for match in _CITED_LABEL.finditer(text, start, end)]
        if not any(target for _, target in matches):
            works = list(_CITED_WORK.finditer(text, start, end))
            is_one_to_one = len(works) == len(span.targets)
            matches = [
                (work, span.targets[index] if is_one_to_one else self._match_cited_reference(work[0], span.targets))
                for index, work in enumerate(works)
            ]
        for match, target in matches:
            if target:
                yield Span(type="ref", start=match.start(), end=match.end(), targets=[target])

    def _match_cited_reference(self, citation: str, targets: list[str]) -> str | None:
        """Return the id in `targets` of the reference that shares the most names and years with `citation`."""
        words = set(re.findall(r"[^\W\d]{2,}|\d{4}", citation))
        return max(
            targets, key=lambda target: sum(word in self._components[target].text for word in words), default=None
        )

    def _render_footnote_marker(self, span: Span, context: _RenderContext) -> str:
        if not span.targets:
            return ""
        footnote = self._components[span.targets[0]]
        if context.syntax == "html" or "link" in context.open_span_types:
            return f"<sup>{escaping.escape_html(footnote.number or '*')}</sup>"
        self.referenced_footnote_ids.add(footnote.id)
        return format_footnote_label(footnote.id)


def format_footnote_label(footnote_id: str) -> str:
    return f"[^{footnote_id.removeprefix('fn:').replace(':', '-')}]"


def _iter_outermost_spans(spans: list[Span]) -> Iterator[tuple[Span, list[Span]]]:
    """Yield each top-level span with the spans nested in it. A span that overlaps its end extends it."""
    index = 0
    while index < len(spans):
        span, first_nested_index = spans[index], index + 1
        end = span.end
        for index in range(first_nested_index, len(spans) + 1):
            if index == len(spans) or spans[index].start >= end:
                break
            end = max(end, spans[index].end)
        if span.type == "math":
            yield span, []
        else:
            yield span if end == span.end else span.copy_with_range(span.start, end), spans[first_nested_index:index]


def _format_inline_math(latex: str, syntax: InlineSyntax) -> str:
    latex = escaping.escape_formula(latex)
    if syntax == "html":
        latex = html.escape(latex, quote=False)
    elif syntax == "pipe":
        bars = {"|": "\\vert ", "\\|": "\\Vert "}
        latex = re.sub(r"\\.|\|", lambda match: bars.get(match[0], match[0]), latex).rstrip()
    return f"${latex}$"


def _format_emphasis(content: str, span_type: str, previous_character: str, next_character: str) -> str:
    """Wrap `content` in asterisks, or in an HTML tag where CommonMark's flanking rules would ignore them."""
    can_open = previous_character != "*" and (
        content[0].isalnum() or not (previous_character.isalnum() or content[0].isspace())
    )
    can_close = content[-1].isalnum() or not (next_character.isalnum() or content[-1].isspace())
    return (
        f"{_EMPHASIS_DELIMITERS[span_type]}{content}{_EMPHASIS_DELIMITERS[span_type]}"
        if can_open and can_close
        else _wrap_in_html_tag(content, span_type)
    )


def _wrap_in_html_tag(content: str, span_type: str) -> str:
    return f"<{_HTML_TAGS[span_type]}>{content}</{_HTML_TAGS[span_type]}>"
