"""The case is the unit of every interval and test. Its repeats are not independent samples."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import accumulate
from math import log2, sqrt
from statistics import NormalDist, fmean

Z = NormalDist().inv_cdf(0.975)
DOUBT = 3  # Cases. Chosen by simulation, for coverage at high accuracy.

Sums = Sequence[tuple[int, int]]
"""For each case, the sum of a score over its repeats, and how many those were."""

Forecasts = Sequence[tuple[float, bool]]
"""For each case, its confidence and whether it was right."""


def accuracy_interval(cases: Sums) -> tuple[float, float]:
    """Wilson's 95% interval, at the effective sample size that the repeats are worth."""
    total = sum(repeats for _, repeats in cases)
    share, n = sum(right for right, _ in cases) / total, float(len(cases))
    if total > n > 1 and 0 < share < 1:
        variance = _variance_of_mean(cases) * n / (n - 1)
        effective = share * (1 - share) / variance if variance else total
        # That estimate rests on the rarer outcome, so it counts for little where few cases have it.
        rarer = n * min(share, 1 - share)
        n += rarer / (rarer + DOUBT) * (min(total, max(n, effective)) - n)
    centre, spread = share + Z**2 / (2 * n), Z * sqrt(share * (1 - share) / n + (Z / 2 / n) ** 2)
    low, high = ((centre + sign * spread) / (1 + Z**2 / n) for sign in (-1, 1))
    return (low if share > 0 else 0.0), (high if share < 1 else 1.0)


def difference_interval(cases: Sums) -> tuple[float, float]:
    """Bonett and Price's 95% interval for paired proportions: one more case each way."""
    repeats = max(count for _, count in cases)
    padded = [*cases, (sqrt(repeats), repeats), (-sqrt(repeats), repeats)]
    mean = sum(total for total, _ in padded) / sum(count for _, count in padded)
    margin = Z * sqrt(_variance_of_mean(padded))
    return max(mean - margin, -1.0), min(mean + margin, 1.0)


def mcnemar_p(differences: Collection[int]) -> float:
    """McNemar's exact test. With repeats it flips each case's summed difference as a whole."""
    sizes = Counter(abs(difference) for difference in differences if difference)
    if not sizes:
        return 1.0
    import numpy as np
    from scipy.stats import binom

    chances = np.ones(1)  # Of each sum of the differences that come out positive.
    for size, count in sizes.items():
        part = np.zeros(size * count + 1)
        part[::size] = binom.pmf(range(count + 1), count, 0.5)
        chances = np.convolve(chances, part)
    smaller_side = (len(chances) - 1 - abs(sum(differences))) // 2
    return min(1.0, 2 * float(chances[: smaller_side + 1].sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[index]))
    return adjusted


def entropy(counts: Collection[int]) -> float:
    return sum(count / sum(counts) * log2(sum(counts) / count) for count in counts if count)


def reliability_bins(forecasts: Forecasts) -> list[tuple[float, float, int]]:
    """Mean confidence, accuracy and the number of cases, in each tenth of confidence."""
    tenths = defaultdict(list)
    for confidence, right in forecasts:
        tenths[min(int(10 * confidence), 9)].append((confidence, right))
    bins = (tenths[tenth] for tenth in sorted(tenths))
    return [(fmean(c for c, _ in each), fmean(r for _, r in each), len(each)) for each in bins]


def calibration_error(forecasts: Forecasts) -> float:
    gaps = (abs(stated - right) * count for stated, right, count in reliability_bins(forecasts))
    return sum(gaps) / len(forecasts)


def brier(forecasts: Forecasts) -> float:
    return fmean((confidence - right) ** 2 for confidence, right in forecasts)


def accuracy_of_surest(forecasts: Forecasts, shares: Sequence[float]) -> list[float]:
    ranked = sorted(forecasts, key=lambda forecast: -forecast[0])
    right_so_far = list(accumulate(int(right) for _, right in ranked))
    counts = (max(1, round(share * len(ranked))) for share in shares)
    return [right_so_far[count - 1] / count for count in counts]


def class_scores(pairs: Counter[tuple[str, str | None]], positive: str | None) -> dict[str, float]:
    """Scores of (label, answer) pairs: of one class, or the mean over the classes that occur."""
    occurring = sorted({name for pair in pairs for name in pair if name is not None})
    scores = [_one_against_rest(pairs, name) for name in ([positive] if positive else occurring)]
    return {metric: fmean(score[metric] for score in scores) for metric in scores[0]}


def _one_against_rest(pairs: Counter[tuple[str, str | None]], name: str) -> dict[str, float]:
    hits = pairs[name, name]
    labelled = sum(count for (label, _), count in pairs.items() if label == name)
    answered = sum(count for (_, answer), count in pairs.items() if answer == name)
    # No answer is wrong here too: it is not a true negative.
    rejected = sum(n for (label, a), n in pairs.items() if label != name and a not in (name, None))
    return {
        "precision": _ratio(hits, answered),
        "recall": _ratio(hits, labelled),
        "specificity": _ratio(rejected, pairs.total() - labelled),
        "f1": _ratio(2 * hits, labelled + answered),
    }


def _variance_of_mean(cases: Sequence[tuple[float, int]]) -> float:
    total = sum(count for _, count in cases)
    mean = sum(score for score, _ in cases) / total
    return sum((score - mean * count) ** 2 for score, count in cases) / total**2


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
