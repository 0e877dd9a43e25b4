"""Comparison of a benchmark run's metrics with a stored baseline."""

from typing import NamedTuple

MetricsByRun = dict[str, dict[str, float]]  # run name -> metric name -> value


class RegressionRule(NamedTuple):
    """The direction in which a metric improves, and how much it may worsen."""

    higher_is_better: bool
    tolerance: float = 0  # absolute change that is not yet a regression
    max_ratio: float = 1


# Conversion is deterministic, so the tolerance only lets a fix trade a few facts for others.
DEFAULT_RULE = RegressionRule(higher_is_better=True, tolerance=0.3)
RULES = {
    "formulas_rendering": RegressionRule(higher_is_better=True, tolerance=0.05),
    "worst_paper": RegressionRule(higher_is_better=True, tolerance=1),
    "leaked_sentences": RegressionRule(higher_is_better=False),
    "raw_commands_per_paper": RegressionRule(higher_is_better=False, tolerance=0.2),
    "undeserved_a": RegressionRule(higher_is_better=False),
    "mean_loss": RegressionRule(higher_is_better=False, tolerance=0.3),
    "worst_loss": RegressionRule(higher_is_better=False, tolerance=1),
    "cpu_ratio": RegressionRule(
        higher_is_better=False, max_ratio=1.3
    ),  # timing is noisy, even beside a peer in the same run
}
UNCHECKED_METRICS = {"cpu_seconds"}  # it measures the machine as much as the code


def select_scores(metrics: MetricsByRun, run_names: set[str]) -> MetricsByRun:
    """Return the metrics of the runs in `run_names`, without the CPU ratio, which needs a peer."""
    return {
        run: {name: value for name, value in values.items() if name != "cpu_ratio"}
        for run, values in metrics.items()
        if run in run_names
    }


def find_regressions(baseline: MetricsByRun, measured: MetricsByRun) -> list[str]:
    """Return a message for each metric of `baseline` that is worse in `measured`, or missing from it."""
    messages = []
    for run, metrics in baseline.items():
        for name, baseline_value in metrics.items():
            if name in UNCHECKED_METRICS:
                continue
            measured_value = measured.get(run, {}).get(name)
            rule = RULES.get(name, DEFAULT_RULE)
            if measured_value is None:
                messages.append(f"{run}: {name} was {baseline_value:g}, and is not measured now")
            elif (
                measured_value < baseline_value - rule.tolerance
                if rule.higher_is_better
                else measured_value > baseline_value * rule.max_ratio + rule.tolerance
            ):
                messages.append(f"{run}: {name} went from {baseline_value:g} to {measured_value:g}")
    return messages
