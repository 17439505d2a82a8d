"""The banners float over the view, so that none moves or resizes what the user is working on."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtWidgets import QFrame, QWidget

from shapestudio.gui.controls.widgets import BAR_HEIGHT, column

_MARGIN = 10
_WIDEST = 760


class BannerStack(QFrame):
    def __init__(
        self, parent: QWidget, view: QWidget, picture: Callable[[], QWidget], banners: Sequence[QWidget]
    ) -> None:
        """They lie on the picture under the bars of `view`, or at the top of `parent` while that is not shown."""
        super().__init__(parent)
        self._parent, self._view, self._picture = parent, view, picture
        self._column = column(*banners, spacing=6)
        self.setLayout(self._column)
        for watched in (self, parent, view):
            watched.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kinds = QEvent.Type
        if event.type() in (kinds.Resize, kinds.Show, kinds.LayoutRequest):
            self.place()
        return False

    def place(self) -> None:
        under, top = self._parent, 0
        if self._view.isVisible():
            under, top = self._view, max(self._picture().mapTo(self._view, QPoint()).y(), BAR_HEIGHT)
        width = min(under.width() - 2 * BAR_HEIGHT - 2 * _MARGIN, _WIDEST)
        corner = under.mapTo(self._parent, QPoint((under.width() - width) // 2, top + _MARGIN))
        self.setGeometry(corner.x(), corner.y(), width, max(self._column.totalHeightForWidth(width), 0))
        self.raise_()
