"""Small inputs that converters often get wrong. cases.toml explains the format."""

import re
import tomllib
from pathlib import Path

import pytest

import udom
from udom.writers import to_markdown

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text("utf-8"))
ARTICLE = r"""\documentclass{article}
\usepackage{amsmath,amssymb,amsthm,graphicx,booktabs}
%s
\begin{document}
%s
\end{document}
"""


def strip_links_and_emphasis(markdown):
    unlinked = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", markdown)
    return " ".join(re.sub(r'<a id="[^"]*"></a>|\*', "", unlinked).split())


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_converted_markdown_matches_case_patterns(case, tmp_path):
    files = dict(case.get("files", {}))
    if "body" in case:
        files["main.tex"] = ARTICLE % (case.get("preamble", ""), case["body"])
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    text = strip_links_and_emphasis(to_markdown(udom.convert(tmp_path)))
    assert [pattern for pattern in case["has"] if not re.search(pattern, text)] == [], text
    assert [pattern for pattern in case.get("lacks", []) if re.search(pattern, text)] == [], text
