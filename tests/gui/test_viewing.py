import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTextBrowser

from shapestudio.gui.controls.actions import COMMANDS
from shapestudio.gui.look.theme import THEMES
from shapestudio.gui.pages import PAGES
from shapestudio.gui.state import photos
from tests.gui.driver import RIGHT

RED = (255, 0, 0)

ON_A_SCALED_SCREEN = """
import sys
from pathlib import Path
from PySide6.QtCore import QEvent, QPointF, QSettings
from PySide6.QtWidgets import QApplication
import numpy as np
from tests.gui.driver import User

application = QApplication([])
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
user = User(Path(sys.argv[1]))
user.wheel((200, 150), 12)
shown = user.canvas.grab().toImage().copy()
pixels = np.frombuffer(shown.constBits(), np.uint8).reshape(shown.height(), shown.width(), 4)[..., :3]
rows, columns = np.nonzero(pixels[..., 2])
colours, ratio = len(np.unique(pixels[rows, columns], axis=0)), user.canvas.devicePixelRatioF()
user.mouse(QEvent.Type.MouseButtonPress, QPointF(columns.min(), rows.min()) / ratio)
user.mouse(QEvent.Type.MouseButtonRelease, QPointF(columns.max() + 1, rows.max() + 1) / ratio)
print(ratio, colours, *user.boxes()[0])
user.window.close()
"""


def marked_picture(size=(400, 300), patch=(198, 148, 203, 152)):
    picture = Image.new("RGB", size)
    picture.paste(RED, patch)
    return picture


def test_the_wheel_zooms_at_the_cursor_and_a_right_drag_pans(user):
    fitted, place = user.canvas.view, user.at((100, 80))
    user.wheel((100, 80), 4)
    assert user.canvas.view.scale > 2 * fitted.scale
    assert (user.at((100, 80)) - place).manhattanLength() < 1e-6
    target = user.at((120, 90))
    user.drag((100, 80), (120, 90), button=RIGHT)
    assert (user.at((100, 80)) - target).manhattanLength() < 1e-6
    user.press("Ctrl+0")
    assert user.canvas.magnification == pytest.approx(1)
    user.press("Ctrl+F")
    assert user.canvas.view == fitted


@pytest.mark.parametrize("factor", [1.5, 2])
def test_on_a_scaled_screen_pixels_are_sharp_and_clicks_land_on_them(tmp_path, factor):
    marked_picture().save(tmp_path / "a.png")
    environment = os.environ | {"QT_SCALE_FACTOR": str(factor), "QT_QPA_PLATFORM": "offscreen"}
    output = subprocess.check_output([sys.executable, "-c", ON_A_SCALED_SCREEN, tmp_path], env=environment, timeout=60)
    ratio, colours, *box = map(float, output.split())
    assert (ratio, colours) == (factor, 1)
    assert box == pytest.approx([198, 148, 203, 152], abs=0.06)


@pytest.mark.parametrize("most_copied", [photos._MOST_COPIED, 1_000_000], ids=["copied", "shared"])
def test_a_large_photograph_is_decoded_in_full_only_for_a_close_look(start, tmp_path, monkeypatch, most_copied):
    monkeypatch.setattr(photos, "_MOST_COPIED", most_copied)
    marked_picture((4000, 2400), (3001, 2001, 3002, 2002)).save(tmp_path / "large.bmp")
    user = start(tmp_path)
    assert not user.canvas.photo.is_complete
    user.wheel((3001.5, 2001.5), 20)
    user.settle()
    assert [user.colour_at((x, 2001.5)) for x in (3000.8, 3001.2, 3001.8, 3002.2)] == [(0, 0, 0), RED, RED, (0, 0, 0)]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_rotated_jpeg_is_shown_upright_and_never_changed(start, tmp_path, orientation):
    turn = Image.Transpose
    undoing = [None, turn.FLIP_LEFT_RIGHT, turn.ROTATE_180, turn.FLIP_TOP_BOTTOM, turn.TRANSPOSE]
    undoing = [*undoing, turn.ROTATE_90, turn.TRANSVERSE, turn.ROTATE_270][orientation - 1]
    upright, exif, path = marked_picture(patch=(40, 30, 120, 90)), Image.Exif(), tmp_path / "photo.JPG"
    exif[0x0112] = orientation
    (upright if undoing is None else upright.transpose(undoing)).save(path, exif=exif)
    original = path.read_bytes()
    user = start(path)
    assert np.allclose(user.colour_at((80, 60)), RED, atol=8)
    user.draw((40, 30, 120, 90))
    assert (user.canvas.photo.size, user.boxes(), path.read_bytes()) == ((400, 300), [(40, 30, 120, 90)], original)


def test_other_depths_and_kinds_of_image_look_right(start, tmp_path):
    ramp = np.tile(np.linspace(0, 1, 256), (64, 1))
    grey = Image.fromarray(np.round(ramp * 255).astype(np.uint8))
    Image.fromarray(np.round(ramp * 4095).astype(np.uint16)).save(tmp_path / "twelve.png")
    Image.fromarray(ramp.astype(np.float32)).save(tmp_path / "float.tif")
    grey.save(tmp_path / "png.jpg", format="PNG")
    for mode, name in (("P", "palette.png"), ("RGBA", "alpha.png"), ("CMYK", "cmyk.jpg"), ("RGB", "a.webp")):
        grey.convert(mode).save(tmp_path / name)
    user = start(tmp_path)
    assert len(user.listed) == 7
    for name in user.listed:
        assert user.image_name == name
        assert np.allclose([user.colour_at((x, 32)) for x in (64, 192)], [[64] * 3, [192] * 3], atol=8), name
        user.press("D")


def test_brightness_and_contrast_change_only_the_photograph_on_screen(user, folder):
    original, plain, around = (folder / "a.png").read_bytes(), user.colour_at((50, 50)), user.colour_at((-3, 50))
    user.page.panel.display.brightness.setValue(50)
    assert np.greater(user.colour_at((50, 50)), plain).all()
    user.page.panel.display.brightness.setValue(0)
    user.page.panel.display.contrast.setValue(50)
    assert np.ptp(user.colour_at((50, 50))) > np.ptp(plain)
    assert (user.colour_at((-3, 50)), (folder / "a.png").read_bytes()) == (around, original)


def test_hidden_boxes_are_neither_seen_nor_moved(user):
    plain = user.colour_at((80, 40))
    user.draw((50, 40, 150, 120))
    user.press("H")
    user.drag((100, 80), (200, 200))
    assert (user.colour_at((80, 40)), user.boxes()) == (plain, [(50, 40, 150, 120)])


def test_the_theme_reaches_the_canvas(user):
    for name in ("dark", "light"):
        user.commands[f"theme_{name}"].trigger()
        assert user.colour_at((-3, 50)) == QColor(THEMES[name].backdrop).getRgb()[:3]


def test_help_lists_every_key_and_no_key_has_two_meanings_on_a_page(user):
    user.press("F1")
    text = user.window.findChild(QTextBrowser).toPlainText()
    assert all(command.text.rstrip("…") in text for command in COMMANDS.values() if command.keys)
    for page in PAGES:
        offered = (one for one in COMMANDS.values() if one.needs == page or one.needs not in PAGES)
        keys = [key for command in offered for key in command.keys]
        assert len(keys) == len(set(keys))
