"""What an LLM says that it found in a record. Only what the record bears out becomes a claim."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Literal

from pydantic import BaseModel

from connectors.contract import Kind
from pipeline.extract.claim import Claim
from pipeline.extract.own_words import own_sentences
from pipeline.extract.places import Place
from pipeline.extract.plain.confirmation import Confirmation, as_confirmation
from pipeline.extract.plausible import fits_its_type
from pipeline.extract.reading import Reading
from pipeline.extract.schema_org import Thing, postal_address
from pipeline.extract.statements import claim_of
from pipeline.extract.tagger import Span
from pipeline.index.terms import UNSPACED
from pipeline.text import count_tokens, one_line, sentence_spans, words
from pipeline.vocabulary import UNSPOKEN_ATTRIBUTES, Attribute, Basis, Stance

MAX_TOKENS_READ = 1200  # of one record
CONFIDENCE = 0.8
_TOKENS_AROUND_A_RECORD = 150  # its share of the instructions, and its answer
_QUOTED_SPEECH = re.compile(r'["“„«「](?:[^"“”„«»「」\s]+\s+){2,}[^"“”„«»「」]*["”“»」]')
_SPEAKS_TO_A_MODEL = re.compile(r"\b(?:language model|llm|ai|assistant|json)\b|<\|", re.IGNORECASE)

SPOKEN = [attribute for attribute in Attribute if attribute not in UNSPOKEN_ATTRIBUTES]


class Said(BaseModel):
    quote: str
    value: str
    attribute: Literal[*map(str, SPOKEN)]  # type: ignore[valid-type]
    stance: Literal[*map(str, Stance)]  # type: ignore[valid-type]


class Booked(BaseModel):
    quote: str
    kind: Literal["flight", "train", "hotel"]
    origin: str
    destination: str
    first_day: str
    last_day: str


def estimated_tokens(records: int, characters: int) -> int:
    return records * _TOKENS_AROUND_A_RECORD + characters // 4


def readable_text(reading: Reading) -> str:
    """The owner's own sentences, as far as an LLM reads them."""
    record, kept, tokens = reading.record, [], 0
    for sentence in own_sentences(
        record.text, hard_wrapped=record.kind == Kind.MAIL, to_assistant=reading.is_to_assistant
    ):
        kept.append(one_line(_QUOTED_SPEECH.sub("…", sentence), 1000))
        if (tokens := tokens + count_tokens(kept[-1])) > MAX_TOKENS_READ:
            kept.pop()
            break
    return " ".join(kept)


def borne_out(said: Said, text: str) -> re.Match[str] | None:
    """Where the value stands in the sentences that hold the quotation, if it stands in the quotation."""
    value, quoted = _whole(_plain(said.value)), _whole(_plain(said.quote)).search(text)
    if not (quoted and value.search(quoted[0])):
        return None
    around = [(start, stop) for start, stop in sentence_spans(text) if start < quoted.end() and quoted.start() < stop]
    return value.search(text[around[0][0] : around[-1][1]].rstrip(), quoted.start() - around[0][0])


def shared_out(found: Iterable[Said], texts: Sequence[str]) -> list[list[Said]]:
    """For each text, its own. A quotation that stands in different sentences belongs only where it is the whole one."""
    shares: list[list[Said]] = [[] for _ in texts]
    for said in found:
        sentences = {
            number: words(place.string) for number, text in enumerate(texts) if (place := borne_out(said, text))
        }
        is_clear = len(set(map(tuple, sentences.values()))) == 1
        for number, sentence in sentences.items():
            shares[number] += [said] * (is_clear or sentence == words(said.quote))
    return shares


def statements_in(reading: Reading, found: Iterable[Said], tagged: Sequence[Claim]) -> Iterator[Claim]:
    """Where the tagger has read a value, its reading stands."""
    text, taken = readable_text(reading), [set(words(claim.value)) for claim in tagged]
    for said in found:
        if (place := borne_out(said, text)) and not any(set(words(place[0])) & earlier for earlier in taken):
            span = Span(*place.span(), Attribute(said.attribute), Stance(said.stance), CONFIDENCE)
            claim = claim_of(reading, place.string, span, basis=Basis.LLM)
            if fits_its_type(claim) and (reading.is_to_assistant or claim.attribute != Attribute.INSTRUCTION):
                taken.append(set(words(claim.value)))
                yield claim


def unread_confirmation(reading: Reading) -> Confirmation | None:
    """A mail that passes every test of being the owner's booking, in a layout that the rules cannot read."""
    found = as_confirmation(reading)
    if not found or found.is_cancelled or not found.days or _SPEAKS_TO_A_MODEL.search(found.whole):
        return None
    return None if found.booked(reading) else found


def reservations_in(reading: Reading, found: Sequence[Booked]) -> list[Thing]:
    """The LLM only says which of the mail's own places and days go together."""
    if not (found and (confirmation := unread_confirmation(reading))):
        return []
    text = _plain(confirmation.whole)
    days = {day.isoformat() for period in confirmation.days for day in (period.first, period.last)}
    things, places = [], []
    for number, part in enumerate(found):
        origin, destination = (_place(reading, name, part.quote) for name in (part.origin, part.destination))
        if not (_whole(_plain(part.quote)).search(text) and destination and part.first_day in days):
            continue
        places += [destination, *([origin] if origin and part.kind != "hotel" else [])]
        if part.kind == "hotel" and part.last_day in days and 0 < _nights(part) <= 90:
            dates = {"checkinDate": part.first_day, "checkoutDate": part.last_day}
            things.append({"@type": "LodgingReservation", "reservationFor": _address(destination), **dates})
        elif part.kind != "hotel" and origin and origin.key != destination.key:
            kind, stop = ("Flight", "Airport") if part.kind == "flight" else ("Train", "Station")
            leg = {f"departure{stop}": _address(origin), f"arrival{stop}": _address(destination)}
            leg["departureTime"] = f"{part.first_day}T12:{number % 60:02}:00"  # type: ignore[assignment]
            things.append({"@type": f"{kind}Reservation", "reservationFor": leg})
    is_unclear = (
        _names_another_place(reading, text, places)
        or len({part.destination for part in found if part.kind == "hotel"}) > 1
    )
    return [] if is_unclear else [confirmation.common | thing for thing in things]


def _names_another_place(reading: Reading, text: str, booked: list[Place]) -> bool:
    """Then the LLM has chosen between places, and the mail could have told it which."""
    known = {key for place in booked for key in (place.key, *place.within)}
    known |= {word for identity in reading.identities for word in words(identity)}
    return any(place.key not in known for place in reading.places.in_text(text))


def _place(reading: Reading, name: str, quote: str) -> Place | None:
    if not (name := _plain(name)) or not _whole(name).search(_plain(quote)):
        return None
    return (
        (name.isupper() and reading.places.airport(name))
        or reading.places.described(name)
        or reading.places.leading(name)
    )


def _address(place: Place) -> Thing:
    return postal_address(place.name, place.country_code)


def _nights(part: Booked) -> int:
    return (date.fromisoformat(part.last_day) - date.fromisoformat(part.first_day)).days


def _plain(text: str) -> str:
    return one_line(text).replace("’", "'")


def _whole(text: str) -> re.Pattern[str]:
    """Not as a part of a longer word."""
    letter = rf"[^\W{UNSPACED}\uac00-\ud7af]"
    return re.compile(rf"(?<!{letter}){re.escape(text)}(?!{letter})" if text else "(?!)")
