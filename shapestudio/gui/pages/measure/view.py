"""What the Measure page expects of each view above its table."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import with_role
from shapestudio.gui.state.session import Session
from shapestudio.measuring.groups import Groups
from shapestudio.measuring.measurements import Measurements


class MeasureView(QFrame):
    """Only the view in sight is told of changes. A row is an index into the table, however that is sorted."""

    picked = Signal(int)
    """The row of an object that the user has clicked."""

    title: str
    hint = ""
    """For the status bar."""
    inspector: QWidget | None = None
    """A section of the inspector that is shown with it."""
    groups: Groups
    """How the objects are coloured. It is set before `show_table`."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        with_role(self, "backdrop")
        self.session, self.commands = session, actions

    def applies(self, table: Measurements) -> bool:
        """Whether its tab is offered. The table has at least one row."""
        return True

    def show_table(self, table: Measurements) -> None:
        raise NotImplementedError

    def show_row(self, row: int | None) -> None:
        """Mark the chosen object. It is called after each `show_table` too."""
