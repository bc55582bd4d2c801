"""What is stored, what is waiting and what is kept out."""

from starlette.responses import Response

from pipeline.ingest.exclusions import Excluded
from pipeline.vocabulary import Stage
from pipeline.web.visit import Notice, Visit

_WORK = {
    Stage.INDEX: "to index for search by keyword",
    Stage.CLAIMS: "to read for facts",
    Stage.FACTS: "to work into the profile",
    Stage.EMBED: "to index for search by meaning",
    Stage.ENTITIES: "to read for names",
}


def overview(visit: Visit) -> Response:
    memory = visit.memory
    return visit.show(
        "sources",
        status=memory.status(),
        backfills=[job for job in memory.backfills() if not job.finished],
        exclusions=memory.exclusions(),
        retention=memory.retention(),
        excludable=list(Excluded),
        work=_WORK,
    )


def include(visit: Visit) -> Response:
    visit.memory.include(visit.text("exclusion_id"))
    return visit.go("sources", Notice("It is no longer kept out. Import it again to bring back what went."))


def keep(visit: Visit) -> Response:
    visit.memory.retain(visit.text("source"), None)
    return visit.go("sources", Notice("Its records now stay, however old they are."))


def pause(visit: Visit) -> Response:
    paused = bool(visit.text("paused"))
    visit.memory.pause_source(visit.text("name"), paused=paused)
    return visit.go("sources", Notice("Paused." if paused else "Resumed."))
