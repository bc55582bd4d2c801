"""Check the `details` of a JSONL line. Later stages trust them: an `end` that is no date would break every search."""

import json
import re
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal, cast, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model

from connectors.contract import Details, Statement
from connectors.documents import MAX_DEPTH

# Python reads more forms, and wider offsets, than Postgres does.
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d(:?[0-5]\d|:[0-5]\d:[0-5]\d)?)?)?")
_WIDEST_OFFSET = timedelta(hours=16)
_STATED = {"attribute", "value", "stance", "quote"}  # by every statement of an edit


def storable_time(moment: datetime) -> datetime:
    if not 1 < moment.year < 9999 or abs(moment.utcoffset() or timedelta()) >= _WIDEST_OFFSET:
        raise ValueError("out of range")
    return moment


def _day_or_time(text: str) -> datetime:
    if not _ISO.fullmatch(text):
        raise ValueError("not an ISO date or time")
    return storable_time(datetime.fromisoformat(text))


def _instant(text: str) -> datetime:
    if (moment := _day_or_time(text)).tzinfo is None:
        raise ValueError("no time zone")
    return moment


_Day = Annotated[str, AfterValidator(date.fromisoformat), AfterValidator(lambda day: _day_or_time(day.isoformat()))]
_NARROWER = {
    "end": Annotated[str, AfterValidator(_day_or_time)],
    "created": Annotated[str, AfterValidator(_instant)],
    "status": Literal["confirmed", "tentative", "cancelled"],
    "latitude": Annotated[float, Field(ge=-90, le=90)],
    "longitude": Annotated[float, Field(ge=-180, le=180)],
} | dict.fromkeys(("start_day", "starts", "ends"), _Day)


def _as_model(hint: Any) -> Any:
    """Before Python 3.12, pydantic cannot read a `typing.TypedDict` itself."""
    if get_origin(hint) is list:
        return list.__class_getitem__(_as_model(get_args(hint)[0]))
    if not is_typeddict(hint):
        return hint
    required = _STATED if hint is Statement else hint.__required_keys__
    fields: dict[str, Any] = {
        name: (_NARROWER.get(name) or _as_model(inner), ... if name in required else None)
        for name, inner in get_type_hints(hint).items()
    }
    return create_model(hint.__name__, __config__=ConfigDict(strict=True), **fields)


_MODEL: type[BaseModel] = _as_model(Details)


def checked_details(details: dict[str, Any]) -> Details:
    """Unchanged but for nulls, and with any keys that are not known."""
    details = {name: value for name, value in details.items() if value is not None}
    if _is_deeper(details, MAX_DEPTH):
        raise ValueError("nested too deeply")
    json.dumps(details, allow_nan=False)  # Postgres has no NaN in JSON
    _MODEL.model_validate(details)
    if ("latitude" in details) != ("longitude" in details):
        raise ValueError("half a position")
    return cast(Details, details)


def _is_deeper(value: object, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        inner = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        if not (level := [member for members in inner for member in members]):
            return False
    return True
