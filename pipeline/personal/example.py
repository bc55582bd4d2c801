"""One instruction pair."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    prompt: str
    answer: str
    record_ids: tuple[str, ...]  # behind the prompt or the answer
    thread: str = ""  # of a piece of writing
    values: tuple[str, ...] = ()  # of the facts in the answer
