"""The Celery app. A task only wakes a worker: what there is to do stands in Postgres."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from celery import Celery
from celery.signals import setup_logging
from sqlalchemy.exc import DBAPIError

from pipeline import stages
from pipeline.errors import HithertoError
from pipeline.ingest import backfills
from pipeline.logs import log_as_json
from pipeline.settings import load_settings
from pipeline.store import heartbeats
from pipeline.store.broker import celery_url
from pipeline.store.database import explain, open_database
from pipeline.store.heartbeats import Queue
from pipeline.sync.schedule import give_turns
from pipeline.vocabulary import Stage

SLICE_SECONDS = 5  # then the other stages get their turn
_QUEUE_OF = {Stage.CLAIMS: Queue.CONSOLIDATION, Stage.FACTS: Queue.CONSOLIDATION}
_WAKE_UPS = [
    *(
        ("hitherto.run_stage", [stage.value], _QUEUE_OF.get(stage, Queue.INDEXING))
        for stage in Stage
        if stage != Stage.LLM
    ),
    ("hitherto.run_llm", [], Queue.SYNC),
    ("hitherto.run_backfills", [], Queue.SYNC),
    ("hitherto.sync", [], Queue.SYNC),
]
log = logging.getLogger(__name__)
settings = load_settings()

app = Celery("hitherto", broker=celery_url(settings))
app.conf.update(
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    beat_scheduler="celery.beat:Scheduler",  # keeps no file
    beat_schedule={
        f"{task} {arguments}": {
            "task": task,
            "args": arguments,
            "schedule": settings.poll_seconds,
            "options": {"queue": f"hitherto.{queue}", "expires": settings.poll_seconds + 6 * SLICE_SECONDS},
        }
        for task, arguments, queue in _WAKE_UPS
    },
)


@setup_logging.connect
def _log_as_json(**_: object) -> None:
    log_as_json()


def _note_alive(queue: Queue) -> None:
    with _logging_failure("heartbeat"):
        heartbeats.beat(open_database(settings), queue, timedelta(seconds=120 + 2 * settings.poll_seconds))


@app.task(name="hitherto.run_stage")
def run_stage(name: str) -> None:
    """One batch for each user in turn, until the slice is over."""
    stage, deadline = Stage(name), time.monotonic() + SLICE_SECONDS
    _note_alive(_QUEUE_OF.get(stage, Queue.INDEXING))
    with _logging_failure(stage):
        users, tried = stages.users_with_work(settings, stage), 0
        while users and time.monotonic() < deadline:
            user = users.pop(0)
            if count := stages.run_batch(user, stage, wait=False):
                users.append(user)
                tried += count
        if tried:
            log.info("stage", extra={"fields": {"stage": name, "tickets": tried}})
            if stage == Stage.CLAIMS:  # or they might wait for the next poll
                run_stage(Stage.FACTS.value)


@app.task(name="hitherto.sync")
def sync() -> None:
    _note_alive(Queue.SYNC)
    with _logging_failure("sync"):
        give_turns(settings, SLICE_SECONDS)


@app.task(name="hitherto.run_backfills")
def run_backfills() -> None:
    """An export is one stream, which cannot be read in slices."""
    _in_a_thread(_work_off_backfills)


@app.task(name="hitherto.run_llm")
def run_llm() -> None:
    """A request can take minutes."""
    if settings.llm_url:
        _in_a_thread(_work_off_llm)


def _in_a_thread(work: Callable[[], None]) -> None:
    """It leaves the worker free, and ends with it."""
    if not any(thread.name == work.__name__ for thread in threading.enumerate()):
        threading.Thread(target=work, name=work.__name__, daemon=True).start()


def _work_off_llm() -> None:
    with _logging_failure(Stage.LLM):
        while sum(
            stages.run_batch(user, Stage.LLM, wait=False) for user in stages.users_with_work(settings, Stage.LLM)
        ):
            pass


def _work_off_backfills() -> None:
    with _logging_failure("backfills"):
        for user in stages.users_with_backfills(settings):
            backfills.work_off(user)


@contextmanager
def _logging_failure(work: str) -> Iterator[None]:
    try:
        yield
    except HithertoError as error:
        log.error("%s", error)
    except DBAPIError as error:
        log.error("%s", explain(error))
    except Exception as error:  # its message could quote a record
        log.error("%s failed with %s", work, type(error).__name__)
