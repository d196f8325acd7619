"""Runs a grid to its end, or to a clean stop from which the same command goes on."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import AsyncFileLock, Timeout

from medcouncil.blocking import blocking
from medcouncil.config import Config
from medcouncil.digest import digest
from medcouncil.errors import InputError, ModelError, RunCapError
from medcouncil.evaluation.datasets import load
from medcouncil.evaluation.grid import Cell, plan
from medcouncil.evaluation.results import Evaluation, Progress
from medcouncil.evaluation.scoring import compare, positive_letter, score
from medcouncil.methods import MethodFunction
from medcouncil.panel.budget import Budget
from medcouncil.panel.calls import together
from medcouncil.session import Session, announce
from medcouncil.store import Store, home
from medcouncil.usage import NOTHING

File = str | PathLike[str]
Job = tuple[Cell, str]

log = logging.getLogger("medcouncil")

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
    base_url: str | None = None,
    settings: Mapping[str, Any] | None = None,
    model_settings: Mapping[str, Any] | None = None,
    max_cost: float | None = None,
    caps: Mapping[str, float | str] | None = None,
    concurrency: int | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Evaluation:
    """Score each method on each model and data set. The same call again resumes.

    If a cap or the model's server stops the run, `complete` is False and `stopped` says why.
    """
    if limit is not None and limit < 1:
        raise InputError(f"A limit of {limit} leaves no case: give 1 or more.")
    config = Config.load()
    methods = config.methods(_listed(method), settings or {})
    models = config.models(_listed(model), base_url, model_settings or {})
    chosen_caps = config.caps(caps or {}, max_cost, "run_cost")
    concurrency = config.concurrency(concurrency)
    training = Path(train) if train else None
    datasets = [load(Path(path), training, limit, seed) for path in _listed(dataset)]
    positives = {each.name: positive_letter(each, positive) for each in datasets}
    cells = plan(datasets, methods, models, seed)
    for each in models:
        announce(each, chosen_caps.run_tokens)

    with Store(home()) as store:
        run = Run(cells, store, seed, positives)
        async with AsyncExitStack() as locks:
            for id in sorted({cell.id for cell in cells}):
                await locks.enter_async_context(await _claim(id))
            session = Session(store, chosen_caps, Budget.of_run(chosen_caps), concurrency)
            return await run.complete(session, concurrency, on_progress or (lambda _: None))


evaluate = blocking(aevaluate)


class Run:
    def __init__(
        self, cells: list[Cell], store: Store, seed: int, positives: dict[str, str | None]
    ) -> None:
        self._cells, self._store, self._seed, self._positives = cells, store, seed, positives
        self._id = digest([(c.dataset.name, c.method.label, list(c.items)) for c in cells])

    async def complete(
        self, session: Session, concurrency: int, report: Callable[[Progress], None]
    ) -> Evaluation:
        jobs, progress = self._remaining(session)
        models = {cell.model.name: cell.model for cell, _ in jobs}.values()
        self._save(UNFINISHED)  # So that `list` finds it even after a kill.

        async def work(queue: Iterator[Job]) -> None:
            for cell, id in queue:
                if session.gate.closed_by:
                    return
                case, examples = cell.items[id].case, cell.dataset.examples
                try:
                    ended = await session.consult(id, case, cell.method, cell.model, examples)
                except Exception as error:  # The calls in flight finish; no new one starts.
                    session.gate.close(error)
                    return
                progress.done += 1
                progress.usage += ended.usage
                report(progress)

        async with AsyncExitStack() as running:
            for model in models:
                await running.enter_async_context(model.running())
            report(progress)
            # More cases than slots would push each other out of a local model's prompt cache.
            workers = min(concurrency, sum(model.slots or concurrency for model in models))
            queue = iter(jobs)
            try:
                await together(work(queue) for _ in range(workers))
            except asyncio.CancelledError:
                self._save(UNFINISHED)
                raise

        error = session.gate.closed_by
        if error and not isinstance(error, RunCapError | ModelError):
            raise error
        return self._save(str(error) if error else None)

    def _remaining(self, session: Session) -> tuple[list[Job], Progress]:
        """Case by case across the grid, so that a run that stops early still has pairs."""
        rows = zip_longest(*([(cell, id) for id in cell.items] for cell in self._cells))
        planned = {job[1]: job for row in rows for job in row if job}
        jobs, progress = [], Progress(done=0, total=len(planned))
        for id, (cell, _) in planned.items():
            earlier = self._store.summary(id)
            for owner in (id, *earlier.examples) if earlier else ():
                session.charge_earlier_calls(owner, cell.model.priced(self._store.usage(owner)))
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


async def _claim(cell: str) -> AsyncFileLock:
    """Two processes that worked on the same cases would pay for them twice."""
    (home() / "locks").mkdir(mode=0o700, exist_ok=True)
    lock = AsyncFileLock(home() / "locks" / cell, mode=0o600)
    try:
        async with await lock.acquire(blocking=False):
            pass
    except Timeout:
        log.warning("Another run is working on these cases; this one waits and reuses its results.")
    return lock


def _listed(given: object) -> list[Any]:
    if isinstance(given, list | tuple):
        return list(given)
    return [] if given is None else [given]
