"""Commands that import exports."""

import time
from collections import defaultdict
from datetime import date, timedelta
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from connectors import contract
from pipeline.cli.asking import on_cost
from pipeline.cli.options import Json, User, command_line, day_option, open_memory
from pipeline.cli.output import complain, print_json, print_table, progress_bars, say
from pipeline.cli.writing import print_outcome, run_stages
from pipeline.errors import HithertoError
from pipeline.text import one_line
from pipeline.vocabulary import Stage

if TYPE_CHECKING:
    from pipeline.ingest.backfills import Backfill
    from pipeline.ingest.importer import Report
    from pipeline.memory import Memory

_PLACES_SHOWN = 3
_NOTHING_UNDERSTOOD = "Nothing was imported. The reasons are above, and docs/formats.md lists the formats."


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


Order = Annotated[DateOrder | None, typer.Option("--date-order", help="For dates that can be read either way.")]
Consolidate = Annotated[bool, typer.Option("--consolidate/--no-consolidate", help="Run every stage too.")]


def ingest(
    paths: Annotated[list[Path], typer.Argument(help="Exports: files, folders or archives.")],
    then_consolidate: Consolidate = True,
    date_order: Order = None,
    user: User = None,
    json: Json = False,
) -> None:
    """Import exports, just as they were downloaded."""
    _check(paths)
    memory = open_memory(user)
    with progress_bars() as show:
        report = memory.ingest(*paths, date_order=_order(date_order), on_progress=partial(show, "Importing"))
    print_json(report) if json else _print_report(report)
    if not report.stored + report.unchanged + len(report.identified):
        raise HithertoError(_NOTHING_UNDERSTOOD)
    _advise_on_owner(memory, user)
    if then_consolidate:
        _consolidate(memory, user, quietly=json)


def backfill(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Exports. With none and no --stage, list the jobs.")
    ] = None,
    since: Annotated[date | None, day_option("Only records from this day on.")] = None,
    until: Annotated[date | None, day_option("Only records up to this day.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would be stored.")] = False,
    stage: Annotated[Stage | None, typer.Option(help="Rebuild this stage's results instead.")] = None,
    wait: Annotated[bool, typer.Option(help="Show progress, and do the work here if no worker takes it.")] = True,
    date_order: Order = None,
    user: User = None,
    json: Json = False,
) -> None:
    """Hand a large import, or the rebuilding of a stage, to the workers."""
    if (stage and paths) or (not paths and (since or until or dry_run or date_order)):
        raise HithertoError("Give either --stage, or paths with the options that narrow their import.")
    _check(paths or [])
    memory = open_memory(user)
    if stage:
        memory.rebuild(stage)
        if wait:
            run_stages(memory)
        print_json(memory.status()) if json else say(f"{'Rebuilt' if wait else 'The workers will rebuild'}: {stage}.")
    elif not paths:
        print_json(memory.backfills()) if json else print_backfills(memory.backfills(), "No backfill was asked for.")
    elif dry_run:
        with progress_bars() as show:
            options = {"since": since, "until": until, "date_order": _order(date_order), "dry_run": True}
            report = memory.ingest(*paths, on_progress=partial(show, "Counting"), **options)  # type: ignore[arg-type]
        print_json(report) if json else _print_report(report, "A dry run. It would be: ")
        if report.llm_tokens and not json:
            say(on_cost(report.llm_tokens, memory.user.settings.llm_daily_tokens))
    else:
        job = memory.backfill(*paths, since=since, until=until, date_order=_order(date_order))
        if wait:
            _follow(memory, job, user, json)
        else:
            print_json(job) if json else say(f"Queued for `hitherto run`. `{command_line(user, 'backfill')}` shows it.")


def rejected(
    retry: Annotated[bool, typer.Option("--retry", help="Import their files again.")] = False,
    then_consolidate: Consolidate = True,
    date_order: Order = None,
    user: User = None,
    json: Json = False,
) -> None:
    """List what imports could not read, or try it again."""
    memory = open_memory(user)
    if not retry:
        found = memory.rejected()
        rows = [(one.place, one.reason) for one in found]
        print_json(found) if json else print_table(("Where", "Reason"), rows, "Nothing was rejected.")
        return
    report = memory.retry_rejected(date_order=_order(date_order))
    print_json(report) if json else _print_report(report)
    if then_consolidate and report.stored:
        _consolidate(memory, user, quietly=json)


