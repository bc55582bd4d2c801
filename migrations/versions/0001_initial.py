"""The first schema."""

from pathlib import Path

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS vector")
    op.create_table(
        "heartbeats",
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("alive_until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("queue"),
        schema="store",
    )
    op.create_table(
        "pending",
        sa.Column("ticket", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("owner", sa.Integer(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("record_id", sa.Uuid(as_uuid=False), nullable=True),
        sa.Column("attribute", sa.Text(), nullable=True),
        sa.Column("urgency", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("ticket"),
        schema="store",
    )
    op.create_index("pending_by_urgency", "pending", ["owner", "stage", "urgency"], unique=False, schema="store")
    op.create_table(
        "postings",
        sa.Column("owner", sa.Integer(), nullable=False),
        sa.Column("term", sa.Text(collation="C"), nullable=False),
        sa.Column("block", sa.Integer(), nullable=False),
        sa.Column("entries", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "term", "block"),
        schema="store",
    )
    op.create_index("postings_by_block", "postings", ["owner", "block"], unique=False, schema="store")
    op.create_table(
        "spending",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("units", sa.Integer(), nullable=False),
        sa.Column("expires", sa.DateTime(timezone=True), nullable=False),
        schema="store",
    )
    op.create_index("spending_by_name", "spending", ["name", "expires"], unique=False, schema="store")
    op.create_table(
        "users",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("identities", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("offered_identities", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("edition", sa.Integer(), server_default="0", nullable=False),
        sa.Column("embedding_model", sa.Text(), nullable=True),
        sa.Column("next_model", sa.Text(), nullable=True),
        sa.Column("generation", sa.Integer(), server_default="0", nullable=False),
        sa.Column("next_chunk", sa.Integer(), server_default="0", nullable=False),
        sa.Column("chunk_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("term_count", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("resolutions", sa.Integer(), server_default="0", nullable=False),
        sa.Column("resolved_for", sa.Date(), nullable=True),
        sa.Column("resolved_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("resolve_seconds", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
        schema="store",
    )
    op.create_table(
        "accounts",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("owner", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("secret", sa.LargeBinary(), nullable=False),
        sa.Column("signed_in_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seconds_per_entry", sa.Float(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("poll_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("work_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("not_before", sa.DateTime(timezone=True), nullable=False),
        sa.Column("turn_at", sa.DateTime(timezone=True), server_default="2000-01-01", nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("needs_person", sa.Boolean(), nullable=False),
        sa.Column("missing", sa.Integer(), server_default="0", nullable=False),
        sa.Column("backfilled", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("last_success", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("owner", "name"),
        schema="store",
    )
    op.create_table(
        "backfills",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("paths", postgresql.ARRAY(sa.LargeBinary()), nullable=False),
        sa.Column("since", sa.DateTime(timezone=True), nullable=True),
        sa.Column("until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("date_order", sa.Text(), nullable=True),
        sa.Column("asked_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("cursor", postgresql.JSONB(astext_type=sa.Text()), server_default="{}", nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("finished", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("seconds", sa.Float(), server_default="0", nullable=False),
        sa.Column("done_bytes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("total_bytes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("stored", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("unchanged", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("skipped", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("rejected", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("reasons", postgresql.JSONB(astext_type=sa.Text()), server_default="{}", nullable=False),
        sa.Column("identified", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "id"),
        schema="store",
    )
    op.create_table(
        "exclusions",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "id"),
        schema="store",
    )
    op.create_table(
        "facts",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("attribute", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("valid_from", sa.Date(), nullable=True),
        sa.Column("valid_to", sa.Date(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("disputed", sa.Boolean(), nullable=False),
        sa.Column("from_precision", sa.Text(), nullable=False),
        sa.Column("to_precision", sa.Text(), nullable=False),
        sa.Column("strength", sa.Float(), nullable=False),
        sa.Column("importance", sa.Float(), nullable=False),
        sa.Column("in_question", sa.Boolean(), nullable=False),
        sa.Column("outdated", sa.Boolean(), nullable=False),
        sa.Column("evidence", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("history", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "id"),
        schema="store",
    )
    op.create_index("facts_by_attribute", "facts", ["owner", "attribute"], unique=False, schema="store")
    op.create_index("facts_by_importance", "facts", ["owner", "importance"], unique=False, schema="store")
    op.create_index("facts_in_question", "facts", ["owner", "in_question"], unique=False, schema="store")
    op.create_table(
        "forgotten_phrases",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("checksum", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "digest"),
        schema="store",
    )
    op.create_table(
        "imports",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "source"),
        schema="store",
    )
    op.create_table(
        "listings",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("record_ids", postgresql.ARRAY(sa.Uuid(as_uuid=False)), nullable=False),
        sa.Column("mailed_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "source", "thread"),
        schema="store",
    )
    op.create_table(
        "llm_answers",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("record_ids", postgresql.ARRAY(sa.Uuid(as_uuid=False)), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "digest"),
        schema="store",
    )
    op.create_index(
        "llm_answers_by_record", "llm_answers", ["record_ids"], unique=False, schema="store", postgresql_using="gin"
    )
    op.create_table(
        "llm_state",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("next_chunk", sa.Integer(), server_default="0", nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("is_fit", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("not_before", sa.DateTime(timezone=True), server_default="2000-01-01", nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("timed_out", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("was_bad_answer", sa.Boolean(), server_default="false", nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner"),
        schema="store",
    )
    op.create_table(
        "llm_usage",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "day"),
        schema="store",
    )
    op.create_table(
        "profiles",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "version"),
        schema="store",
    )
    op.create_table(
        "questions",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("attribute", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("fact_ids", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "id"),
        schema="store",
    )
    op.create_table(
        "records",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("author_name", sa.Text(), nullable=False),
        sa.Column("author_address", sa.Text(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=False),
        sa.Column("handles", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("voice", sa.Text(), nullable=False),
        sa.Column("by_owner", sa.Boolean(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("quoted", sa.Text(), nullable=False),
        sa.Column("signature", sa.Text(), nullable=False),
        sa.Column("participants", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("details", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("origins", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("filings", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("may_claim", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "id"),
        schema="store",
    )
    op.create_index(
        "edits",
        "records",
        ["owner", "position"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("details ? 'edit'"),
    )
    op.create_index(
        "own_records_by_conversation",
        "records",
        ["owner", "conversation", "at", "position"],
        unique=False,
        schema="store",
        postgresql_where="by_owner",
    )
    op.create_index(
        "own_records_by_time", "records", ["owner", "at"], unique=False, schema="store", postgresql_where="by_owner"
    )
    op.create_index(
        "records_by_source",
        "records",
        ["owner", "source", "at"],
        unique=False,
        schema="store",
        postgresql_include=["by_owner"],
    )
    op.create_index("records_by_thread", "records", ["owner", "thread", "at", "position"], unique=False, schema="store")
    op.create_index("records_by_time", "records", ["owner", "at"], unique=False, schema="store")
    op.create_table(
        "rejections",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("root", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("since", sa.DateTime(timezone=True), nullable=True),
        sa.Column("until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("date_order", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "number"),
        schema="store",
    )
    op.create_table(
        "retention",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("days", sa.Integer(), nullable=False),
        sa.Column("applied_on", sa.Date(), nullable=True),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "source"),
        schema="store",
    )
    op.create_table(
        "summaries",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("thread_size", sa.Integer(), nullable=False),
        sa.Column("record_ids", postgresql.ARRAY(sa.Uuid(as_uuid=False)), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "source", "thread"),
        schema="store",
    )
    op.create_index(
        "summaries_by_record", "summaries", ["record_ids"], unique=False, schema="store", postgresql_using="gin"
    )
    op.create_table(
        "tombstones",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("exclusion", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "digest"),
        schema="store",
    )
    op.create_table(
        "trained_models",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("folder", sa.Text(), nullable=False),
        sa.Column("base_model", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("record_ids", postgresql.ARRAY(sa.Uuid(as_uuid=False)), nullable=False),
        sa.Column("report", postgresql.JSONB(astext_type=sa.Text()), server_default="{}", nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "folder"),
        schema="store",
    )
    op.create_table(
        "vectors",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("edition", sa.Integer(), nullable=False),
        sa.Column("serial", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("embedding", HALFVEC(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["store.users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "digest", "edition"),
        schema="store",
    )
    op.create_index("vectors_by_serial", "vectors", ["owner", "edition", "serial"], unique=False, schema="store")
    op.create_table(
        "chunks",
        sa.Column("owner", sa.Integer(), nullable=False),
        sa.Column("record_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("traits", sa.Integer(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Uuid(as_uuid=False), nullable=True),
        sa.ForeignKeyConstraint(
            ["owner", "record_id"], ["store.records.owner", "store.records.id"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("owner", "record_id", "number"),
        schema="store",
    )
    op.create_index("chunks_by_digest", "chunks", ["owner", "digest"], unique=False, schema="store")
    op.create_index("chunks_by_number", "chunks", ["owner", "number"], unique=True, schema="store")
    op.create_table(
        "claims",
        sa.Column("owner", sa.Integer(), nullable=False),
        sa.Column("record_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("attribute", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("stance", sa.Text(), nullable=False),
        sa.Column("quote", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Float(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("within", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("starts", sa.Date(), nullable=True),
        sa.Column("ends", sa.Date(), nullable=True),
        sa.Column("details", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(
            ["owner", "record_id"], ["store.records.owner", "store.records.id"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("owner", "record_id", "number"),
        schema="store",
    )
    op.create_index("claims_by_attribute", "claims", ["owner", "attribute"], unique=False, schema="store")
    op.create_table(
        "entries",
        sa.Column("number", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("account", sa.Integer(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=True),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("wanted", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("urgency", sa.Float(), nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("not_before", sa.DateTime(timezone=True), server_default="2000-01-01", nullable=False),
        sa.Column("absence", sa.Text(), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["account"], ["store.accounts.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("account", "scope", "id"),
        schema="store",
    )
    op.create_index(
        "absent_entries",
        "entries",
        ["account", "absence"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("absence IS NOT NULL"),
    )
    op.create_index(
        "wanted_entries",
        "entries",
        ["account", "urgency"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("wanted"),
    )
    op.create_table(
        "findings",
        sa.Column("owner", sa.Integer(), nullable=False),
        sa.Column("record_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("found", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(
            ["owner", "record_id"], ["store.records.owner", "store.records.id"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("owner", "record_id"),
        schema="store",
    )
    op.create_table(
        "mentions",
        sa.Column("owner", sa.Integer(), nullable=False),
        sa.Column("record_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("within", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(
            ["owner", "record_id"], ["store.records.owner", "store.records.id"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("owner", "record_id", "kind", "key", "address"),
        schema="store",
    )
    op.create_table(
        "scopes",
        sa.Column("account", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("cursor", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True),
        sa.Column("due", sa.Boolean(), server_default="true", nullable=False),
        sa.Column("failed", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("round", sa.Integer(), server_default="0", nullable=False),
        sa.Column("listed", sa.Integer(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["account"], ["store.accounts.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("account", "name"),
        schema="store",
    )
    op.create_table(
        "uses",
        sa.Column("owner", sa.Integer(), nullable=False),
        sa.Column("record_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("last_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_session", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["owner", "record_id"], ["store.records.owner", "store.records.id"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("owner", "record_id"),
        schema="store",
    )
    op.create_index("uses_by_session", "uses", ["owner", "last_session"], unique=False, schema="store")
    op.create_table(
        "holdings",
        sa.Column("entry", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("record_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.ForeignKeyConstraint(["entry"], ["store.entries.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("entry", "record_id"),
        schema="store",
    )
    op.create_index("holdings_by_record", "holdings", ["record_id"], unique=False, schema="store")
    # With statistics on owner, a user who came after the last ANALYZE looks like one row, and gets quadratic plans.
    for table in (
        "records",
        "listings",
        "pending",
        "chunks",
        "postings",
        "vectors",
        "uses",
        "mentions",
        "claims",
        "facts",
    ):
        op.execute(f"ALTER TABLE store.{table} ALTER owner SET STATISTICS 0")
    op.execute((Path(__file__).parents[1] / "views.sql").read_text(encoding="utf-8"))
