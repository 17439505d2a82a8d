"""The controls of a search, which the Detect, Evaluate and Sketch pages share."""

from dataclasses import fields

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from shapestudio.annotations import Annotation
from shapestudio.gui.controls.widgets import Slider, check_box, column, label, row
from shapestudio.gui.state.preferences import Preferences
from shapestudio.settings import DetectSettings
from shapestudio.workflows.in_project.detecting import LEAST_SCORE

_SETTINGS = {one.name: one.metadata for one in fields(DetectSettings)}
_DEGREES_A_STEP = 5


def hidden_score(best: Annotation) -> str:
    return f"The best that is hidden scores {best.score:.2f}. Lower the least score to see it."


class NamedSlider(QFrame):
    """A slider under its name and its value in words."""

    changed = Signal()

    def __init__(self, name: str, low: int, high: int, value: int) -> None:
        super().__init__()
        self.slider, self.words = Slider(low, high, value), label(role="muted")
        self.slider.setAccessibleName(name)
        self.setLayout(column(row(label(name), None, self.words), self.slider, spacing=2, margins=(0, 2, 0, 0)))
        self.slider.valueChanged.connect(self._describe)
        self.slider.valueChanged.connect(self.changed)
        self._describe()

    def in_words(self, position: int) -> str:
        return str(position) if position else "Off"

    def _describe(self) -> None:
        self.words.setText(self.in_words(self.slider.value()))


class Threshold(NamedSlider):
    def __init__(self) -> None:
        super().__init__("Least score", round(100 * LEAST_SCORE), 100, round(100 * DetectSettings().min_score))

    @property
    def value(self) -> float:
        return self.slider.value() / 100

    def in_words(self, position: int) -> str:
        return f"{position / 100:.2f}"


class _Rotation(NamedSlider):
    def in_words(self, position: int) -> str:
        return f"±{position * _DEGREES_A_STEP}°" if position else "Upright only"


class PoseOptions(QFrame):
    """The mirror image and the range of rotations. They are remembered, so all pages with them agree."""

    changed = Signal()

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.mirror = check_box("Also the mirror image")
        self.rotation = _Rotation("Rotation", 0, int(_SETTINGS["rotation"]["high"]) // _DEGREES_A_STEP, 0)
        for name, widget in (("mirror", self.mirror), ("rotation", self.rotation)):
            widget.setToolTip(_SETTINGS[name]["meaning"])
        self.setLayout(column(self.mirror, self.rotation, spacing=8, margins=(0, 2, 0, 0)))
        self._recall()
        self.mirror.toggled.connect(self._remember)
        self.rotation.changed.connect(self._remember)

    def settings(self) -> DetectSettings:
        return DetectSettings(mirror=self.mirror.isChecked(), rotation=self.rotation.slider.value() * _DEGREES_A_STEP)

    def showEvent(self, event: QShowEvent) -> None:
        self._recall()

    def _recall(self) -> None:
        mirror, steps = (str(self._preferences.value(key, 0)) for key in ("mirror", "rotation_steps"))
        self.mirror.setChecked(mirror == "1")
        self.rotation.slider.setValue(int(steps) if steps.isdecimal() else 0)

    def _remember(self) -> None:
        self._preferences.setValue("mirror", int(self.mirror.isChecked()))
        self._preferences.setValue("rotation_steps", self.rotation.slider.value())
        self.changed.emit()
