"""What consultations share while they run: the store, the caps and the solved examples."""

import asyncio
import logging
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import islice

from medcouncil.case import Case, Example
from medcouncil.consultation import Agent, Consultation, Decision
from medcouncil.digest import digest
from medcouncil.errors import CapError, CaseTooLongError, InputError
from medcouncil.methods import Method
from medcouncil.models.base import Model, estimate_tokens
from medcouncil.panel import Panel, Prose, Reply, Settings, Task, prompts
from medcouncil.panel.budget import Budget, Caps
from medcouncil.panel.calls import Caller, Gate, together
from medcouncil.panel.forms import plain
from medcouncil.panel.record import Recorder, Watcher
from medcouncil.store import Store
from medcouncil.usage import Usage

log = logging.getLogger("medcouncil")


class Rationale(Reply):
    reason: Prose


TEACHER = Agent(role="Clinical teacher")
EXPLAIN = Task("rationale", "The right answer is {answer}\nJustify it step by step.", Rationale)


class Session:
    def __init__(self, store: Store, caps: Caps, run_budget: Budget, concurrency: int) -> None:
        self.gate = Gate(concurrency)
        self._store, self._caps, self._run_budget = store, caps, run_budget
        self._rationales: dict[str, asyncio.Task[Consultation]] = {}
        self._charged: set[str] = set()

    def charge_earlier_calls(self, id: str, usage: Usage) -> None:
        """A cap holds over all resumes, so what a consultation cost before counts, once."""
        if id not in self._charged:
            self._charged.add(id)
            self._run_budget.charge(usage)

    async def consult(
        self,
        id: str,
        case: Case,
        method: Method,
        model: Model,
        examples: Sequence[Example] = (),
        watcher: Watcher | None = None,
        asked: bool = False,
    ) -> Consultation:
        """Runs a method over the journal of `id`. A case that was decided before is final."""
        journal, earlier = self._store.journal(id), self._store.summary(id)
        self.charge_earlier_calls(id, model.priced(journal.usage))
        if earlier and earlier.answer is not None:
            return earlier
        consultation = _opened(id, case, method, model)
        self._store.begin(consultation, asked)
        case_budget = Budget.of_case(self._caps)
        case_budget.charge(journal.usage)
        recorder = Recorder(consultation, self._store, watcher)
        recorder.add("case")
        panel = Panel(
            recorder,
            Caller(model, journal, self.gate, case_budget, self._run_budget),
            partial(self._solved, consultation, model, examples),
        )
        decision, problem = Decision(stop_reason="interrupted"), None
        started = time.perf_counter()
        try:
            decision = await method.run(panel)
            problem = _why_unanswered(consultation) if decision.answer is None else None
        except CapError as error:
            decision, problem = Decision(stop_reason="cap"), str(error)
        except CaseTooLongError as error:
            decision, problem = Decision(stop_reason="too_long"), str(error)
        finally:
            seconds = time.perf_counter() - started + (earlier.seconds if earlier else 0)
            totals = {"problem": problem, "usage": journal.usage, "seconds": seconds}
            consultation = consultation.model_copy(update=dict(decision) | totals)
            self._store.finish(consultation)
        return consultation

    async def _solved(
        self, consultation: Consultation, model: Model, examples: Sequence[Example], count: int
    ) -> list[str]:
        # A case that is also in the training data must not be shown its own answer.
        own = _wording(consultation.case)
        chosen = list(islice((e for e in examples if _wording(e.case) != own), count))
        ids = [digest("example", model.identity, e.case.fingerprint, e.answer) for e in chosen]
        consultation.examples += ids
        for id, example in zip(ids, chosen, strict=True):
            if id not in self._rationales:
                writing = self.consult(id, example.case, _explaining(example), model)
                self._rationales[id] = asyncio.create_task(writing)
        written = await together(self._rationales[id] for id in ids)
        return list(map(prompts.worked_example, chosen, (each.reason for each in written)))


def check(case: Case, model: Model) -> None:
    """Refuse, before any call, a case that the model is known not to take."""
    if case.images and not model.sees_images:
        raise InputError(
            f"{model.name} cannot see images: choose a model that can, such as local:smolvlm-256m."
        )
    tokens = estimate_tokens(prompts.briefing(case))
    if model.context and tokens > model.context:
        raise CaseTooLongError(model.name, f"about {tokens:,} tokens, against {model.context:,}")


def announce(model: Model, token_cap: int) -> None:
    if model.price is None:
        log.warning(
            f"The price of {model.name} is unknown, so the cap is {token_cap:,} tokens "
            "instead of dollars."
        )


def _opened(id: str, case: Case, method: Method, model: Model) -> Consultation:
    return Consultation(
        id=id,
        created=datetime.now(UTC),
        method=method.label,
        settings=method.settings.model_dump(mode="json"),
        model=model.name,
        endpoint=model.endpoint,
        demonstration=model.demonstration,
        case=case,
        preamble=prompts.PREAMBLE,
        briefing=prompts.briefing(case),
        stop_reason="unfinished",
    )


def _explaining(example: Example) -> Method:
    async def explain(panel: Panel) -> Decision:
        said = await panel.ask(TEACHER, EXPLAIN.given(answer=panel.case.spell_out(example.answer)))
        if not said:
            return Decision(stop_reason="failed")
        return Decision(
            answer=example.answer, reason=said.reply.reason, stop_reason="single_answer"
        )

    return Method("example", explain, Settings(), "example")


def _wording(case: Case) -> tuple[str, str]:
    return plain(case.context), plain(case.question)


def _why_unanswered(consultation: Consultation) -> str:
    failures = sorted({event.failure for event in consultation.events if event.failure})
    cause = f"replies were {' or '.join(failures)}" if failures else "method gave no answer"
    return f"There is no decision because the {cause}: try again, or choose another model."
