"""Votes are counted here, in code, and never by a model."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from medcouncil.consultation import Decision, Tally, Vote
from medcouncil.digest import digest

Rule = Literal["majority", "weighted"]


def count(votes: Sequence[Vote], seats: int, rule: Rule, seed: str) -> Tally:
    """Heads and summed confidence each break the other's ties. A seeded draw breaks the rest."""
    heads = Counter(vote.answer for vote in votes)
    confidence: Counter[str] = Counter()
    for vote in votes:
        confidence[vote.answer] += vote.confidence
    first, second = (heads, confidence) if rule == "majority" else (confidence, heads)
    ranked = sorted(heads, key=lambda a: (first[a], second[a], digest(seed, a)), reverse=True)

    tie_break: Literal["confidence", "votes", "draw"] | None = None
    if len(ranked) > 1 and first[ranked[0]] == first[ranked[1]]:
        tie_break = "confidence" if rule == "majority" else "votes"
        if second[ranked[0]] == second[ranked[1]]:
            tie_break = "draw"
    winner = ranked[0] if ranked else None
    return Tally(votes=tuple(votes), seats=seats, winner=winner, tie_break=tie_break)


def decide(tally: Tally, stop_reason: str | None = None, ruling: Tally | None = None) -> Decision:
    """The decision that a count makes, or a ruling that was made over it."""
    final = ruling or tally
    if final.winner is None:
        return Decision(stop_reason="failed")
    backers = (vote for vote in final.votes if vote.answer == final.winner)
    surest = max(backers, key=lambda vote: vote.confidence)
    return Decision(
        answer=surest.own_words,
        reason=surest.reason,
        stop_reason=stop_reason or ("single_answer" if tally.seats == 1 else "vote"),
        agreement=tally.share(final.winner),
        dissent=tuple(vote for vote in tally.votes if vote.answer != final.winner),
        overruled=tally.winner if tally.share(final.winner) < tally.share(tally.winner) else None,
        tie_break=final.tie_break,
    )
