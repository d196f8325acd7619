"""One consultation: a case, a method and a model in, a Consultation out."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from medcouncil.blocking import blocking
from medcouncil.case import Case, Example
from medcouncil.config import Config
from medcouncil.consultation import Consultation
from medcouncil.errors import InputError
from medcouncil.methods import MethodFunction
from medcouncil.panel.budget import Budget
from medcouncil.panel.record import Watcher
from medcouncil.session import Session, announce, check
from medcouncil.store import Store, home


async def aconsult(
    case: Case | str,
    method: str | MethodFunction | None = None,
    model: str | None = None,
    *,
    base_url: str | None = None,
    settings: Mapping[str, Any] | None = None,
    model_settings: Mapping[str, Any] | None = None,
    max_cost: float | None = None,
    caps: Mapping[str, float | str] | None = None,
    examples: Sequence[Example] = (),
    store: bool = True,
    on_event: Watcher | None = None,
) -> Consultation:
    """Put a case before a panel. It always asks afresh.

    If a cap or unusable replies end it, `answer` is None and `problem` says why.
    Bad input, and a model that cannot be reached, raise a MedcouncilError.
    """
    case = Case(question=case) if isinstance(case, str) else case
    config = Config.load()
    (chosen_method,) = config.methods([method] if method else [], settings or {})
    (chosen_model,) = config.models([model] if model else [], base_url, model_settings or {})
    chosen_caps = config.caps(caps or {}, max_cost, "case_cost")
    check(case, chosen_model)
    announce(chosen_model, chosen_caps.case_tokens)

    with Store(home() if store else None) as opened:
        session = Session(opened, chosen_caps, Budget.unlimited(), config.concurrency(None))
        async with chosen_model.running():
            consultation = await session.consult(
                secrets.token_hex(8),
                case,
                chosen_method,
                chosen_model,
                examples,
                on_event,
                asked=True,
            )
    if consultation.stop_reason == "too_long":
        raise InputError(consultation.problem)
    return consultation


consult = blocking(aconsult)
