"""Type checks on what the tagger finds: an age is a number, and a pronoun is no value."""

import re

from pipeline.extract.claim import Claim
from pipeline.index.terms import terms
from pipeline.text import REDACTED, words
from pipeline.vocabulary import Attribute, Stance

MAX_WORDS = 12
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_UNITS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen"""
_NUMBER_WORDS = {word: 10 * n for n, word in enumerate(_TENS, 2)} | {
    word: n for n, word in enumerate(_UNITS.split(), 1)
}
_VAGUE = frozenset(
    terms(
        "here home there thing things stuff one ones something anything everything somewhere place"
        " places city town area"
        " country abroad work job company school project health mental ex lot all some new it's"
        " those both other others more"
    )
)
# The commonest small words of other languages that use the Latin alphabet. None is an everyday English word.
_FOREIGN = frozenset(
    """
    ich und nicht ist das der ein eine mit habe bin wohne je suis et le les une des pas est avec dans que el los una por
    para con soy vivo mi y en yo sono che di il non ho eu sou moro em nao uma ik het een niet woon saya dan yang di
    jestem sie nie jag och att jeg og ve bir ben
    """.split()  # noqa: SIM905
)
_ENGLISH = frozenset("i i'm im my we our the and is am are was have of for with at it this that but".split())  # noqa: SIM905

_SURE = 0.93
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my|me|mine|myself|we|our|ours|us|here)\b", re.IGNORECASE)
# Where a journey begins, and a visit that has no time.
_NO_TRIP = r"(?<!back )\bfrom VALUE to (?-i:[A-Z])|\b(?:whenever|every time) (?:i|we)\b.{0,20}VALUE"
_HABIT = r"\bwhen (?:i|we)\b.{0,20}VALUE"  # not where the writer is now
_OTHER_HOME = r"\b(?:holiday|second|summer|vacation|weekend) (?:home|house|flat|apartment|place)\b.{0,12}VALUE"
_RELATIVES_JOB = r"VALUE (?:as|for) an? (?:m[ou]m|mother|dad|father|sister|brother|wife|husband)\b"
_IS_NO_VALUE = re.compile(r"\.(?:org|net|gov)\b|\.\w+\.com\b|^x?[\d ()+-]+$")  # an address or a telephone number
_PASSING_AILMENT = re.compile(
    r"(?:head )?cold|flu|covid(?:-19| positive)?|fever|cough|headache|hangover|sore throat", re.I
)
# The tagger is apt to take any stray name for one of these, so the sentence must also say what the name is.
_NEEDS = {
    Attribute.DIET: r"\beat|diet|food|meal|(?:'m|\bim|\bam|'re|\bare|\bwas|be|been|being|go|gone|going|went|\bas|do"
    r"|doing|on|try\w*|not|meant|turn\w+)\b.{0,25}VALUE|veg|pesc|halal|kosher|keto|gluten|dairy",
    Attribute.NAME: r"(?:\bname|\bcall(?:s|ed)? me|\bi'?m|\bi am|this is|it'?s|\bby|known as|\bnot)\b.{0,16}?VALUE"
    r"|VALUE.{0,20}\b(?:here|name|speaking)\b",
    Attribute.PARTNER: r"wife|husband|partner|friend|fianc|spouse|\b[bg]f|hubby|missus|other half|\bex\b"
    r"|marri|marry|dating"
    r"|seeing|engag|br[eo]a?ke?\w* up|split|divorc|together|wedding|anniversary|separat|widow|propos|dumped",
    Attribute.WORKS_WITH: r"\b(?:my|our) (?:[\w-]+,? ){0,4}VALUE|VALUE.{0,15}\b(?:my|our)\b"
    r"|\bwork\w* (?:\w+ )?(?:with|for|under"
    r"|alongside) (?:\w+ ){0,3}VALUE|\breport\w* to",
    Attribute.DECIDED: r"deci[ds]|(?:went|go|going|gone|stick\w*|stay\w*) (?:with|for)"
    r"|cho[os]|settl|pick|\bopt|switch|standardi"
    r"|agree|lean|drop|ditch|adopt|landed|final|vot(?:ed|ing)|commit|migrat|from now|rul(?:ed|ing) out|revers",
    Attribute.LIVES_IN: r"\bliv|\bmov|based|home|flat|apartment|house|here|reloca|settl|resid|rent|neighbo|town",
}


def fits_its_type(claim: Claim) -> bool:
    """The checks that hold in any language and for any reader."""
    value = words(claim.value)
    if not 0 < len(value) <= MAX_WORDS or REDACTED.strip("[]") in value:
        return False
    if claim.attribute == Attribute.AGE:
        return 4 < (age(claim) or 0) < 110
    if _IS_NO_VALUE.search(claim.value) and claim.attribute != Attribute.BIRTHDAY:
        return False
    if claim.attribute == Attribute.HEALTH and _PASSING_AILMENT.fullmatch(claim.value):
        return False
    is_initials = claim.value.isupper()  # IT, US
    return is_initials or not set(terms(claim.value)) <= _VAGUE


def is_plausible(claim: Claim, sentence: str) -> bool:
    if not fits_its_type(claim):
        return False
    in_sentence = words(sentence)
    if sum(word in _FOREIGN for word in in_sentence) > max(1, sum(word in _ENGLISH for word in in_sentence)):
        return False
    if claim.attribute == Attribute.AGE:
        return not re.match(rf"\W*{_escaped(claim)}[.)]", sentence)  # the number of a list's item
    if claim.attribute == Attribute.FAMILY and re.search(
        rf"\b(?:the|your|his|her|their) {_escaped(claim)}", sentence, re.I
    ):
        return claim.value.lower() in ("kids", "in-laws", "twins", "grandkids")  # people say "the kids" of their own
    if claim.confidence < _SURE and not _FIRST_PERSON.search(sentence):
        return False
    if claim.attribute == Attribute.TRIP and _is_worded(_NO_TRIP, claim, sentence):
        return False
    is_there = (claim.attribute, claim.stance) == (Attribute.TRIP, Stance.NOW)
    misleads = (
        _HABIT
        if is_there
        else {Attribute.WORKS_AS: _RELATIVES_JOB, Attribute.LIVES_IN: _OTHER_HOME}.get(claim.attribute)
    )
    if misleads and _is_worded(misleads, claim, sentence):
        return False
    cue = None if "place" in claim.details and claim.confidence >= _SURE else _NEEDS.get(claim.attribute)
    return not cue or _is_worded(cue, claim, sentence)


def _is_worded(pattern: str, claim: Claim, sentence: str) -> bool:
    return bool(re.search(pattern.replace("VALUE", _escaped(claim)), sentence, re.IGNORECASE))


def _escaped(claim: Claim) -> str:
    return r"\s+".join(map(re.escape, claim.value.split()))


def age(claim: Claim) -> int | None:
    if digits := re.fullmatch(r"\D*(\d{1,3})(?!\d|'?s)\D*", claim.value):
        return int(digits[1])
    return sum(_NUMBER_WORDS.get(word, 0) for word in words(claim.value)) or None
