"""Find what a writer says about themselves in English sentences, with the small model in `weights/`."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from pipeline.inference import load_onnx
from pipeline.vocabulary import Attribute, Stance

WEIGHTS = Path(__file__).parent / "weights"
MODEL_FILE, TOKENIZER_FILE, LABELS_FILE = "tagger.onnx", "tokenizer.json", "labels.json"
OUTSIDE, BEGIN, INSIDE = range(3)

# The rest of a longer sentence is not read: a later window would lack an opening such as "Write a story where".
MAX_TOKENS = 128
MAX_CHARACTERS = 2000

_LIKELY = 0.6
_JOINS_CLAUSES = re.compile(r",? (?:and|but|so) (?=(?:i|im|my|we)\b)", re.IGNORECASE)
_ENDS_NO_VALUE = frozenset({",", "an", "and", "called", "for", "my", "named", "of", "or", "the", "to", "with"})
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_PICTOGRAPHS_AND_CONTROLS = {"So", "Sk", "Cc", "Cs", "Co", "Cn"}

Probabilities = NDArray[np.float32]


@dataclass(frozen=True)
class Span:
    """A claim's value, as character offsets into its sentence that fall on word boundaries."""

    start: int
    end: int
    attribute: Attribute
    stance: Stance
    confidence: float


@dataclass(frozen=True)
class Word:
    """A word or a punctuation mark. Its first token carries its labels."""

    token: int
    start: int
    end: int


def tag(sentences: Sequence[str]) -> list[list[Span]]:
    """The confident spans of each sentence, in reading order. Only a sentence's first `MAX_TOKENS` tokens are read."""
    return [_shipped_tagger().tag(sentence) for sentence in sentences]


class Tagger:
    """The model in one folder of weights."""

    def __init__(self, folder: Path) -> None:
        labels = json.loads((folder / LABELS_FILE).read_text(encoding="utf-8"))
        self._attributes = [Attribute(name) for name in labels["attributes"]]
        self._stances = [Stance(name) for name in labels["stances"]]
        self._thresholds: dict[str, float] = labels["thresholds"]
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._model = load_onnx(folder / MODEL_FILE)

    def tag(self, sentence: str) -> list[Span]:
        spans = (span if self._is_sure(span) else self._reread(sentence, span) for span in self._read(sentence))
        return [span for span in spans if self._is_sure(span)]

    def _is_sure(self, span: Span) -> bool:
        return span.confidence >= self._thresholds[span.attribute]

    def _reread(self, sentence: str, span: Span) -> Span:
        """Two statements in one sentence blur each other. A likely span counts if its clause alone says the same."""
        joins = list(_JOINS_CLAUSES.finditer(sentence[:MAX_CHARACTERS])) if span.confidence >= _LIKELY else []
        if not joins:
            return span
        start = max((join.end() for join in joins if join.end() <= span.start), default=0)
        end = min((join.start() for join in joins if join.start() >= span.end), default=len(sentence))
        wanted = span.start - start, span.end - start, span.attribute, span.stance
        for alone in self._read(sentence[start:end]):
            if (alone.start, alone.end, alone.attribute, alone.stance) == wanted:
                return replace(span, confidence=max(span.confidence, alone.confidence))
        return span

    def _read(self, sentence: str) -> list[Span]:
        if not _mostly_latin(sentence[:MAX_CHARACTERS]):
            return []
        encoding = encode(self._tokenizer, sentence)
        words = words_of(encoding)
        inputs = {"tokens": encoding.ids, "capitals": capitals(sentence, encoding)}
        # One sentence a call: int8 activations are scaled over the whole input, so a batch would sway its members.
        outputs = self._model.run(None, {name: np.array([row], dtype=np.int64) for name, row in inputs.items()})
        boundary, attribute, stance = (output[0, [word.token for word in words]] for output in outputs)
        written = [sentence[word.start : word.end].lower() for word in words]
        _bridge_names(written, boundary, attribute, stance)
        was_cut = bool(encoding.overflowing) or len(sentence) > MAX_CHARACTERS
        spans = [
            self._span(words[run], boundary[run], attribute[run], stance[run])
            for run in _runs(boundary, attribute, written)
            if not (was_cut and run.stop == len(words))
        ]
        return [span for span in spans if _is_whole_value(sentence, span.start, span.end)]

    def _span(
        self, words: list[Word], boundary: Probabilities, attribute: Probabilities, stance: Probabilities
    ) -> Span:
        is_value = 1 - boundary[:, OUTSIDE].mean()
        attribute, stance = attribute.mean(axis=0), stance.mean(axis=0)
        return Span(
            start=words[0].start,
            end=words[-1].end,
            attribute=self._attributes[attribute.argmax()],
            stance=self._stances[stance.argmax()],
            confidence=float(is_value * attribute.max() * stance.max()),
        )


