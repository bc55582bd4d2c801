"""The people whom the owner writes to most."""

from collections import defaultdict
from datetime import timedelta

from sqlalchemy import Connection, func, select

from connectors.contract import Kind
from pipeline.consolidate.draft import Clock, Draft
from pipeline.extract.claim import Claim
from pipeline.store.database import first_rows
from pipeline.store.tables import records
from pipeline.store.users import User
from pipeline.text import folded, one_line
from pipeline.vocabulary import Attribute, Basis, Stance, Status

RECENT_MESSAGES = 1000
MIN_DAYS, MAX_CONTACTS = 4, 5
_MAX_RECIPIENTS = 2
_OUT_OF_TOUCH = timedelta(365)


def correspondence(connection: Connection, user: User) -> list[Claim]:
    """One claim for each recipient of the owner's latest personal messages."""
    to_people = records.c.kind.in_([Kind.MAIL, Kind.MESSAGE]) & (func.jsonb_array_length(records.c.participants) > 0)
    header = (records.c[name] for name in ("id", "external_id", "source", "at", "participants"))
    query = select(*header, func.left(records.c.text, 100).label("opening")).where(
        records.c.owner == user.id, records.c.by_owner, to_people
    )
    identities = user.identities(connection)
    return [
        Claim(
            attribute=Attribute.CONTACT,
            value=one_line(party["name"] or party["address"], 80),
            key=party["address"] or folded(party["name"]),
            stance=Stance.NOW,
            quote=one_line(row.opening),
            at=row.at,
            external_id=row.external_id,
            record_id=row.id,
            source=row.source,
            basis=Basis.CORRESPONDENCE,
        )
        for row in first_rows(connection, query.order_by(records.c.at.desc(), records.c.id).limit(RECENT_MESSAGES))
        for party in (row.participants if len(row.participants) <= _MAX_RECIPIENTS else ())
        if party["address"] not in identities and folded(party["name"]) not in identities
    ]


def resolve_contacts(claims: list[Claim], clock: Clock) -> list[Draft]:
    by_address = defaultdict(list)
    for claim in claims:
        if clock.today - clock.day(claim) <= _OUT_OF_TOUCH:
            by_address[claim.key].append(claim)
    by_name: defaultdict[object, list[tuple[str, Claim]]] = defaultdict(list)
    for messages in by_address.values():
        name = max(messages, key=lambda claim: "@" not in claim.value).value
        by_name[name if " " in name else (name, messages[0].key)] += [(name, claim) for claim in messages]
    drafts = []
    for named in by_name.values():
        messages = sorted((claim for _, claim in named), key=lambda claim: (claim.at, claim.record_id))
        if (days := len({clock.day(claim) for claim in messages})) >= MIN_DAYS:
            draft = Draft(Attribute.CONTACT, messages[0], named[0][0], messages)
            draft.become(Status.CURRENT, clock.day(messages[0]), f"written to on {days} days")
            drafts.append((-days, draft.value, draft))
    return [draft for *_, draft in sorted(drafts, key=lambda ranked: ranked[:2])[:MAX_CONTACTS]]
