"""From stored consultations and labels to results. No model is called here."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from medcouncil.errors import InputError
from medcouncil.evaluation import statistics
from medcouncil.evaluation.datasets import Dataset
from medcouncil.evaluation.grid import Cell
from medcouncil.evaluation.results import CaseResult, Comparison, Result
from medcouncil.panel.reading import plain
from medcouncil.store import Store
from medcouncil.usage import NOTHING, Usage

NOT_ENDED = ("unfinished", "interrupted")


@dataclass(frozen=True)
class Scored:
    result: Result
    cases: list[CaseResult]
    spent: dict[str, Usage]
    """By consultation: finished or not, and those that wrote the solved examples."""


def score(cell: Cell, store: Store, positive: str | None) -> Scored:
    names: dict[str, Any] = {
        "dataset": cell.dataset.name,
        "method": cell.lineup.method.label,
        "model": cell.lineup.cast.name,
    }
    cases, seconds = [], []
    spent: dict[str, Usage] = {}
    notes: Counter[str] = Counter()
    for id, item in cell.items.items():
        if not (consultation := store.summary(id)):
            continue
        for owner in {id, *consultation.examples} - spent.keys():
            spent[owner] = cell.lineup.cast.total(store.usage(owner))
        if consultation.stop_reason in NOT_ENDED:
            continue
        seconds.append(consultation.seconds)
        notes.update({*consultation.notes, *filter(None, [consultation.problem])})
        cases.append(
            CaseResult(
                **names,
                id=item.number,
                consultation=id,
                answer=consultation.answer,
                label=item.label,
                correct=plain(consultation.answer or "") == plain(item.label),
                stop_reason=consultation.stop_reason,
            )
        )
    result = Result(
        **names,
        demonstration=cell.lineup.cast.demonstration,
        settings=cell.lineup.method.settings.model_dump(mode="json"),
        knowledge=cell.lineup.knowledge,
        planned=len(cell.items),
        n=len(cases),
        correct=sum(case.correct for case in cases),
        unanswered=sum(case.answer is None for case in cases),
        usage=sum(spent.values(), NOTHING),
        seconds_per_case=fmean(seconds) if cases else None,
        notes=dict(sorted(notes.items())),
        **(_scores(cases, positive) if cases else {}),
    )
    return Scored(result, cases, spent)


def compare(scored: list[Scored]) -> list[Comparison]:
    one_model = len({each.result.model for each in scored}) == 1

    def name(result: Result) -> str:
        return result.method if one_model else f"{result.method} on {result.model}"

    comparisons = []
    for a, b in combinations(scored, 2):
        theirs = {case.id: case.correct for case in b.cases}
        pairs = Counter((case.correct, theirs[case.id]) for case in a.cases if case.id in theirs)
        if a.result.dataset == b.result.dataset and (n := pairs.total()):
            only_a, only_b = pairs[True, False], pairs[False, True]
            comparisons.append(
                Comparison(
                    dataset=a.result.dataset,
                    a=name(a.result),
                    b=name(b.result),
                    n=n,
                    difference=(only_a - only_b) / n,
                    ci=statistics.paired_interval(only_a, only_b, n),
                    p=statistics.mcnemar_p(only_a, only_b),
                )
            )
    return comparisons


def positive_letter(dataset: Dataset, positive: str | None) -> str | None:
    """The class that `--positive` names, by its letter or by a text that always has one letter."""
    if positive is None:
        return None
    choices = {pair for item in dataset.items for pair in item.case.choices.items()}
    letters = {letter for letter, _ in choices if letter == positive.upper()}
    letters = letters or {letter for letter, text in choices if plain(text) == plain(positive)}
    if len(letters) != 1:
        raise InputError(
            f"--positive {positive} names no single option of {dataset.name}: give its letter."
        )
    return letters.pop()


def _scores(cases: list[CaseResult], positive: str | None) -> dict[str, Any]:
    correct = sum(case.correct for case in cases)
    return {
        "accuracy": correct / len(cases),
        "ci": statistics.wilson_interval(correct, len(cases)),
        **statistics.class_scores(
            [(plain(case.label), case.answer and plain(case.answer)) for case in cases],
            positive and plain(positive),
        ),
    }
