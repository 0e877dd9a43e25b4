"""The preferred source for each component type, and the score that selects between sources."""

from udom.model import Source

# Best first. A publisher's XML has the rank of HTML.
SOURCE_PREFERENCE: dict[str, tuple[Source, ...]] = {
    "heading": ("pdf", "html", "latex"),
    "paragraph": ("pdf", "html", "latex"),
    "equation": ("latex", "html", "pdf"),
    "math": ("html", "latex", "pdf"),
    "table": ("html", "pdf", "latex"),
    "figure": ("pdf", "html", "latex"),
    "citation": ("latex", "html", "pdf"),
    "reference": ("latex", "html", "pdf"),
    "abstract": ("html", "pdf", "latex"),
    "algorithm": ("latex", "html", "pdf"),
    "code": ("latex", "html", "pdf"),
}
# An author's files may have changed since the PDF was generated, so the PDF overrides them. A publisher's XML is the
# version of record.
AUTHOR_SOURCES: tuple[Source, ...] = ("latex", "html")
# Small enough that the preference order only breaks ties.
_RANK_PENALTY = 0.002
# Text from the PDF has lost its formulas, links and styles, so it is selected only over a clearly wrong source.
_PDF_WEIGHT = 0.75
_EDIT_PENALTY = 0.01
_MAX_EDIT_PENALTY = 0.7


def score_candidate(content_type: str, source: Source, confidence: float, excess_edit_distance: int = 0) -> float:
    """Return the score of one source's version of a component or span. The highest score is selected.

    `excess_edit_distance` is the number of characters by which it is further from the PDF than the best other version.
    """
    rank = SOURCE_PREFERENCE.get(content_type, SOURCE_PREFERENCE["paragraph"]).index(
        "html" if source == "jats" else source
    )
    source_weight = _PDF_WEIGHT if source == "pdf" else 1
    return (
        (1 - _RANK_PENALTY * rank)
        * source_weight
        * confidence
        * (1 - min(_MAX_EDIT_PENALTY, _EDIT_PENALTY * excess_edit_distance))
    )
