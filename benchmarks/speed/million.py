"""A million chunks over five users, one of whom has half, and a thousand small users beside them.

The texts are 50,000 passages of Enron mail that were embedded for real, each with a number added. Every record gets a
perturbed copy of its passage's vector. Names come from headers alone, and claims from 2,000 of the owner's messages.
"""

import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np

from benchmarks.speed.harness import COMMAND, in_new_process, latency, p50_p95, peak_megabytes, seconds
from benchmarks.speed.mail import embedded_passages, questions

SIZES = {"large": 500_000} | {f"medium-{n}": 125_000 for n in range(4)}
SMALL_USERS, SMALL_SIZE, READERS = 1000, 20, 20
REAL_VECTORS = 50_000
TEN_YEARS = timedelta(3650)

_DIGESTS = """
SELECT DISTINCT ON (digest) digest::text, external_id::int FROM store.chunks c
JOIN store.records r ON (r.owner, r.id) = (c.owner, c.record_id) WHERE c.owner = :owner AND digest IS NOT NULL
"""
_MENTIONS = """
INSERT INTO store.mentions SELECT owner, id, 'person', lower(author_name), author_address, author_name, '{}'
FROM store.records WHERE owner = :owner
"""
_SKIP_THE_MODELS = """
DELETE FROM store.pending WHERE owner = :owner AND ticket NOT IN (
    SELECT ticket FROM store.pending WHERE owner = :owner AND stage = 'claims' ORDER BY urgency DESC LIMIT :read
)
"""
_NEAREST = """
SELECT uuid_send(digest) FROM store.vectors WHERE owner = :owner ORDER BY embedding <=> CAST(:query AS halfvec) LIMIT 10
"""


def measure(bench):
    with bench.home("enron", keep=True):
        passages = in_new_process(_passages)
    with bench.home("million", keep=True) as home:
        filled = in_new_process(_fill, *passages)
        size = sum(file.stat().st_size for file in (home / "postgres/base").rglob("*") if file.is_file())
        return (
            {"real_vectors": len(passages[0]), "store_megabytes": size >> 20}
            | filled
            | in_new_process(_use, bench.enron(), bench.work)
        )


def _passages():
    from pipeline import Memory
    from pipeline.index.vectors import configured_embedder

    memory = Memory()
    texts, vectors = embedded_passages(memory.user)
    quoted = dict.fromkeys(record.quoted[at : at + 300] for record in memory.records() for at in (300, 900))
    more = list(filter(None, quoted))[: REAL_VECTORS - len(texts)]
    return texts + more, np.concatenate([vectors, configured_embedder(memory.user)(more)])


def _fill(texts, vectors):
    from pipeline import Memory

    started = time.perf_counter()
    for name, size in (SIZES | {f"small-{n}": SMALL_SIZE for n in range(SMALL_USERS)}).items():
        if not (memory := Memory(name)).status().sources:
            _fill_one(memory, size, texts, vectors)
    return {"seconds_to_fill": round(time.perf_counter() - started)}


def _fill_one(memory, size, texts, vectors):
    from sqlalchemy import text

    from connectors.contract import Kind, Party, Record, Voice
    from pipeline.index.vectors import note_model, store_vectors
    from pipeline.ingest.importer import import_items

    user, chance, began = memory.user, random.Random(memory.user.name), datetime.now(UTC) - TEN_YEARS
    picked = [chance.randrange(len(texts)) for _ in range(size)]

    def record(number):
        thread, is_own = number // 25, number % 5 == 0
        person = thread * 7 % 3000
        other, owner = (
            Party(f"Person {person}x Other{person}", f"p{person}@example.org"),
            Party("Sam Rivera", "sam@example.com"),
        )
        return Record(
            source=("mail", "whatsapp")[thread % 2], key=str(number), external_id=str(number), kind=Kind.MESSAGE,
            thread=f"t{thread}", at=began + TEN_YEARS / size * number, text=f"{texts[picked[number]][:300]} {number}",
            author=owner if is_own else other, participants=(other if is_own else owner,),
            voice=Voice.OWNER if is_own else Voice.OTHER,
        )  # fmt: skip

    import_items(user, map(record, range(size)))
    note_model(user)
    with user.engine.begin() as connection:
        found = connection.execute(text(_DIGESTS), {"owner": user.id}).all()
        for start in range(0, len(found), 10_000):
            digests, numbers = zip(*found[start : start + 10_000], strict=True)
            copies = vectors[[picked[number] for number in numbers]]
            copies += np.random.default_rng(start).standard_normal(copies.shape, np.float32) * 0.015
            store_vectors(connection, user, 0, digests, copies / np.linalg.norm(copies, axis=1, keepdims=True))
        for statement in _MENTIONS, _SKIP_THE_MODELS:
            connection.execute(text(statement), {"owner": user.id, "read": 2000 * (user.name == "large")})
    memory.consolidate()


