"""The source files of a paper: decoding, TeX-style path lookup, and detection of the main file."""

import json
import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Literal
from unicodedata import normalize

from udom.errors import UnreadableSourceError
from udom.text.decoding import decode_text

_RESERVED_CHARACTERS = re.compile("[\x00-\x08\x0b\x0e-\x1f\ue000-\ue0ff]")
_COMMENT = re.compile(r"%(?<!\\%).*")
_INCLUDE = re.compile(
    r"\\(?:input|include|subfile|(?:sub)?import\*?\s*\{([^{}]*)\})\s*(?:\{([^{}]+)\}|(?<=\s)([\w./-]+))"
)
_DOCUMENT_CLASS = re.compile(r"\\document(?:class|style)\s*(?:\[[^\]]*\])?\s*\{([^{}]*)\}")
_PLAIN_TEX_END = re.compile(r"\\(?:bye|end|enddocument)\b(?!\s*\{)")
_TEX_SUFFIXES = (".tex", ".ltx", ".latex", ".txt", "")
_NON_PAPER_CLASSES = {"standalone", "subfiles", "letter", "scrlttr2", "beamer"}
_NON_PAPER_NAME = re.compile(r"(?i)letter|rebuttal|response|reply|referee|guide|instructions|readme|diff")
_SUPPLEMENT_NAME = re.compile(r"(?i)supp|appendi|(?:\b|_)s[im](?:\b|_)")
# arXiv honors this marker in the first ten lines of a file.
_AUTO_IGNORE = re.compile(r"(?:.*\n){0,9}?.*(?<!\\)%auto-ignore")
_TOP_LEVEL_LINE = re.compile(r"(?m)^[ \t]*(\S+)[ \t]+(toplevelfile|ignore)[ \t]*$")


