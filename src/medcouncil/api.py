"""One consultation, or one corpus, from names and settings."""

import secrets
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from medcouncil.blocking import blocking
from medcouncil.case import Case, Example
from medcouncil.config import Config, Options
from medcouncil.consultation import Consultation
from medcouncil.errors import InputError
from medcouncil.knowledge.corpus import Manifest
from medcouncil.knowledge.library import Library
from medcouncil.lineup import Lineup, check
from medcouncil.methods import MethodFunction
from medcouncil.models.cast import running
from medcouncil.panel.budget import Budget
from medcouncil.panel.record import Watcher
from medcouncil.session import Session, admit
from medcouncil.store import Store, home

if TYPE_CHECKING:
    from medcouncil.knowledge.indexing import OnProgress


async def aconsult(
    case: Case | str,
    method: str | MethodFunction | None = None,
    model: str | Sequence[str] | None = None,
    *,
    examples: Sequence[Example] = (),
    store: bool = True,
    on_event: Watcher | None = None,
    **options: Unpack[Options],
) -> Consultation:
    """Put a case before a panel. It always asks afresh.

    If a cap or unusable replies end it, `answer` is None and `problem` says why.
    Bad input, and a model that cannot be reached, raise a MedcouncilError.
    """
    case = Case(question=case) if isinstance(case, str) else case
    config = Config(options)
    models = [model] if isinstance(model, str) else model or []
    (chosen, cast), *more = config.pairings(config.methods([method] if method else []), models)
    if more:
        raise InputError(f"{chosen.name} takes one model: give others by --role, or use council.")
    caps = config.caps(max_cost_is="case_cost")
    check(case, cast)

    with Store(home() if store else None) as opened:
        lineup = await Lineup.of(chosen, cast, examples, Library(config.embedder, opened))
        admit([cast], caps.case_tokens)
        # Here the whole run is one case, so its caps also cover the solved examples.
        session = Session(opened, caps, Budget.of_case(caps), config.concurrency)
        async with running([cast]):
            id = secrets.token_hex(8)
            consultation = await session.consult(id, case, lineup, on_event, asked=True)
    if consultation.stop_reason == "too_long":
        raise InputError(consultation.problem)
    return consultation


async def aindex(
    path: str | PathLike[str],
    name: str | None = None,
    *,
    embedding_model: str | None = None,
    base_url: str | None = None,
    on_progress: "OnProgress" = lambda share, passages: None,
) -> Manifest:
    """Build a corpus from a folder or a file, or bring it up to date. It is named after that."""
    from medcouncil.knowledge.indexing import build

    embedder = Config({"embedding_model": embedding_model, "base_url": base_url}).embedder()
    return await build(Path(path), name, embedder, on_progress)


consult = blocking(aconsult)
index = blocking(aindex)
