"""What the text of `remember`, a correction or an answer says, as attributes, values and dates."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any

from connectors.contract import Statement
from pipeline.consolidate import values
from pipeline.consolidate.fact import NEITHER, NO, YES, Fact, Question
from pipeline.consolidate.states import SILENT_CHANGE
from pipeline.consolidate.wording import LABELS
from pipeline.edits.days import new_days
from pipeline.errors import HithertoError
from pipeline.extract.claim import Claim
from pipeline.extract.dates import Period, Tense, find_periods
from pipeline.extract.memories import in_first_person
from pipeline.extract.own_words import own_sentences
from pipeline.extract.reading import MAX_VALUE, Reading, value_key
from pipeline.extract.statements import claims_in
from pipeline.extract.tagger import tag
from pipeline.index.terms import terms
from pipeline.text import folded, one_line
from pipeline.vocabulary import DATED_ATTRIBUTES, Attribute, Basis, QuestionKind, Stance, Status

MAX_TEXT = 1000
_REQUEST = re.compile(r"^(?:please )?(?:remember|note)(?: that|:|,) +", re.IGNORECASE)
_MAY_DENY = re.compile(
    r"\b(?:no|not|never|wrong|mistake|false|former\w*|ex|used to|stopped|any ?more)\b|n['’]t\b", re.I
)
# Words that only frame a value, so that a claim says all that they do.
_FRAME = frozenset(
    terms(
        """
        live living move based relocate home work job study school go going fly travel trip visit went plan think
        start join left quit stop sold bought own use like love enjoy hate dislike prefer speak learn call name born
        birthday old year grew up allergic allergy eat diet married cancel decide consider might maybe want never not no
        longer don doesn didn isn anymore more now just still also currently actually really very recently always new
        since got get please answer
        """
    )
)
_STANCES = {Status.PAST: Stance.PAST, Status.PLANNED: Stance.PLANNED, Status.CONSIDERED: Stance.CONSIDERED}


def checked(text: object, limit: int = MAX_TEXT) -> str:
    if not isinstance(text, str) or not any(map(str.isalnum, text)):
        raise HithertoError("Give some words.")
    if len(text) > limit:
        raise HithertoError(f"That is longer than {limit:,} characters. Shorten it, or import it as a note.")
    return text.strip()


def remembered(reading: Reading, known: Sequence[Fact]) -> list[Statement]:
    """A sentence that says more than the profile would otherwise show becomes a note too."""
    statements, notes = [], []
    for sentence in own_sentences(reading.record.text):
        said = _REQUEST.sub("", sentence)
        said = in_first_person(reading, said, is_implied=True, follows_owner=False) or said
        claims = list(claims_in(reading, said, tag([said])[0], to_assistant=True))
        statements += [_of_claim(claim, sentence) for claim in claims]
        shows_nothing = all(claim.stance == Stance.DENIED and not _is_held(claim, known) for claim in claims)
        if shows_nothing or _says_more(reading, said, claims):
            notes.append(sentence)
    return statements + [_note(note, known) for note in (notes if statements else [reading.record.text])]


def _says_more(reading: Reading, sentence: str, claims: list[Claim]) -> bool:
    dates = (sentence[slice(*period.span)] for period in find_periods(sentence, reading.day, Tense.NEAREST))
    return bool(set(terms(sentence)) - _FRAME - set(terms(" ".join([*dates, *(claim.value for claim in claims)]))))


def _note(text: str, known: Sequence[Fact]) -> Statement:
    """An assistant's note needs approval if it touches a condition or a diet, or may deny something."""
    words, may_deny = set(terms(text)), bool(_MAY_DENY.search(text))
    owners = (fact for fact in known if fact.status == Status.CURRENT and fact.best_evidence.basis != Basis.ASSISTANT)
    guarded = (fact for fact in owners if may_deny or fact.attribute in (Attribute.HEALTH, Attribute.DIET))
    is_bold = any(words.intersection(terms(fact.value)) for fact in guarded)
    return _statement(Attribute.NOTE, text, Stance.NOW, text, {"needs_approval": True} if is_bold else {})


def corrected(fact: Fact, value: str | None, *, ended: bool, now: datetime) -> list[Statement]:
    if value is None:
        has_held = fact.status in (Status.CURRENT, Status.PAST)
        return [_verdict(fact, Stance.PAST if ended and has_held else Stance.DENIED, now)]
    if fact.status == Status.DROPPED:
        raise HithertoError("That fact is dropped already. Correct the one in its place, or use `remember`.")
    if ended:
        raise HithertoError("Give either the right value, or say that it has ended. `remember` takes what is new.")
    value = one_line(checked(value, MAX_TEXT if fact.attribute == Attribute.NOTE else MAX_VALUE))
    quote = f"{LABELS[fact.attribute]}: {value}"
    if fact.attribute in DATED_ATTRIBUTES:
        if period := new_days(fact, value, now.date()):
            return [_redated(fact, period, now)]
        return [_verdict(fact, Stance.DENIED, now, becomes=value) | {"quote": quote}]
    stance = _STANCES.get(fact.status, Stance.NOW)
    details = {"precision": fact.from_precision if fact.valid_from else fact.to_precision, "in_its_place": True}
    return [
        _verdict(fact, Stance.DENIED, now),
        _statement(fact.attribute, value, stance, quote, details, fact.valid_from, fact.valid_to),
    ]


