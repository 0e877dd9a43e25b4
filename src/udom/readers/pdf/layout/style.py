"""The typography of a paper's body text, against which headings, captions and notes are detected."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from udom.readers.pdf.layout.lines import Line, find_most_common_font_size
from udom.readers.pdf.page.fonts import Font

_DEFAULT_LEADING_EM = 1.2


@dataclass(frozen=True)
class BodyStyle:
    """The font, size, line spacing and justification of the body text."""

    size: float
    font: Font
    leading_by_size: dict[int, float]  # Distances between baselines, keyed by font size in half points.
    is_justified: bool
    has_math_italic_font: bool  # If so, italic letters in a text font are never variables.

    def get_leading(self, font_size: float) -> float:
        """Return the paper's usual distance between baselines for text of `font_size`, in points."""
        body_leading = self.leading_by_size.get(round(2 * self.size), _DEFAULT_LEADING_EM * self.size)
        return self.leading_by_size.get(round(2 * font_size), body_leading / self.size * font_size)


def detect_body_style(lines: list[Line]) -> BodyStyle:
    """Infer the style of the body text from `lines`, whose column edges must already be set."""
    prose_lines = [line for line in lines if line.is_prose] or lines
    # Sample the first half: references and appendices may be longer than the body, and in a smaller font.
    size = find_most_common_font_size(prose_lines[: max(len(prose_lines) // 2, 60)]) or 1.0
    body_lines = [line for line in prose_lines if abs(line.size - size) < 0.3] or prose_lines
    font_counts = Counter(run.font for line in body_lines[::3] for run in line.runs if len(run.text) > 2)
    upright_fonts = (font for font, _ in font_counts.most_common() if not font.italic)
    leading_counts: dict[int, Counter[float]] = defaultdict(Counter)
    for previous, line in pairwise(prose_lines):
        if (
            abs(previous.size - line.size) < 0.1
            and 0.9 * line.size < line.baseline - previous.baseline < 2.6 * line.size
        ):
            leading_counts[round(2 * line.size)][round(2 * (line.baseline - previous.baseline)) / 2] += (
                1 if previous.right_indent > 40 else 3
            )
    # Whether the single Latin letters of formulas are in a math font or in the text's italic.
    letter_counts = Counter(
        run.font.math
        for line in lines
        if line.math_glyph_count
        for run in line.runs[:12]
        if len(run.text) == 1
        and run.font.italic
        and not run.font.alphabet_command
        and run.text.isalpha()
        and not "Ͱ" < run.text < "Ͽ"
    )
    return BodyStyle(
        size,
        font=next(upright_fonts, body_lines[0].runs[0].font),
        leading_by_size={
            half_points: counts.most_common(1)[0][0]
            for half_points, counts in leading_counts.items()
            if counts.total() > 8
        },
        is_justified=sum(abs(line.right_indent) < 2.5 for line in body_lines) > 0.4 * len(body_lines),
        has_math_italic_font=letter_counts[True] > letter_counts[False],
    )