def encode(tokenizer: Tokenizer, sentence: str) -> Encoding:
    """Tokenize for training and tagging alike. Characters are replaced one for one, so offsets still hold."""
    text = sentence[:MAX_CHARACTERS].translate(_STRAIGHT_QUOTES)
    # An emoji that touches a word would make the two one unknown token.
    return tokenizer.encode("".join(" " if unicodedata.category(c) in _PICTOGRAPHS_AND_CONTROLS else c for c in text))


def capitals(sentence: str, encoding: Encoding) -> list[int]:
    """For each token, whether it begins with one. The vocabulary is in lower case, and would hide where names are."""
    return [int(start < end and sentence[start].isupper()) for start, end in encoding.offsets]


def words_of(encoding: Encoding) -> list[Word]:
    words: dict[int, Word] = {}
    for token, (number, (start, end)) in enumerate(zip(encoding.word_ids, encoding.offsets, strict=True)):
        if number is not None:
            opening = words.get(number) or Word(token, start, end)
            words[number] = Word(opening.token, opening.start, end)
    return list(words.values())


@cache
def _shipped_tagger() -> Tagger:
    return Tagger(WEIGHTS)


def _bridge_names(words: list[str], boundary: Probabilities, attribute: Probabilities, stance: Probabilities) -> None:
    """A "cat called Tom" is one value, though the model may leave out the word in the middle."""
    for at in range(1, len(words) - 1):
        if words[at] in ("called", "named") and boundary[[at - 1, at + 1], OUTSIDE].max() < 0.5:
            for head in boundary, attribute, stance:
                head[at] = head[at - 1]


def _runs(boundary: Probabilities, attribute: Probabilities, words: list[str]) -> Iterator[slice]:
    """The runs of words that are more likely inside a value than outside."""
    start = None
    for index, word in enumerate([*boundary, None]):
        in_value = word is not None and word[OUTSIDE] < 0.5
        if start is not None and not (in_value and _goes_on(boundary, attribute, words, index)):
            stop = index
            while stop > start + 1 and words[stop - 1] in _ENDS_NO_VALUE:
                stop -= 1
            yield slice(start, stop)
            start = None
        if in_value and start is None:
            start = index


def _goes_on(boundary: Probabilities, attribute: Probabilities, words: list[str], index: int) -> bool:
    """Two values of one attribute have a comma or a conjunction between them."""
    is_alike = attribute[index].argmax() == attribute[index - 1].argmax() and words[index - 1] not in (",", "and", "or")
    return bool(is_alike or boundary[index, INSIDE] >= boundary[index, BEGIN])


def _mostly_latin(text: str) -> bool:
    letters = [c for c in text if c.isalpha()]
    return 2 * sum(c.isascii() for c in letters) > len(letters)


def _is_whole_value(sentence: str, start: int, end: int) -> bool:
    """False for bare punctuation, and for a piece of an address, a path or an identifier."""
    before, after = sentence[start - 1 : start], sentence[end : end + 1]
    return sentence[start].isalnum() and not {before, after} & set("_@=\\<>{}")
