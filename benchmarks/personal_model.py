"""Train a personal model for one speaker of a public chat, and print its report and its answers.

python benchmarks/personal_model.py CORPUS CHAT SPEAKER FOLDER [--base MODEL] [--steps N]
"""

import argparse
import json
import time
from dataclasses import asdict
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from retrieval_sets import as_message, read_lines

from pipeline import Memory
from pipeline.personal.chat_model import ChatModel
from pipeline.personal.curate import curate
from pipeline.personal.options import Options
from pipeline.personal.run import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="realtalk.corpus.jsonl or locomo.corpus.jsonl")
    parser.add_argument("chat")
    parser.add_argument("speaker")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--base", default=Options.base)
    parser.add_argument("--steps", type=int)
    given = parser.parse_args()

    rows = [row for row in read_lines(given.corpus) if row["user"] == given.chat]
    memory = Memory(f"{given.chat}-{given.speaker}", now=datetime.fromisoformat(max(row["at"] for row in rows)))
    memory.identify(given.speaker)
    for thread, turns in groupby(rows, itemgetter("thread")):
        memory.add(map(as_message, turns), thread)
    options = Options(given.base, given.steps)
    questions = curate(memory.user, options.max_writings).questions

    started = time.process_time()
    report = train(memory.user, given.folder, options)
    print(json.dumps(asdict(report) | {"cpu_seconds": round(time.process_time() - started)}, indent=2))
    replies = ChatModel(str(given.folder)).replies([[{"role": "user", "content": one.prompt}] for one in questions], 48)
    for question, reply in zip(questions, replies, strict=True):
        print(f"\n{question.prompt}\n  wanted: {question.answer}\n  got:    {reply}")


if __name__ == "__main__":
    main()