class SourceTree:
    """The files of a LaTeX source, keyed by relative path."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self.root_directories = [""]  # the directories that relative paths are resolved against
        self._paths_by_lowercase = {posixpath.normpath(path).lower(): path for path in sorted(files, reverse=True)}
        self._text_cache: dict[str, str] = {}
        self._match_cache: dict[re.Pattern[str], set[str]] = {}

    def find_file(self, name: str, suffixes: Iterable[str] = ("",), directories: Iterable[str] = ("",)) -> str | None:
        """Return the path of `name` with one of `suffixes` in one of `directories`, ignoring case, or None."""
        name = name.strip().replace('"', "")
        for directory in directories:
            for root in self.root_directories:
                for suffix in suffixes:
                    path = posixpath.normpath(posixpath.join(root, directory, name + suffix))
                    if actual_path := path if path in self.files else self._paths_by_lowercase.get(path.lower()):
                        return actual_path
        return None

    def list_files(self, suffix: str) -> list[str]:
        """Return the sorted paths that end in `suffix`, excluding ancillary files."""
        return [path for path in sorted(self.files) if path.lower().endswith(suffix) and not _is_ancillary(path)]

    def read_text(self, path: str) -> str:
        """Return the decoded, NFC-normalized text of `path`, without the characters reserved for internal codes."""
        if path not in self._text_cache:
            self._text_cache[path] = _RESERVED_CHARACTERS.sub(
                "", normalize("NFC", decode_text(self.files[path])).replace("\f", "\n")
            )
        return self._text_cache[path]

    def find_all_matches(self, pattern: re.Pattern[str]) -> set[str]:
        """Return the matches of `pattern` in the .tex and .bbl files, outside comments.

        This replaces the few facts that TeX would know from an earlier run.
        """
        if pattern not in self._match_cache:
            paths = [*self.list_files(".tex"), *self.list_files(".bbl")]
            self._match_cache[pattern] = {
                match for path in paths for match in pattern.findall(_COMMENT.sub("", self.read_text(path)))
            }
        return self._match_cache[pattern]

    def find_main_files(self) -> list[str]:
        """Return the top-level files in order: those that 00README declares, or else the best candidate."""
        declared, ignored = self._parse_readme()
        if declared:
            return declared
        auto_ignored: list[str] = []
        for suffix in _TEX_SUFFIXES:
            paths = [path for path in self.list_files(suffix) if posixpath.splitext(path.lower())[1] == suffix]
            auto_ignored += [path for path in paths if _AUTO_IGNORE.match(self.read_text(path))]
            ignored.update(auto_ignored)
            sources = {path: _COMMENT.sub("", self.read_text(path)) for path in paths if path not in ignored}
            if ranked := self._rank_candidates(
                {path: text for path, text in sources.items() if "\\" in text}, bool(suffix == ".tex")
            ):
                return ranked[:1]
        reason = f": {auto_ignored[0]} is excluded by its %auto-ignore line" if auto_ignored else ""
        raise UnreadableSourceError("no_main_file", f"The source contains no TeX document{reason}.")

    def _parse_readme(self) -> tuple[list[str], set[str]]:
        """Return the top-level files and the ignored files that arXiv's 00README declares."""
        usages: list[tuple[str, str]] = []
        if path := self.find_file("00README.json"):
            try:
                usages = [
                    (entry["filename"], entry.get("usage", "toplevel"))
                    for entry in json.loads(self.read_text(path))["sources"]
                ]
            except ValueError, LookupError, TypeError, AttributeError:
                usages = []  # fall back to ranking the files by content
        elif path := self.find_file("00README", (".XXX", "")):
            usages = sorted(_TOP_LEVEL_LINE.findall(self.read_text(path)))
        resolved = [(path, str(usage)) for name, usage in usages if (path := self.find_file(str(name)))]
        top_level = [
            path
            for path, usage in resolved
            if usage.startswith("toplevel") and path.lower().endswith(_TEX_SUFFIXES[:3])
        ]
        return list(dict.fromkeys(top_level)), {path for path, usage in resolved if usage == "ignore"}

    def _rank_candidates(self, sources: dict[str, str], allow_fragments: bool) -> list[str]:
        """Sort the paths in `sources` that no other file includes, most likely main file first."""
        includes = {
            path: self._find_included_files(path, text) & sources.keys() - {path} for path, text in sources.items()
        }
        included = set().union(*includes.values())
        scores = {}
        for path in [path for path in sources if path not in included] or sources:
            reachable = [path]
            for member in reachable:
                reachable += sorted(includes[member].difference(reachable))
            text = "\n".join(sources[member] for member in reachable)
            class_match = _DOCUMENT_CLASS.search(text)
            if class_match or allow_fragments or _PLAIN_TEX_END.search(text):
                stem = posixpath.splitext(posixpath.basename(path))[0]
                scores[path] = (
                    bool(class_match and "\\begin{document}" in text.replace(" ", "")) or "\\bye" in text,
                    not (class_match and class_match[1].strip() in _NON_PAPER_CLASSES),
                    not _NON_PAPER_NAME.search(stem),
                    not _SUPPLEMENT_NAME.search(stem),
                    bool(self.find_file(posixpath.splitext(path)[0], (".bbl",))),
                    len(text),
                )
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def _find_included_files(self, path: str, text: str) -> set[str]:
        directories = ("", posixpath.dirname(path))
        requested = (
            posixpath.join(directory, name or unbraced_name)
            for directory, name, unbraced_name in _INCLUDE.findall(text)
        )
        return {
            included_path for name in requested if (included_path := self.find_file(name, (".tex", ""), directories))
        }

    def _read_with_includes(self, path: str) -> str:
        """Return the text of `path` followed by that of the files it directly includes, without comments."""
        text = _COMMENT.sub("", self.read_text(path))
        return "\n".join(
            [
                text,
                *(_COMMENT.sub("", self.read_text(other)) for other in sorted(self._find_included_files(path, text))),
            ]
        )

    def detect_dialect(self, path: str) -> Literal["latex", "plain", "fragment"]:
        """Return whether `path` is LaTeX, plain TeX, or a fragment (LaTeX without a preamble)."""
        text = self._read_with_includes(path)
        if re.search(r"\\documentclass|\\begin\s*\{document\}", text):
            return "latex"
        return (
            "plain"
            if _PLAIN_TEX_END.search(text) or not re.search(r"\\begin\s*\{|\\section|\\cite", text)
            else "fragment"
        )


def _is_ancillary(path: str) -> bool:
    """Return whether `path` is an arXiv ancillary file or a metadata file that macOS adds to archives."""
    return path.lower().startswith(("anc/", "__macosx/")) or posixpath.basename(path).startswith("._")
