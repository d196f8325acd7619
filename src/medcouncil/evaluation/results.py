"""What an evaluation found. These are the shapes that `eval --json` prints."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from medcouncil.usage import NOTHING, Usage


class Progress(BaseModel):
    done: int
    total: int
    usage: Usage = NOTHING
    """Of the cases that are done."""


class CaseResult(BaseModel):
    dataset: str
    method: str
    model: str
    id: int
    """The question's place in its file."""
    consultation: str
    answer: str | None
    label: str
    correct: bool
    stop_reason: str


class Result(BaseModel):
    """One method on one model and one data set. Scores are None until a case has ended."""

    dataset: str
    method: str
    model: str
    demonstration: bool
    settings: dict[str, Any]
    knowledge: dict[str, str]
    """The frozen state of the corpus and of the experience store."""
    planned: int
    n: int
    correct: int
    unanswered: int
    accuracy: float | None = None
    ci: tuple[float, float] | None = None
    precision: float | None = None
    recall: float | None = None
    specificity: float | None = None
    f1: float | None = None
    usage: Usage
    seconds_per_case: float | None = None
    notes: dict[str, int]
    """What the consultations noted or were ended by, and in how many cases."""


class Comparison(BaseModel):
    """The accuracy of `a` less that of `b`, on the cases that both ended."""

    dataset: str
    a: str
    b: str
    n: int
    difference: float
    ci: tuple[float, float]
    p: float


class Evaluation(BaseModel):
    run: str
    created: datetime
    seed: int
    complete: bool
    stopped: str | None
    """Why the run is incomplete, and how to go on."""
    usage: Usage
    results: list[Result]
    comparisons: list[Comparison]
    cases: list[CaseResult] = []


class Learning(BaseModel):
    experience: str
    """The store's state at the end."""
    cases: int
    filed: int
    """By this call. The others were there before, or are `unfiled`."""
    unfiled: int
    correct_kb: int
    chain_kb: int
    complete: bool
    stopped: str | None
    usage: Usage
