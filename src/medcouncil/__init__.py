"""Put a medical question before a panel of language-model clinicians, and audit the decision."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from medcouncil.api import aconsult, consult
    from medcouncil.case import Case, Example
    from medcouncil.consultation import Consultation
    from medcouncil.errors import InputError, MedcouncilError
    from medcouncil.evaluation.results import Evaluation
    from medcouncil.evaluation.runner import aevaluate, evaluate
    from medcouncil.intake import read_case

__all__ = [
    "Case",
    "Consultation",
    "Evaluation",
    "Example",
    "InputError",
    "MedcouncilError",
    "aconsult",
    "aevaluate",
    "consult",
    "evaluate",
    "read_case",
]

_HOMES = ("errors", "case", "consultation", "intake", "api", "evaluation.runner")


def __getattr__(name: str) -> object:
    # Imported on first use, so that `medcouncil --help` does not load the engine.
    if name in __all__:
        for home in _HOMES:
            if found := vars(import_module(f"medcouncil.{home}")).get(name):
                return found
    raise AttributeError(f"module 'medcouncil' has no attribute {name!r}")
