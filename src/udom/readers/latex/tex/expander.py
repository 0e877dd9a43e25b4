"""Groups, definitions and macro expansion, with limits on recursion and work."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from udom.readers.latex.tex.lexer import Catcodes, compile_token_pattern
from udom.readers.latex.tex.meanings import Alias, Macro, Meaning, Primitive
from udom.readers.latex.tex.stream import TokenStream
from udom.readers.latex.tex.tokens import Token, Tokens, to_string

MAX_RECURSIVE_CALLS = 3000  # calls of one macro that consume no input; real loops need a few hundred
MAX_RECURSION_TOKENS = 300_000  # tokens that such calls may produce
_SAVED_ENTRIES_PER_WORK_UNIT = 10  # a global assignment scans the saved values of every open group
WORK_LIMIT_MESSAGE = "The work limit was reached; later macros were left out."
_ABSENT: Any = object()


@dataclass(slots=True)
class GroupFrame:
    """An open TeX group. `name` is "{" for braces, "" for other anonymous groups, or an environment name."""

    name: str
    is_brace_protected: bool = False  # a closing brace cannot end it
    is_barrier: bool = False  # only the code that opened it can end it
    is_closed: bool = False
    saved_values: list[tuple[dict[str, Any], str, Any]] = field(default_factory=list)
    aftergroup_tokens: Tokens = field(default_factory=list)
    on_close: Callable[[], None] | None = None


@dataclass(slots=True)
class _RecursionTracker:
    """The state of consecutive calls of one macro between which no input was consumed."""

    input_version: int
    pending_count: int
    initial_work: int
    call_count: int = 0
    undo_output: Callable[[], None] | None = None


class Expander(TokenStream, ABC):
    """A token stream that expands macros and scopes definitions to groups."""

    def __init__(self, meanings: dict[Token, Meaning]) -> None:
        super().__init__()
        self.meanings = meanings
        self.numeric_registers: dict[str, int] = {}
        self.token_registers: dict[str, Tokens] = {}
        self.frames = [GroupFrame("", is_barrier=True)]
        self.is_global = False
        self.last_call: tuple[Token, Macro] = "", Macro([])
        self._recursion_trackers: dict[Macro, _RecursionTracker] = {}
        self._disabled_macros: set[Macro] = set()

    def begin_group(self, name: str = "", *, is_brace_protected: bool = False, is_barrier: bool = False) -> GroupFrame:
        self.frames.append(frame := GroupFrame(name, is_brace_protected, is_barrier))
        return frame

    def end_group(self, frame: GroupFrame) -> None:
        """End `frame` and any groups still open inside it, restoring the values that they saved."""
        while not frame.is_closed:
            top = self.frames.pop()
            top.is_closed = True
            for table, key, value in reversed(top.saved_values):
                if value is _ABSENT:
                    table.pop(key, None)
                else:
                    table[key] = value
            if top.aftergroup_tokens:
                self.push_tokens(top.aftergroup_tokens)
            if top.on_close:
                top.on_close()

    def find_group(self, name: str, *, cross_protected: bool = True) -> GroupFrame | None:
        """Return the innermost open group called `name`, or None.

        The search stops at a barrier, and at a brace-protected group unless `cross_protected` is set.
        """
        for frame in reversed(self.frames):
            self.work += 1
            if frame.is_barrier:
                break
            if frame.name == name:
                return frame
            if frame.is_brace_protected and not cross_protected:
                break
        return None

    def store_value(self, table: dict[str, Any], key: str, value: Any) -> None:
        r"""Set `table[key]` until the current group ends, or permanently after `\global`."""
        if self.is_global:
            self.is_global = False
            for frame in self.frames:
                self.work += len(frame.saved_values) // _SAVED_ENTRIES_PER_WORK_UNIT
                frame.saved_values = [entry for entry in frame.saved_values if entry[1] != key]
        elif len(self.frames) > 1:
            self.frames[-1].saved_values.append((table, key, table.get(key, _ABSENT)))
        if value is None and table is self.meanings:
            table.pop(key, None)
        else:
            table[key] = value

    def set_meaning(self, name: Token, meaning: Meaning | None, *, globally: bool = False) -> None:
        """Set the meaning of the command `name`, bypassing the redefinition policy. None undefines it."""
        self.is_global |= globally
        self.store_value(self.meanings, name, meaning)

    def set_local(self, attribute: str, value: object) -> None:
        """Set the instance attribute named `attribute` to `value` until the current group ends."""
        self.frames[-1].saved_values.append((self.__dict__, attribute, self.__dict__[attribute]))
        self.__dict__[attribute] = value

    def set_catcodes(self, catcodes: Catcodes) -> None:
        self.set_local("catcodes", catcodes)
        self.set_local("syntax", compile_token_pattern(catcodes))

    @abstractmethod
    def create_output_checkpoint(self) -> Callable[[], None]:
        """Return a function that discards the output produced after this call."""

    def call_macro(self, name: Token, macro: Macro) -> None:
        """Read the arguments of `macro` and push its replacement text onto the input."""
        if macro.argument_reader is None:
            arguments = [self.read_argument() for _ in range(macro.arity)]
        elif (parsed_arguments := macro.argument_reader(self)) is None:
            self.report_diagnostic("malformed", f"The use of {name} does not match its definition.")
            return
        else:
            arguments = parsed_arguments
        if self._should_skip_call(name, macro):
            return
        self.last_call = name, macro
        pending = self.pending
        initial_count = len(pending)
        for item in macro.template or macro.compile_template():
            if type(item) is int:
                pending.extend(reversed(arguments[item]))
            else:
                pending.append(item)  # type: ignore[arg-type]
        self.work += len(pending) - initial_count + 1

    def _should_skip_call(self, name: Token, macro: Macro) -> bool:
        """Record a call of `macro`, and return whether it exceeds the work or recursion limit.

        A macro that recurses without consuming input is disabled, and its output is discarded.
        """
        if self.work > self.work_limit:
            self.report_diagnostic("work_limit", WORK_LIMIT_MESSAGE)
            return True
        if macro in self._disabled_macros:
            return True
        tracker, pending_count = self._recursion_trackers.get(macro), len(self.pending)
        if tracker is None or tracker.input_version != self.input_version or pending_count < tracker.pending_count:
            self._recursion_trackers[macro] = _RecursionTracker(self.input_version, pending_count, self.work)
            return False
        tracker.call_count += 1
        if tracker.call_count == 1:
            tracker.undo_output = self.create_output_checkpoint()
        if tracker.call_count < MAX_RECURSIVE_CALLS and self.work - tracker.initial_work < MAX_RECURSION_TOKENS:
            return False
        self.disable_macro(name, macro)
        del self.pending[tracker.pending_count :]
        if tracker.undo_output:
            tracker.undo_output()
        return True

    def disable_macro(self, name: Token, macro: Macro) -> None:
        """Report `macro` as infinitely recursive, and ignore its later calls."""
        self.report_diagnostic("work_limit", f"{name} expands without end and was left out.")
        self._disabled_macros.add(macro)

    def expand_token(self, token: Token) -> bool:
        """Expand `token`, which was just read, by one step. Return whether it was expandable."""
        meaning = self.meanings.get(token)
        if type(meaning) is Macro:
            self.call_macro(token, meaning)
        elif type(meaning) is Primitive and meaning.is_expandable:
            meaning.run(self)
        else:
            return False
        return True

    def read_expanded_token(self) -> Token:
        """Expand the input until an unexpandable token is next, and return that token."""
        while self.expand_token(token := self.read_token()):
            pass
        return token

    def expand_fully(self, tokens: Sequence[Token]) -> Tokens:
        r"""Return `tokens` fully expanded, as `\edef` expands them."""
        if not any(token[0] == "\\" for token in tokens):
            return list(tokens)
        result: Tokens = []
        with self.isolate_input(tokens):
            while token := self.read_token():
                meaning = self.meanings.get(token)
                if type(meaning) is Primitive and meaning.name in ("\\noexpand", "\\protect"):
                    result += filter(None, [self.read_token()])
                elif type(meaning) is Primitive and meaning.name == "\\unexpanded":
                    self.unread_token(self.read_expanded_token())
                    result += self.read_argument()
                elif type(meaning) is Primitive and meaning.name == "\\the":
                    result += self.read_the_value()
                elif (type(meaning) is Macro and meaning.protected) or not self.expand_token(token):
                    result.append(token)
        return result

    @abstractmethod
    def read_the_value(self) -> Tokens:
        r"""Read the next quantity and return its value as tokens, as `\the` does."""

    def expand_to_string(self, tokens: Sequence[Token]) -> str:
        """Expand `tokens` and return them as a string for use as a name, key or path."""
        return to_string(self.resolve_token(token) for token in self.expand_fully(tokens) if token != "\\relax")

    def read_name(self) -> str:
        """Read a mandatory argument and return it as an expanded string."""
        return self.expand_to_string(self.read_argument())

    def resolve_token(self, token: Token) -> Token:
        r"""Return the primitive name or the character that `token` stands for after any `\let`."""
        meaning = self.meanings.get(token)
        return meaning.name if type(meaning) is Primitive else meaning.token if type(meaning) is Alias else token
