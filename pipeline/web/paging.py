"""Long lists, a page at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.web.visit import Visit

PAGE_SIZE = 100


@dataclass(frozen=True)
class Page:
    rows: Sequence[object]
    number: int
    last: int


def page_of(visit: Visit, rows: Sequence[object]) -> Page:
    last = max(math.ceil(len(rows) / PAGE_SIZE), 1)
    number = min(visit.number("page") or 1, last)
    return Page(rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number, last)
