"""A check on what a model writes: its names and numbers must come from what it was given."""

import re
from calendar import day_name, month_name

from pipeline.text import folded, words

_NAME_OR_NUMBER = re.compile(r"(?<=[^\s.!?:\"“(*-] )[^\W\d_a-z][^\W\d_]+|\d+")
_FREE = {*map(str.lower, (*month_name, *day_name)), "user", "assistant"}  # dates get written out


def is_grounded(text: str, given: str) -> bool:
    """A capital at the start of a sentence marks no name, so a name there is not checked."""
    known = {*words(given), *(number.lstrip("0") for number in re.findall(r"\d+", given)), *_FREE}
    named = (found.lstrip("0") for found in _NAME_OR_NUMBER.findall(text) if found[0].isupper() or found.isdigit())
    return all(folded(name) in known for name in named if name)
