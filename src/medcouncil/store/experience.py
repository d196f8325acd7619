"""The rows of the experience stores. Entries are only ever added, so a count names a state."""

from collections.abc import Iterable

from medcouncil.store.database import Database


class ExperienceTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def embedding_models(self) -> dict[str, str]:
        """By the name of the store."""
        return dict(self._database.run("SELECT * FROM experience_stores ORDER BY name"))

    def counts(self, store: str) -> dict[str, int]:
        sql = "SELECT json_extract(entry, '$.kb'), count(*) FROM experience WHERE store = ?"
        counts = dict(self._database.run(f"{sql} GROUP BY 1", [store]))
        return {f"{kb}_kb": counts.get(kb, 0) for kb in ("correct", "chain")}

    def rows(self, store: str) -> list[tuple[str, bytes]]:
        sql = "SELECT entry, vector FROM experience WHERE store = ? ORDER BY rowid"
        return self._database.run(sql, [store])

    def add(
        self,
        store: str,
        embedding_model: str,
        consultation: str | None,
        rows: Iterable[tuple[str, str, bytes]],
    ) -> None:
        """Adds all of the rows of key, entry and vector, or none."""
        with self._database.transaction():
            sql = "INSERT OR IGNORE INTO experience_stores VALUES (?, ?)"
            self._database.run(sql, [store, embedding_model])
            for key, entry, vector in rows:
                sql = "INSERT OR IGNORE INTO experience VALUES (?, ?, ?, ?, ?)"
                self._database.run(sql, [store, key, consultation, entry, vector])
