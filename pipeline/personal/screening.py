"""Text that must not go into weights. Leaving a message out costs little, so these rules err that way."""

import re
from collections import defaultdict
from collections.abc import Iterable

from pipeline.extract.own_words import own_sentences
from pipeline.ingest.redact import redact
from pipeline.text import REDACTED, words

_SECRET_LIKE = re.compile(
    r"\b(?:pass ?(?:word|code|phrase)s?|pwd?|pin|(?:door|gate|alarm|safe|access) code|seed phrase|api[ _-]?key)\b"
    r"|://|\bwww\."  # a link can be a key
    r"|\d(?:[ .()-]{0,2}\d){8}"  # account, phone and identity numbers
    r"|(?<!\w)(?=\w*\d)(?=\w*[a-z])\w{12}",
    re.IGNORECASE,
)
_QUOTED_PHRASE = re.compile(r'["“„«](?=\S)(?:[^\s"“”«»]+\s+){3}[^"“”«»]+["“”»]')


def may_hold_secret(text: str) -> bool:
    return REDACTED in text or bool(_SECRET_LIKE.search(text)) or redact(text) != text


def is_all_own(text: str, *, to_assistant: bool) -> bool:
    """It has no quoted, pasted or pretended part."""
    own = " ".join(own_sentences(text, to_assistant=to_assistant))
    return _letters(own) == _letters(text) and not _QUOTED_PHRASE.search(text)


class Phrases:
    """Finds any of many phrases, as whole words, whatever their case and accents."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_word: defaultdict[str, list[list[str]]] = defaultdict(list)
        for phrase in filter(None, map(words, phrases)):
            self._by_first_word[phrase[0]].append(phrase)

    def occur_in(self, text: str) -> bool:
        found = words(text)
        return any(
            found[start : start + len(phrase)] == phrase
            for start, word in enumerate(found)
            for phrase in self._by_first_word.get(word, ())
        )


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))
