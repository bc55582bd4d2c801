"""Score a tagger's spans against labelled sentences, and choose the confidence below which they are dropped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pipeline.extract.tagger import Span
from pipeline.train.sentences import Sentence
from pipeline.vocabulary import Attribute

TARGET_PRECISION = 0.96  # high, because real text is harder than the held-aside sentences
THRESHOLDS = [step / 200 for step in range(120, 200)]
_ENOUGH_SPANS = 120  # with this many, an attribute's own threshold counts as much as the common one

Found = Sequence[Sequence[Span]]


@dataclass(frozen=True)
class Score:
    sentences: int
    claims: int
    precision: float
    recall: float
    false_alarms: float  # the share of sentences with no claim in which one was found


def calibrate(sentences: Sequence[Sentence], found: Found) -> dict[Attribute, float]:
    """For each attribute, the lowest threshold that reaches the target precision, drawn towards the common one."""
    judged = [
        (span, _count_right(sentence, [span]))
        for sentence, spans in zip(sentences, found, strict=True)
        for span in spans
    ]
    common = _lowest_threshold(judged)
    thresholds = {}
    for attribute in Attribute:
        own = [(span, right) for span, right in judged if span.attribute == attribute]
        trust = len(own) / (len(own) + _ENOUGH_SPANS)
        thresholds[attribute] = round(trust * _lowest_threshold(own) + (1 - trust) * common, 3)
    return thresholds


def score(sentences: Sequence[Sentence], found: Found, thresholds: Mapping[Attribute, float]) -> Score:
    kept = [[span for span in spans if span.confidence >= thresholds[span.attribute]] for spans in found]
    pairs = list(zip(sentences, kept, strict=True))
    right = sum(_count_right(sentence, spans) for sentence, spans in pairs)
    claims = sum(len(sentence.spans) for sentence in sentences)
    alarms = [bool(spans) for sentence, spans in pairs if not sentence.spans]
    return Score(
        sentences=len(sentences),
        claims=claims,
        precision=right / max(sum(map(len, kept)), 1),
        recall=right / max(claims, 1),
        false_alarms=sum(alarms) / max(len(alarms), 1),
    )


def _lowest_threshold(judged: Sequence[tuple[Span, int]]) -> float:
    for threshold in THRESHOLDS:
        kept = [right for span, right in judged if span.confidence >= threshold]
        if sum(kept) >= TARGET_PRECISION * len(kept):
            return threshold
    return THRESHOLDS[-1]


def _count_right(sentence: Sentence, found: Sequence[Span]) -> int:
    missed = list(sentence.spans)
    for span in found:
        if match := next((wanted for wanted in missed if _agrees(sentence.text, span, wanted)), None):
            missed.remove(match)
    return len(sentence.spans) - len(missed)


def _agrees(text: str, found: Span, wanted: Span) -> bool:
    """The labels are the same, and one value contains the other without being far longer."""
    nested = (found.start - wanted.start) * (found.end - wanted.end) <= 0
    found_words, wanted_words = (len(text[span.start : span.end].split()) for span in (found, wanted))
    same_labels = (found.attribute, found.stance) == (wanted.attribute, wanted.stance)
    return same_labels and nested and wanted_words / 3 <= found_words <= wanted_words + 3
