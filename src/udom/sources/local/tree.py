"""Collection of a LaTeX tree from a directory: the main files and the files that they mention.

The directory may be a user's home, so it is never read in full. Macros often build paths, so paths are not resolved
literally: a subdirectory or file is collected if its name occurs in any argument.
"""

import json
import re
import unicodedata
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from udom.errors import UnreadableSourceError
from udom.model import Diagnostic
from udom.sources.archives import MAX_FILES, MAX_TEX_BYTES, MAX_UNPACKED_BYTES, create_file_limit_error
from udom.sources.bundle import MEGABYTE, create_size_limit_error, replace_surrogates
from udom.sources.file_types import TEX_SUFFIXES, to_ascii_compatible
from udom.sources.local.filesystems import DirectoryIndex, DiskFileSystem, FileSystem, read_file

IMAGE_SUFFIXES = (".pdf", ".png", ".jpg", ".jpeg", ".eps", ".ps", ".svg", ".gif", ".webp", ".tif", ".tiff", ".bmp")
# TeX appends these suffixes itself, so a file can be mentioned without them.
_IMPLIED_SUFFIXES = {"", *TEX_SUFFIXES, *IMAGE_SUFFIXES, ".sty", ".cls", ".clo", ".def", ".cfg", ".bib", ".bst"}
# A code listing or data table larger than this is not typeset in a paper.
_MAX_OTHER_BYTES = 4 * MEGABYTE

_COMMENT = re.compile(r"(?<!\\)%[^\r\n]*")
_SEPARATORS = re.compile(r'[{}\[\],=/|"\r\n]|\\[A-Za-z@]+\s*|(?<!#)#++\d')
_UNBRACED_INPUT = re.compile(r"\\input\s+([^\s{}\\]+)")
_WORD_WITH_SUFFIX = re.compile(r"(?<![\w.+-])[\w.+-]{1,200}\.[a-z]{2,4}\b")
_COMPUTED_NAME = re.compile(
    r"\\(?:input|include\w{0,10}|subfile)\*?\s*(?:\[[^\]]{0,200}\])?\{(?:[^{}]*/)?([\w-]+)[#\\]"
)
README = re.compile(r"00readme\.(json|xxx)")  # arXiv's declaration of the main file
_IMPLICIT_FILE_NAME = re.compile(rf"{README.pattern}|00readme|.*\.bbl")
# With more .bbl files than this in one directory, each is assumed to belong to the .tex file with its stem.
_MAX_CHECKED_BBL_FILES = 8
_DOCUMENT_MARKER = re.compile(r"\\document(class|style)\b|\\begin\s*\{document\}|\\bye\b|^\\end\s*$", re.M)
_SUBDOCUMENT_CLASS = re.compile(r"\\documentclass\s*(\[[^\]\\]*\]\s*)?\{(standalone|subfiles)\}")


def strip_tex_comments(data: bytes) -> str:
    """Decode the TeX in `data` and remove its comments."""
    return _COMMENT.sub("", to_ascii_compatible(data).decode(errors="replace"))


def is_main_document(data: bytes) -> bool:
    """Return whether the TeX in `data` is a document, rather than a fragment or a standalone figure."""
    text = strip_tex_comments(data)
    return bool(_DOCUMENT_MARKER.search(text)) and not _SUBDOCUMENT_CLASS.search(text)


def read_tree(file_system: FileSystem, root: Path, mains: Sequence[Path]) -> tuple[dict[str, bytes], list[Diagnostic]]:
    """Read the tree of `mains`, which are relative to `root`. No hidden file and nothing outside `root` is read."""
    collector = TreeCollector(file_system, root)
    collector.collect_files(mains)
    files = dict(sorted(collector.files.items()))
    # A heading such as \section{Beta} also collects beta.tex, which the reader must not select as the main file.
    if len(mains) == 1 and not any(README.fullmatch(name.lower()) for name in files):
        other_files = (data for name, data in files.items() if name != _to_tree_key(mains[0]) and is_tex_name(name))
        if is_tex_name(mains[0].name) and any(map(is_main_document, other_files)):
            files = _declare_main_file(files, _to_tree_key(mains[0]))
    return files, collector.diagnostics


def read_tree_of_main_file(main: Path) -> tuple[dict[str, bytes], list[Diagnostic]]:
    """Read the tree of `main`, and declare it the main file regardless of other documents beside it."""
    main = main.resolve()
    files, diagnostics = read_tree(DiskFileSystem(), main.parent, [Path(main.name)])
    name = _to_tree_key(Path(main.name))
    if not is_tex_name(name):
        content, name = files.pop(name), f"{Path(name).stem}.tex"
        files[name] = content
    return _declare_main_file(files, name), diagnostics


def collect_tree(file_system: FileSystem, root: Path, mains: Sequence[Path]) -> TreeCollector:
    """Collect the files under `root` without reading images. Stop at the first error; loading the paper reports it."""
    collector = TreeCollector(file_system, root, read_images=False)
    with suppress(UnreadableSourceError, OSError):
        collector.collect_files(mains)
    return collector


def is_tex_name(name: str) -> bool:
    return name.lower().endswith(TEX_SUFFIXES)


def _declare_main_file(files: Mapping[str, bytes], main_name: str) -> dict[str, bytes]:
    declaration = json.dumps({"sources": [{"filename": main_name, "usage": "toplevel"}]}).encode()
    return {name: data for name, data in files.items() if not README.fullmatch(name.lower())} | {
        "00README.json": declaration
    }


