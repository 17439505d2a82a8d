"""The mean shape of each group, as a deformation of the mean of all."""

import math

import numpy as np
from PySide6.QtWidgets import QGridLayout, QStackedWidget

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import ElidedLabel, EmptyState, column, frame, row
from shapestudio.gui.pages.measure.exaggeration import Exaggeration
from shapestudio.gui.pages.measure.space_view import TOO_FEW
from shapestudio.gui.pages.measure.view import MeasureView
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.gui.state.session import Session
from shapestudio.measuring.forms import Comparison
from shapestudio.measuring.groups import MOST_GROUPS
from shapestudio.measuring.measurements import Measurements
from shapestudio.render.morphometrics import ShapePainter, group_colours


class MeansView(MeasureView):
    title = "Group Means"
    hint = "Grey is the mean of all objects  ·  The grid shows how it must bend to become the group's mean"

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self._comparison: Comparison | None = None
        self._painter: ShapePainter
        self.exaggeration, caption = Exaggeration(), ElidedLabel("muted")
        caption.setText("d is the Procrustes distance of the group's mean from the mean of all objects.")
        self._grid, self.sheets = QGridLayout(), [Sheet() for _ in range(MOST_GROUPS + 1)]
        self._grid.setSpacing(10)
        self._content = frame(column(row(self.exaggeration, caption, spacing=12), self._grid, margins=(12, 10, 12, 12)))
        for sheet in self.sheets:
            sheet.setParent(self._content)
            sheet.setMinimumSize(60, 40)
        self._empty, self._stack = EmptyState("measure"), QStackedWidget()
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self._content)
        self.setLayout(column(self._stack))
        self.exaggeration.activated.connect(self._draw)

    def show_table(self, table: Measurements) -> None:
        self._comparison = next(iter(table.forms.comparisons), None)
        if self._comparison:
            self._painter = ShapePainter(table, self._comparison)
        self._draw()

    def _draw(self) -> None:
        comparison = self._comparison
        members = self.groups.members(comparison.rows) if comparison else []
        groups = [
            one for one in zip(members, self.groups.names, group_colours(self.groups), strict=False) if len(one[0])
        ]
        self._stack.setCurrentWidget(self._content if len(groups) > 1 else self._empty)
        if comparison is None:
            self._empty.say(*TOO_FEW)
            return
        self._empty.say(
            "All objects are in one group",
            "Choose a class, folder or attribute to colour them by. To make groups of your own, select rows of the "
            "table and give them an attribute.",
        )
        for sheet in self.sheets:
            self._grid.removeWidget(sheet)
            sheet.hide()
        space, across = comparison.space, math.ceil(len(groups) / math.ceil(math.sqrt(len(groups) / 3)))
        means = [space.aligned[own].mean(axis=0) for own, _, _ in groups]
        distances = np.linalg.norm(means - space.mean, axis=(1, 2))
        self.exaggeration.fit(distances.max())
        for place, (sheet, (own, name, colour)) in enumerate(zip(self.sheets, groups, strict=False)):
            title = f"{name}  ·  n = {len(own):,}  ·  d = {distances[place]:.3f}{self.exaggeration.remark}"
            graphics = self._painter.graphics(means[place], colour, self.exaggeration.factor)
            sheet.show_scene(self._painter.frame, title, graphics)
            self._grid.addWidget(sheet, *divmod(place, across))
            sheet.show()
