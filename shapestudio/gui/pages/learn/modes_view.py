"""The finished shape, a slider for each of its modes, their variances, and the examples among them."""

import math
import time
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QScrollArea

from shapestudio.geometry.boxes import Box
from shapestudio.gui.controls.widgets import Chooser, Slider, column, frame, icon_button, label, row, set_quietly
from shapestudio.gui.look.icons import set_icon
from shapestudio.gui.pages.learn.stage_view import StageView
from shapestudio.gui.scenes.plots import Chart
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.matching.shape import MOST_MODES, VALID_DEVIATIONS, Shape
from shapestudio.render.graphics import Curves, Dots, Graphic, Scene
from shapestudio.render.shapes import modes_sentence, variance_shares
from shapestudio.render.words import counted

_TICKS = 100
"""Of a slider, for one standard deviation."""
_SWING_SECONDS = 2.4
_FRAME_MILLISECONDS = 16


class ModesView(StageView):
    shape: Shape

    def build(self) -> None:
        self.sheet = Sheet()
        self._examples = np.empty((0, 0))
        self._started = 0.0
        reach = round(VALID_DEVIATIONS * _TICKS)
        self.sliders = [Slider(-reach, reach, 0) for _ in range(MOST_MODES)]
        self._shares = [label(role="muted") for _ in self.sliders]
        self._rows = [self._row(mode) for mode in range(MOST_MODES)]
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(frame(column(*self._rows, None, spacing=6, margins=(4, 2, 4, 2))))
        scroller.setStyleSheet("QScrollArea, QScrollArea > QWidget > QFrame { background: transparent; }")
        scroller.viewport().setAutoFillBackground(False)
        self.play_button = icon_button("run", "Swing each mode in turn  (Space)", self.toggle_playing)
        self.reset = icon_button("undo", "Back to the mean", partial(self.set_weights, np.empty(0)))
        heading = row(label("Modes, within ±3√λ", "muted"), None, self.play_button, self.reset, margins=(4, 0, 0, 0))
        self._controls = frame(column(heading, scroller, spacing=4, margins=(6, 5, 6, 6)), "card")
        self.spectrum, self.plane = Chart(""), Chart("The examples, in √λ")
        self.axes = Chooser(), Chooser()
        self._plane = frame(column(self.plane, row(*self.axes), spacing=4))
        self._charts = frame(row(self.spectrum, self._plane, spacing=8))
        self._controls.setFixedWidth(230)
        layout = column(row(self.sheet, self._controls, spacing=8), self._charts, margins=(12, 12, 12, 12))
        layout.setStretch(0, 5)
        layout.setStretch(1, 3)
        self.setLayout(layout)
        self._clock = QTimer(self, interval=_FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._swing)
        for one in self.sliders:
            one.valueChanged.connect(lambda: self._show_instance())
            one.sliderPressed.connect(partial(self._set_playing, False))
        for axis in self.axes:
            axis.activated.connect(self._show_plane)
        self.plane.clicked.connect(self._pick_example)
        QShortcut(QKeySequence("Space"), self, self.toggle_playing)

    @property
    def weights(self) -> np.ndarray:
        return np.array([one.value() for one in self.sliders[: len(self.shape.variances)]]) / _TICKS

    def draw(self) -> None:
        shape, deformation = self.history.shape, self.history.deformation
        assert shape is not None
        self.shape, count = shape, min(len(shape.variances), MOST_MODES)
        shares, whole = variance_shares(shape)
        self._controls.setVisible(count > 0)
        self._charts.setVisible(count > 0)
        for mode, line in enumerate(self._rows):
            line.setVisible(mode < count)
            self._shares[mode].setText(f"{shares[mode]:.0%}" if mode < count else "")
        own = count > 1 and deformation and np.array_equal(deformation.shape.points, shape.points)
        self._examples = shape.weights(deformation.aligned) if deformation and own else np.empty((0, count))
        self._plane.setVisible(bool(own))
        for place, (axis, name) in enumerate(zip(self.axes, ("Across", "Up"), strict=True)):
            axis.clear()
            axis.addItems([f"{name}: mode {mode + 1}" for mode in range(count)])
            axis.setCurrentIndex(place)
        if count:
            self.spectrum.title.setText(f"Each mode's share of {whole}, %")
            self.spectrum.value.setText(f"together {shares.sum():.0%}")
            self.spectrum.setToolTip(modes_sentence(shape))
            self.spectrum.show_bars(100 * shares)
        extent = Box.around(shape.points).grown(0.17)
        self.sheet.show_scene(Scene(extent, [Curves(shape.strokes(), "faint", 1.5)], "panel"))
        self._set_playing(False)
        self.set_weights(np.empty(0))
        self._show_plane()

    def set_weights(self, weights: np.ndarray, title: str = "") -> None:
        for mode, one in enumerate(self.sliders):
            set_quietly(one, round(weights[mode] * _TICKS) if mode < len(weights) else 0)
        self._show_instance(title)

    def toggle_playing(self) -> None:
        self._set_playing(not self._clock.isActive() and len(self.shape.variances) > 0)
        self.set_weights(np.empty(0))

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_playing(False)

    def _row(self, mode: int) -> QFrame:
        number = label(str(mode + 1))
        number.setFixedWidth(18)
        self._shares[mode].setFixedWidth(32)
        return frame(row(number, self.sliders[mode], self._shares[mode], spacing=8))

    def _chosen_modes(self) -> list[int]:
        return [axis.currentIndex() for axis in self.axes]

    def _show_instance(self, title: str = "") -> None:
        shape, weights = self.shape, self.weights
        points = shape.instance(weights)
        drawn: list[Graphic] = [
            Curves(np.stack([shape.points, points], axis=1), "faint"),
            Curves(shape.strokes(points), "text", 2.4),
            Dots(points, "accent", 5),
        ]
        name = "The drawing" if self.history.method == "sketch" else "The mean"
        mean = f"{name}: {counted(len(shape.paths), 'stroke')}, {counted(len(points), 'point')}"
        self.sheet.show_live(drawn, title or ("A valid shape, over the mean" if weights.any() else mean))
        if len(self._examples):
            self.plane.move_marker(*weights[self._chosen_modes()])

    def _show_plane(self) -> None:
        if len(self._examples):
            points = self._examples[:, self._chosen_modes()]
            self.plane.show_points(points, max(VALID_DEVIATIONS, np.abs(points).max()) + 0.3)
            self._show_instance()

    def _pick_example(self, point: np.ndarray) -> None:
        nearest = int(np.linalg.norm(self._examples[:, self._chosen_modes()] - point, axis=1).argmin())
        self._set_playing(False)
        self.set_weights(self._examples[nearest], f"As in {self.history.drawn_box(nearest)[0]}")

    def _set_playing(self, playing: bool) -> None:
        set_icon(self.play_button.defaultAction(), "pause" if playing else "run")
        self._started = time.monotonic()
        if playing:
            self._clock.start()
        else:
            self._clock.stop()

    def _swing(self) -> None:
        swings = (time.monotonic() - self._started) / _SWING_SECONDS
        mode = int(swings) % len(self.weights)
        self.set_weights(np.r_[np.zeros(mode), VALID_DEVIATIONS * math.sin(2 * math.pi * swings)], f"Mode {mode + 1}")
