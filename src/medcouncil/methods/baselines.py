"""One clinician, alone: what a panel has to beat."""

from pydantic import Field

from medcouncil.errors import InputError
from medcouncil.panel import Agent, Choice, Decision, Opinion, Panel, Settings, Task, decide

PHYSICIAN = Agent(role="Physician")
ANSWER = Task("answer", "Answer the question.", Choice)
REASON = Task("opinion", "Work through the case step by step, then answer the question.", Opinion)


async def zero_shot(panel: Panel) -> Decision:
    """One call, for the answer alone."""
    return decide(await panel.sample(PHYSICIAN, ANSWER, 1))


class CotSettings(Settings):
    shots: int = Field(0, ge=0, le=20, description="solved examples to show")


async def cot(panel: Panel, settings: CotSettings) -> Decision:
    """Chain of thought: one call, with the justification before the answer."""
    examples = await panel.examples(settings.shots)
    if settings.shots and not examples:
        raise InputError("cot with shots needs training examples: give --train, or set shots=0.")
    return decide(await panel.sample(PHYSICIAN, REASON, 1, examples=examples))
