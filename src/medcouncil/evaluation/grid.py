"""The plan of a run: each data set under each method and model, case by case."""

from collections import Counter
from dataclasses import dataclass
from itertools import product

from medcouncil.digest import digest
from medcouncil.errors import InputError
from medcouncil.evaluation.datasets import Dataset, Item
from medcouncil.methods import Method
from medcouncil.models.base import Model
from medcouncil.session import check


@dataclass(frozen=True)
class Cell:
    dataset: Dataset
    method: Method
    model: Model
    items: dict[str, Item]
    """By consultation id. An id leaves out the rest of the run, so other runs reuse the case."""

    @property
    def id(self) -> str:
        """The same for runs that differ only in how many cases they take."""
        return next(iter(self.items))


def plan(
    datasets: list[Dataset], methods: list[Method], models: list[Model], seed: int
) -> list[Cell]:
    for kind, names in {
        "data set": [dataset.name for dataset in datasets],
        "method": [method.label for method in methods],
        "model": [model.name for model in models],
    }.items():
        name, times = Counter(names).most_common(1)[0]
        if times > 1:
            raise InputError(f"The {kind} {name} is named twice: give each a name of its own.")
    for dataset, model in product(datasets, models):
        for item in dataset.items:
            try:
                check(item.case, model)
            except InputError as error:
                raise InputError(f"{dataset.name}, question {item.number}: {error}") from None
    return [_cell(*parts, seed) for parts in product(datasets, methods, models)]


def _cell(dataset: Dataset, method: Method, model: Model, seed: int) -> Cell:
    training = [(example.case.fingerprint, example.answer) for example in dataset.examples]
    scope = digest(method.identity, model.identity, seed, training if method.shows_examples else [])
    items: dict[str, Item] = {}
    copies: Counter[str] = Counter()
    for item in dataset.items:
        fingerprint = item.case.fingerprint
        copies[fingerprint] += 1
        items[digest(scope, fingerprint, copies[fingerprint])] = item
    return Cell(dataset, method, model, items)
