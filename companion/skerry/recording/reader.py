"""Reads a recording from its start, so that one cut short by a loss of power gives all that it holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mcap.records import Channel, Chunk, McapRecord, Message, Metadata
from mcap.stream_reader import StreamReader, breakup_chunk
from pydantic import ValidationError

from skerry.errors import SkerryError
from skerry.recording.records import FORMAT_VERSION, JSON_TOPICS, METADATA_NAME, SETUP

MAX_RECORD_BYTES = 100_000_000  # the recorder's are about 1 MB


class Entry(NamedTuple):
    topic: str
    time_us: int
    value: Any  # bytes, or the topic's record


class Recording:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise SkerryError(f"{path} is not a file. Give a flight-NNNNNN.mcap that skerry run wrote.")
        self.path = path
        self.is_whole = False  # known once it has been read through
        self.read_bytes = 0
        abouts = (each for each in self._records() if isinstance(each, Metadata))
        about = next((each.metadata for each in abouts if each.name == METADATA_NAME), {})
        try:
            if int(about["version"]) > FORMAT_VERSION:
                raise SkerryError(f"{path} was recorded by a later release. Upgrade Skerry to read it.")
            self.part, self.setup = int(about["part"]), SETUP.validate_json(about["setup"])
        except (KeyError, ValueError) as error:
            raise SkerryError(f"{path} is not a recording. Give an .mcap that skerry run wrote.") from error

    def __iter__(self) -> Iterator[Entry]:
        topics = {}
        for record in self._records():
            if isinstance(record, Channel):
                topics[record.id] = record.topic
            elif isinstance(record, Message) and record.channel_id in topics:
                topic, value = topics[record.channel_id], record.data
                try:
                    value = JSON_TOPICS[topic].validate_json(value) if topic in JSON_TOPICS else value
                except ValidationError as error:
                    raise SkerryError(
                        f"{self.path} has an altered {topic} record. Use the original."
                    ) from error
                yield Entry(topic, record.log_time // 1000, value)

    def _records(self) -> Iterator[McapRecord]:
        with self.path.open("rb") as file:
            try:
                for record in StreamReader(
                    file, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES
                ).records:
                    if not isinstance(record, Chunk):
                        yield record
                    elif record.uncompressed_size <= MAX_RECORD_BYTES:
                        self.read_bytes = file.tell()
                        yield from breakup_chunk(record, validate_crc=True)
                    else:
                        return
            except Exception:  # a torn record fails in the reader, in zstd or in struct, with no common base
                return
        self.is_whole = True
