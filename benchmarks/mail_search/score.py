"""Search in mail and a calendar, beside plain BM25 and plain vectors: `python benchmarks/mail_search/score.py FOLDER`.

The folder holds enron.mbox.xz and r-package-devel.mbox.xz. The questions are model-written and model-labelled. One
counts as found if a record with its gold subject and day is in the top 10.
"""

import json
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from pipeline import Memory, stages
from pipeline.index.embedder import load_embedder
from pipeline.index.keywords import term_scores
from pipeline.index.loading import current_catalogue
from pipeline.index.terms import terms
from pipeline.vocabulary import Stage

HERE = Path(__file__).parent
TODAY = datetime(2026, 9, 2, 12, tzinfo=UTC)


def baselines(memory: Memory, query: str) -> dict[str, list[str]]:
    user = memory.user
    with user.reader.connect() as connection:
        catalogue = current_catalogue(connection, user)
        bm25, cosine = np.zeros((2, len(catalogue.chunks)))
        for found in term_scores(connection, user, set(terms(query)), catalogue).values():
            bm25[found.chunks] += found.scores
    numbers, rows, _ = catalogue.embedded
    cosine[numbers] = catalogue.meanings.cosines(load_embedder(catalogue.model, user.settings.cache)([query])[0])[rows]
    ranked = {
        name: catalogue.chunks["record"][np.argsort(-scores)[:2000]]
        for name, scores in (("bm25", bm25), ("vectors", cosine))
    }
    return {name: list(dict.fromkeys(catalogue.ids(records)))[:10] for name, records in ranked.items()}


def main() -> None:
    questions = [json.loads(line) for line in (HERE / "questions.jsonl").read_text().splitlines()]
    for name in dict.fromkeys(question["set"] for question in questions):
        memory = Memory(f"mail-search-{name}", now=TODAY)
        if not memory.status().sources:
            memory.ingest(HERE / "calendar.ics" if name == "calendar" else Path(sys.argv[1]) / f"{name}.mbox.xz")
        while stages.run_batch(memory.user, Stage.EMBED, wait=True):
            pass
        memory.search("loads the index")
        asked = [question for question in questions if question["set"] == name]
        found, seconds = dict.fromkeys(("hitherto", "bm25", "vectors"), 0), []
        for question in asked:
            started = time.perf_counter()
            ours = [hit.id for hit in memory.search(question["query"])]
            seconds.append(time.perf_counter() - started)
            for method, ids in {"hitherto": ours, **baselines(memory, question["query"])}.items():
                found[method] += bool(set(ids) & set(question["gold"]))
        print(name, len(asked), found, "p50, p95 ms:", np.percentile(seconds, [50, 95]).round(3) * 1000, flush=True)


if __name__ == "__main__":
    main()
