"""A check on what a model writes: its names and numbers must come from what it was given."""

import re
from calendar import day_name, month_name

from pipeline.text import folded, words

_NAME_OR_NUMBER = re.compile(r"\b[^\W\d_a-z][^\W\d_]{2,}|\d+")
_OPENS_A_SENTENCE = re.compile(r"[^\W\d_]+(?:ly|ing|ed)")
_NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_FREE = {*map(str.lower, (*month_name, *day_name))}  # dates get written out
_FREE |= set(
    """
    the user assistant you your yours yes not they their them there then this that these those she her his its our and
    but both for from with after before since when while what where which who how also however later earlier first next
    last one some all each other nothing nobody neither either because although about during still now
    """.split()  # noqa: SIM905
)


def is_grounded(text: str, given: str) -> bool:
    """A name is a word with a capital, so in a script that has none only numbers are checked."""
    known = {*words(given), *(number.lstrip("0") for number in re.findall(r"\d+", given)), *_FREE}
    known |= {one for n, word in enumerate(_NUMBERS, 2) if known & {word, str(n)} for one in (word, str(n))}
    named = [found.lstrip("0") for found in _NAME_OR_NUMBER.findall(text) if found[0].isupper() or found.isdigit()]
    named += [word for word in words(text) if word in _NUMBERS]
    return all(folded(name) in known or _is_opener(name, text) for name in named if name)


def _is_opener(word: str, text: str) -> bool:
    """Such as "Currently," or "According to"."""
    return bool(_OPENS_A_SENTENCE.fullmatch(word) and re.search(rf"(?:^|[.!?] ){word}(?:,| (?:to|on) )", text))
