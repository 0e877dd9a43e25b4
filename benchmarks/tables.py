"""Markdown tables of a benchmark run's metrics."""

from baseline import MetricsByRun

TABLE_COLUMNS = [
    {
        "papers": "Papers",
        "fidelity": "Fidelity",
        "text": "Text",
        "headings": "Headings",
        "display_math": "Display math",
        "inline_math": "Inline math",
        "equation_numbers": "Equation numbers",
        "citations": "Citations",
        "cross_references": "Cross-references",
        "macros": "Macros",
        "captions": "Captions",
        "tables": "Tables",
        "references": "References",
        "cpu_seconds": "CPU s",
        "cpu_ratio": "CPU ratio",
    },
    {
        "worst_paper": "Worst paper",
        "formulas_rendering": "Formulas that render",
        "leaked_sentences": "Leaked sentences",
        "raw_commands_per_paper": "Raw commands a paper",
        "paragraphs_boxed": "Paragraphs boxed",
        "citations_with_target": "Citations with a target",
        "figures_with_image": "Figures with an image",
        "overall": "Overall score",
        "grade_a": "Grade A",
        "undeserved_a": "A under 80",
    },
    {"mean_loss": "Mean fidelity lost", "worst_loss": "Most fidelity lost"},
]
NUMBER_FORMATS = {
    **dict.fromkeys(["papers", "leaked_sentences", "undeserved_a"], ".0f"),
    **dict.fromkeys(["cpu_seconds", "cpu_ratio", "formulas_rendering"], ".2f"),
}


def format_markdown_tables(metrics: MetricsByRun) -> str:
    return "\n\n".join(filter(None, (_format_table(metrics, columns) for columns in TABLE_COLUMNS)))


def _format_table(metrics: MetricsByRun, columns: dict[str, str]) -> str:
    rows = [
        [run, *(format(values[name], NUMBER_FORMATS.get(name, ".1f")) if name in values else "" for name in columns)]
        for run, values in metrics.items()
        if values.keys() & columns
    ]
    header_rows = [["", *columns.values()], ["---", *["--:"] * len(columns)]]
    return "\n".join(f"| {' | '.join(row)} |" for row in header_rows + rows) if rows else ""
