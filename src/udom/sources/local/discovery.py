"""Discovery of the papers in a directory or archive.

Each document becomes a source of a paper, belongs to one by its content (a figure, an include), or is reported.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from udom.errors import UdomError, UnreadableSourceError
from udom.model import Source
from udom.sources.archives import MAX_UNPACKED_BYTES
from udom.sources.arxiv.bulk import BulkTar, detect_bulk_tar
from udom.sources.bundle import BadInput, SkipCause, SkippedInput, replace_surrogates
from udom.sources.file_types import SOURCE_BY_FILE_TYPE
from udom.sources.local.filesystems import (
    ArchiveCache,
    ArchiveFileSystem,
    ArchiveMember,
    DiskFileSystem,
    FileSystem,
    get_nesting_depth,
    open_location,
    read_file,
)
from udom.sources.local.inventory import Directory, InputFile, scan_directory
from udom.sources.local.locations import (
    LocalPaper,
    Location,
    TreeLocation,
    get_display_path,
    split_articles,
    strip_file_suffixes,
)
from udom.sources.local.names import is_asset_directory, is_generic_name
from udom.sources.local.packages import is_supplement
from udom.sources.local.pairing import Candidate, SourceFile, SourceMatcher
from udom.sources.local.pdf_probe import UNREADABLE_PDF_PROBE, PdfProbe
from udom.sources.local.projects import ProjectFinder, SelectMainFiles, TexProject, TexProjects
from udom.sources.local.signatures import TextSignature, read_signature
from udom.sources.local.tree import README
from udom.text.identifiers.arxiv import parse_arxiv_file_stem

MAX_ARCHIVE_DEPTH = 2  # a zip of source tarballs
# Counted toward the limit on nested archives: a rejected archive may have cost as much as a large one.
_REJECTED_ARCHIVE_BYTES = MAX_UNPACKED_BYTES // 8

_SUBMISSION_NAME = re.compile(r"source|e-?print", re.I)
_CONVERSION_HINT = "to convert it, give the file itself as an input"
_EMPTY_SIGNATURE = TextSignature.from_trigrams(set())


@dataclass
class DiscoveryContext:
    """The functions that discovery needs from higher layers, and the state that its inputs share."""

    select_main_files: SelectMainFiles
    probe_pdf: Callable[[Path | bytes], PdfProbe]
    has_rejected_source: Callable[[LocalPaper], bool]  # whether fusion rejects a source as another document
    bulk_tars: list[BulkTar] = field(default_factory=list)
    archives: ArchiveCache = field(default_factory=ArchiveCache)


def discover_papers(path: Path, name: str, context: DiscoveryContext) -> list[LocalPaper | BadInput]:
    """Return the papers in the directory or archive `path`, then the documents that are not converted.

    A single paper is given `name`.
    """
    discovery = _Discovery(context)
    if path.is_dir():
        disk = DiskFileSystem()
        root = scan_directory(disk, path)
        projects = ProjectFinder(disk, root, context.select_main_files).find_projects()
        candidates = _DirectorySearch(discovery, disk, root, projects).find_candidates(root, name)
    else:
        candidates = discovery.search_archive(path, name)
    return [*(paper for candidate in candidates for paper in split_articles(candidate.to_paper())), *discovery.problems]


@dataclass(frozen=True)
class _PdfFeatures:
    page_count: int
    is_portrait: bool
    signature: TextSignature

    @property
    def is_figure(self) -> bool:
        return not self.is_portrait or (self.page_count == 1 and not self.signature.has_prose)

    @property
    def is_cropped_figure(self) -> bool:
        return not self.is_portrait and self.page_count == 1 and not self.signature.has_prose


class _Discovery:
    """The state of one input, shared by the searches of the archives in it."""

    def __init__(self, context: DiscoveryContext) -> None:
        self.context = context
        self.problems: list[BadInput] = []
        self.matcher = SourceMatcher(context.has_rejected_source, self._report_duplicate)
        self.probe_pdf = cache(self._probe_pdf)
        self._nested_bytes = 0  # unpacked from the archives inside the current outermost archive

    def report_skipped(self, location: Location, cause: SkipCause, reason: str) -> None:
        self.problems.append(
            SkippedInput(replace_surrogates(str(get_display_path(location))), replace_surrogates(reason), cause)
        )

    def report_failure(self, location: Location, reason: str) -> None:
        self.problems.append(BadInput(replace_surrogates(str(get_display_path(location))), reason))

    def search_archive(self, location: Path | ArchiveMember, name: str) -> list[Candidate]:
        depth = get_nesting_depth(location)
        if depth >= MAX_ARCHIVE_DEPTH:
            self.report_failure(location, f"archives nest deeper than the limit of {MAX_ARCHIVE_DEPTH}")
            return []
        if depth and self._nested_bytes > MAX_UNPACKED_BYTES:
            self.report_failure(location, f"the nested archives exceed the limit of {MAX_UNPACKED_BYTES >> 20} MB")
            return []
        unreadable = [Candidate(name, {"latex": SourceFile(location, lambda: _EMPTY_SIGNATURE)})]
        try:
            archive = self.context.archives.open_archive(location)
            root = scan_directory(archive, Path())
        except UnreadableSourceError, OSError:  # loading the paper reports the error
            self._nested_bytes += _REJECTED_ARCHIVE_BYTES
            return unreadable
        except UdomError as error:
            self.report_failure(location, str(error))
            return []
        contents = archive.contents
        self._nested_bytes = self._nested_bytes + sum(map(len, contents.files.values())) if depth else 0
        for link in contents.links:
            self.report_skipped(archive.get_location(Path(link)), "link", "links in an archive are not followed")
        for path in contents.superseded:
            self.report_skipped(archive.get_location(Path(path)), "duplicate", "a later entry has the same name")
        candidates = _ArchiveSearch(self, archive, root, name).find_archive_candidates(name)
        if contents.error and not candidates:
            return unreadable
        sources = (file for candidate in candidates for file in candidate.sources.values())
        if contents.error and not any(file.location == location and contents.has_tex for file in sources):
            self.report_failure(location, f"the archive is cut short or damaged ({contents.error})")
        return candidates

    def _probe_pdf(self, location: Path | ArchiveMember) -> _PdfFeatures:
        probe = UNREADABLE_PDF_PROBE
        with suppress(UnreadableSourceError, OSError):
            file = location if isinstance(location, Path) else read_file(*open_location(location))
            probe = self.context.probe_pdf(file)
        return _PdfFeatures(probe.page_count, probe.is_portrait, TextSignature.from_trigrams(probe.trigrams))

    def _report_duplicate(self, unused: Location, used: Location) -> None:
        reason = f"it is a copy or another version of {get_display_path(used).name}, which is used"
        self.report_skipped(unused, "duplicate", reason)


class _DirectorySearch:
    """Classifies the files of one file system, and groups them directory by directory."""

    def __init__(self, discovery: _Discovery, file_system: FileSystem, root: Directory, tex: TexProjects) -> None:
        self._discovery, self._file_system, self._root, self._tex = discovery, file_system, root, tex
        self._projects = {project.mains[0]: project for project in tex.projects}
        self._project_roots = {project.root for project in tex.projects}
        self._mains = {main for project in tex.projects for main in project.mains}
        self._main_stems = {_get_stem_key(main) for main in self._mains}
        self._auxiliary_stems = {_get_stem_key(path): main for path, main in tex.auxiliary_mains.items()}

    def find_candidates(self, directory: Directory, name: str) -> list[Candidate]:
        if directory.error:
            location = self._file_system.get_location(directory.path)
            self._discovery.report_failure(location, f"cannot be read: {directory.error}")
        candidates = self._classify_files(directory)
        for child in directory.subdirectories:
            for candidate in self.find_candidates(child, child.path.name):
                candidate.is_local &= is_generic_name(child.path.name)
                candidates.append(candidate)
        candidates = self._discovery.matcher.group_candidates(candidates)
        is_transparent = directory is not self._root and (is_generic_name(name) or is_asset_directory(name))
        if len(candidates) == 1 and candidates[0].is_local:
            if not is_transparent or is_generic_name(candidates[0].name):
                candidates[0].name = name
            self._move_latex_root_up(candidates[0], directory.path)
        else:
            _assign_distinct_names([candidate for candidate in candidates if candidate.is_local], name)
        return sorted(candidates, key=lambda candidate: (not candidate.is_local, candidate.is_local and candidate.name))

    def _move_latex_root_up(self, candidate: Candidate, directory: Path) -> None:
        """Root the tree of a directory's only paper at `directory`, where its figures may be."""
        file = candidate.sources.get("latex")
        if file and isinstance(tree := file.location, TreeLocation) and directory in tree.root.parents:
            mains = tuple(tree.root.relative_to(directory) / main for main in tree.mains)
            file.location = replace(tree, root=directory, mains=mains)

    def _classify_files(self, directory: Directory) -> list[Candidate]:
        candidates = []
        stems = {_get_stem_key(file.path) for file in directory.files if file.kind in SOURCE_BY_FILE_TYPE}
        has_pdf = any(file.kind == "pdf" for file in directory.files)
        has_generic_source = any(is_generic_name(stem) for _, stem in stems)
        for file in directory.files:
            stem = strip_file_suffixes(file.path.name)
            if project := self._projects.get(file.path):
                signature = partial(_get_value, project.signature)
                candidates.append(
                    Candidate(stem, {"latex": SourceFile(self._locate_project(project), signature, True)})
                )
            elif self._is_accounted_for(file):
                continue
            elif file.kind == "docling" and has_pdf:
                self._skip_file(file, "duplicate", "a saved DoclingDocument is not read beside a PDF")
            elif file.kind in ("tar", "zip"):
                candidates += self._search_archive(file)
            elif file.kind in SOURCE_BY_FILE_TYPE:
                candidates.append(self._create_candidate(file, SOURCE_BY_FILE_TYPE[file.kind]))
            elif source := file.source_by_suffix:
                has_paper = _get_stem_key(file.path) in stems or (stem.lower() == "paper" and has_generic_source)
                if source != "html" or (has_paper and file.kind != "html"):
                    location = self._file_system.get_location(file.path)
                    candidates.append(Candidate(stem, {source: SourceFile(location, lambda: _EMPTY_SIGNATURE)}))
                else:
                    self._skip_file(file, "unsupported_format", file.describe_problem())
            elif file.is_document:
                self._skip_file(file, "unsupported_format", file.describe_problem())
        return candidates

    def _is_accounted_for(self, file: InputFile) -> bool:
        """Return whether `file` belongs to a TeX document, or has now been reported as skipped."""
        path, tex = file.path, self._tex
        if path in self._mains or path in tex.included:
            return True
        main = self._auxiliary_stems.get(_get_stem_key(path))
        if main and (path in tex.auxiliary_mains or file.kind == "pdf"):
            self._skip_file(file, "auxiliary_document", f"it accompanies {main.name}; {_CONVERSION_HINT}")
            return True
        if file.is_main:
            self._skip_file(file, "auxiliary_document", "it is TeX without a .tex suffix, beside a .tex document")
            return True
        if file.is_tex:
            if path not in tex.mentioned:
                self._skip_fragment(file)
            return True
        if file.kind == "pdf":
            return self._is_figure(file)
        # Without a suffix, as in \cite{smith}, a mention may be a coincidence.
        return path in tex.mentioned and file.kind not in SOURCE_BY_FILE_TYPE and not file.source_by_suffix

    def _is_figure(self, file: InputFile) -> bool:
        """Return whether the PDF `file` is a figure, and report it as skipped if that is uncertain."""
        path = file.path
        is_mentioned = path in self._tex.mentioned
        in_project = not self._project_roots.isdisjoint(path.parents)
        in_asset_directory = any(map(is_asset_directory, path.relative_to(self._root.path).parts[:-1]))
        is_named_as_paper = _get_stem_key(path) in self._main_stems or is_generic_name(strip_file_suffixes(path.name))
        if not is_mentioned and (is_named_as_paper or not (in_project or in_asset_directory)):
            return False
        probe = self._discovery.probe_pdf(self._file_system.get_location(path))
        if path in self._tex.images and probe.page_count == 1:
            return True
        if probe.is_figure and not (
            in_project and (probe.is_cropped_figure or (is_mentioned and probe.page_count == 1))
        ):
            self._skip_file(file, "figure", f"it has the layout of a figure or slides; {_CONVERSION_HINT}")
        return probe.is_figure

    def _create_candidate(self, file: InputFile, source: Source) -> Candidate:
        location, probe_pdf = self._file_system.get_location(file.path), self._discovery.probe_pdf
        name = strip_file_suffixes(file.path.name)
        if file.kind == "pdf":
            return Candidate(name, {source: SourceFile(location, lambda: probe_pdf(location).signature)})
        get_signature = cache(partial(read_signature, location, is_tex=source == "latex"))
        is_collection = len(split_articles(LocalPaper(name, {source: location}))) > 1
        return Candidate(name, {source: SourceFile(location, get_signature)}, is_collection=is_collection)

    def _search_archive(self, file: InputFile) -> list[Candidate]:
        location = self._file_system.get_location(file.path)
        if file.kind == "tar" and isinstance(location, Path) and (bulk_tar := detect_bulk_tar(location)):
            self._discovery.context.bulk_tars.append(bulk_tar)
            return []
        discovery = self._discovery
        problem_count = len(discovery.problems)
        candidates = discovery.search_archive(location, strip_file_suffixes(file.path.name))
        if not candidates and len(discovery.problems) == problem_count:
            self._skip_file(file, "unsupported_format", "the archive contains no document")
        return candidates

    def _locate_project(self, project: TexProject) -> Location:
        mains = tuple(main.relative_to(project.root) for main in project.mains)
        root = self._file_system.get_location(project.root)
        return TreeLocation(root, mains, self._file_system) if isinstance(root, Path) else replace(root, mains=mains)

    def _skip_fragment(self, file: InputFile) -> None:
        self._skip_file(file, "fragment", "it is a TeX fragment or standalone figure that no document includes")

    def _skip_file(self, file: InputFile, cause: SkipCause, reason: str) -> None:
        self._discovery.report_skipped(self._file_system.get_location(file.path), cause, reason)


