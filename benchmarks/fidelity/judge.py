# /// script
# requires-python = ">=3.14"
# dependencies = ["lxml", "markdown-it-py"]
# ///
"""Score any converter's Markdown against the facts of each paper.

OUTPUTS contains <paper>.md or <paper>/document.md for each directory in PAPERS. A missing output fails every fact.
"""

import argparse
import html
import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from pathlib import Path
from statistics import mean
from typing import Any

import lxml.html
from common import SearchableText, find_longest_increasing_subsequence, normalize_words, parse_formulas, to_alphanumeric
from markdown_it import MarkdownIt

Fact = dict[str, Any]
FACT_KINDS = (
    "text headings display_math inline_math equation_numbers citations cross_references macros captions tables"
    " references"
).split()
SOURCE_PATTERNS = {"pdf": "paper.pdf", "html": "paper.html", "latex": "source.*gz"}
MIN_FACT_COUNT = 3  # a paper needs this many facts of a kind for the kind to count
MAX_CELL_SPAN = 99  # Bounds the grid of a malformed table.
MAX_CITATION_RANGE = 60  # A wider range of numbers is not expanded.
WEAK_PASS_RATE = 0.95  # Kinds of fact below it are listed beside the paper.
MATH_OR_CODE = re.compile(
    r"^[ \t>]*``` ?math\n(?P<fenced>.*?)```|\$`(?P<ticked>[^`]+)`\$|^[ \t>]*```.*?^[ \t>]*```|`[^`\n]+`|\\\$"
    r"|\$\$(?P<display>(?:(?!\n\n\n).)+?)\$\$|\$(?P<inline>(?:[^$\\\n]|\\.|\n(?!\n))+?)\$",
    re.S | re.M,
)
FORMULA_PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")
BLOCK_TAGS = "p li td th h1 h2 h3 h4 h5 h6 div br pre caption figcaption dt dd".split()


