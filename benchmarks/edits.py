"""Measure how often fusion detects a single edit that was made to the LaTeX after the PDF was built.

python benchmarks/edits.py PAPERS
"""

import pickle
import random
import re
import sys
from collections import Counter
from pathlib import Path

from udom.conversion.engines import ENGINES, read_source, select_main_files
from udom.fusion import fuse_sources
from udom.model import Equation, Table
from udom.sources.inputs import InputResolver
from udom.sources.local.discovery import DiscoveryContext
from udom.sources.local.locations import LocalPaper
from udom.sources.local.pdf_probe import probe_pdf


def find_match_outside_spans(component, pattern):
    """Return the first match of `pattern` in a paragraph that touches no span, or None."""
    if component.type != "paragraph":
        return None
    matches = re.finditer(pattern, component.text)
    return next(
        (
            match
            for match in matches
            if not any(span.start <= match.end() and match.start() <= span.end for span in component.spans)
        ),
        None,
    )


def insert_negation(component):
    """Insert "not" after an "is" in a paragraph, and return whether `component` changed."""
    if match := find_match_outside_spans(component, r"(?<= is )[a-z]{4,}(?= )"):
        component.replace_range(match.start(), match.end(), f"not {match[0]}")
        return True
    return False


def replace_word(component):
    """Replace one word of a paragraph, and return whether `component` changed."""
    if match := find_match_outside_spans(component, r"(?<= the )[a-z]{6,}(?= )"):
        component.replace_range(match.start(), match.end(), "opposite")
        return True
    return False


def replace_equation_digit(component):
    """Replace a 2 with a 7 in a display equation, and return whether `component` changed."""
    if isinstance(component, Equation) and "2" in component.latex and "\\begin" not in component.latex:
        component.latex = component.latex.replace("2", "7", 1)
        return True
    return False


def replace_inline_math_digit(component):
    """Replace a 2 with a 7 in an inline formula, and return whether `component` changed."""
    for span in component.spans if component.type == "paragraph" else ():
        if span.type == "math" and (offset := component.text.find("2", span.start, span.end)) >= 0:
            component.replace_range(offset, offset + 1, "7")
            return True
    return False


def replace_equation_sign(component):
    """Replace a plus with a minus in a display equation, and return whether `component` changed."""
    if isinstance(component, Equation) and "+" in component.latex:
        component.latex = component.latex.replace("+", "-", 1)
        return True
    return False


def swap_cells(component):
    """Swap two numeric cells in one row of a table, and return whether `component` changed."""
    for row in component.grids[0].get_rows() if isinstance(component, Table) and component.grids else ():
        cells = [cell for cell in row if re.fullmatch(r"\d+\.\d+", cell.text) and not cell.spans]
        if len(cells) > 1 and cells[0].text != cells[1].text:
            cells[0].text, cells[1].text = cells[1].text, cells[0].text
            return True
    return False


def copy_via_pickle(value):
    return pickle.loads(pickle.dumps(value))  # many times faster than deepcopy


def count_conflict_warnings(parse_results):
    """Fuse `parse_results`, and return the number of warnings that the sources disagree."""
    diagnostics = fuse_sources(parse_results).diagnostics
    return sum(
        diagnostic.code in ("conflict", "contradicted", "other_version") and diagnostic.severity == "warning"
        for diagnostic in diagnostics
    )


def main(papers_directory):
    rng, edit_counts, detection_counts, false_alarm_count = random.Random(0), Counter(), Counter(), 0
    context = DiscoveryContext(select_main_files, probe_pdf, has_rejected_source=lambda paper: False)
    for origin in InputResolver(sorted(map(str, Path(papers_directory).glob("*/"))), context):
        if not isinstance(origin, LocalPaper):
            continue
        sources = origin.load_sources(("pdf", "latex")).sources
        if len(sources) < 2:
            continue
        latex, pdf = (read_source(name, sources[name], ENGINES[name]["builtin"]) for name in ("latex", "pdf"))
        latex.assets = {}
        false_alarm_count += (baseline_warning_count := count_conflict_warnings(copy_via_pickle([latex, pdf])))
        for edit in (
            insert_negation,
            replace_word,
            replace_equation_digit,
            replace_inline_math_digit,
            replace_equation_sign,
            swap_cells,
        ):
            edited = copy_via_pickle(latex)
            if any(map(edit, rng.sample(edited.components, len(edited.components)))):
                edit_counts[edit.__name__] += 1
                detection_counts[edit.__name__] += (
                    count_conflict_warnings([edited, copy_via_pickle(pdf)]) > baseline_warning_count
                )
    for name, count in edit_counts.items():
        print(f"{name:20} {detection_counts[name]} of {count}")
    print(f"warnings with no edit: {false_alarm_count}")


if __name__ == "__main__":
    main(sys.argv[1])
