"""Plays an annealing: the picture, the transport, and plots of temperature, energy and matched points."""

import time
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QBoxLayout, QFrame, QToolButton, QWidget

from shapestudio.features.contours import Contours
from shapestudio.gui.controls.widgets import Slider, check_box, column, icon_button, label, row, set_quietly, with_role
from shapestudio.gui.look.icons import set_icon, swatch
from shapestudio.gui.menus.exporting import export_file
from shapestudio.gui.scenes.plots import Chart
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.gui.state.session import Session
from shapestudio.io.atomic import write_atomically
from shapestudio.matching.rpm import Match
from shapestudio.render.annealing import CONSTRAINTS, LAYERS, SECONDS_PER_ITERATION, Film, films_to_gif
from shapestudio.render.graphics import WHITE, Curves, Scene
from shapestudio.workflows.annealing import rival_films

_LINE_NAMES = {"soft": "solid", "hard": "dashed", "none": "dotted"}
_FRAME_MILLISECONDS = 16
_TIPS = {
    "edgels": "X: the image's edge points near the start",
    "model": "The model's points, as the spline has warped them",
    "targets": "Y: where each point is pulled, after the shape constraint",
    "links": "M: soft correspondences, more opaque where heavier",
    "temperature": "Circles of radius √T around some points: how far they look",
    "outliers": "Model points with no edge to match",
    "grid": "A square grid, warped by the same spline",
}


