"""The overall score and the grade, computed from the weighted dimensions."""

from udom.fusion import FusionResult
from udom.model import Dimension, Fault, Grade, Quality, QualityIssue
from udom.quality.dimensions import DIMENSIONS, DimensionRule
from udom.quality.issues import find_issues

_MIN_A_SCORE = 0.85
_MIN_B_SCORE = 0.75
_MAX_LISTED_FAULTS = 25  # the score still counts the faults that are not listed


def grade_document(fused: FusionResult) -> tuple[Quality, list[QualityIssue]]:
    """Return the quality of `fused`, and the issues that explain a grade below A.

    Those are `Quality.losses` with their codes or, if there are none, `Quality.findings` as `low_<dimension>`.
    """
    dimensions = {name: _score_dimension(rule, fused) for name, rule in DIMENSIONS.items()}
    measured = [(name, d.score, d) for name, d in dimensions.items() if d.score is not None]
    overall = round(sum(value * d.weight for _, value, d in measured) / sum(d.weight for _, _, d in measured), 4)
    issues = list(find_issues(fused))
    low_scores = [
        QualityIssue(f"low_{name}", f"{name} is {value:.2f}, under {dimension.threshold:.2f}")
        for name, value, dimension in measured
        if value < dimension.threshold
    ]
    grade: Grade = "A" if overall >= _MIN_A_SCORE and not issues else "B" if overall >= _MIN_B_SCORE else "C"
    quality = Quality(
        overall=overall,
        grade=grade,
        dimensions=dimensions,
        coverage=fused.coverage,
        findings=[issue.message for issue in low_scores],
        losses=[issue.message for issue in issues],
    )
    return quality, issues or low_scores


def _score_dimension(rule: DimensionRule, fused: FusionResult) -> Dimension:
    """Return the weighted mean credit of the checks of `rule`, with the failed checks, worst first."""
    checks = list(rule.run_checks(fused))
    total_weight = sum(check.weight for check in checks)
    failed_checks = sorted((check for check in checks if check.credit < 1), key=lambda c: (c.credit - 1) * c.weight)
    reasons = list(dict.fromkeys((check.component_id, check.reason) for check in failed_checks))[:_MAX_LISTED_FAULTS]
    return Dimension(
        score=round(sum(check.credit * check.weight for check in checks) / total_weight, 4) if checks else None,
        weight=rule.weight,
        threshold=rule.threshold,
        faults=[Fault(component=component, reason=reason) for component, reason in reasons],
    )
