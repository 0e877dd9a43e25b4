"""Validation of a PDF's text layer, and repair of ligatures that have no Unicode mapping."""

import re
from collections import defaultdict

from udom.errors import UnreadableSourceError
from udom.model import Diagnostic, DiagnosticCode
from udom.readers.pdf.page.elements import Page, TextRun
from udom.readers.pdf.page.file import PdfFile

_UNMAPPED_CHARACTER = re.compile("[\ufffd\ue000-\uf8ff]")
_UNMAPPED_CHARACTER_IN_WORD = re.compile("(?<=[a-z])[\ufffd\ue000-\uf8ff]|[\ufffd\ue000-\uf8ff](?=[a-z])")
_WORDLIKE = re.compile(
    r"[(\[“\"]?(?:[A-Z]?[a-z]+(?:[-’'/][A-Za-z]+)*|[A-Z]+|[\d.,%–-]+|\w*[^\x00-\u036f]\w*)[)\]”\".,;:?!]*"
)
_COMMON_WORDS = frozenset(["the", "of", "and", "in", "to", "is", "for", "with", "The"])
_MIN_SAMPLE_WORD_COUNT = 30
_MAX_UNREADABLE_RATIO = 0.05  # Relative to the characters of a page.
_MAX_USABLE_UNREADABLE_RATIO = 0.12  # Above this ratio, the remaining text is misleading and is discarded.
_MIN_WORDLIKE_RATIO = 0.17  # Relative to a page's longer words. Wrongly mapped fonts produce almost none.
_MAX_UNREADABLE_PAGE_RATIO = 0.75  # Above this ratio, the other pages have the same fonts and passed by chance.
_MIN_SCAN_AREA_RATIO = 0.75  # The fraction of the page that images cover.
_MIN_PAGE_CHARACTER_COUNT = 120  # A scan may have a line or two of stamped text.
_MAX_UNREADABLE_COUNT = 10  # Any page may have a few unmapped symbols, however little text it has.
_MAX_SHORT_WORD_LENGTH = 3  # Wrongly mapped text this short often looks like a word by chance.
_MAX_FIGURE_SHAPE_COUNT = 800  # On a page without text, more shapes and images than this are glyph outlines.
_MAX_LIGATURE_GAP_EM = 0.12  # A space between words is wider.
# Each check reads only this many runs from the start of a page, to bound its cost.
_LENGTH_SAMPLE_RUN_COUNT = 200
_WORD_SAMPLE_RUN_COUNT = 400
_FIGURE_SAMPLE_RUN_COUNT = 50
# Fragments of common words, which identify the ligature that an unmapped glyph represents.
_LIGATURE_CONTEXTS = {
    "fi": re.compile(r"fi(?:rst|n[ade]|eld|g|x|lt|t|ve|c[ai]|ed|es|ni|le|rm)"),
    "fl": re.compile(r"fl(?:ow|u[exci]|at|ect|oa|ex|ict|oo|ip|y|ag)"),
    "ff": re.compile(r"(?:[eo]|di|su|sta|cli)ff(?:e[rc]|ort|us|s|$)"),
    "ffi": re.compile(r"(?:[eoa]|di|su|tra)ffi(?:c|n|l|x)"),
    "ffl": re.compile(r"(?:shu|o|ba)ffl"),
}


def validate_text_layer(pdf_file: PdfFile) -> tuple[set[int], list[Diagnostic]]:
    """Return the numbers of the pages whose text layer is unreliable, and diagnostics that say why.

    Repairs ligatures and removes garbled text in `pdf_file`. Raises an error if no page has usable text.
    """
    repaired_count = _repair_ligatures(pdf_file.pages)
    pages_by_code: dict[DiagnosticCode, list[int]] = defaultdict(list)
    for page in pdf_file.pages:
        text_runs = [run for run in page.runs if not (run.font.math or run.in_figure)]
        text = "".join([run.text for run in text_runs])
        unreadable_count = 0 if text.isascii() else len(_UNMAPPED_CHARACTER.findall(text))
        if page.number in pdf_file.damaged_page_numbers:
            pages_by_code["malformed"].append(page.number)
        elif unreadable_count > max(_MAX_UNREADABLE_RATIO * len(text), _MAX_UNREADABLE_COUNT) or _is_garbled_text(
            text_runs
        ):
            pages_by_code["unreadable_text"].append(page.number)
            if unreadable_count > _MAX_USABLE_UNREADABLE_RATIO * len(text) or _is_garbled_text(text_runs):
                page.runs = []
        elif _is_scanned_page(page, len(text)):
            pages_by_code["scanned"].append(page.number)
            page.images.clear()
    unreadable_pages = set(pages_by_code.get("unreadable_text", []))
    if len(unreadable_pages) > _MAX_UNREADABLE_PAGE_RATIO * len(pdf_file.pages):
        unreadable_pages = {page.number for page in pdf_file.pages}
    min_character_count = _MIN_PAGE_CHARACTER_COUNT if pages_by_code else 0
    if not any(
        page.number not in unreadable_pages
        and sum(len(run.text) for run in page.runs[:_LENGTH_SAMPLE_RUN_COUNT]) > min_character_count
        for page in pdf_file.pages
    ):
        code = max(pages_by_code, key=lambda code: len(pages_by_code[code]), default=None)
        raise UnreadableSourceError(code or "empty_source", _ERROR_MESSAGES[code])
    diagnostics = [
        Diagnostic(
            code=code,
            message=_WARNING_TEMPLATES[code].format(_format_page_ranges(pages)),
            source="pdf",
            page=pages[0],
            count=len(pages),
        )
        for code, pages in pages_by_code.items()
    ]
    if repaired_count:
        message = "The PDF's text layer has lost its ligatures; they were restored from the words around them."
        diagnostics.append(
            Diagnostic(code="unreadable_text", severity="info", message=message, source="pdf", count=repaired_count)
        )
    return {number for pages in pages_by_code.values() for number in pages}, diagnostics


