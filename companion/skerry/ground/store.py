"""Searches, targets, pictures and searched water. Every change takes a revision, by which pages catch up."""

import json
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import Any

from skerry.errors import SkerryError
from skerry.ground.database import Database
from skerry.ground.entries import Entry
from skerry.ground.intake import Arrival, Picture
from skerry.telemetry.messages import Alert

SEARCH_GAP_S = 6 * 3600.0
PAGE_ROWS = 1000
COMPARED_ROWS = 200  # the most urgent, so that an alert's cost does not grow with the search


@dataclass(slots=True)
class Search:
    id: int
    uid: str  # among all stations
    started_s: float
    since_s: float  # what was seen before this belongs to an earlier search
    active_s: float
    numbers: int  # the last that was given


@dataclass(frozen=True, slots=True)
class Changes:
    """Entries and polygons are JSON, as stored."""

    search: Search
    revision: int
    entries: list[str]
    searched: list[str]
    is_all: bool


class Store:
    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._db, self._clock = database, clock
        with self._writing():
            if not self._search.id:
                self._begin_search(0.0)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._db.writing():
            self._revision, self._search = self._state()
            yield
            self._save_search()
            self._db.run("UPDATE skerry_state SET revision = ?, search = ?", self._revision, self._search.id)

    def receive(self, arrivals: Iterable[Arrival]) -> None:
        """Repeats change nothing."""
        with self._writing():
            self._end_if_idle()
            self._search.active_s = self._clock()
            for arrival in arrivals:
                message = arrival.message
                if isinstance(message, Alert):
                    self._take_alert(message, arrival.seen_s)
                elif isinstance(message, Picture):
                    self._take_picture(message)
                else:
                    search = self._search.id if arrival.seen_s >= self._search.since_s else 0
                    self._add_searched(message.uav_id, message.id, search, message.polygons)

    def add(self, pictured: Iterable[tuple[Entry, bytes]], searched: Iterable[tuple[str, Any]] = ()) -> None:
        """Entries that no aircraft sent, each with a JPEG or nothing. One that has a number keeps it."""
        with self._writing():
            for entry, jpeg in pictured:
                entry.target, entry.picture = secrets.token_hex(8), 0 if jpeg else None
                self._insert(entry, entry.target)
                self._take_picture(Picture(entry.uav_id, entry.target, "picture", 0, jpeg))
            for name, polygons in searched:
                self._add_searched("", name, self._search.id, polygons)

    def amend(self, entry_id: int, **fields: object) -> Entry:
        with self._writing():
            entry = self.entry(entry_id).model_copy(update=fields)
            self._update(entry)
            self._search.active_s = self._clock()
        return entry

    def split(self, entry_id: int) -> Entry:
        with self._writing():
            if not (entry := self.entry(entry_id)).earlier:
                raise SkerryError(f"Target {entry.number} has no earlier sighting to split off.")
            other = entry.split()
            self._update(entry)
            self._insert(other, None)
        return other

    def change_search(self, search_id: int | None) -> None:
        """Resumes an earlier search or, with None, begins a new one."""
        with self._writing():
            if search_id is None:
                self._begin_search(self._clock())
            else:
                self._search = self.search(search_id)
                self._search.active_s = self._clock()

    def try_writing(self) -> None:
        with self._writing():
            pass

    def end_search_if_idle(self) -> None:
        with self._writing():
            self._end_if_idle()

    def search(self, search_id: int | None = None) -> Search:
        if search_id is None:
            return self._state()[1]
        if (row := self._db.one("SELECT * FROM skerry_searches WHERE id = ?", search_id)) is None:
            raise SkerryError(f"There is no search {search_id}.")
        return Search(*row)

    def searches(self) -> list[Search]:
        return [Search(*row) for row in self._db.run("SELECT * FROM skerry_searches ORDER BY id DESC")]

    def entry(self, entry_id: int) -> Entry:
        if (entry := self._entry_where("id = ?", entry_id)) is None:
            raise SkerryError(f"There is no target with the id {entry_id}.")
        return entry

    def entries(self, search_id: int, most: int = 2**62) -> list[str]:
        """As JSON, the most urgent first."""
        query = "SELECT entry FROM skerry_targets WHERE search = ? ORDER BY rank, id DESC LIMIT ?"
        return [text for (text,) in self._db.run(query, search_id, most)]

    def searched(self, search_id: int) -> list[str]:
        return [
            text
            for (text,) in self._db.run("SELECT polygons FROM skerry_searched WHERE search = ?", search_id)
        ]

    def changes(self, after_revision: int | None) -> Changes:
        """The current search's, a page at a time. With None, only where things stand."""
        revision, search = self._state()
        if after_revision is None or after_revision >= revision:
            return Changes(search, revision, [], [], True)
        tables, until = [], revision
        for column in ("entry FROM skerry_targets", "polygons FROM skerry_searched"):
            query = f"SELECT revision, {column} WHERE search = ? AND revision > ? ORDER BY revision LIMIT ?"
            tables.append(rows := self._db.run(query, search.id, after_revision, PAGE_ROWS).fetchall())
            until = min(until, rows[-1][0]) if len(rows) == PAGE_ROWS else until
        entries, searched = ([text for number, text in rows if number <= until] for rows in tables)
        return Changes(search, until, entries, searched, until == revision)

    def picture(self, entry: Entry, kind: str, seq: int | None = None) -> bytes | None:
        """The close-up with that `seq`, by default the entry's, or the first keyframe taken since."""
        query = (
            "SELECT jpeg FROM skerry_pictures WHERE uav_id = ? AND target = ? AND kind = ? AND seq >= ? "
            "ORDER BY seq LIMIT 1"
        )
        row = self._db.one(
            query, entry.uav_id, entry.target, kind, (entry.picture or 0) if seq is None else seq
        )
        return None if row is None else bytes(row[0])

    def entry_of(self, uav_id: str, target: str) -> Entry | None:
        """In the current search if it is there, and otherwise in the last that has it."""
        where = "uav_id = ? AND target = ? ORDER BY search = (SELECT search FROM skerry_state) DESC, id DESC"
        return self._entry_where(where, uav_id, target)

    def close(self) -> None:
        self._db.close()

    def _state(self) -> tuple[int, Search]:
        row = self._db.one("SELECT revision, s.* FROM skerry_state JOIN skerry_searches s ON s.id = search")
        return (0, Search(0, "", 0.0, 0.0, 0.0, 0)) if row is None else (row[0], Search(*row[1:]))

    def _end_if_idle(self) -> None:
        if self._clock() - self._search.active_s > SEARCH_GAP_S:
            self._begin_search(self._clock() - SEARCH_GAP_S)

    def _begin_search(self, since_s: float) -> None:
        last_id = self._db.run("SELECT COALESCE(MAX(id), 0) FROM skerry_searches").fetchall()[0][0]
        self._search = Search(last_id + 1, secrets.token_hex(4), self._clock(), since_s, self._clock(), 0)

    def _save_search(self) -> None:
        self._db.run(
            "INSERT INTO skerry_searches VALUES (?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET active_s = excluded.active_s, numbers = excluded.numbers",
            *astuple(self._search),
        )

    def _take_alert(self, alert: Alert, seen_s: float) -> None:
        uav_id, target, now_s = alert.uav_id, alert.target or "", self._clock()
        row = uav_id, target, alert.seq, now_s, alert.encode().decode()
        if not self._db.run(
            "INSERT INTO skerry_alerts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", *row
        ).rowcount:
            return
        entry = self.entry_of(uav_id, target)
        if entry is not None and alert.seq < entry.seq:
            return
        # What is seen again after a new search has begun must not stay behind in the old one.
        if entry is None or (entry.search != self._search.id and seen_s >= self._search.since_s):
            query = (
                "SELECT MAX(seq) FROM skerry_pictures WHERE uav_id = ? AND target = ? AND kind = 'picture'"
            )
            picture = self._db.run(query, uav_id, target).fetchall()[0][0]
            entry = Entry(
                search=self._search.id,
                uav_id=uav_id,
                target=target,
                target_class=alert.target_class,
                picture=picture,
            )
        alarms, was_placed = entry.alarms, entry.position is not None
        entry.take(alert, seen_s, is_late=now_s - seen_s > SEARCH_GAP_S)
        if entry.is_casualty and entry.position and (entry.alarms > alarms or not was_placed):
            entry.may_be_from_other_flights = entry.within_drift(self._of_other_flights(entry))
        entry.may_be, entry.same_as = (self._number(entry, name) for name in (alert.may_be, alert.same_as))
        if entry.id:
            self._update(entry)
        else:
            self._insert(entry, target)

    def _of_other_flights(self, entry: Entry) -> Iterator[Entry]:
        """An aircraft knows its targets only until its service stops, and nothing of another's."""
        run = "".join(entry.target.rpartition("-")[:2])
        query = (
            "SELECT entry FROM (SELECT * FROM skerry_targets WHERE search = ? ORDER BY rank, id DESC LIMIT ?) t "
            "WHERE uav_id != ? OR SUBSTR(target, 1, ?) != ?"
        )
        rows = self._db.run(query, entry.search, COMPARED_ROWS, entry.uav_id, len(run), run).fetchall()
        return (Entry.model_validate_json(text) for (text,) in rows)

    def _number(self, beside: Entry, target: str | None) -> int | None:
        other = None if target in (None, beside.target) else self.entry_of(beside.uav_id, target or "")
        return other.number if other is not None and other.search == beside.search else None

    def _take_picture(self, picture: Picture) -> None:
        if not picture.jpeg:
            return
        self._db.run(
            "INSERT INTO skerry_pictures VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", *astuple(picture)
        )
        entry = self.entry_of(picture.uav_id, picture.target) if picture.kind == "picture" else None
        if entry is not None and (entry.picture is None or picture.seq > entry.picture):
            entry.picture = picture.seq
            self._update(entry)

    def _add_searched(self, uav_id: str, name: str, search_id: int, polygons: Any) -> None:
        self._revision += 1
        row = uav_id, name, search_id, self._revision, json.dumps(polygons, separators=(",", ":"))
        self._db.run("INSERT INTO skerry_searched VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", *row)

    def _entry_where(self, where: str, *values: object) -> Entry | None:
        row = self._db.one(f"SELECT entry FROM skerry_targets WHERE {where} LIMIT 1", *values)
        return None if row is None else Entry.model_validate_json(row[0])

    def _insert(self, entry: Entry, target: str | None) -> None:
        """Later alerts reach it only if it is filed under a `target`."""
        entry.id = entry.revision = self._revision = self._revision + 1
        entry.search, entry.number = self._search.id, entry.number or self._search.numbers + 1
        self._search.numbers = max(self._search.numbers, entry.number)
        row = entry.id, entry.search, entry.uav_id, target, entry.rank, entry.revision, _json(entry)
        self._db.run("INSERT INTO skerry_targets VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def _update(self, entry: Entry) -> None:
        entry.revision = self._revision = self._revision + 1
        statement = "UPDATE skerry_targets SET rank = ?, revision = ?, entry = ? WHERE id = ?"
        self._db.run(statement, entry.rank, entry.revision, _json(entry), entry.id)


def _json(entry: Entry) -> str:
    return entry.model_dump_json(exclude_none=True)
