"""Parsing of arXiv ids in the forms that users paste."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

ARXIV_URL = "https://arxiv.org"

_ARCHIVES = (
    "acc-phys adap-org alg-geom ao-sci astro-ph atom-ph bayes-an chao-dyn chem-ph cmp-lg comp-gas cond-mat cs dg-ga "
    "funct-an gr-qc hep-ex hep-lat hep-ph hep-th math math-ph mtrl-th nlin nucl-ex nucl-th patt-sol physics plasm-ph "
    "q-alg q-bio quant-ph solv-int supr-con"
)
_ARCHIVE = _ARCHIVES.replace(" ", "|")
_MONTH = r"\d\d(?:0[1-9]|1[0-2])"
_ID_PATTERN = re.compile(
    rf"""
    \[?
    (?: (?:https?:/)? (?:[a-z0-9]+\.)* (?:arxiv|ar5iv)\.org / (?:abs|pdf|html|src|e-print|format|ps|papers) /
      | (?: (?:https?:/)? (?:dx\.|www\.)? doi\.org/ | doi:\s* )? 10\.48550/arxiv\.
      | oai:arxiv\.org:
    )?
    (?: (?:arxiv\ (?:preprint|e-prints),?\ )? arxiv\s*[:\ ]\s* | (?:corr,?\ )?abs/ )?
    (?: (?P<month>{_MONTH}) \. (?P<number>\d{{4,5}})
      | (?P<archive>{_ARCHIVE}) (?:\.[a-z-]+)? / (?P<old>{_MONTH}(?!000)\d{{3}})
    )
    (?: v(?P<version>[1-9]\d{{0,3}}) )?
    (?: \.pdf | \.ps )? (?: \.gz )? /? (?: [?\#]\S* )? \]?
    (?: \s* \[[a-z.-]+\] (?: \s+ \d\d?\ [a-z]{{3}}\ \d{{4}} )? )?
    """,
    re.VERBOSE | re.ASCII,
)
_FILE_STEM = re.compile(rf"(?:arxiv[-_])?(?:({_ARCHIVE})[-_]?)?(.*)", re.S)
_FIRST_MONTH, _FIRST_FIVE_DIGIT_MONTH = "0704", "1501"
_SURROUNDING_CHARACTERS = " <>()\"'“”‘’`.,;\u200b\ufeff"


@dataclass(frozen=True)
class ArxivId:
    id: str
    version: int | None = None

    def __str__(self) -> str:
        return self.id if self.version is None else f"{self.id}v{self.version}"

    @property
    def name(self) -> str:
        return str(self).replace("/", "_")

    def build_links(self) -> dict[str, str]:
        """Return the URLs of the abstract and the PDF on arxiv.org.

        arXiv's terms require links to arXiv itself, even if the files came from a mirror.
        """
        return {"abstract": f"{ARXIV_URL}/abs/{self}", "pdf": f"{ARXIV_URL}/pdf/{self}"}


def parse_arxiv_id(text: str) -> ArxivId | None:
    """Parse an arXiv id, URL, DOI or PDF stamp, or return None."""
    text = " ".join(unquote(text).lower().split()).strip(_SURROUNDING_CHARACTERS)
    match = _ID_PATTERN.fullmatch(re.sub("//+", "/", re.sub("[‐‑–−]", "-", text)))
    if not match:
        return None
    version = int(match["version"]) if match["version"] else None
    if match["archive"]:
        return ArxivId(f"{match['archive']}/{match['old']}", version)
    month, number = match["month"], int(match["number"])
    digit_count = get_number_length(month)
    # A short number is not padded: a spreadsheet more likely dropped a trailing zero than a leading one.
    if month < _FIRST_MONTH or not 0 < number < 10**digit_count or len(match["number"]) < digit_count:
        return None
    return ArxivId(f"{month}.{number:0{digit_count}}", version)


def get_number_length(month: str) -> int:
    """Return the number of digits after the dot in the arXiv ids of `month` (YYMM)."""
    return 5 if month >= _FIRST_FIVE_DIGIT_MONTH else 4


def parse_arxiv_file_stem(stem: str) -> ArxivId | None:
    """Parse the id in the name of an arXiv download, such as `arXiv-hep-th9901001v1`, or return None."""
    return parse_arxiv_id(_FILE_STEM.sub(lambda match: "/".join(filter(None, match.groups())), stem.lower(), count=1))
