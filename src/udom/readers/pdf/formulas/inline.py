"""Detection of inline formulas in lines of text."""

import re

from udom.readers.pdf.formulas import symbols
from udom.readers.pdf.layout.blocks import split_run
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.layout.style import BodyStyle
from udom.readers.pdf.page.elements import TextRun
from udom.readers.pdf.page.encodings import COMBINING_BY_ACCENT
from udom.readers.pdf.page.fonts import Font

_OPERATORS = "".join({*symbols.RELATIONS, *symbols.BINARY_OPERATORS} - {"\\", "•"})
_SYMBOL_CHARACTERS = re.escape(_OPERATORS + "()[]{}|/!:;,.′%")
_FUNCTION_NAME_PATTERN = "|".join(sorted(symbols.FUNCTION_NAMES | {"mod"}, key=len, reverse=True))
_TEXT_FONT_MATH = re.compile(rf"(?:[\d{_SYMBOL_CHARACTERS}Α-ω]|(?:{_FUNCTION_NAME_PATTERN})(?![a-z]))+")
_FUNCTION_APPLICATION = re.compile(
    rf"[\d{_SYMBOL_CHARACTERS}]*[A-Za-z]+[(\[][\d{_SYMBOL_CHARACTERS}]*"
)  # "supp(", "=Var["
_IDENTIFIER = re.compile(rf"[\d{_SYMBOL_CHARACTERS}]*[A-Za-z]+")
_MATH_PREFIX = re.compile(r"[\d)\]+=]*[\d)\]]")
_MATH_SUFFIX = re.compile(r"(?<=[-/“—–])[\d(\[]+$")
_TRAILING_OPERATOR = re.compile(
    rf"(?:[{re.escape(_OPERATORS + '([{⟨/∑∏∫∀∃')}]|(?<![a-z])(?:{_FUNCTION_NAME_PATTERN}))$"
)
_LEADING_OPERATOR = re.compile(rf"[{re.escape(_OPERATORS)}]|:=")
_GREEK_CAPITAL = re.compile("[Γ-Ω]")
_PLAIN_NUMBER = re.compile(r"\d+(?:[.,]\d+)*%?")
_NOTE_MARKERS = re.compile(r"[\d,*∗⋆†‡§¶–−-]+")
_TEXT_SYMBOLS = frozenset("•†‡§¶□■▼▲▶✓★♣♠♢♡®©{}<>|\\·∗⋆.,/")  # Text takes these from math fonts.
_SHORT_WORDS = frozenset(
    ["of", "if", "If", "a", "to", "in", "is", "for", "and", "or", "the", "by", "on", "at", "as", "let", "Let"]
)
_MAX_THIN_SPACE_EM = 0.185  # The narrowest space between words is wider.
_PUNCTUATION = ".,;:"
# A superscript or subscript is smaller than its line, and off the line's baseline.
_MAX_SCRIPT_SIZE_RATIO = 0.88
_MIN_SCRIPT_SHIFT_EM = 0.06
_MIN_ITALIC_WORD_LENGTH = 4  # Fewer italic letters may be a product of variables.
_STACK_TOLERANCE_PT = 1  # Stacked runs overlap in x, and differ in baseline, by more.
_STACK_WINDOW_RUN_COUNT = 4  # The upper run and the runs after it, among which the lower one is drawn.
_MIN_DROP_CAP_SIZE_RATIO = 1.5  # A letter this much larger than its line is an initial, not a variable.
_MAX_MATH_GAP_EM = 0.2  # A number or sign that is closer to a formula is part of it.
_OPERATOR_NAME_LENGTH_LIMIT = 9  # An upright word this long is text.


def is_script_run(run: TextRun, line: Line) -> bool:
    """Return whether `run` is a superscript or subscript: smaller than `line` and off its baseline."""
    return (
        run.size < _MAX_SCRIPT_SIZE_RATIO * line.size
        and abs(run.baseline - line.baseline) > _MIN_SCRIPT_SHIFT_EM * line.size
    )


