"""A chat model on its device: formatting with its own template, loss on answers only, and generation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from pipeline.errors import HithertoError
from pipeline.personal.example import Example
from pipeline.personal.options import Device
from pipeline.text import one_line

Messages = Sequence[Mapping[str, str]]
MAX_ANSWER_TOKENS = 384
_TOKENS_AT_ONCE = 768  # bounds the memory that a pass needs
_MOST_PADDING = 1.3
_IGNORED = -100


@dataclass(frozen=True)
class Encoded:
    prompt: list[int]
    answer: list[int]  # with the end of the turn

    def __len__(self) -> int:
        return len(self.prompt) + len(self.answer)


class ChatModel:
    def __init__(self, name: str, device: Device = Device.AUTO) -> None:
        self.device = _available(device)
        self._has_bfloat16 = _has_bfloat16(self.device)
        dtype = torch.bfloat16 if self._has_bfloat16 and self.device == Device.CUDA else torch.float32
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            if not self.tokenizer.chat_template:
                raise HithertoError(f"{name} has no chat template. Choose an instruction-tuned model.")
            network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype, trust_remote_code=False)
        except (OSError, ValueError) as error:
            cause = one_line(str(error), 200)
            raise HithertoError(f"Cannot load the model {name}. Check its name and the network: {cause}") from None
        self.network: Any = network.to(self.device.value)
        added = self.tokenizer.added_tokens_decoder.values()
        self._controls = {token.content for token in added if token.special}

    def encode(self, example: Example) -> Encoded:
        asked = [{"role": "user", "content": example.prompt}]
        prompt = self._rendered(asked, to_answer=True)
        whole = self._rendered([*asked, {"role": "assistant", "content": example.answer}], to_answer=False)
        if whole.startswith(prompt):
            answer = whole.removeprefix(prompt).rstrip()
        else:  # some templates write a finished turn differently from an open one
            answer = self._as_text(example.answer) + self.tokenizer.eos_token
        return Encoded(self._tokens(prompt), self._tokens(answer)[:MAX_ANSWER_TOKENS])

    def answer_losses(self, examples: Sequence[Encoded]) -> Iterator[tuple[Sequence[Encoded], Any]]:
        """Groups of similar length, with each example's loss summed over its answer."""
        for group in _similar_lengths(examples):
            tokens = self._padded([one.prompt + one.answer for one in group], 0)
            labels = self._padded([[_IGNORED] * len(one.prompt) + one.answer for one in group], _IGNORED)[:, 1:]
            # No mask is needed: the padding follows the tokens, and they only look back.
            with torch.autocast("cpu", torch.bfloat16, enabled=self._has_bfloat16 and self.device == Device.CPU):
                logits = self.network(input_ids=tokens[:, :-1], use_cache=False).logits
            scored = labels != _IGNORED
            losses = torch.nn.functional.cross_entropy(logits[scored].float(), labels[scored], reduction="none")
            yield group, torch.stack([part.sum() for part in losses.split([len(one.answer) for one in group])])

    def replies(self, conversations: Sequence[Messages], max_tokens: int) -> list[str]:
        """Greedy, so that the same question gets the same answer."""
        prompts = [self._tokens(self._rendered(messages, to_answer=True)) for messages in conversations]
        longest = max(map(len, prompts))
        if longest + max_tokens > (room := getattr(self.network.config, "max_position_embeddings", float("inf"))):
            raise HithertoError(f"The model has room for {room:,} tokens, and this needs {longest + max_tokens:,}.")
        end = self.tokenizer.eos_token_id
        tokens = self.network.generate(
            input_ids=self._padded(prompts, end, "left"),
            attention_mask=self._padded([[1] * len(prompt) for prompt in prompts], 0, "left"),
            max_new_tokens=max_tokens,
            do_sample=False,
            pad_token_id=end,
        )
        return [text.strip() for text in self.tokenizer.batch_decode(tokens[:, longest:], skip_special_tokens=True)]

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _rendered(self, messages: Messages, *, to_answer: bool) -> str:
        turns = [{"role": message["role"], "content": self._as_text(message["content"])} for message in messages]
        return str(
            self.tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=to_answer, enable_thinking=False
            )
        )

    def _as_text(self, content: str) -> str:
        """A message that spells out a control token must not end its turn."""
        for control in self._controls:
            content = content.replace(control, " ")
        return content

    def _tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _padded(self, rows: Sequence[list[int]], value: int, side: str = "right") -> Any:
        padded = pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=value, padding_side=side)
        return padded.to(self.device.value)


def _similar_lengths(examples: Sequence[Encoded]) -> list[list[Encoded]]:
    groups: list[list[Encoded]] = []
    for one in sorted(examples, key=len):
        last = groups[-1] if groups else None
        if last and len(one) <= _MOST_PADDING * len(last[0]) and len(one) * (len(last) + 1) <= _TOKENS_AT_ONCE:
            last.append(one)
        else:
            groups.append([one])
    return groups


def _available(device: Device) -> Device:
    present = {Device.CUDA: torch.cuda.is_available(), Device.MPS: torch.backends.mps.is_available(), Device.CPU: True}
    if device == Device.AUTO:
        return next(one for one, is_present in present.items() if is_present)
    if not present[device]:
        raise HithertoError(f"torch finds no {device} device here. Use --device cpu, or a torch that is built for it.")
    return device


def _has_bfloat16(device: Device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device == Device.CUDA:
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    can_tell = device == Device.CPU and hasattr(torch.cpu, "get_capabilities")  # older releases of torch cannot
    return can_tell and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
