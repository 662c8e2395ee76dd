"""Copies of the store: an export to read, and a backup to put back."""

from __future__ import annotations

import contextlib
import json
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import peewee

from config import zones
from config.faults import Fault, UsageFault

from . import forgetting, migrations
from .database import FILE_NAME, as_faults, column, db, make_private, rows
from .media import FOLDER_NAME, MediaFolder, digest_of, digests_in_use, sync
from .schema import Embedding, Retired, State, Unembedded
from .tables import TABLES

_ATTEMPTS = 3
_BAD_ZIP = (zipfile.BadZipFile, KeyError, EOFError, ValueError, RuntimeError, zlib.error)
MOST_UNPACKED_TIMES = 200  # its own size; ours are not compressed, but one may have been zipped again


def export(stream: IO[str]) -> None:
    """One JSON object, with a list of rows for each table. It is streamed, and holds no vectors or media."""
    stream.write(f'{{"schema_version": {migrations.version()}')
    for table in TABLES:
        if table not in (Embedding, Unembedded, Retired, State):
            fields = [field for field in table._meta.sorted_fields if not isinstance(field, peewee.BlobField)]
            stream.write(f',\n"{table._meta.table_name}": [')
            for number, row in enumerate(table.select(*fields).dicts().iterator()):
                stream.write(f"{',' if number else ''}\n  {json.dumps(row)}")
            stream.write("]")
    stream.write("}\n")


def _is_backup(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return FILE_NAME in archive.namelist()
    except (*_BAD_ZIP, OSError):
        return False


def backup(data_dir: Path, target: Path) -> int:
    """Write a snapshot, its media and the zones as a ZIP file, whole or not at all, and count the media."""
    if data_dir.resolve() in target.resolve().parents:
        raise UsageFault(
            "A backup inside the data directory would outlive forgetting", "choose another folder"
        )
    if target.exists() and not (target.is_file() and (_is_backup(target) or not target.stat().st_size)):
        raise UsageFault(f"{target} exists and is not an earlier backup", "choose another name")
    try:
        with tempfile.TemporaryDirectory(prefix=".egg-backup-", dir=target.parent) as scratch:
            for _ in range(_ATTEMPTS):  # retention may take a file between the snapshot and its copying
                if (count := _pack(data_dir, Path(scratch))) is not None:
                    (Path(scratch) / "backup").replace(target)
                    sync(target.parent)
                    return count
    except OSError as error:
        raise Fault(f"{target} could not be written ({error.strerror})", "choose another place") from None
    raise Fault("A media file is missing or altered", "see which with `egg-controller memory verify`")


def _pack(data_dir: Path, scratch: Path) -> int | None:
    snapshot, packed, media = scratch / FILE_NAME, scratch / "backup", MediaFolder(data_dir)
    snapshot.unlink(missing_ok=True)
    with as_faults(data_dir), db.at(data_dir / FILE_NAME):
        rows("VACUUM INTO ?", str(snapshot))
    with db.at(snapshot):
        digests = digests_in_use()
    packed.touch(0o600)
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        archive.write(snapshot, FILE_NAME)
        if (data_dir / zones.FILE).exists():
            archive.write(data_dir / zones.FILE, zones.FILE)
        for digest in digests:
            if digest_of(content := media.read(digest) or b"") != digest:
                return None
            archive.writestr(zipfile.ZipInfo(f"{FOLDER_NAME}/{digest}"), content)
    sync(packed)
    return len(digests)


def restore(data_dir: Path, source: Path) -> int:
    """Replace the store with a backup, once all of it has been checked. No controller may be running."""
    with as_faults(data_dir):
        make_private(data_dir)
        _fold_in_the_log(data_dir / FILE_NAME)
        with tempfile.TemporaryDirectory(prefix="restoring-", dir=data_dir) as name:
            scratch = Path(name)
            digests = _unpack(source, scratch)
            # A new machine must not uncover a private zone. Those drawn here are the later wish.
            if (scratch / zones.FILE).exists() and not (data_dir / zones.FILE).exists():
                (scratch / zones.FILE).replace(data_dir / zones.FILE)
            media = MediaFolder(data_dir)
            media.path.mkdir(0o700, exist_ok=True)
            # With a marker on every file, old or new, the folder follows whichever database a crash leaves.
            for digest in {file.partition(".")[0] for file in media.sizes()} | set(digests):
                media.mark(digest)
            for digest in digests:
                (scratch / digest).replace(media.path / digest)
            sync(media.path)
            _replace_database(scratch / FILE_NAME, data_dir / FILE_NAME)
    return len(digests)


def _unpack(source: Path, scratch: Path) -> list[str]:
    """Only fixed names and those that its database gives are read, so no path in the file is followed."""
    with _as_a_bad_backup(source), zipfile.ZipFile(source) as archive:
        if (
            sum(member.file_size for member in archive.infolist())
            > MOST_UNPACKED_TIMES * source.stat().st_size
        ):
            raise zipfile.BadZipFile
        if any(member.header_offset < 0 for member in archive.infolist()):
            raise zipfile.BadZipFile
        _extract(archive, FILE_NAME, scratch / FILE_NAME)
        if zones.FILE in archive.namelist():
            _extract(archive, zones.FILE, scratch / zones.FILE)
        with db.at(scratch / FILE_NAME):
            if not migrations.version() or column("PRAGMA integrity_check(1)") != ["ok"]:
                raise zipfile.BadZipFile
            digests = digests_in_use()
        for digest in digests:
            if digest_of(archive.read(f"{FOLDER_NAME}/{digest}")) != digest:
                raise zipfile.BadZipFile
            _extract(archive, f"{FOLDER_NAME}/{digest}", scratch / digest)
    return digests


def _extract(archive: zipfile.ZipFile, member: str, target: Path) -> None:
    target.touch(0o600)
    with archive.open(member) as packed, target.open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
    sync(target)


def _fold_in_the_log(old: Path) -> None:
    """So that the file is whole without it. A newer store is refused here, before anything changes."""
    if old.exists():
        with contextlib.suppress(peewee.DatabaseError), db.at(old):  # a damaged one is what backups are for
            migrations.version()
            forgetting.checkpoint()


def _replace_database(new: Path, old: Path) -> None:
    for ending in ("-wal", "-shm"):
        Path(f"{old}{ending}").unlink(missing_ok=True)
    new.replace(old)
    sync(old.parent)


@contextlib.contextmanager
def _as_a_bad_backup(source: Path) -> Iterator[None]:
    if not source.is_file():
        raise UsageFault(f"There is no file {source}", "name one that `egg-controller memory backup` wrote")
    try:
        yield
    except (*_BAD_ZIP, peewee.DatabaseError, sqlite3.DatabaseError):
        raise Fault(
            f"{source} is damaged or is not a backup, so nothing was changed", "try another"
        ) from None
