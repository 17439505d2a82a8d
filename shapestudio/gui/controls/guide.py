"""A row of tabs, and a sentence on what the chosen one shows, what to look for, and whose idea the step is."""

from collections.abc import Collection, Mapping
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QSizePolicy, QStackedWidget, QToolButton, QWidget

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import BAR_HEIGHT, column, frame, label, row, tool, with_role
from shapestudio.gui.look.theme import theme
from shapestudio.render.credit import Credit, Explanation

_PAPER = "Ferrari, Jurie and Schmid, From images to shape models for object detection"
_CREDITS = {
    Credit.PAPER: f"A step of the paper: {_PAPER}",
    Credit.KAS_PAPER: "A step of Ferrari, Fevrier, Jurie and Schmid, Groups of adjacent contour segments",
    Credit.CHANGED: "A step of the paper, which this method changes as the caption says",
    Credit.OURS: "Shape Studio's own step. It is not in the paper",
}
_TAB_PADDING, _TAB_HEIGHT = 12, 30


def turn_to(stack: QStackedWidget, view: QWidget) -> None:
    """Qt would hand the hidden view's focus to the next field, which would then swallow the keys."""
    focused = stack.window().focusWidget()
    if view is not stack.currentWidget() and focused and stack.isAncestorOf(focused):
        stack.setFocus()
    stack.setCurrentWidget(view)


def _pen(credit: Credit) -> QPen:
    """Told apart by the dashes as well as by the colour."""
    styles = {Credit.OURS: Qt.PenStyle.DotLine, Credit.CHANGED: Qt.PenStyle.DashLine}
    colour = theme().good if credit is Credit.OURS else theme().accent_text
    return QPen(QColor(colour), 1.5, styles.get(credit, Qt.PenStyle.SolidLine))


class _Tab(QToolButton):
    credit: Credit | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.credit and self.isEnabled():
            with QPainter(self) as painter:
                painter.setPen(_pen(self.credit))
                painter.drawLine(
                    _TAB_PADDING // 2, self.height() - 4, self.width() - _TAB_PADDING // 2, self.height() - 4
                )


class _Tabs(QWidget):
    """They go on in a second row where the window is narrow."""

    def __init__(self, tabs: Collection[_Tab]) -> None:
        super().__init__()
        self._tabs = tabs
        for tab in tabs:
            tab.setParent(self)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def arrange(self) -> None:
        x = y = 0
        for tab in (one for one in self._tabs if not one.isHidden()):
            width = tab.fontMetrics().horizontalAdvance(tab.text()) + _TAB_PADDING
            if x and x + width > self.width():
                x, y = 0, y + _TAB_HEIGHT
            tab.setGeometry(x, y, width, _TAB_HEIGHT)
            x += width
        self.setFixedHeight(y + _TAB_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()


class Badge(QWidget):
    """Its border has the dashes that underline the tabs, and so explains them."""

    def __init__(self) -> None:
        super().__init__()
        self.text, self._credit = "", Credit.OURS
        self.hide()

    def show_credit(self, explanation: Explanation) -> None:
        self.setVisible(explanation.credit is not None)
        self.text, self._credit = explanation.badge, explanation.credit or Credit.OURS
        self.setAccessibleName(self.text)
        self.setToolTip(_CREDITS[self._credit])
        self.setFixedSize(QSize(self.fontMetrics().horizontalAdvance(self.text) + 20, 24))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(_pen(self._credit))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 6, 6)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.text)


class Guide(QFrame):
    chosen = Signal(str)
    """By the user."""

    def __init__(self, titles: Mapping[str, str], actions: Actions) -> None:
        super().__init__()
        self.current = ""
        self.tabs = {name: self._tab(name, title) for name, title in titles.items()}
        self._titles, self._row = titles, _Tabs(self.tabs.values())
        group = QButtonGroup(self)
        for tab in self.tabs.values():
            group.addButton(tab)
        self.badge, self.sentence = Badge(), label(role="muted", wrap=True)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        # Room for three lines keeps the picture below from jumping.
        self.sentence.setMinimumHeight(3 * self.fontMetrics().lineSpacing() + 2)
        margin = (BAR_HEIGHT - _TAB_HEIGHT) // 2
        tabs, words = row(self._row, tool(actions["export_view"])), row(self.badge, self.sentence, spacing=12)
        tabs.setContentsMargins(8, margin, 8, margin)
        words.setContentsMargins(16, 4, 16, 4)
        tabs.setStretch(0, 1)
        words.setStretch(1, 1)
        self.setLayout(column(frame(tabs, "bar"), frame(words, "bar"), spacing=0))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def offer(self, shown: Mapping[str, Explanation], enabled: Collection[str], stale: Collection[str] = ()) -> None:
        for name, tab in self.tabs.items():
            tab.setVisible(name in shown)
            tab.setEnabled(name in enabled)
            tab.setText(self._titles[name] + ("*" if name in stale else ""))
            tab.credit = shown[name].credit if name in shown else None
            credit = _CREDITS[tab.credit] if tab.credit else ""
            tab.setToolTip("Out of date: learning again will change it" if name in stale else credit)
            if tab.property("role") != (role := "stale step" if name in stale else "step"):
                with_role(tab, role)
        self._row.arrange()
        self._row.update()

    def show_tab(self, name: str, explanation: Explanation) -> None:
        self.current = name
        self.tabs[name].setChecked(True)
        self.sentence.setText(explanation.text)
        self.badge.show_credit(explanation)

    def _tab(self, name: str, title: str) -> _Tab:
        tab = with_role(_Tab(), "step")
        tab.setText(title)
        tab.setCheckable(True)
        tab.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        tab.clicked.connect(partial(self._on_click, name))
        return tab

    def _on_click(self, name: str, _checked: bool = False) -> None:
        self.chosen.emit(name)
