"""Decoding the current photograph and its neighbours, at no more pixels than the screen needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QImage

from shapestudio.errors import InputError
from shapestudio.gui.state.jobs import Jobs
from shapestudio.io.images import image_size, read_image, read_thumbnail
from shapestudio.progress import Progress
from shapestudio.project import Project

_QUICK_SIDE = 900
"""While the user waits, a large view gets a copy of this size first, and then asks for the rest."""
_MOST_COPIED = 24_500_000
"""Pixels. A larger level is painted straight from the decoded array, which is slower but takes no further memory."""


@dataclass(frozen=True, eq=False)
class Photo:
    size: tuple[int, int]
    """Of the image itself, whatever the levels hold."""
    levels: tuple[QImage, ...]
    """Copies from the smallest to the largest."""
    arrays: tuple[np.ndarray, ...] = ()
    """Those whose memory the levels share."""

    @property
    def is_complete(self) -> bool:
        return self.levels[-1].width() == self.size[0]

    def level(self, scale: float) -> QImage:
        """The smallest copy that has a pixel for each of the screen's, or else the largest."""
        return next((level for level in self.levels if level.width() >= scale * self.size[0] - 1), self.levels[-1])


def as_qimage(rgb: np.ndarray) -> QImage:
    """A copy in the format that Qt paints fastest."""
    rgb = np.ascontiguousarray(rgb)
    return _sharing(rgb).convertToFormat(QImage.Format.Format_RGB32)


def _sharing(rgb: np.ndarray) -> QImage:
    return QImage(rgb.data, rgb.shape[1], rgb.shape[0], rgb.strides[0], QImage.Format.Format_RGB888)


class Photos(QObject):
    changed = Signal()
    """The current photograph has arrived, become sharper, failed, or is another."""
    failed = Signal(int, object)
    """An image's id, and the InputError."""

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self.side = _QUICK_SIDE
        """The longer side of the view, in the screen's pixels."""
        self._jobs = jobs
        self._project: Project | None = None
        self._wanted: list[int] = []
        """The current image, then those that are likely to follow."""
        self._previews: dict[int, Photo | str] = {}
        """A string says why there is none."""
        self._complete: Photo | None = None
        self._decoding: int | None = None

    @property
    def current(self) -> Photo | None:
        preview = self._current_preview()
        return self._complete or (preview if isinstance(preview, Photo) else None)

    @property
    def problem(self) -> str:
        preview = self._current_preview()
        return preview if isinstance(preview, str) else ""

    def reset(self, project: Project) -> None:
        self._project = project
        self._jobs.cancel("photo", "next photo")
        self._previews.clear()

    def aim(self, image_id: int | None, nearby: Sequence[int]) -> None:
        self._wanted = [] if image_id is None else [image_id, *nearby]
        self._previews = {key: photo for key, photo in self._previews.items() if key in self._wanted}
        self._complete = None
        self._jobs.cancel("photo", "whole photo")
        being_prefetched = "next photo" in self._jobs.running and self._decoding == image_id
        if image_id is not None and image_id not in self._previews and not being_prefetched:
            self._decode("photo", image_id, _QUICK_SIDE)
        else:
            self._prefetch()

    def sharpen(self) -> None:
        """Decode all pixels of the current photograph, for a closer look."""
        photo, project = self.current, self._project
        if project and photo and not photo.is_complete and "whole photo" not in self._jobs.running:
            work = partial(_read_complete, project, self._wanted[0], self.side)
            self._jobs.start("whole photo", work, self._on_complete, failed=partial(self._on_failure, self._wanted[0]))

    def _current_preview(self) -> Photo | str | None:
        return self._previews.get(self._wanted[0]) if self._wanted else None

    def _decode(self, kind: str, image_id: int, side: int) -> None:
        assert self._project is not None
        work = partial(_read_preview, self._project, image_id, side)
        self._jobs.start(kind, work, partial(self._keep, image_id), failed=partial(self._on_failure, image_id))

    def _prefetch(self) -> None:
        waiting = [image_id for image_id in self._wanted if image_id not in self._previews]
        if waiting and self._jobs.running.keys().isdisjoint(("photo", "next photo")):
            self._decoding = waiting[0]
            self._decode("next photo", waiting[0], max(self.side, _QUICK_SIDE))

    def _keep(self, image_id: int, preview: Photo | str) -> None:
        if image_id in self._wanted:
            self._previews[image_id] = preview
            if image_id == self._wanted[0]:
                self.changed.emit()
        self._prefetch()

    def _on_failure(self, image_id: int, error: InputError) -> None:
        self.failed.emit(image_id, error)
        self._keep(image_id, str(error))

    def _on_complete(self, photo: Photo) -> None:
        self._complete = photo
        self.changed.emit()


def _read_preview(project: Project, image_id: int, side: int, progress: Progress) -> Photo:
    source = project.source(image_id)
    size = image_size(source)
    return _photo(size, as_qimage(read_thumbnail(source, max(size) if max(size) <= 2 * side else side)), side)


def _read_complete(project: Project, image_id: int, side: int, progress: Progress) -> Photo:
    rgb = read_image(project.source(image_id))
    size, shared = (rgb.shape[1], rgb.shape[0]), list[np.ndarray]()
    while rgb.shape[0] * rgb.shape[1] > _MOST_COPIED and min(rgb.shape[:2]) > 1:
        import cv2

        shared.insert(0, rgb)
        rgb = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return Photo(size, (*_photo(size, as_qimage(rgb), side).levels, *map(_sharing, shared)), tuple(shared))


def _photo(size: tuple[int, int], largest: QImage, side: int) -> Photo:
    """Qt's quick filter is clean only down to half the size, hence a copy for each halving."""
    levels = [largest]
    while max(levels[0].width(), levels[0].height()) > side and min(levels[0].width(), levels[0].height()) > 1:
        smooth = Qt.TransformationMode.SmoothTransformation
        levels.insert(0, levels[0].scaled(levels[0].size() / 2, mode=smooth))
    return Photo(size, tuple(levels))
