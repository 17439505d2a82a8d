"""A row of tabs, and a sentence on what the chosen one shows and what to look for."""

from collections.abc import Collection, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QSizePolicy, QStackedWidget, QToolButton, QWidget

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import bar, column, frame, label, row, tool, with_role


def turn_to(stack: QStackedWidget, view: QWidget) -> None:
    """Qt would hand the hidden view's focus to the next field, which would then swallow the keys."""
    focused = stack.window().focusWidget()
    if view is not stack.currentWidget() and focused and stack.isAncestorOf(focused):
        stack.setFocus()
    stack.setCurrentWidget(view)


class Guide(QFrame):
    chosen = Signal(str)
    """By the user."""

    def __init__(self, titles: Mapping[str, str], actions: Actions) -> None:
        super().__init__()
        self.current = ""
        self.tabs = {name: self._tab(name, title) for name, title in titles.items()}
        self._titles = titles
        group = QButtonGroup(self)
        for tab in self.tabs.values():
            group.addButton(tab)
        self.sentence = label(role="muted", wrap=True)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        # Room for two lines keeps the picture below from jumping.
        self.sentence.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        tabs = bar(*self.tabs.values(), None, tool(actions["export_view"]))
        tabs.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(column(tabs, frame(row(self.sentence, margins=(16, 6, 16, 6)), "bar"), spacing=0))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def offer(self, shown: Collection[str], enabled: Collection[str], stale: Collection[str] = ()) -> None:
        for name, tab in self.tabs.items():
            tab.setVisible(name in shown)
            tab.setEnabled(name in enabled)
            tab.setText(self._titles[name] + ("*" if name in stale else ""))
            tab.setToolTip("Out of date: learning again will change it" if name in stale else "")
            if tab.property("role") != (role := "stale step" if name in stale else "step"):
                with_role(tab, role)

    def show_tab(self, name: str, sentence: str) -> None:
        self.current = name
        self.tabs[name].setChecked(True)
        self.sentence.setText(sentence)

    def _tab(self, name: str, title: str) -> QToolButton:
        tab = with_role(QToolButton(), "step")
        tab.setText(title)
        tab.setCheckable(True)
        tab.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        tab.clicked.connect(partial(self._on_click, name))
        return tab

    def _on_click(self, name: str, _checked: bool = False) -> None:
        self.chosen.emit(name)
