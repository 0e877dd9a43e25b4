"""Sorting and labeling of entries by a bibliography style, and their output as a `thebibliography`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from udom.readers.latex.bibliography.entries import ET_AL, BibEntry, PersonName, get_first_letters
from udom.readers.latex.bibliography.entry_formatter import format_entry, join_names
from udom.readers.latex.bibliography.labels import CitationLabel
from udom.readers.latex.bibliography.styles import BibliographyStyle, SortKey

_LETTER_COMMANDS = re.compile(r"\\(ss|oe|OE|ae|AE|aa|AA|[ijolOL])(?![A-Za-z])\s*")
_IGNORED_IN_SORTING = re.compile(r"(?<=\{)\\[A-Za-z]+ ?|[^\w ]")
_LEADING_ARTICLE = re.compile(r"^(?:The |An |A )")
_MAX_ALPHA_NAME_COUNT = 4  # with more, the label has three initials and a plus sign
_MAX_TRIGRAPH_NAME_COUNT = 3  # the default of biblatex's `maxalphanames`
_MAX_LONG_NAME_COUNT = 50  # keeps `\citet*` from listing thousands of authors


def sort_entries(entries: Sequence[BibEntry], style: BibliographyStyle) -> list[BibEntry]:
    key_functions: dict[SortKey, Callable[[BibEntry], str]] = {
        "mark": lambda entry: _to_sort_key(_get_alpha_label_letters(entry, style) + entry.year[-4:]),
        "label": lambda entry: _to_sort_key(format_cited_names(entry, style)),
        "names": lambda entry: "   ".join(_get_name_sort_keys(entry, style)),
        "team": lambda entry: _get_natbib_sort_key(_get_name_sort_keys(entry, style), entry.year),
        "year": lambda entry: _to_sort_key(entry.year),
        "latest": lambda entry: str(9999 - int(entry.year[:4])) if entry.year[:4].isdecimal() else "",
        "title": lambda entry: _to_sort_key(_LEADING_ARTICLE.sub("", entry["title"])),
        "volume": lambda entry: entry["volume"].zfill(8) + entry["pages"].partition("-")[0].zfill(8),
        "key": lambda entry: entry.key,
    }
    return sorted(entries, key=lambda entry: "    ".join(key_functions[name](entry) for name in style.sort_keys))


def build_unique_labels(entries: Sequence[BibEntry], style: BibliographyStyle) -> list[CitationLabel]:
    """Return a label for each entry, with a letter appended to marks or years that would be duplicates."""
    labels = [build_label(entry, style) for entry in entries]
    stems = [_to_sort_key(label.mark or f"{label.short} {label.year}") for label in labels]
    totals, seen = Counter(stems), Counter[str]()
    for index, (label, stem) in enumerate(zip(labels, stems, strict=True)):
        if totals[stem] > 1:
            seen[stem] += 1
            labels[index] = add_letter_suffix(label, seen[stem])
    return labels


def build_label(entry: BibEntry, style: BibliographyStyle) -> CitationLabel:
    mark = _get_alpha_label_letters(entry, style) + entry.year[-2:] if style.label_kind in ("alpha", "trigraph") else ""
    long = format_cited_names(entry, style._replace(max_cited_names=_MAX_LONG_NAME_COUNT))
    return CitationLabel(mark, format_cited_names(entry, style), long, entry.year, entry["title"])


def add_letter_suffix(label: CitationLabel, position: int) -> CitationLabel:
    """Append the letter at the 1-based `position` in the alphabet to the mark or year of `label`."""
    letter = chr(ord("a") + (position - 1) % 26)
    return replace(label, mark=label.mark + letter) if label.mark else replace(label, year=label.year + letter)


def format_cited_names(entry: BibEntry, style: BibliographyStyle, min_name_count: int = 1) -> str:
    """Format the family names that a citation shows; a truncated list keeps `min_name_count` of them."""
    family_names = [name.family for name in entry.names if name != ET_AL]
    if not family_names:
        return entry["key"] or entry["organization"] or entry.key[:3]
    is_truncated = len(family_names) > max(min_name_count, style.max_cited_names) or ET_AL in entry.names
    last_separator = style.conjunction if len(family_names) == 2 else f",{style.conjunction}"
    return join_names(family_names[:min_name_count] if is_truncated else family_names, last_separator, is_truncated)


def format_thebibliography(
    entries: Sequence[BibEntry], labels: Sequence[CitationLabel], style: BibliographyStyle, author_year: bool
) -> str:
    items = []
    for entry, label in zip(entries, labels, strict=True):
        arguments = {"numbers": "", "alpha": label.mark, "apalike": f"{label.short}, {label.year}"}
        argument = arguments.get(style.label_kind, label.to_bibitem_argument())
        text = format_entry(
            entry, style.layout, label.year if author_year or style.label_kind == "apalike" else entry.year
        )
        items.append(f"\\bibitem{argument and f'[{{{argument}}}]'}{{{entry.key}}}\n{text}\n")
    return "\n".join(["\\begin{thebibliography}{}", *items, "\\end{thebibliography}\n"])


def _to_sort_key(tex: str) -> str:
    letters = unicodedata.normalize("NFKD", _LETTER_COMMANDS.sub(r"\1", tex))
    return _IGNORED_IN_SORTING.sub("", letters.replace("-", " ").replace("~", " ")).lower()


def _get_name_sort_keys(entry: BibEntry, style: BibliographyStyle) -> list[str]:
    template = style.sort_name_template or (
        "{family}  {first}" if "first" in style.layout.name_template else "{family}  {initials}"
    )

    def get_sort_key(name: PersonName) -> str:
        formatted = template.format(
            family=name.family, last=name.last, first=name.first, initials=name.format_initials()
        )
        return "et al" if name == ET_AL else _to_sort_key(f"{formatted.strip()}  {name.junior}".strip())

    return [get_sort_key(name) for name in entry.names] or [_to_sort_key(entry["key"])]


def _get_natbib_sort_key(names: list[str], year: str) -> str:
    """Return natbib's sort key, in which an author's works with two or more coauthors come last, by year."""
    return "   ".join([names[0], f"zz{year}", *names[1:]] if len(names) > 2 else names)


def _get_alpha_label_letters(entry: BibEntry, style: BibliographyStyle) -> str:
    names = entry.names
    if not names:
        return get_first_letters(entry["key"] or entry["organization"] or entry.key, 3)
    if style.label_kind == "trigraph":
        if len(names) > _MAX_TRIGRAPH_NAME_COUNT or ET_AL in names:
            return f"{get_first_letters(names[0].last, 3)}+"
        return "".join(get_first_letters(name.last, 3 if len(names) == 1 else 1) for name in names)
    initials = [r"\textsuperscript{+}" if name == ET_AL else _get_family_initials(name) for name in names]
    if len(names) > _MAX_ALPHA_NAME_COUNT:
        return "".join(initials[:3]) + r"\textsuperscript{+}"
    if len(names) == 1 and len(_to_sort_key(initials[0])) < 2:
        return get_first_letters(names[0].last, 3)
    return "".join(initials)


def _get_family_initials(name: PersonName) -> str:
    return PersonName("", first=name.family).format_initials(period="", separator="")
