"""Small text tools that several stages share."""

import math
import re
import unicodedata
from collections.abc import Iterator

REDACTED = "[redacted]"
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SENTENCE_END = re.compile(
    r"""(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Mt|vs|Jr|Sr))(?<!\b(?:Mrs|e\.g|i\.e))(?<![.!?…])[.!?…]++["'”’)]*+\s++"""
    r"|[。！？]\s*+|\n\s*+"
)
_TOKEN = re.compile(r"[A-Za-z]{1,6}|[0-9]{1,3}|\S")


def storable(text: str) -> str:
    """Postgres refuses NUL and lone surrogates."""
    return text if text.isascii() and "\x00" not in text else _UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Without the controls that would steer a terminal."""
    return _CONTROLS.sub("", text)


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(printable(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def folded(text: str) -> str:
    """For comparing: no case and no accents."""
    return text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def words(text: str) -> list[str]:
    return re.findall(r"\w+", folded(text))


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Consecutive spans that cover the text. A line break ends a sentence too."""
    start = 0
    for end in _SENTENCE_END.finditer(text):
        yield start, end.end()
        start = end.end()
    if start < len(text):
        yield start, len(text)


def count_tokens(text: str) -> int:
    """An estimate that errs high, since the reader's tokenizer is not known."""
    return max(len(_TOKEN.findall(text)) + text.count("\n"), math.ceil(len(text.encode(errors="replace")) / 4))
