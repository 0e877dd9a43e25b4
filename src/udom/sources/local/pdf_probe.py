"""A quick PDF probe that distinguishes a paper from figures and other documents near its LaTeX."""

import re
from pathlib import Path
from typing import NamedTuple

_SAMPLE_PAGE_COUNT = 3
# Book pages are at least this tall; figures are cropped or in landscape orientation.
_MIN_PAGE_HEIGHT_PT = 540
# A plot on a whole page has labels, not sentences.
MIN_DOCUMENT_TRIGRAMS = 60

Trigrams = set[tuple[str, str, str]]


class PdfProbe(NamedTuple):
    page_count: int
    is_portrait: bool
    trigrams: Trigrams


# A PDF that cannot be opened counts as a document without text, so that its error is reported later.
UNREADABLE_PDF_PROBE = PdfProbe(0, True, set())


def probe_pdf(file: Path | bytes) -> PdfProbe:
    """Return the page count of a PDF, its orientation, and the word trigrams of its first pages.

    It runs in the current process, without time or memory limits.
    """
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(file) as pdf:
            width, height = pdf.get_page_size(0)
            pages = (pdf[index].get_textpage().get_text_bounded() for index in range(min(len(pdf), _SAMPLE_PAGE_COUNT)))
            return PdfProbe(len(pdf), height >= max(width, _MIN_PAGE_HEIGHT_PT), extract_trigrams(" ".join(pages)))
    except pypdfium2.PdfiumError, OSError:
        return UNREADABLE_PDF_PROBE


def extract_trigrams(text: str) -> Trigrams:
    """Return the lower-case word trigrams of `text`, ignoring TeX commands and words under three letters."""
    words = re.findall(r"(?<![\\\w])[^\W\d_]{3,}", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))
