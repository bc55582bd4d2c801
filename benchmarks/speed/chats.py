"""Chats from nothing to consolidated, and search in them, beside the peers. The first speaker is the owner."""

import json
from datetime import datetime
from itertools import groupby
from operator import itemgetter

from benchmarks.speed.harness import in_new_process, p50_p95, seconds

# Not all, since the slowest peer needs minutes for each.
HISTORIES = {"locomo": 2, "realtalk": 2}
SLOW_PEERS, THEIR_MESSAGES, THEIR_QUERIES = {"hindsight"}, 400, 10  # seconds for each query


def measure(bench):
    from benchmarks.retrieval_sets import read_lines

    results = {}
    for name, count in HISTORIES.items():
        corpus, queries = (
            read_lines(bench.shared / f"data/retrieval/{name}.{part}.jsonl") for part in ("corpus", "queries")
        )
        chosen = list(dict.fromkeys(row["user"] for row in corpus))[-count:]
        corpus, queries = ([row for row in rows if row["user"] in chosen] for rows in (corpus, queries))
        with bench.home("chats"):
            runs = {"hitherto": in_new_process(_ours, corpus, queries)}
        runs |= {peer: _theirs(bench, peer, corpus, queries) for peer in bench.peers()}
        results[name] = {"messages": len(corpus)} | {
            product: {"per_second": round(run["messages"] / run["ingest_s"], 1)}
            | {
                call: p50_p95(run[key])
                for call, key in (("search", "query_ms"), ("context", "context_ms"))
                if key in run
            }
            for product, run in runs.items()
        }
    return results


def _theirs(bench, peer, corpus, queries):
    if peer in SLOW_PEERS:
        corpus = corpus[:THEIR_MESSAGES]
        queries = [query for query in queries if query["user"] == corpus[0]["user"]][:THEIR_QUERIES]
    files = bench.work / "corpus.jsonl", bench.work / "queries.jsonl"
    for file, rows in zip(files, (corpus, queries), strict=True):
        file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return {"messages": len(corpus)} | bench.peer(peer, bench.work / f"peers/adapters/{peer}.py", *files)


def _ours(corpus, queries):
    """Loading the models counts here. The peers' adapters leave it out."""
    from benchmarks.retrieval_sets import as_message
    from pipeline import Memory

    def load(memory, rows):
        memory.identify(rows[0]["author"])
        for thread, turns in groupby(rows, itemgetter("thread")):
            memory.add(map(as_message, turns), thread)
        memory.consolidate()

    run = {"messages": len(corpus), "ingest_s": 0, "query_ms": [], "context_ms": []}
    for user, group in groupby(corpus, itemgetter("user")):
        rows = list(group)
        memory = Memory(user, now=datetime.fromisoformat(max(row["at"] for row in rows)))
        run["ingest_s"] += seconds(load, memory, rows)
        asked = [query["query"] for query in queries if query["user"] == user]
        run["query_ms"] += [1000 * seconds(memory.search, query, 50) for query in asked]
        run["context_ms"] += [1000 * seconds(memory.context, query) for query in asked]
    return run
