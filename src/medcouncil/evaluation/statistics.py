from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean

Z = NormalDist().inv_cdf(0.975)


def wilson_interval(correct: int, n: int) -> tuple[float, float]:
    from scipy.stats import binomtest

    low, high = binomtest(correct, n).proportion_ci(0.95, method="wilson")
    return float(low), float(high)


def mcnemar_p(only_a: int, only_b: int) -> float:
    """The exact test, on the cases that only one side got right."""
    from scipy.stats import binomtest

    return float(binomtest(only_a, only_a + only_b).pvalue) if only_a + only_b else 1.0


def paired_interval(only_a: int, only_b: int, n: int) -> tuple[float, float]:
    """Bonett and Price's 95% interval for a difference of paired proportions."""
    a, b = (only_a + 1) / (n + 2), (only_b + 1) / (n + 2)
    margin = Z * sqrt((a + b - (a - b) ** 2) / (n + 2))
    return max(a - b - margin, -1.0), min(a - b + margin, 1.0)


def class_scores(pairs: Sequence[tuple[str, str | None]], positive: str | None) -> dict[str, float]:
    """Scores of (label, answer) pairs: of one class, or the mean over the classes that occur."""
    occurring = sorted({name for pair in pairs for name in pair if name is not None})
    scores = [_one_against_rest(pairs, name) for name in ([positive] if positive else occurring)]
    return {metric: fmean(score[metric] for score in scores) for metric in scores[0]}


def _one_against_rest(pairs: Sequence[tuple[str, str | None]], name: str) -> dict[str, float]:
    hits = sum(label == answer == name for label, answer in pairs)
    labelled = sum(label == name for label, _ in pairs)
    answered = sum(answer == name for _, answer in pairs)
    # No answer is wrong here too: it is not a true negative.
    rejected = sum(label != name and answer not in (name, None) for label, answer in pairs)
    return {
        "precision": _ratio(hits, answered),
        "recall": _ratio(hits, labelled),
        "specificity": _ratio(rejected, len(pairs) - labelled),
        "f1": _ratio(2 * hits, labelled + answered),
    }


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
