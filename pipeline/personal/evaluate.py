"""Score a model on what training never saw."""

from collections.abc import Callable, Sequence

import torch

from pipeline.personal.chat_model import ChatModel
from pipeline.personal.curate import Examples
from pipeline.personal.example import Example
from pipeline.personal.report import Scores
from pipeline.personal.screening import Phrases

_QUESTIONS_AT_ONCE = 16
_SPARE_TOKENS = 16  # beyond the length of the expected answer


def evaluate(model: ChatModel, examples: Examples, on_progress: Callable[[int, int], None]) -> Scores:
    done, total = 0, len(examples.held_out) + 2 * len(examples.questions)

    def advance(count: int) -> None:
        nonlocal done
        done += count
        on_progress(done, total)

    with torch.no_grad():
        return Scores(
            writing_loss=_loss(model, examples.held_out, advance),
            question_loss=_loss(model, examples.questions, advance),
            right=_right_answers(model, examples.questions, advance),
        )


def _loss(model: ChatModel, examples: Sequence[Example], advance: Callable[[int], None]) -> float | None:
    encoded = list(map(model.encode, examples))
    total = 0.0
    for group, losses in model.answer_losses(encoded):
        total += losses.sum().item()
        advance(len(group))
    return total / sum(len(one.answer) for one in encoded) if encoded else None


def _right_answers(model: ChatModel, questions: Sequence[Example], advance: Callable[[int], None]) -> int:
    """An answer is right if it names one of the values asked for."""
    right = 0
    for start in range(0, len(questions), _QUESTIONS_AT_ONCE):
        asked = questions[start : start + _QUESTIONS_AT_ONCE]
        max_tokens = max(len(model.encode(one).answer) for one in asked) + _SPARE_TOKENS
        replies = model.replies([[{"role": "user", "content": one.prompt}] for one in asked], max_tokens)
        right += sum(Phrases(one.values).occur_in(reply) for one, reply in zip(asked, replies, strict=True))
        advance(len(asked))
    return right
