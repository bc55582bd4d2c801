"""The library's front door. Each call imports what it needs, so that reading the facts starts quickly."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from connectors.contract import DateOrder
from pipeline import text
from pipeline.consolidate.current import current_facts
from pipeline.consolidate.fact import Change, Fact, Question
from pipeline.consolidate.profile import Profile
from pipeline.consolidate.stored import ProfileVersion, profile_versions
from pipeline.errors import HithertoError
from pipeline.settings import load_settings
from pipeline.store import tables
from pipeline.store.scope import Scope
from pipeline.store.users import DEFAULT_USER, User, open_user
from pipeline.vocabulary import Basis, Stage, Style

if TYPE_CHECKING:
    from connectors.live.contract import Dialogue
    from pipeline import stages
    from pipeline.assistant import AssistantMemory
    from pipeline.edits.log import Edit
    from pipeline.extract.claim import Claim
    from pipeline.forget.forgetting import Forgotten
    from pipeline.ingest import files
    from pipeline.ingest.backfills import Backfill
    from pipeline.ingest.exclusions import Exclusion
    from pipeline.ingest.files import AnyPath
    from pipeline.ingest.importer import Report
    from pipeline.ingest.rejections import Rejection
    from pipeline.portable.backup import Backup
    from pipeline.query import answering
    from pipeline.query.answering import Answer
    from pipeline.query.context import Context
    from pipeline.query.entities import Entity
    from pipeline.query.filters import Limits
    from pipeline.query.hits import Hit
    from pipeline.query.overview import Overview
    from pipeline.query.records import Record
    from pipeline.query.topics import Thread
    from pipeline.sync.sources import Source


class Memory:
    """One user's memory. Writes commit on return, so `with` is optional. Threads may share one.

    `now` pins the clock, for tests and replays.
    """

    def __init__(self, user_id: str | None = None, *, now: datetime | None = None) -> None:
        if now is not None and now.tzinfo is None:
            raise HithertoError("`now` needs a time zone.")
        self._open = partial(open_user, load_settings(), DEFAULT_USER if user_id is None else str(user_id), now)
        self.user = self._open()

    @cached_property
    def user(self) -> User:
        """After the whole user has been forgotten, the next call begins afresh."""
        return self._open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Connections belong to a pool that the whole process shares."""

    def identify(self, *names: str, replace: bool = False) -> list[str]:
        """Add to the owner's names, addresses and handles, or replace them. Returns them all."""
        from pipeline.ingest import owner

        if not all(isinstance(name, str) for name in names):
            raise HithertoError('Give each name as an argument of its own: identify("Ada Byron", "ada@example.org").')
        return owner.identify(self.user, names, replace=replace)

    def ingest(
        self,
        path: AnyPath,
        *more: AnyPath,
        since: date | None = None,
        until: date | None = None,
        date_order: DateOrder | None = None,
        dry_run: bool = False,
        on_progress: files.OnProgress | None = None,
    ) -> Report:
        """Import files, folders and archives. They are searchable by keyword on return. Progress is in bytes."""
        from pipeline.ingest import files

        request = files.Request.of(self.user, (path, *more), since, until, date_order)
        return files.FileImport(self.user, request).run(on_progress, dry_run=dry_run)

    def backfill(
        self,
        path: AnyPath,
        *more: AnyPath,
        since: date | None = None,
        until: date | None = None,
        date_order: DateOrder | None = None,
    ) -> Backfill:
        """Leave an import to the workers, or to `consolidate`. Asking for an unfinished one again resumes it."""
        from pipeline.ingest import backfills, files

        return backfills.queue(self.user, files.Request.of(self.user, (path, *more), since, until, date_order))

    def backfills(self) -> list[Backfill]:
        from pipeline.ingest import backfills

        return backfills.listed(self.user)

    def rebuild(self, stage: Stage | str) -> None:
        """Have the workers, or `consolidate`, make a stage's results again. Search goes on answering meanwhile."""
        from pipeline import stages

        if stage not in list(Stage):
            raise HithertoError(f"The stages are {', '.join(Stage)}.")
        stages.rebuild(self.user, Stage(stage))

    def rejected(self) -> list[Rejection]:
        """What imports could not read. Importing a file again replaces its entries."""
        from pipeline.ingest import rejections
        from pipeline.sync import sources

        return rejections.listed(self.user) + sources.rejected(self.user)

    def retry_rejected(self, *, date_order: DateOrder | None = None) -> Report:
        """Files are imported again now, and what came from live accounts with their next sync."""
        from pipeline.ingest import files
        from pipeline.sync import sources

        sources.want_again(self.user)
        return files.retry_rejected(self.user, date_order)

    def connect(self, kind: str, dialogue: Dialogue | None = None, **answers: object) -> Source:
        """Sign in to a live account with these answers, or through a dialogue. It ends with a test read."""
        from pipeline.sync import sources

        return sources.connect(self.user, kind, dialogue or sources.Answers(answers))

    def sources(self) -> list[Source]:
        from pipeline.sync import sources

        return sources.listed(self.user)

    def sync(self, wait: float = 120, *, on_turn: Callable[[], None] | None = None) -> list[Source]:
        """Sync every live account here, as workers do. It waits for services `wait` seconds in all."""
        from pipeline.sync.schedule import sync_now

        sync_now(self.user, wait, on_turn)
        return self.sources()

    def pause_source(self, name: str, *, paused: bool = True) -> None:
        from pipeline.sync import sources

        sources.pause(self.user, name, paused=paused)

    def remove_source(self, name: str, *, delete_records: bool = False) -> None:
        """Its sign-in is deleted. With `delete_records`, so are the records that came from nowhere else."""
        from pipeline.sync import sources

        sources.remove(self.user, name, delete_records=delete_records)

    def settle_missing(self, name: str, *, delete_records: bool) -> None:
        """Decide on the many records that an account no longer lists."""
        from pipeline.sync import sources

        sources.settle_missing(self.user, name, delete_records=delete_records)

    def add(self, messages: Iterable[Mapping[str, Any]], session_id: str | None = None) -> Report:
        """Store OpenAI-style messages. Each may also have `name`, `at` and `id`."""
        from pipeline.ingest.importer import import_items
        from pipeline.ingest.turns import DEFAULT_SESSION, read_turns

        if isinstance(messages, str | Mapping):
            raise HithertoError('`add` takes a list of messages, such as [{"role": "user", "content": "Hello"}].')
        session = DEFAULT_SESSION if session_id is None else str(session_id)
        return import_items(self.user, read_turns(self.user, messages, session))

    def consolidate(self, on_progress: stages.OnProgress | None = None) -> None:
        """Run every pending backfill and stage here. Workers do the same on a schedule."""
        from pipeline import stages

        stages.run_all(self.user, on_progress)

    def search(self, query: str, top_k: int = 10, *, explain: bool = False, **limits: Unpack[Limits]) -> list[Hit]:
        """The best records first. With `explain`, each hit's `reasons` has the parts of its score."""
        from pipeline.query.filters import Filters
        from pipeline.query.search import Search, search

        return search(self.user, Search(query, top_k, Filters.of(self.user, **limits), explain)).hits

    def context(
        self,
        query: str,
        session_id: str | None = None,
        max_tokens: int = 2000,
        *,
        count_tokens: Callable[[str], int] = text.count_tokens,
        llm_seconds: float = 0,
        **limits: Unpack[Limits],
    ) -> Context:
        """The limits apply to the retrieved history. Give `count_tokens` to use your model's own tokenizer.

        With `llm_seconds`, the owner's LLM has that long to reword the query and follow up on what is found.
        """
        from pipeline.query.context import build_context
        from pipeline.query.filters import Filters
        from pipeline.query.search import Search

        wanted = Search(query, filters=Filters.of(self.user, **limits))
        return build_context(
            self.user, wanted, None if session_id is None else str(session_id), max_tokens, count_tokens, llm_seconds
        )

    def ask(self, question: str, *, llm_seconds: float = 0, reply: answering.Reply | None = None) -> Answer:
        """From the owner's LLM, or from `reply`, a function from messages to text. With neither, only the context."""
        from pipeline.query import answering

        context = self.context(question, max_tokens=answering.CONTEXT_TOKENS, llm_seconds=llm_seconds)
        return answering.answer(self.user, question, context, reply)

    def records(self) -> Iterator[Record]:
        from pipeline.query.records import all_records

        return all_records(self.user)

    def record(self, record_id: str) -> Record:
        from pipeline.query.records import one_record

        return one_record(self.user, record_id)

    def claims(self) -> list[Claim]:
        from pipeline.extract.claims import stored_claims

        with self.user.engine.connect() as connection:
            return stored_claims(connection, self.user, tables.claims.c.basis != Basis.CONFIRMATION)

    def facts(self, as_of: date | None = None) -> list[Fact]:
        """Facts in every status. With `as_of`, what was true on that day, given all the evidence there is now."""
        facts = current_facts(self.user).all()
        if as_of is None:
            return facts
        day = self.user.day_of(self.user.instant(as_of))
        return [then for fact in facts if (then := fact.as_of(day))]

    def history(self, fact_id: str) -> list[Change]:
        return current_facts(self.user).with_id(fact_id).history

    def questions(self) -> list[Question]:
        return current_facts(self.user).questions()

    def profile(self, max_tokens: int | None = None, style: Style | str = Style.DENSE) -> Profile:
        """The default budget is the setting `profile_tokens`."""
        if style not in list(Style):
            raise HithertoError(f"The styles are {' and '.join(Style)}.")
        return current_facts(self.user).profile(max_tokens, Style(style))

    def profile_versions(self, count: int | None = None) -> list[ProfileVersion]:
        """Newest first. One is stored whenever the profile changes."""
        with self.user.engine.connect() as connection:
            return profile_versions(connection, self.user, count)

    def entities(self, name: str | None = None) -> list[Entity]:
        """The most mentioned first. With `name`, those that have it as a name, an alias or a part of one."""
        from pipeline.query import entities

        return entities.find(self.user, name)

    def threads(self, count: int = 20, about: Entity | None = None) -> list[Thread]:
        """The latest conversations, each with its topics."""
        from pipeline.query import topics

        return topics.latest_threads(self.user, count, about)

    def status(self) -> Overview:
        from pipeline.query import overview

        return overview.overview(self.user)

    def remember(self, text: str) -> Edit:
        """What fits no attribute is kept as a note in the profile."""
        from pipeline.edits.log import Editor

        return Editor(self.user).remember(text)

    def correct(self, fact_id: str, value: str | None = None, *, ended: bool = False) -> Edit:
        """With no value, the fact was never true, or with `ended` it no longer is."""
        from pipeline.edits.log import Editor

        return Editor(self.user).correct(fact_id, value, ended=ended)

    def answer(self, question_id: str, choice: str | bool) -> Edit:
        """One of the question's `options` or, where none of several values is right, the right one."""
        from pipeline.edits.log import Editor

        return Editor(self.user).answer(question_id, choice)

    def edits(self) -> list[Edit]:
        """Newest first, with those of assistants."""
        from pipeline.edits import log

        return log.listed(self.user)

    def undo(self, edit_id: str) -> None:
        from pipeline.edits import log

        log.undo(self.user, edit_id)

    def approve(self, edit_id: str) -> Edit:
        """Make an assistant's edit the owner's own."""
        from pipeline.edits.log import Editor

        return Editor(self.user).approve(edit_id)

    def for_assistant(
        self, name: str = "assistant", *, sources: Iterable[str] | None = None, without_health: bool = False
    ) -> AssistantMemory:
        """With `sources`, facts and profile too are made from those alone."""
        from pipeline.assistant import AssistantMemory
        from pipeline.ingest.source_names import known_source

        names = [sources] if isinstance(sources, str) else sources
        chosen = None if names is None else frozenset(known_source(self.user, one) for one in names)
        return AssistantMemory(replace(self.user, scope=Scope(chosen, without_health)), name)

    def forget(
        self,
        matching: str | None = None,
        *,
        record_id: str | None = None,
        fact_id: str | None = None,
        source: str | None = None,
        everything: bool = False,
        dry_run: bool = False,
    ) -> Forgotten:
        """Remove records and all that was derived from them, for good."""
        from pipeline.forget.forgetting import Forgetting

        forgetting = Forgetting(self.user, dry_run=dry_run)
        _require_one(
            matching=matching, record_id=record_id, fact_id=fact_id, source=source, everything=everything or None
        )
        if matching is not None:
            return forgetting.matching(str(matching))
        if record_id is not None:
            return forgetting.record(str(record_id))
        if fact_id is not None:
            return forgetting.fact(str(fact_id))
        if source is not None:
            return forgetting.source(str(source))
        forgotten = forgetting.everything()
        if not dry_run:
            del self.user
        return forgotten

    def allow_forgotten(self) -> None:
        """Let later imports and syncs store all that was forgotten."""
        from pipeline.forget.forgetting import allow_again

        allow_again(self.user)

    def exclude(
        self,
        *,
        sender: str | None = None,
        label: str | None = None,
        folder: str | None = None,
        chat: str | None = None,
        dry_run: bool = False,
    ) -> Forgotten:
        """Keep these out from now on. What is stored already goes too."""
        from pipeline.forget import keeping_out
        from pipeline.ingest.exclusions import Excluded, Exclusion

        kind, value = _require_one(sender=sender, label=label, folder=folder, chat=chat)
        return keeping_out.exclude(self.user, Exclusion.of(Excluded(kind), value), dry_run=dry_run)

    def exclusions(self) -> list[Exclusion]:
        from pipeline.ingest import exclusions

        return exclusions.listed(self.user)

    def include(self, exclusion_id: str) -> None:
        from pipeline.forget import keeping_out

        keeping_out.include(self.user, exclusion_id)

    def retain(self, source: str, days: int | None, *, dry_run: bool = False) -> Forgotten:
        """Keep a source's records for only so many days, or with None for ever."""
        from pipeline.forget import keeping_out

        return keeping_out.retain(self.user, source, days, dry_run=dry_run)

    def retention(self) -> dict[str, int]:
        from pipeline.forget import keeping_out

        return keeping_out.periods(self.user)

    def backup(self, path: AnyPath, *, overwrite: bool = False) -> Backup:
        from pipeline.portable.backup import write_backup

        return write_backup(self.user, path, overwrite=overwrite)

    def restore(self, path: AnyPath, *, replace: bool = False) -> Backup:
        """A user who holds anything is refused, unless that is to be replaced."""
        from pipeline.portable.restore import restore_backup

        return restore_backup(self.user, path, replace=replace)

    def export(self, form: str, path: AnyPath | None = None, *, overwrite: bool = False) -> str | None:
        """The facts as markdown or json, or the records as jsonl. With no path it returns the text."""
        from pipeline.portable.export import export

        return export(self.user, form, path, overwrite=overwrite)


def _require_one(**arguments: object) -> tuple[str, str]:
    """The name and the value of the one that is given."""
    given = [(name, str(value)) for name, value in arguments.items() if value is not None]
    if len(given) != 1:
        raise HithertoError(f"Give exactly one of {', '.join(arguments)}.")
    return given[0]
