"""Formatting of the text that citation commands output."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from udom.readers.latex.bibliography.commands import (
    AUTHOR_YEAR_FORMS,
    CITE_COMMANDS,
    MULTICITE_COMMANDS,
    PARENTHETICAL,
    CitationForm,
)
from udom.readers.latex.bibliography.conventions import AUTHOR_YEAR
from udom.readers.latex.bibliography.labels import CitationLabel, parse_label
from udom.readers.latex.bibliography.setup import CitationSetup, CitationStyle

_UNKNOWN_LABEL = CitationLabel(mark="?")
_MIN_RANGE_LENGTH = 3  # two consecutive numbers are listed separately
_CONJUNCTION = re.compile(r"(?:\\ |[\s~])(?:and|\\&|\\BBA ?\{\})[\s~]")
_PAGES = re.compile(r"\d+(\s*(?:-+|,)\s*\d+)*")


class BibItem(NamedTuple):
    r"""A `\bibitem`: its key, and its optional argument as unexpanded TeX."""

    key: str
    label: str | None = None


class CitationFormatter:
    """A formatter of citations as TeX. Call it in document order: some styles list all authors the first time."""

    def __init__(self, setup: CitationSetup, items: Sequence[BibItem]) -> None:
        labels = [parse_label(item.label) for item in items]
        self._style = _adapt_style_to_labels(setup.style, labels)
        self._aliases = setup.aliases
        self._labels: dict[str, CitationLabel] = {}
        self._cited_keys: set[str] = set()
        count = 0
        for item, label in zip(items, labels, strict=True):
            # LaTeX numbers only the entries without an explicit label; natbib numbers all.
            is_natbib = self._style.system == "natbib"
            count += (is_natbib or not label.mark) and not (count and item.key in setup.merged_keys)
            is_numbered = not label.mark or (is_natbib and bool(label.short))
            self._labels[item.key] = replace(label, mark=str(count)) if is_numbered else label
        self._indexes = {key: index for index, key in enumerate(self._labels)}

    def get_entry_label(self, key: str) -> tuple[str | None, str | None]:
        """Return the number and the full label of entry `key` in the bibliography, such as "17" and "[17]"."""
        if self._style.author_year or not self._style.marker or key not in self._labels:
            return None, None
        mark = self._labels[key].mark
        return mark, self._style.marker % mark

    def format_citation(self, command: str, keys: Sequence[str], notes: Sequence[str] = (), star: bool = False) -> str:
        """Return the TeX that the citation `command` outputs for `keys` and its optional arguments `notes`."""
        form = self._select_form(command, bool(notes), star)
        return self._format_keys(form, keys, notes, capitalize=command[0].isupper())

    def format_multicite(self, command: str, citations: Sequence[tuple[Sequence[str], Sequence[str]]]) -> str:
        """Format one of `MULTICITE_COMMANDS`. `citations` has the keys and the notes of each part."""
        form, style = self._select_form(MULTICITE_COMMANDS[command], has_notes=False, star=False), self._style
        if not any(notes for _, notes in citations):
            return self._format_keys(form, [key for keys, _ in citations for key in keys], ())
        if form.shape == "running":
            return ", ".join(self._format_keys(form, keys, notes) for keys, notes in citations)
        inner = "; ".join(
            self._format_keys(form._replace(has_brackets=False), keys, notes) for keys, notes in citations
        )
        return style.open + inner + style.close if form.has_brackets else inner

    def _select_form(self, command: str, has_notes: bool, star: bool) -> CitationForm:
        style, form = self._style, CITE_COMMANDS[command]
        if style.author_year and not (style.system == "natbib" and command == "cite" and has_notes):
            form = AUTHOR_YEAR_FORMS.get((style.dialect or style.system, command), form)
        elif command == "shortcite":
            form = PARENTHETICAL
        if star and style.system == "biblatex":
            return form._replace(shape="year") if form.shape == "aside" and style.author_year else form
        return form._replace(all_names=True) if star else form

    def _format_keys(
        self, form: CitationForm, keys: Sequence[str], notes: Sequence[str], capitalize: bool = False
    ) -> str:
        style = self._style
        keys = [key.strip().removeprefix("*") for key in keys if key.strip()]
        if style.sort:
            keys = sorted(dict.fromkeys(keys), key=lambda key: self._indexes.get(key, len(self._indexes)))
        labels = [self._select_label_names(key, form, capitalize) for key in keys]
        prenote, postnote = (note.strip() for note in ["", "", *notes][-2:])
        if style.system == "biblatex" and (pages := _PAGES.fullmatch(postnote)):
            postnote = f"{'pp' if pages[1] else 'p'}.~{postnote}"
        prenote, postnote = prenote and f"{prenote} ", postnote and style.before_note + postnote
        opening, closing = (style.open, style.close) if form.has_brackets else ("", "")
        if form.shape == "running" and any(label.short for label in labels):
            return self._format_textual(labels, opening, closing, prenote, postnote)
        if form.shape in ("aside", "running") and style.author_year:
            runs = (
                self._format_author_years(run, f"{style.before_year} ", "") for run in self._group_by_author(labels)
            )
            return opening + prenote + self._join_citations([*runs]) + postnote + closing
        if form.shape in ("aside", "running", "number"):
            return self._format_numeric(form, [label.mark for label in labels], opening, closing, prenote, postnote)
        parts = [
            self._format_single_field(form, key, label) or label.mark for key, label in zip(keys, labels, strict=True)
        ]
        return opening + prenote + self._join_citations(parts) + postnote + closing

    def _select_label_names(self, key: str, form: CitationForm, capitalize: bool) -> CitationLabel:
        """Return the label of `key`, with `short` set to the names that this citation shows."""
        label = self._labels.get(key, _UNKNOWN_LABEL)
        use_all_names = form.all_names or (self._style.long_names_first and key not in self._cited_keys)
        self._cited_keys.add(key)
        names = label.long if use_all_names and label.long else label.short
        if self._style.ampersand_aside:
            names = _CONJUNCTION.sub(r" \\& " if form.shape == "aside" else " and ", names)
        return replace(label, short=names[:1].upper() + names[1:] if capitalize else names)

    def _format_single_field(self, form: CitationForm, key: str, label: CitationLabel) -> str:
        year = label.year if self._style.author_year else re.sub(r"(?<=\d)[a-z]$", "", label.year)
        full_text = ". ".join(filter(None, (label.long or label.short, label.title, year)))
        alias = self._aliases.get(key, label.short)
        return {"author": label.short, "year": year, "title": label.title, "alias": alias, "whole": full_text}[
            form.shape
        ]

    def _format_numeric(
        self, form: CitationForm, marks: list[str], opening: str, closing: str, prenote: str, postnote: str
    ) -> str:
        style = self._style
        marks = [mark for mark, _ in groupby(marks)]  # merged entries share a number
        runs = _compress_ranges(marks) if style.compress else [(mark,) for mark in marks]
        if style.raised if form.is_superscript is None else form.is_superscript:
            numbers = opening + style.separator.join("--".join(run) for run in runs) + closing
            note = postnote.removeprefix(style.before_note)
            return rf"{prenote}\textsuperscript{{{numbers}}}{note and ' '}{note}"
        between = (closing, opening) if style.bracket_each else ("", "")
        numbers = f"{style.separator} ".join(between).join("--".join(between).join(run) for run in runs)
        return opening + prenote + numbers + postnote + closing

    def _format_textual(
        self, labels: list[CitationLabel], opening: str, closing: str, prenote: str, postnote: str
    ) -> str:
        style, runs, parts = self._style, self._group_by_author(labels), []
        for run in runs:
            end = postnote + closing if run is runs[-1] else closing
            if style.author_year:
                parts.append(self._format_author_years(run, f" {opening}{prenote}", end))
                continue
            numbers = opening + prenote + f"{style.between_years} ".join(label.mark for label in run) + end
            superscript = rf"{run[0].short}\textsuperscript{{{numbers}}}"
            parts.append(superscript if style.raised else f"{run[0].short} {numbers}".lstrip())
        if style.system == "biblatex" and len(parts) > 1:
            return ", ".join(parts[:-1]) + (", and " if len(parts) > 2 else " and ") + parts[-1]
        return self._join_citations(parts)

    def _group_by_author(self, labels: list[CitationLabel]) -> list[list[CitationLabel]]:
        if not self._style.group_by_author:
            return [[label] for label in labels]
        return [list(run) for _, run in groupby(labels, lambda label: label.short or object())]

    def _format_author_years(self, run: list[CitationLabel], opening: str, closing: str) -> str:
        """Format the labels in `run`, which share their authors, as in "Abel, 2017a,b, 2019"."""
        if not run[0].year:
            return run[0].short or run[0].mark
        years, previous_year = run[0].year, run[0].year
        for label in run[1:]:
            same_year = label.year[:4] == previous_year[:4] and label.year[4:] and not self._style.whole_years
            years += self._style.between_years + (label.year[4:] if same_year else f" {label.year}")
            previous_year = label.year
        return run[0].short + opening + years + closing

    def _join_citations(self, parts: list[str]) -> str:
        return f"{self._style.separator} ".join(parts)


def _adapt_style_to_labels(style: CitationStyle, labels: list[CitationLabel]) -> CitationStyle:
    """Return `style` switched to or from author-year citations if most of `labels` require it."""
    if style.system == "biblatex":
        return style
    author_year_count = sum(bool(label.short and not label.mark) for label in labels)
    if (
        style.system == "latex"
        and style == replace(CitationStyle(), marker=style.marker)
        and author_year_count * 2 > len(labels)
    ):
        # Such labels imply an author-year package, although no known one is loaded.
        return replace(style, **AUTHOR_YEAR)
    if style.author_year and sum(not label.short for label in labels) * 2 > len(labels):
        return replace(style, author_year=False)
    return style


def _compress_ranges(marks: list[str]) -> list[tuple[str, ...]]:
    """Group `marks` into `(first, last)` for each range of consecutive numbers, and `(mark,)` for the rest."""
    runs: list[tuple[str, ...]] = []
    offsets = (int(mark) - index if re.fullmatch(r"\d{1,9}", mark) else object() for index, mark in enumerate(marks))
    for _, pairs in groupby(zip(offsets, marks, strict=True), lambda pair: pair[0]):
        run = [mark for _, mark in pairs]
        runs += [(run[0], run[-1])] if len(run) >= _MIN_RANGE_LENGTH else [(mark,) for mark in run]
    return runs
