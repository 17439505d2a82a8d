"""What the window expects of a page."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.state.session import Session
from shapestudio.project import Change


class Page(QObject):
    """Active only while a project is open. `refresh` is then called whenever what it shows may have changed."""

    hinted = Signal()
    search_wanted = Signal(object)
    """The DetectSettings with which the Detect page will show what the user has found on this one."""
    fix_wanted = Signal(object)
    """A Round of mistakes, to be corrected with the tools of the Annotate page."""

    view: QWidget
    inspector: QWidget
    panel: CanvasPanel | None = None
    """The canvas that the zoom commands act on, if the page has one."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session)
        self.session, self.actions = session, actions
        self.active = False
        self.hint = ""
        session.changed.connect(self._on_change)
        session.image_changed.connect(self._refresh_if_active)
        session.class_changed.connect(self._refresh_if_active)

    def refresh(self, change: Change | None = None) -> None:
        """Show the session's state. A hidden page is not asked to, and catches up when it is shown."""
        raise NotImplementedError

    def run(self) -> None:
        """Do what the page is named for."""

    def take_drop(self, paths: Sequence[Path]) -> bool:
        """Whether the page has its own use for these dropped files. If not, they join the project."""
        return False

    def picture(self) -> QWidget:
        """What Export This View saves."""
        return self.panel.canvas if self.panel and self.panel.canvas.isVisible() else self.view

    def set_active(self, active: bool) -> None:
        self.active = active
        self._refresh_if_active()

    def set_hint(self, hint: str) -> None:
        """A line for the status bar on what can be done now."""
        self.hint = hint
        self.hinted.emit()

    def _refresh_if_active(self) -> None:
        if self.active:
            self.refresh()

    def _on_change(self, change: Change) -> None:
        if self.active:
            self.refresh(change)
