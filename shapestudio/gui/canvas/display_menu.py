"""The drop-down with the settings that change how the picture is shown, and nothing of the data."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QMenu, QWidget, QWidgetAction

from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.canvas.overlay_style import OverlayStyle, choose_style, overlay_style, restore_style
from shapestudio.gui.controls.widgets import Slider, button, check_box, column, frame, label, row
from shapestudio.gui.state.preferences import Preferences


class DisplayMenu(QMenu):
    def __init__(self, canvas: Canvas, preferences: Preferences, parent: QWidget) -> None:
        super().__init__(parent)
        self._canvas, self._preferences = canvas, preferences
        self.opacity, self.brightness, self.contrast = Slider(0, 100, 0), Slider(-100, 100, 0), Slider(-100, 100, 0)
        self.names, self.boxes = check_box("Names"), check_box("Boxes around outlines")
        self._percent = label(role="muted")
        masks = column(row(label("Opacity of masks"), None, self._percent), self.opacity, self.names, self.boxes)
        tones = column(label("Brightness"), self.brightness, label("Contrast"), self.contrast)
        foot = row(label("For the display only", "muted"), None, button("Reset", self._reset), spacing=16)
        holder = QWidgetAction(self)
        holder.setDefaultWidget(frame(column(masks, tones, foot, spacing=16, margins=(10, 8, 10, 8))))
        self.addAction(holder)
        restore_style(preferences)
        self._show_style()
        self.aboutToShow.connect(self._show_style)
        for signal in (self.opacity.valueChanged, self.names.toggled, self.boxes.toggled):
            signal.connect(self._take_style)
        for slider in (self.brightness, self.contrast):
            slider.valueChanged.connect(self._take_tones)

    def _reset(self) -> None:
        self.brightness.setValue(0)
        self.contrast.setValue(0)
        self._choose(OverlayStyle())

    def _take_style(self) -> None:
        self._choose(OverlayStyle(self.opacity.value(), self.names.isChecked(), self.boxes.isChecked()))

    def _choose(self, style: OverlayStyle) -> None:
        choose_style(style, self._preferences)
        self._show_style()
        self._canvas.update()

    def _show_style(self) -> None:
        style = overlay_style()
        with QSignalBlocker(self.opacity), QSignalBlocker(self.names), QSignalBlocker(self.boxes):
            self.opacity.setValue(style.opacity)
            self.names.setChecked(style.names)
            self.boxes.setChecked(style.boxes)
        self._percent.setText(f"{style.opacity}%")

    def _take_tones(self) -> None:
        self._canvas.set_tones(self.brightness.value() / 100, self.contrast.value() / 100)
