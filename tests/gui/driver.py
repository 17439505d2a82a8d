"""Works the real window as a user would: with the mouse, the keys and its dialogs."""

import threading
import time

import numpy as np
from PIL import Image
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from shapestudio.gui.shell.main_window import MainWindow
from shapestudio.project import read_project

LEFT, RIGHT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.NoButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


def write_pictures(folder, *names, size=(400, 300), colour=(90, 120, 150)):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size, colour).save(folder / name)
    return folder


def wait_until(condition, seconds=10):
    """Sleeps between events, since Qt's own waiting keeps the jobs' threads from running."""
    deadline = time.monotonic() + seconds
    while QApplication.processEvents() or not condition():
        assert time.monotonic() < deadline, "the window did not get there in time"
        time.sleep(0.002)


def job_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("shapestudio")]


class User:
    def __init__(self, path=None, **options):
        self.window = MainWindow(**options)
        self.session, self.commands = self.window.session, self.window.commands
        self.window.resize(1200, 700)
        self.window.show()
        if path:
            self.open(path)

    @property
    def page(self):
        return self.window.page

    @property
    def canvas(self):
        return self.page.panel.canvas

    @property
    def image_name(self):
        return self.page.panel.name.text()

    @property
    def listed(self):
        return [self.session.catalogue.entries[image_id].name for image_id in self.session.catalogue.shown]

    @property
    def notice(self):
        return self.window.banner.notice

    def saved(self):
        """What a second reader finds in the file: (label, left, top, right, bottom) by image name."""
        return {
            image.name: [(one.label, *(round(side, 3) for side in one.box)) for one in image.annotations]
            for image in read_project(self.session.project.path).images
        }

    def boxes(self):
        return [one[1:] for one in self.saved().get(self.image_name, [])]

    def settle(self):
        # Long enough for the core to compile.
        wait_until(lambda: not self.session.jobs.running, 300)

    def open(self, path):
        self.window.files.open(path)
        self.settle()

    def press(self, *keys):
        if QApplication.activeWindow() is not self.window:
            self.window.activateWindow()
            wait_until(lambda: QApplication.activeWindow() is self.window)
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self.window.focusWidget() or self.window, combination.key(), combination.keyboardModifiers())
            self.settle()

    def at(self, point):
        return QPointF(*self.canvas.view.to_widget(np.array(point, float)))

    def mouse(self, kind, position, button=LEFT, held=LEFT, modifiers=PLAIN):
        event = QMouseEvent(kind, position, self.canvas.mapToGlobal(position), button, held, modifiers)
        QApplication.sendEvent(self.canvas, event)
        QApplication.processEvents()

    def hover(self, point):
        self.mouse(QEvent.Type.MouseMove, self.at(point), NO_BUTTON, NO_BUTTON)

    def drag(self, start, end, modifiers=PLAIN, button=LEFT, release=True):
        first, last = self.at(start), self.at(end)
        self.mouse(QEvent.Type.MouseButtonPress, first, button, button, modifiers)
        for position in ((first + last) / 2, last):
            self.mouse(QEvent.Type.MouseMove, position, NO_BUTTON, button, modifiers)
        if release:
            self.mouse(QEvent.Type.MouseButtonRelease, last, button, NO_BUTTON, modifiers)

    def draw(self, *boxes):
        for box in boxes:
            self.drag(box[:2], box[2:])

    def click(self, point, modifiers=PLAIN, button=LEFT):
        self.drag(point, point, modifiers, button)

    def double_click(self, point):
        self.click(point)
        self.mouse(QEvent.Type.MouseButtonDblClick, self.at(point))
        self.mouse(QEvent.Type.MouseButtonRelease, self.at(point), held=NO_BUTTON)

    def wheel(self, point, notches):
        self.turn_wheel(self.canvas, self.at(point), notches)

    def turn_wheel(self, widget, position, notches):
        phase = Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(position, position, QPoint(), QPoint(0, 120 * notches), NO_BUTTON, PLAIN, phase, False)
        QApplication.sendEvent(widget, event)
        self.settle()

    def click_row(self, rows, row, modifiers=PLAIN):
        QTest.mouseClick(rows.viewport(), LEFT, modifiers, rows.visualRect(rows.model().index(row)).center())
        self.settle()

    def click_on(self, widget, position):
        QTest.mouseClick(widget, LEFT, PLAIN, position)
        self.settle()

    def click_card(self, gallery, index):
        self.click_on(gallery.viewport(), gallery.cell(index).center())

    def click_tab(self, name):
        tab = self.page.guide.tabs[name]
        assert tab.isVisible()
        self.click_on(tab, tab.rect().center())

    def pick_from_menu(self, command, title):
        (action,) = (one for one in self.commands[command].menu().actions() if title in one.text())
        action.trigger()
        self.settle()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window, kind(QPointF(600, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
        self.settle()

    def will_answer(self, text=None, accept=True):
        """Deal with the next dialog that opens."""

        def answer():
            dialog = QApplication.activeModalWidget()
            if dialog is None:
                QTimer.singleShot(1, self.window, answer)
                return
            if text is not None:
                dialog.findChild(QLineEdit).setText(text)
            dialog.done(int(accept))

        QTimer.singleShot(0, self.window, answer)

    def colour_at(self, point):
        """What the screen shows at an image point."""
        position = self.at(point) * self.canvas.devicePixelRatioF()
        return self.canvas.grab().toImage().pixelColor(int(position.x()), int(position.y())).getRgb()[:3]
