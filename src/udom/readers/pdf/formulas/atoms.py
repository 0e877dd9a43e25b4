"""Conversion of a formula's glyphs to atoms, merging the symbols that TeX builds from several glyphs."""

import re
from dataclasses import dataclass
from typing import Literal

from udom.readers.pdf.formulas import symbols
from udom.readers.pdf.page.elements import TextRun
from udom.readers.pdf.page.encodings import ARROW_HOOK, BRACE_TIP, COMBINING_BY_ACCENT, MAPSTO_BAR, NEGATION

MATH_AXIS_HEIGHT_EM = 0.25  # The height of fraction bars above the baseline.
_MAX_VARIABLE_PRODUCT_LENGTH = 3  # More italic letters in a row are a word.
_MIN_BIG_GLYPH_HEIGHT_EM = 1.1  # A text-size delimiter is about 1 em tall.
_MIN_WIDE_ACCENT_WIDTH_EM = 0.55  # An accent for one letter is narrower.
# The pieces of a tall delimiter are aligned on the left, and touch.
_PIECE_X_TOLERANCE_EM = 0.1
_MAX_PIECE_GAP_PT = 1
_MAX_ELLIPSIS_WIDTH_EM = 1.4  # From the first dot to the third.
_ELLIPSIS_TOLERANCE_PT = 1  # Dots that are offset by less are in one row or one column.
_MIN_COMPOSITE_OVERLAP_EM = 0.08  # Kerning makes separate symbols overlap by less.
_MAX_STACKED_AXIS_OFFSET_EM = 0.65  # Between parts drawn one over the other, as in \cong.
_MAX_ADJACENT_AXIS_OFFSET_EM = 0.2  # Between parts drawn side by side, as in \longrightarrow.
AtomKind = Literal["plain", "relation", "binary", "operator", "function", "word", "fence", "accent", "radical", "brace"]


@dataclass(slots=True, eq=False)
class Atom:
    """A symbol or subformula with its LaTeX, bounding box, math axis and font size."""

    tex: str
    x0: float
    top: float
    x1: float
    bottom: float
    axis: float
    size: float
    run_index: int  # The index of its first run, in drawing order.
    kind: AtomKind = "plain"
    glyph: str = ""
    is_axis_centered: bool = False  # Only its axis, not its size, shows whether it is a script.
    upper_limit: str = ""  # The LaTeX of the limits above and below it.
    lower_limit: str = ""


_KIND_BY_GLYPH: dict[str, AtomKind] = {
    **dict.fromkeys(symbols.RELATIONS, "relation"),
    **dict.fromkeys(symbols.BINARY_OPERATORS, "binary"),
    **dict.fromkeys(symbols.BIG_OPERATORS, "operator"),
    **dict.fromkeys(COMBINING_BY_ACCENT, "accent"),
    "√": "radical",
    BRACE_TIP: "brace",
}
_DELIMITER_BY_PIECE = {
    piece: whole
    for whole, pieces in {"(": "⎛⎜⎝", ")": "⎞⎟⎠", "[": "⎡⎢⎣", "]": "⎤⎥⎦", "{": "⎧⎩⎨", "}": "⎫⎭⎬", "|": "⎪"}.items()
    for piece in pieces
}
_WIDE_ACCENT_COMMANDS = {r"\hat": r"\widehat", r"\tilde": r"\widetilde"}
_DELIMITERS = {*symbols.OPENING_DELIMITERS, *symbols.CLOSING_DELIMITERS, *symbols.VERTICAL_BARS}
_TOKEN = re.compile(r"[A-Za-z]{2,}(?:-[A-Za-z]+)*|\d+|.[\u0300-\u036f]*", re.S)
# Maps a pair of touching or overlapping glyphs to the symbol that they form.
_COMPOSITE_SYMBOLS = {
    (NEGATION, "="): "≠", ("=", NEGATION): "≠", (NEGATION, "∈"): "∉", ("/", "∈"): "∉", ("∈", "/"): "∉",
    (MAPSTO_BAR, "→"): "↦", (MAPSTO_BAR, "−"): MAPSTO_BAR + "−", (MAPSTO_BAR + "−", "→"): "⟼", (ARROW_HOOK, "→"): "↪",
    ("←", ARROW_HOOK): "↩", ("−", "→"): "⟶", ("−", "−"): "−", ("←", "−"): "⟵", ("⟵", "−"): "⟵", ("←", "→"): "⟷",
    ("↦", "→"): "↦", ("→", "→"): "↠",
    ("=", "⇒"): "⟹", ("⇐", "="): "⟸", ("⇐", "⇒"): "⟺", ("|", "="): "⊨", ("∼", "="): "≅",
    ("=", "∼"): "≅", (".", "="): "≐", ("¯", "h"): "ℏ", ("/", "0"): "∅", ("0", "/"): "∅", (">", "∼"): "≳",
    ("∼", ">"): "≳", ("<", "∼"): "≲", ("∼", "<"): "≲",
}  # fmt: skip
_COMPOSITE_FIRST_GLYPHS = {first for first, _ in _COMPOSITE_SYMBOLS} | {".", "·"}


