"""The Panel is a method's only way to call a model. Who sees what is an argument of each call."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

from medcouncil.consultation import Agent, Event, Tally, Vote
from medcouncil.digest import digest
from medcouncil.errors import CaseTooLongError
from medcouncil.models.base import ContextOverflowError, Request
from medcouncil.panel import prompts, voting
from medcouncil.panel.calls import Caller, Outcome, together
from medcouncil.panel.forms import Form, form_for
from medcouncil.panel.grouping import CLERK, Groups, Wordings
from medcouncil.panel.record import Recorder
from medcouncil.panel.replies import R, Task


@dataclass(frozen=True)
class Statement(Generic[R]):
    """What an agent said. Pass it in `sees` to show it to another."""

    agent: Agent
    reply: R
    event: Event


Heard = Sequence[Statement[Any]]


class Panel:
    def __init__(
        self, recorder: Recorder, caller: Caller, solved: Callable[[int], Awaitable[list[str]]]
    ) -> None:
        self._recorder, self._caller, self._solved = recorder, caller, solved
        self._consultation = recorder.consultation
        self._wordings = Wordings()
        self.case = self._consultation.case
        self.details = self._consultation.details

    async def ask(
        self,
        agent: Agent,
        task: Task[R],
        *,
        sees: Heard = (),
        examples: Sequence[Event] = (),
        round: int | None = None,
        turn: int | None = None,
    ) -> Statement[R] | None:
        """One agent's reply, or None if it abstains."""
        model = self._caller.model
        form = form_for(task, self.case.letters, model.demonstration)
        event = self._recorder.open(
            task.name,
            round=round,
            turn=turn,
            agent=agent,
            model=model.name,
            task=prompts.task(agent, task.instruction, form.description),
            examples=[example.id for example in examples],
            saw=[statement.event.id for statement in sees],
        )
        event, outcome = await self._call(event, form)
        result: dict[str, Any] = {"failure": outcome.failure, "usage": outcome.usage}
        if outcome.reply is not None:
            result |= {
                "reply": outcome.reply.model_dump(mode="json"),
                "text": prompts.quotation(agent, task.name, round, form.quote(outcome.reply)),
                "to": form.addressees(outcome.reply, agent.seat),
            }
        event = self._recorder.write(event.model_copy(update=result))
        return None if outcome.reply is None else Statement(agent, outcome.reply, event)

    async def poll(
        self,
        agents: Sequence[Agent],
        task: Task[R],
        *,
        sees: Heard | Callable[[Agent], Heard] = (),
        examples: Sequence[Event] = (),
        round: int | None = None,
        turn: int | None = None,
    ) -> list[Statement[R]]:
        """Ask several agents at once. Replies come in the agents' order, less the abstentions."""
        ask = partial(self.ask, task=task, examples=examples, round=round, turn=turn)
        replies = await together(
            ask(agent, sees=sees(agent) if callable(sees) else sees) for agent in agents
        )
        return [statement for statement in replies if statement]

    async def sample(
        self,
        agent: Agent,
        task: Task[R],
        times: int,
        *,
        sees: Heard = (),
        examples: Sequence[Event] = (),
    ) -> Tally:
        """Ask one agent several times, independently, and count its answers."""
        answers = await self.poll([agent] * times, task, sees=sees, examples=examples)
        return await self.tally(answers, seats=times)

    async def tally(
        self, opinions: Heard, seats: int, rule: voting.Rule = "majority", round: int | None = None
    ) -> Tally:
        """Count replies that have an `answer`. `seats` is how many were asked."""
        if not self.case.options:
            await self._wordings.learn((said.reply.answer for said in opinions), self._ask_clerk)
        votes = [
            Vote(
                agent=said.agent,
                answer=self._wordings[said.reply.answer],
                own_words=said.reply.answer,
                confidence=getattr(said.reply, "confidence", 0),
                reason=getattr(said.reply, "reason", ""),
            )
            for said in opinions
        ]
        tally = voting.count(votes, seats, rule, seed=self._consultation.id)
        if seats > 1:
            counted = [said.event.id for said in opinions]
            self._recorder.add("tally", round=round, saw=counted, tally=tally)
        return tally

    async def examples(self, count: int) -> list[Event]:
        """Up to `count` solved training cases, each with a rationale that the model wrote."""
        return [self._recorder.add("example", text=text) for text in await self._solved(count)]

    def seat(self, team: Sequence[Agent]) -> None:
        """Put a team, or its newcomers, on the record."""
        self._recorder.add("team", team=team)

    def note(self, text: str) -> None:
        """Tell the user something that bears on the result."""
        self._consultation.notes.append(text)
        self._recorder.add("note", text=text)

    async def _ask_clerk(self, task: Task[Groups]) -> Groups | None:
        statement = await self.ask(CLERK, task)
        return statement.reply if statement else None

    async def _call(self, event: Event, form: Form[R]) -> tuple[Event, Outcome[R]]:
        """If the prompt is too long, the oldest discussion gives way. The case never does."""
        read = partial(form.read, choices=self.case.choices)
        while True:
            before, after = self._consultation.prompt(event)
            system = self._consultation.preamble
            key = digest(event.id, system, before, after, form.fingerprint)
            request = Request(system, before, self.case.images, after, form.schema)
            try:
                return event, await self._caller.call(key, request, read)
            except ContextOverflowError as error:
                if not event.saw and not event.examples:
                    raise CaseTooLongError(self._caller.model.name, str(error)) from None
                event = _with_less(event)


def _with_less(event: Event) -> Event:
    field = "saw" if event.saw else "examples"
    shown = getattr(event, field)
    oldest = max(1, len(shown) // 4)
    return event.model_copy(
        update={field: shown[oldest:], "dropped": event.dropped + shown[:oldest]}
    )
