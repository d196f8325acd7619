"""Runs a grid to its end, or to a clean stop from which the same command goes on."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any, Unpack

from medcouncil.blocking import blocking
from medcouncil.config import Config, Options
from medcouncil.digest import digest
from medcouncil.evaluation.datasets import File, load
from medcouncil.evaluation.grid import Cell, plan
from medcouncil.evaluation.queue import OnProgress, claimed, work_through
from medcouncil.evaluation.results import Evaluation, Progress
from medcouncil.evaluation.scoring import compare, positive_letter, score
from medcouncil.knowledge.library import Library
from medcouncil.methods import MethodFunction
from medcouncil.panel.budget import Budget
from medcouncil.session import Session, announce
from medcouncil.store import Store, home
from medcouncil.usage import NOTHING, Usage

Job = tuple[Cell, str]

UNFINISHED = "The run has not finished: the same command goes on from where it is."


async def aevaluate(
    dataset: File | Sequence[File],
    method: str | MethodFunction | Sequence[str | MethodFunction] | None = None,
    model: str | Sequence[str] | None = None,
    *,
    train: File | None = None,
    limit: int | None = None,
    seed: int = 0,
    positive: str | None = None,
    on_progress: OnProgress = lambda progress: None,
    **options: Unpack[Options],
) -> Evaluation:
    """Score each method on each model and data set. The same call again resumes.

    If a cap or the model's server stops the run, `complete` is False and `stopped` says why.
    """
    config = Config(options)
    methods, casts = config.methods(_listed(method)), config.casts(_listed(model))
    caps = config.caps(max_cost_is="run_cost")
    training = Path(train) if train else None
    datasets = [load(Path(path), training, limit, seed) for path in _listed(dataset)]
    positives = {each.name: positive_letter(each, positive) for each in datasets}

    with Store(home()) as store:
        cells = await plan(datasets, methods, casts, seed, Library(config.embedder, store))
        announce(casts, caps.run_tokens)
        async with claimed(cell.id for cell in cells):
            session = Session(store, caps, Budget.of_run(caps), config.concurrency)
            return await Run(cells, session, seed, positives).complete(on_progress)


evaluate = blocking(aevaluate)


class Run:
    def __init__(
        self, cells: list[Cell], session: Session, seed: int, positives: dict[str, str | None]
    ) -> None:
        self._cells, self._session, self._seed, self._positives = cells, session, seed, positives
        self._store = session.store
        self._id = digest([(c.dataset.name, c.lineup.method.label, list(c.items)) for c in cells])

    async def complete(self, report: OnProgress) -> Evaluation:
        jobs, progress = self._remaining()
        casts = list({cell.lineup.cast.name: cell.lineup.cast for cell, _ in jobs}.values())
        self._save(UNFINISHED)  # So that `list` finds it even after a kill.
        try:
            stopped = await work_through(jobs, self._do, self._session, casts, progress, report)
        except asyncio.CancelledError:
            self._save(UNFINISHED)
            raise
        return self._save(stopped)

    async def _do(self, job: Job) -> Usage:
        cell, id = job
        return (await self._session.consult(id, cell.items[id].case, cell.lineup)).usage

    def _remaining(self) -> tuple[list[Job], Progress]:
        """Case by case across the grid, so that a run that stops early still has pairs."""
        rows = zip_longest(*([(cell, id) for id in cell.items] for cell in self._cells))
        planned = {job[1]: job for row in rows for job in row if job}
        jobs, progress = [], Progress(done=0, total=len(planned))
        for id, (cell, _) in planned.items():
            if earlier := self._store.summary(id):
                self._session.charge_earlier_calls([id, *earlier.examples], cell.lineup.cast)
            if earlier and earlier.answer is not None:
                progress.done += 1
                progress.usage += earlier.usage
            else:
                jobs.append((cell, id))
        return jobs, progress

    def _save(self, stopped: str | None) -> Evaluation:
        scored = [score(c, self._store, self._positives[c.dataset.name]) for c in self._cells]
        spent = {id: usage for each in scored for id, usage in each.spent.items()}
        evaluation = Evaluation(
            run=self._id,
            created=datetime.now(UTC),
            seed=self._seed,
            complete=stopped is None,
            stopped=stopped,
            usage=sum(spent.values(), NOTHING),
            results=[each.result for each in scored],
            comparisons=compare(scored),
            cases=[case for each in scored for case in each.cases],
        )
        self._store.save_run(self._id, evaluation.model_dump_json())
        return evaluation


def _listed(given: object) -> list[Any]:
    if isinstance(given, list | tuple):
        return list(given)
    return [] if given is None else [given]
