"""The tables. They are private; people read the views in `migrations/views.sql`."""

from typing import Any

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Float,
    ForeignKey,
    ForeignKeyConstraint,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

SCHEMA = "store"
metadata = MetaData(schema=SCHEMA)

_Id = Uuid(as_uuid=False)
_Instant = DateTime(timezone=True)


def _required(name: str, kind: Any, default: str | None = None) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=default)


def _owned() -> Column[int]:
    return Column("owner", Integer, ForeignKey("users.id", ondelete="CASCADE"), primary_key=True, autoincrement=False)


def _derived_from_record() -> tuple[Column[int], Column[str], ForeignKeyConstraint]:
    return (
        Column("owner", Integer, primary_key=True),
        Column("record_id", _Id, primary_key=True),
        ForeignKeyConstraint(["owner", "record_id"], ["records.owner", "records.id"], ondelete="CASCADE"),
    )


users = Table(
    "users",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    _required("identities", ARRAY(Text), "{}"),
    _required("offered_identities", ARRAY(Text), "{}"),  # by exports
    _required("edition", Integer, "0"),  # of the vectors that are searched
    Column("embedding_model", Text),  # that made them
    Column("next_model", Text),  # that is making the next edition
    _required("generation", Integer, "0"),  # rises when readers must drop all that they keep of the index
    _required("next_chunk", Integer, "0"),
    _required("chunk_count", Integer, "0"),
    _required("term_count", BigInteger, "0"),
    _required("resolutions", Integer, "0"),  # tells readers whether their copy of the facts is current
    Column("resolved_for", Date),  # the day for which the stored facts hold
    Column("resolved_at", _Instant),
    Column("resolve_seconds", Float),
)

records = Table(
    "records",
    metadata,
    _owned(),
    Column("id", _Id, primary_key=True),
    _required("source", Text),
    _required("external_id", Text),
    _required("kind", Text),
    _required("thread", Text),
    _required("conversation", Text),  # the thread; for mail, subject and recipient, as replies can lack ids
    _required("at", _Instant),
    _required("position", Integer),
    _required("author_name", Text),
    _required("author_address", Text),
    _required("speaker", Text),  # the author's address or name, folded
    _required("handles", ARRAY(Text)),  # any of which, among the identities, makes an unknown voice the owner's
    _required("voice", Text),
    _required("by_owner", Boolean),
    _required("title", Text),
    _required("text", Text),
    _required("quoted", Text),
    _required("signature", Text),
    _required("participants", JSONB),
    _required("details", JSONB),
    _required("version", Text),
    _required("fingerprint", Text),
    _required("origins", ARRAY(Text)),
    _required("filings", ARRAY(Text), "{}"),  # the ids that exclusions of its labels and folders would have
    _required("may_claim", Boolean),  # even if it is not the owner's
    Index("records_by_thread", "owner", "thread", "at", "position"),
    Index("own_records_by_conversation", "owner", "conversation", "at", "position", postgresql_where="by_owner"),
    Index("records_by_time", "owner", "at"),
    Index("records_by_source", "owner", "source", "at", postgresql_include=["by_owner"]),
    Index("own_records_by_time", "owner", "at", postgresql_where="by_owner"),
    Index("edits", "owner", "position", postgresql_where=text("details ? 'edit'")),
)

listings = Table(
    "listings",
    metadata,
    _owned(),
    Column("source", Text, primary_key=True),
    Column("thread", Text, primary_key=True),
    _required("version", Text),
    _required("record_ids", ARRAY(_Id)),
    _required("mailed_by", Text),
)

imports = Table(
    "imports",
    metadata,
    _owned(),
    Column("source", Text, primary_key=True),
    _required("at", _Instant),
)

# What must not be stored again: the ids of records, and digests that stand for a series or a turn.
tombstones = Table(
    "tombstones",
    metadata,
    _owned(),
    Column("digest", _Id, primary_key=True),
    Column("exclusion", Text),  # that keeps it out; none if it was forgotten
)

forgotten_phrases = Table(
    "forgotten_phrases",
    metadata,
    _owned(),
    Column("digest", Text, primary_key=True),
    _required("salt", Text),
    _required("length", Integer),
    _required("checksum", Integer),
    _required("at", _Instant),
)

exclusions = Table(
    "exclusions",
    metadata,
    _owned(),
    Column("id", Text, primary_key=True),  # a digest of the kind and the value, by which records are matched
    _required("kind", Text),
    _required("value", Text),  # only for showing, so that it can be forgotten
)

retention = Table(
    "retention",
    metadata,
    _owned(),
    Column("source", Text, primary_key=True),
    _required("days", Integer),
    Column("applied_on", Date),
)

