"""Compares the quality of two conversions of one paper."""

from typing import NamedTuple

from udom.model import Grade, Source

# Engines differ by a few words, which should not outweigh the grade and the score.
_COVERAGE_TOLERANCE = 0.005


class QualityRank(NamedTuple):
    """The measures by which conversions are compared."""

    sources: list[Source]
    coverage: float | None
    grade: Grade
    overall: float

    def describe_regression(self, other: QualityRank) -> str | None:
        """Return how this conversion is worse than `other`, or None if it is not.

        The number of sources is compared first, then the coverage, the grade and the score.
        """
        if len(self.sources) != len(other.sources):
            has_fewer_sources = len(self.sources) < len(other.sources)
            return (
                f"it is from {'+'.join(self.sources)}, against {'+'.join(other.sources)}" if has_fewer_sources else None
            )
        if self.coverage is not None and other.coverage is not None:
            if abs(self.coverage - other.coverage) > _COVERAGE_TOLERANCE:
                has_lower_coverage = self.coverage < other.coverage
                return (
                    f"its coverage is {self.coverage:.1%}, against {other.coverage:.1%}" if has_lower_coverage else None
                )
        elif self.coverage != other.coverage and len(self.sources) > 1:
            # A single source is never verified against a PDF, so its unknown coverage is not a defect.
            return "it is not checked against the PDF" if self.coverage is None else None
        if self.grade != other.grade:
            return f"its grade is {self.grade}, against {other.grade}" if self.grade > other.grade else None
        return f"its score is {self.overall:.4f}, against {other.overall:.4f}" if self.overall < other.overall else None
