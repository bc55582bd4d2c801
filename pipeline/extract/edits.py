"""Claims from an edit. What it says was fixed when it was made, so no later model reads it differently."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import cast

from connectors.contract import Statement, content_hash
from pipeline.extract.claim import Claim, ClaimDetails
from pipeline.extract.reading import Reading
from pipeline.extract.statements import revalued
from pipeline.text import folded, one_line
from pipeline.vocabulary import Attribute, Basis, Stance

EDIT_SOURCES = OWNERS_SOURCE, ASSISTANTS_SOURCE = "edits", "assistant"


def read_edit(reading: Reading) -> Iterator[Claim]:
    for statement in reading.record.details["edit"]["statements"]:
        claim = _claim(reading, statement)
        if claim.basis == Basis.EDIT:
            yield claim
        elif "needs_approval" not in claim.details:
            yield _as_note(claim, claim.quote) if _is_too_much_from_an_assistant(claim) else claim


def _claim(reading: Reading, statement: Statement) -> Claim:
    starts, ends = (
        date.fromisoformat(day) if day else None for day in (statement.get("starts"), statement.get("ends"))
    )
    claim = reading.claim(
        attribute=Attribute(statement["attribute"]),
        value=statement["value"],
        stance=Stance(statement["stance"]),
        quote=statement["quote"],
        basis=Basis.EDIT if reading.record.by_owner else Basis.ASSISTANT,
        confidence=1.0 if reading.record.by_owner else 0.3,
        starts=starts,
        ends=ends,
        details=cast(ClaimDetails, statement.get("details", {})),
    )
    if claim.attribute == Attribute.NOTE:
        return replace(_as_note(claim, statement["value"]), stance=claim.stance, details=claim.details)
    return revalued(reading, claim, claim.value)


def _is_too_much_from_an_assistant(claim: Claim) -> bool:
    """It may have been misled into an instruction, and assistants note down as a plan what was only weighed."""
    is_ahead = claim.stance in (Stance.PLANNED, Stance.CONSIDERED)
    return "about" not in claim.details and (is_ahead or claim.attribute in (Attribute.INSTRUCTION, Attribute.TRIP))


def _as_note(claim: Claim, text: str) -> Claim:
    note = one_line(text)
    key = content_hash(folded(note))
    return replace(
        claim,
        attribute=Attribute.NOTE,
        value=note,
        key=key,
        stance=Stance.NOW,
        within=(),
        starts=None,
        ends=None,
        details={},
    )
