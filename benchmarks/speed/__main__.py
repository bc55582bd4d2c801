"""Every figure of docs/speed.md, side by side in one run: `python -m benchmarks.speed ../shared WORK`.

WORK is a scratch folder. Its `peers` is a copy of ../shared/peers, set up as the README there says. Results go to
WORK/results.json, and the plot to WORK/speed.svg. Name parts after WORK to run only those.
"""

import argparse
import json
from pathlib import Path

from benchmarks.speed import chats, growth, interfaces, mail, million, plot
from benchmarks.speed.harness import Bench

PARTS = {
    "chats": chats.measure,
    "keyword": mail.measure_keyword,
    "mail": mail.measure_full,
    "mail_search": mail.measure_search,
    "growth": growth.measure,
    "interfaces": interfaces.measure,
    "million": million.measure,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    given = parser.parse_args()
    bench, file = Bench(given.shared.resolve(), given.work.resolve()), given.work / "results.json"
    results = json.loads(file.read_text()) if file.exists() else {}
    for name in given.parts or PARTS:
        results[name] = PARTS[name](bench)
        print(name, json.dumps(results[name]), flush=True)
        file.write_text(json.dumps(results, indent=1))
    plot.draw(results, given.work / "speed.svg")


if __name__ == "__main__":
    main()
