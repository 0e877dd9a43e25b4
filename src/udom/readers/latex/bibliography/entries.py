"""The data types of bibliography entries."""

import re
from dataclasses import dataclass, field
from itertools import islice

from udom.readers.latex.bibliography.tex import mask_groups, strip_enclosing_braces
from udom.references.identifiers import find_arxiv_id, find_doi

_LETTER = re.compile(r"\{\\(?:[^{}]|\{[^{}]*\})*\}|\\\W\{?\w\}?|\\[A-Za-z]+ ?\{\w\}|\w")
_PREPRINT_VENUE = re.compile(r"\{*(?:arxiv|corr\b)", re.I)
# The field to use if a BibTeX field is missing, mostly biblatex's name for it.
_FIELD_ALIASES = {
    "journal": "journaltitle",
    "address": "location",
    "school": "institution",
    "archiveprefix": "eprinttype",
    "primaryclass": "eprintclass",
}


def get_first_letters(tex: str, count: int) -> str:
    """Return the first `count` letters of `tex`. A letter with its accent command counts as one."""
    return "".join(letter[0] for letter in islice(_LETTER.finditer(tex), count))


@dataclass(frozen=True)
class PersonName:
    """The parts of a person's name, as TeX."""

    last: str
    first: str = ""
    von: str = ""
    junior: str = ""

    @property
    def family(self) -> str:
        return f"{self.von} {self.last}".lstrip()

    def format_initials(self, period: str = ".", separator: str = " ") -> str:
        words = []
        for word in re.finditer(r"[^\s~]+", masked_name := mask_groups(self.first)):
            parts = re.compile("[^-]+").finditer(masked_name, *word.span())
            letters = (_LETTER.search(self.first, *part.span()) for part in parts)
            words.append(("-" if period else "").join(letter[0] + period for letter in letters if letter))
        return separator.join(words)

    def __str__(self) -> str:
        return f"{self.first} {self.family}{self.junior and ', '}{self.junior}".lstrip()


ET_AL = PersonName("others")


@dataclass
class BibEntry:
    key: str
    type: str
    fields: dict[str, str]
    authors: list[PersonName] = field(default_factory=list)
    editors: list[PersonName] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        """Return the TeX of the field `name` or of its alias, or "" if both are missing."""
        return self.fields.get(name) or self.fields.get(_FIELD_ALIASES.get(name, ""), "")

    @property
    def names(self) -> list[PersonName]:
        return self.authors or self.editors

    @property
    def year(self) -> str:
        return strip_enclosing_braces(self["year"]) or self["date"][:4]

    def get_verbatim_field(self, name: str) -> str:
        r"""Return the URL or identifier in the field `name`, without `\url`, escapes, braces or white space."""
        return re.sub(r"\\url\b|\\(?=[_%&#~])|[{}\s]", "", self[name])

    @property
    def eprint(self) -> str | None:
        on_arxiv = strip_enclosing_braces(self["archiveprefix"]).lower() in ("", "arxiv")
        return find_arxiv_id(f"arXiv:{self.get_verbatim_field('eprint')}") if on_arxiv else None


@dataclass(frozen=True)
class ReferenceFields:
    """The metadata of a bibliography entry. `authors`, `title` and `venue` are TeX."""

    authors: list[str]
    title: str | None
    year: int | None
    venue: str | None
    doi: str | None
    arxiv_id: str | None
    url: str | None

    @classmethod
    def from_entry(cls, entry: BibEntry) -> ReferenceFields:
        year = re.search(r"\b\d{4}(?!\d)", entry.year)
        url = entry.get_verbatim_field("url") or entry.get_verbatim_field("howpublished")
        searchable_text = " ".join(entry[name] for name in ("journal", "volume", "note", "url", "doi", "howpublished"))
        venue = entry["journal"] or entry["booktitle"] or entry["school"] or entry["publisher"]
        return cls(
            authors=[str(name) for name in entry.names if name != ET_AL],
            title=entry["title"] or None,
            year=int(year[0]) if year else None,
            venue=venue if venue and not _PREPRINT_VENUE.match(venue) else None,
            doi=find_doi(entry.get_verbatim_field("doi")),
            arxiv_id=entry.eprint or find_arxiv_id(searchable_text),
            url=url if url.startswith(("http://", "https://")) else None,
        )


@dataclass(frozen=True)
class Bibliography:
    """A formatted bibliography. `tex` has the format of a .bbl file.

    `is_style_guessed` means that the order and labels are based on a guessed style.
    """

    tex: str
    fields: dict[str, ReferenceFields]
    is_style_guessed: bool = False
    warnings: list[str] = field(default_factory=list)
