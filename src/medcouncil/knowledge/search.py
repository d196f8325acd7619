"""Search over numbered rows: by words (BM25), by meaning (vectors), or by both."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
import tantivy
from numpy.typing import NDArray

from medcouncil.knowledge.words import words
from medcouncil.models.embedding import Embedder

Mode = Literal["hybrid", "bm25", "vectors"]
Vectors = NDArray[np.float32]

CANDIDATES = 50
QUERY_WORDS = 32  # The rarest ones. A long case's common words cost time and add little.


class WordIndex:
    """In a folder, or in memory. Each row can keep some bytes."""

    def __init__(self, folder: Path | None = None) -> None:
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("words", tokenizer_name="whitespace", index_option="freq")
        schema.add_unsigned_field("row", indexed=True, fast=True)
        schema.add_bytes_field("kept", stored=True)
        self._index = tantivy.Index(schema.build(), str(folder) if folder else None)
        self._index.config_reader("manual")
        self._writer: tantivy.IndexWriter | None = None
        self.size = self._index.searcher().num_docs

    def add(self, text: str, kept: bytes = b"") -> None:
        # One thread keeps the rows in order, so that equal scores rank the same on every build.
        self._writer = self._writer or self._index.writer(num_threads=1)
        document = tantivy.Document(words=" ".join(words(text)))
        document.add_unsigned("row", self.size)
        document.add_bytes("kept", kept)
        self._writer.add_document(document)
        self.size += 1

    def commit(self) -> None:
        if self._writer:
            self._writer.commit()
            self._writer.wait_merging_threads()
            self._writer = None
            self._index.reload()

    def kept(self, row: int) -> bytes:
        searcher = self._index.searcher()
        ((_, address),) = searcher.search(self._term("row", row), 1).hits
        return bytes(searcher.doc(address)["kept"][0])

    def scores(self, query: str, count: int) -> dict[int, float]:
        searcher = self._index.searcher()
        frequency = {word: searcher.doc_freq("words", word) for word in words(query)}
        rarest = sorted(filter(frequency.get, frequency), key=frequency.__getitem__)[:QUERY_WORDS]
        any_word = [(tantivy.Occur.Should, self._term("words", word)) for word in rarest]
        hits = searcher.search(tantivy.Query.boolean_query(any_word), count, count=False).hits
        rows = searcher.fast_field_values("row", [address for _, address in hits])
        return {int(row or 0): score for row, (score, _) in zip(rows, hits, strict=True)}

    def _term(self, field: str, value: str | int) -> tantivy.Query:
        return tantivy.Query.term_query(self._index.schema, field, value, "freq")


class Search:
    def __init__(self, embedder: Embedder, words: WordIndex, vectors: Vectors) -> None:
        self.embedder, self.words, self.vectors = embedder, words, vectors

    async def rows(self, query: str, count: int, mode: Mode) -> list[int]:
        """The best first. A query in a script that the embedder cannot read goes by words."""
        if not self.embedder.reads(query):
            mode = "bm25"
        depth = max(count, CANDIDATES)
        by_words = {} if mode == "vectors" else self.words.scores(query, depth)
        by_meaning = {}
        if mode != "bm25":
            by_meaning = _best(await _cosines(self.embedder, self.vectors, query), depth)
        return _fused(by_words, by_meaning)[:count]


class Neighbours:
    """A few thousand texts in memory, ranked by meaning, or by words where that is all we have."""

    def __init__(self, embedder: Embedder, texts: list[str], vectors: Vectors) -> None:
        self.embedder, self._texts, self._vectors = embedder, texts, vectors
        self._words = WordIndex()

    def add(self, texts: list[str], vectors: Vectors) -> None:
        self._vectors = np.vstack([self._vectors, vectors]) if self._texts else vectors
        self._texts += texts

    async def nearest(self, query: str) -> Iterable[tuple[int, float]]:
        """Rows, the nearest first, each with its cosine, or 0 if it was ranked by words."""
        if self.embedder.reads(query):
            cosines = await _cosines(self.embedder, self._vectors, query)
            return ((int(row), float(cosines[row])) for row in np.argsort(-cosines, kind="stable"))
        for text in self._texts[self._words.size :]:
            self._words.add(text)
        self._words.commit()
        return ((row, 0.0) for row in _fused(self._words.scores(query, 10 * CANDIDATES), {}))


async def _cosines(embedder: Embedder, vectors: Vectors, query: str) -> Vectors:
    (vector,) = await embedder.embed([query])
    # Not `@`: its threads fight the embedding model's, which doubles the time of a query.
    cosines: Vectors = np.einsum("ij,j->i", vectors, vector)
    return cosines


def _best(scores: Vectors, count: int) -> dict[int, float]:
    rows = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    return {int(row): float(scores[row]) for row in rows}


def _fused(by_words: dict[int, float], by_meaning: dict[int, float]) -> list[int]:
    """Each side's scores are scaled from 0 to 1, and summed with meaning counted twice."""
    total: dict[int, float] = defaultdict(float)
    for weight, scores in ((1, by_words), (2, by_meaning)):
        low, high = min(scores.values(), default=0), max(scores.values(), default=0)
        for row, score in scores.items():
            total[row] += weight * ((score - low) / (high - low) if high > low else 1)
    return sorted(total, key=lambda row: (-total[row], row))
