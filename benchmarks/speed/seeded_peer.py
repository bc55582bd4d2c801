"""In a peer's own environment: fill its store with ready vectors, and time its adapter's search."""

import json
import runpy
import sys
import tempfile
import time
from pathlib import Path
from uuid import uuid4

import numpy as np

BATCH, SECONDS_OF_QUERIES = 2000, 30


def fill_mempalace(adapter, folder, batches):
    drawers = adapter["get_collection"](folder)
    for numbers, texts, vectors in batches:
        drawers.upsert(
            ids=[f"m{n}_0" for n in numbers],
            documents=texts,
            embeddings=vectors,
            metadatas=[{"wing": "life", "room": "general", "source_file": f"m{n}", "chunk_index": 0} for n in numbers],
        )
    return lambda query: adapter["search"](folder, query, 50)


def fill_mem0(adapter, folder, batches):
    memory = adapter["open_store"](folder)
    for numbers, texts, vectors in batches:
        payloads = [{"data": text, "user_id": "u", "mid": n} for n, text in zip(numbers, texts, strict=True)]
        memory.vector_store.insert(vectors, payloads, [str(uuid4()) for _ in numbers])
    return lambda query: adapter["search"](memory, query)


def read_batches(path):
    given = np.load(path)
    texts, vectors = json.loads(str(given["texts"])), given["vectors"]
    for start in range(0, len(texts), BATCH):
        part = slice(start, start + BATCH)
        yield range(len(texts))[part], texts[part], vectors[part].tolist()


def main(name, peers, passages, queries, out):
    sys.path.pop(0)  # this folder's modules would shadow its own
    adapter, times = runpy.run_path(f"{peers}/adapters/{name}.py"), []
    with tempfile.TemporaryDirectory(dir=f"{peers}/run", ignore_cleanup_errors=True) as folder:
        search = {"mempalace": fill_mempalace, "mem0": fill_mem0}[name](adapter, folder, read_batches(passages))
        search("warm up")
        for query in json.loads(Path(queries).read_text()):
            started = time.perf_counter()
            search(query)
            times.append(1000 * (time.perf_counter() - started))
            if sum(times) > 1000 * SECONDS_OF_QUERIES:
                break
    Path(out).write_text(json.dumps(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
