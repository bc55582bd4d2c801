"""Text as the terms that keyword search counts."""

import re
from functools import lru_cache

import Stemmer

from pipeline.text import folded

MAX_TERM_LENGTH = 40
STOP_WORDS = frozenset(
    """
    a about am an and are as at be been but by can could d did do does for from had has have he her him his how i if in
    into is it its ll m me my of on or our re s she so t than that the their them then there these they this to us ve
    was we were what when where which who whom why will with would you your
    """.split()  # noqa: SIM905
)
# Scripts that are written without spaces are indexed by character and by pair.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e\u3099\u309a])+")  # vowel signs are not \w
_ASCII_SEPARATORS = bytes(code if chr(code).isalnum() else 32 for code in range(256))


def terms(text: str) -> list[str]:
    return list(filter(None, map(_term, _words(text))))


class TermNumbers(dict[str, int]):
    """Numbers the terms of many texts. A word that is no term has the number 0."""

    def __init__(self) -> None:
        self.of_term = {"": 0}

    def __missing__(self, word: str) -> int:
        number = self[word] = self.for_term(_term(word))
        return number

    def for_term(self, term: str) -> int:
        return self.of_term.setdefault(term, len(self.of_term))

    def in_text(self, text: str) -> list[int]:
        return list(filter(None, map(self.__getitem__, _words(text))))


def _words(text: str) -> list[str]:
    text = folded(text)
    if text.isascii():  # several times faster, and most text
        return text.encode().translate(_ASCII_SEPARATORS).decode().split()
    return _WORD.findall(_UNSPACED_RUN.sub(_characters_and_pairs, text))


@lru_cache(maxsize=200_000)
def _term(word: str) -> str:
    # A stemmer is not safe to share between threads, and is cheap to make.
    return "" if word in STOP_WORDS else Stemmer.Stemmer("english", 0).stemWord(word[:MAX_TERM_LENGTH])


def _characters_and_pairs(run: re.Match[str]) -> str:
    text = run[0]
    return f" {' '.join([*text, *(text[at : at + 2] for at in range(len(text) - 1))])} "
