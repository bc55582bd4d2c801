"""The part of GeoNames (https://www.geonames.org, CC BY 4.0) that Hitherto reads. See benchmarks/pack_geonames.py."""

import json
from pathlib import Path
from typing import Any, Literal
from zipfile import ZipFile

FILE = Path(__file__).with_suffix(".zip")


def table(name: Literal["continents", "countries", "towns", "us_states"]) -> list[dict[str, Any]]:
    with ZipFile(FILE) as archive:
        columns = json.loads(archive.read(f"{name}.json"))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
