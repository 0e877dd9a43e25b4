"""Grouping of text runs into lines. The scripts, limits and fractions of a formula belong to its line."""

import re
import unicodedata
from bisect import bisect, insort
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter

from udom.readers.pdf.page.elements import ASCENT_EM, DESCENT_EM, Page, Rect, TextRun
from udom.readers.pdf.page.encodings import COMBINING_BY_ACCENT

_MIN_SPACE_EM = 0.16  # Narrower gaps are kerns and italic corrections.
_MIN_CONDENSED_SPACE_EM = 0.11  # Between words in a condensed font.
_MAX_ITALIC_CORRECTION_EM = 0.24  # Between a formula and the punctuation after it.
_BASELINE_TOLERANCE_EM = 0.12
_MAX_SCRIPT_SHIFT_EM = 0.8  # Above or below the baseline. The next line is at least 1 em away.
_MAX_LOOKBACK_GROUP_COUNT = 24  # A line may resume after this many parts of a tall formula.
_MAX_FRAGMENT_RUN_COUNT = 12
_PROSE_WORD = re.compile(r"(?<![^\s(“-])[^\W\d_]{2,}(?![^\s.,;:)”’?!-])")
_ASCII_BY_STANDALONE_ACCENT = {"˜": "~", "ˆ": "^"}  # For accents without a base letter, as in URLs and code.
MAX_WORD_GAP_EM = 1.3  # The loosest justified text has narrower spaces.
_MIN_PROSE_WORD_COUNT = 4  # A line with fewer words may be a label or a table cell.


@dataclass(slots=True, eq=False)
class Line:
    """A line of text, with its runs, bounding box, main font size and column."""

    runs: list[TextRun]
    page: Page
    text: str
    x0: float
    top: float
    x1: float
    bottom: float
    baseline: float
    size: float
    max_gap: float  # The widest gap between two of its runs.
    math_glyph_count: int  # The number of its glyphs in math fonts.
    is_prose: bool  # It looks like paragraph text, judged without context.
    column_left: float = 0.0
    column_right: float = 0.0

    @property
    def indent(self) -> float:
        """The distance from the left edge of the column to the start of the line."""
        return self.x0 - self.column_left

    @property
    def right_indent(self) -> float:
        """The distance from the end of the line to the right edge of the column."""
        return self.column_right - self.x1


def group_runs_into_lines(page: Page) -> list[Line]:
    """Group the runs of `page` into lines, in drawing order.

    Drawing order keeps the parts of a formula together and separates columns.
    """
    groups: list[list[TextRun]] = []
    group_extents: list[tuple[float, float, float, float]] = []  # x0, x1, baseline and size of each group.
    group: list[TextRun] = []
    x0 = x1 = baseline = size = 0.0
    for run in page.runs:
        if group and run.in_figure == group[-1].in_figure:
            shift = abs(run.baseline - baseline)
            em = size if size > run.size else run.size
            if shift < _BASELINE_TOLERANCE_EM * em and run.size > 0.85 * size:
                is_same_line = run.x0 > x1 - 1.2 * em or run.x0 > group[-1].x0 - em
            else:
                is_stacked = (
                    abs(group[-1].baseline - baseline) >= _BASELINE_TOLERANCE_EM * em
                    and run.x0 > x0 - em
                    and shift < 0.8 * size
                )
                is_same_line = (
                    shift < _MAX_SCRIPT_SHIFT_EM * em
                    and run.x0 < x1 + 1.5 * em
                    and (run.x0 > x1 - 1.2 * em or is_stacked)
                )
                if (
                    not is_same_line and run.size < 0.8 * size and shift < 1.25 * size
                ):  # A script or fraction in a script.
                    max_overlap_em = 4 if group[-1].size < 0.8 * size else 0.3
                    is_same_line = max(x1 - max_overlap_em * size, x0) < run.x0 < x1 + 1.2 * size
                if (
                    is_same_line
                    and size > 1.7 * run.size
                    and len(group) == 1
                    and run.text.isalpha()
                    and len(run.text) > 1
                ):
                    baseline, size = run.baseline, run.size  # The first run was a drop cap.
            if is_same_line:
                group.append(run)
                if run.x1 > x1:
                    x1 = run.x1
                if run.size > 1.15 * size and not _is_big_symbol(run):
                    baseline, size = run.baseline, run.size
                continue
        if group:
            groups.append(group)
            group_extents.append((x0, x1, baseline, size))
        resumed_index = _find_resumed_line(run, group_extents)
        if resumed_index is None:
            group, x0, x1, baseline, size = [run], run.x0, run.x1, run.baseline, run.size
        else:
            group = groups[resumed_index]
            for later_group in groups[resumed_index + 1 :]:
                group += later_group
            group.append(run)
            x0, _, baseline, size = group_extents[resumed_index]
            x1 = run.x1
            del groups[resumed_index:], group_extents[resumed_index:]
    short_rule_tops = [rule.top for rule in page.horizontal_rules if rule.x1 - rule.x0 < 8]
    groups = _merge_leading_fragments(
        [runs for runs in (*groups, group) if runs and not _extract_dotted_rule(runs, page)]
    )
    return [
        build_line(
            _insert_underscores(runs, page)
            if short_rule_tops and any(abs(top - runs[0].baseline) < 2 for top in short_rule_tops[:100])
            else runs,
            page,
        )
        for runs in groups
    ]