def mark_inline_formulas(lines: list[Line], style: BodyStyle, text_font: Font) -> None:
    """Set the role of each run of `lines` that belongs to a formula to "math".

    `text_font` is the font of the surrounding text.
    """
    bracket_depth = 0  # Brackets that a formula left open on the previous line.
    is_formula_open = False
    for line in lines:
        runs = line.runs
        if is_formula_open and runs[0].role == "text" and _TEXT_FONT_MATH.fullmatch(runs[0].text):
            runs[0].role = "math"
        elif (
            not line.math_glyph_count
            and line.text.isascii()
            and all(run.font is style.font and run.baseline == line.baseline for run in runs)
        ):
            is_formula_open, bracket_depth = False, 0
            continue
        _mark_unambiguous_math_runs(line, style, text_font)
        index, is_continuation, is_formula_open = 0, is_formula_open, False
        while index < len(runs):
            if runs[index].role != "math":
                index += 1
                continue
            start, end = _expand_formula_range(line, index, bracket_depth if not index else 0, text_font.italic)
            start, end, bracket_depth = _trim_and_mark_formula(
                line, start, end, bracket_depth if not start else 0, is_continuation and not start
            )
            is_formula_open = (
                end == len(runs) and end > start and bool(_TRAILING_OPERATOR.search(runs[-1].text) or bracket_depth)
            )
            index = max(end, index + 1)
        bracket_depth *= is_formula_open


def _mark_unambiguous_math_runs(line: Line, style: BodyStyle, text_font: Font) -> None:
    """Set the role "math" on the runs of `line` that can only be part of a formula."""
    runs = line.runs
    is_tex_font_math_only = (
        not (style.font.is_tex_text_font or text_font.is_tex_text_font) and style.has_math_italic_font
    )
    for index, run in enumerate(runs):
        font = run.font
        if run.role != "text" or (font is style.font and run.size == line.size and run.text.isascii()):
            continue
        if (
            font.math
            or run.text in COMBINING_BY_ACCENT
            or (
                font.is_tex_text_font
                and (
                    (is_tex_font_math_only and (line.math_glyph_count or not run.text[:2].isalpha()))
                    or _GREEK_CAPITAL.search(run.text)
                )
            )
        ):
            is_math = not (is_script_run(run, line) and _is_note_marker(runs, index, line))
        elif is_script_run(run, line):
            is_math = _is_stacked_over_later_run(runs, index) or (
                font.italic and not style.has_math_italic_font and len(run.text) < _MIN_ITALIC_WORD_LENGTH
            )
        else:
            is_math = _is_text_font_variable(line, index, style, text_font.italic, text_font.bold)
        if is_math:
            run.role = "math"


def _is_stacked_over_later_run(runs: list[TextRun], index: int) -> bool:
    """Return whether `runs[index]` lies over a later run, as a numerator or a superscript over a subscript does."""
    run = runs[index]
    return any(
        below.baseline > run.baseline + _STACK_TOLERANCE_PT and below.x0 < run.x1 - _STACK_TOLERANCE_PT
        for below in runs[index + 1 : index + _STACK_WINDOW_RUN_COUNT]
    )


def _is_text_font_variable(line: Line, index: int, style: BodyStyle, is_text_italic: bool, is_text_bold: bool) -> bool:
    """Return whether the run at `index` of `line` is a variable that is set in a text font.

    It is an isolated bold letter, or an italic letter in a paper whose formulas have no math italic font.
    """
    runs = line.runs
    run, font = runs[index], runs[index].font
    neighbors = (*runs[max(index - 1, 0) : index], *runs[index + 1 : index + 2])
    is_variable_font = font.italic and not style.has_math_italic_font
    if len(run.text) > 1:
        touches_math = any(
            (other.font.math or other.text[-1] in "()=")
            and max(other.x0 - run.x1, run.x0 - other.x1) < _MAX_THIN_SPACE_EM * run.size
            for other in neighbors
        )
        return (
            is_variable_font
            and touches_math
            and len(run.text) < _MIN_ITALIC_WORD_LENGTH
            and run.text.isalpha()
            and run.text not in _SHORT_WORDS
        )
    if (
        run.size > _MIN_DROP_CAP_SIZE_RATIO * line.size
        or not run.text.isalpha()
        or any(
            not other.has_space_before and other.text[:2].isalpha() and len(other.text) > 1 and other.size == run.size
            for other in runs[index + 1 : index + 2]
        )
    ):
        return False
    is_among_words = any(other.font is font and len(other.text) > 1 and other.text[1].isalpha() for other in neighbors)
    if (
        is_variable_font
        and run.text.isupper()
        and sum(neighbor.font is font and neighbor.text[:3].istitle() for neighbor in neighbors) > 1
    ):
        return False  # Part of an abbreviated title, as in "Korean J Radiol".
    if is_variable_font and (is_text_italic or is_among_words):
        return run.text not in "aAI" or any(
            other.font.math or is_script_run(other, line)
            for other in runs[index + 1 : index + 2]
            if not other.has_space_before or other.text in _OPERATORS
        )
    return (is_variable_font or (font.bold and not is_text_bold)) and not is_among_words


