"""A consultation in the terminal. The live view and the replay draw the same events."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.status import Status
from rich.text import Text
from rich.tree import Tree

from medcouncil.case import Case
from medcouncil.cli import terminal
from medcouncil.cli.terminal import text
from medcouncil.cli.verdict import print_verdict
from medcouncil.consultation import Agent, Consultation, Event, Tally
from medcouncil.usage import NOTHING
from medcouncil.wording import bill, plural

QUESTION_SHOWN = 600
HEADINGS = {
    "recruitment": "Team",
    "role": "Roles",
    "example": "Solved examples",
    "passage": "Passages",
    "opinion": "Opinions",
    "assignment": "Reports",
    "findings": "Reports",
    "report": "Reports",
    "decision": "Final review",
    "safety": "Safety and ethics review",
    "trace": "Reporter's trace",
}
UNHEADED = ("team", "tally", "note", "grouping", "group")
# A reply's fields that stand beside the speaker's name, and those that need no label below it.
HEADLINE_FIELDS = ("answer", "complexity", "role", "move", "verdict")
PLAIN_FIELDS = ("reason", "message", "argument", "concern")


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
        print_verdict(self._console, consultation)
        if consultation.problem:
            self._console.print(text(consultation.problem, "red"))

    def event(self, consultation: Consultation, event: Event) -> None:
        if event.kind == "case":
            self._console.print(self._opening(consultation))
        elif event.kind != "group":
            self._print_heading(event)
            if self._prompts and event.agent:
                prompt = "\n\n".join(
                    filter(None, [consultation.preamble, *consultation.prompt(event)])
                )
                self._console.print(Panel(text(prompt, "dim"), title=text(f"prompt of {event.id}")))
            self._console.print(self._drawn(consultation, event))
        if self._is_live and self._console.is_terminal:
            so_far = sum((event.usage for event in consultation.events), NOTHING)
            self._status.update(text(f"Consulting: {bill(so_far)}", "dim"))
            self._status.start()

    def _opening(self, consultation: Consultation) -> Group:
        case = consultation.case
        question = case.question
        if self._is_live and len(question) > QUESTION_SHOWN:  # Its user has just supplied it.
            question = "[…] " + question[-QUESTION_SHOWN:]
        where = f"{consultation.method} on {consultation.model} ({consultation.endpoint})"
        where += terminal.knowledge(consultation.knowledge)
        lines = [text(f"Consultation {consultation.id}", "bold"), text(where, "dim"), Text()]
        if case.context and not self._is_live:
            lines.append(text(f"{case.context}\n"))
        lines += [text(question), *(text(f"  {case.spell_out(key)}") for key in case.letters)]
        if case.images:
            lines.append(text(f"With {plural(len(case.images), 'image')}.", "dim"))
        return Group(*lines)

    def _print_heading(self, event: Event) -> None:
        heading = HEADINGS.get(event.kind, event.kind.capitalize())
        if event.round:
            heading = f"Round {event.round}"
        if event.kind == "team" and not event.round and self._heading != "Team":
            heading = "Team"
        elif event.kind in UNHEADED:
            return
        if heading != self._heading:
            self._heading = heading
            self._console.line()
            self._console.rule(text(heading, "bold"), align="left", style="dim")

    def _drawn(self, consultation: Consultation, event: Event) -> RenderableType:
        if event.team:
            return self._tree(event)
        if event.tally:
            return _votes(consultation.case, event.tally)
        if not event.agent:
            return self._exhibit(event)
        lines = list(self._statement(consultation, event))
        if event.miscited:
            numbers = ", ".join(f"[{number}]" for number in event.miscited)
            lines.append(_indented(f"Cites {numbers}, but was shown no such passage.", "red"))
        if event.dropped:
            dropped = plural(len(event.dropped), "earlier item")
            lines.append(_indented(f"The model's context had no room for {dropped}.", "yellow"))
        return Group(*lines)

    def _exhibit(self, event: Event) -> RenderableType:
        if event.source:
            number, _, words = event.text.partition(" ")
            shown = _start(words) if self._is_live else words
            return Group(text(f"{number} {event.source}"), _indented(shown, "dim"))
        if event.kind == "example":
            return text(_start(event.text.partition("\n")[2]), "dim")
        if event.kind == "experience":
            return text(_start(event.text), "dim")
        return text(event.text, "yellow" if event.kind == "note" else "")

    def _statement(self, consultation: Consultation, event: Event) -> Iterator[RenderableType]:
        speaker, reply = text(event.agent, "cyan"), dict(event.reply or {})
        if event.failure:
            yield speaker + text(f" abstains: {event.failure} reply", "yellow")
            return
        if event.kind in ("recruitment", "grouping"):  # The tree and the votes show their lists.
            reply = {name: value for name, value in reply.items() if isinstance(value, str)}
            if not reply:
                return
        if reply.get("message") == "":
            yield text(f"{event.agent} stays silent", "dim")
            return
        yield speaker + self._headline(consultation, event, reply)
        reply.pop("citations", None)
        for name, value in reply.items():
            yield from _field(name, value, labelled=len(reply) > 1)
        if event.option_order:
            yield _indented(f"Saw the options in the order {' '.join(event.option_order)}.", "dim")
        for number in event.cited:
            yield _indented(f"Cites [{number}] {consultation.citations[number]}", "dim")

    def _headline(self, consultation: Consultation, event: Event, reply: dict[str, Any]) -> Text:
        """Takes from the reply what it shows."""
        line = Text()
        if reply.pop("to", None) is not None:
            addressees = ", ".join(str(self._seats.get(seat, seat)) for seat in event.to)
            to_all = len(event.to) == len(self._seats) - 1 > 1
            line += text(" → ") + text("everyone" if to_all else addressees, "cyan")
        for name in HEADLINE_FIELDS:
            if name in reply:
                line += text(": ") + text(consultation.case.spell_out(str(reply.pop(name))), "bold")
        if "objects" in reply:
            line += text(" objects" if reply.pop("objects") else " approves")
        if "confidence" in reply:
            line += text(f"  (stated confidence {reply.pop('confidence')})", "dim")
        if event.model != consultation.model:  # The panel is of several models.
            line += text(f"  {event.model}", "dim")
        return line

    def _tree(self, event: Event) -> Tree:
        root = Tree("Called in" if event.round else "Panel", guide_style="dim")
        branches: dict[str | None, Tree] = {}
        for agent in event.team:
            self._seats[agent.seat] = agent
            branches[agent.seat] = branches.get(agent.reports_to, root).add(text(agent, "cyan"))
        return root


def _field(name: str, value: object, labelled: bool) -> Iterator[Padding]:
    label = f"{name.replace('_', ' ').capitalize()}: "
    if isinstance(value, list) and name in ("feedback", "assignments"):
        yield from (_indented(f"{n}. {entry}") for n, entry in enumerate(value, start=1))
    elif isinstance(value, list):
        yield _indented(label + ", ".join(map(str, value)))
    elif name == "missing_expertise" and value:
        yield _indented(f"Gap: {value}", "yellow")
    elif value != "" and not isinstance(value, bool):
        yield _indented(f"{label if labelled and name not in PLAIN_FIELDS else ''}{value}")


def _start(words: str) -> str:
    return " ".join(words.split())[:150] + "…" * (len(words) > 150)


def _indented(content: str, style: str = "") -> Padding:
    return Padding(text(content, style), (0, 0, 0, 2), expand=False)


def _votes(case: Case, tally: Tally) -> Group:
    lines = [text("Votes", "bold")]
    heads = Counter(vote.answer for vote in tally.votes)
    for answer, score in Counter(tally.points or heads).most_common():
        bar = text(f"  {'#' * heads[answer]:<{tally.seats}} ", "green")
        points = f", {score} points" if tally.points else ""
        lines.append(
            bar + text(f"{heads[answer]} of {tally.seats}{points}  {case.spell_out(answer)}")
        )
    if abstained := tally.seats - len(tally.votes):
        lines.append(text(f"  {'':<{tally.seats}} {abstained} abstained", "yellow"))
    return Group(*lines)
