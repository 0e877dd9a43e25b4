"""Rendering of `document.md`: for prompts and dollar-math renderers by default, or for GitHub."""

import re
from collections.abc import Iterable, Iterator
from typing import assert_never, get_args

from udom.model import (
    Abstract,
    Algorithm,
    Code,
    Component,
    Document,
    Equation,
    Figure,
    Float,
    Footnote,
    Heading,
    List,
    Paragraph,
    Proof,
    Reference,
    RichText,
    Table,
    Theorem,
    parse_inline_math,
)
from udom.writers import escaping, github
from udom.writers.inline import Flavor, InlineWriter, format_footnote_label
from udom.writers.tables import render_grid

_MAX_HEADING_LEVEL = 6
_BULLETS = set("•◦▪▸▶∙·‣⁃–—-*∗●○■□")
_DESCRIPTION_TERM = re.compile(r"^(?![ivxIVX]+\W*$)[^\W\d]{3}")  # a description list's term, not a number or a letter
_TYPES_STARTING_WITH_TEXT = (Abstract, Paragraph, Theorem, Proof, Reference)


def to_markdown(document: Document, flavor: Flavor = "default") -> str:
    """Return `document` as Markdown. The `flavor` "github" writes formulas in GitHub's code-based math syntax."""
    if flavor not in get_args(Flavor):
        raise ValueError(f"flavor must be one of {', '.join(get_args(Flavor))}, not {flavor!r}")
    return _MarkdownWriter(document, flavor).render_document()