class Player(QFrame):
    def __init__(self, session: Session, job: str, *tools: QWidget) -> None:
        super().__init__()
        with_role(self, "backdrop")
        self._session, self._job = session, job
        self.films: dict[str, Film] = {}
        self.constraint, self.position = "soft", 0.0
        self._started = 0.0
        self._usual: Match | None = None
        self.sheets = {name: Sheet() for name in reversed(CONSTRAINTS)}
        self._extent = self.sheets["soft"].scene.extent
        self.toggles = {name: self._toggle(name) for name in LAYERS}
        self.plots = Chart("Temperature, as √T"), Chart("Energy × 10⁴"), Chart("Matched points")
        self.play_button = icon_button("run", "Play or pause  (Space)", self.toggle_playing, "")
        self.scrubber, self._place = Slider(0, 0, 0), label(role="muted")
        self._place.setMinimumWidth(self.fontMetrics().horizontalAdvance("Iteration 00 of 00"))
        self.side_by_side = check_box("Compare constraints")
        self.side_by_side.setToolTip("The same start with no shape constraint, a hard one and a soft one")
        self.gif_button = icon_button("export", "Export as an animated GIF…", self._export, "")
        transport = row(
            *tools,
            icon_button("step-back", "Step back  (,)", partial(self.step, -1), ""),
            self.play_button,
            icon_button("step-forward", "Step forward  (.)", partial(self.step, 1), ""),
            row(self.scrubber, self._place, self.side_by_side, spacing=14, margins=(8, 0, 8, 0)),
            self.gif_button,
            spacing=0,
        )
        self._panes = row(*self.sheets.values(), spacing=8)
        legend = row(*self.toggles.values(), None, spacing=3)
        layout = column(legend, self._panes, transport, row(*self.plots, spacing=8), spacing=6, margins=(12, 8, 12, 12))
        layout.setStretch(1, 5)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self._clock = QTimer(self, interval=_FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._advance)
        self.scrubber.valueChanged.connect(self.go_to)
        self.side_by_side.toggled.connect(self._arrange)
        for plot in self.plots:
            plot.clicked.connect(lambda point: self.go_to(round(point[0]) - 1))
        for key, act in (("Space", self.toggle_playing), (",", partial(self.step, -1)), (".", partial(self.step, 1))):
            QShortcut(QKeySequence(key), self, act)
        self._arrange()

    @property
    def film(self) -> Film:
        return self.films[self.constraint]

    @property
    def is_playing(self) -> bool:
        return self._clock.isActive()

    def show_match(self, match: Match, contours: Contours, constraint: str = "soft") -> None:
        """Play a match that was made with this constraint. Its rivals are annealed from the same start."""
        if not (self.films and self.film.match is match):
            self.clear()
            show = partial(self.show_films, constraint=constraint)
            self._session.jobs.start(self._job, lambda _: rival_films(match, contours, constraint), show)

    def show_films(
        self, films: dict[str, Film], constraint: str, *, play: bool = True, usual: Match | None = None
    ) -> None:
        """Unless they are to play, films that replace others open as far on as those were, and else at their end.

        `usual` is the same start with the model's own schedule, whose result is drawn beside theirs.
        """
        paused = self.films and not self.is_playing
        share = 0 if play else self.position / (len(self.film) - 1) if paused else 1
        # The picture must hold still while a slider moves.
        self._extent = self._extent if self.films else films[constraint].extent
        self.films, self.constraint, self._usual = films, constraint, usual
        self.position = round(share * (len(self.film) - 1))
        set_quietly(self.scrubber, 0, maximum=len(self.film) - 1)
        self._arrange()
        self._set_playing(play and self.isVisible())

    def clear(self) -> None:
        self._session.jobs.cancel(self._job)
        self._set_playing(False)
        self.films = {}
        for sheet in self.sheets.values():
            sheet.show_scene(Scene(sheet.scene.extent, ()))

    def toggle_playing(self) -> None:
        if self.is_playing:
            self.step(0)
        elif self.films:
            self.position %= len(self.film) - 1
            self._set_playing(True)

    def step(self, direction: int) -> None:
        self.go_to(round(self.position) + direction)

    def go_to(self, iteration: int) -> None:
        self._set_playing(False)
        self.show_position(iteration)

    def show_position(self, position: float) -> None:
        if not self.films:
            return
        self.position = min(max(position, 0), len(self.film) - 1)
        index, layers, shown = round(self.position), self._layers(), self._shown()
        for name in shown:
            film = self.films[name]
            title = f"{CONSTRAINTS[name]} ({_LINE_NAMES[name]}): {film.matched(index)} matched" if shown[1:] else ""
            drawn = film.frame(self.position, layers)
            if self._usual and not shown[1:]:
                drawn.insert(0, Curves(self._usual.shape.strokes(self._usual.points), WHITE, 1.4, 0.9))
                title = "White: where the model's own schedule ends"
            self.sheets[name].show_live(drawn, title)
        set_quietly(self.scrubber, index)
        self._place.setText(f"Iteration {index + 1} of {len(self.film)}")
        radius, energy, matched = (series[index] for series in _series(self.film))
        values = f"{radius:.1f} px", f"{energy:.1f}", f"{matched} of {len(self.film.match.points)}"
        for plot, value in zip(self.plots, values, strict=True):
            plot.move_cursor(index + 1, value)

    def hideEvent(self, event: QHideEvent) -> None:
        self.step(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._orient()

    def _shown(self) -> list[str]:
        return list(self.films) if self.films and self.side_by_side.isChecked() else [self.constraint]

    def _layers(self) -> set[str]:
        return {name for name, toggle in self.toggles.items() if toggle.isChecked()}

    def _arrange(self) -> None:
        self.side_by_side.setEnabled(len(self.films) > 1)
        for name, sheet in self.sheets.items():
            sheet.setVisible(name in self._shown())
        if not self.films:
            return
        for name in self._shown():
            self.sheets[name].show_scene(Scene(self._extent, self.films[name].backdrop(self._layers()).graphics))
        series = [_series(self.films[name]) for name in self._shown()]
        for plot, lines in zip(self.plots, zip(*series, strict=True), strict=True):
            plot.show_lines(lines)
        self._orient()
        self.show_position(self.position)

    def _orient(self) -> None:
        """Long objects are larger one above the other."""
        if self.films:
            extent, direction = self._extent, QBoxLayout.Direction
            stacked = extent.width / extent.height > self.width() / (0.65 * self.height())
            self._panes.setDirection(direction.TopToBottom if stacked else direction.LeftToRight)

    def _set_playing(self, playing: bool) -> None:
        if playing != self.is_playing:
            set_icon(self.play_button.defaultAction(), "pause" if playing else "run")
        self._started = time.monotonic() - self.position * SECONDS_PER_ITERATION
        if playing:
            self._clock.start()
        else:
            self._clock.stop()

    def _advance(self) -> None:
        self.show_position((time.monotonic() - self._started) / SECONDS_PER_ITERATION)
        if self.position == len(self.film) - 1:
            self._set_playing(False)

    def _toggle(self, name: str) -> QToolButton:
        toggle = with_role(QToolButton(), "legend")
        toggle.setText(name.capitalize())
        toggle.setIcon(swatch(LAYERS[name]))
        toggle.setToolTip(_TIPS[name])
        toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toggle.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        toggle.setCheckable(True)
        toggle.setChecked(True)
        toggle.toggled.connect(self._arrange)
        return toggle

    def _export(self) -> None:
        if self.films:
            names = self._shown()[::-1]
            titles = [CONSTRAINTS[name] for name in names] if names[1:] else []
            draw = partial(films_to_gif, [self.films[name] for name in names], titles, layers=self._layers())
            export_file(
                self,
                self._session,
                "annealing",
                ".gif",
                lambda target, progress: write_atomically(target, draw(side=440 if titles else 640, progress=progress)),
            )


def _series(film: Film) -> tuple[Sequence[float], ...]:
    return (
        [one.radius for one in film.iterations],
        [1e4 * one.energy for one in film.iterations],
        [film.matched(index) for index in range(len(film))],
    )
