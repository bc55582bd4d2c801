"""Mail beside a plain parser, a plain pipeline and the fastest peer."""

import email
import email.policy
import json
import mailbox
from pathlib import Path

import numpy as np

from benchmarks.speed.harness import in_new_process, latency, p50_p95, seconds

OWNER = "Jeff Dasovich", "jeff.dasovich@enron.com"
FOR_THE_PLAIN_PIPELINE, FOR_SEARCH = 1500, 25_000
CHUNK_CHARACTERS = 800


def measure_keyword(bench):
    path = bench.enron()
    with bench.home("keyword"):
        mails, ours = in_new_process(_ingest, path)
    plain = in_new_process(seconds, _only_parse, path)
    return {"mails": mails, "hitherto": round(mails / ours), "email": round(mails / plain)}


def measure_full(bench):
    path = bench.enron(FOR_THE_PLAIN_PIPELINE, every=18)  # few of these repeat one another, which is our worst case
    with bench.home("full"):
        ours = in_new_process(seconds, consolidated, path)
        models = in_new_process(_models_alone)
        plain = in_new_process(seconds, _plain_pipeline, path)
    rates = {"hitherto": ours, "models alone": models, "plain": plain}
    return {"mails": FOR_THE_PLAIN_PIPELINE} | {
        name: round(FOR_THE_PLAIN_PIPELINE / one, 1) for name, one in rates.items()
    }


def measure_search(bench):
    """The peers get our passages with our vectors, from their own model, since embedding would take them an hour."""
    passages = bench.work / "passages.npz"
    with bench.home("enron", keep=True):
        took = in_new_process(seconds, consolidated, bench.enron(FOR_SEARCH))
        ours = in_new_process(_search, passages)
    queries = bench.work / "queries.json"
    queries.write_text(json.dumps(questions()))
    script = Path(__file__).with_name("seeded_peer.py")
    peers = {
        peer: {"search": p50_p95(bench.peer(peer, script, peer, bench.work / "peers", passages, queries))}
        for peer in ("mempalace", "mem0")
    }
    return {"seconds_to_consolidate": round(took), "hitherto": ours, "peers": peers}


def questions():
    lines = (Path(__file__).parents[1] / "mail_search/questions.jsonl").read_text().splitlines()
    return [json.loads(line)["query"] for line in lines]


def consolidated(path):
    from pipeline import Memory

    memory = Memory()
    memory.identify(*OWNER)
    memory.ingest(path)
    memory.consolidate()


def embedded_passages(user):
    from sqlalchemy import text

    query = text("""
        SELECT DISTINCT ON (c.digest) substr(r.text, c.start + 1, c.stop - c.start), halfvec_send(v.embedding)
        FROM store.chunks c JOIN store.vectors v USING (owner, digest)
        JOIN store.records r ON (r.owner, r.id) = (c.owner, c.record_id) WHERE c.owner = :owner AND c.stop > c.start
    """)
    with user.reader.connect() as connection:
        texts, packed = zip(*connection.execute(query, {"owner": user.id}), strict=True)
    return list(texts), np.frombuffer(b"".join(packed), ">f2").reshape(len(texts), -1)[:, 2:].astype(np.float32)


def _ingest(path):
    from pipeline import Memory

    reports = []
    took = seconds(lambda: reports.append(Memory().ingest(path)))
    return reports[0].stored + reports[0].unchanged, took


def _parsed(path):
    for message in mailbox.mbox(
        path, factory=lambda file: email.message_from_binary_file(file, policy=email.policy.default)
    ):
        headers = [str(message[name]) for name in ("From", "To", "Date", "Subject", "Message-ID")]
        body = message.get_body(("plain", "html"))
        yield headers, body.get_content() if body else ""


def _only_parse(path):
    """The five headers that any index needs, and the text."""
    for _ in _parsed(path):
        pass


def _plain_pipeline(path):
    from pgvector.psycopg import register_vector
    from sentence_transformers import SentenceTransformer

    from pipeline.settings import load_settings
    from pipeline.store.embedded import postgres

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    bodies = [f"{headers[3]}\n{body}" for headers, body in _parsed(path)]
    chunks = [body[at : at + CHUNK_CHARACTERS] for body in bodies for at in range(0, len(body), CHUNK_CHARACTERS)]
    with postgres.connect(load_settings()) as connection:
        register_vector(connection)
        connection.execute("CREATE TABLE plain (text text, embedding vector(384))")
        with connection.cursor().copy("COPY plain FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["text", "vector"])
            for row in zip(chunks, model.encode(chunks, batch_size=64), strict=True):
                copy.write_row(row)


def _models_alone():
    """The embedding model and the name model on what the import gave them, already loaded, side by side."""
    from concurrent.futures import ThreadPoolExecutor

    from sqlalchemy import select

    from pipeline import Memory
    from pipeline.extract import entities
    from pipeline.index.vectors import configured_embedder
    from pipeline.store.tables import records

    user = Memory().user
    with user.reader.connect() as connection:
        named = [entities.text_to_read(record) for record in connection.execute(select(records))]
    (passages, _), embed, (names, _) = (
        embedded_passages(user),
        configured_embedder(user),
        entities.load_entity_models(user),
    )

    def both():
        with ThreadPoolExecutor() as threads:
            work = threads.submit(embed, passages), threads.submit(list, names.pipe(named, batch_size=64))
            return [one.result() for one in work]

    return seconds(both)


def _search(passages):
    from pipeline import Memory

    memory = Memory()
    first = seconds(memory.search, "the first search loads the index")
    found = {"first_ms": round(1000 * first)} | {
        "search": latency(lambda query: memory.search(query, 50), questions()),
        "context": latency(memory.context, questions()),
    }
    texts, vectors = embedded_passages(memory.user)
    np.savez(passages, texts=json.dumps(texts), vectors=vectors)
    return found | {"passages": len(texts)}
