"""Fits the council's policy to a run's answers. No model is called."""

from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from scipy.special import betaincinv

from medcouncil.errors import InputError
from medcouncil.evaluation import statistics
from medcouncil.evaluation.calibration.answers import Answers, Floats, answers_in, kind_of
from medcouncil.evaluation.calibration.fitting import Plan, best_plans, fit, replay
from medcouncil.evaluation.history import read_runs
from medcouncil.methods.council.policy import Policy, Referral, Training, question_mark
from medcouncil.store import Store, home

FOLDS = 5
TOLERANCE = 0.005
# Budgets, as shares of what the best single model costs. The default leaves room below a half.
DEFAULT_SHARE = 0.48
SHARES = (0.05, 0.1, 0.2, 0.3, 0.39, 0.43, DEFAULT_SHARE, 0.6, 0.8, 1.0)
COVERAGES = 10
CERTAINTY = 0.95
REFER_ALL = 1.01


class Point(BaseModel):
    """A single model, or a budget's policy as it did on cases that it was not fitted on."""

    models: list[str]
    budget: float | None
    """In dollars for 1,000 cases, like the cost. None for a single model."""
    cost: float
    accuracy: float
    chosen: bool = False


class Calibration(BaseModel):
    policy: Policy
    best_single: Point
    frontier: list[Point]
    notes: list[str]


class Option(NamedTuple):
    point: Point
    plan: Plan
    plans_by_fold: Sequence[Plan]


def calibrate(
    run: str | Sequence[str],
    out: str | PathLike[str] | None = None,
    *,
    budget: float | None = None,
    target_accuracy: float | None = None,
    error_rate: float = 0.1,
    discuss: bool = False,
) -> Calibration:
    """`budget` is in dollars for 1,000 cases. The accuracy and the error rate are from 0 to 1."""
    _check(budget, target_accuracy, error_rate)
    evaluation = read_runs(*([run] if isinstance(run, str) else run))
    answers = answers_in(evaluation)
    search = Search(answers, budget)
    chosen, notes = _choice(search, budget, target_accuracy)
    chosen.point.chosen = True

    right, _, confidence = search.held_out(chosen.plans_by_fold)
    below = _referral_threshold(confidence, right, error_rate)
    if below == REFER_ALL:
        notes.append(
            f"These cases cannot vouch for an error rate of {error_rate:.0%}, so every case will "
            "be referred: label more, or raise --error-rate."
        )
    pairs = list(zip(confidence.tolist(), (right > 0).tolist(), strict=True))
    closed, images = kind_of(answers.cases[0][answers.models[0]])
    policy = Policy(
        ask="cot" if answers.method == "cot" else "zero-shot",
        model_settings=answers.arms[0].model_settings,
        closed=closed,
        images=images,
        rule=fit(answers, chosen.plan, np.ones(len(right), bool)),
        referral=Referral(below=below, error_rate=error_rate),
        discuss=discuss,
        cross_validated={
            "accuracy": round(chosen.point.accuracy, 4),
            "dollars_per_1000": round(chosen.point.cost, 4),
            "calibration_error": round(statistics.calibration_error(pairs), 4),
            "accuracy_of_surest_half": round(statistics.accuracy_of_surest(pairs, [0.5])[0], 4),
            "referred": round(float(np.mean(confidence < below)), 4),
        },
        fitted_on=_training(evaluation.run, answers),
    )
    if out:
        try:
            Path(out).write_text(policy.model_dump_json(indent=2) + "\n", "utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {out} ({error.strerror}): name another.") from None
    frontier = _undominated([option.point for option in search.singles + search.councils])
    return Calibration(
        policy=policy, best_single=search.singles[-1].point, frontier=frontier, notes=notes
    )


class Search:
    """The whole search runs again in each fold, so no figure comes from a case that it saw."""

    def __init__(self, answers: Answers, budget: float | None) -> None:
        self._answers = answers
        self._folds = np.arange(len(answers.cases)) % FOLDS  # Cases are in the order of a digest.
        self._replayed = cache(self._replay)
        self.singles = list(map(self._single, answers.models))
        budgets = [share * self.singles[-1].point.cost for share in SHARES]
        budgets += [] if budget is None else [budget]
        for_a_case = [each / 1000 for each in budgets]
        final, *by_fold = (
            best_plans(answers, self._folds != f, for_a_case) for f in range(-1, FOLDS)
        )
        self.councils = list(map(self._council, budgets, final, zip(*by_fold, strict=True)))

    def held_out(self, plans_by_fold: Sequence[Plan]) -> Floats:
        replays = [self._replayed(plan, fold) for fold, plan in enumerate(plans_by_fold)]
        outcomes: Floats = np.choose(self._folds, replays)
        return outcomes

    def _replay(self, plan: Plan, fold: int) -> Floats:
        return replay(self._answers, fit(self._answers, plan, self._folds != fold))

    def _single(self, model: str) -> Option:
        right, dollars = self._answers.right[model], self._answers.dollars[model]
        point = Point(
            models=[model], budget=None, cost=1000 * dollars.mean(), accuracy=right.mean()
        )
        return Option(point, Plan((model,)), [Plan((model,))] * FOLDS)

    def _council(self, budget: float, plan: Plan, plans_by_fold: Sequence[Plan]) -> Option:
        right, dollars, _ = self.held_out(plans_by_fold)
        models = [*plan.panel, *filter(None, [plan.stronger])]
        point = Point(
            models=models, budget=budget, cost=1000 * dollars.mean(), accuracy=right.mean()
        )
        return Option(point, plan, plans_by_fold)


