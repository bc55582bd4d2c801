"""Homes, jobs and trips as bars on one scale."""

import math
from dataclasses import dataclass
from datetime import date

from starlette.responses import Response

from pipeline.consolidate.fact import Fact
from pipeline.vocabulary import Attribute, Status
from pipeline.web.visit import Visit

_LANES = {
    "Homes": (Attribute.LIVES_IN,),
    "Work and study": (Attribute.WORKS_AT, Attribute.WORKS_AS, Attribute.STUDIES_AT),
    "Trips": (Attribute.TRIP,),
}
_SHOWN = (Status.CURRENT, Status.PAST, Status.PLANNED)
_MOST_TICKS = 6
_THINNEST = 1.2  # percent, so that a weekend away can be seen


@dataclass(frozen=True)
class Scale:
    """Whole years, from 0 to 100 percent."""

    first: int
    last: int

    def at(self, day: date) -> float:
        start, end = date(self.first, 1, 1), date(self.last, 12, 31)
        return round(100 * ((day - start) / (end - start)), 2)

    def bar(self, first: date, last: date) -> tuple[float, float]:
        """Its left end and its width."""
        left = min(self.at(first), 100 - _THINNEST)
        return left, round(max(self.at(last) - left, _THINNEST), 2)

    def ticks(self) -> dict[int, float]:
        years = range(self.first, self.last + 1)
        return {year: self.at(date(year, 1, 1)) for year in years[:: math.ceil(len(years) / _MOST_TICKS)]}


def timeline(visit: Visit) -> Response:
    today = visit.memory.user.today()
    facts = [fact for fact in visit.memory.facts() if fact.status in _SHOWN]
    facts.sort(key=lambda fact: fact.valid_from or fact.valid_to or date.min, reverse=True)
    lanes = {name: [fact for fact in facts if fact.attribute in attributes] for name, attributes in _LANES.items()}
    spans = {fact.id: span for lane in lanes.values() for fact in lane if (span := _span(fact, today))}
    years = [today.year, *(day.year for span in spans.values() for day in span)]
    scale = Scale(min(years), max(years))
    return visit.show(
        "timeline",
        lanes={name: lane for name, lane in lanes.items() if lane},
        bars={fact_id: scale.bar(*span) for fact_id, span in spans.items()},
        ticks=scale.ticks(),
        today=scale.at(today),
    )


def _span(fact: Fact, today: date) -> tuple[date, date] | None:
    """With only one known end, it is a mark there."""
    if not (first := fact.valid_from or fact.valid_to):
        return None
    return first, fact.valid_to or (today if fact.status == Status.CURRENT else first)
