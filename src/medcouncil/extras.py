from importlib import import_module
from typing import Any

from medcouncil.errors import MedcouncilError


def optional(module: str, extra: str, purpose: str) -> Any:
    """A library that only an extra installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise MedcouncilError(
            f"{purpose} needs {module}: in medcouncil's folder, run pip install '.[{extra}]'."
        ) from None
