"""The plan of a run: each data set under each method and model, case by case."""

from collections import Counter
from dataclasses import dataclass
from itertools import product

from medcouncil.digest import digest
from medcouncil.errors import InputError
from medcouncil.evaluation.datasets import Dataset, Item
from medcouncil.knowledge.library import Library
from medcouncil.lineup import Lineup, check
from medcouncil.methods import Method
from medcouncil.models.cast import Cast


@dataclass(frozen=True)
class Cell:
    dataset: Dataset
    lineup: Lineup
    items: dict[str, Item]
    """By consultation id. An id leaves out the rest of the run, so other runs reuse the case."""

    @property
    def id(self) -> str:
        """The same for runs that differ only in how many cases they take."""
        return next(iter(self.items))


async def plan(
    datasets: list[Dataset], methods: list[Method], casts: list[Cast], seed: int, library: Library
) -> list[Cell]:
    for kind, names in {
        "data set": [dataset.name for dataset in datasets],
        "method": [method.label for method in methods],
        "model": [cast.name for cast in casts],
    }.items():
        name, times = Counter(names).most_common(1)[0]
        if times > 1:
            raise InputError(f"The {kind} {name} is named twice: give each a name of its own.")
    for dataset, cast in product(datasets, casts):
        check_all(dataset, cast)
    return [
        _cell(dataset, await Lineup.of(method, cast, dataset.examples, library), seed)
        for dataset, method, cast in product(datasets, methods, casts)
    ]


def check_all(dataset: Dataset, cast: Cast) -> None:
    for item in dataset.items:
        try:
            check(item.case, cast)
        except InputError as error:
            raise InputError(f"{dataset.name}, question {item.number}: {error}") from None


def _cell(dataset: Dataset, lineup: Lineup, seed: int) -> Cell:
    scope = digest(lineup.identity, seed)
    items: dict[str, Item] = {}
    copies: Counter[str] = Counter()
    for item in dataset.items:
        fingerprint = item.case.fingerprint
        copies[fingerprint] += 1
        items[digest(scope, fingerprint, copies[fingerprint])] = item
    return Cell(dataset, lineup, items)
