"""Make the picture of the page on inspecting parts, in the real window.

python -m docs.make_parts_picture
"""

import os
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from tests.gui.driver import User
from tests.rigid.scenes import BRACKET, circle, model_of, picture, pose, ring


def tray() -> Image.Image:
    outer, large, small = BRACKET
    notched = ring(*outer[:5], (6, 40), (6, 35), (-6, 35), (-6, 40), outer[5])
    layers = [
        (BRACKET, pose(130, 140, 20, 1.6), 165),
        (BRACKET, pose(205, 160, 165, 1.6), 215),
        ([notched, large, small], pose(440, 140, -30, 1.6), 200),
        ([outer, large], pose(650, 150, 75, 1.6), 190),
        ([outer, circle(-27, -20, 9.5), small], pose(850, 140, 200, 1.6), 205),
    ]
    return Image.fromarray(picture(*layers, size=(980, 330)))


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        (folder := Path(scratch) / "brackets").mkdir()
        tray().save(folder / "tray.png")
        model = model_of(BRACKET, label="bracket", unit="mm", tolerance="0.5 mm")
        model.save(Path(scratch) / "bracket.shapemodel")
        user = User(folder)
        user.window.resize(1366, 768)
        user.commands["theme_dark"].trigger()
        user.drop(Path(scratch) / "bracket.shapemodel")
        user.window.show_page("measure").find_parts()
        user.settle()
        user.page.pick(3)
        user.window.banner.dismiss()
        user.settle()
        for _ in range(5):  # Each round lets one more level of the layout settle.
            application.processEvents()
        user.window.grab().save(str(Path(__file__).parent / "pictures/rigid.png"))
        user.window.close()
    application.quit()


if __name__ == "__main__":
    main()
