"""In MemPalace's own environment: fill a palace with ready vectors, and time its adapter's search."""

import json
import runpy
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

peers, passages, queries, out = sys.argv[1:]
sys.path.pop(0)  # this folder's modules would shadow its own
adapter = runpy.run_path(f"{peers}/adapters/mempalace.py")
given = np.load(passages)
texts, vectors = json.loads(str(given["texts"])), given["vectors"]

with tempfile.TemporaryDirectory(dir=f"{peers}/run", ignore_cleanup_errors=True) as palace:
    drawers = adapter["get_collection"](palace)
    for start in range(0, len(texts), 2000):
        numbers = range(start, min(start + 2000, len(texts)))
        drawers.upsert(
            ids=[f"m{n}_0" for n in numbers],
            documents=[texts[n] for n in numbers],
            embeddings=vectors[numbers].tolist(),
            metadatas=[{"wing": "life", "room": "general", "source_file": f"m{n}", "chunk_index": 0} for n in numbers],
        )
    adapter["search"](palace, "warm up", 50)
    times = []
    for query in json.loads(Path(queries).read_text()):
        started = time.perf_counter()
        adapter["search"](palace, query, 50)
        times.append(1000 * (time.perf_counter() - started))
Path(out).write_text(json.dumps(times))