class MarkdownOutput:
    """A rendered Markdown document: its prose, formulas, headings and table grids."""

    def __init__(self, markdown: str) -> None:
        self.formula_sources: list[str] = []
        with_placeholders = MATH_OR_CODE.sub(self.extract_formula, markdown)
        self.formulas = parse_formulas(self.formula_sources)
        shapes = [formula.shape or "\0" for formula in self.formulas]
        self.shapes, self.shape_offsets = "".join(shapes), [0, *accumulate(map(len, shapes))]
        rendered_html = (
            MarkdownIt("commonmark").enable("table").render(re.sub(r"\[\^[^\]]+\]:?", " ", with_placeholders))
        )
        tree = lxml.html.fragment_fromstring(
            re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", rendered_html), "div"
        )
        for block in tree.iter(*BLOCK_TAGS):
            block.tail = " " + (block.tail or "")
        self.text_with_placeholders = tree.text_content()
        self.searchable = SearchableText(self.expand_placeholders(self.text_with_placeholders))
        self.words = f" {normalize_words(self.searchable.text)} "
        self.alt_words = normalize_words(" ".join(tree.xpath("//img/@alt")))
        self.headings = [
            (int(h.tag[1]), self.get_alphanumeric_text(h)) for h in tree.iter("h1", "h2", "h3", "h4", "h5", "h6")
        ]
        self.grids = [self.build_cell_grid(table) for table in tree.iter("table")]
        self.raw_commands = re.findall(
            r"\\[A-Za-z]{2,}", " ".join(tree.xpath("//text()[not(ancestor::code or ancestor::pre)]"))
        )

    def extract_formula(self, match: re.Match[str]) -> str:
        """Record the formula that `match` contains, and return its placeholder. Code is returned unchanged."""
        if match.lastgroup is None:
            return match[0]
        self.formula_sources.append(
            html.unescape(re.sub(r"\n[ \t]*> ?", "\n", match[match.lastgroup])).replace("&", " & ")
        )
        self.formula_sources[-1] = self.formula_sources[-1].replace("\\ & ", "\\&")
        return f"\ue000{len(self.formula_sources) - 1}\ue001"

    def expand_placeholders(self, text: str) -> str:
        """Replace each formula placeholder in `text` with the formula's shape."""
        return FORMULA_PLACEHOLDER.sub(
            lambda placeholder: f" {self.formulas[int(placeholder[1])].shape or 'unreadable'} ", text
        )

    def get_alphanumeric_text(self, element: lxml.html.HtmlElement) -> str:
        return to_alphanumeric(self.expand_placeholders(element.text_content()))

    def build_cell_grid(self, table: lxml.html.HtmlElement) -> list[list[str]]:
        """Return the normalized cell texts of `table` by row and column. Positions that a span covers are empty."""
        cells: dict[tuple[int, int], str] = {}
        rows = table.xpath("./tr|./*/tr")
        for row_index, row in enumerate(rows):
            column_index = 0
            for cell in row.xpath("./td|./th"):
                while (row_index, column_index) in cells:
                    column_index += 1
                rowspan, colspan = (
                    min(int(re.sub(r"\D", "", cell.get(n, "")) or 1), MAX_CELL_SPAN) for n in ("rowspan", "colspan")
                )
                cells |= {(row_index + i, column_index + j): "" for i in range(rowspan) for j in range(colspan)} | {
                    (row_index, column_index): self.get_alphanumeric_text(cell)
                }
        width = 1 + max((column_index for _, column_index in cells), default=0)
        return [
            [cells.get((row_index, column_index), "") for column_index in range(width)]
            for row_index in range(len(rows))
        ]

    def check_sentences(self, facts: list[Fact]) -> list[bool]:
        """Return for each fact whether its sentence occurs exactly once, verbatim and in reading order."""
        occurs_once = [(self.words.count(f" {f['words']} ") or self.alt_words.count(f["words"])) == 1 for f in facts]
        ordered_indexes = [i for i, fact in enumerate(facts) if occurs_once[i] and fact["ordered"]]
        in_order = {
            ordered_indexes[i]
            for i in find_longest_increasing_subsequence([self.words.find(facts[i]["words"]) for i in ordered_indexes])
        }
        return [occurs_once[i] and (i in in_order or not fact["ordered"]) for i, fact in enumerate(facts)]

    def check_headings(self, facts: list[Fact]) -> list[bool]:
        """Return for each fact whether a heading has its number and title, at the correct relative depth."""
        level_offsets = [
            {
                level - f["depth"]
                for level, text in self.headings
                if text.endswith(to_alphanumeric(f["number"] + f["title"]))
            }
            for f in facts
        ]
        common_offset = Counter(level for offsets in level_offsets for level in offsets).most_common(1)
        return [bool(common_offset) and common_offset[0][0] in offsets for offsets in level_offsets]

    def has_equation_number(self, fact: Fact) -> bool:
        r"""Return whether the formula of `fact` has its number, as a `\tag` or directly beside it."""
        number = re.escape(fact["number"])
        for match in re.finditer(re.escape(fact["shape"]), self.shapes):
            first, last = (bisect_right(self.shape_offsets, offset) - 1 for offset in (match.start(), match.end() - 1))
            for i in range(first, last + 1):
                placeholder = f"\ue000{i}\ue001"
                if re.search(rf"\\tag\*?\{{\(?{number}\)?\}}|\({number}\)\W*$", self.formula_sources[i]) or re.search(
                    rf"{placeholder}[^\w\ue000]{{0,12}}\({number}\)|\({number}\)[^\w\ue001]{{0,12}}{placeholder}",
                    self.text_with_placeholders,
                ):
                    return True
        return False

    def has_markup_text(self, fact: Fact) -> bool:
        """Return whether the text between the contexts of `fact` equals the PDF's. "Eq. 3" equals "Equation 3"."""

        def abbreviate_labels(text: str) -> str:
            return to_alphanumeric(re.sub(r"\b(eq|fig|sec|tab|alg|app)[a-z]*", r"\1", text))

        return any(
            abbreviate_labels(gap) == abbreviate_labels(fact["printed"])
            for gap in self.searchable.find_texts_between(fact["left"], fact["right"])
        )

    def has_citation(self, fact: Fact) -> bool:
        """Return whether the citation of `fact` has the same numbers or years and first author as in the PDF.

        Ranges and order do not matter.
        """

        def extract_numbers(text: str) -> set[int]:
            ranges = re.findall(r"(\d+)\]?\s*[–—-]+\s*\[?(\d+)", text)
            range_numbers = {
                n for a, b in ranges if int(b) - int(a) < MAX_CITATION_RANGE for n in range(int(a), int(b))
            }
            return range_numbers | set(map(int, re.findall(r"\d+", text)))

        first_author = "".join(re.findall(r"[a-z]{4,}", fact["printed"])[:1])
        return any(
            extract_numbers(gap) == extract_numbers(fact["printed"])
            and first_author in to_alphanumeric(gap)
            and "@" not in gap
            for gap in self.searchable.find_texts_between(fact["left"], fact["right"])
        )

    def has_caption(self, fact: Fact) -> bool:
        pattern = rf"{fact['kind']}(?:ure|le|orithm)?{fact['number']}{to_alphanumeric(fact['words'])}"
        return bool(re.search(pattern, self.searchable.alphanumeric + to_alphanumeric(self.alt_words)))

    def has_table_row(self, fact: Fact) -> bool:
        """Return whether the cells of `fact` are adjacent in one table row, the last one below the expected cell."""
        cells = fact["cells"]
        for grid in self.grids:
            for row_index, row in enumerate(grid):
                nonempty_cells = [(column_index, text) for column_index, text in enumerate(row) if text]
                for start in range(len(nonempty_cells) - len(cells) + 1):
                    window = nonempty_cells[start : start + len(cells)]
                    if [text for _, text in window] == cells and fact["above"] in (
                        None,
                        grid[row_index - 1][window[-1][0]],
                    ):
                        return True
        return False

    def check_facts(self, kind: str, facts: list[Fact]) -> list[bool]:
        """Return for each of `facts`, which are all of one `kind`, whether the output satisfies it."""
        if kind in ("text", "headings"):
            return self.check_sentences(facts) if kind == "text" else self.check_headings(facts)
        checks: dict[str, Callable[[Fact], bool]] = {
            "display_math": lambda fact: fact["shape"] in self.shapes,
            "inline_math": lambda fact: fact["shape"] in self.shapes,
            "equation_numbers": self.has_equation_number,
            "citations": self.has_citation,
            "cross_references": self.has_markup_text,
            "macros": self.has_markup_text,
            "captions": self.has_caption,
            "tables": self.has_table_row,
            "references": lambda fact: to_alphanumeric(fact["words"]) in self.searchable.alphanumeric,
        }
        return [checks[kind](fact) for fact in facts]


