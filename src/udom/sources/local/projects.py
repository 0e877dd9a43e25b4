"""Discovery of the TeX documents in a directory or archive, and of the files that belong to each."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from udom.errors import UnreadableSourceError
from udom.sources.local.filesystems import FileSystem
from udom.sources.local.inventory import Directory
from udom.sources.local.names import is_asset_directory, is_generic_name
from udom.sources.local.pdf_probe import MIN_DOCUMENT_TRIGRAMS, extract_trigrams
from udom.sources.local.signatures import TextSignature
from udom.sources.local.tree import (
    README,
    TreeCollector,
    collect_tree,
    is_main_document,
    is_tex_name,
    strip_tex_comments,
)

SelectMainFiles = Callable[[Mapping[str, bytes]], list[str]]

_TEX_INCLUDE = re.compile(
    r"\\(?:input|include|subfile|includestandalone|(?:sub)?import\*?\s*\{[^{}]*\})\s*(?:\[[^\]]{0,200}\])?"
    r"(?:\{([^{}]+)\}|(?<=\s)([\w./-]+))"
)
_IMAGE_INCLUDE = re.compile(r"\\includegraphics\*?\s*(?:\[[^\]]{0,500}\]\s*)?\{([^{}]+)\}")
# Everything up to the last macro or relative component, and the suffix.
_PATH_AFFIXES = re.compile(r"^.*(\\[a-z@]+\s*/?|(?<![^/])\.\.?/)|\.(tex|ltx|latex|pdf)$")
_AUXILIARY_CLASS = re.compile(r"\\documentclass\s*(\[[^\]]*\]\s*)?\{(letter|scrlttr2|beamer)\}")
_PAPER_STRUCTURE = re.compile(r"\\(title|section|chapter|abstract|begin\s*\{abstract)")
_SALUTATION = re.compile(r"\bDear\s")
_AUXILIARY_NAME = re.compile(
    r"(?<![a-z])((cover)?letter|rebuttal|response|reply|referee|supp(l|lement\w*)?|appendix|s[im]|diff"
    r"|template|sample|instructions)(?![a-z])",
    re.I,
)
_NAME_FILLER = re.compile(r"[\W\d_]|cover|to|the|review(er)?s?|materials?|info(rmation)?|main|paper", re.I)


@dataclass(eq=False)
class TexProject:
    root: Path
    mains: list[Path]  # only a 00README file declares more than one
    signature: TextSignature
    has_auxiliary_content: bool  # a letter, slides or a short untitled note

    def is_auxiliary(self, *, beside_generic_name: bool) -> bool:
        """Return whether this is a letter, slides, a supplement or a template.

        A name such as dose-response.tex counts only `beside_generic_name`, where main.tex is evidently the paper.
        """
        remainder, match_count = _AUXILIARY_NAME.subn("", self.mains[0].stem)
        has_auxiliary_name = match_count > 0 and (beside_generic_name or not _NAME_FILLER.sub("", remainder))
        return self.has_auxiliary_content or has_auxiliary_name


@dataclass
class TexProjects:
    projects: list[TexProject] = field(default_factory=list)
    auxiliary_mains: dict[Path, Path] = field(default_factory=dict)  # the main file that each accompanies
    mentioned: set[Path] = field(default_factory=set)  # named in any argument, so possibly by coincidence
    included: set[Path] = field(default_factory=set)  # TeX documents that are a part or a figure of another
    images: set[Path] = field(default_factory=set)  # named by \includegraphics


class ProjectFinder:
    def __init__(self, file_system: FileSystem, root: Directory, select_main_files: SelectMainFiles) -> None:
        self.result = TexProjects()
        self._file_system, self._root, self._select_main_files = file_system, root, select_main_files

    def find_projects(self) -> TexProjects:
        """Make a project of each TeX document that no other includes or accompanies."""
        groups = []
        for directory in self._root.list_directories():
            mains = [file.path for file in directory.files if file.is_main]
            groups.append(
                [self._read_project(main) for main in [path for path in mains if is_tex_name(path.name)] or mains]
            )
        for group in filter(None, groups):
            projects = [project for project in group if project.mains[0] not in self.result.included]
            if not projects and not self.result.projects:  # the documents include each other
                projects = group[:1]
            self.result.projects += self._remove_auxiliary_projects(projects)
        return self.result

    def find_single_project(self, files: Mapping[str, bytes]) -> TexProjects:
        """Make one project of an archive's `files`, with the main files that the LaTeX reader selects."""
        mains = [Path(name) for name in self._select_main_files(files)]
        projects = [self._read_project(main, self._root.path) for main in mains]
        projects[0].mains = mains
        for directory in self._root.list_directories():
            for file in directory.files:
                if file.is_main and file.path not in mains and file.path not in self.result.included:
                    self.result.auxiliary_mains[file.path] = mains[0]
        self.result.projects = projects[:1]
        return self.result

    def _read_project(self, main: Path, root: Path | None = None) -> TexProject:
        if root is None:  # the figures of src/main.tex may be in ../figures
            is_source_directory = main.parent != self._root.path and is_generic_name(main.parent.name)
            root = main.parent.parent if is_source_directory else main.parent
        collector = self._collect_files(root, [main])
        contents = {root / path: data for path, data in zip(collector.paths, collector.files.values(), strict=False)}
        texts = {
            path: strip_tex_comments(data) for path, data in contents.items() if path == main or is_tex_name(path.name)
        }
        documents = {path for path in texts if path != main and is_main_document(contents[path])}
        source_text = "\n".join(text for path, text in texts.items() if path not in documents)
        tex_arguments = {_normalize_path(braced or unbraced) for braced, unbraced in _TEX_INCLUDE.findall(source_text)}
        included = {path for path in documents if _matches_argument(path, tex_arguments)}
        source_text = "\n".join([source_text, *(texts[path] for path in sorted(included))])
        image_arguments = set(map(_normalize_path, _IMAGE_INCLUDE.findall(source_text)))
        images = {path for path in contents if _matches_argument(path, image_arguments)}
        # \includegraphics{plot} also accounts for plot.tex, from which plot.pdf was compiled.
        included |= {path for path in images & documents if len(extract_trigrams(texts[path])) < MIN_DOCUMENT_TRIGRAMS}
        self.result.mentioned.update(contents)
        self.result.included |= included
        self.result.images |= images
        signature = TextSignature.from_trigrams(extract_trigrams(source_text))
        is_letter_or_note = not _PAPER_STRUCTURE.search(source_text) and (
            not signature.has_prose or _SALUTATION.search(source_text)
        )
        has_auxiliary_content = bool(is_letter_or_note or _AUXILIARY_CLASS.search(texts.get(main, "")))
        return TexProject(root, [main], signature, has_auxiliary_content)

    def _collect_files(self, root: Path, mains: list[Path]) -> TreeCollector:
        return collect_tree(self._file_system, root, [main.relative_to(root) for main in mains])

    def _remove_auxiliary_projects(self, projects: list[TexProject]) -> list[TexProject]:
        """Return the papers among the `projects` of one directory, and record the others."""
        if not projects:
            return []
        directory = projects[0].mains[0].parent
        if is_asset_directory(directory.name) and self.result.projects and directory != self._root.path:
            figures = [project for project in projects if not project.signature.has_prose]
            self.result.auxiliary_mains |= {figure.mains[0]: self.result.projects[-1].mains[0] for figure in figures}
            return [project for project in projects if project.signature.has_prose]
        all_mains = [project.mains[0] for project in projects]
        has_generic_name = any(is_generic_name(main.stem) for main in all_mains)
        papers = [project for project in projects if not project.is_auxiliary(beside_generic_name=has_generic_name)]
        if len(projects) > 1 and any(
            README.fullmatch(name.lower()) for name in self._file_system.list_directory(directory)
        ):
            with suppress(UnreadableSourceError):
                mains = [
                    directory / name
                    for name in self._select_main_files(self._collect_files(directory, all_mains).files)
                ]
                if papers := [project for project in projects if project.mains[0] == mains[0]]:
                    papers[0].root, papers[0].mains = directory, mains
        if len(papers) != 1:
            return projects
        self.result.auxiliary_mains |= {main: papers[0].mains[0] for main in all_mains if main not in papers[0].mains}
        return papers


def _normalize_path(argument: str) -> str:
    return _PATH_AFFIXES.sub("", argument.strip(' "').lower())


def _matches_argument(path: Path, arguments: set[str]) -> bool:
    """Return whether `path` ends in one of the normalized `arguments`, whose base directory is not known."""
    parts = path.with_suffix("").as_posix().lower().split("/")
    return any("/".join(parts[start:]) in arguments for start in range(len(parts)))
