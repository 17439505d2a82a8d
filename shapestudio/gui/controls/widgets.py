"""Small parts that keep the window in one visual language. Whatever text they are given stays text."""

import html
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from shapestudio.gui.look.icons import ICON_SIDE, set_icon

W = TypeVar("W", bound=QWidget)
L = TypeVar("L", bound=QBoxLayout)
Item = QWidget | QLayout | None
"""None is a stretch."""
Margins = tuple[int, int, int, int]

BAR_HEIGHT = 44


def literal_tip(text: str) -> str:
    """Qt guesses whether a tool tip is HTML, so make it so."""
    return f"<p style='white-space:pre'>{html.escape(text)}</p>"


def literal_caption(text: str) -> str:
    """For menus and buttons, where & marks a mnemonic."""
    return text.replace("&", "&&")


def with_role(widget: W, role: str) -> W:
    """Pick a variant of the style sheet."""
    widget.setProperty("role", role)
    if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
        widget.style().polish(widget)
    return widget


def row(*items: Item, spacing: int = 6, margins: Margins = (0, 0, 0, 0)) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margins)


def column(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margins)


def frame(layout: QLayout, role: str = "") -> QFrame:
    widget = with_role(QFrame(), role)
    widget.setLayout(layout)
    return widget


def bar(*items: Item) -> QFrame:
    widget = frame(row(*items, spacing=2, margins=(8, 0, 8, 0)), "bar")
    widget.setFixedHeight(BAR_HEIGHT)
    return widget


def divider() -> QLayout:
    line = with_role(QFrame(), "rule")
    line.setFixedSize(1, 18)
    return row(line, margins=(5, 0, 5, 0))


def section(title: str, *items: Item, tools: tuple[QWidget, ...] = ()) -> QFrame:
    """A titled part of the inspector."""
    heading = label(title.upper(), "heading")
    heading.setMinimumHeight(22)
    return frame(column(row(heading, None, *tools, spacing=2), *items, spacing=6, margins=(12, 8, 12, 12)), "section")


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    widget = with_role(QLabel(), role)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    if wrap:
        # A long path, which cannot break, must not widen the window.
        widget.setMinimumWidth(1)
    return widget


def icon_label(name: str, tone: str = "muted", side: int = ICON_SIDE) -> QLabel:
    widget = QLabel()
    set_icon(widget, name, tone, side)
    return widget


def tool(action: QAction, text: str = "", role: str = "") -> QToolButton:
    """A flat button for an action: its icon, and this text if any."""
    widget = with_role(QToolButton(), role)
    if text:
        action.setIconText(f" {text}")
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    widget.setDefaultAction(action)
    widget.setIconSize(QSize(ICON_SIDE, ICON_SIDE))
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget


def icon_button(icon: str, tip: str, handler: Callable[[], object], role: str = "small") -> QToolButton:
    """A flat button for something that is not a command of the menus."""
    action = QAction(tip)
    set_icon(action, icon)
    action.triggered.connect(lambda: handler())
    widget = tool(action, role=role)
    action.setParent(widget)
    return widget


def menu_button(icon: str, tip: str, menu: QMenu, role: str = "small") -> QToolButton:
    opener = icon_button(icon, tip, lambda: menu.popup(opener.mapToGlobal(opener.rect().bottomLeft())), role)
    return opener


def button(text: str, does: QAction | Callable[[], object], role: str = "", icon: str = "") -> QPushButton:
    widget = with_role(QPushButton(literal_caption(f" {text}" if icon else text)), role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if isinstance(does, QAction):
        widget.clicked.connect(does.trigger)
        widget.setToolTip(does.toolTip())
        widget.setEnabled(does.isEnabled())
        does.enabledChanged.connect(widget.setEnabled)
    else:
        widget.clicked.connect(lambda: does())
    if icon:
        set_icon(widget, icon, "white" if role == "primary" else "muted")
    return widget


def check_box(text: str = "", *, checked: bool = False) -> QCheckBox:
    widget = QCheckBox(literal_caption(text))
    widget.setChecked(checked)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def switch(text: str, action: QAction) -> QCheckBox:
    """A check box that stands for a command which can be ticked."""
    widget = check_box(text, checked=action.isChecked())
    widget.setToolTip(action.toolTip())
    widget.toggled.connect(action.setChecked)
    action.toggled.connect(widget.setChecked)
    return widget


def set_quietly(widget: QSlider, value: int, *, maximum: int | None = None) -> None:
    with QSignalBlocker(widget):
        if maximum is not None:
            widget.setMaximum(maximum)
        widget.setValue(value)


def reserve_scroll_bar(area: QAbstractScrollArea) -> None:
    """For a grid that fills the width, which would flicker if the bar came and went. An idle bar is blank."""
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    scroll_bar = area.verticalScrollBar()
    scroll_bar.setEnabled(False)
    scroll_bar.rangeChanged.connect(lambda low, high: scroll_bar.setEnabled(high > low))


class IgnoresWheel:
    """For a control: the wheel scrolls its panel, and must not change whatever passes under the cursor."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Chooser(IgnoresWheel, QComboBox):
    """A drop-down list whose longest item does not widen its panel."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)


class Slider(IgnoresWheel, QSlider):
    def __init__(self, low: int, high: int, value: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(low, high)
        self.setValue(value)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """The handle jumps to the click, which Qt's style does only for the middle button."""
        middle = Qt.MouseButton.MiddleButton
        press = QMouseEvent(event.type(), event.position(), event.globalPosition(), middle, middle, event.modifiers())
        super().mousePressEvent(press if event.button() == Qt.MouseButton.LeftButton else event)


class ElidedLabel(QLabel):
    """One line, shortened when there is no room: by default in the middle, as suits a file's name."""

    def __init__(self, role: str = "", where: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle) -> None:
        super().__init__()
        self._where = where
        with_role(self, role)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setMinimumWidth(1)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), self._where, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class EmptyState(QFrame):
    """What stands in for a view that has nothing to show, and says what to do next."""

    def __init__(self, icon: str, *buttons: QWidget) -> None:
        super().__init__()
        with_role(self, "backdrop")
        self.title, self.advice = label(role="title", wrap=True), label(role="muted", wrap=True)
        picture = icon_label(icon, "faint", 56)
        for widget in (picture, self.title, self.advice):
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = frame(column(picture, self.title, self.advice, row(None, *buttons, None, margins=(0, 8, 0, 0))))
        middle.setMaximumWidth(420)
        across = row(None, middle, None)
        across.setStretch(1, 100)
        self.setLayout(column(None, across, None, margins=(24, 24, 24, 48)))

    def say(self, title: str, advice: str) -> None:
        self.title.setText(title)
        self.advice.setText(advice)


def _filled(layout: L, items: tuple[Item, ...], spacing: int, margins: Margins) -> L:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
