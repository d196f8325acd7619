"""One consultation's paid replies. Running its method again over them is the resume."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from medcouncil.consultation import Failure
from medcouncil.store.database import Database
from medcouncil.usage import NOTHING, Usage


class Entry(NamedTuple):
    text: str
    failure: Failure | None
    usage: Usage


class Journal:
    def __init__(self, database: Database, consultation: str) -> None:
        self._database, self._owner = database, consultation
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self.usage = NOTHING
        rows = database.run(
            "SELECT call, text, failure, prompt_tokens, cached_tokens, completion_tokens, cost_usd"
            " FROM replies WHERE consultation = ? ORDER BY rowid",
            [consultation],
        )
        for call, text, failure, prompt, cached, completion, cost in rows:
            usage = Usage(
                calls=1,
                prompt_tokens=prompt,
                cached_tokens=cached,
                completion_tokens=completion,
                cost_usd=cost,
            )
            self._keep(call, Entry(text, failure, usage))
        self.abstentions: dict[str, Failure] = dict(
            database.run(
                "SELECT call, failure FROM abstentions WHERE consultation = ?", [consultation]
            )
        )

    def entries(self, call: str) -> list[Entry]:
        return self._entries[call]

    def write(self, call: str, entry: Entry) -> None:
        usage = entry.usage
        counts = usage.prompt_tokens, usage.cached_tokens, usage.completion_tokens, usage.cost_usd
        self._database.run(
            "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [self._owner, call, entry.text, entry.failure, *counts],
        )
        self._keep(call, entry)

    def settle(self, abstentions: Mapping[str, Failure]) -> None:
        """Make abstentions final: a resume replays them instead of asking again."""
        for call in abstentions.keys() - self.abstentions.keys():
            self._database.run(
                "INSERT OR IGNORE INTO abstentions VALUES (?, ?, ?)",
                [self._owner, call, abstentions[call]],
            )
            self.abstentions[call] = abstentions[call]

    def _keep(self, call: str, entry: Entry) -> None:
        self._entries[call].append(entry)
        self.usage += entry.usage
