"""The backup file: JSON lines in gzip. A header counts the lines of each section, and the sections follow."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO

from pydantic import ValidationError
from sqlalchemy import Table

from connectors.documents import MAX_VALUE_BYTES, parse_line
from pipeline.errors import HithertoError
from pipeline.portable.sections import FORMAT, SAVED, Entry, Header

_GZIP = b"\x1f\x8b"
_UNPACKED = b'{"hitherto_backup"'
_COMPRESSION = 3  # higher levels take several times as long, and vectors do not shrink


def write_archive(stream: IO[bytes], header: Header, entries: Iterable[Entry]) -> None:
    with gzip.GzipFile("", "wb", _COMPRESSION, stream) as packed:
        for entry in chain([header], entries):
            packed.write(entry.model_dump_json().encode() + b"\n")


class Archive:
    """Reads a backup from its start. Whatever is wrong with it raises an error that names the cause."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._name, self._line_number = name, 0
        stream.seek(0)
        opening = stream.read(len(_UNPACKED))
        if opening == _UNPACKED:
            raise HithertoError(f"The backup {name} has been unpacked. Compress it with gzip again.")
        stream.seek(0)
        self._packed = gzip.GzipFile("", "rb", fileobj=stream)
        with self._naming_damage():
            fields = (parse_line(self._line()) if opening.startswith(_GZIP) else None) or {}
            if not isinstance(written_in := fields.get("hitherto_backup"), int):
                raise HithertoError(f"{name} is not a Hitherto backup. For an export, use `hitherto ingest`.")
            if written_in > FORMAT:
                raise HithertoError(f"A newer Hitherto wrote {name}, in format {written_in}. Upgrade Hitherto.")
            self.header = Header.model_validate_json(json.dumps(fields))
        if not {"records"} <= self.header.counts.keys() <= {table.name for table in SAVED}:
            raise self.damaged("its sections are not those of its format")

    def entries(self) -> Iterator[tuple[Table, Entry]]:
        """The checksum is at the end, so nothing is sure until the last has been taken."""
        with self._naming_damage():
            for table, model in SAVED.items():
                for _ in range(self.header.counts.get(table.name, 0)):
                    if not (line := self._line()):
                        raise EOFError
                    yield table, model.model_validate_json(line)
            if self._line():
                raise self.damaged("it has more lines than its header counts")

    def check(self) -> None:
        for _ in self.entries():
            pass

    def damaged(self, cause: str) -> HithertoError:
        return HithertoError(f"The backup {self._name} is damaged: {cause}. Nothing was changed.")

    def _line(self) -> bytes:
        self._line_number += 1
        return self._packed.readline(MAX_VALUE_BYTES)

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            raise self.damaged("it is cut off") from None
        except (gzip.BadGzipFile, zlib.error):
            raise self.damaged("its bytes are not those that were written") from None
        except ValidationError:  # whose own message quotes the line
            raise self.damaged(f"line {self._line_number:,} is not valid") from None