def summary(report: "Report | Backfill") -> str:
    return ", ".join(f"{getattr(report, name):,} {name}" for name in ("stored", "unchanged", "skipped", "rejected"))


def print_backfills(jobs: "list[Backfill]", empty: str = "") -> None:
    print_table(
        ("Backfill", "State", "So far"), [("; ".join(job.paths), _state(job), summary(job)) for job in jobs], empty
    )


def _state(job: "Backfill") -> str:
    if job.finished or job.error:
        return job.error or "done"
    if not job.running:
        return "waiting for `hitherto run` or `hitherto consolidate`"
    if job.seconds_left is None:
        return "starting"
    return f"{job.done_bytes / job.total_bytes:.0%}, about {timedelta(seconds=round(job.seconds_left))} left"


def _check(paths: list[Path]) -> None:
    if missing := next((path for path in paths if not path.expanduser().exists()), None):
        raise HithertoError(f"There is no file or folder at {missing}. Check the path.")


def _order(given: DateOrder | None) -> contract.DateOrder | None:
    return given.value if given else None


def _follow(memory: "Memory", job: "Backfill", user: str | None, json: bool) -> None:
    from pipeline.ingest.backfills import work_off

    workers_turn_ends, worked_here = time.monotonic() + 1.5 * memory.user.settings.poll_seconds, False
    with progress_bars() as show:
        while not (job.finished or job.error):
            show("Importing", job.done_bytes, job.total_bytes)
            time.sleep(0.3)
            if time.monotonic() > workers_turn_ends:
                worked_here |= work_off(memory.user, partial(show, "Importing"))
            listed = memory.backfills()  # asking again replaces a finished job with a newer one
            job = next((one for one in listed if one.id == job.id or (one.id > job.id and one.paths == job.paths)), job)
    if json:
        print_json(job)
    else:
        say(summary(job))
        print_table(("Count", "Reason"), [(f"{count:,}", reason) for reason, count in sorted(job.reasons.items())])
        _print_identified(job.identified)
    if job.error:
        raise HithertoError(f"The backfill stopped: {job.error}. The same command resumes it.")
    if not job.stored + job.unchanged:
        raise HithertoError(_NOTHING_UNDERSTOOD)
    _advise_on_owner(memory, user)
    if worked_here:
        _consolidate(memory, user, quietly=json)


def _consolidate(memory: "Memory", user: str | None, *, quietly: bool) -> None:
    run_stages(memory)
    if not quietly:
        print_outcome(memory, user)


def _print_report(report: "Report", lead: str = "") -> None:
    say(lead + summary(report))
    places = defaultdict(list)
    for omission in report.omissions:
        places[omission.outcome, omission.reason].append(omission.place)
    if places:
        rows = [
            (outcome, f"{len(found):,}", reason, _some(found)) for (outcome, reason), found in sorted(places.items())
        ]
        print_table(("Outcome", "Count", "Reason", "Where (--json lists all)"), rows)
    _print_identified(report.identified)


def _print_identified(names: list[str]) -> None:
    if names:
        say(f"The export says that you are: {one_line(', '.join(names))}")


def _some(places: list[str]) -> str:
    distinct = list(dict.fromkeys(places))
    return "; ".join(distinct[:_PLACES_SHOWN]) + "; …" * (len(distinct) > _PLACES_SHOWN)


def _advise_on_owner(memory: "Memory", user: str | None) -> None:
    from pipeline.ingest.owner import likely_owners

    likely = likely_owners(memory.user)
    for source, people in likely.items():
        commands = " or ".join(command_line(user, "identify", *names) for names in people)
        complain(f"In {source}, your own words may not count yet. If this is you, run: {commands}")
    if not likely and not memory.identify():
        command = command_line(user, "identify", "Your Name", "you@example.com")
        complain(f"Bookings, invitations and group chats count once you say who you are: {command}")