def convert_runs_to_atoms(runs: list[TextRun], has_math_italic_font: bool) -> list[Atom]:
    """Split `runs` into atoms, merging the glyphs of composite symbols.

    If `has_math_italic_font` is true, variables use a math font, so italic letters in a text font are words.
    """
    atoms: list[Atom] = []
    for run_index, run in enumerate(runs):
        axis = run.baseline - MATH_AXIS_HEIGHT_EM * run.size
        if len(run.text) == 1:
            _append_or_merge_atom(atoms, _create_glyph_atom(run.text, run, run.x0, run.x1, axis, run_index), run)
            continue
        edges = run.estimate_character_edges()
        for token in _TOKEN.finditer(run.text):
            x0, x1 = edges[token.start()], edges[token.end()]
            word = token[0]
            if len(word) == 1 or not word.isascii():
                _append_or_merge_atom(atoms, _create_glyph_atom(word, run, x0, x1, axis, run_index), run)
                continue
            atom = Atom(word, x0, run.top, x1, run.bottom, axis, run.size, run_index, glyph=word)
            if word in symbols.FUNCTION_NAMES:
                atom.kind, atom.tex = "function", "\\" + word
            elif word[0].isdigit() and run.font.bold:
                atom.tex = rf"\mathbf{{{word}}}"
            elif word[0].isalpha() and (
                has_math_italic_font or not run.font.italic or len(word) > _MAX_VARIABLE_PRODUCT_LENGTH
            ):
                atom.kind, atom.tex = "word", _format_word_latex(word, run)
            _append_or_merge_atom(atoms, atom, run)
    return atoms


def _format_word_latex(word: str, run: TextRun) -> str:
    """Return the LaTeX for an alphabetic `word` inside a formula, in the font of `run`."""
    if "-" in word:
        return symbols.to_text_command(word)
    return (symbols.get_alphabet_command(run.font) or r"\mathit") + f"{{{word}}}"


def _create_glyph_atom(glyph: str, run: TextRun, x0: float, x1: float, axis: float, run_index: int) -> Atom:
    """Create the atom for one `glyph` of `run`, which extends from `x0` to `x1`."""
    kind = _KIND_BY_GLYPH.get(glyph, "plain")
    is_big = run.font.extension or run.bottom - run.top > _MIN_BIG_GLYPH_HEIGHT_EM * run.size
    if glyph in _DELIMITER_BY_PIECE or (is_big and glyph in _DELIMITERS):
        kind, glyph = "fence", _DELIMITER_BY_PIECE.get(glyph, glyph) if glyph != "⎪" else glyph
    if kind == "accent":
        tex = symbols.ACCENT_COMMANDS.get(COMBINING_BY_ACCENT[glyph], r"\dot")
        tex = (
            _WIDE_ACCENT_COMMANDS.get(tex, tex)
            if run.font.extension or x1 - x0 > _MIN_WIDE_ACCENT_WIDTH_EM * run.size
            else tex
        )
    else:
        tex = symbols.convert_glyph_to_latex("|" if glyph == "⎪" else glyph, run.font)
    return Atom(tex, x0, run.top, x1, run.bottom, axis, run.size, run_index, kind, glyph, is_big or kind == "operator")


