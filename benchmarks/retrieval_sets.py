"""The public retrieval sets (LoCoMo, REALTALK, LongMemEval) as memories, kept between runs in `HITHERTO_HOME`."""

import json
import lzma
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from pipeline import Memory, stages
from pipeline.vocabulary import Stage

SETS = ("locomo", "realtalk", "longmemeval")


@dataclass(frozen=True)
class History:
    set_name: str
    memory: Memory
    questions: list[dict]
    external_ids: dict[str, str]  # by record id


def histories(folder: Path, sets: tuple[str, ...] = SETS) -> Iterator[History]:
    """Indexed and embedded. The other stages do not run."""
    for name in sets:
        questions = read_lines(folder / f"{name}.queries.jsonl")
        for user, group in groupby(read_lines(folder / f"{name}.corpus.jsonl"), itemgetter("user")):
            rows, asked = list(group), [question for question in questions if question["user"] == user]
            now = datetime.fromisoformat(asked[0].get("at") or max(row["at"] for row in rows))
            memory = Memory(f"{name}-{user}", now=now)
            if sum(source.records for source in memory.status().sources) < len(rows):
                for thread, turns in groupby(rows, itemgetter("thread")):
                    memory.add(map(as_message, turns), thread)
            while stages.run_batch(memory.user, Stage.EMBED, wait=True):
                pass
            yield History(name, memory, asked, {record.id: record.external_id for record in memory.records()})


def read_lines(path: Path) -> list[dict]:
    text = path.read_bytes() if path.exists() else lzma.decompress(Path(f"{path}.xz").read_bytes())
    return [json.loads(line) for line in text.splitlines()]


def as_message(row: dict) -> dict:
    is_role = row["author"] in ("user", "assistant")
    speaker = {"role": row["author"]} if is_role else {"role": "user", "name": row["author"]}
    return speaker | {"content": row["text"], "at": row["at"], "id": row["id"]}
