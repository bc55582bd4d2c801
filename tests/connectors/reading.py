"""Shared by the connector tests."""

import io
import tarfile
import zipfile
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import settings

from connectors.archives import HEAD_BYTES
from connectors.contract import ExportFile, Options, Record, Rejected
from connectors.exports import READER_FAILED, read_export

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples"
OPTIONS = Options(ZoneInfo("Europe/London"), datetime(2026, 6, 1, tzinfo=UTC))
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def read_path(path, **options):
    items = list(read_export(path, replace(OPTIONS, **options)))
    assert not [item for item in only(Rejected, items) if item.reason.startswith(READER_FAILED)]
    return items


def as_file(content, place="export"):
    content = content.encode() if isinstance(content, str) else content
    return ExportFile(place, lambda: io.BytesIO(content), content[:HEAD_BYTES], OPTIONS.now)


def read_content(connector, content, place="export", **options):
    return list(connector.read(as_file(content, place), replace(OPTIONS, **options)))


def only(kind, items):
    return [item for item in items if isinstance(item, kind)]


def records(items):
    return only(Record, items)


def unfiled(items):
    """The records, wherever they were found."""
    return [replace(record, filed_under=()) for record in records(items)]


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            content = content.encode() if isinstance(content, str) else content
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def public(path):
    found = ROOT.parent / "shared/data/formats" / path
    if not found.exists():
        pytest.skip("the public samples are not here")
    return found
