"""Calendars of public holidays, which people subscribe to and did not write."""

import re
from functools import cache

from connectors import geonames
from connectors.calendar.blocks import Block

_PUBLIC = re.compile(
    r"#holiday@group\.v\.calendar|(?:public|bank|national|federal|christian|jewish|muslim|hindu) holidays|"
    r"holidays and observances|feiertage|fériés?\b|festivos|feriados|festività|feestdagen|helgdagar|helligdage|"
    r"święta w |праздники|祝日|节假日|節假日|공휴일|phases of the moon"
)
# "Holidays" or "Family holidays" may well be the owner's own trips.
_OF_A_PLACE = re.compile(r"holidays in (?:the )?(.+)|(.+) holidays")


def lists_holidays(calendar: Block, name: str) -> bool:
    name = name[:200].casefold()
    if _PUBLIC.search(f"{name} {calendar.text('X-WR-CALDESC').casefold()}") or calendar.text("X-APPLE-REGION"):
        return True
    place = _OF_A_PLACE.fullmatch(name)
    return place is not None and (place[1] or place[2]) in _countries()


@cache
def _countries() -> set[str]:
    names = {country["name"].casefold().removeprefix("the ") for country in geonames.table("countries")}
    return names | {"uk", "us", "usa", "australian", "canadian", "irish"}
