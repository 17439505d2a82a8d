"""How many objects of each class each image has."""

from PySide6.QtCore import Signal

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import column
from shapestudio.gui.pages.measure.grid import Grid
from shapestudio.gui.pages.measure.view import MeasureView
from shapestudio.gui.state.session import Session
from shapestudio.measuring.measurements import Measurements


class CountsView(MeasureView):
    title = "Counts"
    hint = "An image that is not finished may hold more objects. If it has none yet, its count is empty"
    image_picked = Signal(int)
    """Its index in the table."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self._rows_per_image = 1
        self.grid = Grid()
        self.setLayout(column(self.grid))
        self.grid.picked.connect(lambda row: self.image_picked.emit(row // self._rows_per_image))

    def show_table(self, table: Measurements) -> None:
        self._rows_per_image = len(table.forms.landmarks)
        self.grid.show_columns(table.counts)
