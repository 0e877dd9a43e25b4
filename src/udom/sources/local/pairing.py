"""Grouping of source files into papers, by name and by text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

from udom.model import Source
from udom.sources.bundle import SOURCE_LABELS
from udom.sources.local.locations import LocalPaper, Location, get_display_path
from udom.sources.local.names import is_generic_name
from udom.sources.local.signatures import TextSignature
from udom.text.identifiers.arxiv import parse_arxiv_file_stem

# Math, macros and hyphenation break many trigrams of the same paper; another paper shares almost none.
_MIN_SAME_PAPER_RATIO = 0.3
_MIN_DUPLICATE_RATIO = 0.5
# A trigram in more candidates than this is boilerplate. Ignoring it keeps the matching linear.
_MAX_CANDIDATES_PER_TRIGRAM = 16


@dataclass
class SourceFile:
    location: Location
    get_signature: Callable[[], TextSignature]  # cached, and lazy because it may open a PDF
    is_tree: bool = False  # a TeX document among loose files


@dataclass(eq=False)
class Candidate:
    """The sources that are known so far to belong to one paper."""

    name: str
    sources: dict[Source, SourceFile]
    is_local: bool = True  # False if it is wholly inside a subdirectory that has a specific name
    is_collection: bool = False  # an XML file with several articles, which is never paired

    @property
    def has_tree(self) -> bool:
        return "latex" in self.sources and self.sources["latex"].is_tree

    @property
    def name_key(self) -> str:
        return "" if is_generic_name(self.name) else str(parse_arxiv_file_stem(self.name) or self.name.lower())

    def get_signature(self) -> TextSignature:
        """Return the signature of the PDF, which has the least markup, or else of the first source."""
        return (self.sources.get("pdf") or next(iter(self.sources.values()))).get_signature()

    def to_paper(self) -> LocalPaper:
        locations = {source: self.sources[source].location for source in SOURCE_LABELS if source in self.sources}
        return LocalPaper(self.name, locations)


@dataclass
class SourceMatcher:
    has_rejected_source: Callable[[LocalPaper], bool]
    report_duplicate: Callable[[Location, Location], None]  # receives the unused file, then the used one

    def group_candidates(self, candidates: list[Candidate]) -> list[Candidate]:
        """Merge the `candidates` of one directory that are the same paper."""
        if not any(candidate.is_local for candidate in candidates):
            return candidates
        collections = [candidate for candidate in candidates if candidate.is_collection]
        candidates = self._merge_by_name([candidate for candidate in candidates if not candidate.is_collection])
        return self._merge_generic_name(self._merge_by_text(candidates)) + collections

    def _merge_by_name(self, candidates: list[Candidate]) -> list[Candidate]:
        groups: dict[str, list[Candidate]] = defaultdict(list)
        local = [candidate for candidate in candidates if candidate.is_local]
        for candidate in sorted(local, key=lambda entry: (not entry.has_tree, "pdf" not in entry.sources)):
            group = groups[candidate.name_key]
            if match := next((other for other in group if self._is_same_paper(other, candidate)), None):
                self._merge_sources(match, candidate)
            else:
                group.append(candidate)
        return [candidate for candidate in candidates if candidate.sources]

    def _merge_by_text(self, candidates: list[Candidate]) -> list[Candidate]:
        if len({frozenset(candidate.sources) for candidate in candidates}) < 2:
            return candidates
        for ratio, first, second in sorted(_find_text_matches(candidates), key=lambda match: -match[0]):
            if not (first.sources and second.sources) or not (first.is_local or second.is_local):
                continue
            is_duplicate = first.has_tree != second.has_tree and ratio >= _MIN_DUPLICATE_RATIO
            if (is_duplicate or first.sources.keys().isdisjoint(second.sources)) and not _have_different_ids(
                first, second
            ):
                self._merge_sources(*((second, first) if second.has_tree else (first, second)))
        return [candidate for candidate in candidates if candidate.sources]

    def _merge_generic_name(self, candidates: list[Candidate]) -> list[Candidate]:
        """Merge a file such as paper.pdf into the only other paper of its directory, even if it has no text."""
        local = [candidate for candidate in candidates if candidate.is_local]
        if len(local) == 2:
            generic, named = sorted(local, key=lambda candidate: candidate.name_key)
            is_eligible = not generic.name_key and named.name_key and not generic.has_tree
            if is_eligible and self._is_same_paper(named, generic):
                self._merge_sources(named, generic)
        return [candidate for candidate in candidates if candidate.sources]

    def _is_same_paper(self, first: Candidate, second: Candidate) -> bool:
        """Return whether the content of two candidates allows the match that their names suggest."""
        if not first.sources.keys().isdisjoint(second.sources):
            has_latex = "latex" in first.sources.keys() | second.sources.keys()
            is_eligible = has_latex and not (first.has_tree and second.has_tree)
            return is_eligible and (_measure_overlap(first, second) or 0) >= _MIN_DUPLICATE_RATIO
        ratio = _measure_overlap(first, second)
        if ratio is None or ratio >= _MIN_SAME_PAPER_RATIO:
            return True
        # Trigrams also differ for a corrupt text layer or a script without spaces, so fusion decides.
        return not self.has_rejected_source(Candidate(first.name, first.sources | second.sources).to_paper())

    def _merge_sources(self, target: Candidate, other: Candidate) -> None:
        """Move the sources of `other` to `target`. Of two files for one source, a tree or the outer file is used."""
        for source, file in other.sources.items():
            if existing := target.sources.get(source):
                file, unused = sorted(
                    (existing, file), key=lambda entry: (not entry.is_tree, len(get_display_path(entry.location).parts))
                )
                self.report_duplicate(unused.location, file.location)
            target.sources[source] = file
        target.is_local |= other.is_local
        other.sources = {}


def _measure_overlap(first: Candidate, second: Candidate) -> float | None:
    """Return the highest ratio of shared trigrams between their sources, or None if either has no text."""
    first_texts, second_texts = (
        [signature for file in candidate.sources.values() if (signature := file.get_signature()).sample]
        for candidate in (first, second)
    )
    pairs = (sorted(pair, key=lambda text: len(text.hashes)) for pair in product(first_texts, second_texts))
    return max((shorter.measure_containment(longer) for shorter, longer in pairs), default=None)


def _find_text_matches(candidates: list[Candidate]) -> Iterator[tuple[float, Candidate, Candidate]]:
    """Yield the ratio and both candidates wherever the text of the second occurs in markup of the first."""
    index: dict[int, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        if (signature := candidate.get_signature()).has_prose:
            for trigram in signature.sample:
                index[trigram].append(candidate)
    trigrams = {trigram for trigram, entries in index.items() if len(entries) <= _MAX_CANDIDATES_PER_TRIGRAM}
    order = {candidate: position for position, candidate in enumerate(candidates)}
    for candidate in candidates:
        files = (file for source, file in candidate.sources.items() if source != "pdf")
        shared = set().union(*(trigrams.intersection(file.get_signature().hashes) for file in files))
        counts = Counter(other for trigram in shared for other in index[trigram] if other is not candidate)
        for other in sorted(counts, key=order.__getitem__):
            if (ratio := counts[other] / len(other.get_signature().sample)) >= _MIN_SAME_PAPER_RATIO:
                yield ratio, candidate, other


def _have_different_ids(first: Candidate, second: Candidate) -> bool:
    first_id, second_id = parse_arxiv_file_stem(first.name), parse_arxiv_file_stem(second.name)
    if not (first_id and second_id):
        return False
    return first_id.id != second_id.id or len({first_id.version, second_id.version} - {None}) > 1
