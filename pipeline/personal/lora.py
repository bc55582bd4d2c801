"""Train LoRA adapters. A step's examples and learning rate follow from its number, so a resumed run is the same run."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import peft
import torch

from pipeline.errors import HithertoError
from pipeline.personal.chat_model import ChatModel, Encoded
from pipeline.personal.curate import Examples
from pipeline.personal.options import Options

BATCH, _FACTS_IN_BATCH = 8, 3
_WRITING_PASSES, _FACT_PASSES = 2, 8
_WARM_UP = 0.05


class Training:
    def __init__(self, model: ChatModel, examples: Examples, options: Options) -> None:
        self._model, self._peak_rate = model, options.learning_rate
        facts, writings = (list(map(model.encode, group)) for group in (examples.facts, examples.writings))
        share = _FACTS_IN_BATCH if facts and writings else BATCH * bool(facts)
        kinds = (facts, share, _FACT_PASSES), (writings, BATCH - share, _WRITING_PASSES)
        self._shares = [(group, count) for group, count, _ in kinds if group]
        self.steps = options.steps or max(math.ceil(passes * len(group) / n) for group, n, passes in kinds if group)
        self.done = 0

        torch.manual_seed(0)
        config = peft.LoraConfig(r=options.rank, lora_alpha=2 * options.rank, target_modules="all-linear")
        self._adapted = peft.get_peft_model(model.network, config)  # changes the model's network in place
        self._weights = [weight for weight in self._adapted.parameters() if weight.requires_grad]
        self._optimizer = torch.optim.AdamW(self._weights, weight_decay=0, fused=True)

    def step(self) -> None:
        batch = [_drawn(group, self.done * count + place) for group, count in self._shares for place in range(count)]
        for group, losses in self._model.answer_losses(batch):
            # Each example counts the same, or long messages would drown the short answers about facts.
            (losses / losses.new_tensor([len(one.answer) for one in group])).sum().div(BATCH).backward()
        if not torch.nn.utils.clip_grad_norm_(self._weights, 1).isfinite():
            raise HithertoError("Training diverged. Start again with --overwrite and a lower --learning-rate.")
        share_of_peak = min((self.done + 1) / math.ceil(_WARM_UP * self.steps), 1 - self.done / self.steps)
        self._optimizer.param_groups[0]["lr"] = self._peak_rate * share_of_peak
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.done += 1

    def save(self, file: Path) -> None:
        adapters = peft.get_peft_model_state_dict(self._adapted, save_embedding_layers=False)
        with file.open("wb") as stream:
            torch.save({"done": self.done, "adapters": adapters, "optimizer": self._optimizer.state_dict()}, stream)

    def restore(self, file: Path) -> None:
        try:
            state = torch.load(file, map_location="cpu", weights_only=True)
            peft.set_peft_model_state_dict(self._adapted, state["adapters"])
            self._optimizer.load_state_dict(state["optimizer"])
        except Exception:  # torch's errors share no base class
            raise HithertoError(f"Cannot resume from {file}. Start again with --overwrite.") from None
        self.done = state["done"]

    @contextmanager
    def without_adapters(self) -> Iterator[None]:
        with self._adapted.disable_adapter():
            yield

    def merge(self) -> None:
        self._model.network = self._adapted.merge_and_unload(safe_merge=True)


def _drawn(examples: Sequence[Encoded], number: int) -> Encoded:
    """From pass after pass over the examples, each in an order of its own."""
    passes, place = divmod(number, len(examples))
    return random.Random(passes).sample(examples, len(examples))[place]
