"""Claims from what the owner wrote."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from connectors.contract import Kind
from pipeline.extract.claim import Claim, ClaimDetails
from pipeline.extract.corrections import CORRECTS
from pipeline.extract.dates import Period, Tense, find_periods
from pipeline.extract.own_words import own_sentences
from pipeline.extract.plausible import is_plausible
from pipeline.extract.reading import Reading, value_key
from pipeline.extract.tagger import Span, tag
from pipeline.vocabulary import PLACE_ATTRIBUTES, Attribute, Basis, Stance

# X stands for the value.
_CHANGE = re.compile(
    r"\b(?:mov(?:ed|ing)|relocat\w+|settl(?:ed|ing)|start(?:ed|ing)|join(?:ed|ing)|switch(?:ed|ing)|transferr\w+|became"
    r"|promot\w+|hired|retrain\w+|qualified|changed|go by|officially|newly|engaged to|these days|nowadays|now"
    r"|new (?:job|role|gig|position|flat|apartment|house|home|place|address|city|name|employer|to|in|at"
    r"|\w*friend|partner)"
    r"|(?:first|second|third) (?:\w+ )?(?:day|week|month|term|semester)|(?:days?|weeks?|months?) in(?:to)?"
    r"|back (?:in|at|to)"
    r")\b(?:\W+\w+){0,7}?\W+X\b|\b(?:gone|went|turned|seeing|dating) (?!to )(?:\w+ )?X\b"
    r"|\bX\W+(?:\w+\W+){0,3}?(?:(?<!years )(?<!ages )now|these days|nowadays|since|again|as of)\b",
    re.IGNORECASE,
)
_FOR_A_WHILE = re.compile(r"\b(?:for|during|just|only) (?:the (?:rest|whole|month) of )?$", re.IGNORECASE)
_ASIDE = re.compile(
    r"\b(?:on the side|side (?:job|gig|hustle|business)|also|as well|second job|part[- ]time|freelanc\w+|volunteer\w*"
    r"|weekends?|evenings?|moonlight\w*|on top of|saturdays?|sundays?)\b",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(
    r"[;—]| - |,? \b(?:but|though|although|because|after|before|while|so|and(?= (?:i|we|then|now)\b))\b", re.I
)
_EARLIER_LIFE = re.compile(
    r"\b(?:as|when i was) (?:an? )?(?:student|teen\w*|child|kid|boy|girl|young\w*|little)\b|\bgrowing up\b",
    re.IGNORECASE,
)
_SO_FAR = re.compile(r"(?:'ve|\bhave|\bive|\bbeen)\b", re.IGNORECASE)
_TIMELESS = {Attribute.NAME, Attribute.AGE, Attribute.BIRTHDAY, Attribute.FROM, Attribute.FAMILY, Attribute.INSTRUCTION}
_TENSES = {Stance.PAST: Tense.PAST, Stance.NOW: Tense.PRESENT, Stance.DENIED: Tense.NEAREST}


def read_statements(reading: Reading) -> Iterator[Claim]:
    record = reading.record
    to_assistant = reading.is_to_assistant
    sentences = own_sentences(record.text, hard_wrapped=record.kind == Kind.MAIL, to_assistant=to_assistant)
    corrects = False
    for sentence, spans in zip(sentences, tag(sentences), strict=True):
        corrects = corrects or bool(CORRECTS.search(sentence))
        yield from claims_in(reading, sentence, spans, to_assistant=to_assistant, corrects=corrects)


def claims_in(
    reading: Reading, sentence: str, spans: list[Span], *, to_assistant: bool, corrects: bool = False
) -> Iterator[Claim]:
    for span in spans:
        claim = claim_of(reading, sentence, span, corrects)
        if is_plausible(claim, sentence) and (to_assistant or claim.attribute != Attribute.INSTRUCTION):
            yield claim


def revalued(reading: Reading, claim: Claim, value: str) -> Claim:
    """The claim with this value, and with what the gazetteer knows of it."""
    details = claim.details.copy()
    details.pop("place", None)
    details.pop("position", None)
    if claim.attribute in PLACE_ATTRIBUTES and (place := reading.places.described(value)):
        return replace(
            claim, value=value, key=place.key, within=place.within, details=details | reading.places.details(place)
        )
    return replace(claim, value=value, key=value_key(value), within=(), details=details)


def claim_of(
    reading: Reading, sentence: str, span: Span, corrects: bool = False, basis: Basis = Basis.STATEMENT
) -> Claim:
    clause = _clause_around(sentence, span)
    details = ClaimDetails()
    if _CHANGE.search(clause):
        details["change"] = True
    if _ASIDE.search(sentence):
        details["aside"] = True
    if span.stance == Stance.PAST and _EARLIER_LIFE.search(clause):
        details["earlier_life"] = True
    if corrects:
        details["correction"] = True
    stance, starts, ends = span.stance, None, None
    if span.attribute not in _TIMELESS:
        is_deadline = span.attribute == Attribute.WORKING_ON and span.stance == Stance.NOW and "change" not in details
        is_ahead = is_deadline or (span.attribute, span.stance) == (Attribute.TRIP, Stance.NOW)
        periods = find_periods(
            clause, reading.day, Tense.FUTURE if is_ahead else _TENSES.get(span.stance, Tense.FUTURE)
        )
        starts, ends, precision = _validity(periods, span, clause, reading.day, details)
        if (
            (span.attribute, stance) == (Attribute.TRIP, Stance.NOW)
            and periods
            and _is_still_ahead(periods[0], reading.day)
        ):
            stance, starts = Stance.PLANNED, periods[0].first
        if precision != "day":
            details["precision"] = precision
    claim = reading.claim(
        attribute=span.attribute,
        value=sentence[span.start : span.end].removesuffix("'"),
        stance=stance,
        quote=sentence if len(sentence) < 400 else sentence[max(0, span.start - 200) :],
        basis=basis,
        confidence=span.confidence,
        starts=starts,
        ends=ends,
        details=details,
    )
    return revalued(reading, claim, claim.value)


def _is_still_ahead(period: Period, day: date) -> bool:
    return period.role == "at" and period.first > day and period.first < period.last


def _clause_around(sentence: str, span: Span) -> str:
    """With the value blanked out, so that New York is no news and a May is no month."""
    before = _CLAUSE_BREAK.split(sentence[max(0, span.start - 300) : span.start])[-1]
    return f"{before}X{_CLAUSE_BREAK.split(sentence[span.end : span.end + 300])[0]}"


def _validity(
    periods: list[Period], span: Span, clause: str, day: date, details: ClaimDetails
) -> tuple[date | None, date | None, str]:
    """The first and last day of the claim, as far as they are stated, and how exact they are."""
    starts = ends = None
    by_role = {period.role: period for period in reversed(periods)}
    at, since, until, length = (by_role.get(role) for role in ("at", "since", "until", "for"))
    is_trip = span.attribute == Attribute.TRIP
    if since:
        starts = since.first
    elif at and (span.stance != Stance.NOW and (is_trip or span.stance != Stance.PAST)):
        starts, ends = at.first, at.last if is_trip or span.stance != Stance.DENIED else None
    elif at and span.stance == Stance.PAST:
        starts, ends = (at.first, at.last) if at.first.year != at.last.year else (None, at.last)
    elif at and is_trip:
        ends = at.last if at.last > day else None
    elif (at and at.last >= day and _FOR_A_WHILE.search(clause, 0, at.span[0])) or (
        at and at.first > day and span.attribute == Attribute.WORKING_ON
    ):
        ends = at.last
    elif at and details.get("change") and at.first <= day:
        starts = at.first
    if until:
        ends = until.last
    elif length and span.stance == Stance.NOW:
        if _SO_FAR.search(clause):
            starts = day - min(length.last - length.first, day - date.min)
        elif is_trip or length.precision != "year":
            ends = length.last
    elif length and at and is_trip and span.stance != Stance.PAST:
        ends = at.last + (length.last - length.first)
    if span.stance == Stance.PAST and ends:
        ends = min(ends, day)
    stated = since or at or until or length
    return starts, ends, stated.precision if stated else "day"
