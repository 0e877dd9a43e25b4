"""Identification of the unnamed bitmap fonts that old TeX drivers embed, from the text that they draw."""

from collections import Counter
from dataclasses import replace
from statistics import median

from udom.readers.pdf.page.elements import ASCENT_EM, DESCENT_EM, TextRun
from udom.readers.pdf.page.fonts import Font, parse_font_name

_MIN_BOLD_WIDTH_RATIO = 1.08  # Relative to the regular weight.
_MAX_SMALL_FONT_SIZE_PT = 8.5  # The regular weight of a smaller font is as wide as bold.
_MIN_TEXT_MEAN_WORD_LENGTH = 1.8  # A math font draws fewer consecutive characters on average.
_MAX_SHORT_WORD_LENGTH = 3  # The width of a word this short varies too much with its letters.
_MAX_SIZE_ERROR_RATIO = 2  # A declared font size this far from the measured one is a placeholder.
# Codes that are common in one of TeX's fonts and rare in the others.
_DISTINCTIVE_CODES_BY_FONT = {
    "CMR": frozenset("()=+[]3456789"),
    "CMSY": frozenset("\x00\x01\x02\x03\x14\x15!jk−·×∗≤≥→∞∈′⊂⊆∩∪⊗≈∼"),
    "CMMI": frozenset(";,<>/abcdeilmoqstuvwxyz\x0b\x0c\x0d\x0e\x12\x16\x19\x1a\x1bαβγδεθλμπρσφψω"),
}
_BOLD_BITMAP_FONT = replace(parse_font_name(""), bold=True)


def identify_bitmap_font(texts: list[str], is_below_baseline: bool) -> Font:
    """Identify an unnamed bitmap font from `texts`, the strings that it draws on one page.

    `is_below_baseline` is true if its first glyph extends below the baseline, as in a math extension font.
    """
    words = " ".join(texts).split()
    if is_below_baseline:
        return parse_font_name("CMEX")
    if sum(map(len, words)) >= _MIN_TEXT_MEAN_WORD_LENGTH * len(words):
        return parse_font_name("")
    votes = Counter(
        name for word in words for code in word for name, codes in _DISTINCTIVE_CODES_BY_FONT.items() if code in codes
    )
    name = votes.most_common(1)[0][0] if votes else "CMR"
    return parse_font_name("" if name == "CMR" else name)


def infer_weight_and_size(runs: list[TextRun]) -> None:
    """Update the `runs` of one bitmap font with the weight or size that their widths imply.

    The size is replaced if the declared one is implausible. Otherwise, a wide font is marked as bold.
    """
    word_runs = [
        run for run in runs if run.text.isalpha() and len(run.text) > _MAX_SHORT_WORD_LENGTH and run.text[1:].islower()
    ]
    measured_size = median(run.estimate_size_from_width() for run in word_runs or runs)
    for run in runs:
        if not measured_size / _MAX_SIZE_ERROR_RATIO < run.size < measured_size * _MAX_SIZE_ERROR_RATIO:
            run.size = round(measured_size)
            run.top, run.bottom = run.baseline - ASCENT_EM * run.size, run.baseline + DESCENT_EM * run.size
        elif word_runs and measured_size > _MIN_BOLD_WIDTH_RATIO * run.size and run.size > _MAX_SMALL_FONT_SIZE_PT:
            run.font = _BOLD_BITMAP_FONT
