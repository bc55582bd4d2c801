"""An export as a flat stream of steps. A large one is parsed in a second process, ahead of its reader."""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from queue import Empty, Queue
from typing import IO, NamedTuple

from connectors.contract import Item, Record
from connectors.exports import ExportReader

LARGE_BYTES = 8 << 20  # a smaller export is read before a process has started
_LOT_CHARACTERS, _SMALLEST_ITEM, _LOTS_AHEAD = 200_000, 500, 16
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Step(NamedTuple):
    part: int
    on_disk: str
    place: str
    item: Item | None  # None ends the part
    done_bytes: int


@dataclass(frozen=True)
class Unread:
    """What follows so many parts, and so many items of the next."""

    reader: ExportReader
    only: frozenset[str] | None
    parts: int
    items: int

    def steps(self) -> Generator[Step, None, None]:
        """Close it, if it is not read to its end."""
        is_large = self.reader.total_bytes >= LARGE_BYTES and not self.only and sys.executable
        yield from self._from_a_process() if is_large else self.read_here()

    def read_here(self) -> Iterator[Step]:
        for number, part in enumerate(self.reader.parts(self.only)):
            if number >= self.parts:
                for item in islice(part.items, self.items if number == self.parts else 0, None):
                    yield Step(number, part.on_disk, part.place, item, self.reader.done_bytes)
            yield Step(number, part.on_disk, part.place, None, self.reader.done_bytes)

    def _from_a_process(self) -> Iterator[Step]:
        command = sys.executable, "-P", "-c", "from connectors.ahead import serve; serve()"
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        options["start_new_session"] = True  # out of reach of Ctrl-C; it ends when its pipe closes
        lots: Queue[bytes | None] = Queue(_LOTS_AHEAD)
        with _collecting_seldom(), subprocess.Popen(command, env=environment, **options) as process:  # type: ignore[call-overload]
            receiver = threading.Thread(target=_receive, args=(process.stdout, lots), daemon=True)
            receiver.start()
            try:
                with suppress(BrokenPipeError), process.stdin:
                    pickle.dump(self, process.stdin)
                while (lot := lots.get()) is not None:
                    yield from pickle.loads(lot)
                if process.wait():
                    raise ChildProcessError("The process that reads the export ended early. Import it again to go on.")
            finally:
                process.kill()
                while receiver.is_alive():
                    with suppress(Empty):
                        lots.get(timeout=0.01)


def _receive(stream: IO[bytes], lots: Queue[bytes | None]) -> None:
    """A pipe alone holds too little for the parser to go on while a batch is stored."""
    with suppress(EOFError, pickle.UnpicklingError):  # the process has ended, or died in the middle of a lot
        while True:
            lots.put(pickle.load(stream))
    lots.put(None)


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A batch is many small objects with no cycles, and looking for some takes a tenth of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if usual[0] != _OBJECTS_BETWEEN_COLLECTIONS:  # or another import set it, and will put it back
            gc.set_threshold(*usual)


@_collecting_seldom()
def serve() -> None:
    output, sys.stdout = sys.stdout.buffer, sys.stderr  # a connector might print
    lot, filled = [], 0
    for step in pickle.load(sys.stdin.buffer).read_here():
        lot.append(step)
        filled += _SMALLEST_ITEM + (len(step.item.text) + len(step.item.quoted) if isinstance(step.item, Record) else 0)
        if filled >= _LOT_CHARACTERS:
            _send(output, lot)
            lot, filled = [], 0
    _send(output, lot)


def _send(output: IO[bytes], lot: list[Step]) -> None:
    pickle.dump(pickle.dumps(lot, pickle.HIGHEST_PROTOCOL), output)  # twice, so that it stays packed in the queue
    output.flush()