class TreeCollector:
    """A collector of the files that TeX files mention."""

    def __init__(self, file_system: FileSystem, root: Path, *, read_images: bool = True) -> None:
        self.files: dict[str, bytes] = {}
        self.paths: list[Path] = []  # of `files`, relative to `root`
        self.diagnostics: list[Diagnostic] = []
        self._file_system, self._indexes, self._read_images = file_system, file_system.indexes, read_images
        self._root = file_system.resolve_links(root)
        self._total_size = 0
        self._mentions: set[str] = set()
        self._prefixes: set[str] = set()
        self._entered: dict[Path, Path] = {}  # the relative path of each directory, by its resolved path
        self._queue: deque[Path] = deque()

    def collect_files(self, mains: Sequence[Path]) -> None:
        self._mentions.update(_fold_case(f"{main.stem}.bbl") for main in mains)
        for main in mains:
            self._add_file(main)
        for directory in sorted({parent for main in mains for parent in main.parents}):
            self._enter_directory(directory)
        visited = set()
        while self._queue:
            path = self._queue.popleft()
            if path not in visited and _to_tree_key(path) not in self.files:
                visited.add(path)
                self._visit_entry(path)

    def _enter_directory(self, directory: Path) -> None:
        if (resolved := self._file_system.resolve_links(self._root / directory)) in self._entered:
            return
        if resolved not in self._indexes:
            self._indexes[resolved] = _index_directory(self._file_system, resolved)
        self._entered[resolved] = directory
        self._queue += (directory / name for name in self._indexes[resolved].implicit_entries)
        self._enqueue_matches(resolved, self._mentions, tuple(self._prefixes))

    def _enqueue_matches(self, resolved: Path, mentions: set[str], prefixes: tuple[str, ...]) -> None:
        entries = self._indexes[resolved].entries_by_mention
        matches = entries.keys() & mentions
        if prefixes:
            matches.update(mention for mention in entries if mention.startswith(prefixes))
        self._queue += (self._entered[resolved] / name for mention in sorted(matches) for name in entries[mention])

    def _add_file(self, path: Path) -> None:
        size = self._file_system.get_size(self._root / path)
        self._total_size += size
        if self._total_size > MAX_UNPACKED_BYTES:
            raise create_size_limit_error("the LaTeX tree", MAX_UNPACKED_BYTES)
        if len(self.files) >= MAX_FILES:
            raise create_file_limit_error("the LaTeX tree")
        suffix = path.suffix.lower()
        limit = MAX_TEX_BYTES if suffix in TEX_SUFFIXES else MAX_UNPACKED_BYTES
        is_needed = self._read_images or suffix not in IMAGE_SUFFIXES
        data = self.files[_to_tree_key(path)] = (
            read_file(self._file_system, self._root / path, limit) if is_needed else b""
        )
        self.paths.append(path)
        if suffix not in (*IMAGE_SUFFIXES, ".bib", ".bbl", ".bst"):
            self._record_mentions(_fold_case(strip_tex_comments(data)))

    def _record_mentions(self, text: str) -> None:
        unbraced = "/".join(_UNBRACED_INPUT.findall(text) + _WORD_WITH_SUFFIX.findall(text))
        mentions = {fragment.strip() for fragment in _SEPARATORS.split(f"{text}/{unbraced}")} - self._mentions
        prefixes = tuple(set(_COMPUTED_NAME.findall(text)) - self._prefixes)
        self._mentions |= mentions
        self._prefixes.update(prefixes)
        for resolved in self._entered:
            self._enqueue_matches(resolved, mentions, prefixes)

    def _visit_entry(self, path: Path) -> None:
        resolved = self._file_system.resolve_links(self._root / path)
        try:
            if not resolved.is_relative_to(self._root):
                self._report_unread(path, "it is a link to a path outside the directory")
            elif self._file_system.is_directory(resolved):
                self._enter_directory(path)
            elif self._file_system.is_file(resolved):
                is_figure_or_tex = path.suffix and path.suffix.lower() in _IMPLIED_SUFFIXES
                if is_figure_or_tex or self._file_system.get_size(resolved) <= _MAX_OTHER_BYTES:
                    self._add_file(path)
        except OSError as error:
            self._report_unread(path, error.strerror)

    def _report_unread(self, path: Path, reason: str | None) -> None:
        message = f"{_to_tree_key(path)} was not read: {reason}"
        self.diagnostics.append(Diagnostic(code="missing_file", message=message, source="latex"))


def _index_directory(file_system: FileSystem, directory: Path) -> DirectoryIndex:
    names = file_system.list_directory(directory)
    index = DirectoryIndex({}, [])
    bbl_count = sum(name.endswith(".bbl") for name in names)

    def has_document(bbl_name: str) -> bool:
        path = directory / f"{bbl_name.removesuffix('.bbl')}.tex"
        with suppress(OSError, UnreadableSourceError):
            return file_system.is_file(path) and (
                bbl_count > _MAX_CHECKED_BBL_FILES or is_main_document(read_file(file_system, path, MAX_TEX_BYTES))
            )
        return False

    for name in names:
        folded = _fold_case(name)
        stem, dot, suffix = folded.rpartition(".")
        if _IMPLICIT_FILE_NAME.fullmatch(folded) and not (suffix == "bbl" and has_document(name)):
            index.implicit_entries.append(name)
        for mention in (folded, stem) if dot and dot + suffix in _IMPLIED_SUFFIXES else (folded,):
            index.entries_by_mention.setdefault(mention, []).append(name)
    return index


def _to_tree_key(path: Path) -> str:
    """Return `path` as an NFC-normalized POSIX string."""
    return unicodedata.normalize("NFC", replace_surrogates(path.as_posix()))


def _fold_case(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
