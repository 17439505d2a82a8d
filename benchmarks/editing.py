"""Time the frames of every editing gesture on an image with 500 masks in 17 classes, and print a table.

    python -m benchmarks.editing [--masks 500] [--size 1920 1080] [--cpu]

It works the real window with mouse events, on Qt's offscreen platform unless QT_QPA_PLATFORM says otherwise. A frame
lasts from an event until its result has been painted. The step that ends a gesture also writes the project to disk.
"""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, QSettings, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.geometry.boxes import Box
from shapestudio.gui.state.preferences import Preferences
from shapestudio.project import create_project
from tests.gui.driver import LEFT, NO_BUTTON, PLAIN, RIGHT, User, wait_until

SIZE = (4000, 3000)
CLASSES, VERTICES, STEPS, REPEATS = 17, 80, 40, 5
REST_SECONDS = 0.2


def make_project(folder: Path, count: int) -> Path:
    """Wavy discs on a grid, over a photograph of 12 megapixels."""
    Image.fromarray(skimage.data.coffee()).resize(SIZE).save(folder / "a.jpg")
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, VERTICES, endpoint=False)
    columns = int(np.ceil(np.sqrt(count * SIZE[0] / SIZE[1])))
    pitch, masks = SIZE[0] / (columns + 1), []
    for index in range(count):
        radii = pitch * (0.44 + 0.05 * np.sin(5 * angles + rng.uniform(0, 6)))
        ring = (
            pitch * np.add(divmod(index, columns)[::-1], 0.7) + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        )
        masks.append(Annotation(f"class {index % CLASSES}", Box.around(ring), (ring,)))
    data = DataSet((AnnotatedImage(folder / "a.jpg", "a.jpg", SIZE, tuple(masks)),), ())
    create_project(folder / "masks.shapestudio", data).close()
    return folder / "masks.shapestudio"


class Stopwatch:
    def __init__(self, user: User, clock: Callable[[], float]) -> None:
        self.user, self._clock = user, clock
        self.frames: dict[str, list[float]] = defaultdict(list)
        self.endings: dict[str, list[float]] = defaultdict(list)

    def time(self, act: Callable[[], object]) -> float:
        start = self._clock()
        act()
        QApplication.processEvents()
        return 1000 * (self._clock() - start)

    def move(self, name: str, path: Iterable[QPointF], held: Qt.MouseButton = NO_BUTTON) -> None:
        self.frames[name] += [
            self.time(partial(self.user.mouse, QEvent.Type.MouseMove, at, NO_BUTTON, held)) for at in path
        ]

    def drag(self, name: str, start: np.ndarray, step: QPointF, button: Qt.MouseButton = LEFT) -> None:
        path = [self.user.at(start) + index * step for index in range(STEPS)]
        mouse = self.user.mouse
        self.frames[name].append(self.time(partial(mouse, QEvent.Type.MouseButtonPress, path[0], button, button)))
        self.move(name, path[1:], button)
        self.endings[name].append(
            self.time(partial(mouse, QEvent.Type.MouseButtonRelease, path[-1], button, NO_BUTTON))
        )

    def edit(self, name: str, start: np.ndarray, step: QPointF) -> None:
        """A drag that must change the project, and is taken back."""
        store = self.user.session.project.store
        before = store.next_undo
        self.drag(name, start, step)
        assert store.next_undo is not before, name
        self.user.press("Ctrl+Z")

    def zoom(self, name: str, at: QPointF) -> None:
        for notches in (*[1] * 8, *[-1] * 8):
            turn = QWheelEvent(
                at, at, QPoint(), QPoint(0, 120 * notches), NO_BUTTON, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
            )
            self.frames[name].append(self.time(partial(QApplication.sendEvent, self.user.canvas, turn)))

    def rest(self) -> None:
        end = time.monotonic() + REST_SECONDS
        self.user.press("Ctrl+F")
        wait_until(lambda: time.monotonic() > end)


def work(watch: Stopwatch, share: float) -> None:
    """Every gesture once, on the mask that comes at this share of all."""
    user, step = watch.user, QPointF(2, 1)
    shape = user.page.marks.all[int(share * len(user.page.marks.all))].annotation
    centre = shape.box.centre
    watch.move("Pointing across the masks", (user.at(centre) + index * 4 * step for index in range(STEPS)))
    watch.frames["Selecting a mask"].append(watch.time(partial(user.click, centre)))
    watch.edit("Moving a mask", centre, step)
    watch.edit("Dragging a vertex", shape.polygons[0][0], step)
    for key, name in (("B", "Painting"), ("Shift+B", "Erasing"), ("R", "Drawing a box")):
        user.press(key)
        watch.edit(name, centre, step)
    user.press("Ctrl+A")
    watch.edit("Moving all masks", centre, step / 4)
    user.press("Esc")
    watch.drag("Panning", centre, step, RIGHT)
    watch.rest()
    watch.zoom("Zooming", user.at(centre))
    watch.frames["Painting everything afresh"].append(watch.time(user.canvas.fit))
    watch.rest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--masks", type=int, default=500)
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080), help="of the window")
    parser.add_argument("--cpu", action="store_true", help="count the processor's time, for a busy machine")
    options = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        for assistance in ("propose", "outline"):
            Preferences().setValue(assistance, False)
        user = User(make_project(Path(folder), options.masks))
        user.window.resize(*options.size)
        watch = Stopwatch(user, time.process_time if options.cpu else time.perf_counter)
        watch.rest()
        for share in np.linspace(0.3, 0.6, REPEATS):
            work(watch, share)
        user.window.close()
    application.quit()
    print("| Milliseconds | Median frame | 95th percentile | Letting go |\n|---|--:|--:|--:|")
    for name, frames in watch.frames.items():
        ending = f"{np.median(watch.endings[name]):.0f}" if name in watch.endings else ""
        print(f"| {name} | {np.median(frames):.1f} | {np.percentile(frames, 95):.1f} | {ending} |")


if __name__ == "__main__":
    main()
