# /// script
# requires-python = ">=3.14"
# dependencies = [
#   "pymupdf4llm", "pdf-inspector", "liteparse", "pypandoc-binary", "arxiv-md", "arxiv2markdown",
#   "docling-slim[convert-core,format-html,format-latex,format-pdf]",
# ]
# ///
"""Convert every paper with another tool, for judge.py to score, and print the CPU time it took.

usage: peers.py PEER PAPERS OUTPUTS
Start-up and imports are not timed. A paper that lacks the peer's input, or that the peer fails on, gets no output.
"""

import asyncio
import gzip
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from unittest.mock import AsyncMock, patch


def convert_with_pandoc(file: Path, input_format: str) -> str:
    executable = import_module("pypandoc").get_pandoc_path()
    command = [executable, "+RTS", "-M4g", "-RTS", "-s", "-f", input_format, "-t", "gfm", "--wrap=none", file.name]
    return subprocess.run(command, cwd=file.parent, capture_output=True, check=True, timeout=60).stdout.decode()


def convert_with_docling(file: Path) -> str:
    return import_module("docling.document_converter").DocumentConverter().convert(file).document.export_to_markdown()


def convert_with_arxiv2md(file: Path) -> str:
    with patch("arxiv2md.ingestion.fetch_arxiv_html", AsyncMock(return_value=file.read_text("utf-8"))):
        options = {
            "version": None,
            "html_url": "",
            "remove_refs": False,
            "remove_toc": True,
            "section_filter_mode": "exclude",
        }
        result, _ = asyncio.run(import_module("arxiv2md.ingestion").ingest_paper(arxiv_id="0", sections=[], **options))
    return result.content


def convert_with_arxiv_md(file: Path) -> str:
    module = import_module("arxiv_md")
    return module.convert_path(file, module.ConvertOptions(render_assets=False)).markdown


def convert_with_liteparse(file: Path) -> str:
    return (
        import_module("liteparse")
        .LiteParse(output_format="markdown", ocr_enabled=False, quiet=True)
        .parse(str(file))
        .text
    )


PEERS: dict[str, tuple[str, str, Callable[[Path], str]]] = {  # name: (input, module, conversion)
    "pymupdf4llm": (
        "pdf",
        "pymupdf4llm",
        lambda file: import_module("pymupdf4llm").to_markdown(str(file), use_ocr=False),
    ),
    "pdf-inspector": (
        "pdf",
        "pdf_inspector",
        lambda file: import_module("pdf_inspector").process_pdf(str(file)).markdown,
    ),
    "liteparse": ("pdf", "liteparse", convert_with_liteparse),
    "arxiv2md": ("html", "arxiv2md.ingestion", convert_with_arxiv2md),
    "docling-html": ("html", "docling.document_converter", convert_with_docling),
    "pandoc-html": ("html", "pypandoc", lambda file: convert_with_pandoc(file, "html")),
    "pandoc-latex": ("tex", "pypandoc", lambda file: convert_with_pandoc(file, "latex")),
    "docling-latex": ("tex", "docling.document_converter", convert_with_docling),
    "arxiv-md": ("tex", "arxiv_md", convert_with_arxiv_md),
}


def unpack_source(paper_directory: Path, target_directory: Path) -> Path:
    """Unpack a paper's LaTeX into `target_directory`, and return the path of its main file."""
    main_path = target_directory / json.loads((paper_directory / "origin.json").read_text("utf-8"))["main"]
    if (paper_directory / "source.gz").exists():
        main_path.write_bytes(gzip.decompress((paper_directory / "source.gz").read_bytes()))
    else:
        with tarfile.open(paper_directory / "source.tar.gz") as archive:
            archive.extractall(target_directory, filter="data")
    return main_path


if __name__ == "__main__":
    input_kind, module, convert = PEERS[sys.argv[1]]
    papers_directory, output_directory = Path(sys.argv[2]), Path(sys.argv[3])
    output_directory.mkdir(parents=True, exist_ok=True)
    import_module(module)
    seconds: dict[str, float] = {}
    failed = []
    for input_path in sorted(
        papers_directory.resolve().glob("*/source.*gz" if input_kind == "tex" else f"*/paper.{input_kind}")
    ):
        name = input_path.parent.name
        with tempfile.TemporaryDirectory() as temporary_directory:
            file = unpack_source(input_path.parent, Path(temporary_directory)) if input_kind == "tex" else input_path
            start = sum(os.times()[:4])
            try:
                (output_directory / f"{name}.md").write_text(convert(file) or "", "utf-8")
                seconds[name] = round(sum(os.times()[:4]) - start, 3)
            except Exception:
                failed.append(name)
    print(json.dumps({"peer": sys.argv[1], "cpu_seconds": seconds, "failed": failed}))
