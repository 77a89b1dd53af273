"""How well `similar` finds a goal's duplicates, and what it costs.

    python -m benchmarks.similar [EVAL_DIR] [--tasks N]

EVAL_DIR holds similar-zh/ and similar-en/, each with corpus.jsonl ({"id", "text"}) and queries.jsonl
({"text", "relevant": [ids]}). The weights were chosen on the even lines of the queries. With EVAL_DIR the
cost is measured on its texts too; without it, only on templated goals.
"""

import argparse
import json
import math
import random
import statistics
from itertools import chain
from pathlib import Path

from benchmarks.common import TASKWARDEN, fill, ratio, report, scratch
from taskwarden.config.settings import Settings
from taskwarden.core.events import End, Open
from taskwarden.store.search.similar import Goals
from taskwarden.warden import Warden

RECALL = {"zh": "0.70", "en": "0.58"}
COST = {10_000: "10x", 100_000: "20x"}


def read(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def store(env, goals):
    warden = Warden(Settings(env))
    with warden.ledger() as ledger:
        for task_id, goal in goals:
            ledger.apply(Open(task_id, warden.now(), goal, "coder"))
            ledger.apply(End(task_id, warden.now(), "completed", "done"))
    return warden


def ranks(corpus, queries):
    """Where each query's first relevant text comes."""
    with scratch() as env:
        db = store(env, corpus.items()).db
        found = (Goals(db).like(text, k=10, status="completed") for text, _ in queries)
        return [
            next((rank for rank, match in enumerate(matches, 1) if match.task.id in relevant), math.inf)
            for matches, (_, relevant) in zip(found, queries, strict=True)
        ]


def quality(folder, language):
    corpus = {row["id"]: row["text"] for row in read(folder / "corpus.jsonl")}
    queries = [(row["text"], row["relevant"]) for row in read(folder / "queries.jsonl")]
    given = ranks(corpus, queries)
    # Queries that no weight was chosen on: each changes places with one of its duplicates.
    swapped = ranks(
        corpus | {ids[0]: text for text, ids in queries}, [(corpus[ids[0]], ids) for _, ids in queries]
    )
    for name, part in (("all", given), ("even", given[::2]), ("odd", given[1::2]), ("swapped", swapped)):
        recall = statistics.fmean(rank <= 5 for rank in part)
        mrr = statistics.fmean(1 / rank for rank in part)
        target = RECALL[language] if name == "all" else ""
        report(f"{language}, {name} queries: recall@5 / MRR@10", f"{recall:.3f} / {mrr:.3f}", target)


def cost(name, env, queries, target):
    ratios = [ratio([TASKWARDEN, "similar", "--goal", query], env, runs=5) for query in queries]
    report(
        f"{name}: CPU, median / worst query", f"{statistics.median(ratios):.1f}x / {max(ratios):.1f}x", target
    )


def main(folder, counts):
    folders = {language: Path(folder, f"similar-{language}") for language in RECALL} if folder else {}
    for language, path in folders.items():
        quality(path, language)
    texts = [row["text"] for path in folders.values() for row in read(path / "corpus.jsonl")]
    queries = list(chain(*([row["text"] for row in read(p / "queries.jsonl")[:4]] for p in folders.values())))
    for count in counts:
        target = COST.get(count, "")
        with scratch() as env:
            fill(env, count)
            cost(
                f"{count:,} goals of one template",
                env,
                ["rebuild index 4242", "重建索引 rebuild index"],
                target,
            )
        if texts:
            with scratch() as env:
                store(
                    env, ((f"t{n}", text) for n, text in enumerate(random.Random(1).choices(texts, k=count)))
                )
                cost(f"{count:,} natural goals", env, queries, target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", nargs="?", metavar="EVAL_DIR")
    parser.add_argument("--tasks", type=int, help="measure the cost at this size only")
    given = parser.parse_args()
    main(given.folder, [given.tasks] if given.tasks else COST)
