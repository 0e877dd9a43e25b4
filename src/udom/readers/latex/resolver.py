"""Conversion of encoded text to plain text with spans, once all labels and citations are known."""

import re

from udom.math import is_renderable, is_supported_command, normalize_formula
from udom.model import RichText, TextBuilder
from udom.readers.latex import encoded
from udom.readers.latex.encoded import FootnoteMarker, Formula, InlineSpan, TextInMath
from udom.readers.latex.interpreter import HARD_LIMIT_FACTOR, Interpreter
from udom.readers.latex.tex.expander import WORK_LIMIT_MESSAGE
from udom.readers.latex.tex.tokens import UNESCAPE_SPECIALS

MAX_INLINE_DEPTH = 8  # a title may refer to itself
_COMMAND = re.compile(r"\\[a-zA-Z]+|\\.")
_TEXT_ESCAPES = str.maketrans(
    {c: "\\" + c for c in "%&#_{}$"} | {"\\": "\\textbackslash ", "~": "\\textasciitilde ", "^": "\\textasciicircum "}
)


class TextResolver:
    """A converter from encoded text to `RichText` that counts the unparsed constructs it encounters."""

    def __init__(self, tex: Interpreter, footnote_keys: set[str]) -> None:
        self.tex = tex
        self.error_count = 0  # number of constructs that could not be parsed
        self._footnote_keys = footnote_keys
        self._deferred_text_cache: dict[int, str] = {}

    def to_rich_text(self, text: str, depth: int = 0) -> RichText:
        builder = TextBuilder()
        self._append_text(builder, text, depth)
        return builder.build()

    def to_plain_text(self, text: str) -> str:
        return self.to_rich_text(text).text

    def _append_text(self, builder: TextBuilder, text: str, depth: int) -> None:
        self.error_count += text.count(encoded.UNPARSED_MARKER)
        open_spans: dict[int, tuple[int, int]] = {}
        styles = [0]

        def update_spans() -> None:
            """Open and close spans to match the current style, so that adjacent text of one style forms one span."""
            style = styles[-1]
            if style or open_spans:
                for bit in [bit for bit in reversed(open_spans) if not style & bit]:
                    builder.close_span(open_spans.pop(bit), encoded.SPAN_TYPES[bit])
                open_spans.update(
                    {bit: builder.get_position() for bit in encoded.SPAN_TYPES if style & bit and bit not in open_spans}
                )

        def add_text(part: str) -> None:
            if part.strip(" \n\t\x06\u2003"):
                update_spans()
            builder.add_text(part.translate(UNESCAPE_SPECIALS) if not part.isprintable() else part)

        offset = 0
        for code in encoded.CONTROL_CODE.finditer(text):
            if code.start() > offset:
                add_text(text[offset : code.start()])
            offset = code.end()
            if code[1]:
                update_spans()
                self._append_inline(builder, int(code[1]), depth)
            elif code[2]:
                styles.append(styles[-1] | encoded.decode_style(code[2]))
            elif len(styles) > 1:
                styles.pop()
        add_text(text[offset:])
        styles.append(0)
        update_spans()

    def _append_inline(self, builder: TextBuilder, index: int, depth: int) -> None:
        inline = self.tex.state.inlines[index]
        self.tex.work += 1
        if depth > MAX_INLINE_DEPTH or (depth and self.tex.work > HARD_LIMIT_FACTOR * self.tex.work_limit):
            if depth > MAX_INLINE_DEPTH:
                self.tex.report_diagnostic(
                    "malformed", f"Links, references or formulas nested over {MAX_INLINE_DEPTH} deep were left out."
                )
            else:
                self.tex.report_diagnostic("work_limit", WORK_LIMIT_MESSAGE)
            return
        if isinstance(inline, Formula):
            builder.add_math(self.validate_formula(normalize_formula(self.resolve_formula(inline.latex, depth))))
        elif isinstance(inline, FootnoteMarker):
            if inline.key in self._footnote_keys:
                builder.add_footnote_marker(inline.key)
        elif isinstance(inline, InlineSpan):
            with builder.open_span(inline.type, inline.targets, inline.url):
                self._append_text(builder, inline.text, depth + 1)
        elif isinstance(inline, TextInMath):
            self._append_text(builder, inline.text, depth + 1)
        else:
            if index not in self._deferred_text_cache:
                self._deferred_text_cache[index] = inline()
            self._append_text(builder, self._deferred_text_cache[index], depth + 1)

    def resolve_formula(self, latex: str, depth: int = 0) -> str:
        """Return `latex` with its placeholders, such as cross-references, replaced by their text."""
        if latex.isprintable():
            return latex
        self.error_count += latex.count(encoded.UNPARSED_MARKER)
        return encoded.CONTROL_CODE.sub(
            lambda code: self._render_inline_in_math(int(code[1]), depth) if code[1] else "", latex
        ).replace(encoded.UNPARSED_MARKER, "")

    def _render_inline_in_math(self, index: int, depth: int) -> str:
        """Return the inline object at `index` as LaTeX for insertion into a formula."""
        inline = self.tex.state.inlines[index]
        in_math = not isinstance(inline, TextInMath) or inline.in_math
        rich_text = self.to_rich_text(encoded.format_placeholder(index), depth + 1)
        parts, offset = [], 0
        for start, end in [
            *((span.start, span.end) for span in rich_text.spans if span.type == "math"),
            (len(rich_text.text),) * 2,
        ]:
            if words := rich_text.text[offset:start].translate(_TEXT_ESCAPES):
                parts.append(f"\\text{{{words}}}" if in_math and not words.isdecimal() else words)
            if end > start:
                parts.append(f"{{{rich_text.text[start + 1 : end - 1]}}}" if in_math else rich_text.text[start:end])
            offset = end
        return "".join(parts)

    def validate_formula(self, latex: str) -> str:
        """Return `latex` unchanged; if it does not render, count an error and report its unknown commands."""
        if not is_renderable(latex):
            self.error_count += 1
            for name in sorted(set(_COMMAND.findall(latex))):
                if len(name) > 2 and not is_supported_command(name):
                    self.tex.report_diagnostic("unknown_command", f"Unknown command {name}.")
        return latex
