"""A consultation in the terminal. The live view and the replay draw the same events."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.status import Status
from rich.text import Text
from rich.tree import Tree

from medcouncil.case import Case
from medcouncil.cli import terminal
from medcouncil.cli.terminal import plural, text
from medcouncil.consultation import Agent, Consultation, Event, Tally
from medcouncil.usage import NOTHING

QUESTION_SHOWN = 600
HEADINGS = {
    "recruitment": "Team",
    "example": "Solved examples",
    "opinion": "Opinions",
    "assignment": "Reports",
    "findings": "Reports",
    "report": "Reports",
    "decision": "Final review",
}
STOPS = {
    "consensus": "The panel reached consensus.",
    "round_limit": "The panel had not agreed at the limit of rounds.",
    "stalled": "The discussion stalled without agreement.",
    "unfinished": "This consultation is still running, or its process was killed.",
    "interrupted": "This consultation was interrupted.",
}
TIE_BREAKS = {"confidence": "summed confidence", "votes": "heads", "draw": "a seeded draw"}


class Transcript:
    def __init__(self, console: Console, prompts: bool = False) -> None:
        self._console, self._prompts = console, prompts
        self._status = Status("", console=console)
        self._is_live = False
        self._heading: str | None = None
        self._seats: dict[str, Agent] = {}

    @contextmanager
    def live(self) -> Iterator[None]:
        self._is_live = True
        try:
            yield
        finally:
            self._status.stop()

    def replay(self, consultation: Consultation) -> None:
        for event in consultation.events:
            self.event(consultation, event)
        self.end(consultation)
        if consultation.problem:
            self._console.print(text(consultation.problem, "red"))

    def event(self, consultation: Consultation, event: Event) -> None:
        if event.kind == "case":
            self._console.print(self._opening(consultation))
        else:
            self._print_heading(event)
            if self._prompts and event.agent:
                prompt = "\n\n".join([consultation.preamble, *consultation.prompt(event)])
                self._console.print(Panel(text(prompt, "dim"), title=text(f"prompt of {event.id}")))
            self._console.print(self._drawn(consultation.case, event))
        if self._is_live and self._console.is_terminal:
            so_far = sum((event.usage for event in consultation.events), NOTHING)
            self._status.update(text(f"Consulting: {terminal.bill(so_far)}", "dim"))
            self._status.start()

    def end(self, consultation: Consultation) -> None:
        self._console.line()
        if lines := list(_decision(consultation)):
            title = "Decision" if consultation.answer else "No decision"
            self._console.print(Panel(Group(*lines), title=title, title_align="left"))
        self._console.print(f"{terminal.bill(consultation.usage)}; {consultation.seconds:.1f} s")
        if consultation.demonstration:
            self._console.print(terminal.demonstration_warning(consultation.model))
        self._console.print(text(terminal.RESEARCH_ONLY, "dim"))

    def _opening(self, consultation: Consultation) -> Group:
        case = consultation.case
        question = case.question
        if self._is_live and len(question) > QUESTION_SHOWN:  # Its user has just supplied it.
            question = "[…] " + question[-QUESTION_SHOWN:]
        where = f"{consultation.method} on {consultation.model} ({consultation.endpoint})"
        lines = [text(f"Consultation {consultation.id}", "bold"), text(where, "dim"), Text()]
        if case.context and not self._is_live:
            lines.append(text(f"{case.context}\n"))
        lines += [text(question), *(text(f"  {case.spell_out(key)}") for key in case.letters)]
        if case.images:
            lines.append(text(f"With {plural(len(case.images), 'image')}.", "dim"))
        return Group(*lines)

    def _print_heading(self, event: Event) -> None:
        if not event.agent and event.kind != "example":
            return
        heading = HEADINGS.get(event.kind, event.kind.capitalize())
        if event.round:
            heading = f"Round {event.round}"
        if heading != self._heading and event.kind != "grouping":
            self._heading = heading
            self._console.line()
            self._console.rule(text(heading, "bold"), align="left", style="dim")

    def _drawn(self, case: Case, event: Event) -> RenderableType:
        if event.team:
            return self._tree(event.team)
        if event.tally:
            return _votes(case, event.tally)
        if event.kind == "example":
            return text(" ".join(event.text.split("\n")[1:])[:70] + "…", "dim")
        if not event.agent:
            return text(event.text, "yellow")
        lines = list(self._statement(case, event))
        if event.dropped:
            dropped = plural(len(event.dropped), "earlier statement")
            lines.append(_indented(f"The model's context had no room for {dropped}.", "yellow"))
        return Group(*lines)

    def _statement(self, case: Case, event: Event) -> Iterator[RenderableType]:
        speaker, reply = text(event.agent, "cyan"), dict(event.reply or {})
        if event.failure:
            yield speaker + text(f" abstains: {event.failure} reply", "yellow")
            return
        if event.kind in ("recruitment", "grouping"):  # The tree and the votes show these.
            return
        if not reply.pop("speak", True) or reply.get("message") == "":
            yield text(f"{event.agent} stays silent", "dim")
            return
        if reply.pop("to", None) is not None:
            addressees = ", ".join(str(self._seats.get(seat, seat)) for seat in event.to)
            to_all = len(event.to) == len(self._seats) - 1 > 1
            speaker += text(" → ") + text("everyone" if to_all else addressees, "cyan")
        if verdict := reply.pop("answer", None) or reply.pop("complexity", None):
            speaker += text(": ") + text(case.spell_out(verdict), "bold")
        if "confidence" in reply:
            speaker += text(f"  (stated confidence {reply.pop('confidence')})", "dim")
        yield speaker
        for name, value in reply.items():
            if isinstance(value, list):
                yield from (_indented(f"{n}. {entry}") for n, entry in enumerate(value, start=1))
            else:
                yield _indented(value if isinstance(value, str) else f"{name}: {value}")

    def _tree(self, team: tuple[Agent, ...]) -> Tree:
        root = Tree("Panel", guide_style="dim")
        branches: dict[str | None, Tree] = {}
        for agent in team:
            self._seats[agent.seat] = agent
            branches[agent.seat] = branches.get(agent.reports_to, root).add(text(agent, "cyan"))
        return root


def _indented(content: str, style: str = "") -> Padding:
    return Padding(text(content, style), (0, 0, 0, 2), expand=False)


def _votes(case: Case, tally: Tally) -> Group:
    lines = [text("Votes", "bold")]
    for answer in sorted(dict.fromkeys(v.answer for v in tally.votes), key=tally.share)[::-1]:
        heads = sum(vote.answer == answer for vote in tally.votes)
        bar = text(f"  {'#' * heads:<{tally.seats}} ", "green")
        lines.append(bar + text(f"{heads} of {tally.seats}  {case.spell_out(answer)}"))
    if abstained := tally.seats - len(tally.votes):
        lines.append(text(f"  {'':<{tally.seats}} {abstained} abstained", "yellow"))
    return Group(*lines)


def _decision(consultation: Consultation) -> Iterator[Text]:
    spell_out = consultation.case.spell_out
    if consultation.answer:
        yield text(spell_out(consultation.answer), "bold green")
    if consultation.reason:
        yield text(consultation.reason)
    facts = [STOPS.get(consultation.stop_reason)]
    if consultation.agreement is not None and (
        consultation.stop_reason != "single_answer" or consultation.dissent
    ):
        facts.append(f"Agreement with this answer: {consultation.agreement:.0%}.")
    if consultation.tie_break:
        facts.append(f"A tie was broken by {TIE_BREAKS[consultation.tie_break]}.")
    if consultation.overruled:
        facts.append(f"This overrules the head count for {spell_out(consultation.overruled)}.")
    if any(facts):
        yield text("\n" * bool(consultation.answer) + " ".join(filter(None, facts)))
    for vote in consultation.dissent:
        yield text(f"\nDissent of {vote.agent}: {spell_out(vote.own_words)}", "yellow")
        yield text(vote.reason)
    for note in consultation.notes:
        yield text(f"\n{note}", "yellow")
