"""Rendering of references as BibTeX."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from udom.model import Reference, parse_inline_math
from udom.model.script_notation import parse_scripts
from udom.writers.escaping import sanitize_url

_ESCAPED_CHARACTERS = {sign: f"\\{sign}" for sign in "#$%&_"} | {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",  # BibTeX counts even escaped braces
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}
_ESCAPE_TABLE = str.maketrans(_ESCAPED_CHARACTERS)
# LaTeX executes the file, so a formula is escaped as text unless it uses only these commands.
_SAFE_MATH_COMMANDS = frozenset(
    """alpha beta gamma delta epsilon varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi
    varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell hbar infty partial nabla prime
    ast star dagger circ pm mp times cdot otimes oplus to rightarrow leftrightarrow le leq ge geq ne neq in sim simeq
    approx log exp sqrt frac bar hat tilde vec overline left right langle rangle dots ldots sum prod int
    mathbb mathbf mathcal mathfrak mathit mathrm mathsf boldsymbol operatorname text textrm rm bf it cal""".split()
)
_VALID_KEY = re.compile(r"[A-Za-z][\w:.+/-]{2,80}", re.ASCII)
_MIN_KEY_WORD_LENGTH = 4  # skips "The" and "On" when a key takes a word of the title
_CONFERENCE_VENUE = re.compile(
    r"\b(?:proc\b|proceedings|conference|workshop|symposium|meeting|advances in neural)", re.I
)
_NON_JOURNAL_VENUE = re.compile(r"arxiv|^corr\b|preprint|\bpress\b|springer|wiley|publish|thesis|report", re.I)


def to_bibtex(references: Sequence[Reference]) -> str:
    """Return `references` as BibTeX entries.

    The author's citation keys are used where known. The original text of each entry is kept in `annote`.
    """
    used_keys: set[str] = set()
    entries = []
    for reference in references:
        key = base_key = _choose_citation_key(reference)
        suffix = 1
        while key.lower() in used_keys:
            suffix += 1
            key = f"{base_key}-{suffix}"
        used_keys.add(key.lower())
        entry_type, venue_field = _classify_entry(reference)
        fields = "".join(f"  {name} = {{{value}}},\n" for name, value in _iter_fields(reference, venue_field) if value)
        entries.append(f"@{entry_type}{{{key},\n{fields}}}\n")
    return "\n".join(entries)


def _classify_entry(reference: Reference) -> tuple[str, str]:
    """Return the BibTeX entry type of `reference`, and the name of the field for its venue."""
    venue = reference.venue
    if not (venue and reference.title and reference.authors and reference.year) or _NON_JOURNAL_VENUE.search(venue):
        return "misc", "howpublished"
    return ("inproceedings", "booktitle") if _CONFERENCE_VENUE.search(venue) else ("article", "journal")


def _iter_fields(reference: Reference, venue_field: str) -> Iterator[tuple[str, str | None]]:
    names = (_escape_field(name) for name in reference.authors)
    yield "author", " and ".join(f"{{{name}}}" if re.search(r"(?i)\band\b|,.*,", name) else name for name in names)
    yield "title", reference.title and f"{{{_escape_field(reference.title)}}}"
    yield venue_field, _escape_field(reference.venue or "")
    yield "year", str(reference.year or "")
    yield "doi", re.sub(r"[\\{}\s^]", "", reference.doi or "")
    yield "eprint", _escape_field(reference.arxiv_id or "")
    yield "archiveprefix", reference.arxiv_id and "arXiv"
    yield "url", sanitize_url(reference.url)
    yield "annote" if reference.title else "note", _escape_field(reference.text)


def _choose_citation_key(reference: Reference) -> str:
    if author_key := next(
        (key for key in reference.keys if _VALID_KEY.fullmatch(key) and not key.startswith("bib.")), None
    ):
        return author_key
    surname = "".join(reference.authors[0].partition(",")[0].split()[-1:]) if reference.authors else ""
    word = next((word for word in (reference.title or "").split() if len(word) >= _MIN_KEY_WORD_LENGTH), "")
    generated_key = unicodedata.normalize("NFKD", f"{surname}{reference.year or ''}{word}" if surname else reference.id)
    return re.sub("[^a-z0-9]", "", generated_key.lower()) or "ref"


def _escape_field(text: str) -> str:
    """Escape `text` for a BibTeX field, keeping the formulas that are safe to execute."""
    parts, offset = [], 0
    for span in parse_inline_math(text).spans if "$" in text else ():
        if _is_safe_formula(formula := text[span.start : span.end]):
            parts += [_escape_text(text[offset : span.start]), formula]
            offset = span.end
    return " ".join("".join([*parts, _escape_text(text[offset:])]).split())


def _escape_text(text: str) -> str:
    """Escape `text`, and write its scripts as commands, since pdfLaTeX rejects most Unicode script characters."""
    rich = parse_scripts(text)
    parts, offset = [], 0
    for span in rich.spans:
        content = rich.text[span.start : span.end].translate(_ESCAPE_TABLE).replace("−", "$-$")
        parts += [rich.text[offset : span.start].translate(_ESCAPE_TABLE), rf"\text{span.type}{{{content}}}"]
        offset = span.end
    return "".join(parts) + rich.text[offset:].translate(_ESCAPE_TABLE)


def _is_safe_formula(formula: str) -> bool:
    depth = 0
    for brace in re.findall("[{}]", formula):
        if (depth := depth + (1 if brace == "{" else -1)) < 0:
            return False
    commands = set(re.findall(r"\\([A-Za-z]+|[^,;! ])", formula))
    return depth == 0 and commands <= _SAFE_MATH_COMMANDS and not re.search(r"\^\^|[%#&]", formula)