rejections = Table(
    "rejections",
    metadata,
    _owned(),
    Column("number", BigInteger, Identity(), primary_key=True),
    _required("file", Text),
    _required("root", Text),  # what was imported: the file itself, or a folder above it
    _required("place", Text),
    _required("reason", Text),
    _required("at", _Instant),
    Column("since", _Instant),
    Column("until", _Instant),
    Column("date_order", Text),
)

backfills = Table(
    "backfills",
    metadata,
    _owned(),
    Column("id", Integer, Identity(), primary_key=True),
    _required("paths", ARRAY(LargeBinary)),  # as the file system has them, which need not be text
    Column("since", _Instant),
    Column("until", _Instant),
    Column("date_order", Text),
    _required("asked_at", _Instant),
    _required("cursor", JSONB, "{}"),
    _required("attempts", Integer, "0"),  # since it last made progress
    _required("finished", Boolean, "false"),
    Column("error", Text),
    _required("seconds", Float, "0"),
    *(_required(name, BigInteger, "0") for name in ("done_bytes", "total_bytes")),
    *(_required(name, BigInteger, "0") for name in ("stored", "unchanged", "skipped", "rejected")),
    _required("reasons", JSONB, "{}"),
    _required("identified", ARRAY(Text), "{}"),
)

accounts = Table(
    "accounts",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("owner", Integer, ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
    _required("name", Text),  # also the origin of its records
    _required("kind", Text),
    _required("secret", LargeBinary),  # its settings, encrypted
    _required("signed_in_at", _Instant),
    _required("seconds_per_entry", Float),
    _required("paused", Boolean),
    _required("poll_at", _Instant),
    Column("work_at", _Instant),  # when there is more to list or fetch, if there is
    _required("not_before", _Instant),
    _required("turn_at", _Instant, "2000-01-01"),
    _required("failures", Integer),  # in a row
    Column("error", Text),
    _required("needs_person", Boolean),
    _required("missing", Integer, "0"),  # records that a relisting would remove, if a person must decide
    _required("backfilled", Boolean, "false"),  # everything has been fetched once
    Column("last_success", _Instant),
    UniqueConstraint("owner", "name"),
)

scopes = Table(
    "scopes",
    metadata,
    Column("account", Integer, ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("name", Text, primary_key=True),
    _required("rank", Integer),
    Column("cursor", JSONB(none_as_null=True)),
    _required("due", Boolean, "true"),
    _required("failed", Boolean, "false"),  # the last time; then it goes after the others
    _required("round", Integer, "0"),  # how many full listings have begun
    _required("listed", Integer, "0"),  # above 0 while one is under way
)

entries = Table(
    "entries",
    metadata,
    Column("number", BigInteger, Identity(), primary_key=True),
    Column("account", Integer, ForeignKey("accounts.id", ondelete="CASCADE"), nullable=False),
    _required("scope", Text),
    _required("id", Text),
    Column("stamp", Text),
    _required("round", Integer),  # in which it was last named
    _required("wanted", Boolean, "true"),
    _required("urgency", Float),
    _required("attempts", Integer, "0"),
    _required("not_before", _Instant, "2000-01-01"),
    Column("absence", Text),
    Column("problem", Text),
    UniqueConstraint("account", "scope", "id"),
    Index("wanted_entries", "account", "urgency", postgresql_where=text("wanted")),
    Index("absent_entries", "account", "absence", postgresql_where=text("absence IS NOT NULL")),
)

holdings = Table(
    "holdings",
    metadata,
    Column(
        "entry", BigInteger, ForeignKey("entries.number", ondelete="CASCADE"), primary_key=True, autoincrement=False
    ),
    Column("record_id", _Id, primary_key=True),
    Index("holdings_by_record", "record_id"),
)

spending = Table(
    "spending",
    metadata,
    _required("name", Text),
    _required("units", Integer),
    _required("expires", _Instant),
    Index("spending_by_name", "name", "expires"),
)

heartbeats = Table(
    "heartbeats",
    metadata,
    Column("queue", Text, primary_key=True),
    _required("alive_until", _Instant),
)

pending = Table(
    "pending",
    metadata,
    Column("ticket", BigInteger, Identity(), primary_key=True),
    _required("owner", Integer),
    _required("stage", Text),
    Column("record_id", _Id),
    Column("attribute", Text),  # in place of a record, for the facts stage
    _required("urgency", BigInteger, "0"),
    _required("attempts", Integer, "0"),
    Index("pending_by_urgency", "owner", "stage", "urgency"),
)

chunks = Table(
    "chunks",
    metadata,
    *_derived_from_record(),
    Column("number", Integer, primary_key=True),
    _required("part", Text),
    _required("start", Integer),
    _required("stop", Integer),
    _required("traits", Integer),
    _required("length", Integer),  # in terms
    Column("digest", _Id),  # of the text that is embedded; none where only keywords find the chunk
    Index("chunks_by_number", "owner", "number", unique=True),
    Index("chunks_by_digest", "owner", "digest"),
)

postings = Table(
    "postings",
    metadata,
    Column("owner", Integer, primary_key=True),
    Column("term", Text(collation="C"), primary_key=True),
    Column("block", Integer, primary_key=True),
    _required("entries", LargeBinary),
    Index("postings_by_block", "owner", "block"),
)

vectors = Table(
    "vectors",
    metadata,
    _owned(),
    Column("digest", _Id, primary_key=True),
    Column("edition", Integer, primary_key=True),
    Column("serial", BigInteger, Identity(), nullable=False),
    _required("embedding", HALFVEC()),
    Index("vectors_by_serial", "owner", "edition", "serial"),
)

uses = Table(
    "uses",
    metadata,
    *_derived_from_record(),
    _required("count", Integer),
    _required("last_at", _Instant),
    _required("last_session", Text),
    Index("uses_by_session", "owner", "last_session"),
)

mentions = Table(
    "mentions",
    metadata,
    *_derived_from_record(),
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("address", Text, primary_key=True),
    _required("name", Text),
    _required("within", ARRAY(Text)),
)

claims = Table(
    "claims",
    metadata,
    *_derived_from_record(),
    Column("number", Integer, primary_key=True),
    _required("attribute", Text),
    _required("value", Text),
    _required("stance", Text),
    _required("quote", Text),
    _required("at", _Instant),
    _required("basis", Text),
    _required("confidence", Float),
    _required("key", Text),
    _required("within", ARRAY(Text)),
    Column("starts", Date),
    Column("ends", Date),
    _required("details", JSONB),
    Index("claims_by_attribute", "owner", "attribute"),
)

facts = Table(
    "facts",
    metadata,
    _owned(),
    Column("id", Text, primary_key=True),
    _required("attribute", Text),
    _required("value", Text),
    _required("status", Text),
    Column("valid_from", Date),
    Column("valid_to", Date),
    _required("created_at", _Instant),
    _required("updated_at", _Instant),
    _required("disputed", Boolean),
    _required("from_precision", Text),
    _required("to_precision", Text),
    _required("strength", Float),
    _required("importance", Float),  # for the profile; 0 keeps a fact out of it
    _required("in_question", Boolean),
    _required("outdated", Boolean),
    _required("evidence", JSONB),
    _required("history", JSONB),
    Index("facts_by_attribute", "owner", "attribute"),
    Index("facts_by_importance", "owner", "importance"),
    Index("facts_in_question", "owner", "in_question"),
)

questions = Table(
    "questions",
    metadata,
    _owned(),
    Column("id", Text, primary_key=True),
    _required("rank", Integer),
    _required("kind", Text),
    _required("attribute", Text),
    _required("text", Text),
    _required("fact_ids", ARRAY(Text)),
)

profiles = Table(
    "profiles",
    metadata,
    _owned(),
    Column("version", Integer, primary_key=True),
    _required("at", _Instant),
    _required("text", Text),
)

llm_state = Table(
    "llm_state",
    metadata,
    _owned(),
    _required("next_chunk", Integer, "0"),  # the records before it have been queued
    Column("model", Text),  # that was last examined
    _required("is_fit", Boolean, "false"),
    _required("failures", Integer, "0"),  # in a row
    _required("not_before", _Instant, "2000-01-01"),
    Column("error", Text),
    _required("timed_out", Boolean, "false"),
    _required("was_bad_answer", Boolean, "false"),
)

findings = Table(
    "findings",
    metadata,
    *_derived_from_record(),
    _required("model", Text),  # empty while it waits to be read again
    _required("found", JSONB),
)

summaries = Table(
    "summaries",
    metadata,
    _owned(),
    Column("source", Text, primary_key=True),
    Column("thread", Text, primary_key=True),
    _required("text", Text),
    _required("thread_size", Integer),
    _required("record_ids", ARRAY(_Id)),  # that it was written from
    Index("summaries_by_record", "record_ids", postgresql_using="gin"),
)

llm_usage = Table(
    "llm_usage",
    metadata,
    _owned(),
    Column("day", Date, primary_key=True),
    _required("tokens", BigInteger),
)

llm_answers = Table(
    "llm_answers",
    metadata,
    _owned(),
    Column("digest", _Id, primary_key=True),  # of the model and the request
    _required("answer", Text),
    _required("record_ids", ARRAY(_Id)),  # that the request quoted
    Index("llm_answers_by_record", "record_ids", postgresql_using="gin"),
)

trained_models = Table(
    "trained_models",
    metadata,
    _owned(),
    Column("folder", Text, primary_key=True),
    _required("base_model", Text),
    _required("at", _Instant),
    _required("record_ids", ARRAY(_Id)),  # behind its examples
    _required("report", JSONB, "{}"),  # empty until it is finished
)
