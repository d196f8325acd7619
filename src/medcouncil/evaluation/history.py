"""Stored runs, one or several, as one evaluation."""

from collections import Counter
from collections.abc import Sequence

from medcouncil.errors import InputError
from medcouncil.evaluation.results import Arm, CaseResult, Evaluation
from medcouncil.evaluation.scoring import assess, by_arm
from medcouncil.store import Store, home
from medcouncil.usage import NOTHING, Usage


def read_runs(*ids: str) -> Evaluation:
    """Each id may be just its start. Runs on the same questions are compared with each other."""
    with Store(home()) as store:
        runs = [_stored(store, id) for id in dict.fromkeys(map(store.complete_id, ids))]
    arms: list[Arm] = []
    cases: list[CaseResult] = []
    seen: Counter[object] = Counter()
    for run in runs:
        grouped = by_arm(run.cases)
        for arm in run.results:
            own = grouped[arm.name]
            if seen[arm.name, _content(own)] and len(runs) > 1:  # Two runs shared this work.
                continue
            seen.update([arm.name, (arm.name, _content(own))])
            if seen[arm.name] > 1:
                renamed = {"method": f"{arm.method} (run {run.run[:6]})"}
                arm = arm.model_copy(update=renamed)
                own = [case.model_copy(update=renamed) for case in own]
            arms.append(arm)
            cases += own
    first, *others = runs
    stopped = next((run.stopped for run in runs if run.stopped), None)
    study = None if others else first.study
    usage = _spent(arms, cases) if others or not first.usage.calls else first.usage
    about = {"study": study, "version": first.version, "created": first.created}
    return assess("+".join(run.run for run in runs), arms, cases, stopped, usage, **about)


def _stored(store: Store, id: str) -> Evaluation:
    if not (record := store.runs.record(id)):
        raise InputError(f"{id} is a consultation, not a run: `medcouncil show` prints it.")
    run = Evaluation.model_validate_json(record)
    run.cases = list(map(CaseResult.model_validate_json, store.runs.cases(id)))
    return run


def _content(cases: Sequence[CaseResult]) -> frozenset[object]:
    return frozenset((c.consultation, c.key, c.repeat, c.answer, c.correct) for c in cases)


def _spent(arms: Sequence[Arm], cases: Sequence[CaseResult]) -> Usage:
    totals = (sum((each.usage for each in parts), NOTHING) for parts in (arms, cases))
    return max(totals, key=lambda usage: usage.calls)
