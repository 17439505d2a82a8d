"""Time outlining through the real window: from the mouse button's release until the outline is saved and painted.

    python benchmarks/clicks.py [--size 4000x3000] [--objects 20]

It uses the large networks if they are here; SHAPESTUDIO_NETWORKS set to an empty folder hides them. The window runs on
Qt's offscreen platform, unless QT_QPA_PLATFORM says otherwise. Each correcting click contradicts the outline, so none
is answered without the network.
"""

import argparse
import gc
import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from shapestudio.__main__ import prepare_process
from shapestudio.geometry.boxes import Box
from shapestudio.gui.shell.main_window import MainWindow
from shapestudio.gui.state.preferences import Preferences
from shapestudio.project.reshaping import covers
from shapestudio.workflows.networks import large_networks_present
from shapestudio.workflows.synthetic import HEIGHT, WIDTH, draw_scene

CLICKS_EACH = 5
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


class Hand:
    def __init__(self, window: MainWindow) -> None:
        self.window, self.page = window, window.page
        self.times: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def settle(self) -> None:
        while QApplication.processEvents() or self.window.session.jobs.running:
            time.sleep(0.001)

    def time(self, name: str, start: np.ndarray, end: np.ndarray, button: Qt.MouseButton = LEFT) -> None:
        canvas = self.page.panel.canvas
        first, last = (QPointF(*canvas.view.to_widget(point)).toPoint() for point in (start, end))
        QTest.mousePress(canvas, button, pos=first)
        QTest.mouseMove(canvas, last)
        began = time.perf_counter(), time.process_time()
        QTest.mouseRelease(canvas, button, pos=last)
        while QApplication.processEvents() or self.page.live_outliner.is_working:
            time.sleep(0.0005)
        QApplication.processEvents()  # The frame that shows it.
        self.times[name].append((time.perf_counter() - began[0], time.process_time() - began[1]))
        self.settle()

    def outline(self, box: Box, rng: np.random.Generator) -> None:
        marks = self.page.marks
        self.time("First click on an object", box.centre, box.centre)
        self.window.session.undo()
        self.settle()
        self.time("Box", *box.corners[[0, 2]])
        for point in rng.uniform(box[:2], box[2:], (CLICKS_EACH, 2)):
            is_inside = covers(marks.selected[0].annotation, point[None])[0]
            self.time("Click in the box", point, point, RIGHT if is_inside else LEFT)
        beyond = np.clip(np.add(box.centre, (0.65 * box.width, 0)), 1, np.subtract(marks.size, 1))
        self.time("Click beyond the box", beyond, beyond)


def write_scenes(folder: Path, count: int, size: tuple[int, int]) -> list[Box]:
    boxes = []
    for seed in range(count):
        scene = draw_scene(seed)
        Image.fromarray(cv2.resize(scene.rgb, size, interpolation=cv2.INTER_CUBIC)).save(folder / f"{seed:03}.jpg")
        boxes.append(Box.around(scene.objects[0].box.corners * size / (WIDTH, HEIGHT)))
    return boxes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", default="4000x3000", help="of the photographs")
    parser.add_argument("--objects", type=int, default=20)
    arguments = parser.parse_args()
    width, height = map(int, arguments.size.split("x"))
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    prepare_process()
    application = QApplication([])
    with tempfile.TemporaryDirectory() as name:
        boxes = write_scenes(Path(name), arguments.objects, (width, height))
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, name)
        Preferences().setValue("propose", False)
        window = MainWindow()
        gc.freeze()  # As the program does.
        window.resize(1366, 768)
        window.show()
        window.files.open(Path(name))
        hand, rng = Hand(window), np.random.default_rng(0)
        hand.settle()
        window.commands["click_add"].trigger()
        for box in boxes:
            hand.settle()
            hand.outline(box, rng)
            window.session.step(1)
        window.close()
    application.quit()
    size = "Large" if large_networks_present() else "Small"
    print(f"| {size} networks, ms | Median | 95% | Worst | Median processor time |\n|---|---|---|---|---|")
    for what, times in hand.times.items():
        waited, computed = 1000 * np.transpose(times)
        cells = (*np.percentile(waited, (50, 95, 100)), np.median(computed))
        print(f"| {what} | {' | '.join(f'{one:.0f}' for one in cells)} |")


if __name__ == "__main__":
    main()
