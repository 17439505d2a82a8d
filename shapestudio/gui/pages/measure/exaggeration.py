"""How many times larger than they are differences of shape are drawn."""

from shapestudio.gui.controls.widgets import Chooser
from shapestudio.render.morphometrics import EXAGGERATIONS, fitting_exaggeration


class Exaggeration(Chooser):
    def __init__(self) -> None:
        super().__init__()
        self._is_chosen = False
        for factor in EXAGGERATIONS:
            self.addItem("True differences" if factor == 1 else f"Differences × {factor}", factor)
        self.setFixedWidth(156)
        self.activated.connect(self._keep)

    @property
    def factor(self) -> int:
        return int(self.currentData())

    @property
    def remark(self) -> str:
        """For a title, so that no picture of it misleads."""
        return f"  ·  drawn × {self.factor}" * (self.factor > 1)

    def fit(self, distance: float) -> None:
        """To shapes about so far from the mean, until the user chooses."""
        if not self._is_chosen:
            self.setCurrentIndex(self.findData(fitting_exaggeration(distance)))

    def _keep(self) -> None:
        self._is_chosen = True
