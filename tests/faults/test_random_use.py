"""A seeded random user on every page."""

import ctypes
import gc
import platform
import random
from collections import Counter

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QLineEdit, QSlider, QWidget

from shapestudio.gui.controls.actions import COMMANDS
from shapestudio.gui.pages import PAGES
from tests.chance import ROUNDS, SEED
from tests.gui.driver import LEFT, PLAIN, SHIFT
from tests.project.support import contents

ACTIONS_PER_PAGE = 18
KEYS = ("Left", "Shift+Down", "1", "2", "Ctrl+1", "Space", ",", ".", "Esc", "Return")
# These leave the project or the page, or take many seconds.
NOT_AT_RANDOM = {"quit", "cross_validate", "search", "find_missing", *(f"page_{name}" for name in PAGES)}


class RandomUser:
    def __init__(self, user):
        self.user, self.rng = user, random.Random(SEED)
        self._answers = QTimer(user.window, interval=1, timeout=self._answer)
        self._answers.start()
        user.window.pages["annotate"].inspector.outlines.follow.setChecked(True)

    def tour(self):
        """Pages and views are built when first opened, which must not count as growth."""
        for page in PAGES:
            self.user.commands[f"page_{page}"].trigger()
            self.user.settle()
        for page in ("learn", "detect"):
            self.user.commands[f"page_{page}"].trigger()
            self.user.settle()
            for tab in reversed(self.user.page.guide.tabs.values()):
                if tab.isVisible():
                    tab.click()
                    self.user.settle()

    def use(self, page):
        for act in self.rng.choices(
            [self.command, self.key, self.drag, self.control], [6, 2, 6, 4], k=ACTIONS_PER_PAGE
        ):
            self.user.commands[f"page_{page}"].trigger()
            act()
            self.user.settle()
            assert not self.user.notice or self.user.notice.level != "error"

    def command(self):
        actions = (self.user.commands[name] for name in COMMANDS if name not in NOT_AT_RANDOM)
        self.rng.choice([one for one in actions if one.isEnabled() and not one.menu()]).trigger()

    def key(self):
        self.user.press(self.rng.choice(KEYS))

    def drag(self):
        """Over whatever the middle of the window shows."""
        view = self.user.page.view
        points = [QPoint(self.rng.randrange(view.width()), self.rng.randrange(60, view.height())) for _ in range(3)]
        widget = view.childAt(points[0]) or view
        if isinstance(widget, QAbstractButton | QLineEdit) or widget.inherits("QComboBox"):
            return
        first, middle, last = (widget.mapFrom(view, point) for point in points)
        modifiers = self.rng.choice([PLAIN, PLAIN, SHIFT])
        QTest.mousePress(widget, LEFT, modifiers, first)
        QTest.mouseMove(widget, middle)
        QTest.mouseMove(widget, last)
        QTest.mouseRelease(widget, LEFT, modifiers, last)

    def control(self):
        """A tab, a switch or a slider."""
        page = self.user.page
        widgets = (*page.view.findChildren(QWidget), *page.inspector.findChildren(QSlider))
        usable = [
            one
            for one in widgets
            if one.isVisible()
            and (isinstance(one, QSlider) or (isinstance(one, QAbstractButton) and one.isCheckable()))
        ]
        chosen = self.rng.choice(usable or [None])
        if isinstance(chosen, QSlider):
            chosen.setValue(self.rng.randint(chosen.minimum(), chosen.maximum()))
        elif chosen:
            chosen.click()

    def _answer(self):
        if dialog := QApplication.activeModalWidget():
            if line := dialog.findChild(QLineEdit):
                line.setText(self.rng.choice(["fish", "<b>猫"]))
            dialog.done(self.rng.random() < 0.7)
        for other in self.user.window.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
            if other.inherits("QDialog") and other.isVisible() and not other.isModal():
                other.close()


class _Heap(ctypes.Structure):
    _fields_ = [(f"field{number}", ctypes.c_size_t) for number in range(10)]


def place_of(widget):
    return f"{place_of(widget.parentWidget())}/{type(widget).__name__}" if widget else ""


def memory_in_use(user):
    """Widgets by place, Python objects, and megabytes that glibc has handed out. Resident size counts free ones too."""
    user.window.banner.dismiss()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    megabytes = 0
    if platform.libc_ver()[0] == "glibc":
        heap = ctypes.CFUNCTYPE(_Heap)(("mallinfo2", ctypes.CDLL(None)))()
        megabytes = (heap.field4 + heap.field7) / 2**20
    # Undo keeps learned models, and the Evaluate page has a tick for each.
    ticks = user.window.pages["evaluate"].inspector.findChildren(QCheckBox)
    widgets = Counter(map(place_of, set(QApplication.allWidgets()).difference(ticks)))
    return widgets, len(gc.get_objects()), megabytes


def test_random_use_raises_nothing_holds_no_more_memory_and_can_all_be_undone(start, fish, tmp_path, choose):
    choose("")
    user = start(fish.project(tmp_path, "shape"))
    person, before, used, undone = RandomUser(user), contents(user.session.project.path), [], 0
    person.tour()
    for _ in range(ROUNDS):
        for page in PAGES:
            person.use(page)
        while user.commands["undo"].isEnabled():
            user.commands["undo"].trigger()
            user.settle()
            undone += 1
        assert contents(user.session.project.path) == before
        used.append(memory_in_use(user))
    assert undone > ROUNDS
    # The first rounds fill the caches. The networks' buffers grow to the most that ran at once.
    (widgets, objects, megabytes), last = used[ROUNDS // 2], used[-1]
    assert last[0].total() <= widgets.total(), last[0] - widgets
    assert last[1] < 1.03 * objects and last[2] < megabytes + 150
