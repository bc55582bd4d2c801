"""An encoder with the tagger's heads, and how it is fitted."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from pipeline.extract.tagger import MAX_TOKENS, Word, capitals, encode
from pipeline.train.targets import HEAD_SIZES, Example, weighted

BATCH_SIZE = 32
HEAD_RATE = 2e-3
HEAD_WEIGHTS = 3, 1, 1  # most words are easily outside, which dilutes the boundary head's mean loss

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Base:
    name: str
    rate: float
    max_tokens: int
    frozen_layers: int = 0


STUDENT = Base("sentence-transformers/all-MiniLM-L12-v2", 1.5e-4, MAX_TOKENS)
TEACHER = Base("FacebookAI/roberta-large", 3e-5, 2 * MAX_TOKENS, frozen_layers=8)


class Network(nn.Module):  # type: ignore[misc]
    """Three heads for each token: its place in a span, the attribute and the stance."""

    def __init__(self, base: Base) -> None:
        super().__init__()
        self.base = base
        self.tokenizer = AutoTokenizer.from_pretrained(base.name, add_prefix_space=True).backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(base.max_tokens)
        # On a CPU, dropout takes a quarter of the time. The varied sentences do its job.
        self.encoder = AutoModel.from_pretrained(
            base.name,
            add_pooling_layer=False,
            attn_implementation="eager",
            hidden_dropout_prob=0,
            attention_probs_dropout_prob=0,
        )
        # Frozen, so that words absent from training stay comparable with those in it.
        self.encoder.embeddings.word_embeddings.requires_grad_(False)
        # The segment embeddings mark capitals instead. At first the mark changes nothing.
        segments = self.encoder.embeddings.token_type_embeddings.weight.data
        segments[1:] = segments[0]
        if base.frozen_layers:
            self.encoder.embeddings.requires_grad_(False)
            self.encoder.encoder.layer[: base.frozen_layers].requires_grad_(False)
        self.heads = nn.ModuleList(nn.Linear(self.encoder.config.hidden_size, size) for size in HEAD_SIZES)

    def forward(self, tokens: Tensor, marks: Tensor, mask: Tensor | None = None) -> list[Tensor]:
        segments = marks if self.encoder.config.type_vocab_size > 1 else None  # the teacher's tokens have case
        states = self.encoder(input_ids=tokens, token_type_ids=segments, attention_mask=mask).last_hidden_state
        return [head(states) for head in self.heads]

    def of_words(self, batch: Sequence[Example]) -> list[Tensor]:
        """Each head's logits for all the words of a batch, in order."""
        padding = self.encoder.config.pad_token_id
        encodings = [encode(self.tokenizer, example.text) for example in batch]
        tokens = pad_sequence([torch.tensor(one.ids) for one in encodings], batch_first=True, padding_value=padding)
        marks = pad_sequence(
            [torch.tensor(capitals(one.text, encoding)) for one, encoding in zip(batch, encodings, strict=True)],
            batch_first=True,
        )
        firsts = [
            row * tokens.shape[1] + token
            for row, (example, encoding) in enumerate(zip(batch, encodings, strict=True))
            for token in _first_tokens(example.words, encoding.offsets)
        ]
        # Emulated bfloat16 is far slower than float32.
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            return [logits.flatten(0, 1)[firsts].float() for logits in self(tokens, marks, tokens != padding)]


def fit(network: Network, draw: Callable[[int], Sequence[Example]], epochs: int, random: Random) -> Network:
    """`draw` gives the examples of an epoch, equally many each time."""
    encoder = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    groups = [{"params": encoder, "lr": network.base.rate}, {"params": network.heads.parameters(), "lr": HEAD_RATE}]
    optimizer, schedule = torch.optim.AdamW(groups, weight_decay=0.01, fused=True), None
    network.train()
    for epoch in range(epochs):
        losses, batches = [], _batches(draw(epoch), random)
        steps = epochs * len(batches)
        schedule = schedule or get_linear_schedule_with_warmup(optimizer, steps // 15, steps)
        for batch in batches:
            loss = _loss(network, batch)
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        log.info("%s, epoch %d of %d: loss %.3f", network.base.name, epoch + 1, epochs, sum(losses) / len(losses))
    return network.eval()  # type: ignore[no-any-return]


def teach(teacher: Network, examples: Sequence[Example], random: Random) -> None:
    """Give each example the teacher's targets. Where it has its own, the two count equally."""
    with torch.no_grad():
        for batch in _batches(examples, random):
            chances = weighted(*(logits.softmax(dim=-1) for logits in teacher.of_words(batch)))
            for example, taught in zip(batch, chances.split([len(one.words) for one in batch]), strict=True):
                example.targets = taught.clone() if example.targets is None else (example.targets + taught) / 2


def _first_tokens(words: Sequence[Word], offsets: Sequence[tuple[int, int]]) -> list[int]:
    """The teacher cuts text into other tokens than the student, whose words these are."""
    token, firsts = 1, []
    for word in words:
        while token < len(offsets) - 2 and offsets[token][1] <= word.start:
            token += 1
        firsts.append(token)
    return firsts


def _batches(examples: Sequence[Example], random: Random) -> list[list[Example]]:
    """Examples of about the same length go together, since padding costs as much as text."""
    ordered = sorted(examples, key=lambda example: example.words[-1].token + random.uniform(0, 3))
    batches = [ordered[start : start + BATCH_SIZE] for start in range(0, len(ordered), BATCH_SIZE)]
    random.shuffle(batches)
    return batches


def _loss(network: Network, batch: Sequence[Example]) -> Tensor:
    targets = torch.cat([example.targets for example in batch]).split(HEAD_SIZES, dim=-1)
    losses = (
        -weight * (wanted * logits.log_softmax(dim=-1)).sum() / wanted.sum().clamp(min=1)
        for weight, logits, wanted in zip(HEAD_WEIGHTS, network.of_words(batch), targets, strict=True)
    )
    return sum(losses)
