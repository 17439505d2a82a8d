"""Make the manual's pictures from the demo, in the real window.

python docs/make_pictures.py [FOLDER]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from shapestudio.gui.shell.main_window import MainWindow
from shapestudio.render.annealing import films_to_gif
from shapestudio.render.scenes import with_one_palette
from shapestudio.workflows.demo import run_demo

SIZE = (1366, 768)
SCENE = "new/scene-3.png"


def settle(window: MainWindow) -> None:
    """Until no job has run for a moment, by when thumbnails and galleries are drawn too."""
    quiet_from = time.monotonic()
    while time.monotonic() - quiet_from < 0.4:
        QApplication.processEvents()
        time.sleep(0.002)
        if window.session.jobs.running:
            quiet_from = time.monotonic()


def take_pictures(window: MainWindow, folder: Path) -> None:
    def shoot(name: str, *, whole: bool = True) -> None:
        settle(window)
        path = folder / f"{name}.png"
        (window if whole else window.page.view).grab().save(str(path))
        with Image.open(path) as picture:
            rgb = picture.convert("RGB")
        # The small pictures can do with a palette, which makes their files a third as large.
        (rgb if whole else with_one_palette([np.asarray(rgb)])[0]).save(path, optimize=True)

    window.commands["theme_light"].trigger()
    learn = window.show_page("learn")
    settle(window)
    for stage in ("votes", "retracing", "modes", "compare"):
        learn.show_stage(stage)
        settle(window)
        if stage == "modes":
            learn.views[stage].sliders[0].setValue(220)
        shoot(stage, whole=False)
    learn.show_stage("refinement")
    shoot("learn")

    window.commands["theme_dark"].trigger()
    session = window.session
    new = {entry.name: entry.id for entry in session.catalogue.entries.values() if entry.name.startswith("new/")}
    session.go_to(new[SCENE])
    detect = window.show_page("detect")
    shoot("detect")
    detect.show_tab("outlining")
    shoot("outline", whole=False)
    detect.show_tab("maps")
    shoot("proposals", whole=False)
    travels = {}
    for image_id in new.values():
        session.go_to(image_id)
        settle(window)
        if detect.chosen and detect.chosen.score > 0.9:
            match = detect.chosen.match
            travels[image_id] = np.abs(match.points - match.iteration(0).points).mean() / match.placement.size
    # The shape that has the furthest to go shows best what the annealing does.
    session.go_to(max(travels, key=travels.get))
    detect.show_tab("annealing")
    settle(window)
    player = detect.stages.player
    (folder / "annealing.gif").write_bytes(films_to_gif([player.film], side=600))
    detect.show_tab("start")
    bending = detect.inspector.schedule.sliders["bending"]
    bending.setValue(bending.maximum())
    shoot("annealing")


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "pictures"
    folder.mkdir(exist_ok=True)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        project = run_demo(Path(scratch)).project
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        window = MainWindow(page="learn")
        window.resize(*SIZE)
        window.show()
        window.files.open(project)
        settle(window)
        take_pictures(window, folder)
        window.close()
    application.quit()


if __name__ == "__main__":
    main()
