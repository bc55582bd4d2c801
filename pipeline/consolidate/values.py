"""When two values are one thing, and when two things can hold at once."""

import re
from datetime import timedelta

from pipeline.consolidate.occupations import rule_each_other_out
from pipeline.extract.claim import Claim
from pipeline.extract.plausible import age
from pipeline.extract.reading import value_key
from pipeline.text import MONTHS, words
from pipeline.vocabulary import PLACE_ATTRIBUTES, Attribute

FIXED = {Attribute.BIRTHDAY, Attribute.FROM, Attribute.AGE}  # time explains no disagreement
ONE_VALUE = FIXED | {
    Attribute.NAME, Attribute.LIVES_IN, Attribute.PARTNER, Attribute.WORKS_AT, Attribute.WORKS_AS, Attribute.STUDIES_AT,
    Attribute.DIET,
}  # fmt: skip
# Here a shorter value is a shorter name ("Civic", "Honda Civic"); elsewhere it is a wider one ("running").
NAMED = {
    Attribute.NAME, Attribute.WORKS_AT, Attribute.WORKS_AS, Attribute.STUDIES_AT, Attribute.PARTNER, Attribute.FAMILY,
    Attribute.PET, Attribute.OWNS, Attribute.HEALTH, Attribute.WORKING_ON, Attribute.BIRTHDAY, Attribute.WORKS_WITH,
    Attribute.DECIDED,
}  # fmt: skip
_PARTNER_WORDS = set(
    value_key(
        "wife husband spouse partner girlfriend boyfriend fiance fiancee gf bf hubby missus other half ex"
    ).split()
)
_RULES_OUT_MEAT = set(value_key("vegan vegetarian pescatarian pescetarian flexitarian carnivore omnivore meat").split())
_INSTITUTION_WORDS = set(value_key("uni inc ltd plc llc gmbh").split())
_SYNONYMS = {"veggi": "vegetarian", "mom": "mother", "mum": "mother", "dad": "father", "puppi": "dog", "kitten": "cat"}
_YEAR = timedelta(365.25)


def parts_of(key: str) -> frozenset[str]:
    return frozenset(_SYNONYMS.get(part, part) for part in key.split())


def parts(claim: Claim) -> frozenset[str]:
    if claim.attribute == Attribute.BIRTHDAY:
        return frozenset(f"{name}={value}" for name, value in _birthday(claim).items()) or frozenset([claim.key])
    if claim.attribute in PLACE_ATTRIBUTES:
        return frozenset([claim.key])
    found = parts_of(claim.key) or frozenset([claim.key])
    return (found - _PARTNER_WORDS or found) if claim.attribute == Attribute.PARTNER else found


def is_named_in(claim: Claim, text: set[str]) -> bool:
    """All of the value stands in a confirming mail or event, or all but the maker's name."""
    if claim.key in text:
        return True
    own = [word for word in claim.key.split() if word not in _INSTITUTION_WORDS]
    has_model_number = claim.attribute == Attribute.OWNS and len(own) > 2 and any(map(str.isdigit, "".join(own[1:])))
    return bool(own) and set(own[1:] if has_model_number else own) <= text


def abbreviates(short: Claim, long: Claim) -> bool:
    return short.attribute in NAMED and parts(short) < parts(long)


def contains(outer: Claim, inner: Claim) -> bool:
    return outer.key == inner.key or outer.key in inner.within


def overlap(one: Claim, other: Claim) -> bool:
    return contains(one, other) or contains(other, one)


def can_both_hold(one: Claim, other: Claim, *, change_stated: bool) -> bool:
    """For attributes that hold one value as a rule. In doubt they can: being merely related retires nothing."""
    aside = "aside" in one.details or "aside" in other.details
    mine, theirs = parts(one), parts(other)
    match one.attribute:
        case Attribute.LIVES_IN | Attribute.FROM:
            known = "place" in one.details and "place" in other.details
            return overlap(one, other) or not (known or change_stated)
        case Attribute.AGE:
            return _ages_agree(one, other)
        case Attribute.BIRTHDAY:
            first, second = _birthday(one), _birthday(other)
            return all(first[name] == second[name] for name in first.keys() & second.keys())
        case Attribute.NAME:
            return not change_stated and any(
                a[0] == b[0] or a in b or b in a for a in mine for b in theirs
            )  # a short form
        case Attribute.PARTNER:
            mine, theirs = mine - _PARTNER_WORDS, theirs - _PARTNER_WORDS
            return not (mine and theirs) or bool(mine & theirs)
        case Attribute.DIET:
            return not (mine & _RULES_OUT_MEAT and theirs & _RULES_OUT_MEAT) or bool(mine & theirs & _RULES_OUT_MEAT)
        case Attribute.WORKS_AS:
            has_left_school = "student" in mine - theirs and other.at - one.at > 1.5 * _YEAR
            return aside or not (change_stated or has_left_school or rule_each_other_out(mine, theirs))
    return aside or mine <= theirs or theirs <= mine or _are_initials(one, other) or _are_initials(other, one)


def _ages_agree(one: Claim, other: Claim) -> bool:
    first, second = age(one), age(other)
    return first is None or second is None or abs((other.at - one.at) / _YEAR - (second - first)) < 1.001


def _birthday(claim: Claim) -> dict[str, int]:
    """A date in digits alone gives only its year, since day and month could be either way round."""
    found = {}
    if year := re.search(r"\b(?:19|20)\d\d\b", claim.value):
        found["year"] = int(year[0])
    if month := next((word[:3] for word in re.findall("[a-z]+", claim.value.lower()) if word[:3] in MONTHS), None):
        found["month"] = MONTHS.index(month) + 1
        if day := re.search(r"(?<![\d'])\d\d?(?!\d)", claim.value):
            found["day"] = int(day[0])
    return found


def _are_initials(short: Claim, long: Claim) -> bool:
    initials = "".join(word[0] for word in words(long.value) if word not in ("of", "the", "and", "at"))
    return len(initials) > 1 and initials in words(short.value)