def _use(mbox, work):
    from pipeline import Memory

    memory, results = Memory("large"), {}
    results["first_search_ms"] = round(1000 * seconds(memory.search, "the first search loads the index"))
    results["idle"] = _calls(memory, work)
    results["peak_megabytes"] = peak_megabytes()
    results["agreement_with_an_exact_scan"] = _agreement(memory)
    with ThreadPoolExecutor(READERS) as threads:
        started = time.perf_counter()
        times = list(threads.map(lambda query: 1000 * seconds(memory.context, query), questions() * 2))
        results["readers_at_once"] = {
            "per_second": round(len(times) / (time.perf_counter() - started)),
            "ms": p50_p95(times),
        }
    results["small_users_first_context"] = latency(
        lambda n: Memory(f"small-{n}").context("gas prices"), range(SMALL_USERS)
    )
    with subprocess.Popen(
        [*COMMAND, "backfill", mbox, "--user", "large"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as job:
        while not any(one.stored for one in memory.backfills()):
            time.sleep(0.1)
        results["during_a_backfill"] = _calls(memory, work)
        job.terminate()
    return results | {"seconds": {name: round(seconds(call), 1) for name, call in _whole_store_calls(memory, work)}}


def _whole_store_calls(memory, work):
    from pipeline import Memory

    yield "export of the records", lambda: memory.export("jsonl", work / "million.jsonl", overwrite=True)
    yield "backup", lambda: memory.backup(work / "million.backup", overwrite=True)
    yield "exclude, dry run", lambda: memory.exclude(sender="p21@example.org", dry_run=True)
    yield "forget", lambda: memory.forget("Dynegy Holdings")
    yield "restore", lambda: Memory("restored").restore(work / "million.backup", replace=True)


def _calls(memory, work):
    asked, numbers = questions(), count()
    record, since = memory.search("gas")[0].id, datetime.now(UTC) - timedelta(30)

    def add(query):
        memory.add([{"role": "user", "content": f"{query} {next(numbers)}"}], "session")

    def ingest(query):
        (note := work / f"note-{next(numbers)}.md").write_text(f"{query} {time.time()}")
        memory.ingest(note)

    fact = next(one.id for one in memory.facts() if one.status == "current")
    calls = {
        "search": memory.search,
        "context": memory.context,
        "search by person": lambda query: memory.search(query, person="Other21"),
        "search by period": lambda query: memory.search(query, since=since),
        "add": add,
        "add, then context": lambda query: (add(query), memory.context(query, "session")),
        "remember, then undo": lambda _: memory.undo(memory.remember("I live in Porto.").id),
        "correct, then undo": lambda _: memory.undo(memory.correct(fact).id),
        "ingest of a note": ingest,
        "ask, with no LLM": memory.ask,
        "history": lambda _: memory.history(fact),
        "export of the facts": lambda _: memory.export("json"),
        "retain, dry run": lambda _: memory.retain("mail", 3640, dry_run=True),
        "record": lambda _: memory.record(record),
        "records (the first)": lambda _: next(memory.records()),
    }
    plain = """profile profile_versions facts claims questions edits status sources sync backfills rejected exclusions
        retention threads entities identify"""
    calls |= {name: lambda _, name=name: getattr(memory, name)() for name in plain.split()}
    return {
        name: latency(call, asked, at_most=3 if name in ("search", "context") else 1) for name, call in calls.items()
    }


def _agreement(memory):
    """Of the ten nearest vectors, between the 8-bit scan and pgvector's exact one."""
    from pgvector import HalfVector
    from sqlalchemy import text

    from pipeline.index.loading import current_catalogue
    from pipeline.index.vectors import configured_embedder

    user, shares = memory.user, []
    with user.reader.connect() as connection:
        meanings = current_catalogue(connection, user).meanings
        for vector in configured_embedder(user)(questions()[:20]):
            digests = b"".join(
                connection.scalars(text(_NEAREST), {"owner": user.id, "query": HalfVector(vector).to_text()})
            )
            rows = meanings.rows_of(np.frombuffer(digests, ">u8")[::2].astype(np.uint64))
            shares.append(np.isin(rows, np.argsort(-meanings.cosines(vector))[:10]).mean())
    return round(float(np.mean(shares)), 3)