def _is_note_marker(runs: list[TextRun], index: int, line: Line) -> bool:
    """Return whether `runs[index]` is part of a footnote or citation marker after a word or punctuation."""
    start = end = index
    while start and is_script_run(runs[start - 1], line):
        start -= 1
    while end < len(runs) and is_script_run(runs[end], line):
        end += 1
    script = "".join(run.text for run in runs[start:end])
    if not _NOTE_MARKERS.fullmatch(script) or script[0] in "−-" or len({run.baseline for run in runs[start:end]}) > 1:
        return False
    base_run = runs[start - 1] if start else None
    return base_run is None or (
        base_run.role != "math"
        and (
            base_run.text[-1] in _PUNCTUATION
            or base_run.text[-2:].isalpha()
            or (not script[0].isdigit() and not base_run.text.endswith((")", "]")))
        )
    )


def _count_open_brackets(text: str) -> int:
    """Return the number of opening brackets in `text` minus the number of closing ones."""
    return sum(map(text.count, "([{⟨")) - sum(map(text.count, ")]}⟩"))


def _expand_formula_range(line: Line, seed_index: int, bracket_depth: int, is_text_italic: bool) -> tuple[int, int]:
    """Return the range of runs of the formula that contains the run at `seed_index`.

    The range includes the digits, brackets and names that formulas set in the text font. A run that is partly math is
    split.
    """
    runs = line.runs
    start, end = seed_index, seed_index + 1
    while start and runs[start - 1].role == "text":
        suffix_match = (
            None
            if runs[start].has_space_before or is_script_run(runs[start], line)
            else _MATH_SUFFIX.search(runs[start - 1].text)
        )
        if suffix_match:  # In "non-(x", only the bracket belongs to the formula.
            runs.insert(start, split_run(runs[start - 1], suffix_match.start()))
            end += 1
        if suffix_match or not _can_extend_formula_left(line, start - 1, is_text_italic):
            break
        start -= 1
    bracket_depth += sum(_count_open_brackets(run.text) for run in runs[start:end])
    while end < len(runs) and runs[end].role != "marker":
        run = runs[end]
        if not _can_extend_formula_right(line, end, bracket_depth, is_text_italic):
            prefix_match = None if run.has_space_before or is_script_run(run, line) else _MATH_PREFIX.match(run.text)
            if not prefix_match:
                break
            runs.insert(end + 1, split_run(run, prefix_match.end()))  # ")-regular"
        if not run.text.isalnum():
            bracket_depth += _count_open_brackets(run.text)
        end += 1
    return start, end


def _can_extend_formula_left(line: Line, index: int, is_text_italic: bool) -> bool:
    """Return whether the run at `index` of `line` belongs to the formula that starts after it."""
    run, next_run = line.runs[index : index + 2]
    if is_script_run(run, line):
        is_adjacent = not next_run.has_space_before or is_script_run(next_run, line) or run.x1 > next_run.x0
        return (is_adjacent and not _is_note_marker(line.runs, index, line)) or bool(
            _LEADING_OPERATOR.match(next_run.text)
        )
    if not next_run.has_space_before:
        return bool(
            _TEXT_FONT_MATH.fullmatch(run.text)
            or _FUNCTION_APPLICATION.fullmatch(run.text)
            or _IDENTIFIER.fullmatch(run.text)
        )
    if (_LEADING_OPERATOR.match(next_run.text) or _TRAILING_OPERATOR.search(run.text)) and _TEXT_FONT_MATH.fullmatch(
        run.text
    ):
        return run.text[-1] not in ".,;"
    return _is_operator_name(run, next_run, is_text_italic)