def _redated(fact: Fact, period: Period, now: datetime) -> Statement:
    if fact.attribute not in (Attribute.TRIP, Attribute.EVENT):
        raise HithertoError("Of these facts, only a trip or an event takes other dates.")
    first, last = period.first, period.last
    days = f"{first} to {last}" if first < last else str(first)
    return _verdict(fact, Stance.DENIED, now, redates=True, precision=period.precision) | {
        "quote": f"{LABELS[fact.attribute]}: {fact.value}, {days}",
        "starts": first.isoformat(),
        "ends": last.isoformat(),
    }


def answered(question: Question, choice: object, known: Sequence[Fact], now: datetime) -> list[Statement]:
    """An assistant's answer needs approval if it goes beyond choosing among the owner's own words."""
    said = {True: YES, False: NO}[choice] if isinstance(choice, bool) else checked(choice, MAX_VALUE)
    said = {"y": YES, "n": NO}.get(said.lower(), said)
    [first, *rivals] = question.facts
    if rivals:
        chosen = next((fact for fact in question.facts if folded(said) in (folded(fact.value), fact.id)), None)
        statements = list(_among_rivals(question, chosen, said, now))
        is_bold = chosen is None
    elif folded(said) in (YES, NO):
        statements = [_it_is_so(question, known, now) if folded(said) == YES else _verdict(first, Stance.DENIED, now)]
        is_bold = folded(said) == NO and first.attribute == Attribute.HEALTH
    else:
        raise HithertoError("Answer this question with yes or no.")
    for statement in statements if is_bold or any(fact.is_edited for fact in question.facts) else ():
        statement["details"]["needs_approval"] = True
    return statements


def _among_rivals(question: Question, chosen: Fact | None, said: str, now: datetime) -> Iterator[Statement]:
    if not chosen and folded(said) in (YES, NO):
        raise HithertoError(f"Answer this question with {', '.join(question.options)}, or the right value.")
    for fact in question.facts:
        if fact is not chosen:
            # What was said long before its rival came up has ended. It need not have been wrong.
            is_older = chosen is not None and chosen.created_at - fact.created_at > SILENT_CHANGE
            has_ended = is_older and fact.attribute not in values.FIXED
            yield _verdict(fact, Stance.PAST if has_ended else Stance.DENIED, now)
    if chosen:
        yield _verdict(chosen, Stance.NOW, now)
    elif folded(said) != NEITHER:
        yield _statement(question.attribute, one_line(said), Stance.NOW, f"{LABELS[question.attribute]}: {said}")


def _it_is_so(question: Question, known: Sequence[Fact], now: datetime) -> Statement:
    """A plan that came true can be over by now."""
    [fact] = question.facts
    if fact.attribute == Attribute.TRIP:
        return _verdict(fact, Stance.PAST, now) | {"quote": f"It happened. Trip: {fact.value}"}
    began = fact.valid_from or fact.history[-1].on
    successors = [
        other.valid_from
        for other in known
        if (other.attribute, other.status) == (fact.attribute, Status.CURRENT) and other.valid_from
    ]
    if question.kind == QuestionKind.GAP and successors and max(successors) > began:
        return _verdict(fact, Stance.PAST, now) | {"ends": max(successors).isoformat()}
    return _verdict(fact, Stance.NOW, now)


def _verdict(fact: Fact, stance: Stance, now: datetime, **details: object) -> Statement:
    """A fact that still stands takes in all that was said up to now, whenever that is imported."""
    last_said = fact.evidence[-1].at if fact.status == Status.PAST else max(fact.evidence[-1].at, now)
    about = {"first_said": fact.created_at.isoformat(), "last_said": last_said.isoformat()}
    if fact.valid_from and fact.attribute in DATED_ATTRIBUTES - {Attribute.CONTACT}:
        about |= {"first_day": fact.valid_from.isoformat(), "last_day": (fact.valid_to or fact.valid_from).isoformat()}
    lead = {Stance.NOW: "True", Stance.PAST: "No longer true", Stance.DENIED: "Not true"}[stance]
    quote = f"{lead}. {LABELS[fact.attribute]}: {fact.value}"
    return _statement(fact.attribute, fact.value, stance, quote, {"about": about, **details})


def _of_claim(claim: Claim, sentence: str) -> Statement:
    details = {name: value for name, value in claim.details.items() if name in ("aside", "precision", "earlier_life")}
    if claim.stance == Stance.DENIED and claim.attribute != Attribute.TRIP:  # what has ended is said in the past tense
        details["correction"] = True
    dates = {"starts": claim.starts, "ends": claim.ends}
    return _statement(claim.attribute, claim.value, claim.stance, sentence, details | {"change": True}, **dates)


def _is_held(claim: Claim, known: Sequence[Fact]) -> bool:
    standing = (fact for fact in known if fact.attribute == claim.attribute and fact.status != Status.DROPPED)
    return any(values.parts_of(value_key(fact.value)) & values.parts_of(value_key(claim.value)) for fact in standing)


def _statement(
    attribute: Attribute,
    value: str,
    stance: Stance,
    quote: str,
    details: dict[str, Any] | None = None,
    starts: date | None = None,
    ends: date | None = None,
) -> Statement:
    statement = Statement(
        attribute=attribute.value, value=value, stance=stance.value, quote=quote, details=details or {}
    )
    if starts:
        statement["starts"] = starts.isoformat()
    if ends:
        statement["ends"] = ends.isoformat()
    return statement
