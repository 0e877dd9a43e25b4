"""The interpreter's main loop, which executes tokens and collects their output."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from udom.model import Code, List, Paragraph, Table
from udom.readers.latex import encoded
from udom.readers.latex.blocks import (
    Block,
    DisplayMath,
    IndentChange,
    ItemStart,
    LabelTarget,
    OutputBuffer,
    create_paragraph,
    is_floating,
)
from udom.readers.latex.encoded import Formula, Inline
from udom.readers.latex.parser_state import CodeOrigin, ParserState
from udom.readers.latex.tabular_state import TabularState
from udom.readers.latex.tex.expander import GroupFrame
from udom.readers.latex.tex.lexer import INTERNAL_CATCODES, Lexer, tokenize
from udom.readers.latex.tex.meanings import Alias, Macro, Meaning, Primitive, Register
from udom.readers.latex.tex.quantities import QuantityScanner
from udom.readers.latex.tex.tokens import Token, Tokens

type NamedHandler = Callable[[Interpreter, str], None]

MAX_NESTING_DEPTH = 60  # nested constructs; real papers reach about ten
HARD_LIMIT_FACTOR = 3  # times the work limit; macros stop at the limit, nested constructs at this multiple
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "`": "‘", "'": "’", "!`": "¡", "?`": "¿"}
_LIGATURE = re.compile("---?|``?|''?|[!?]`(?!`)")


@dataclass(frozen=True)
class Environment:
    """A built-in environment. A paper may wrap a structural one but not replace it."""

    name: str
    handler: NamedHandler
    is_structural: bool


class Interpreter(QuantityScanner):
    """A TeX interpreter that outputs blocks.

    The attributes from `style` on are set by name with `set_local`, and so are scoped to TeX groups.
    """

    def __init__(
        self,
        state: ParserState,
        meanings: dict[Token, Meaning],
        environments: dict[str, Environment],
        on_unknown: Callable[[Interpreter, Token], None],
    ) -> None:
        super().__init__(meanings)
        self.state = state
        self.environments = environments
        self.builtin_commands = set(meanings)
        self.output = OutputBuffer()
        self.formula_tokens: list[str] | None = None  # the tokens of the current formula
        self.in_math = False
        self.inside_formula = False  # the current command's output is inserted into a formula
        self.callers: list[tuple[Token, Macro]] = []  # the last macro called before each open construct
        self.is_finished = False
        self._on_unknown = on_unknown
        self.style = 0
        self.origin: CodeOrigin = "document"
        self.anchor = LabelTarget()
        self.float_kind = ""
        self.in_panel = False
        self.note_counter = "footnote"
        self.lists: tuple[str, ...] = ()
        self.on_item: Callable[[Interpreter], None] | None = None
        self.alignment: TabularState | None = None
        self.count_lines: Callable[[], int] | None = None

    def execute_group(self, frame: GroupFrame) -> None:
        """Execute tokens until `frame` is closed or the input ends."""
        meanings = self.meanings
        while not frame.is_closed and not self.is_finished and (token := self.read_token()):
            meaning = meanings.get(token)
            try:
                if meaning is None:
                    self._execute_undefined(token)
                elif type(meaning) is Primitive:
                    meaning.run(self)
                elif type(meaning) is Macro:
                    self.call_macro(token, meaning)
                elif type(meaning) is Register:
                    self.assign_register(meaning)
                elif type(meaning) is Alias:
                    self._execute_undefined(meaning.token)
            except (RecursionError, ArithmeticError, LookupError, ValueError, TypeError) as error:
                cause = "it is nested too deeply" if isinstance(error, RecursionError) else type(error).__name__
                self.report_diagnostic("malformed", f"{token} could not be read ({cause}).")
                self.output.text_parts.append(encoded.UNPARSED_MARKER)

    def _execute_undefined(self, token: Token) -> None:
        """Output a text token, or pass an undefined command to the `on_unknown` callback."""
        if token[0] == "\\":
            self._on_unknown(self, token)
        elif token[0] != "#":
            if not self.style & encoded.MONO and ("'" in token or "--" in token or "`" in token):
                token = _LIGATURE.sub(lambda match: _LIGATURES[match[0]], token)
            self.write_text(token)

    def write_text(self, text: str) -> None:
        """Append `text` to the current paragraph in the current style."""
        style = self.style
        if style and text != " ":
            text = text.upper() if style & encoded.UPPERCASE else text.lower() if style & encoded.LOWERCASE else text
            text = encoded.apply_style(text, style & ~(encoded.UPPERCASE | encoded.LOWERCASE))
        self.output.text_parts.append(text)

    def register_placeholder(self, inline: Inline) -> str:
        """Store `inline` for resolution after parsing, and return its placeholder."""
        self.state.inlines.append(inline)
        return encoded.format_placeholder(len(self.state.inlines) - 1)

    def write_inline(self, inline: Inline) -> None:
        """Append a placeholder for `inline` to the current paragraph."""
        self.write_text(self.register_placeholder(inline))

    def has_text(self) -> bool:
        """Return whether the current paragraph contains visible text."""
        return any(encoded.strip_markup(part) for part in self.output.text_parts)

    def strip_trailing_space(self) -> None:
        parts = self.output.text_parts
        while parts and not parts[-1].strip():
            parts.pop()
        if parts:
            parts[-1] = parts[-1].rstrip().replace(" \x05", "\x05")

    def flush_text(self) -> None:
        """Output the current text as a paragraph, as a display does. Floats and footnotes stay deferred."""
        buffer = self.output
        if buffer.text_parts:
            text = "".join(buffer.text_parts)
            buffer.text_parts.clear()
            if encoded.strip_markup(text):
                buffer.blocks.append(create_paragraph(text, buffer.pending_keys))
                buffer.pending_keys = []

    def end_paragraph(self) -> None:
        """Output the current paragraph, followed by its deferred floats and footnotes."""
        self.flush_text()
        buffer = self.output
        if buffer.deferred_blocks:
            buffer.blocks += buffer.deferred_blocks
            buffer.deferred_blocks = []

    def add_blocks(self, *blocks: Block) -> None:
        """Flush the current text, then output `blocks`."""
        self.flush_text()
        self.output.blocks += blocks

    def add_floating_blocks(self, *blocks: Block) -> None:
        """Output `blocks`, deferring them to the end of the current paragraph if there is one."""
        buffer = self.output
        (buffer.deferred_blocks if buffer.deferred_blocks or self.has_text() else buffer.blocks).extend(blocks)

    def create_output_checkpoint(self) -> Callable[[], None]:
        outputs: list[list[str] | list[Block]] = [
            self.output.text_parts,
            self.output.blocks,
            self.formula_tokens or self.output.pending_keys,
        ]
        sizes = list(map(len, outputs))
        frame_count = len(self.frames)

        def undo_output() -> None:
            for output, size in zip(outputs, sizes, strict=True):
                del output[size:]
            if len(self.frames) > frame_count and not any(frame.is_barrier for frame in self.frames[frame_count:]):
                self.end_group(self.frames[frame_count])

        return undo_output

    @contextmanager
    def redirect_output(self) -> Iterator[OutputBuffer]:
        """Collect output in a new buffer within the context.

        Labels that were not attached to a block pass to the outer buffer.
        """
        if len(self.callers) >= MAX_NESTING_DEPTH:
            (name, macro), _ = Counter(self.callers).most_common(1)[0]
            if name not in self.builtin_commands and name:
                self.disable_macro(name, macro)
        if len(self.callers) >= MAX_NESTING_DEPTH or (self.callers and self.work > HARD_LIMIT_FACTOR * self.work_limit):
            raise RecursionError
        outer = self.output, self.formula_tokens, self.in_math
        self.output, self.formula_tokens, self.in_math = (buffer := OutputBuffer()), None, False
        self.callers.append(self.last_call)
        try:
            yield buffer
            self.end_paragraph()
        finally:
            self.callers.pop()
            self.output, self.formula_tokens, self.in_math = outer
            self.output.pending_keys += buffer.pending_keys

    def read_body(self, frame: GroupFrame | None = None) -> list[Block]:
        """Execute `frame`, by default the innermost group, to its end and return its blocks."""
        frame = frame or self.frames[-1]
        with self.redirect_output() as buffer:
            self.execute_group(frame)
        self.end_group(frame)
        return buffer.blocks

    def render_blocks(self, content: Sequence[Token] | Lexer, **attributes: object) -> list[Block]:
        """Execute `content` in a new group with `attributes` set, and return the blocks that it outputs."""
        with self.isolate_input(content), self.redirect_output() as buffer:
            frame = self.begin_group(is_barrier=True)
            for attribute, value in attributes.items():
                self.set_local(attribute, value)
            try:
                self.execute_group(frame)
            finally:
                self.end_group(frame)
        return buffer.blocks

    def render_tokens(self, tokens: Sequence[Token], style: int = 0) -> str:
        """Execute `tokens` and return their output as encoded text."""
        if not tokens:
            return ""
        if len(tokens) == 1 and not style and tokens[0].isalnum():
            return tokens[0]
        return self.flatten_blocks(self.render_blocks(tokens, style=style, alignment=None))

    def render_source(self, tex_source: str) -> str:
        """Execute `tex_source` and return its output as encoded text."""
        return self.render_tokens(tokenize(tex_source))

    def render_command(self, name: Token) -> str:
        """Return the output of the command `name` without markup, or "" if it is undefined."""
        return encoded.strip_markup(self.render_tokens([name])) if name in self.meanings else ""

    def flatten_blocks(self, blocks: list[Block]) -> str:
        """Join `blocks` into one encoded text, for a context that cannot contain blocks.

        Floats and footnotes are moved to the current output buffer.
        """
        lines = []
        for block in blocks:
            if isinstance(block, Paragraph):
                lines.append(block.text)
            elif is_floating(block):
                self.output.deferred_blocks.append(block)
                continue
            else:
                lines.append(self._flatten_block(block))
            self.output.pending_keys += block.keys
        return "\n".join(lines)

    def _flatten_block(self, block: Block) -> str:
        if isinstance(block, DisplayMath):
            self.output.pending_keys += [key for row in block.rows for key in row.keys]
            return " ".join(self.register_placeholder(Formula(" ".join(row.cells))) for row in block.rows)
        if isinstance(block, List):
            return "\n".join(f"{item.marker or ''} {item.text}" for item in block.items)
        if isinstance(block, Table):
            return "\n".join("\t".join(cell.text for cell in row) for grid in block.grids for row in grid.get_rows())
        if isinstance(block, Code):
            return encoded.apply_style(block.code, encoded.MONO)
        if isinstance(block, ItemStart):
            return block.marker or ""
        return "" if isinstance(block, IndentChange) else str(getattr(block, "text", ""))

    def load_definitions(self, content: Lexer | Tokens, origin: CodeOrigin) -> None:
        """Execute `content` in the current group as code from `origin`, discarding its output."""
        outer = self.origin, self.catcodes, self.style, self.frames[-1].is_barrier
        frame = self.frames[-1]
        self.origin, frame.is_barrier = origin, True
        self.set_catcodes(INTERNAL_CATCODES)
        try:
            with self.isolate_input(content), self.redirect_output():
                self.execute_group(frame)
        finally:
            while not frame.is_closed and self.frames[-1] is not frame:
                self.frames.pop().is_closed = True  # a group left open keeps its definitions
            self.origin, catcodes, self.style, frame.is_barrier = outer
            self.set_catcodes(catcodes)
