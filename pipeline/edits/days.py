"""The days that a correction gives to a trip or an event."""

import re
from dataclasses import replace
from datetime import date, timedelta

from pipeline.consolidate.fact import Fact
from pipeline.errors import HithertoError
from pipeline.extract.dates import Period, Tense, find_periods
from pipeline.text import words

_FROM_TODAY = re.compile(r"\b(?:this|next|last|ago)\b", re.IGNORECASE)
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_FILLERS = frozenset({"in", "on", "from", "the", "until", "till", "between"})
_PART_OF_A_DATE = re.compile(rf"\d+(?:st|nd|rd|th)?|{_WEEKDAY}|to|and")
_NEEDS_ITS_YEARS = timedelta(300)
_UNCLEAR = 'Give either a new name, or days as in "18 to 27 April 2026" or "until 27 April".'


def new_days(fact: Fact, value: str, today: date) -> Period | None:
    """None if the value is a name. One day alone is the new first day, and the length stays."""
    if not (period := _period_alone(f"in {value}", fact.valid_from or today, today)):
        return None
    if period.role == "until":
        period = replace(period, first=fact.valid_from or today)
    elif period.first == period.last and fact.valid_from and fact.valid_to and fact.from_precision == "day":
        return replace(period, last=period.first + (fact.valid_to - fact.valid_from))
    if period.last < period.first or (period.last - period.first > _NEEDS_ITS_YEARS and not re.search(r"\d{4}", value)):
        raise HithertoError(f"That would be {period.first} to {period.last}. {_UNCLEAR}")
    return period


def _period_alone(text: str, old_day: date, today: date) -> Period | None:
    """A date with no year is the one nearest to the old day. "Next week" counts from today."""
    now, then = (find_periods(text, day, Tense.NEAREST) for day in (today, old_day))
    written = [text[slice(*one.span)] for one in now]
    rest = text
    for part in written:
        rest = rest.replace(part, " ", 1)
    left = [word for word in words(rest) if word not in _FILLERS]
    if not all(map(_PART_OF_A_DATE.fullmatch, left)):
        if any(re.search(r"\b\d\d?(?!\d)", part) for part in written):  # a name, and a day too
            raise HithertoError(_UNCLEAR)
        return None
    if left or len(now) != 1 or _is_vague(now[0], written[0]):
        raise HithertoError(_UNCLEAR)
    is_same_date = then and (then[0].first.month, then[0].first.day) == (now[0].first.month, now[0].first.day)
    return then[0] if is_same_date and not _FROM_TODAY.search(text) else now[0]


def _is_vague(period: Period, written: str) -> bool:
    """Of 4/5/2026 only the year is sure."""
    is_weekday = re.fullmatch(rf"(?:\w+ )?{_WEEKDAY}", written, re.IGNORECASE)
    return bool(is_weekday) or period.role == "for" or period.precision == "year"
