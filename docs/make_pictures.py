"""Make the manual's pictures from the demo, in the real window.

python -m docs.make_pictures [--to FOLDER] [JOB...]
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageQt
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QSplitter, QWidget

from shapestudio.gui.canvas.overlay_style import OverlayStyle, choose_style
from shapestudio.gui.shell.tour import Tour
from shapestudio.gui.state.preferences import Preferences
from shapestudio.io.drawings import drawing_to_svg
from shapestudio.render.annealing import films_to_gif
from shapestudio.workflows.demo.run import Demo, run_demo
from shapestudio.workflows.demo.scenes import RULER
from tests.gui.driver import User

SIZE = (1366, 820)
OPACITY = 15
"""Of masks, in percent, so that the objects keep their own colours."""
QUALITY = 82
"""Of WebP. The window's text stays sharp, at a tenth of the size of a PNG file."""


class Photographer(User):
    def __init__(self, folder: Path, theme: str) -> None:
        choose_style(OverlayStyle(opacity=OPACITY), Preferences())
        super().__init__()
        self.folder = folder
        self.window.resize(*SIZE)
        self.commands[f"theme_{theme}"].trigger()

    def rest(self, seconds: float = 0.6) -> None:
        """Until no job has run for a moment, by when thumbnails and galleries are drawn too."""
        quiet_from = time.monotonic()
        while time.monotonic() - quiet_from < seconds:
            QApplication.processEvents()
            time.sleep(0.005)
            if self.session.jobs.running:
                quiet_from = time.monotonic()

    def lower_table(self) -> None:
        self.page.view.findChild(QSplitter).setSizes((530, 160))
        self.rest()

    def save(self, name: str, widget: QWidget) -> None:
        picture: Image.Image = ImageQt.fromqpixmap(widget.grab())
        picture.convert("RGB").save(self.folder / f"{name}.webp", quality=QUALITY, method=6)

    def shoot(self, name: str, *, whole: bool = True) -> None:
        self.rest()
        self.window.banner.dismiss()
        self.rest(0.1)
        self.save(name, self.window if whole else self.page.view)

    def shoot_dialog(self, name: str, opening: Callable[[], object], *texts: str, accept: bool) -> None:
        def answer() -> None:
            if (dialog := QApplication.activeModalWidget()) is None:
                QTimer.singleShot(100, answer)
                return
            for field, text in zip(dialog.findChildren(QLineEdit), texts, strict=False):
                field.setText(text)
            QTimer.singleShot(1000, lambda: (self.save(name, dialog), dialog.done(accept)))

        QTimer.singleShot(100, answer)
        opening()
        self.rest()


def label(user: Photographer, demo: Demo) -> None:
    tour = Tour(user.window, demo.stops)
    user.shoot("find")
    tour.buttons["Click"].click()
    user.rest()
    tour.hide()
    user.press("Q")
    user.click((172, 115))
    user.shoot("clicks")
    user.press("Esc", "Esc")
    tour.buttons["Label"].click()
    user.rest(2)
    user.shoot("proposals")
    for _ in range(4):
        user.rest(1.5)
        user.press("Space")
    user.commands["outline_all"].trigger()
    user.rest()
    # The mistake that the Review page is to find.
    user.session.go_to(next(iter(user.session.catalogue.entries)))
    user.rest()
    user.click(demo.results[0].annotations[0].box.centre)
    user.press("Ctrl+2" if demo.results[0].annotations[0].label != "starfish" else "Ctrl+1", "Alt+7")
    user.shoot("review")
    user.press("Y")
    user.shoot_dialog("split", lambda: user.pick_from_menu("export", "YOLO polygons"), accept=False)


def study(user: Photographer, demo: Demo) -> None:
    user.open(demo.folder / "fish.shapestudio")
    learn = user.window.show_page("learn")
    user.rest()
    learn.form.editors["method"].setCurrentText("paper")
    user.press("Ctrl+L")
    for stage in ("refinement", "compare"):
        learn.show_stage(stage)
        user.rest()
        user.shoot(stage, whole=stage == "refinement")

    user.commands["theme_dark"].trigger()
    detect, travels = user.window.show_page("detect"), {}
    for entry in list(user.session.catalogue.entries.values()):
        user.session.go_to(entry.id)
        user.rest(0.2)
        if detect.chosen and detect.chosen.score > 0.9:
            match = detect.chosen.match
            travels[entry.id] = np.abs(match.points - match.iteration(0).points).mean() / match.placement.size
    # The shape that has the furthest to go shows best what the annealing does.
    user.session.go_to(max(travels, key=travels.get))
    user.rest()
    detect.show_tab("annealing")
    user.rest()
    (user.folder / "annealing.gif").write_bytes(films_to_gif([detect.stages.player.film], side=480))
    detect.show_tab("start")
    bending = detect.inspector.schedule.sliders["bending"]
    bending.setValue(bending.maximum())
    user.shoot("start")

    user.session.go_to(next(iter(user.session.catalogue.entries)))
    corners = np.where(np.arange(11) % 2, 70, 200) * np.exp(2j * np.pi * (np.arange(11) / 10 - 0.25)) + 250 + 250j
    star = np.column_stack([corners.real, corners.imag])
    (drawing := demo.folder / "star.svg").write_text(drawing_to_svg([star]))
    user.will_answer("star")
    user.drop(drawing)
    user.shoot("sketch")


def measure(user: Photographer, demo: Demo) -> None:
    user.open(demo.folder / "specimens.shapestudio")
    user.press("K", "J")
    user.shoot("landmarks")
    user.press("Esc", "Alt+6", "U")
    user.click(RULER[:2])
    user.will_answer("300 mm")
    user.click(RULER[2:])
    user.rest()
    user.lower_table()
    user.page.pick(user.page.photograph.rows[2])
    user.shoot("measure")
    user.page.show_view(user.page.space)
    user.shoot("shape-space")


def inspect(user: Photographer, demo: Demo) -> None:
    user.open(demo.folder / "parts")
    drawing = demo.folder / "parts" / "bracket.dxf"
    user.shoot_dialog("new-part", lambda: user.drop(drawing), "bracket", "0.5 mm", accept=True)
    user.lower_table()
    user.page.pick(4)
    user.shoot("parts")


JOBS = {label: "dark", study: "light", measure: "light", inspect: "dark"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help="study, label, measure or inspect; all of them by default")
    parser.add_argument("--to", type=Path, default=Path(__file__).parent / "pictures")
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        demo = run_demo(Path(scratch) / "demo")
        shutil.copy(demo.folder / "sea.shapestudio", demo.folder / "fish.shapestudio")
        for job, theme in JOBS.items():
            if job.__name__ in arguments.jobs or not arguments.jobs:
                QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, f"{scratch}/{job.__name__}")
                user = Photographer(arguments.to, theme)
                job(user, demo)
                user.window.close()
    application.quit()


if __name__ == "__main__":
    main()
