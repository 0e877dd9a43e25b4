"""Base visitor that converts an element tree to a flat list of components."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import count
from textwrap import dedent
from unicodedata import normalize

from lxml import etree

from udom.errors import UnreadableSourceError
from udom.math import is_renderable
from udom.model import (
    Abstract,
    Code,
    Component,
    Diagnostic,
    Equation,
    List,
    ListItem,
    Paragraph,
    Proof,
    RichText,
    Source,
    SpanType,
    TextBuilder,
    Theorem,
)
from udom.readers.markup.grids import MAX_COLSPAN

type Element = etree._Element

_WEB_URL = re.compile(r"(?:https?|ftp)://|mailto:", re.I)
CONFIDENCE_PENALTY_PER_ERROR = 0.15  # After one error a clean source wins; after a few, the PDF's text does.
MIN_CONFIDENCE = 0.3


@dataclass
class _OpenSpan:
    """An inline span whose end has not been reached yet."""

    start_position: tuple[int, int]
    type: SpanType
    targets: list[str]
    url: str | None


@dataclass
class Scope:
    """Output buffer of a visitor, for the whole document or for one float, table cell or footnote."""

    is_inline: bool = False  # The output is a single text, so the end of a block becomes a space.
    components: list[Component] = field(default_factory=list)
    text: TextBuilder = field(default_factory=TextBuilder)
    open_spans: list[_OpenSpan] = field(default_factory=list)
    pending_keys: list[str] = field(default_factory=list)  # Assigned to the next component.
    error_count: int = 0  # Lowers the confidence of the next component.
    deferred: list[Component] = field(default_factory=list)  # Floats and footnotes to add after the open text.
    paragraph_type: type[Paragraph | Abstract] = Paragraph
    pending_statement: Theorem | Proof | None = None  # Waiting for its first paragraph.
    parent_key: str | None = None
    list_items: list[ListItem] = field(default_factory=list)
    list_depth: int = -1  # -1 outside a list.
    pending_marker: str | None = None

    @property
    def confidence(self) -> float:
        return max(MIN_CONFIDENCE, round(1 - CONFIDENCE_PENALTY_PER_ERROR * self.error_count, 2))


class TreeVisitor(ABC):
    """Base class that builds components while visiting an element tree.

    It enforces the conventions of a `ParseResult`. A subclass implements `visit_element` for its format.
    """

    def __init__(self, source: Source, linked_ids: set[str]) -> None:
        self.source = source
        self.linked_ids = linked_ids  # The ids of all link targets.
        self.scope = Scope()
        self.diagnostics: list[Diagnostic] = []
        self._key_counter = count(1)

    @abstractmethod
    def visit_element(self, element: Element) -> None:
        """Dispatch `element` to its handler. The element's tail text is not read."""

    def read_components(self, root: Element) -> list[Component]:
        """Return the components of the tree under `root`; raise an `over_limit` error on too deep nesting."""
        try:
            return self.read_blocks(root)
        except RecursionError:
            raise UnreadableSourceError("over_limit", "its elements are nested hundreds deep") from None

    def skip_element(self, element: Element) -> None:  # noqa: B027
        """Ignore `element`, which is navigation or metadata and produces no output."""

    def register_anchor(self, element: Element) -> None:
        """Add the id of `element` to the keys of the current component, if a link targets that id."""
        if (element_id := element.get("id")) and element_id in self.linked_ids:
            self.scope.pending_keys.append(f"#{element_id}")

    def visit_children(self, element: Element) -> None:
        """Register the anchor of `element`, then visit its text and child elements in document order."""
        self.register_anchor(element)
        if element.text:
            self.write_text(element.text)
        for child in element:
            self.visit_element(child)
            if child.tail:
                self.write_text(child.tail)

    def write_text(self, text: str) -> None:
        """Append `text`, normalized to NFC, to the current paragraph."""
        self.scope.text.add_text(normalize("NFC", text))

    def write_inline_formula(self, latex: str) -> None:
        """Append already normalized `latex` as an inline formula; count an error if it does not render."""
        self.scope.text.add_math(latex)
        self.scope.error_count += not is_renderable(latex)

    def add_equations(self, equations: list[Equation]) -> None:
        """Add `equations` as components, or as inline formulas if the current scope is inline."""
        for equation in equations:
            if self.scope.is_inline:
                self.write_inline_formula(equation.latex)
                self.write_text(f" {equation.label or ''} ")
                self.scope.pending_keys += equation.keys
            else:
                self.add_component(equation)

    def add_code_block(self, element: Element, text: str, language: str | None) -> None:
        """Add dedented `text` as a code component, or as a code span if the current scope is inline."""
        self.flush_scope()
        self.register_anchor(element)
        text = dedent("\n".join(line.rstrip() for line in text.splitlines())).strip("\n")
        if self.scope.is_inline:
            with self.open_span("code"):
                self.write_text(text)
        elif text:
            self.add_component(Code(source=self.source, code=text, language=language))

    def visit_link(self, element: Element, url: str) -> None:
        """Visit the children of `element` inside a link span. Omit the span if `url` is not a web URL."""
        with self.open_span("link", url=url) if _WEB_URL.match(url) else nullcontext():
            self.visit_children(element)

    def clamp_colspan(self, colspan: int) -> int:
        """Return `colspan` limited to `MAX_COLSPAN`, and report the first cell that exceeds it."""
        if colspan > MAX_COLSPAN:
            message = f"a table cell's colspan exceeds the limit, and was reduced to {MAX_COLSPAN}"
            if (
                diagnostic := Diagnostic(code="malformed", message=message, source=self.source)
            ) not in self.diagnostics:
                self.diagnostics.append(diagnostic)
        return min(colspan, MAX_COLSPAN)

    def generate_key(self) -> str:
        """Return a new unique component key that cannot collide with an id of the source."""
        return f"##{next(self._key_counter)}"

    @contextmanager
    def open_span(
        self, span_type: SpanType, targets: list[str] | None = None, url: str | None = None
    ) -> Iterator[None]:
        """Wrap the text written inside the `with` block in a span of `span_type`.

        The span continues across paragraph breaks. A span nested in another of the same type is omitted.
        """
        scope = self.scope
        if any(span.type == span_type for span in scope.open_spans):
            yield
            return
        scope.open_spans.append(_OpenSpan(scope.text.get_position(), span_type, targets or [], url))
        yield
        span = scope.open_spans.pop()
        scope.text.close_span(span.start_position, span_type, span.targets, url)

    @contextmanager
    def apply_style(self, type: SpanType) -> Iterator[None]:
        """Open a span like `span`, but keep a script that has its base inside another script, as in 10^(2³)."""
        text = self.scope.text
        is_nested_script = type in ("superscript", "subscript") and any(
            span.type == type and span.start_position != text.get_position() for span in self.scope.open_spans
        )
        with text.open_span(type) if is_nested_script else self.open_span(type):
            yield

    @contextmanager
    def open_scope(self, *, inline: bool = False) -> Iterator[Scope]:
        """Redirect output to a new scope inside the `with` block, leaving the current paragraph open."""
        outer_scope, self.scope = self.scope, Scope(is_inline=inline)
        yield self.scope
        self.flush_scope()
        self.scope = outer_scope

    def read_blocks(self, element: Element) -> list[Component]:
        """Return the content of `element` as components, without adding them to the current scope."""
        with self.open_scope() as scope:
            self.visit_children(element)
        return scope.components

    def read_rich_text(self, element: Element | None) -> RichText:
        """Return the content of `element` as a single rich text.

        Its keys, errors and footnotes are passed to the current component.
        """
        with self.open_scope(inline=True) as inner_scope:
            if element is not None:
                self.visit_children(element)
        self.scope.pending_keys += inner_scope.pending_keys
        self.scope.error_count += inner_scope.error_count
        self.scope.deferred += inner_scope.deferred
        return inner_scope.text.build()

    def read_plain_text(self, element: Element | None) -> str:
        """Return the content of `element` as a string, discarding its spans, keys, errors and footnotes."""
        return self.read_isolated_text(element).text

    def read_isolated_text(self, element: Element | None) -> RichText:
        """Return the content of `element` as a single rich text, discarding its keys, errors and footnotes."""
        with self.open_scope(inline=True) as inner_scope:
            if element is not None:
                self.visit_children(element)
        return inner_scope.text.build()

    def visit_block(self, element: Element) -> None:
        """Visit the children of `element` with a paragraph break before and after."""
        self.end_paragraph()
        self.visit_children(element)
        self.end_paragraph()

    def end_paragraph(self) -> None:
        """Emit the buffered text as a list item, the body of the pending statement, or a paragraph.

        In an inline scope, only append a space.
        """
        scope = self.scope
        if scope.is_inline:
            scope.text.add_text(" ")
        if scope.is_inline or not scope.text:
            return
        for span in reversed(scope.open_spans):
            scope.text.close_span(span.start_position, span.type, span.targets, span.url)
        rich_text, scope.text = scope.text.build(), TextBuilder()
        for span in scope.open_spans:
            span.start_position = scope.text.get_position()
        if not rich_text.text:  # Only a footnote marker.
            return
        if scope.list_depth >= 0:
            scope.list_items.append(
                ListItem(
                    text=rich_text.text, spans=rich_text.spans, marker=scope.pending_marker, depth=scope.list_depth
                )
            )
            scope.pending_marker = None
        elif scope.pending_statement is not None:
            statement, scope.pending_statement = scope.pending_statement, None
            statement.assign_text(rich_text)
            self.add_component(statement)
        else:
            self.add_component(scope.paragraph_type(source=self.source, text=rich_text.text, spans=rich_text.spans))

    def flush_scope(self) -> None:
        """Emit the open paragraph, statement, list and deferred floats, so another component can follow."""
        scope = self.scope
        self.end_paragraph()
        if scope.is_inline:
            return
        self._flush_list_marker()
        if scope.pending_statement is not None:
            statement, scope.pending_statement = scope.pending_statement, None
            scope.components.append(statement)
        if scope.list_items:
            items, scope.list_items = scope.list_items, []
            self.add_component(List(source=self.source, items=items))
        self._flush_deferred()

    def add_component(self, component: Component) -> None:
        """Append `component` to the scope, with the pending keys, confidence and parent key.

        Call `flush_scope` before reading the component's content.
        """
        scope = self.scope
        component.keys += scope.pending_keys
        component.confidence = min(component.confidence, scope.confidence)
        if component.parent is None and scope.parent_key not in component.keys:
            component.parent = scope.parent_key
        scope.pending_keys, scope.error_count = [], 0
        scope.components.append(component)
        self._flush_deferred()

    def add_floating(self, *components: Component) -> None:
        """Add floats or footnotes after the open paragraph, list or statement, so they never split it."""
        scope = self.scope
        scope.deferred += components
        if not (scope.is_inline or scope.text or scope.list_depth >= 0 or scope.pending_statement is not None):
            self._flush_deferred()

    def add_footnote(self, note: Component, content: Element, *, insert_marker: bool = True) -> None:
        """Fill `note` with the text of `content` and defer it until the current text ends.

        If `insert_marker` is true, also insert a footnote marker at the current position. An empty note is dropped.
        """
        with self.open_scope(inline=True) as inner_scope:
            self.visit_children(content)
        note.assign_text(inner_scope.text.build())
        note.confidence = inner_scope.confidence
        note.keys += [*inner_scope.pending_keys, self.generate_key()]
        if note.text:
            if insert_marker:
                self.scope.text.add_footnote_marker(note.keys[-1])
            self.scope.deferred.append(note)
        self.scope.deferred += inner_scope.deferred

    @contextmanager
    def open_list_item(self, marker: str | None) -> Iterator[None]:
        """Emit the text written inside the `with` block as a list item with `marker` (default: a bullet)."""
        scope = self.scope
        self.end_paragraph()
        if scope.is_inline:
            self.write_text(f"{marker or ''} ")
        self._flush_list_marker()
        scope.list_depth += 1
        scope.pending_marker = None if scope.is_inline else marker or "•"
        yield
        self.end_paragraph()
        scope.pending_marker = None
        scope.list_depth -= 1

    @contextmanager
    def open_list(self) -> Iterator[None]:
        """Delimit a list: flush the scope before and after the `with` block, unless the list is nested."""
        is_outermost = self.scope.list_depth < 0
        if is_outermost:
            self.flush_scope()
        yield
        if is_outermost:
            self.flush_scope()

    @contextmanager
    def open_statement(self, statement: Theorem | Proof) -> Iterator[None]:
        """Emit the content of the `with` block as the theorem or proof `statement`.

        The first paragraph becomes its text, and the later components become its children.
        """
        scope = self.scope
        if scope.is_inline:
            self.write_text(f" {statement.label or ''} ")
            scope.text.add_rich_text(statement.title or RichText())
            self.write_text(" ")
            yield
            return
        statement.keys.append(self.generate_key())
        statement.parent, depth = scope.parent_key, scope.list_depth
        scope.pending_statement, scope.parent_key, scope.list_depth = statement, statement.keys[-1], -1
        yield
        self.flush_scope()
        scope.parent_key, scope.list_depth = statement.parent, depth

    def _flush_list_marker(self) -> None:
        """Emit the pending list marker as an item without text.

        An item that starts with a display formula or a nested list must keep its marker.
        """
        scope = self.scope
        if scope.pending_marker is not None:
            scope.list_items.append(ListItem(marker=scope.pending_marker, depth=scope.list_depth))
            scope.pending_marker = None

    def _flush_deferred(self) -> None:
        """Move the deferred floats and footnotes to the scope's components."""
        self.scope.components += self.scope.deferred
        self.scope.deferred = []
