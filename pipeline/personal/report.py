"""The outcome of a training run. It is stored, and so holds numbers only."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scores:
    writing_loss: float | None  # in nats for each token of an answer; None if nothing could be held out
    question_loss: float | None
    right: int


@dataclass(frozen=True)
class Report:
    steps: int
    resumed_at: int
    newer_left_out: bool  # a resumed run keeps to the records that it began with
    facts: int  # this and the next three count examples
    writings: int
    questions: int
    held_out: int
    before: Scores
    after: Scores
