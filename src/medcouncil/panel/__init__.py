"""All that a method needs. A method never parses text, retries, counts tokens or prints."""

from medcouncil.consultation import Agent, Decision, Tally
from medcouncil.panel.panel import Panel, Statement
from medcouncil.panel.replies import (
    Answer,
    AnyCase,
    Choice,
    Confidence,
    Count,
    Line,
    Name,
    Opinion,
    Prose,
    Reply,
    Seats,
    Task,
)
from medcouncil.panel.voting import decide
from medcouncil.settings import Settings

__all__ = [
    "Agent",
    "Answer",
    "AnyCase",
    "Choice",
    "Confidence",
    "Count",
    "Decision",
    "Line",
    "Name",
    "Opinion",
    "Panel",
    "Prose",
    "Reply",
    "Seats",
    "Settings",
    "Statement",
    "Tally",
    "Task",
    "decide",
]
