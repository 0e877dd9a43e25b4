"""Measure how much of each publisher's article its document retains: python benchmarks/publishers.py CORPUS

CORPUS contains XML files at any depth, each with its PDF, if it has one, under the same stem. The expected content is
counted with the standard library's parser and none of the readers' code. The documents come from `udom convert`.
"""

import argparse
import html
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from udom.math.katex import is_accepted_by_parser

MIN_RECALL = {"words": 0.97, "references": 0.95, "formulas": 0.99, "boxes": 0.95}
_BODY_TAGS = {"body", "floats-group", "floats"}
_SUB_ARTICLE_TAGS = {"sub-article", "response"}
_NON_TEXT_TAGS = {"math", "tex-math", "alt-text", "long-desc", "object-id", "permissions", "institution-id"}
_IGNORED_REFERENCE_TAGS = {"label", "pub-id", "source-text", "given-names", "given-name", *_NON_TEXT_TAGS}
_INLINE_TAGS = {
    "italic",
    "bold",
    "sub",
    "sup",
    "inf",
    "sc",
    "small-caps",
    "underline",
    "named-content",
    "xref",
    "cross-ref",
}
_MIN_REFERENCE_WORD_RATIO = 0.9
_MIN_BODY_WORDS = 20  # a shorter body is a placeholder

Component = dict[str, Any]


def parse_xml(path: Path) -> Element:
    """Parse the XML file at `path`, resolving HTML entities and removing namespaces from tags."""
    text = re.sub(r"&[A-Za-z]\w+;", lambda entity: html.escape(html.unescape(entity[0])), path.read_text("utf-8"))
    root = ElementTree.fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def iter_outermost_elements(element: Element, tags: set[str]) -> Iterator[Element]:
    """Yield the outermost descendants of `element` whose tag is in `tags`, skipping sub-articles."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _SUB_ARTICLE_TAGS:
            yield from iter_outermost_elements(child, tags)


def extract_text(element: Element, excluded_tags: set[str]) -> str:
    child_texts = (
        (" " if child.tag in excluded_tags else extract_text(child, excluded_tags)) + (child.tail or "")
        for child in element
    )
    separator = "" if element.tag in _INLINE_TAGS else " "
    return separator + (element.text or "") + "".join(child_texts) + separator


def count_words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", text.lower()))


def get_text_without_math(component: Component) -> str:
    """Return the label, title and text of `component`, without its formulas."""
    text = component["text"]
    for span in reversed([span for span in component["spans"] if span["type"] == "math"]):
        text = f"{text[: span['start']]} {text[span['end'] :]}"
    title = component.get("title") or {}
    return f"{component['label'] or component['number'] or ''} {title.get('text', '')} {text}"


def count_retained_content(root: Element, components: list[Component]) -> dict[str, tuple[int, int]]:
    """Return the retained count and the total count of words, references and formulas."""
    source_words = count_words(
        " ".join(extract_text(part, _NON_TEXT_TAGS) for part in iter_outermost_elements(root, _BODY_TAGS))
    )
    document_words = count_words(
        " ".join(
            get_text_without_math(component)
            for component in components
            if component["type"] not in ("reference", "abstract")
        )
    )

    source_entries = [
        count_words(extract_text(entry, _IGNORED_REFERENCE_TAGS))
        for entry in iter_outermost_elements(root, {"ref", "bib-reference"})
    ]
    unmatched_references = [
        count_words(component["text"]) for component in components if component["type"] == "reference"
    ]
    matched_count = 0
    for entry in source_entries:
        best_match = max(
            unmatched_references,
            key=lambda reference_words: ((reference_words & entry).total(), -reference_words.total()),
            default=None,
        )
        if best_match is not None and (best_match & entry).total() >= _MIN_REFERENCE_WORD_RATIO * entry.total():
            unmatched_references.remove(best_match)
            matched_count += 1

    formula_elements = iter_outermost_elements(root, {"disp-formula", "inline-formula", "formula", "math", "tex-math"})
    source_formula_count = sum(
        any(part.tag in ("math", "tex-math") for part in element.iter()) for element in formula_elements
    )
    formulas = [c["text"][s["start"] + 1 : s["end"] - 1] for c in components for s in c["spans"] if s["type"] == "math"]
    return {
        "words": ((source_words & document_words).total(), source_words.total()),
        "references": (matched_count, len(source_entries)),
        "formulas": (sum(map(is_accepted_by_parser, formulas)), max(source_formula_count, len(formulas))),
    }


def is_full_text(root: Element) -> bool:
    return any(
        count_words(extract_text(body, set())).total() >= _MIN_BODY_WORDS
        for body in iter_outermost_elements(root, {"body"})
    )


def convert_articles(articles: list[Path], directory: Path) -> float:
    """Convert `articles` into `directory`/out, and return the elapsed seconds."""
    for article in articles:
        (article_directory := directory / "in" / article.stem).mkdir(parents=True)
        for file in filter(Path.exists, (article, article.with_suffix(".pdf"))):
            shutil.copy(file, article_directory)
    start_time = time.monotonic()
    subprocess.run([sys.executable, "-m", "udom", "convert", directory / "in", "-o", directory / "out"], check=False)
    return time.monotonic() - start_time


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    roots = {path: parse_xml(path) for path in sorted(parser.parse_args().corpus.rglob("*xml"))}
    articles = [path for path, root in roots.items() if is_full_text(root)]
    rows, missed_targets = [], []
    with tempfile.TemporaryDirectory() as directory:
        seconds = convert_articles(articles, Path(directory))
        for path in articles:
            if not (output := Path(directory, "out", path.stem, "document.json")).exists():
                missed_targets.append(f"{path.name} did not convert")
                continue
            document = json.loads(output.read_bytes())
            components = document["components"]
            row = count_retained_content(
                roots[path], [component for component in components if component["source"] == "jats"]
            )
            if path.with_suffix(".pdf").exists():
                row["boxes"] = sum(bool(component["position"]["boxes"]) for component in components), len(components)
            rows.append(row)
            missed_targets += [
                f"{path.name}: {name}" for name, (retained, total) in row.items() if retained < MIN_RECALL[name] * total
            ]
            summary = "  ".join(f"{name} {retained}/{total}" for name, (retained, total) in row.items())
            print(f"{path.stem[:34]:34}  {document['quality']['grade']}  {summary}")
    for name, target in MIN_RECALL.items():
        if pairs := [row[name] for row in rows if name in row and row[name][1]]:
            retained, total = map(sum, zip(*pairs, strict=True))
            worst = min(retained_count / total_count for retained_count, total_count in pairs)
            print(
                f"{name}: {retained}/{total} = {retained / total:.2%}; worst article {worst:.2%}; target {target:.0%}"
            )
    print(
        f"{len(rows)} of {len(articles)} converted in {seconds:.1f} s",
        *(f"MISSED {m}" for m in missed_targets),
        sep="\n",
    )
    return int(bool(missed_targets) or not articles)


if __name__ == "__main__":
    sys.exit(main())