def _merge_leading_fragments(groups: list[list[TextRun]]) -> list[list[TextRun]]:
    """Merge each small fragment in `groups` into the line that it starts.

    In a line that starts with a fraction, the numerator is drawn before any run on the baseline.
    """
    merged: list[list[TextRun]] = []
    for runs in groups:
        while merged and len(merged[-1]) < _MAX_FRAGMENT_RUN_COUNT and _is_leading_fragment(merged[-1], runs):
            runs = merged.pop() + runs
        merged.append(runs)
    return merged


def _is_leading_fragment(fragment: list[TextRun], line_runs: list[TextRun]) -> bool:
    """Return whether `fragment` is in a small font and lies at the start of the line that `line_runs` form."""
    first = fragment[0]
    largest_run = max(line_runs[:_MAX_FRAGMENT_RUN_COUNT], key=attrgetter("size"))
    is_small = all(run.size < 0.85 * largest_run.size and len(run.text) < 4 for run in fragment)
    return (
        is_small
        and abs(first.baseline - largest_run.baseline) < 0.9 * largest_run.size
        and abs(first.x0 - line_runs[0].x0) < 2 * largest_run.size
        and first.x0 < largest_run.x0
    )


def _extract_dotted_rule(runs: list[TextRun], page: Page) -> bool:
    """Add `runs` to the horizontal rules of `page` if they are a row of periods, and return whether they are.

    Some publishers draw the rules of their tables with periods.
    """
    first = runs[0]
    if (
        not first.text.startswith(".")
        or sum(len(run.text) for run in runs) < 40
        or any(run.text.strip(".") for run in runs)
    ):
        return False
    insort(
        page.horizontal_rules, Rect(first.x0, first.baseline - 0.5, runs[-1].x1, first.baseline), key=attrgetter("top")
    )
    return True


def _find_resumed_line(run: TextRun, group_extents: list[tuple[float, float, float, float]]) -> int | None:
    """Return the index of the earlier group whose line `run` continues, or None.

    All groups that were drawn since then must lie between that line and `run`, as a tall formula does.
    """
    min_x = run.x0
    for index in range(len(group_extents) - 1, max(len(group_extents) - _MAX_LOOKBACK_GROUP_COUNT, 0) - 1, -1):
        x0, x1, baseline, size = group_extents[index]
        if abs(baseline - run.baseline) < _BASELINE_TOLERANCE_EM * size and x0 < min(run.x0, min_x + 3 * size):
            return index if min_x - x1 < 3 * size and run.size > 0.85 * size and run.x0 > x1 - size else None
        if x1 > run.x0 + 2 * run.size or abs(baseline - run.baseline) > 5 * run.size:
            return None
        min_x = min(min_x, x0)
    return None


