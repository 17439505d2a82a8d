"""How many objects of each class each image has."""

from PySide6.QtCore import Signal

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import bar, column, label, row, tool
from shapestudio.gui.pages.measure.grid import Grid
from shapestudio.gui.pages.measure.view import MeasureView
from shapestudio.gui.state.session import Session
from shapestudio.measuring.measurements import Measurements
from shapestudio.render.words import counted


class CountsView(MeasureView):
    title = "Counts"
    hint = "An image that is not finished may hold more objects. If it has none yet, its count is empty"
    image_picked = Signal(int)
    """Its index in the table."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self._rows_per_image = 1
        self.grid, self.total = Grid(), label(role="strong")
        top = bar(row(self.total, margins=(6, 0, 0, 0)), None, tool(actions["export_counts"], "Export Counts…"))
        self.setLayout(column(top, self.grid, spacing=0))
        self.grid.picked.connect(lambda line: self.image_picked.emit(line // self._rows_per_image))

    def show_table(self, table: Measurements) -> None:
        self._rows_per_image = len(table.forms.landmarks)
        self.total.setText(f"{counted(len(table), 'object')} in {counted(len(table.images), 'image')}")
        self.grid.show_columns(table.counts)
