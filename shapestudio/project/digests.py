"""A digest of what each class learns from. After an edit only the images that it touched are read again."""

import hashlib
import struct
import threading
from collections import defaultdict

from shapestudio.project.store import Store

_BOXES = "SELECT class_id, image_id, x1, y1, x2, y2, checksum FROM objects WHERE NOT (left_out OR ignored)"
_REJECTIONS = "SELECT class_id, image_id, x1, y1, x2, y2 FROM verdicts WHERE rejected NOTNULL"
_MOST_SINGLE_IMAGES = 1000
_NUMBERS = struct.Struct("<5d")


class TrainingDigests:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._terms: dict[int, dict[int, int]] = {}
        """By image, the hash of its boxes of each class."""
        self._totals: dict[int, int] = defaultdict(int)
        self._is_read = False

    def of(self, class_id: int) -> str:
        self.update()
        with self._lock:
            return f"{self._totals[class_id]:064x}"

    def update(self) -> None:
        with self._lock:
            images, was_read, self._is_read = self._store.take_touched_images(), self._is_read, False
            if not was_read or images is None or len(images) > _MOST_SINGLE_IMAGES:
                self._terms.clear()
                self._totals.clear()
                self._read("")
            elif images:
                for image_id in images:
                    for class_id, term in self._terms.pop(image_id, {}).items():
                        self._totals[class_id] ^= term
                self._read(f"AND image_id IN ({', '.join(map(str, images))})")
            self._is_read = True

    def _read(self, condition: str) -> None:
        boxes: dict[tuple[int, int], bytearray] = defaultdict(bytearray)
        for row in self._store.rows(f"{_BOXES} {condition} ORDER BY id"):
            boxes[row[:2]] += _NUMBERS.pack(*row[1:-1]) + (
                row["checksum"].to_bytes(8, signed=True) if row["checksum"] else b""
            )
        for row in self._store.rows(f"{_REJECTIONS} {condition} ORDER BY id"):
            boxes[row[:2]] += b"not" + _NUMBERS.pack(*row[1:])
        for (class_id, image_id), packed in boxes.items():
            term = self._terms.setdefault(image_id, {})[class_id] = int.from_bytes(hashlib.sha256(packed).digest())
            self._totals[class_id] ^= term
