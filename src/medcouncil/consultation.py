"""The record of one consultation. The terminal, the store and the scorer all read this."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from medcouncil.case import Case
from medcouncil.usage import NOTHING, Usage

Failure = Literal["malformed", "truncated", "empty", "refused", "filtered", "unreachable"]


class Agent(BaseModel, frozen=True):
    """A seat at the table. It has no memory: it knows only what each call shows it."""

    role: str
    seat: str = ""
    brief: str = ""
    reports_to: str | None = None

    def __str__(self) -> str:
        return f"{self.role} (seat {self.seat})" if self.seat else self.role


class Vote(BaseModel, frozen=True):
    agent: Agent
    answer: str
    own_words: str
    """The answer as the agent gave it, before open answers were grouped."""
    confidence: int
    reason: str


class Tally(BaseModel, frozen=True):
    """A count of votes. Open answers that mean the same stand here in the same words."""

    votes: tuple[Vote, ...]
    seats: int
    winner: str | None
    tie_break: Literal["confidence", "votes", "draw"] | None = None

    @property
    def answers(self) -> dict[Agent, str]:
        return {vote.agent: vote.answer for vote in self.votes}

    @property
    def unanimous(self) -> bool:
        """Everyone who voted agrees, and more than half of the seats voted."""
        return len({vote.answer for vote in self.votes}) == 1 and 2 * len(self.votes) > self.seats

    def share(self, answer: str | None) -> float:
        """The share of the seats behind an answer. A seat that abstained is behind none."""
        return sum(vote.answer == answer for vote in self.votes) / self.seats


class Event(BaseModel, frozen=True):
    """One thing that happened: an agent's reply, or a step that the engine took."""

    id: str
    kind: str
    round: int | None = None
    turn: int | None = None
    text: str = ""
    """The event in the words that later prompts quote."""

    agent: Agent | None = None
    model: str | None = None
    task: str = ""
    """The last part of the prompt: role, instruction and reply format."""
    examples: tuple[str, ...] = ()
    saw: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    """Events that the agent should have seen, but that the model's context had no room for."""
    reply: dict[str, Any] | None = None
    to: tuple[str, ...] = ()
    failure: Failure | None = None
    usage: Usage = NOTHING

    team: tuple[Agent, ...] = ()
    tally: Tally | None = None


class Decision(BaseModel):
    answer: str | None = None
    reason: str = ""
    stop_reason: str
    agreement: float | None = None
    """The share of the seats whose last vote is the answer. It is not a probability."""
    dissent: tuple[Vote, ...] = ()
    overruled: str | None = None
    """The winner of the head count, if the decision went against it."""
    tie_break: str | None = None


class Consultation(Decision):
    id: str
    created: datetime
    method: str
    settings: dict[str, Any]
    model: str
    endpoint: str
    demonstration: bool = False
    """The model is too small to be trusted on medicine."""
    case: Case
    preamble: str
    briefing: str
    """The case in the words that every prompt gives it."""
    problem: str | None = None
    """Why there is no answer, and what to do about it."""
    notes: list[str] = []
    details: dict[str, Any] = {}
    """What the method adds, such as the complexity that it found."""
    examples: list[str] = []
    """The consultations that wrote its solved examples. Their usage is not in `usage`."""
    usage: Usage = NOTHING
    seconds: float = 0.0
    events: list[Event] = []

    def prompt(self, event: Event) -> tuple[str, str]:
        """The exact text that an agent was sent, before and after the case's images.

        It runs from the most shared part to the least, so that prefix caches hit.
        """
        texts = {earlier.id: earlier.text for earlier in self.events}
        examples = [texts[example] for example in event.examples]
        discussion = "\n".join(texts[seen] for seen in event.saw)
        heard = f"# Discussion so far\n{discussion}\n\n" if discussion else ""
        return "\n\n".join([*examples, self.briefing]), heard + event.task

    def to_json(self) -> dict[str, Any]:
        """The shape that `--json` prints. Images are named by their type alone."""
        pixels = {"case": {"images": {"__all__": {"data"}}}}
        return self.model_dump(mode="json", exclude=pixels)
