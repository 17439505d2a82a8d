"""How the model scores, and at which sizes and angles it searches."""

from shapestudio.gui.controls.widgets import column
from shapestudio.gui.pages.learn.stage_view import StageView
from shapestudio.gui.scenes.card_grid import CardGrid
from shapestudio.render.detector import detector_cards
from shapestudio.render.history import reached


class DetectorView(StageView):
    def build(self) -> None:
        self.grid = CardGrid()
        self.setLayout(column(self.grid))

    def draw(self) -> None:
        self.grid.show_cards(detector_cards(reached(self.history.model)))
