r"""Parsing of the optional label argument of `\bibitem`."""

import re
from dataclasses import dataclass

from udom.readers.latex.bibliography.tex import mask_groups, parse_arguments, strip_enclosing_braces


@dataclass(frozen=True)
class CitationLabel:
    """The parts of an entry that citations show, as TeX.

    `mark` replaces the number, as in "Abe17". `short` and `long` are the abbreviated and the full author list.
    """

    mark: str = ""
    short: str = ""
    long: str = ""
    year: str = ""
    title: str = ""

    def to_bibitem_argument(self) -> str:
        r"""Serialize the label as a `\bibitem` argument that `parse_label` can parse."""
        return rf"\udomlabel{{{self.mark}}}{{{self.short}}}{{{self.long}}}{{{self.year}}}{{{self.title}}}"


# The field that each argument sets, by command name and argument count.
_LABEL_COMMAND_FIELDS = {
    ("udomlabel", 5): ("mark", "short", "long", "year", "title"),
    ("citeauthoryear", 3): ("long", "short", "year"),
    ("citeauthoryear", 2): ("short", "year"),
    ("BCAY", 3): ("long", "short", "year"),
    ("astroncite", 2): ("short", "year"),
    ("citename", 1): ("short",),
}
_LABEL_COMMAND = re.compile(rf"\\({'|'.join(sorted({name for name, _ in _LABEL_COMMAND_FIELDS}))})\b")
_IGNORED_COMMAND = re.compile(r"\\(?:protect|citenamefont|APACyear|APACexlab|BCntIP|BCntND|natexlab)\b\s*")
_APA_LETTER = re.compile(r"\\BCnt\s*\{(\d\d?)\}")
_NATBIB_LABEL = re.compile(r"([^()]*)\(([^()]*)\)(.*)", re.S)
_APALIKE_LABEL = re.compile(r"(.*),[\s~]+(\0*\d{4}[a-z]?\0*|\0+)\s*", re.S)


def parse_label(label: str | None) -> CitationLabel:
    label = strip_enclosing_braces(_IGNORED_COMMAND.sub("", label or ""))
    if command := _LABEL_COMMAND.search(label):
        values, end = parse_arguments(label, command.end(), 5)
        fields = dict(
            zip(_LABEL_COMMAND_FIELDS.get((command[1], len(values)), ()), map(str.strip, values), strict=False)
        )
        fields["short"] = fields.get("short", "").rstrip(", ")
        return CitationLabel(**fields | {"year": _normalize_year(fields.get("year", label[end:]))})
    masked_label = mask_groups(label)
    if (match := _NATBIB_LABEL.fullmatch(masked_label)) and match[1].strip():
        short, year, long = (label[slice(*match.span(index))].strip() for index in (1, 2, 3))
        return CitationLabel(short=short, long=long, year=_normalize_year(year))
    if match := _APALIKE_LABEL.fullmatch(masked_label):
        return CitationLabel(mark=label, short=label[: match.end(1)], year=_normalize_year(label[match.start(2) :]))
    return CitationLabel(mark=label)


def _normalize_year(tex: str) -> str:
    tex = _APA_LETTER.sub(lambda match: chr(ord("a") + (int(match[1]) - 1) % 26), tex)
    return tex.strip() if "\\" in tex else re.sub(r"\s*[{}]\s*", "", tex).strip()
