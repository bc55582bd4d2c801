"""The simple English expressions of time, each a pattern and how to read it."""

import calendar
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import Enum, auto
from typing import Literal

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta

from pipeline.text import MONTHS

Precision = Literal["day", "month", "year"]
Role = Literal["at", "since", "until", "for"]


class Tense(Enum):
    """Which "March" is meant when no year is given."""

    PAST = auto()
    PRESENT = auto()  # something began in the last March, and lasts until the next
    NEAREST = auto()
    FUTURE = auto()


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    precision: Precision = "day"
    role: Role = "at"  # "for" is a length of time, laid out from the day of writing
    span: tuple[int, int] = (0, 0)


_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # northern
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 3, "few": 3, "several": 4} | {
    word: number
    for number, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)  # noqa: SIM905
}
_SHIFTS = {"last": -1, "past": -1, "previous": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1, "coming": 1}
_NEAR_DAYS = {"the day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0, "tonight": 0}
_NEAR_DAYS |= {"this morning": 0, "tomorrow": 1, "the day after tomorrow": 2}


def _any_of(choices: Iterable[str]) -> str:
    return "|".join(sorted(choices, key=len, reverse=True))


_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_WITH_YEAR = rf"(?:,? (?:of |in )?(?P<year>{_YEAR})| (?P<years>last|this|next) year)?"
_TO = r" ?(?:-|–|to|until|till|through) ?(?:the )?"
AMOUNT = (
    rf"(?:about |around |almost |nearly |over |just over |another )?(?P<count>\d{{1,3}}|{_any_of(_COUNTS)}) (?:more )?"
)
UNIT = r"(?P<unit>day|week|fortnight|month|year)s?"
_SHIFT = rf"(?P<shift>{_any_of(_SHIFTS)})"
_LEADS = "in|since|until|till|between|from|by|for|during|of|early|late|mid|around|through|before|after|starting|come"
_AFTER_LEAD = "(?:" + "|".join(rf"(?<=\b{lead}[ -])" for lead in _LEADS.split("|")) + ")"

_Reader = Callable[[re.Match[str], date, Tense], Period]
GRAMMAR: list[tuple[re.Pattern[str], _Reader]] = []


def _reads(*patterns: str) -> Callable[[_Reader], _Reader]:
    def register(reader: _Reader) -> _Reader:
        GRAMMAR.extend((re.compile(rf"(?<![\w$£€/:.])(?:{p})(?![\w%/]|[:.,]\d)", re.I), reader) for p in patterns)
        return reader

    return register


@_reads(rf"(?P<year>{_YEAR})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)")
def _iso_day(match: re.Match[str], written: date, tense: Tense) -> Period:
    day = date(int(match["year"]), int(match["month"]), int(match["day"]))
    return Period(day, day)


@_reads(rf"(?P<one>\d\d?)(?P<mark>[/.-])(?P<other>\d\d?)(?P=mark)(?P<year>{_YEAR})")
def _numeric_day(match: re.Match[str], written: date, tense: Tense) -> Period:
    """Where day and month could be swapped, only the year is known."""
    one, other, year = int(match["one"]), int(match["other"]), int(match["year"])
    if one != other and max(one, other) <= 12 and match["mark"] != ".":
        return _year(year)
    day = date(year, other, one) if other <= 12 else date(year, one, other)
    return Period(day, day)


@_reads(
    rf"(?P<day>{_DAY})(?:(?: (?:of )?(?P<first_month>{_MONTH}))?{_TO}(?P<last_day>{_DAY}))?"
    rf" ?(?:of )?(?P<month>{_MONTH}){_WITH_YEAR}",
    rf"(?P<first_month>{_MONTH})\.? (?:the )?(?P<day>{_DAY})"
    rf"(?:{_TO}(?:(?P<month>{_MONTH})\.? )?(?P<last_day>{_DAY}))?{_WITH_YEAR}",
)
def _named_days(match: re.Match[str], written: date, tense: Tense) -> Period:
    first = _month_number(match["first_month"] or match["month"]), _digits(match["day"])
    last = _month_number(match["month"] or match["first_month"]), _digits(match["last_day"] or match["day"])
    return _in_some_year(
        lambda year: Period(date(year - (last < first), *first), date(year, *last)), match, written, tense
    )


@_reads(
    rf"(?:{_AFTER_LEAD}|(?<=\bto )(?!may|mar))(?P<month>{_MONTH}){_WITH_YEAR}",
    rf"{_SHIFT} (?P<month>(?!may (?:be|have|not|or|help|seem|sound|take|need))(?:{_MONTH}))",
    rf"(?P<month>{_MONTH}),? (?:of )?(?P<year>{_YEAR})",
    r"(?P<month>(?-i:[A-Z])(?<=\s.)(?<!M)[a-z]+(?<=uary|pril|gust|mber|ober|July)|(?-i:March))",
)
def _named_month(match: re.Match[str], written: date, tense: Tense) -> Period:
    month = _month_number(match["month"])
    return _in_some_year(lambda year: _months(date(year, month, 1), 1), match, written, tense)


@_reads(rf"(?:{_SHIFT} |{_AFTER_LEAD}(?:the )?|(?<=over )the )(?P<season>{_any_of(_SEASONS)}){_WITH_YEAR}")
def _season(match: re.Match[str], written: date, tense: Tense) -> Period:
    month = _SEASONS[match["season"].lower()]
    return _in_some_year(lambda year: _months(date(year, month, 1), 3), match, written, tense)


@_reads(rf"(?:{_SHIFT} |(?<=at )|(?<=over )|{_AFTER_LEAD})(?:christmas|xmas){_WITH_YEAR}")
def _christmas(match: re.Match[str], written: date, tense: Tense) -> Period:
    return _in_some_year(lambda year: Period(date(year, 12, 24), date(year, 12, 26)), match, written, tense)


@_reads(
    rf"{_AFTER_LEAD}(?P<year>{_YEAR})(?:(?:{_TO}| and )(?P<last_year>{_YEAR}))?"
    r"(?! (?:words|steps|calories"
    rf"|dollars|euros|pounds))"
)
def _named_year(match: re.Match[str], written: date, tense: Tense) -> Period:
    return replace(_year(int(match["year"])), last=date(int(match["last_year"] or match["year"]), 12, 31))


@_reads(
    rf"(?P<day>\d\d?)(?P<mark>[-/]?)(?P<month>{_MONTH})(?P=mark)(?P<year>{_YEAR}|\d\d)",
    rf"(?P<month>{_MONTH})[-/](?P<day>\d\d?)[-/](?P<year>{_YEAR})",
    rf"(?P<year>{_YEAR})[-/](?P<month>{_MONTH})[-/](?P<day>\d\d?)",
)
def _ticket_day(match: re.Match[str], written: date, tense: Tense) -> Period:
    year = int(match["year"])
    if year < 100:
        year = min((1900 + year, 2000 + year), key=lambda full: abs(full - written.year))
    day = date(year, _month_number(match["month"]), int(match["day"]))
    return Period(day, day)


@_reads(
    r"(?:(?<=on )|(?<=till )|(?<=until )|(?<=from )|(?<=by ))the (?P<day>\d\d?(?:st|nd|rd|th))"
    r"(?! (?!and"
    r"|at|for|so|to|but|with)\w)"
)
def _day_of_the_month(match: re.Match[str], written: date, tense: Tense) -> Period:
    days = [written + relativedelta(months=shift, day=_digits(match["day"])) for shift in (-1, 0, 1)]
    return _choose([Period(day, day) for day in days], written, tense)


@_reads(rf"q(?P<quarter>[1-4])(?:[ -](?P<year>{_YEAR}))?", rf"(?P<year>{_YEAR})[ -]q(?P<quarter>[1-4])")
def _quarter(match: re.Match[str], written: date, tense: Tense) -> Period:
    month = 3 * int(match["quarter"]) - 2
    return _in_some_year(lambda year: _months(date(year, month, 1), 3), match, written, tense)


@_reads(rf"(?:{_SHIFT} |(?<=at )|(?<=over )|{_AFTER_LEAD})easter{_WITH_YEAR}")
def _easter(match: re.Match[str], written: date, tense: Tense) -> Period:
    return _in_some_year(lambda year: Period(easter(year), easter(year)), match, written, tense)


@_reads(rf"(?<!for the ){_SHIFT} {AMOUNT}{UNIT}")
def _run_of_units(match: re.Match[str], written: date, tense: Tense) -> Period:
    if (_shift(match) or 0) < 0:
        return Period(written - length(match), written)
    return Period(written + timedelta(1), written + length(match))


@_reads(_any_of(_NEAR_DAYS))
def _near_day(match: re.Match[str], written: date, tense: Tense) -> Period:
    day = written + timedelta(_NEAR_DAYS[match[0].lower()])
    return Period(day, day)


@_reads(rf"(?:{_SHIFT} )?(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)")
def _weekday(match: re.Match[str], written: date, tense: Tense) -> Period:
    ahead = (_WEEKDAYS.index(match["weekday"][:3].lower()) - written.weekday()) % 7
    shift = _shift(match)
    if shift:
        ahead = ahead - 7 if shift < 0 else ahead or 7
    elif ahead and (tense == Tense.PAST or (tense == Tense.NEAREST and ahead > 3)):
        ahead -= 7
    return Period(written + timedelta(ahead), written + timedelta(ahead))


@_reads(rf"(?<!the ){_SHIFT} (?P<unit>weekend|week|month|quarter|year)")
def _shifted_unit(match: re.Match[str], written: date, tense: Tense) -> Period:
    shift, unit = _shift(match) or 0, match["unit"].lower()
    if unit == "year":
        return _year(written.year + shift)
    if unit == "quarter":
        return _months(written + relativedelta(months=3 * shift - (written.month - 1) % 3, day=1), 3)
    if unit == "month":
        return _months(written + relativedelta(months=shift, day=1), 1)
    monday = written + timedelta(7 * shift - written.weekday())
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


@_reads(rf"{AMOUNT}{UNIT} (?:(?P<ago>ago|back)|from (?:now|today))", rf"in {AMOUNT}{UNIT}")
def _counted_from_today(match: re.Match[str], written: date, tense: Tense) -> Period:
    day = written - length(match) if match.groupdict().get("ago") else written + length(match)
    unit = match["unit"].lower()
    return (
        _year(day.year) if unit == "year" else _months(day.replace(day=1), 1) if unit == "month" else Period(day, day)
    )


@_reads(rf"for (?:the (?P<shift>next|past|last) )?{AMOUNT}{UNIT}", rf"for the (?P<shift>next|past|last) {UNIT}")
def _duration(match: re.Match[str], written: date, tense: Tense) -> Period:
    unit = match["unit"].lower()
    precision: Precision = "year" if unit == "year" else "month" if unit == "month" else "day"
    if shift := _shift(match) or (1 if re.search("another|more", match[0]) else 0):
        day = written + length(match) * shift
        return Period(day, day, precision, "until" if shift > 0 else "since")
    return Period(written, written + length(match), precision, "for")


def _in_some_year(build: Callable[[int], Period], match: re.Match[str], written: date, tense: Tense) -> Period:
    parts = match.groupdict()
    if parts.get("year") or parts.get("years"):
        return build(int(parts["year"]) if parts.get("year") else written.year + _SHIFTS[parts["years"].lower()])
    periods = [build(year) for year in range(written.year - 2, written.year + 3)]
    if shift := _shift(match):
        return (
            [p for p in periods if p.last < written][-1] if shift < 0 else next(p for p in periods if p.first > written)
        )
    return _choose(periods, written, tense)


def _choose(periods: list[Period], written: date, tense: Tense) -> Period:
    if tense == Tense.PAST:
        return [period for period in periods if period.first <= written][-1]
    if tense == Tense.FUTURE:
        return next(period for period in periods if period.last >= written)
    return min(periods, key=lambda period: max(period.first - written, written - period.last))


def _shift(match: re.Match[str]) -> int | None:
    return _SHIFTS.get((match.groupdict().get("shift") or "").lower())


def length(match: re.Match[str]) -> relativedelta:
    word = (match.groupdict().get("count") or "1").lower()
    count = int(word) if word.isdigit() else _COUNTS[word]
    one = {"day": (0, 1), "week": (0, 7), "fortnight": (0, 14), "month": (1, 0), "year": (12, 0)}[match["unit"].lower()]
    return relativedelta(months=count * one[0], days=count * one[1])


def _months(first: date, count: int) -> Period:
    last = first + relativedelta(months=count - 1)
    return Period(first, last.replace(day=calendar.monthrange(last.year, last.month)[1]), "month")


def _year(year: int) -> Period:
    return Period(date(year, 1, 1), date(year, 12, 31), "year")


def _month_number(name: str) -> int:
    return MONTHS.index(name[:3].lower()) + 1


def _digits(day: str) -> int:
    return int(day.lower().rstrip("stndrh"))
