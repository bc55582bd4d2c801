"""Exports as they were downloaded: files, folders and archives, in one part or several."""

import os
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from connectors.archives import HEAD_BYTES, Found, Unpacker
from connectors.contract import Export, ExportFile, Item, Options, Rejected, Skipped, content_hash
from connectors.filing import also_under, names_of_file
from connectors.registry import connector_for
from connectors.streams import Unreadable

# Tools keep these beside what people want imported. They can be huge, and their samples are nobody's words.
_TOOL_FOLDERS = frozenset({".git", ".Trash", ".trash", ".venv", "__MACOSX", "node_modules", "site-packages"})
READER_FAILED = "its reader failed with"
_NOT_AN_EXPORT = "kept by a tool, not part of an export"


@dataclass(frozen=True, slots=True)
class Part:
    """One file that the export holds, or what stands in the way of reading it."""

    on_disk: str  # the file that holds it
    place: str
    items: Iterator[Item]  # can be read until the next part is taken


class ExportReader:
    """Reads in the order of the file names, and a tar in its own order."""

    def __init__(self, paths: Iterable[Path], options: Options) -> None:
        roots = [path.absolute() for path in paths]
        for root in roots:
            root.stat()  # a missing path raises here, not when the first item is asked for
        self._options = options
        self._entries = [entry for root in roots for entry in _entries(root)]
        self._export = Export(self._files)
        self.on_disk = [entry for entry in self._entries if isinstance(entry, DiskFile)]
        self.has_unreadable_entries = any(isinstance(entry, Rejected) for entry in self._entries)
        self.total_bytes = sum(file.size for file in self.on_disk)
        self._finished_bytes = 0
        self._current: tuple[Unpacker, int] | None = None

    @property
    def done_bytes(self) -> int:
        return self._finished_bytes + (int(self._current[0].share * self._current[1]) if self._current else 0)

    def listing(self) -> str:
        """Changes when a file comes, goes or is changed."""
        return content_hash(*map(repr, self._entries))

    def parts(self, only: Container[str] | None = None) -> Iterator[Part]:
        """Of all the files on disk, or of only some. Side files are found among all."""
        for entry in self._entries:
            if only is not None and entry.place not in only:
                continue
            if not isinstance(entry, DiskFile):
                yield Part(entry.place, entry.place, iter([entry]))
                continue
            unpacker = entry.unpacker()
            self._current = unpacker, entry.size
            for found in unpacker.files():
                yield Part(entry.place, found.place, self._read(found, entry))
            self._current = None
            self._finished_bytes += entry.size

    def _files(self) -> Iterator[ExportFile]:
        for entry in self.on_disk:
            yield from (found for found in entry.unpacker().files() if isinstance(found, ExportFile))

    def _read(self, found: Found, holder: "DiskFile") -> Iterator[Item]:
        if not isinstance(found, ExportFile):
            yield found
            return
        file = replace(found, export=self._export)
        try:
            if "__MACOSX" in file.steps:
                yield Skipped(file.place, _NOT_AN_EXPORT)
            elif file.head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
                yield Skipped(file.place, "text saved as UTF-16; save it as UTF-8")
            elif file.head.startswith(b'{"hitherto_backup"'):
                yield Skipped(file.place, "a Hitherto backup; use `hitherto restore`")
            elif connector := connector_for(file):
                names = names_of_file(holder.from_root + file.place.removeprefix(holder.place))
                yield from also_under(names, connector.read(file, self._options))
            else:
                yield _why_unread(file)
        except Unreadable as failure:
            yield Rejected(file.place, str(failure))
        except Exception as error:  # one file must not cost the rest of a folder; the message could quote it
            yield Rejected(file.place, f"{READER_FAILED} {type(error).__name__}, so the rest of this file is not read")


def read_export(path: Path, options: Options) -> Iterator[Item]:
    return (item for part in ExportReader([path], options).parts() for item in part.items)


@dataclass(frozen=True, slots=True)
class DiskFile:
    path: Path
    place: str
    size: int
    changed: int  # nanoseconds since 1970
    from_root: str = field(repr=False)  # its path, beginning with the name of what was imported

    def unpacker(self) -> Unpacker:
        return Unpacker(self.path, self.place, self.size)


def _entries(root: Path) -> Iterator[DiskFile | Skipped | Rejected]:
    pending, root_name = [root], Path(os.path.normpath(root)).name
    while pending:
        path = pending.pop()
        try:
            if path.is_file():
                status = path.stat()
                from_root = _place(Path(root_name, *path.parts[len(root.parts) :]))
                yield DiskFile(path, _place(path), status.st_size, status.st_mtime_ns, from_root)
            elif not path.is_dir():
                yield Skipped(_place(path), "not an ordinary file")
            elif path != root and path.is_symlink():
                yield Skipped(_place(path), "a link to a folder; import the folder itself")
            elif path != root and path.name in _TOOL_FOLDERS:
                yield Skipped(_place(path), _NOT_AN_EXPORT)
            else:
                pending += sorted(path.iterdir(), reverse=True)
        except OSError as error:
            yield Rejected(_place(path), f"cannot be read: {error.strerror}")


def _place(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="replace")


def _why_unread(file: ExportFile) -> Skipped | Rejected:
    if len(file.head) < HEAD_BYTES:
        with file.open() as stream:  # raises if the file is short because it is damaged
            stream.read(HEAD_BYTES)
    if not file.head:
        return Skipped(file.place, "empty file")
    if file.head.startswith((b"7z\xbc\xaf", b"Rar!")):
        return Skipped(file.place, "a 7z or rar archive; unpack it and import the folder")
    if file.head.startswith((b"PK", b"%PDF")):
        return Skipped(file.place, "a document or a program, not an export")
    if file.head.startswith(b"!BDN"):
        return Skipped(file.place, "an Outlook data file; convert it to mbox, for example with readpst")
    if file.place.lower().endswith(".jsonl"):
        return Skipped(file.place, "not a supported format: JSONL needs one object a line, with `at` and `text`")
    if file.place.lower().endswith(".json") and not file.head.removeprefix(BOM_UTF8).lstrip().startswith((b"[", b"{")):
        return Skipped(file.place, "not a supported format: JSON must begin with a bracket")
    return Skipped(file.place, "not a supported format")
