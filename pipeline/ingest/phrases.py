"""Find a phrase in records, given either its text or only a digest of it."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from connectors.contract import Record, content_hash
from pipeline.errors import HithertoError
from pipeline.index.terms import UNSPACED
from pipeline.text import folded, storable

MAX_CHARACTERS = 500
DISTINCTIVE = 7  # a word of this many letters is found inside others too: in an address, a link or a plural
_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile(f"[{UNSPACED}\uac00-\ud7af\u1100-\u11ff]")
_OURS = re.compile(r"[0-9a-f-]{32,}|user|assistant|default")  # roles, and ids in which any short word turns up
_LONG_NUMBER = re.compile(r"\d(?:[ ().-]{0,2}\d){6,20}")
_MIDDLE_INITIAL = re.compile(r"\b(\w{2,30}) [a-z]\. (\w{2,30})")
_PLAIN_LETTERS = str.maketrans("øłđı", "oldi", "\u00ad\u200b\u200c\u200d\u2060\ufeff")
_SUBSCRIBER_DIGITS = 9  # of a telephone number; what comes before them depends on where it is dialled
_CHECKSUMS = 1 << 12  # few, so that a checksum says little about its phrase


class Haystack:
    def __init__(self, text: str) -> None:
        plain = _plain(text)
        numbers = (re.sub(r"\D", "", found) for found in _LONG_NUMBER.findall(plain))
        # Other spellings follow the text, so that one search finds all.
        self.folded = "\n0\n".join([plain, *numbers, *map(" ".join, _MIDDLE_INITIAL.findall(plain))])

    @classmethod
    def of(cls, record: Record) -> Self:
        people = ((party.name, party.address) for party in (record.author, *record.participants))
        texts = [record.title, record.text, record.quoted, record.signature, record.thread, record.external_id]
        found = _strings([texts, list(record.handles), list(map(list, people)), record.details])
        return cls("\n".join(text for text in found if not _OURS.fullmatch(text)))

    @cached_property
    def words(self) -> str:
        """With one space around each, whatever stood between them."""
        return f" {' '.join(_WORD.findall(self.folded))} "

    @cached_property
    def sums(self) -> NDArray[np.uint32]:
        codes = np.frombuffer(f"\x00{self.words}".encode("utf-32-le"), np.uint32)
        return np.cumsum(codes**3, dtype=np.uint32)


class Phrase:
    """Case, accents, spacing and punctuation do not count."""

    def __init__(self, text: str) -> None:
        words = _WORD.findall(_plain(text))
        if len("".join(words)) < 2 or len(text) > MAX_CHARACTERS:
            raise HithertoError(f"Give text with at least two letters or digits, of up to {MAX_CHARACTERS} characters.")
        if (digits := "".join(words)).isdigit() and len(digits) >= DISTINCTIVE:
            words = [digits[-_SUBSCRIBER_DIGITS:] if len(digits) < 14 else digits]
        is_name = len(words) == 2 and "".join(words).isalpha()
        self._longest = max(words, key=len)
        self.forms = {_bounded(form) for form in (words, ["".join(words)], words[::-1] if is_name else words)}

    def is_in(self, haystack: Haystack) -> bool:
        return self._longest in haystack.folded and any(form in haystack.words for form in self.forms)

    def digests(self) -> list["Digest"]:
        return [Digest.of(form, secrets.token_hex(16)) for form in self.forms]


@dataclass(frozen=True)
class Digest:
    """One form of a phrase, without its text. The checksum picks the few places that are worth hashing."""

    digest: str
    salt: str
    length: int
    checksum: int

    @classmethod
    def of(cls, form: str, salt: str) -> Self:
        return cls(content_hash(salt, form), salt, len(form), sum(ord(one) ** 3 for one in form) % _CHECKSUMS)

    def is_in(self, haystack: Haystack) -> bool:
        sums, length = haystack.sums, self.length
        starts = np.flatnonzero((sums[length:] - sums[:-length]) % _CHECKSUMS == self.checksum)
        return any(content_hash(self.salt, haystack.words[at : at + length]) == self.digest for at in starts.tolist())


def _plain(text: str) -> str:
    plain = folded(storable(unquote(text)))
    return plain if plain.isascii() else plain.translate(_PLAIN_LETTERS)


def _bounded(words: list[str]) -> str:
    before, after = (
        "" if len(word) >= DISTINCTIVE or _UNSPACED.search(word) else " " for word in (words[0], words[-1])
    )
    return before + " ".join(words) + after


def _strings(value: object) -> Iterator[str]:
    match value:
        case str():
            yield value
        case list() | dict():
            for item in value.values() if isinstance(value, dict) else value:
                yield from _strings(item)
