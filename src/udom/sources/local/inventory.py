"""Listing of the files in a directory or archive, with the type of each possible document."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from udom.errors import UdomError
from udom.model import Source
from udom.sources.archives import MAX_TEX_BYTES
from udom.sources.file_types import (
    FILE_TYPE_DESCRIPTIONS,
    HEAD_BYTES,
    FileType,
    detect_file_type,
    is_compressed,
    to_ascii_compatible,
)
from udom.sources.local.filesystems import FileSystem
from udom.sources.local.pdf_probe import MIN_DOCUMENT_TRIGRAMS, extract_trigrams
from udom.sources.local.tree import is_main_document, is_tex_name

MAX_DEPTH = 32

# Never opened or reported: data, code, images, TeX's auxiliary files, and a project's standard notes.
_NON_DOCUMENT_NAME = re.compile(
    r"(?!.*docling).*\.json|.*\.(csv|tsv|toml|ya?ml|py|ipynb|sh|js|css|png|jpe?g|gif|svg|webp|tiff?|eps"
    r"|sty|cls|clo|def|cfg|dtx|ins|bib|bbl|bst|blg|aux|log|out|toc|fls|bak|synctex\.gz|xlsx|ods"
    r"|npz|pth?|whl|jar|part|crdownload)|.*~|(00)?(readme|licen[cs]e|changelog|copying)(\.(md|rst|txt|xxx))?",
    re.I | re.S,
)
# Reported without being opened. Several of these are zip files.
_UNSUPPORTED_NAME = re.compile(r".*\.(md|rst|ps|dvi|docx?|pptx?|od[tp]|rtf|pages|epub|mobi|djvu|7z|rar)", re.I | re.S)
# A backup or an unfinished download of a document. It is reported without being opened.
_DOCUMENT_COPY_NAME = re.compile(r".*\.(pdf|tex|html?|n?xml|zip|tar|t?gz)(\.bak|\.part|\.crdownload|~)", re.I | re.S)
_MARKUP_SUFFIXES = (".xml", ".tei", ".html", ".htm", ".xhtml", ".mhtml")
_IGNORED_DIRECTORY = re.compile(r"__macosx|__pycache__|node_modules|venv|viewer\.files", re.I)
# A damaged file is reported as the source that its name indicates.
_SUFFIXES_BY_SOURCE: dict[Source, tuple[str, ...]] = {
    "pdf": (".pdf",),
    "html": (".html", ".htm"),
    "latex": (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst", "source.gz", ".zip"),
    "jats": (".nxml",),
}


@dataclass
class InputFile:
    path: Path
    kind: FileType | None = None  # None if the file was not read
    is_tex: bool = False  # uncompressed TeX
    is_main: bool = False  # a TeX document, as opposed to a fragment or a standalone figure
    is_prose: bool = False  # a .txt file with sentences, as opposed to data
    error: str | None = None  # why it cannot be read

    @property
    def source_by_suffix(self) -> Source | None:
        name = self.path.name.lower()
        return next((source for source, suffixes in _SUFFIXES_BY_SOURCE.items() if name.endswith(suffixes)), None)

    @property
    def is_document(self) -> bool:
        """Whether a file that is no source must be reported as skipped."""
        is_markup = self.path.suffix.lower() in _MARKUP_SUFFIXES
        return self.kind in (None, "html", "postscript", "damaged") or is_markup or self.is_prose

    def describe_problem(self) -> str:
        if self.error:
            return f"cannot be read: {self.error}"
        if self.kind is None or self.is_prose:
            return f"{self.path.suffix.lower()} files are not supported"
        return describe_wrong_kind(self.kind)


@dataclass
class Directory:
    path: Path
    files: list[InputFile] = field(default_factory=list)
    subdirectories: list[Directory] = field(default_factory=list)
    error: str | None = None  # why it cannot be listed

    def list_directories(self) -> list[Directory]:
        """Return this directory and all below it."""
        return [self, *(nested for child in self.subdirectories for nested in child.list_directories())]


def describe_wrong_kind(kind: FileType) -> str:
    return f"the file is {FILE_TYPE_DESCRIPTIONS[kind]}; expected a PDF, a LaTeXML page, LaTeX or an article in XML"


def scan_directory(file_system: FileSystem, path: Path, ancestors: tuple[Path, ...] = ()) -> Directory:
    """List `path` recursively. `ancestors` are the resolved paths above it, which end a cycle of links."""
    directory, resolved = Directory(path), file_system.resolve_links(path)
    if resolved in ancestors:
        return directory
    if len(ancestors) > MAX_DEPTH:
        raise UdomError(f"its directories nest deeper than the limit of {MAX_DEPTH}")
    names = file_system.list_directory(path)
    for name in names:
        if file_system.is_directory(path / name):
            if _IGNORED_DIRECTORY.fullmatch(name):
                continue
            try:
                directory.subdirectories.append(scan_directory(file_system, path / name, (*ancestors, resolved)))
            except OSError as error:
                directory.subdirectories.append(Directory(path / name, error=error.strerror))
        elif _DOCUMENT_COPY_NAME.fullmatch(name):
            directory.files.append(InputFile(path / name))
        elif not _NON_DOCUMENT_NAME.fullmatch(name) and not _is_udom_output(name, names):
            directory.files.append(_inspect_file(file_system, path / name))
    return directory


def _is_udom_output(name: str, sibling_names: list[str]) -> bool:
    marker = {"document.md": "document.json", "viewer.html": "viewer.files"}.get(name)
    return marker is not None and marker in sibling_names


def _inspect_file(file_system: FileSystem, path: Path) -> InputFile:
    if _UNSUPPORTED_NAME.fullmatch(path.name):
        return InputFile(path)
    if not file_system.is_file(path):
        return InputFile(path, error="it is a broken link, a pipe or a device")
    try:
        with file_system.open_file(path) as stream:
            file = InputFile(path, detect_file_type(stream))
        if file.kind == "tex" or (is_tex_name(path.name) and file.kind not in ("pdf", "tar", "zip")):
            with file_system.open_file(path) as stream:
                data = stream.read(MAX_TEX_BYTES)
            file.is_tex = not is_compressed(data)
            file.is_main = file.is_tex and is_main_document(data)
        elif file.kind == "unknown" and path.suffix.lower() == ".txt":
            with file_system.open_file(path) as stream:
                text = to_ascii_compatible(stream.read(HEAD_BYTES)).decode(errors="replace")
            file.is_prose = len(extract_trigrams(text)) >= MIN_DOCUMENT_TRIGRAMS
    except OSError as error:
        return InputFile(path, error=error.strerror)
    return file
