"""Small pictures for lists, decoded one at a time and only for the rows that are painted."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from shapestudio.errors import InputError
from shapestudio.gui.state.session import Session

T = TypeVar("T")

_MOST_WAITING = 60
_PAUSE_MILLISECONDS = 30


class Thumbnails(Generic[T]):
    def __init__(self, session: Session, job: str, most_kept: int, view: QWidget) -> None:
        """`view` is repainted whenever a picture has arrived."""
        self._jobs, self._job, self._most_kept, self._view = session.jobs, job, most_kept, view
        self._kept: dict[Hashable, T | None] = {}
        self._waiting: dict[Hashable, tuple[Callable[[], T], Callable[[InputError], object] | None]] = {}
        self._timer = QTimer(view, singleShot=True)
        self._timer.timeout.connect(self._decode_next)
        session.opened.connect(self.forget)
        session.pictures_changed.connect(self.forget)

    def get(
        self, key: Hashable, read: Callable[[], T], failed: Callable[[InputError], object] | None = None
    ) -> T | None:
        """None until `read` has run on a job's thread, or if it failed. With `failed`, a later call tries again."""
        if key not in self._kept:
            self._waiting[key] = read, failed
            if len(self._waiting) > _MOST_WAITING:
                del self._waiting[next(iter(self._waiting))]  # It was scrolled past long ago.
            self._timer.start(0)
        return self._kept.get(key)

    def forget(self) -> None:
        self._kept.clear()
        self._waiting.clear()

    def _decode_next(self) -> None:
        if not self._waiting or self._job in self._jobs.running:
            return
        if "photo" in self._jobs.running:
            # The photograph that the user waits for gets the processor first.
            self._timer.start(_PAUSE_MILLISECONDS)
            return
        key, (read, failed) = next(iter(self._waiting.items()))

        def fail(error: InputError) -> None:
            if failed:
                failed(error)
                self._move_on(key)
            else:
                self._keep(key, None)

        self._jobs.start(self._job, lambda progress: read(), partial(self._keep, key), failed=fail)

    def _keep(self, key: Hashable, picture: T | None) -> None:
        self._kept[key] = picture
        if len(self._kept) > self._most_kept:
            del self._kept[next(iter(self._kept))]
        self._move_on(key)

    def _move_on(self, key: Hashable) -> None:
        self._waiting.pop(key, None)
        self._view.update()
        self._decode_next()
