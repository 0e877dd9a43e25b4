"""Metrics from document.json, which judge.py cannot compute from Markdown."""

import html
import json
import re
import subprocess
import unicodedata
from collections import Counter
from pathlib import Path
from statistics import mean

from udom.model import Document
from udom.model.span_invariants import find_document_violations

MIN_BOXED_WORD_RATIO = 0.9  # less than 1, to allow for ligatures and line breaks
MAX_FOREIGN_WORD_RATIO = 0.1  # of the words in a paragraph's boxes
MIN_GRADE_A_FIDELITY = 80  # a paper under this must not get an A
_WORD_ELEMENT = re.compile(r'<word xMin="([^"]+)" yMin="([^"]+)" xMax="([^"]+)" yMax="([^"]+)">([^<]*)')

Word = tuple[float, float, str]  # its centre, and its text


def measure_documents(
    papers_directory: Path, output_directory: Path, fidelity: dict[str, float], with_pdf: bool
) -> dict[str, float]:
    """Return the pass percentage of each check over all papers in `fidelity`, and the grade metrics.

    A check with nothing to count is omitted.
    """
    pass_counts: Counter[str] = Counter()
    total_counts: Counter[str] = Counter()
    undeserved_a_count, overall_scores = 0, []
    for name, score in fidelity.items():
        file = output_directory / name / "document.json"
        document = json.loads(file.read_text("utf-8")) if file.exists() else None
        components = document["components"] if document else []
        is_grade_a = document is not None and document["quality"]["grade"] == "A"
        undeserved_a_count += is_grade_a and score < MIN_GRADE_A_FIDELITY
        overall_scores += [document["quality"]["overall"]] if document else []
        checks = {
            "paragraphs_boxed": check_paragraph_boxes(
                components, extract_pdf_words(papers_directory / name / "paper.pdf")
            )
            if with_pdf
            else [],
            "citations_with_target": check_citation_targets(components),
            "figures_with_image": check_figure_images(components, file.parent),
            "grade_a": [is_grade_a],
        }
        for kind, results in checks.items():
            pass_counts[kind] += sum(results)
            total_counts[kind] += len(results)
    percentages = {kind: round(100 * pass_counts[kind] / count, 2) for kind, count in total_counts.items() if count}
    return percentages | {"undeserved_a": undeserved_a_count, "overall": round(100 * mean(overall_scores or [0]), 1)}


def find_invalid_spans(output_directory: Path) -> list[str]:
    """Return a message, prefixed with the paper's name, for each violation of a span invariant."""
    return [
        f"{path.parent.name}, {message}"
        for path in sorted(output_directory.glob("*/document.json"))
        for message in find_document_violations(Document.model_validate_json(path.read_bytes()))
    ]


def check_citation_targets(components: list[dict]) -> list[bool]:
    """Return for each citation whether it has targets and all of them are references of the document."""
    reference_ids = {component["id"] for component in components if component["type"] == "reference"}
    spans = (span for component in components for span in component.get("spans", []))
    return [bool(s.get("targets")) and reference_ids.issuperset(s["targets"]) for s in spans if s["type"] == "citation"]


def check_figure_images(components: list[dict], directory: Path) -> list[bool]:
    """Return for each figure whether it has images and all their files exist in `directory`."""
    image_lists = (component.get("images", []) for component in components if component["type"] == "figure")
    return [bool(images) and all((directory / image).is_file() for image in images) for images in image_lists]


def check_paragraph_boxes(components: list[dict], pages: list[list[Word]]) -> list[bool]:
    """Return for each paragraph with words whether its boxes contain those words and few others."""
    results = []
    for paragraph in (component for component in components if component["type"] == "paragraph"):
        prose = paragraph["text"]
        for span in reversed([span for span in paragraph.get("spans", []) if span["type"] == "math"]):
            prose = f"{prose[: span['start']]} {prose[span['end'] :]}"
        if not _extract_words(prose):
            continue
        boxed_text = " ".join(
            text
            for box in paragraph.get("position", {}).get("boxes", [])
            for page in pages[box["page"] - 1 : box["page"]]
            for x, y, text in page
            if box["x0"] <= x <= box["x1"] and box["y0"] <= y <= box["y1"]
        )
        results.append(
            _compute_word_recall(prose, boxed_text) >= MIN_BOXED_WORD_RATIO
            and _compute_word_recall(boxed_text, paragraph["text"]) >= 1 - MAX_FOREIGN_WORD_RATIO
        )
    return results


def extract_pdf_words(pdf: Path) -> list[list[Word]]:
    """Return the words of each page, extracted by poppler, which shares no code with UDOM's PDF reader."""
    bbox_xml = subprocess.run(["pdftotext", "-bbox", "-cropbox", pdf, "-"], capture_output=True, check=True).stdout
    return [
        [
            ((float(x0) + float(x1)) / 2, (float(y0) + float(y1)) / 2, html.unescape(text))
            for x0, y0, x1, y1, text in _WORD_ELEMENT.findall(page)
        ]
        for page in bbox_xml.decode("utf-8", "replace").split("<page ")[1:]
    ]


def _extract_words(text: str, min_length: int = 3) -> list[str]:
    """Return the ASCII-folded words of `text` with at least `min_length` letters.

    Shorter words are mostly symbols of a formula.
    """
    folded = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.findall(f"[a-z]{{{min_length},}}", folded)


def _compute_word_recall(text: str, reference_text: str) -> float:
    """Return the ratio of the words of `text` that occur in `reference_text`, ignoring hyphenation."""
    letters = "".join(_extract_words(reference_text, min_length=1))
    words = _extract_words(text)
    return sum(word in letters for word in words) / len(words) if words else 0.0
