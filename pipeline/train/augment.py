"""Vary marked lines, so that the model learns how a claim is worded instead of memorising its values."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

from pipeline.train.sentences import MARK, parse

SWAP_RATE = 0.5
DISOWN_RATE = 0.08
RUN_ON_RATE = 0.08
CASUAL_RATE = 0.3
LOWER_CASE_RATE = 0.08
OPENER_RATE = 0.1
ADDRESSEE_RATE = 0.06

PLACES = {"lives_in", "from", "trip"}
# Swapping these freely breaks the grammar ("I [knit] most nights"), so only their proper names are swapped.
LOOSELY_WORDED = {"likes", "dislikes", "working_on", "instruction", "family", "partner", "pet", "decided", "works_with"}
OPENERS = ("Oh, ", "Yeah ", "haha ", "Well, ", "btw ", "Also, ", "Honestly ", "ok so ", "Actually, ", "And ", "Hi, ")
ADDRESSED = ("{name}, {line}", "{name} - {line}", "{name}: {line}", "Hi {name}, {line}", "{line} Thanks, {name}")
CAPITALISED = r"(?<=[a-z,] )(?!I\b)[A-Z][\w-]+(?: [A-Z][\w-]+)*"

# "They" takes the same verb forms as "I", apart from these two.
THIRD_PERSON = {"i am": "they are", "i was": "they were", "i'm": "they're", "im": "they're", "i": "they", "we": "they"}
THIRD_PERSON |= {"my": "their", "our": "their", "me": "them", "us": "them", "myself": "themselves", "mine": "theirs"}
FIRST_PERSON = re.compile(rf"\b(?:{'|'.join(THIRD_PERSON)})\b", re.IGNORECASE)


class Augmenter:
    """Draws on the lines themselves and, where the folder has them, on `values.toml` and `frames.txt`."""

    def __init__(self, lines: Sequence[str], folder: Path, random: Random) -> None:
        self._lines = lines
        self._random = random
        self._frames = _read_optional(folder / "frames.txt").splitlines()
        self._pools = _pools(lines, tomllib.loads(_read_optional(folder / "values.toml")))
        self._kinds = {value: kind for kind, values in self._pools.items() for value in values}
        jobs = "".join(rf"|(?<=\ba ){re.escape(job)}\b" for job in self._pools.get("works_as", []))
        self._swappable = re.compile(f"{MARK.pattern}|{CAPITALISED}{jobs}")

    def vary(self, line: str) -> str:
        line = self._swappable.sub(self._swap, self._recast(line))
        if self._chance(OPENER_RATE):
            line = self._random.choice(OPENERS) + line
        elif self._chance(ADDRESSEE_RATE) and "name" in self._pools:  # a name beside a sentence is not the writer's
            line = self._random.choice(ADDRESSED).format(name=self._random.choice(self._pools["name"]), line=line)
        if self._chance(LOWER_CASE_RATE):
            line = line.lower()
        if self._chance(CASUAL_RATE):
            return re.sub(r"(?<=\w)'(?=\w)|[.?!]+$|,(?= )", self._maybe_drop, line)
        if self._chance(CASUAL_RATE) and line[-1] not in '.?!"':
            return line + self._random.choice("..!")
        return line

    def _recast(self, line: str) -> str:
        if not MARK.search(line):
            return line
        if FIRST_PERSON.match(line) and self._chance(DISOWN_RATE):
            return self._disown(parse(line).text)
        if self._chance(RUN_ON_RATE):
            # Only after a claim: whatever follows "pretend that" would no longer be one.
            return f"{line} {self._random.choice(self._lines)}"
        return line

    def _disown(self, text: str) -> str:
        """The same words as a quotation, a pretence or someone else's life: the nearest sentence with no claim."""
        if self._frames and self._chance(0.7):
            return self._random.choice(self._frames).replace("{}", text)
        return FIRST_PERSON.sub(lambda word: THIRD_PERSON[word[0].lower()], text)

    def _swap(self, found: re.Match[str]) -> str:
        value, attribute, stance = found.groups()
        if value:
            return f"[{self._another(value, _kind_of(value, attribute))}|{attribute}|{stance}]"
        # Unmarked names get the same variety, or an unfamiliar one would itself look like a claim.
        return self._another(found[0], self._kinds.get(found[0]))

    def _another(self, value: str, kind: str | None) -> str:
        return self._random.choice(self._pools[kind]) if kind and self._chance(SWAP_RATE) else value

    def _maybe_drop(self, punctuation: re.Match[str]) -> str:
        return "" if self._chance(0.7) else punctuation[0]

    def _chance(self, rate: float) -> bool:
        return self._random.random() < rate


def _pools(lines: Sequence[str], listed: dict[str, list[str]]) -> dict[str, list[str]]:
    pools = defaultdict(set, {kind: set(values) for kind, values in listed.items()})
    for line in lines:
        for value, attribute, _ in MARK.findall(line):
            if kind := _kind_of(value, attribute):
                pools[kind].add(value)
    return {kind: sorted(values) for kind, values in pools.items()}


def _kind_of(value: str, attribute: str) -> str | None:
    """The pool of values that could stand in this one's place."""
    if attribute in PLACES:
        return "place"
    if attribute in LOOSELY_WORDED:
        is_name = value.istitle() and attribute in {"partner", "pet"} and " " not in value
        return attribute if is_name else None
    return attribute


def _read_optional(file: Path) -> str:
    return file.read_text(encoding="utf-8") if file.exists() else ""