def build_line(runs: list[TextRun], page: Page) -> Line:
    """Build a `Line` from `runs`, composing accents and inferring which runs follow a space."""
    if any(run.text in COMBINING_BY_ACCENT for run in runs):
        runs = _compose_accents(runs)
    first = runs[0]
    x0, top, x1, bottom, baseline, size = first.x0, first.top, first.x1, first.bottom, first.baseline, first.size
    max_gap, math_glyph_count, is_uniform = 0.0, 0, True
    text_parts = []
    for run in runs:
        gap = run.x0 - x1
        if run is first or (math_glyph_count and run.text[0] in ",.;)" and gap < _MAX_ITALIC_CORRECTION_EM * run.size):
            run.has_space_before = False
        elif gap > _MIN_SPACE_EM * run.size or (
            run.has_space_before and gap > -0.1 * run.size and run.baseline == baseline
        ):
            run.has_space_before = True
            text_parts.append(" ")
            if gap > max_gap:
                max_gap = gap
        elif gap > _MIN_CONDENSED_SPACE_EM * run.size and _are_separate_words(text_parts[-1], run.text):
            run.has_space_before = True
            text_parts.append(" ")
        else:
            run.has_space_before = False
        text_parts.append(run.text)
        if run.x1 > x1:
            x1 = run.x1
        if run.font.math:
            math_glyph_count += 1
        if run.top != top or run.bottom != bottom:
            is_uniform = is_uniform and run.size == size and run.baseline == baseline
            x0, top, bottom = min(x0, run.x0), min(top, run.top), max(bottom, run.bottom)
    if not is_uniform:
        size, baseline = _find_main_size_and_baseline(runs)
    text = "".join(text_parts)
    is_prose = max_gap < MAX_WORD_GAP_EM * size and not first.in_figure and _is_prose_text(text, math_glyph_count)
    return Line(runs, page, text, x0, top, x1, bottom, baseline, size, max_gap, math_glyph_count, is_prose)


def _are_separate_words(left_text: str, right_text: str) -> bool:
    """Return whether `left_text` ends, and `right_text` starts, with at least two letters."""
    return len(left_text) > 1 and len(right_text) > 1 and (left_text[-2:] + right_text[:2]).isalpha()


def _is_big_symbol(run: TextRun) -> bool:
    """Return whether `run` is a big operator, delimiter or radical, whose size is independent of its line's.

    Some fonts draw a display-style sum by enlarging the text-style glyph.
    """
    return run.font.extension or run.text in "∑∏∫√"


def _is_prose_text(text: str, math_glyph_count: int) -> bool:
    """Return whether `text` has enough ordinary words, relative to its length and its math, to be prose."""
    if not math_glyph_count and len(text) > 40 and text.count(" ") > 5 and text[:30].replace(" ", "").isalpha():
        return True
    words = _PROSE_WORD.findall(text)
    return (
        len(words) >= _MIN_PROSE_WORD_COUNT
        and not (math_glyph_count and text.isupper())
        and sum(map(len, words)) > max(math_glyph_count * 1.5, 0.3 * len(text))
    )


def _find_main_size_and_baseline(runs: list[TextRun]) -> tuple[float, float]:
    """Return the font size and baseline of the main text of `runs`, however many scripts they contain."""
    weights: dict[tuple[float, float], int] = {}
    for run in runs:
        if not _is_big_symbol(run):
            key = (run.size, run.baseline)
            # Monospace fonts are often scaled, and a URL in one may fill most of a line.
            weights[key] = weights.get(key, 0) + (1 if run.font.mono else len(run.text))
    if not weights:
        return runs[0].size, runs[0].baseline
    most_common = max(weights, key=weights.__getitem__)
    max_size = max(weights)[0]
    if most_common[0] > 0.86 * max_size or (most_common[0] < 0.6 * max_size and weights[most_common] > 12):
        return most_common
    return max((key for key in weights if key[0] > 0.95 * max_size), key=weights.__getitem__)


