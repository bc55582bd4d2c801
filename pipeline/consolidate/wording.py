"""How facts are put into words."""

from datetime import date

from pipeline.consolidate.fact import Evidence, Fact
from pipeline.text import one_line
from pipeline.vocabulary import Attribute, Status

# For each attribute: its label, its label once past, and a sentence for now, the past and the future.
_WORDS = {
    Attribute.NAME: ("Name", "Former name", "is called", "was called", "be called"),
    Attribute.AGE: ("Age", "Age", "is", "was", "turn"),
    Attribute.BIRTHDAY: ("Birthday", "Birthday", "gives as date of birth", "gave as date of birth", "celebrate"),
    Attribute.LIVES_IN: ("Lives in", "Lived in", "lives in", "lived in", "move to"),
    Attribute.FROM: ("Comes from", "Comes from", "comes from", "comes from", "come from"),
    Attribute.WORKS_AT: ("Works at", "Worked at", "works at", "worked at", "work at"),
    Attribute.WORKS_AS: ("Works as", "Worked as", "works as", "worked as", "work as"),
    Attribute.STUDIES_AT: ("Studies at", "Studied at", "studies at", "studied at", "study at"),
    Attribute.DIET: ("Diet", "Former diet", "eats", "used to eat", "eat"),
    Attribute.PARTNER: ("Partner", "Former partner", "has a partner:", "had a partner:", "have a partner:"),
    Attribute.FAMILY: ("Family", "Family", "has family:", "had family:", "have family:"),
    Attribute.PET: ("Pet", "Former pet", "has a pet:", "had a pet:", "get a pet:"),
    Attribute.SPEAKS: ("Speaks", "Spoke", "speaks", "spoke", "speak"),
    Attribute.HEALTH: ("Condition or allergy", "Former condition", "has a condition or allergy:", "had", "deal with"),
    Attribute.LIKES: ("Likes", "Liked", "likes", "used to like", "take up"),
    Attribute.DISLIKES: ("Dislikes", "Disliked", "dislikes", "used to dislike", "avoid"),
    Attribute.OWNS: ("Owns", "Owned", "owns", "owned", "get"),
    Attribute.USES: ("Uses", "Used", "uses", "used", "use"),
    Attribute.SKILLED_IN: ("Skilled in", "Was skilled in", "knows", "knew", "master"),
    Attribute.LEARNING: ("Learning", "Studied", "is learning", "studied", "learn"),
    Attribute.WORKING_ON: ("Working on", "Worked on", "is working on", "worked on", "work on"),
    Attribute.TRIP: ("Trip", "Trip", "is on a trip to", "travelled to", "travel to"),
    Attribute.INSTRUCTION: ("Wants", "Wanted", "has asked for", "had asked for", "ask for"),
    Attribute.DECIDED: ("Decided on", "Had decided on", "has decided on", "had decided on", "choose"),
    Attribute.WORKS_WITH: ("Works with", "Worked with", "works with", "worked with", "work with"),
    Attribute.NOTE: ("Note", "Former note", "is the subject of this note:", "was the subject of this note:", "note"),
    Attribute.EVENT: ("Event", "Event", "is at", "was at", "be at"),
    Attribute.ROUTINE: ("Routine", "Former routine", "has in the calendar", "had in the calendar", "start"),
    Attribute.CONTACT: ("Often writes to", "Often wrote to", "often writes to", "often wrote to", "write to"),
}
LABELS = {attribute: words[0] for attribute, words in _WORDS.items()}
_DIGITS = {"day": 10, "month": 7, "year": 4}


def label(fact: Fact) -> str:
    now, past, _, _, ahead = _WORDS[fact.attribute]
    if fact.status in (Status.PLANNED, Status.CONSIDERED) and fact.attribute not in (Attribute.TRIP, Attribute.EVENT):
        return ahead.rstrip(":").capitalize()
    return past if fact.status == Status.PAST else now


def predicate(fact: Fact) -> str:
    *_, now, past, ahead = _WORDS[fact.attribute]
    return {Status.CURRENT: now, Status.PAST: past, Status.PLANNED: f"plans to {ahead}"}.get(
        fact.status, f"might {ahead}"
    )


def cited(evidence: Evidence) -> str:
    return f'{evidence.source} {evidence.at:%Y-%m-%d}: "{one_line(evidence.quote, 100)}"'


def outdated_note(fact: Fact) -> str:
    change = fact.history[-1]
    return f"{LABELS[fact.attribute].lower()} {fact.value}: {change.reason}, {change.on}"


def period(fact: Fact) -> str:
    """No more exact than it was stated."""
    first, last = _shown(fact.valid_from, fact.from_precision), _shown(fact.valid_to, fact.to_precision)
    if first and last:
        return first if first == last else f"{first} to {last}"
    if first:
        return f"{'since' if fact.status == Status.CURRENT else 'from'} {first}"
    return f"until {last}" if last else ""


def _shown(day: date | None, precision: str) -> str:
    return day.isoformat()[: _DIGITS[precision]] if day else ""