_ERROR_MESSAGES: dict[DiagnosticCode | None, str] = {
    "scanned": "The PDF is a scan with no text layer; it needs OCR.",
    "unreadable_text": "The PDF's fonts have no valid Unicode mapping; it needs OCR.",
    "malformed": "The PDF's pages are damaged.",
    None: "The PDF has no text.",
}
_WARNING_TEMPLATES: dict[DiagnosticCode, str] = {
    "scanned": "Scanned pages, whose text is missing or comes from OCR: {}.",
    "unreadable_text": "Pages whose fonts have no valid Unicode mapping: {}.",
    "malformed": "Damaged pages, which could not be read: {}.",
}


def _is_garbled_text(runs: list[TextRun]) -> bool:
    """Return whether too few of `runs` look like words, as happens with a wrongly mapped font.

    Code, numbers and sequences are not words either, so they are excluded from the sample.
    """
    words = [run.text for run in runs[:_WORD_SAMPLE_RUN_COUNT] if not run.font.mono]
    if len(_COMMON_WORDS.intersection(words)) > 1:
        return False
    sample = [
        word for word in words if len(word) > _MAX_SHORT_WORD_LENGTH and 2 * sum(map(str.isalpha, word)) >= len(word)
    ]
    wordlike_count = sum(bool(_WORDLIKE.fullmatch(word)) for word in sample)
    return len(sample) >= _MIN_SAMPLE_WORD_COUNT and wordlike_count < _MIN_WORDLIKE_RATIO * len(sample)


def _is_scanned_page(page: Page, character_count: int) -> bool:
    """Return whether `page` is a scan, or has had its glyphs converted to outlines or small images."""
    image_area = sum((rect.x1 - rect.x0) * (rect.bottom - rect.top) for rect in page.images)
    if any(run.in_figure for run in page.runs[:_FIGURE_SAMPLE_RUN_COUNT]):
        return False
    if character_count < _MIN_PAGE_CHARACTER_COUNT:
        has_caption = any(run.text.lower().startswith(("fig", "tab")) for run in page.runs)
        return not has_caption and (
            image_area > _MIN_SCAN_AREA_RATIO / 2 * page.width * page.height
            or len(page.shapes) + len(page.images) > _MAX_FIGURE_SHAPE_COUNT
        )
    return page.has_invisible_text and image_area > _MIN_SCAN_AREA_RATIO * page.width * page.height


def _repair_ligatures(pages: list[Page]) -> int:
    """Replace unmapped glyphs inside words with ligatures, and return the number of repaired runs.

    Each glyph gets the ligature that turns most of its words into known ones.
    """
    runs_by_glyph: dict[tuple[str, str], list[TextRun]] = defaultdict(list)
    for page in pages:
        if _UNMAPPED_CHARACTER.search("".join([run.text for run in page.runs])):
            page.runs = _merge_runs_at_unmapped_glyphs(page.runs)
            for run in page.runs:
                for glyph in set(_UNMAPPED_CHARACTER_IN_WORD.findall(run.text)):
                    runs_by_glyph[run.font.name, glyph].append(run)
    repaired_count = 0
    for (_, glyph), runs in runs_by_glyph.items():
        candidates_by_run = [_find_candidate_ligatures(run.text.lower(), glyph) for run in runs]
        best_ligature = max(
            _LIGATURE_CONTEXTS, key=lambda ligature: sum(ligature in candidates for candidates in candidates_by_run)
        )
        if 2 * sum(map(bool, candidates_by_run)) >= len(runs):
            for run, candidates in zip(runs, candidates_by_run, strict=True):
                # U+FFFD may represent a different ligature in each word.
                run.text = run.text.replace(
                    glyph, candidates[-1] if candidates and glyph == "\ufffd" else best_ligature
                )
            repaired_count += len(runs)
    return repaired_count


def _find_candidate_ligatures(word: str, glyph: str) -> list[str]:
    """Return the ligatures that give a known word fragment when substituted for `glyph` in `word`."""
    return [
        ligature for ligature, context in _LIGATURE_CONTEXTS.items() if context.search(word.replace(glyph, ligature))
    ]


def _merge_runs_at_unmapped_glyphs(runs: list[TextRun]) -> list[TextRun]:
    """Merge adjacent `runs` that meet at an unmapped glyph.

    An unmapped ligature is often drawn separately from the rest of its word.
    """
    merged: list[TextRun] = []
    for run in runs:
        previous = merged[-1] if merged else None
        is_adjacent = (
            previous
            and previous.baseline == run.baseline
            and abs(run.x0 - previous.x1) < _MAX_LIGATURE_GAP_EM * run.size
            and not (run.font.math or previous.font.math)
        )
        if previous and is_adjacent and _UNMAPPED_CHARACTER.search(previous.text[-1] + run.text[0]):
            previous.text, previous.x1 = previous.text + run.text, run.x1
        else:
            merged.append(run)
    return merged


def _format_page_ranges(page_numbers: list[int]) -> str:
    """Format ascending `page_numbers` as ranges, such as "2-4, 7"."""
    page_set = set(page_numbers)
    starts = [page for page in page_numbers if page - 1 not in page_set]
    ends = [page for page in page_numbers if page + 1 not in page_set]
    return ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))