def _compose_accents(runs: list[TextRun]) -> list[TextRun]:
    """Combine each separately drawn accent in `runs` with its letter, and return the remaining runs.

    Accents over math letters are left for the formula parser.
    """
    result: list[TextRun] = []
    for run_index, accent in enumerate(runs):
        if accent.text in COMBINING_BY_ACCENT and not accent.font.math:
            center_x = (accent.x0 + accent.x1) / 2
            neighbors = (*runs[run_index + 1 : run_index + 2], *runs[max(run_index - 1, 0) : run_index])
            base_run = next(
                (run for run in neighbors if run.x0 < center_x < run.x1 and run.text not in COMBINING_BY_ACCENT), None
            )
            if base_run and not base_run.font.math and abs(base_run.size - accent.size) < 1:
                is_on_first_letter = base_run.x0 > accent.x0 - 0.3 * base_run.size
                letter_index = (
                    0
                    if is_on_first_letter
                    else min(bisect(base_run.estimate_character_edges(), center_x), len(base_run.text)) - 1
                )
                if base_run.text[letter_index].isalpha():
                    letter = {"ı": "i", "ȷ": "j"}.get(base_run.text[letter_index], base_run.text[letter_index])
                    composed = unicodedata.normalize("NFC", letter + COMBINING_BY_ACCENT[accent.text])
                    base_run.text = base_run.text[:letter_index] + composed + base_run.text[letter_index + 1 :]
                    if is_on_first_letter:
                        # An accent is narrower than its letter, and PDFium may report the offset as a space.
                        base_run.has_space_before = accent.has_space_before and not (
                            result and base_run.x0 - result[-1].x1 < 0.1 * base_run.size
                        )
                    else:  # PDFium reports the move back to the accent as a space.
                        for run in runs[run_index + 1 : run_index + 2]:
                            run.has_space_before &= run.x0 - base_run.x1 > 0.05 * run.size
                    continue
            elif (
                not any(run.font.math or run.x0 < center_x < run.x1 for run in neighbors)
                and accent.size > 0.9 * runs[0].size
            ):
                accent.text = _ASCII_BY_STANDALONE_ACCENT.get(accent.text, accent.text)
                accent.top, accent.bottom = (
                    accent.baseline - ASCENT_EM * accent.size,
                    accent.baseline + DESCENT_EM * accent.size,
                )
                accent.x0, accent.x1 = accent.x0 - 0.08 * accent.size, accent.x1 + 0.08 * accent.size
        result.append(accent)
    return result


def _insert_underscores(runs: list[TextRun], page: Page) -> list[TextRun]:
    """Return `runs` with an underscore run for each short rule on the baseline between two of them.

    TeX's original text fonts have no underscore glyph, so TeX draws a rule instead.
    """
    result = runs[:1]
    for previous, run in pairwise(runs):
        if 0.28 * run.size < run.x0 - previous.x1 < 0.7 * run.size and run.baseline == previous.baseline:
            rule_index = bisect(page.horizontal_rules, run.baseline - 1.2, key=attrgetter("top"))
            for rule in page.horizontal_rules[rule_index : rule_index + 12]:
                if rule.top < run.baseline + 0.15 * run.size and rule.x0 > previous.x1 - 1 and rule.x1 < run.x0 + 1:
                    font = run.font if previous.font.math else previous.font
                    result.append(replace(run, text="_", x0=previous.x1, x1=run.x0, font=font, has_space_before=False))
                    run.has_space_before = False
                    break
        result.append(run)
    return result


def find_most_common_font_size(lines: list[Line]) -> float:
    """Return the font size that most characters of `lines` have, rounded to 0.1 pt."""
    character_counts: Counter[float] = Counter()
    for line in lines:
        character_counts[round(line.size, 1)] += len(line.text)
    return character_counts.most_common(1)[0][0]


def compute_font_style_ratio(runs: list[TextRun], style_name: str) -> float:
    """Return the fraction of the text in `runs` whose font has the style `style_name`.

    `style_name` is "bold", "italic", "mono" or "small_caps". Math runs and numbers are not counted.
    """
    total_count = styled_count = 0
    for run in runs:
        if not run.font.math and not run.text.isdigit():
            total_count += len(run.text)
            styled_count += len(run.text) * getattr(run.font, style_name)
    return styled_count / total_count if total_count else 0.0