def score_paper(paper_directory: Path, output_directory: Path) -> dict[str, Any]:
    """Return one paper's fidelity, pass rates by kind of fact, failed facts and formula count."""
    facts = json.loads((paper_directory / "facts.json").read_text("utf-8"))
    files = [
        file
        for file in (
            output_directory / f"{paper_directory.name}.md",
            output_directory / paper_directory.name / "document.md",
        )
        if file.exists()
    ]
    output = MarkdownOutput(files[0].read_text("utf-8", "replace") if files else "")
    results = {kind: output.check_facts(kind, facts[kind]) for kind in FACT_KINDS if len(facts[kind]) >= MIN_FACT_COUNT}
    pass_rates = {kind: mean(passed) for kind, passed in results.items()}
    failed = {
        kind: [f for f, ok in zip(facts[kind], passed, strict=True) if not ok] for kind, passed in results.items()
    }
    failed["leaks"] = [fact for fact in facts["hidden"] if fact["words"] in output.words]
    failed["unrendered"] = [
        tex for tex, f in zip(output.formula_sources, output.formulas, strict=True) if not f.renders
    ]
    failed["raw_commands"] = output.raw_commands
    return {
        "fidelity": mean(pass_rates.values()),
        "rates": pass_rates,
        "failed": failed,
        "formulas": len(output.formula_sources),
    }


def summarize_scores(results: list[dict[str, Any]]) -> dict[str, float]:
    """Return the mean over papers for each kind of fact, their mean as the fidelity, and the defect totals."""
    by_kind = {kind: [r["rates"][kind] for r in results if kind in r["rates"]] for kind in FACT_KINDS}
    rates = {kind: 100 * mean(values) for kind, values in by_kind.items() if values}
    totals = {name: sum(len(r["failed"][name]) for r in results) for name in ("leaks", "unrendered", "raw_commands")}
    return {
        "fidelity": mean(rates.values()),
        **rates,
        "worst_paper": 100 * min(r["fidelity"] for r in results),
        "formulas_rendering": 100 - 100 * totals["unrendered"] / max(1, sum(r["formulas"] for r in results)),
        "leaked_sentences": totals["leaks"],
        "raw_commands_per_paper": totals["raw_commands"] / len(results),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", type=Path, metavar="PAPERS")
    parser.add_argument("outputs", type=Path, metavar="OUTPUTS")
    parser.add_argument("--show", metavar="PAPER", help="list one paper's failed facts")
    parser.add_argument(
        "--having", choices=SOURCE_PATTERNS, default="pdf", help="only the papers that have this source"
    )
    parser.add_argument("--json", action="store_true", help="print the summary and each paper's fidelity as JSON")
    args = parser.parse_args()
    if args.show:
        for kind, failures in score_paper(args.papers / args.show, args.outputs)["failed"].items():
            for failure in failures:
                print(kind, json.dumps(failure, ensure_ascii=False))
        return
    papers = sorted(file.parent for file in args.papers.glob(f"*/{SOURCE_PATTERNS[args.having]}"))
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(score_paper, papers, [args.outputs] * len(papers)))
    summary = {name: round(value, 2) for name, value in summarize_scores(results).items()}
    fidelity_by_paper = {paper.name: round(100 * r["fidelity"], 1) for paper, r in zip(papers, results, strict=True)}
    if args.json:
        print(json.dumps({"summary": summary, "papers": fidelity_by_paper}))
        return
    for (name, fidelity), result in zip(fidelity_by_paper.items(), results, strict=True):
        weak_kinds = (f"{kind} {100 * rate:.0f}" for kind, rate in result["rates"].items() if rate < WEAK_PASS_RATE)
        print(f"{name:20}{fidelity:6.1f}  {', '.join(weak_kinds)}")
    print("", *(f"{name:24}{value:8.2f}" for name, value in summary.items()), sep="\n")


if __name__ == "__main__":
    main()
