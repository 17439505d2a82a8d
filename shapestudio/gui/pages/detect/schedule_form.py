"""Sliders for the annealing's schedule and stiffness."""

import math
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from shapestudio.gui.controls.widgets import Slider, column, icon_button, label, row, section, set_quietly
from shapestudio.settings import AnnealingSettings

if TYPE_CHECKING:
    from shapestudio.matching.rpm import Schedule

_TICKS_A_DOUBLING = 12


class _Scale(NamedTuple):
    title: str
    least: float
    advice: str


_SCALES = {
    "first": _Scale("First radius, √T", 0.005, "In object sizes. Wider forgives a poor start, and heeds more clutter."),
    "last": _Scale("Last radius, √T", 0.005, "Narrower fits finer detail, down to the spacing of the edgels."),
    "steps": _Scale("Steps", 2, "With too few, the circles shrink before the shape has followed."),
    "bending": _Scale("Stiffness in bending", 0.001, "The penalty on the spline's bending, over T."),
    "affine": _Scale("Stiffness in stretching", 0.01, "The penalty on turning, shearing and stretching, over T."),
}


class ScheduleForm(QFrame):
    """The scales are logarithmic, and count from the model's own values, so that a slider can return to them."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._own: dict[str, float] = {}
        self.sliders = {name: Slider(0, 0, 0) for name in _SCALES}
        self._values = {name: label() for name in _SCALES}
        self.reset = icon_button("undo", "Back to the model's own schedule", self._reset)
        rows = [
            column(
                row(label(one.title), None, self._values[name]),
                self.sliders[name],
                label(one.advice, "note", wrap=True),
                spacing=2,
            )
            for name, one in _SCALES.items()
        ]
        self.setLayout(column(section("Annealing", *rows, tools=(self.reset,))))
        for name, slider in self.sliders.items():
            slider.setAccessibleName(_SCALES[name].title)
            slider.valueChanged.connect(partial(self._on_move, name))

    @property
    def settings(self) -> AnnealingSettings:
        first, last, steps, bending, affine = (self._value(name) for name in _SCALES)
        return AnnealingSettings(first=first, last=min(last, first), steps=int(steps), bending=bending, affine=affine)

    def start_from(self, schedule: "Schedule") -> None:
        """The user's changes stay for as long as the model's own schedule does."""
        own = {name: getattr(schedule, name) for name in _SCALES}
        if own == self._own:
            return
        self._own = own
        for setting in fields(AnnealingSettings):
            name, slider = setting.name, self.sliders[setting.name]
            slider.blockSignals(True)
            slider.setRange(
                math.ceil(self._tick(name, _SCALES[name].least)), math.floor(self._tick(name, setting.metadata["high"]))
            )
            slider.setValue(0)
            slider.blockSignals(False)
        self._show_values()

    def _tick(self, name: str, value: float) -> float:
        if name == "steps":
            return value - self._own[name]
        return _TICKS_A_DOUBLING * math.log2(value / self._own[name])

    def _value(self, name: str) -> float:
        tick = self.sliders[name].value()
        return self._own[name] + tick if name == "steps" else self._own[name] * 2 ** (tick / _TICKS_A_DOUBLING)

    def _on_move(self, name: str, _tick: int) -> None:
        """The temperature cannot rise, so one radius pushes the other along."""
        if self._value("last") > self._value("first"):
            other, rounded = ("last", math.floor) if name == "first" else ("first", math.ceil)
            set_quietly(self.sliders[other], rounded(self._tick(other, self._value(name))))
        self._show_values()
        self.changed.emit()

    def _reset(self) -> None:
        for slider in self.sliders.values():
            set_quietly(slider, 0)
        self._show_values()
        self.changed.emit()

    def _show_values(self) -> None:
        for name, shown in self._values.items():
            shown.setText(f"{self._value(name):.3g}")
        self.reset.defaultAction().setEnabled(any(slider.value() for slider in self.sliders.values()))