class _MarkdownWriter:
    def __init__(self, document: Document, flavor: Flavor) -> None:
        self.document = document
        self.inline = InlineWriter({component.id: component for component in document.components}, flavor)

    def render_document(self) -> str:
        components = self.document.components
        # Footnotes are rendered last, because their form depends on whether another component references them.
        blocks_by_id = {
            id(item): self.render_component(item)
            for item in sorted(components, key=lambda item: isinstance(item, Footnote))
        }
        output = list(self.iter_front_matter_blocks())
        first_abstract = next((component for component in components if isinstance(component, Abstract)), None)
        for component in components:
            component_blocks = [block for block in blocks_by_id[id(component)] if block]
            if component is first_abstract:
                output.append(f"## {self.format_string(component.label or 'Abstract')}")
            if component.id in self.inline.linked_ids:
                anchor = f'<a id="{component.id}"></a>'
                component_blocks[:1] = (
                    [anchor + component_blocks[0]]
                    if component_blocks and isinstance(component, _TYPES_STARTING_WITH_TEXT)
                    else [anchor, *component_blocks[:1]]
                )
            output += component_blocks
        return "\n\n".join(output) + "\n"

    def iter_front_matter_blocks(self) -> Iterator[str]:
        authors = self.document.authors
        yield f"# {self.inline.render_text(parse_inline_math(self.document.title or self.document.id))}"
        if any(diagnostic.code == "withdrawn" for diagnostic in self.document.diagnostics):
            yield "> **Withdrawn.** A later version on arXiv withdraws this paper."
        elif self.document.retracted:
            yield "> **Retracted.** This article has been retracted."
        affiliations = list(dict.fromkeys(affiliation for author in authors for affiliation in author.affiliations))

        def format_markers(author_affiliations: Iterable[str]) -> str:
            numbers = ",".join(str(affiliations.index(affiliation) + 1) for affiliation in author_affiliations)
            return f"<sup>{numbers}</sup>" if numbers and len(affiliations) > 1 else ""

        if authors:
            yield escaping.escape_block_start(
                ", ".join(self.format_string(author.name) + format_markers(author.affiliations) for author in authors)
            )
        for affiliation in affiliations:
            yield escaping.escape_block_start(
                f"{format_markers([affiliation])} {self.format_string(affiliation)}".lstrip()
            )
        if self.document.license:
            yield f"Licence: {self.format_string(self.document.license)}"
        if sub_article_titles := [
            self.format_string(sub_article.title or sub_article.type) for sub_article in self.document.sub_articles
        ]:
            yield f"Published with it, in document.json: {'; '.join(sub_article_titles)}."

    def render_component(self, component: Component) -> list[str]:
        """Return the Markdown blocks of `component`."""
        match component:
            case Heading():
                hashes = "#" * min(component.level + 1, _MAX_HEADING_LEVEL)
                title = _join_nonempty(
                    self.format_string(component.label or component.number or ""), self.inline.render_text(component)
                )
                return [f"{hashes} {re.sub('#$', '&#35;', title)}"]
            case Abstract() | Paragraph():
                return [self.render_paragraph(component)]
            case Equation() if self.inline.flavor == "github":
                return [github.format_display_formula(component.latex + _format_equation_tag(component))]
            case Equation():
                return [f"$$\n{escaping.escape_formula(component.latex + _format_equation_tag(component))}\n$$"]
            case Theorem():
                title = f" ({self.inline.render_text(component.title)})" if component.title else ""
                label = self.format_string(component.label or "Theorem")
                return [
                    _join_nonempty(
                        f"**{label}**{title}." if title else f"**{label}.**", self.inline.render_text(component)
                    )
                ]
            case Proof():
                title = self.inline.render_text(_remove_emphasis(component.title)) if component.title else ""
                return [
                    _join_nonempty(
                        f"*{title.rstrip('.: ') or self.format_string(component.label or 'Proof')}.*",
                        self.inline.render_text(component),
                    )
                ]
            case List():
                return [self.render_list((item.depth, item.marker, item) for item in component.items)]
            case Table():
                parts = [
                    (self.render_paragraph(grid.caption), render_grid(grid, self.inline)) for grid in component.grids
                ]
                notes = map(self.render_paragraph, component.notes)
                return [self.render_caption(component), *(block for part in parts for block in part), *notes]
            case Figure():
                return [*self.iter_image_blocks(component), self.render_caption(component)]
            case Algorithm():
                steps = ((step.depth, f"{step.number}:" if step.number else "-", step) for step in component.steps)
                return [self.render_caption(component), self.render_list(steps)]
            case Code():
                fence = escaping.make_code_fence(component.code, 3)
                language = re.sub(r"[^\w+#-]", "", component.language or "").lower().replace("math", "")
                return [self.render_caption(component), f"{fence}{language}\n{component.code}\n{fence}"]
            case Footnote():
                if component.id in self.inline.referenced_footnote_ids:
                    return [f"{format_footnote_label(component.id)}: {self.render_paragraph(component)}"]
                # GitHub hides an unreferenced footnote, so it is rendered as a paragraph.
                marker = f"<sup>{self.format_string(component.number)}</sup>" if component.number else ""
                return [_join_nonempty(marker, self.render_paragraph(component))]
            case Reference():
                label = component.label or (f"[{component.number}]" if component.number else "")
                return [
                    escaping.escape_block_start(
                        _join_nonempty(self.format_string(label), self.inline.render_text(component))
                    )
                ]
            case _:
                assert_never(component)

    def format_string(self, text: str) -> str:
        """Format a name, label or marker, which has no spans but can contain a formula."""
        return self.inline.render_text(parse_inline_math(text))

    def render_paragraph(self, rich_text: RichText | None) -> str:
        return escaping.escape_block_start(self.inline.render_text(rich_text)) if rich_text else ""

    def render_caption(self, component: Float) -> str:
        label, caption = self.format_string(component.label or ""), self.inline.render_text(component.caption)
        return escaping.escape_block_start(f"{label}: {caption}" if label and caption else label or caption)

    def iter_image_blocks(self, figure: Figure) -> Iterator[str]:
        alt_text = re.sub(r"[^\w. ]", "", figure.label or "Figure")
        subfigure_images = {image for subfigure in figure.subfigures for image in subfigure.images}
        yield " ".join(f"![{alt_text}]({image})" for image in figure.images if image not in subfigure_images)
        for subfigure in figure.subfigures:
            yield " ".join(f"![{alt_text}]({image})" for image in subfigure.images)
            if subfigure.caption.text:
                yield escaping.escape_block_start(
                    _join_nonempty(
                        self.format_string(subfigure.label or ""), self.inline.render_text(subfigure.caption)
                    )
                )

    def render_list(self, items: Iterable[tuple[int, str | None, RichText]]) -> str:
        """Render `items`, each a depth, a marker and a text, as a nested Markdown list.

        A marker that Markdown does not support, such as "(a)", follows a bullet.
        """
        lines = []
        open_items: list[tuple[int, int]] = []  # the depth of each open item, and the column of its text
        for depth, marker, rich_text in items:
            open_items = [item for item in open_items if item[0] < depth + (marker is None)]
            indent = " " * open_items[-1][1] if open_items else ""
            if marker is None:
                lines += ["", indent + self.render_paragraph(rich_text)]
                continue
            native_marker = re.fullmatch(r"\d{1,9}[.)]", marker)
            bullet = marker if native_marker else "-"
            marker_text = "" if native_marker or marker in _BULLETS else self.format_string(marker)
            if _DESCRIPTION_TERM.search(marker) and (bold_text := f"**{marker_text}**").count("*") == 4:
                marker_text = bold_text
            item_text = _join_nonempty(marker_text, self.inline.render_text(rich_text))
            lines.append(f"{indent}{bullet} {escaping.escape_block_start(item_text)}".rstrip())
            open_items.append((depth, len(indent) + len(bullet) + 1))
        return "\n".join(lines).lstrip("\n")


def _format_equation_tag(equation: Equation) -> str:
    if not equation.number:
        return ""
    rich_text = parse_inline_math(equation.number)
    parts, offset = [], 0
    for span in rich_text.spans:
        parts += [
            _escape_tex_text(rich_text.text[offset : span.start]),
            rf"\({rich_text.text[span.start + 1 : span.end - 1]}\)",
        ]
        offset = span.end
    return rf"\tag{{{''.join(parts)}{_escape_tex_text(rich_text.text[offset:])}}}"


def _escape_tex_text(text: str) -> str:
    return re.sub(r"[#$%&_{}]", r"\\\g<0>", re.sub(r"[\\^~]", "", text))


def _remove_emphasis(rich_text: RichText) -> RichText:
    return RichText(
        text=rich_text.text, spans=[span for span in rich_text.spans if span.type not in ("emphasis", "strong")]
    )


def _join_nonempty(*parts: str) -> str:
    return " ".join(filter(None, parts))
