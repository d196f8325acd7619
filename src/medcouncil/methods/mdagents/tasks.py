"""What MDAgents asks its agents, and the shape of each reply."""

from typing import Annotated, Literal

from pydantic import Field

from medcouncil.panel import AnyCase, Count, Line, Name, OnlyIf, Opinion, Prose, Reply, Seats, Task


class Rating(Reply):
    reason: Line = Field(description="why, in one sentence")
    complexity: Annotated[Literal["low", "moderate", "high"], AnyCase] = Field(
        description="low, moderate or high"
    )


TRIAGE = Task(
    "triage",
    "Rate how complex this case is. Do not answer it.\n"
    "low: a well-defined problem, such as a common acute illness or a stable chronic one, that "
    "one primary-care physician can settle.\n"
    "moderate: several interacting factors, which specialists should discuss as one team.\n"
    "high: several serious conditions, complex surgery or trauma, which need teams from "
    "different departments in turn.",
    Rating,
)


class Experts(Reply):
    specialties: Annotated[list[Name], Count("experts")] = Field(
        description="a list with each specialist's job title, in seat order"
    )
    reports_to: Annotated[list[Annotated[int, Field(ge=0, le=20)]], Count("experts")] = Field(
        description="a list with, for each seat, the earlier seat that it reports to, or 0 for none"
    )


RECRUIT_EXPERTS = Task(
    "recruitment",
    "Choose {experts} medical specialists, each of a different field, who together can best "
    "answer the question. They take seats 1 to {experts}, the most senior first.",
    Experts,
)


class Message(Reply):
    speak: bool = Field(description="true to send a message, false to stay silent")
    to: Annotated[list[int], Seats("experts")] = Field(
        description="a list of the seat numbers that you address; empty means everyone"
    )
    message: Annotated[Prose, OnlyIf("speak")] = Field(
        description="your message, or an empty text if you stay silent"
    )


SPEAK = Task(
    "message",
    "The team in seats 1 to {experts} has not agreed. You may put an argument or a question to "
    "colleagues, or reply to one. Stay silent if you have nothing new to add.",
    Message,
)


class Feedback(Reply):
    feedback: Annotated[list[Line], Count("experts")] = Field(
        description="a list with your feedback for each seat, in seat order"
    )


REVIEW = Task(
    "feedback",
    "The {experts} specialists still disagree. Tell each what their argument overlooks, and what "
    "to address in the next round.",
    Feedback,
)


class Teams(Reply):
    leads: Annotated[list[Name], Count("teams")] = Field(
        description="a list with each lead's job title, in team order"
    )
    members: Annotated[list[Name], Count("members")] = Field(
        description="one list with every member's job title, the first team's first"
    )


RECRUIT_TEAMS = Task(
    "recruitment",
    "Form {teams} teams that take the case in turn: first initial assessment, then specialists, "
    "last final review. Each has one lead and {size} members, so there are {members} members.",
    Teams,
)


class Assignments(Reply):
    assignments: Annotated[list[Line], Count("members")] = Field(
        description="a list with one sentence for each member, in order"
    )


ASSIGN = Task("assignment", "Tell each of your {members} members what to look into.", Assignments)


class Findings(Reply):
    findings: Prose = Field(description="what the case shows, and what follows from it")


INVESTIGATE = Task(
    "findings", "Carry out the assignment with your member number, and report.", Findings
)

REPORT = Task(
    "report",
    "Write your team's report from its findings and any earlier reports, and answer the question.",
    Opinion,
)

DECIDE = Task(
    "decision",
    "Make the final decision. Follow the best-supported argument, even a minority's.",
    Opinion,
)
