"""The words of a text as search compares them, in any script."""

import re
from unicodedata import normalize

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(60))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stopword("english"))
    .filter(Filter.stemmer("english"))
    .build()
)


def words(text: str) -> list[str]:
    """Chinese, Japanese and Korean become overlapping pairs of characters."""
    return ANALYZER.analyze(UNSPACED.sub(_pairs, normalize("NFKC", text)))


def nearly_same(one: str, other: str) -> bool:
    """Whether two texts share nearly all their words, or one lies within the other."""
    shorter, longer = sorted((words(one), words(other)), key=len)
    if len(shorter) >= 3 and f" {' '.join(shorter)} " in f" {' '.join(longer)} ":
        return True
    a, b = set(shorter), set(longer)
    shared, fewer = len(a & b), min(len(a), len(b))
    return 2 * shared >= 0.8 * (len(a) + len(b)) or (fewer >= 12 and shared >= 0.85 * fewer)


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return f" {' '.join(run[start : start + 2] for start in range(max(1, len(run) - 1)))} "
