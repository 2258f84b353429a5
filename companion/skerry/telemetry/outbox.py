"""What waits to be sent, on disk until a ground station has said that it is stored."""

import sqlite3
from pathlib import Path

from skerry.telemetry.letters import Letter, Rank
from skerry.telemetry.messages import Kind, Receipt
from skerry.telemetry.outbox_file import PUT_ROW, log_unwritable, open_outbox_file

MAX_LETTERS = 20_000  # past this, pictures and water make room; an alert that has not been sent never does
RECEIPT_WAIT_S = 4.0
MAX_RECEIPT_WAIT_S = 120.0


class Outbox:
    """Memory is the truth and `save` copies it to disk, so a full disk does not stop an alert."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._letters: dict[tuple[Kind, str], Letter] = {}
        self._queues: dict[Rank, dict[tuple[Kind, str], Letter]] = {rank: {} for rank in Rank}
        self._with_broker: dict[tuple[Kind, str], Letter] = {}
        self._unsaved: set[tuple[Kind, str]] = set()
        self._is_failing = False
        disk = self._disk = open_outbox_file(path)
        for kind, name, seq, payload, rank, born_s, with_broker in disk.execute("SELECT * FROM letters"):
            letter = self._letters[kind, name] = Letter(kind, name, seq, payload, Rank[rank], born_s)
            letter.receipt_due_s = 0.0 if with_broker else None
            (self._with_broker if with_broker else self._queues[letter.rank])[letter.key] = letter
        # A name for an aircraft that has been given none.
        self.spare_id = str(disk.execute("SELECT spare_id FROM aircraft").fetchone()[0])

    def __len__(self) -> int:
        return len(self._letters)

    @property
    def news_count(self) -> int:
        return sum(len(self._queues[rank]) for rank in Rank if rank <= Rank.OTHER_TARGET)

    @property
    def unsent_count(self) -> int:
        return sum(map(len, self._queues.values()))

    def put(self, letter: Letter) -> None:
        key = letter.key
        if (earlier := self._letters.get(key)) is not None:
            letter.receipt_due_s, letter.tries = earlier.receipt_due_s, earlier.tries
            letter.is_update &= key not in self._queues[earlier.rank]
            if letter.kind == "picture" and key in self._queues[earlier.rank]:
                letter.rank = min(letter.rank, earlier.rank)  # the crew still has no picture at all
            if not (letter.is_update and key in self._queues[Rank.UPDATE]):  # which keeps its turn
                self._unqueue(earlier)
        self._letters[key] = self._queues[Rank.UPDATE if letter.is_update else letter.rank][key] = letter
        self._unsaved.add(key)
        if letter.rank is Rank.LONE_CASUALTY:
            self._hasten_picture(letter.name)
        if len(self._letters) > MAX_LETTERS:
            spare = self._with_broker or self._queues[Rank.OTHER_PICTURE] or self._queues[Rank.SEARCHED]
            if spare:
                self._remove(next(iter(spare.values())))

    def holds(self, kind: Kind, name: str) -> bool:
        return (kind, name) in self._letters

    def first(self, *ranks: Rank) -> Letter | None:
        for rank in ranks:
            if letters := self._queues[rank].values():
                is_in_turn = rank in (Rank.UPDATE, Rank.SEARCHED)
                return next(iter(letters)) if is_in_turn else max(letters, key=lambda letter: letter.born_s)
        return None

    def mark_sent(self, letter: Letter) -> None:
        """All of it is with the client, which repeats it until the broker has it."""
        self._unqueue(letter)

    def mark_with_broker(self, letter: Letter, now_s: float) -> None:
        if (current := self._letters.get(letter.key)) is None:
            return
        if current.receipt_due_s is None:
            current.receipt_due_s = now_s + min(
                RECEIPT_WAIT_S * 2 ** min(current.tries, 9), MAX_RECEIPT_WAIT_S
            )
        if current is letter:
            self._with_broker[letter.key] = letter
            self._unsaved.add(letter.key)

    def hear_ground(self, receipts: list[Receipt], now_s: float) -> None:
        """What a listening station has still not stored was lost in the broker, and goes again."""
        for kind, name, seq in receipts:
            if (letter := self._letters.get((kind, name))) is not None:
                letter.receipt_due_s, letter.tries = None, 0
                if seq >= letter.seq:
                    self._remove(letter)
                elif letter.key in self._with_broker:
                    letter.receipt_due_s = now_s + RECEIPT_WAIT_S
        for letter in [*self._with_broker.values(), *self._queues[Rank.UPDATE].values()]:
            if letter.receipt_due_s is not None and now_s >= letter.receipt_due_s:
                self._unqueue(letter)
                letter.receipt_due_s, letter.sent_bytes, letter.is_update = None, 0, False
                letter.tries += 1
                self._queues[letter.rank][letter.key] = letter

    def save(self) -> None:
        if not self._unsaved:
            return
        try:
            with self._disk as disk:
                for key in self._unsaved:
                    if (letter := self._letters.get(key)) is None:
                        disk.execute("DELETE FROM letters WHERE kind = ? AND name = ?", key)
                    else:
                        row = (
                            letter.seq,
                            letter.payload,
                            letter.rank.name,
                            letter.born_s,
                            key in self._with_broker,
                        )
                        disk.execute(PUT_ROW, (*key, *row))
        except sqlite3.Error as error:
            if not self._is_failing:
                log_unwritable(self._path, error)
            self._is_failing = True
        else:
            self._unsaved.clear()
            self._is_failing = False

    def close(self) -> None:
        self.save()
        self._disk.close()

    def _hasten_picture(self, name: str) -> None:
        """It was taken at first sight, when its target was only possible."""
        if (picture := self._queues[Rank.POSSIBLE_PICTURE].pop(("picture", name), None)) is not None:
            picture.rank = Rank.LONE_PICTURE
            self._queues[picture.rank][picture.key] = picture
            self._unsaved.add(picture.key)

    def _unqueue(self, letter: Letter) -> None:
        for table in (self._queues[letter.rank], self._queues[Rank.UPDATE], self._with_broker):
            table.pop(letter.key, None)

    def _remove(self, letter: Letter) -> None:
        self._unqueue(letter)
        del self._letters[letter.key]
        self._unsaved.add(letter.key)
