"""Settings come from the caller, then the environment, then medcouncil.toml."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from platformdirs import user_config_path
from pydantic import Field

from medcouncil.errors import InputError
from medcouncil.intake.text import read_text
from medcouncil.methods import DEFAULT_METHOD, Method, MethodFunction, find_method
from medcouncil.models.base import Model, ModelSettings
from medcouncil.models.prices import Rates
from medcouncil.models.providers import DEFAULT_MODEL, find_model
from medcouncil.panel.budget import Caps
from medcouncil.settings import Settings, unknown

FILE_NAME = "medcouncil.toml"
VARIABLES = {
    "OPENAI_BASE_URL": "base_url",
    "MEDCOUNCIL_BASE_URL": "base_url",
    "MEDCOUNCIL_METHOD": "method",
    "MEDCOUNCIL_MODEL": "model",
    "MEDCOUNCIL_MAX_COST": "max_cost",
    "MEDCOUNCIL_CONCURRENCY": "concurrency",
}

Values = Mapping[str, Any]


class Source(Settings):
    """What one file, or the environment, may set."""

    method: str = DEFAULT_METHOD
    model: str = DEFAULT_MODEL
    base_url: str | None = Field(None, repr=False)
    max_cost: float | None = Field(None, gt=0)
    concurrency: int = Field(16, ge=1, le=1024)
    caps: dict[str, Any] = {}
    settings: dict[str, dict[str, Any]] = {}
    model_settings: dict[str, Any] = {}
    prices: dict[str, dict[str, Any]] = {}


class Config:
    def __init__(self, values: Source, untrusted: set[str]) -> None:
        self._values = values
        self._untrusted = untrusted  # Set by a file that merely lies in the working folder.

    @classmethod
    def load(cls) -> Self:
        user_file = user_config_path("medcouncil", appauthor=False) / FILE_NAME
        user, folder = _read(user_file), _read(Path(FILE_NAME))
        found = {key: os.environ[name] for name, key in VARIABLES.items() if os.environ.get(name)}
        environment = Source.checked(found, "the environment").model_dump(exclude_unset=True)
        untrusted = {key for key in folder if key not in found and folder[key] != user.get(key)}
        return cls(Source(**_merged(_merged(user, folder), environment)), untrusted)

    def methods(self, specs: Sequence[str | MethodFunction], shared: Values) -> list[Method]:
        """A shared setting goes to the methods that have it. At least one must."""
        if not specs and "method" in self._untrusted and ".py:" in self._values.method:
            raise _distrust("run a Python file", "--method")
        recipes = [find_method(spec) for spec in specs or [self._values.method]]
        known = [name for recipe in recipes for name in recipe.settings_type.model_fields]
        for name in shared:
            if name not in known:
                owners = " or ".join(dict.fromkeys(recipe.name for recipe in recipes))
                raise unknown(f"setting of {owners}", name, dict.fromkeys(known))
        return [
            recipe.with_settings(
                self._values.settings.get(recipe.name, {})
                | {key: shared[key] for key in shared if key in recipe.settings_type.model_fields}
            )
            for recipe in recipes
        ]

    def models(self, names: Sequence[str], base_url: str | None, values: Values) -> list[Model]:
        settings = ModelSettings.checked({**self._values.model_settings, **values}, "the model")
        models = [self._model(name, base_url, settings) for name in names or [self._values.model]]
        if base_url and all(model.name.startswith("local:") for model in models):
            raise InputError("--base-url needs a served model: add --model openai:NAME.")
        if not names and "model" in self._untrusted:
            (model,) = models
            if not (model.is_local or base_url or self._base_url(model.name)):
                raise _distrust(f"send a case to {model.endpoint}", "--model")
        return models

    def caps(self, values: Values, max_cost: float | None, meaning: str) -> Caps:
        """`meaning` names the cap that `max_cost` is short for."""
        configured = {meaning: self._values.max_cost} if self._values.max_cost else {}
        given = {} if max_cost is None else {meaning: max_cost}
        return Caps.checked({**self._values.caps, **configured, **values, **given}, "the caps")

    def concurrency(self, given: int | None) -> int:
        chosen = self._values.concurrency if given is None else given
        return Source.checked({"concurrency": chosen}, "the run").concurrency

    def _model(self, name: str, base_url: str | None, settings: ModelSettings) -> Model:
        rates = self._values.prices.get(name)
        price = None if rates is None else Rates.checked(rates, f"the price of {name}")
        return find_model(name, settings, base_url or self._base_url(name), price)

    def _base_url(self, model: str) -> str | None:
        if not model.startswith("openai:"):
            return None
        if "base_url" in self._untrusted:
            raise _distrust("choose a server's address", "--base-url")
        return self._values.base_url


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        values = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML ({error}): correct it.") from None
    return Source.checked(values, str(path)).model_dump(exclude_unset=True)


def _merged(lower: Values, higher: Values) -> dict[str, Any]:
    tables = [key for key in higher if isinstance(lower.get(key), dict)]
    inner = {
        key: _merged(lower[key], higher[key]) for key in tables if isinstance(higher[key], dict)
    }
    return {**lower, **higher, **inner}


def _distrust(action: str, flag: str) -> InputError:
    return InputError(
        f"A {FILE_NAME} in the working folder may not {action}: "
        f"pass {flag}, or move that line to {user_config_path('medcouncil', False) / FILE_NAME}."
    )