class _ArchiveSearch(_DirectorySearch):
    """An archive with one TeX document or one article is that paper's source as a whole."""

    def __init__(self, discovery: _Discovery, archive: ArchiveFileSystem, root: Directory, name: str) -> None:
        self._archive = archive
        files = [file for directory in root.list_directories() for file in directory.files]
        has_readme = any(README.fullmatch(path.lower()) for path in archive.contents.files)
        has_main = any(file.is_main for file in files)
        # An arXiv submission is one paper, whatever else its authors left in it.
        self._is_submission = has_main and bool(
            has_readme or _SUBMISSION_NAME.fullmatch(name) or parse_arxiv_file_stem(name)
        )
        finder = ProjectFinder(archive, root, discovery.context.select_main_files)
        tex, self._is_single_project = TexProjects(), False
        with suppress(UnreadableSourceError):
            if has_main and not self._is_submission:
                tex = finder.find_projects()
                if len(tex.projects) == 1:
                    reader_choice = discovery.context.select_main_files(archive.contents.files)
                    self._is_single_project = Path(reader_choice[0]) == tex.projects[0].mains[0]
            elif archive.contents.has_tex:
                tex = finder.find_single_project(archive.contents.files)
                has_other_source = any(file.kind in SOURCE_BY_FILE_TYPE and not file.is_tex for file in files)
                self._is_single_project = has_main or tex.projects[0].signature.has_prose or not has_other_source
                tex = tex if self._is_single_project else TexProjects()
        articles = [file.path for file in files if file.kind and SOURCE_BY_FILE_TYPE.get(file.kind) == "jats"]
        self._article = articles[0] if len(articles) == 1 and not tex.projects else None
        super().__init__(discovery, archive, root, tex)

    def find_archive_candidates(self, name: str) -> list[Candidate]:
        candidates = self.find_candidates(self._root, name)
        if self._is_submission and (paper := next((entry for entry in candidates if entry.has_tree), None)):
            for file in (file for other in candidates if other is not paper for file in other.sources.values()):
                reason = f"it is an additional document in a LaTeX submission; {_CONVERSION_HINT}"
                self._discovery.report_skipped(file.location, "auxiliary_document", reason)
            candidates = [paper]
        for candidate in candidates:
            candidate.is_local = True
            for file in candidate.sources.values():
                file.is_tree = False
            if self._article and not candidate.is_collection and (article := candidate.sources.get("jats")):
                article.location = self._archive.location  # its images may be in any directory
        if len(candidates) == 1:
            candidates[0].name = name
        return candidates

    def _locate_project(self, project: TexProject) -> Location:
        return self._archive.location if self._is_single_project else super()._locate_project(project)

    def _is_accounted_for(self, file: InputFile) -> bool:
        if self._is_submission and (file.kind == "xml" or file.is_prose):  # author lists, data and package notes
            return True
        if self._article and file.kind == "pdf":
            article = self._archive.contents.files[self._article.as_posix()]
            if is_supplement(file.path.name, self._article.name, article):
                reason = f"it is a supplement or figure of {self._article.name}; {_CONVERSION_HINT}"
                self._skip_file(file, "auxiliary_document", reason)
                return True
        return super()._is_accounted_for(file)

    def _skip_fragment(self, file: InputFile) -> None:
        if not self._is_single_project:  # else the LaTeX reader receives every file
            super()._skip_fragment(file)


def _assign_distinct_names(candidates: list[Candidate], directory_name: str) -> None:
    """Name main.tex after its directory, and add the source to a name that is used twice, as in `alpha-latex`.

    If every name is generic, as with paper.pdf beside another paper's paper.html, all take the directory's name.
    """
    names = set()
    are_all_generic = all(is_generic_name(candidate.name) for candidate in candidates)
    for candidate in sorted(candidates, key=lambda entry: "pdf" not in entry.sources):
        if are_all_generic or (candidate.has_tree and is_generic_name(candidate.name)):
            candidate.name = directory_name
        if candidate.name in names:
            candidate.name += f"-{next(iter(candidate.sources))}"
        names.add(candidate.name)


def _get_stem_key(path: Path) -> tuple[Path, str]:
    return path.parent, strip_file_suffixes(path.name).lower()


def _get_value[T](value: T) -> T:
    return value
