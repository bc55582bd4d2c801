"""Compile GeoNames and airport data into a small SQLite file, once, so that a lookup needs no loading."""

import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from filelock import FileLock

from connectors import geonames
from pipeline.text import words

FILE = "places-3.sqlite"
_BIG_CITY = 100_000
_COUNTRY_RANK, _STATE_RANK, _REGION_RANK = 10**9, 3_000_000, 90_000  # weighed against a namesake town's population
_COUNTRY_NAMES = {
    "AE": ["UAE"], "CI": ["Côte d'Ivoire"], "CV": ["Cape Verde"], "CZ": ["Czech Republic"],
    "GB": ["UK", "U.K.", "Britain", "Great Britain"], "KR": ["Korea"], "MM": ["Burma"], "NL": ["Holland"],
    "NZ": ["NZ", "Aotearoa"], "PS": ["Palestine"], "TR": ["Türkiye"],
    "US": ["US", "U.S.", "USA", "America", "States", "United States of America"],
}  # fmt: skip

_Town = dict[str, Any]
_Row = tuple[str, str, str, str, str, str, int, float | None, float | None]  # as in the table


def place_key(name: str) -> str:
    return " ".join("saint" if word == "st" else word for word in words(name)).removeprefix("the ")


def kilometres(one: Sequence[float], other: Sequence[float]) -> float:
    """Between two latitudes and longitudes. Exact enough for places that are not far apart."""
    east = ((one[1] - other[1] + 180) % 360 - 180) * math.cos(math.radians(one[0]))
    return 111 * math.hypot(one[0] - other[0], east)


def reach(population: int) -> float:
    """How many kilometres from its centre a city's suburbs end."""
    return min(25, 5 + math.sqrt(population) / 150)


def compiled(cache: Path) -> Path:
    file = cache / FILE
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{file}.lock"):
            if not file.exists():
                _write(file)
    return file


def _write(file: Path) -> None:
    new = file.with_suffix(".new")
    new.unlink(missing_ok=True)
    with closing(sqlite3.connect(new)) as database, database:
        database.execute("PRAGMA journal_mode = OFF")
        database.execute("CREATE TABLE places (name, key, shown, kind, country, within, rank, latitude, longitude)")
        database.executemany("INSERT INTO places VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", _World().rows())
        database.execute("CREATE INDEX by_name ON places (name)")
        database.execute("CREATE INDEX by_position ON places (kind, latitude, longitude, rank)")
    new.rename(file)


class _World:
    def __init__(self) -> None:
        import airportsdata

        self.towns = geonames.table("towns")
        self.countries = {country["iso"]: country for country in geonames.table("countries")}
        self.continents = {continent["code"]: continent["name"] for continent in geonames.table("continents")}
        self.airports = airportsdata.load()
        self.regions = self._regions() | {("US", state["code"]): state["name"] for state in geonames.table("us_states")}
        self.big_cities = defaultdict(list)
        for town in self.towns:
            if town["population"] >= _BIG_CITY:
                for north in (-0.25, 0.25):
                    for east in (-0.5, 0.5):
                        self.big_cities[_cell(town["latitude"] + north, town["longitude"] + east)].append(town)

    def rows(self) -> Iterator[_Row]:
        for name in self.continents.values():
            yield _row(name, name, "continent", "", [], _COUNTRY_RANK)
        for code, country in self.countries.items():
            shown, *within = self._country_and_continent(code)
            for name in shown, f"country:{code}", f"country:{country['iso3']}", *_COUNTRY_NAMES.get(code, ()):
                yield _row(name, shown, "country", code, within, _COUNTRY_RANK)
        for (code, _), name in self.regions.items():
            rank = _STATE_RANK if code in ("US", "GB", "CA", "AU") else _REGION_RANK
            yield _row(name, name, "region", code, self._country_and_continent(code), rank)
        for town in self.towns:
            yield from self._town_rows(town)
        for airport in self.airports.values():
            if airport["iata"] and airport["city"] and airport["country"] in self.countries:
                within = [airport["subd"], *self._country_and_continent(airport["country"])]
                yield _row(
                    f"iata:{airport['iata']}",
                    airport["city"],
                    "airport",
                    airport["country"],
                    within,
                    0,
                    (airport["lat"], airport["lon"]),
                )

    def _town_rows(self, town: _Town) -> Iterator[_Row]:
        code, people = town["countrycode"], town["population"]
        region = self.regions.get((code, town["admin1code"]), "")
        within = [*self._cities_around(town), region, *self._country_and_continent(code)]
        yield _row(town["name"], town["name"], "town", code, within, people, _position(town))
        for name in sorted(set(map(place_key, town["alternatenames"])) - {place_key(town["name"])}):
            if name.isascii() and (len(name) > 3 or people > 8 * _BIG_CITY):
                yield _row(name, town["name"], "alias", code, within, people // 2, _position(town))

    def _cities_around(self, town: _Town) -> list[str]:
        """A district or suburb counts as part of a far larger city, whose reach grows with its size."""
        nearby = self.big_cities.get(_cell(town["latitude"], town["longitude"]), ())
        return sorted(
            {
                city["name"]
                for city in nearby
                if city["population"] > 2.5 * town["population"]
                and city["countrycode"] == town["countrycode"]
                and kilometres(_position(city), _position(town)) < reach(city["population"])
            }
        )

    def _country_and_continent(self, code: str) -> list[str]:
        country = self.countries[code]
        return [country["name"].strip().removeprefix("The "), self.continents[country["continentcode"]]]

    def _regions(self) -> dict[tuple[str, str], str]:
        """GeoNames gives a town's region only as a code. The airports of its towns give the name."""
        by_size = sorted(self.towns, key=lambda town: town["population"])
        codes = {(town["countrycode"], town["name"]): town["admin1code"] for town in by_size}
        votes: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for airport in self.airports.values():
            if airport["subd"] and (code := codes.get((airport["country"], airport["city"]))):
                votes[airport["country"], code][airport["subd"].replace("-", " ")] += 1
        return {region: names.most_common(1)[0][0] for region, names in votes.items()}


def _row(
    name: str,
    shown: str,
    kind: str,
    country: str,
    within: list[str],
    rank: int,
    position: tuple[float | None, float | None] = (None, None),
) -> _Row:
    keys = [key for key in dict.fromkeys(map(place_key, within)) if key]
    return place_key(name), place_key(shown), shown, kind, country, json.dumps(keys), rank, *position


def _cell(latitude: float, longitude: float) -> tuple[int, int]:
    return math.floor(latitude * 2), math.floor(longitude)


def _position(town: _Town) -> tuple[float, float]:
    return town["latitude"], town["longitude"]
