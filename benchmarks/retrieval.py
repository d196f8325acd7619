"""Retrieval's quality on MedQuAD, and its speed at 125,000 passages.

python -m benchmarks.retrieval MEDQUAD_FOLDER TEST.jsonl [recall] [size]
"""

import asyncio
import json
import multiprocessing
import os
import random
import re
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median, quantiles
from xml.etree import ElementTree

import numpy as np

from medcouncil import index, read_examples
from medcouncil.knowledge.corpus import Corpus
from medcouncil.knowledge.indexing import build
from medcouncil.models.embedding import DEFAULT_EMBEDDING_MODEL, Embedder, LocalEmbedder

MODES = ("bm25", "vectors", "hybrid")
PASSAGES = 125_000


def answered_questions(folder):
    """Each question with the source of its answer, its topic, and that answer."""
    for file in sorted(folder.rglob("*.xml")):
        document = ElementTree.parse(file)
        for number, pair in enumerate(document.iter("QAPair"), start=1):
            if answer := (pair.findtext("Answer") or "").strip():
                source = f"{file.relative_to(folder).as_posix()}, answer {number}"
                yield pair.findtext("Question"), source, answer


async def recall(folder, _, home):
    """The share of questions with a passage of their own answer among the first five."""
    questions = list(answered_questions(folder))
    untitled = home / "untitled.jsonl"
    rows = (json.dumps({"id": source, "content": answer}) for _, source, answer in questions)
    untitled.write_text("\n".join(rows), "utf-8")
    for name, path in {"titled": folder, "untitled": untitled}.items():
        seconds = []
        for _ in range(2):
            began = time.perf_counter()
            built = index(path, name)
            seconds.append(time.perf_counter() - began)
        print(f"{name}: {built.passages:,} passages, {seconds[0]:.1f} s, again {seconds[1]:.1f} s")
        corpus = Corpus(name, LocalEmbedder(DEFAULT_EMBEDDING_MODEL))
        for mode in MODES:
            hits = [
                any(p.source.endswith(source) for p in await corpus.search(question, 5, mode))
                for question, source, _ in questions
            ]
            print(f"  {mode}: recall at 5 {fmean(hits):.1%} of {len(hits):,}")


class RandomVectors(Embedder):
    """Exact search takes as long whatever the vectors hold. Queries use the real model."""

    async def _embed(self, texts):
        return list(np.random.default_rng().standard_normal((len(texts), 384)))


async def size(folder, test, home):
    questions = list(answered_questions(folder))
    sentences = [s for *_, answer in questions for s in re.split(r"(?<=\.)\s+", answer)]
    dice, generated = random.Random(0), home / "generated"
    generated.mkdir()
    for part in range(25):
        texts = (" ".join(dice.sample(sentences, 8))[:1000] for _ in range(PASSAGES // 25))
        rows = (json.dumps({"content": text}) for text in texts)
        (generated / f"{part}.jsonl").write_text("\n".join(rows), "utf-8")
    cases = [example.case for example in read_examples(test)[:200]]
    queries = {
        "MedQuAD questions": [question for question, *_ in dice.sample(questions, 200)],
        "MedQA cases": ["\n".join([case.stem, *case.options]) for case in cases],
    }
    for job, argument in ((_build, generated), (_query, queries)):
        process = multiprocessing.get_context("spawn").Process(target=_run, args=(job, argument))
        process.start()
        process.join()


def _run(job, argument):
    asyncio.run(job(argument))
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(f"  peak memory {int(peak[1]) / 1024:.0f} MB")


async def _build(path):
    began = time.perf_counter()
    built = await build(path, "large", RandomVectors(DEFAULT_EMBEDDING_MODEL), lambda *_: None)
    print(f"{built.passages:,} passages, less embedding: {time.perf_counter() - began:.0f} s")


async def _query(queries):
    corpus = Corpus("large", LocalEmbedder(DEFAULT_EMBEDDING_MODEL))
    for kind, texts in queries.items():
        for mode in MODES:
            times = []
            for text in texts:
                began = time.perf_counter()
                await corpus.search(text, 5, mode)
                times.append(1000 * (time.perf_counter() - began))
            slow = quantiles(times, n=20)[-1]
            print(f"{kind}, {mode}: median {median(times):.1f} ms, 95th percentile {slow:.1f} ms")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        os.environ["MEDCOUNCIL_HOME"] = home
        for name in sys.argv[3:] or ["recall", "size"]:
            benchmark = {"recall": recall, "size": size}[name]
            asyncio.run(benchmark(Path(sys.argv[1]), Path(sys.argv[2]), Path(home)))
