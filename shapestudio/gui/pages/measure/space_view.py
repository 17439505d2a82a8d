"""The shape space: each object as a point, the shape at any place, and the outliers."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.canvas import ZOOM_STEP
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.rows import Lines, ListLine
from shapestudio.gui.controls.widgets import Chooser, ElidedLabel, EmptyState, column, frame, label, row
from shapestudio.gui.pages.measure.exaggeration import Exaggeration
from shapestudio.gui.pages.measure.plot import Figure, Plot
from shapestudio.gui.pages.measure.view import MeasureView
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.gui.state.session import Session
from shapestudio.measuring.forms import Comparison
from shapestudio.measuring.measurements import Measurements
from shapestudio.render.graphics import Curves, Dots, Graphic, circles, crosses
from shapestudio.render.morphometrics import MARGINS, ShapePainter, group_colours, legend, titled_axes
from shapestudio.render.plots import Axes

TOO_FEW = (
    "No shapes to compare yet",
    "A shape space needs at least three objects that differ in shape, each with a closed outline or with all its "
    "landmarks, of which there must be three or more.",
)
_REACH = 9
"""Pixels from a point within which a click means it."""
_CROWDED = 1500
"""From so many points on they are small, and outliers are not ringed."""
_MOST_ZOOM = 200


class SpaceView(MeasureView):
    title = "Shape Space"
    hint = "Point anywhere to see the shape there  ·  Click a point to see its object  ·  The wheel zooms"

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self.comparison: Comparison | None = None
        self.shape = np.empty((0, 2))
        """The one that is drawn."""
        self._table: Measurements
        self._painter: ShapePainter
        self._place: int | None = None
        self._pinned: np.ndarray | None = None
        self._zoom, self._shift = 1.0, np.zeros(2)
        self._outliers = np.empty(0, int)
        self.across, self.upwards, self.summary = Chooser(), Chooser(), ElidedLabel("muted")
        self.plot, self.sheet, self.outliers = Plot(self._lay_out, self._markers), Sheet(), Lines(4)
        self._outlier_count = label(role="heading")
        self.plot.setCursor(Qt.CursorShape.CrossCursor)
        for chooser in (self.across, self.upwards):
            chooser.setFixedWidth(124)
            chooser.activated.connect(self._draw)
        side = column(self.sheet, self._outlier_count, self.outliers, spacing=6)
        middle = row(self.plot, side, spacing=10)
        middle.setStretch(0, 3)
        middle.setStretch(1, 2)
        self.exaggeration = Exaggeration()
        self.exaggeration.activated.connect(lambda: self._show_shape(None))
        axes = label("x", "muted"), self.across, label("y", "muted"), self.upwards
        top = row(*axes, self.summary, self.exaggeration, spacing=8)
        top.setStretch(len(axes), 1)
        self._content, self._empty = frame(column(top, middle, margins=(12, 10, 12, 12))), EmptyState("measure")
        self._empty.say(*TOO_FEW)
        self._stack = QStackedWidget()
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self._content)
        self.setLayout(column(self._stack))
        self.plot.pointed.connect(self._show_shape)
        self.plot.clicked.connect(self._pick_at)
        self.plot.turned.connect(self._zoom_at)
        self.outliers.picked.connect(self._pick_outlier)

    @property
    def points(self) -> np.ndarray:
        """(m, 2): the scores on the two chosen components."""
        assert self.comparison
        return self.comparison.space.scores[:, self._components]

    @property
    def _components(self) -> list[int]:
        return [self.across.currentIndex(), self.upwards.currentIndex()]

    def show_table(self, table: Measurements) -> None:
        self._table = table
        self.comparison = comparison = next((one for one in table.forms.comparisons if len(one.space.shares)), None)
        self._stack.setCurrentWidget(self._content if comparison else self._empty)
        if comparison is None:
            return
        space, colours = comparison.space, group_colours(self.groups)
        for usual, chooser in enumerate((self.across, self.upwards)):
            before = chooser.currentIndex() if chooser.count() > 1 else usual
            chooser.clear()
            chooser.addItems([f"PC{number} ({share:.1%})" for number, share in enumerate(space.shares, 1)])
            chooser.setCurrentIndex(min(before, chooser.count() - 1))
        self.summary.setText(comparison.contents)
        places = np.flatnonzero(space.is_outlier)
        self._outliers = places[np.argsort(-space.distances[places])]
        self._outlier_count.setText(f"OUTLIERS ({len(places):,})" if len(places) else "NO OUTLIERS")
        self.outliers.show_lines(
            [
                ListLine(colours[self.groups.of_row[row]], table.name_of(row), f"{distance:.3f}")
                for row, distance in zip(comparison.rows[self._outliers], space.distances[self._outliers], strict=True)
            ]
        )
        self._painter = ShapePainter(table, comparison)
        self.exaggeration.fit(float(np.quantile(space.distances, 0.9)))
        self.sheet.show_scene(self._painter.frame)
        self._place = None
        self._draw()

    def show_row(self, row: int | None) -> None:
        if self.comparison:
            self._place, self._pinned = None if row is None else self.comparison.place_of(row), None
            self.outliers.highlight(np.flatnonzero(self._outliers == self._place).tolist())
            self._show_shape(None)
            self.plot.update()

    def _draw(self) -> None:
        self._zoom, self._shift, self._pinned = 1.0, np.zeros(2), None
        self.plot.redraw()
        self._show_shape(None)

    def _lay_out(self, panel: Box) -> Figure:
        """Both axes have one scale, since distances in the plot stand for differences of shape."""
        assert self.comparison
        members = self.groups.members(self.comparison.rows)
        panel, names = legend(self.groups, [f"{len(own):,}" for own in members], panel)
        points, area = self.points, Axes.within(panel, MARGINS, (0, 1), (0, 1)).area
        extent, sides = Box.around(points), np.array([area.width, area.height])
        reach = sides * (0.56 * np.ptp(points, axis=0) / sides).max() / self._zoom
        low, high = extent.centre + self._shift - reach, extent.centre + self._shift + reach
        axes = Axes(area, (low[0], high[0]), (low[1], high[1]))
        placed, is_crowded = _placed(axes, points), len(points) >= _CROWDED
        seen = area.grown(_REACH).contains(placed)
        members = [own[seen[own]] for own in members]
        dots: list[Graphic] = [
            Dots(placed[own], colour, 2.5 if seen.sum() >= _CROWDED else 7, 0.6 if is_crowded else 0.9)
            for own, colour in sorted(
                zip(members, group_colours(self.groups), strict=True), key=lambda one: -len(one[0])
            )
        ]
        rings = [] if is_crowded else [Curves(circles(placed[self._outliers], 6.5), "warning", 1.3)]
        return Figure(
            axes, [*names, *titled_axes(axes, self.across.currentText(), self.upwards.currentText())], dots + rings
        )

    def _markers(self, axes: Axes) -> Iterator[Graphic]:
        if self._pinned is not None:
            yield Curves(crosses(_placed(axes, self._pinned[None]), 5), "text", 2)
        if self._place is not None:
            yield Curves(circles(_placed(axes, self.points[[self._place]]), 8.5), "text", 2)

    def _show_shape(self, pointer: np.ndarray | None) -> None:
        """The one under the pointer, or else the one that was last clicked."""
        assert self.comparison
        space, scores, colour = self.comparison.space, self._pinned, "accent_text"
        if pointer is not None and self.plot.figure.axes.area.contains(pointer):
            scores = self.plot.figure.axes.value_at(*pointer)
        if scores is not None:
            at = dict(zip(self._components, scores.tolist(), strict=True))
            self.shape = space.shape_at(np.array([at.get(one, 0) for one in range(len(space.shares))]))
            title = "At " + ", ".join(f"PC{one + 1} = {score:.3f}" for one, score in at.items())
        elif self._place is not None:
            row = self.comparison.rows[self._place]
            self.shape, colour = space.aligned[self._place], group_colours(self.groups)[self.groups.of_row[row]]
            title = self._table.name_of(row) + ", mirrored" * bool(self.comparison.mirrored[self._place])
        else:
            self.shape, title = space.mean, "The mean shape"
        graphics = self._painter.graphics(self.shape, colour, self.exaggeration.factor)
        self.sheet.show_live(graphics, title + self.exaggeration.remark)

    def _pick_at(self, point: np.ndarray) -> None:
        assert self.comparison
        apart = np.linalg.norm(_placed(self.plot.figure.axes, self.points) - point, axis=1)
        if apart.min() <= _REACH:
            self.picked.emit(int(self.comparison.rows[apart.argmin()]))
        else:
            self._pinned = self.plot.figure.axes.value_at(*point)
            self._show_shape(None)
            self.plot.update()

    def _pick_outlier(self, line: int) -> None:
        assert self.comparison
        self.picked.emit(int(self.comparison.rows[self._outliers[line]]))

    def _zoom_at(self, point: np.ndarray, notches: float) -> None:
        fixed = self.plot.figure.axes.value_at(*point) - Box.around(self.points).centre
        zoom = min(max(self._zoom * ZOOM_STEP**notches, 1), _MOST_ZOOM)
        self._zoom, self._shift = zoom, (fixed + (self._shift - fixed) * self._zoom / zoom) * (zoom > 1)
        self.plot.redraw()


def _placed(axes: Axes, values: np.ndarray) -> np.ndarray:
    """Unlike `Axes.place`, it leaves what is out of range outside."""
    left, top, right, bottom = axes.area
    shares = (values - (axes.xs[0], axes.ys[0])) / (np.ptp(axes.xs), np.ptp(axes.ys))
    return (left, bottom) + shares * (right - left, top - bottom)