def _choice(search: Search, budget: float | None, target: float | None) -> tuple[Option, list[str]]:
    def cheapest_with(accuracy: float) -> Option | None:
        enough = [o for o in search.singles + search.councils if o.point.accuracy >= accuracy]
        return min(enough, key=lambda option: option.point.cost, default=None)

    best, notes = search.singles[-1], []
    if budget is not None:
        least = min(option.point.cost for option in search.singles)
        if budget < least:
            raise InputError(
                f"The cheapest model costs ${least:.3g} for 1,000 cases: raise --budget."
            )
        chosen = search.councils[-1]
    elif target is not None:
        if not (reaching := cheapest_with(target)):
            most = max(option.point.accuracy for option in search.singles + search.councils)
            raise InputError(
                f"No policy reaches {target:.1%}: give a target of at most {most:.3f}."
            )
        chosen = reaching
    else:
        chosen = search.councils[SHARES.index(DEFAULT_SHARE)]
        # Only a shortfall that is more than noise is worth a dearer policy.
        behind = search.held_out(best.plans_by_fold)[0] - search.held_out(chosen.plans_by_fold)[0]
        if behind.mean() - 2 * behind.std() / len(behind) ** 0.5 > TOLERANCE:
            chosen = cheapest_with(best.point.accuracy - TOLERANCE) or best
    as_good = max(chosen.point.accuracy - TOLERANCE / 5, target or 0)
    rivals = [
        o
        for o in search.singles
        if o.point.cost <= chosen.point.cost and o.point.accuracy >= as_good
    ]
    chosen = min(rivals, key=lambda option: option.point.cost, default=chosen)
    if (
        budget is None
        and target is None
        and chosen.point.accuracy < best.point.accuracy - TOLERANCE
    ):
        notes.append(
            "It trails the best model, within noise. --target-accuracy can insist on more."
        )
    if not chosen.plan.stronger:
        notes.append(f"A single model, {chosen.plan.panel[-1]}, is the best buy.")
    return chosen, notes


def _referral_threshold(confidence: Floats, right: Floats, error_rate: float) -> float:
    """The lowest of ten deciles above which Clopper and Pearson's bound on the errors is met.

    The ten share the 5% that the bound may fail.
    """
    for threshold in np.quantile(confidence, np.arange(COVERAGES) / COVERAGES):
        kept = right[confidence >= threshold]
        errors, level = len(kept) - kept.sum(), 1 - (1 - CERTAINTY) / COVERAGES
        if kept.any() and betaincinv(errors + 1, len(kept) - errors, level) <= error_rate:
            return float(threshold)
    return REFER_ALL


def _undominated(points: list[Point]) -> list[Point]:
    frontier: list[Point] = []
    for point in sorted(points, key=lambda point: (point.cost, -point.accuracy)):
        if point.chosen or point.accuracy > max((each.accuracy for each in frontier), default=-1):
            frontier.append(point)
    return frontier


def _training(run: str, answers: Answers) -> Training:
    with Store(home()) as store:
        held = (store.summary(case[answers.models[0]].consultation or "") for case in answers.cases)
        marks = sorted(question_mark(each.case) for each in held if each)
    data = {arm.dataset: arm.data_hash for arm in answers.arms}
    return Training(run=run, data=data, cases=len(answers.cases), questions=" ".join(marks))


def _check(budget: float | None, target_accuracy: float | None, error_rate: float) -> None:
    if budget is not None and target_accuracy is not None:
        raise InputError("A budget and a target accuracy may conflict: give one of them.")
    if budget is not None and not 0 <= budget < np.inf:
        raise InputError(f"The budget cannot be {budget}: give dollars for 1,000 cases.")
    for name, share in {"target accuracy": target_accuracy, "error rate": error_rate}.items():
        if share is not None and not 0 < share < 1:
            raise InputError(f"The {name} cannot be {share:g}: give a share between 0 and 1.")
