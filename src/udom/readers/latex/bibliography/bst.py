"""Execution of a paper's .bst program, which gives the same bibliography as BibTeX. The program is untrusted."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from pybtex import errors
from pybtex.bibtex.bst import parse_string
from pybtex.bibtex.builtins import Builtin, builtins
from pybtex.bibtex.interpreter import Interpreter
from pybtex.database import BibliographyData
from pybtex.database import Entry as PybtexEntry

from udom.readers.latex.bibliography.database import BibDatabase
from udom.readers.latex.bibliography.entries import BibEntry, Bibliography, ReferenceFields

_MAX_WORK = 3_000_000  # steps and characters scanned; 100 entries in a complex style use a fifth of this
_MAX_STRING_LENGTH = 100_000
_COPIED_CHARACTERS_PER_STEP = 200  # copying is cheaper than scanning
_SCANNING_BUILTINS = ("change.case$", "purify$", "text.length$", "width$", "write$")
_LOGGING_BUILTINS = ("top$", "warning$")


class _WorkLimitError(Exception):
    pass


class _SymbolTable(dict[str, Any]):
    """The program's case-insensitive symbol table. Each lookup counts as one step of work."""

    work = 0

    def __getitem__(self, name: str) -> Any:
        self.work += 1
        if self.work > _MAX_WORK:
            raise _WorkLimitError
        return super().__getitem__(name.lower())

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name.lower(), value)


class _BstInterpreter(Interpreter):  # type: ignore[misc]
    """pybtex's interpreter with a work limit, reading entries from `BibDatabase` and logging nothing."""

    def __init__(self, bib_texts: Sequence[str]) -> None:
        super().__init__(None, None)
        self.bib_texts = bib_texts
        self.entries: list[BibEntry] = []
        self.warnings: list[str] = []
        self.vars: _SymbolTable = _SymbolTable(self.vars.items())
        self.vars |= {name: Builtin(_add_work_metering(builtins[name].f, 1)) for name in _SCANNING_BUILTINS}
        self.vars |= {name: Builtin(_BstInterpreter.pop) for name in _LOGGING_BUILTINS}
        self.vars["text.prefix$"] = Builtin(_add_work_metering(builtins["text.prefix$"].f, 2))
        self.vars["add.period$"] = Builtin(_BstInterpreter.add_period)
        self.vars["substring$"] = Builtin(_BstInterpreter.extract_substring)
        self.vars["stack$"] = Builtin(lambda interpreter: interpreter.stack.clear())

    def push(self, value: Any) -> None:
        self.vars.work += 1
        if isinstance(value, str):
            self.vars.work += len(value) // _COPIED_CHARACTERS_PER_STEP
        if self.vars.work > _MAX_WORK or (isinstance(value, str) and len(value) > _MAX_STRING_LENGTH):
            raise _WorkLimitError
        self.stack.append(value)

    # pybtex's versions of these two differ from BibTeX for a string of only braces and for an out-of-range substring.
    def add_period(self) -> None:
        text = self.pop()
        self.push(text if not text or text.rstrip("}").endswith((".", "?", "!")) else f"{text}.")

    def extract_substring(self) -> None:
        length, start, text = max(self.pop(), 0), self.pop(), self.pop()
        end = max(len(text) + start + 1, 0) if start < 0 else start - 1 + length
        self.push(text[max(end - length, 0) : end] if start else "")

    def newline(self) -> None:
        self.output_lines += [*self.output_buffer, "\n"]
        self.output_buffer.clear()

    def command_read(self) -> None:
        database = BibDatabase(self.bib_texts, {name.lower(): value for name, value in self.macros.items()})
        self.entries, self.warnings = database.get_cited_entries(self.citations), database.warnings
        self.citations: list[str] = [entry.key for entry in self.entries]
        by_key = {entry.key: PybtexEntry(entry.type, entry.fields) for entry in self.entries}
        self.bib_data = BibliographyData(by_key, [database.preamble])


def _add_work_metering(
    operation: Callable[[_BstInterpreter], None], stack_depth: int
) -> Callable[[_BstInterpreter], None]:
    """Wrap `operation` so that the length of its operand at `stack_depth` counts as work."""

    def run_operation(interpreter: _BstInterpreter) -> None:
        interpreter.vars.work += len(interpreter.stack[-stack_depth])
        operation(interpreter)

    return run_operation


def run_bst_program(program: str, bib_texts: Sequence[str], keys: Sequence[str]) -> Bibliography | None:
    """Run the .bst `program`. Return None if it fails, exceeds the work limit or omits an entry."""
    interpreter = _BstInterpreter(bib_texts)
    # A faulty program can make the interpreter raise anything.
    with suppress(Exception), errors.capture():
        tex = interpreter.run(parse_string(program), list(keys), [], 0)
        if tex.count("\\bibitem") + tex.count("\\harvarditem") >= len(interpreter.entries) > 0:
            fields = {entry.key: ReferenceFields.from_entry(entry) for entry in interpreter.entries}
            return Bibliography(tex, fields, warnings=interpreter.warnings)
    return None
