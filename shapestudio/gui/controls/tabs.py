"""The tabs in a page's bar."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QButtonGroup, QToolButton


def tab_group(titles: Sequence[str], parent: QObject) -> QButtonGroup:
    """A button's id is its place, and the first is checked."""
    group = QButtonGroup(parent)
    for number, title in enumerate(titles):
        tab = QToolButton()
        tab.setText(f" {title} ")
        tab.setCheckable(True)
        tab.setChecked(not number)
        tab.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        group.addButton(tab, number)
    return group
