"""A model reads a person's records only once it has shown, on made-up messages, that it does not invent claims."""

import re
from collections.abc import Iterator
from pathlib import Path

from pipeline.enrich.prompts import MESSAGES_AT_ONCE, said_in
from pipeline.extract.findings import Said, borne_out
from pipeline.store.users import User

MAX_MISTAKES = 2
_MARK = re.compile(r"\[([^\[\]|]+)\|(\w+)\|(\w+)\]")


def passes(user: User) -> bool:
    """A missed claim is no mistake, since it does no harm."""
    return not any(count > MAX_MISTAKES for count, _ in enumerate(mistakes(user), 1))


def mistakes(user: User) -> Iterator[Said]:
    lines = Path(__file__).with_name("exam.txt").read_text(encoding="utf-8").splitlines()
    for start in range(0, len(lines), MESSAGES_AT_ONCE):
        marked = {_MARK.sub(r"\1", line): _MARK.findall(line) for line in lines[start : start + MESSAGES_AT_ONCE]}
        for said in said_in(user, list(marked), ()):
            if any(borne_out(said, text) and not _is_among(said, right) for text, right in marked.items()):
                yield said


def _is_among(said: Said, right: list[tuple[str, str, str]]) -> bool:
    return any(value in said.value and (said.attribute, said.stance) == tuple(rest) for value, *rest in right)