def _append_or_merge_atom(atoms: list[Atom], atom: Atom, run: TextRun) -> None:
    """Append `atom` to `atoms`, or merge it into the last one if together they form one symbol."""
    previous = atoms[-1] if atoms else None
    if previous is None:
        atoms.append(atom)
    elif atom.kind == previous.kind and atom.kind in ("fence", "radical") and _are_delimiter_pieces(previous, atom):
        if previous.glyph == "⎪":
            previous.glyph, previous.tex = atom.glyph, atom.tex
        previous.top, previous.bottom = min(previous.top, atom.top), max(previous.bottom, atom.bottom)
        previous.axis, previous.x1 = (previous.top + previous.bottom) / 2, max(previous.x1, atom.x1)
    elif previous.glyph in _COMPOSITE_FIRST_GLYPHS and (composite := _find_composite_symbol(atoms, atom)):
        if composite in "…⋯⋮⋱":
            atoms.pop()
            previous = atoms[-1]
        previous.glyph, previous.kind = composite, _KIND_BY_GLYPH.get(composite, "plain")
        previous.tex = symbols.convert_glyph_to_latex(composite, run.font) if len(composite) == 1 else "|-"
        previous.x0, previous.x1, previous.top, previous.bottom = (
            min(previous.x0, atom.x0),
            max(previous.x1, atom.x1),
            min(previous.top, atom.top),
            max(previous.bottom, atom.bottom),
        )
        previous.axis, previous.size = max(previous.axis, atom.axis), max(previous.size, atom.size)
    elif previous.glyph + atom.glyph == "\u20d6\u20d7":  # The shaft and head of a long arrow accent.
        atoms[-1] = atom
    elif previous.glyph == NEGATION and atom.kind == "relation":
        atom.tex, atom.run_index = r"\not" + atom.tex, previous.run_index
        atoms[-1] = atom
    elif (
        previous.kind == atom.kind == "function"
        and (name := previous.glyph + atom.glyph) in symbols.FUNCTION_NAMES
        and previous.axis == atom.axis
    ):
        previous.glyph, previous.tex, previous.x1 = name, "\\" + name, atom.x1
    else:
        atoms.append(atom)


def _are_delimiter_pieces(previous: Atom, atom: Atom) -> bool:
    """Return whether `previous` and `atom` are vertically adjacent pieces of one tall symbol."""
    is_same_glyph = previous.glyph == atom.glyph or "⎪" in (previous.glyph, atom.glyph)
    return (
        is_same_glyph
        and abs(previous.x0 - atom.x0) < _PIECE_X_TOLERANCE_EM * atom.size
        and max(atom.top - previous.bottom, previous.top - atom.bottom) < _MAX_PIECE_GAP_PT
    )


def _find_composite_symbol(atoms: list[Atom], atom: Atom) -> str | None:
    """Return the symbol that `atom` forms with the end of `atoms`, such as "≠" or "…", or None."""
    previous = atoms[-1]
    if atom.glyph == previous.glyph and atom.glyph in ".·" and len(atoms) > 1 and atoms[-2].glyph == atom.glyph:
        dx, dy = atom.x0 - atoms[-2].x0, atom.axis - atoms[-2].axis
        if dx < _MAX_ELLIPSIS_WIDTH_EM * atom.size and abs(dy) < atom.size:
            return (
                "⋮"
                if dx < _ELLIPSIS_TOLERANCE_PT
                else "⋱"
                if dy > _ELLIPSIS_TOLERANCE_PT
                else "…"
                if atom.glyph == "."
                else "⋯"
            )
    overlaps = atom.x0 < previous.x1 - _MIN_COMPOSITE_OVERLAP_EM * atom.size or previous.glyph in (
        NEGATION,
        MAPSTO_BAR,
        "↦",
    )
    is_near = (
        abs(atom.axis - previous.axis)
        < (_MAX_STACKED_AXIS_OFFSET_EM if previous.glyph in "∼.=<>" else _MAX_ADJACENT_AXIS_OFFSET_EM) * atom.size
        and atom.x1 > previous.x0
    )
    return _COMPOSITE_SYMBOLS.get((previous.glyph, atom.glyph)) if overlaps and is_near else None


def merge_atoms(tex: str, parts: list[Atom], axis: float, *, is_axis_centered: bool = False) -> Atom:
    """Create one atom with the LaTeX `tex` and the bounding box of all `parts`."""
    sizes = [part.size for part in parts if not part.is_axis_centered] or [part.size for part in parts]
    return Atom(
        tex,
        min([part.x0 for part in parts]),
        min([part.top for part in parts]),
        max([part.x1 for part in parts]),
        max([part.bottom for part in parts]),
        axis,
        max(sizes),
        min([part.run_index for part in parts]),
        is_axis_centered=is_axis_centered,
    )