def _can_extend_formula_right(line: Line, index: int, bracket_depth: int, is_text_italic: bool) -> bool:
    """Return whether the run at `index` belongs to the preceding formula, which has `bracket_depth` open brackets."""
    previous, run = line.runs[index - 1 : index + 1]
    if (
        previous.text[-1] in ".,;"
        and not previous.font.math
        and bracket_depth <= 0
        and not is_script_run(previous, line)
    ):
        if run.has_space_before or (run.role != "math" and is_script_run(run, line)):
            return False  # The punctuation belongs to the sentence.
    if run.role == "math" or is_script_run(run, line):
        return True
    is_incomplete = bracket_depth > 0 or bool(_TRAILING_OPERATOR.search(previous.text))
    if _TEXT_FONT_MATH.fullmatch(run.text):
        is_linked = (
            is_incomplete or bool(_LEADING_OPERATOR.match(run.text)) or (previous.font.math and previous.text in ",…|")
        )
        is_colon = run.text == ":" or (previous.text == ":" and previous.has_space_before)
        is_function = run.text[0].isalpha() or run.text.startswith("(mod")
        return (
            not run.has_space_before
            or is_linked
            or is_colon
            or is_function
            or run.x0 - previous.x1 < _MAX_MATH_GAP_EM * line.size
        )
    next_run = line.runs[index + 1] if index + 1 < len(line.runs) else None
    is_applied = (
        next_run is not None
        and not next_run.has_space_before
        and (next_run.role == "math" or is_script_run(next_run, line))
    )
    if not run.has_space_before:
        return bool(
            _FUNCTION_APPLICATION.fullmatch(run.text)
            or ((is_applied or is_incomplete) and _IDENTIFIER.fullmatch(run.text.rstrip(".,;)]")))
        )
    is_name = bool(_FUNCTION_APPLICATION.fullmatch(run.text) or (is_applied and _IDENTIFIER.fullmatch(run.text)))
    is_name |= (is_text_italic and not run.font.italic) or (
        next_run is not None and _is_operator_name(run, next_run, is_text_italic)
    )
    return is_incomplete and is_name


def _is_operator_name(run: TextRun, argument: TextRun, is_text_italic: bool) -> bool:
    """Return whether `run` is an upright name separated from `argument` by a thin space, as in "Im z"."""
    if argument.role != "math" or argument.x0 - run.x1 > _MAX_THIN_SPACE_EM * run.size or run.font.italic:
        return False
    return (
        len(run.text) < _OPERATOR_NAME_LENGTH_LIMIT
        and bool(_IDENTIFIER.fullmatch(run.text))
        and (is_text_italic or run.text not in _SHORT_WORDS)
    )


def _trim_and_mark_formula(
    line: Line, start: int, end: int, bracket_depth: int, is_continuation: bool
) -> tuple[int, int, int]:
    """Mark the runs from `start` to `end` as math, except the sentence's punctuation and brackets at the ends.

    Returns the new start and end, and the number of brackets that remain open.
    """
    runs = line.runs
    for run in runs[start:end]:
        run.role = "math"
    text = "".join([run.text for run in runs[start:end]])
    balance = 0 if text.isalnum() else bracket_depth + _count_open_brackets(text)
    while end > start and not runs[end - 1].font.math and not is_script_run(last_run := runs[end - 1], line):
        if last_run.text[-1] in ")]" and balance < 0:
            balance += 1
        elif last_run.text[-1] == "(" and end < len(runs):
            balance -= 1
        elif last_run.text[-1] not in _PUNCTUATION or (end == len(runs) and balance > 0 and last_run.text[-1] != "."):
            break
        if len(last_run.text) > 1:
            runs.insert(end, split_run(last_run, len(last_run.text) - 1))
        else:
            end -= 1
        runs[end].role = "text"
    first_run = runs[start]
    if end > start and balance > 0 and first_run.text[0] == "(" and not first_run.font.math and end < len(runs):
        if len(first_run.text) > 1:
            runs.insert(start + 1, split_run(first_run, 1))
            end += 1
        first_run.role = "text"
        start, balance = start + 1, balance - 1
    if end - start == 1 and runs[start].text in _TEXT_SYMBOLS:
        runs[start].role = "text"
    elif not is_continuation and _is_plain_number(runs[start:end], line):
        for run in runs[start:end]:
            run.role, run.font = "text", first_run.font
    return start, end, max(balance, 0)


def _is_plain_number(runs: list[TextRun], line: Line) -> bool:
    """Return whether `runs` form only a number, without scripts or blackboard-bold digits."""
    is_on_baseline = not any(is_script_run(run, line) or run.font.alphabet_command == r"\mathbb" for run in runs)
    return is_on_baseline and bool(_PLAIN_NUMBER.fullmatch("".join(run.text for run in runs)))
