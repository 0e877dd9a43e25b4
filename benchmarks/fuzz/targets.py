"""The fuzz targets: how each parser is called, and the invariants of its result."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import NamedTuple, Self

import cases
from cases import Case
from seeds import SeedCorpus

from udom import Library, math
from udom.errors import UdomError
from udom.model import Document, Paragraph, ParseResult, Quality, Reference, content_hash
from udom.readers.latex import read_latex
from udom.references import link_citations_and_refs, parse_reference
from udom.sources.archives import unpack_archive, unpack_latex
from udom.sources.arxiv.bulk import detect_bulk_tar, iter_bulk_papers
from udom.sources.file_types import detect_file_type
from udom.sources.links import parse_pdf_link
from udom.sources.lists import read_list
from udom.sources.local.tree import read_tree_of_main_file
from udom.store import PaperWrite
from udom.text.identifiers.parser import parse_identifier

_DECOY_TEXT = "Decoytext"
_STORED_PAPER_COUNT = 12  # with fewer, a search scans them all and never uses the index
_PLACEHOLDER_CODES = re.compile("[\0-\x08\ue000-\ue0ff]")  # internal to the LaTeX reader; no output may contain them


class FuzzEnvironment:
    """A directory for the paper, a decoy file outside it with symbolic links to it, and a small store."""

    def __init__(self, seeds: SeedCorpus, temporary_directory: Path, database_url: str | None) -> None:
        self.seeds = seeds
        self.paper_directory, self.decoy_path = (
            temporary_directory.resolve() / "paper",
            temporary_directory.resolve() / "decoy.tex",
        )
        (self.paper_directory / "sub").mkdir(parents=True)
        self.decoy_path.write_text(_DECOY_TEXT)
        (self.paper_directory / "link.tex").symlink_to(self.decoy_path)
        (self.paper_directory / "up").symlink_to(temporary_directory)
        self.library = Library(home=self.paper_directory / ".store", database_url=database_url or "", replica_urls=())
        with self.library.store.open_writer() as writer:
            for index in range(_STORED_PAPER_COUNT):
                writer.put_paper(PaperWrite(_build_document(index, seeds), fingerprint=str(index)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.library.close()

    def write_case(self, case: Case) -> None:
        """Write the files of `case` into the paper's directory."""
        for name, data in case.items():
            (self.paper_directory / name).write_bytes(data.replace(cases.DECOY_PLACEHOLDER, bytes(self.decoy_path)))


def _build_document(paper_index: int, seeds: SeedCorpus) -> Document:
    random = Random(paper_index)
    texts = [b" ".join(seeds.choose_excerpts(random, "sentence", 4)).decode(errors="ignore") for _ in range(30)]
    paragraphs = [Paragraph(id=f"sec:1:p{index}", text=text, source="latex") for index, text in enumerate(texts)]
    for paragraph in paragraphs:
        paragraph.hash = content_hash(paragraph)
    quality = Quality(overall=0.9, grade="A", dimensions={}, coverage=None)
    return Document(id=f"paper{paper_index}", quality=quality, source_stats={}, diagnostics=[], components=paragraphs)


def _assert_invariants(result: ParseResult) -> None:
    result.metadata.model_dump_json()
    for component in result.components:
        component.compose_text()
        assert _DECOY_TEXT not in component.model_dump_json(), "the decoy was read"
        for part in component.get_text_parts():
            assert not _PLACEHOLDER_CODES.search(part.text), "a placeholder code is left in the text"
            assert all(0 <= span.start <= span.end <= len(part.text) for span in part.spans), "a span is out of range"
    for diagnostic in result.diagnostics:
        diagnostic.model_dump_json()


def _decode_argument(data: bytes) -> str:
    """Decode `data` as Python decodes a command-line argument."""
    return data.decode(errors="surrogateescape")


def _run_latex_case(case: Case, _: FuzzEnvironment) -> None:
    _assert_invariants(read_latex(case))


def _run_directory_case(_: Case, environment: FuzzEnvironment) -> None:
    _assert_invariants(read_latex(read_tree_of_main_file(environment.paper_directory / "main.tex")[0]))


def _run_math_case(case: Case, _: FuzzEnvironment) -> None:
    latex = case["formula"].decode(errors="replace")
    normalized = math.normalize_formula(latex)
    assert not re.search(r"[$\n\\]", re.sub(r"\\.", "", normalized)), "a bare dollar, line end or backslash is left"
    if "&" in latex or "\\\\" in latex:
        math.build_equations([math.EquationRow(latex.split("&"), "1"), math.EquationRow([latex])], "latex", "aligned")


def _run_reference_case(case: Case, _: FuzzEnvironment) -> None:
    entry, sentence = (case[name].decode(errors="replace") for name in ("entry", "sentence"))
    references = [
        Reference(source="pdf", text=entry, keys=[f"#{index}"], number=index if len(entry) % 2 else None)
        for index in "12"
    ]
    for reference in references:
        parse_reference(reference)
    link_citations_and_refs([paragraph := Paragraph(source="pdf", text=sentence), *references])
    assert all(0 <= span.start <= span.end <= len(sentence) for span in paragraph.spans), "a span is out of range"


def _run_identifier_case(case: Case, _: FuzzEnvironment) -> None:
    if identifier := parse_identifier(text := _decode_argument(case["id"])):
        assert parse_identifier(str(identifier)) == identifier, "the canonical form parses as another id"
    parse_pdf_link(text)


def _run_list_case(case: Case, environment: FuzzEnvironment) -> None:
    read_list(case["list"], "list", environment.paper_directory if len(case["list"]) % 2 else None)


def _run_archive_case(case: Case, environment: FuzzEnvironment) -> None:
    kind = detect_file_type(data := case["archive"])
    if kind == "tar" and (bulk := detect_bulk_tar(environment.paper_directory / "archive")):
        list(iter_bulk_papers([bulk]))
    if kind in ("tar", "zip"):
        with suppress(UdomError):
            unpack_archive(data)
    for name in unpack_latex(data)[0]:
        assert not name.startswith("/") and ".." not in name.split("/"), "a member path escapes the archive"


def _run_query_case(case: Case, environment: FuzzEnvironment) -> None:
    query, library = _decode_argument(case["query"]), environment.library
    library.search(query, mode="words", limit=3).model_dump_json()
    with suppress(UdomError):
        (library.find_quote, library.paper, library.cited_by)[len(query) % 3](query)


class FuzzTarget(NamedTuple):
    weight: int  # percentage of all runs
    generate_case: Callable[[Random, SeedCorpus], Case]
    run_case: Callable[[Case, FuzzEnvironment], None]
    needs_files: bool = False


TARGETS = {
    "latex": FuzzTarget(34, cases.generate_latex_case, _run_latex_case),
    "directory": FuzzTarget(2, cases.generate_directory_case, _run_directory_case, needs_files=True),
    "math": FuzzTarget(16, cases.generate_math_case, _run_math_case),
    "bib": FuzzTarget(6, cases.generate_bib_case, _run_latex_case),
    "bst": FuzzTarget(1, cases.generate_bst_case, _run_latex_case),
    "bbl": FuzzTarget(6, cases.generate_bbl_case, _run_latex_case),
    "references": FuzzTarget(8, cases.generate_reference_case, _run_reference_case),
    "ids": FuzzTarget(8, cases.generate_identifier_case, _run_identifier_case),
    "lists": FuzzTarget(8, cases.generate_list_case, _run_list_case),
    "archives": FuzzTarget(8, cases.generate_archive_case, _run_archive_case, needs_files=True),
    "queries": FuzzTarget(3, cases.generate_query_case, _run_query_case),
}
