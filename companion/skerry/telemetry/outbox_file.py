"""Opens the outbox's SQLite file. Nothing that is wrong with the file or its disk may ground the aircraft."""

import logging
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, Field, StrictBytes, TypeAdapter, ValidationError

from skerry.errors import SkerryError
from skerry.telemetry.letters import Rank
from skerry.telemetry.messages import MAX_PICTURE_BYTES, Count, Kind, Name

FORMAT_VERSION = 1
LAST_LIKELY_VERSION = 255  # a larger number in the header is damage
LAST_ROW_ID = 2**40
MAX_SALVAGED_BYTES = 200_000_000  # a full outbox is about 50 MB
SIDE_FILES = ("-wal", "-shm", "-journal")
PUT_ROW = "REPLACE INTO letters VALUES (?, ?, ?, ?, ?, ?, ?)"

log = logging.getLogger("skerry")


def _known_rank(name: str) -> str:
    if name not in Rank.__members__:
        raise ValueError(name)
    return name


_Payload: TypeAlias = Annotated[StrictBytes, Field(max_length=MAX_PICTURE_BYTES)]
_RankName: TypeAlias = Annotated[str, AfterValidator(_known_rank)]
_ROW: TypeAdapter[Any] = TypeAdapter(tuple[Kind, Name, Count, _Payload, _RankName, float, bool])
_AIRCRAFT: TypeAdapter[tuple[str]] = TypeAdapter(tuple[Name])


def open_outbox_file(path: Path) -> sqlite3.Connection:
    """Every row of the database that it returns is sound. Only a file that another service holds is refused."""
    earlier = path
    try:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            return _open(path)
        except (sqlite3.DatabaseError, ValueError) as error:
            if not _is_damage(error):
                raise
        earlier = _set_aside(path)
        disk = _open(path)
    except (sqlite3.Error, OSError) as error:
        if isinstance(error, sqlite3.Error) and "locked" in str(error):
            raise SkerryError(
                f"{path} cannot be the outbox: another `skerry run` has it. Set outbox in [telemetry]."
            ) from error
        log_unwritable(path, error)
        disk = _open(":memory:")
    saved = _salvage(earlier, disk)
    if earlier != path:
        log.error(
            "outbox: %s was damaged, so earlier alerts may be lost. It is kept as %s. Messages saved from it: %d.",
            path,
            earlier.name,
            saved,
        )
    return disk


def log_unwritable(path: Path, cause: Exception) -> None:
    log.error("outbox: %s cannot be written (%s), so a restart would lose alerts", path, cause)


def _is_damage(error: Exception) -> bool:
    """SQLite reports the disk's own faults as operational errors, and a few kinds of damage too."""
    disk_words = ("locked", "disk", "unable to open", "readonly")
    return not (isinstance(error, sqlite3.OperationalError) and any(map(str(error).__contains__, disk_words)))


def _open(path: Path | str) -> sqlite3.Connection:
    with ExitStack() as on_failure:
        disk = on_failure.enter_context(closing(sqlite3.connect(path, timeout=1, check_same_thread=False)))
        disk.execute("PRAGMA locking_mode = EXCLUSIVE")
        if FORMAT_VERSION < disk.execute("PRAGMA user_version").fetchone()[0] <= LAST_LIKELY_VERSION:
            raise OSError("it is from a later release of Skerry; upgrade, or set another outbox")
        if (verdict := disk.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)
        disk.executescript(f"""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN;
            CREATE TABLE IF NOT EXISTS aircraft AS SELECT 'uav-{secrets.token_hex(2)}' AS spare_id;
            CREATE TABLE IF NOT EXISTS letters (
                kind TEXT, name TEXT, seq INTEGER, payload BLOB, rank TEXT, born_s REAL, with_broker INTEGER,
                PRIMARY KEY (kind, name));
            COMMIT;
        """)
        _AIRCRAFT.validate_python(disk.execute("SELECT spare_id FROM aircraft").fetchone())
        for row in disk.execute("SELECT kind, name, seq, payload, rank, born_s, with_broker FROM letters"):
            _ROW.validate_python(row)
        disk.execute(f"PRAGMA user_version = {FORMAT_VERSION}")  # a write, which also takes the lock
        on_failure.pop_all()
    return disk


def _set_aside(path: Path) -> Path:
    kept = next(each for number in count(1) if not (each := Path(f"{path}.damaged-{number}")).exists())
    for suffix in (*SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{kept}{suffix}")
    return kept


def _salvage(path: Path, disk: sqlite3.Connection) -> int:
    """Copies the rows that can still be read, and counts them."""
    with (
        suppress(sqlite3.Error, OSError),
        TemporaryDirectory() as folder,
        closing(_mended_copy(path, Path(folder, "copy"))) as copy,
        disk,
    ):
        for row in _readable_rows(copy):
            with suppress(ValidationError):
                disk.execute(PUT_ROW, _ROW.validate_python(row))
        with suppress(sqlite3.Error, ValidationError):
            spare_id = _AIRCRAFT.validate_python(copy.execute("SELECT spare_id FROM aircraft").fetchone())
            disk.execute("UPDATE aircraft SET spare_id = ?", spare_id)
    return int(disk.execute("SELECT COUNT(*) FROM letters").fetchone()[0])


def _mended_copy(path: Path, copy: Path) -> sqlite3.Connection:
    """The first page holds only the header and the schema, so a new outbox can lend its own."""
    with closing(_open(copy)) as new:
        page_bytes = new.execute("PRAGMA page_size").fetchone()[0]
    first_page = bytearray(copy.read_bytes()[:page_bytes])
    first_page[28:32] = bytes(4)  # with no count of pages, SQLite goes by the file's size
    with path.open("rb") as damaged:
        copy.write_bytes(first_page + damaged.read(MAX_SALVAGED_BYTES)[page_bytes:])
    with suppress(FileNotFoundError):
        Path(f"{copy}-wal").write_bytes(Path(f"{path}-wal").read_bytes())
    return sqlite3.connect(copy)


def _readable_rows(copy: sqlite3.Connection) -> Iterator[list[Any]]:
    """One at a time, with a lengthening stride over each damaged stretch."""
    last_id, stride = 0, 1
    while last_id < LAST_ROW_ID:
        try:
            query = "SELECT rowid, * FROM letters WHERE rowid > ? ORDER BY rowid LIMIT 1"
            if (found := copy.execute(query, (last_id,)).fetchone()) is None:
                return
        except sqlite3.Error:
            last_id, stride = last_id + 1 + stride // 10, stride + 1 + stride // 10
        else:
            row_id, *row = found
            last_id, stride = row_id if last_id < row_id < LAST_ROW_ID else last_id + 1, 1
            yield row
