"""The words in which claims, facts and stages are named."""

from enum import StrEnum


class Attribute(StrEnum):
    NAME = "name"
    AGE = "age"
    BIRTHDAY = "birthday"
    LIVES_IN = "lives_in"
    FROM = "from"
    WORKS_AT = "works_at"
    WORKS_AS = "works_as"
    STUDIES_AT = "studies_at"
    DIET = "diet"
    PARTNER = "partner"
    FAMILY = "family"
    PET = "pet"
    SPEAKS = "speaks"
    HEALTH = "health"
    LIKES = "likes"
    DISLIKES = "dislikes"
    OWNS = "owns"
    USES = "uses"
    SKILLED_IN = "skilled_in"
    LEARNING = "learning"
    WORKING_ON = "working_on"
    TRIP = "trip"
    INSTRUCTION = "instruction"
    DECIDED = "decided"
    WORKS_WITH = "works_with"
    NOTE = "note"  # what `remember` was given that fits no other
    EVENT = "event"  # from bookings and the calendar only
    ROUTINE = "routine"  # a recurring event
    CONTACT = "contact"  # someone the owner often writes to
    TRAVEL = "travel"  # one booked leg; only a claim, since a layover or the way home is no trip


class Stance(StrEnum):
    """How a claim holds at the time of its record."""

    NOW = "now"
    PAST = "past"
    PLANNED = "planned"
    CONSIDERED = "considered"
    DENIED = "denied"


class Status(StrEnum):
    """How a fact holds, given all claims and the clock."""

    CURRENT = "current"
    PAST = "past"
    PLANNED = "planned"
    CONSIDERED = "considered"
    DROPPED = "dropped"


class Basis(StrEnum):
    """What kind of evidence a claim is."""

    EDIT = "edit"  # by the owner
    ASSISTANT = "assistant"  # an edit by an assistant
    STATEMENT = "statement"
    LLM = "llm"  # a statement that the owner's LLM read
    BOOKING = "booking"
    CALENDAR = "calendar"
    PHOTO = "photo"
    CARD = "card"  # the owner's contact card
    MEMORY = "memory"  # an assistant's note about the owner
    CONFIRMATION = "confirmation"  # names no value itself; it can confirm or cancel one that the owner has named
    CORRESPONDENCE = "correspondence"


class Stage(StrEnum):
    """In the order in which they run: the profile does not wait for the slow stages."""

    INDEX = "index"
    CLAIMS = "claims"
    FACTS = "facts"
    EMBED = "embed"
    ENTITIES = "entities"
    LLM = "llm"


class Style(StrEnum):
    """Of a profile."""

    DENSE = "dense"
    PROSE = "prose"


class QuestionKind(StrEnum):
    CONFLICT = "conflict"
    GAP = "gap"


PLACE_ATTRIBUTES = frozenset({Attribute.LIVES_IN, Attribute.FROM, Attribute.TRIP})
DATED_ATTRIBUTES = frozenset({Attribute.TRIP, Attribute.EVENT, Attribute.ROUTINE, Attribute.CONTACT})
UNSPOKEN_ATTRIBUTES = frozenset(
    {Attribute.NOTE, Attribute.EVENT, Attribute.ROUTINE, Attribute.CONTACT, Attribute.TRAVEL}
)
