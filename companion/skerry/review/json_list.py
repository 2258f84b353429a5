"""A long JSON list that goes to disk in parts, so that memory does not grow with a video's length."""

import json
from pathlib import Path


class JsonList:
    """The file is whole between calls, even if it is never closed."""

    def __init__(self, path: Path, is_geojson: bool = False) -> None:
        self._file = path.open("wb")
        self._unsaved = ['{"type": "FeatureCollection", "features": [' if is_geojson else "["]
        self._ending = b"\n]}\n" if is_geojson else b"\n]\n"
        self._separator = "\n"
        self._items_end = 0
        self.save()

    def append(self, item: object) -> None:
        text, self._separator = self._separator + json.dumps(item), ",\n"
        self._unsaved.append(text)

    def save(self) -> None:
        data = "".join(self._unsaved).encode()
        self._file.seek(self._items_end)
        self._file.write(data + self._ending)
        self._file.flush()
        self._items_end, self._unsaved = self._items_end + len(data), []

    def close(self) -> None:
        with self._file:
            self.save()
