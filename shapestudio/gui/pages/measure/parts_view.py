"""The rigid parts of the current image against their drawing, with the tolerance that they pass or fail by."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from shapestudio.detection.rigid.tolerance import Tolerance
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import button, column, frame, label, section
from shapestudio.gui.pages.measure.fit_stepper import FitStepper
from shapestudio.gui.pages.measure.parts_layer import PartsLayer, ShownPart
from shapestudio.gui.pages.measure.view import MeasureView
from shapestudio.gui.state.session import Session
from shapestudio.measuring.measurements import Measurements
from shapestudio.measuring.parts import FAIL, PASS, limit_of, result_of
from shapestudio.project import Mark
from shapestudio.render.deviations import USUAL_LIMIT, drawn_part

_CLOSE_UP = 30
"""Pixels of the image around the worst place, at the least."""


class PartsView(MeasureView):
    title = "Parts"
    hint = "Click a part to choose it  ·  Double-click goes to its worst place  ·  Space plays its fit"
    tolerance_changed = Signal()

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self.table: Measurements | None = None
        self.tolerance: Tolerance | None = None
        """In place of the models' own."""
        self._marks: Sequence[Mark] = ()
        self._rows = range(0)
        self._drawn_for: object = None
        self._heads_for_worst = False
        self.layer, self.stepper = PartsLayer(), FitStepper(session)
        self.panel = CanvasPanel(session, actions)
        self.panel.canvas.add_layer(self.layer, tool=True)
        layout = column(self.panel, self.stepper, spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.panel)
        self.field, self.tally = QLineEdit(), label(role="muted", wrap=True)
        self.field.setAccessibleName("Tolerance")
        self.verdict, self.facts = label(role="strong", wrap=True), label(role="muted")
        self.worst = button("Go to the Worst Place", self.go_to_worst, icon="zoom-in")
        self.next_failed = button("Next Failed Part", self._pick_next_failed, icon="next")
        self.inspector = frame(
            column(
                section("Tolerance", self.field, self.tally, self.next_failed),
                section("Chosen part", self.verdict, self.facts, self.worst),
                spacing=0,
            )
        )
        self.layer.clicked.connect(self.picked)
        self.layer.opened.connect(self.go_to_worst)
        self.stepper.changed.connect(self._show_step)
        self.field.editingFinished.connect(self._read_tolerance)
        session.photos.changed.connect(self._arrive)
        # A tolerance belongs to its part.
        for signal in (session.opened, session.class_changed):
            signal.connect(self._forget_tolerance)

    def applies(self, table: Measurements) -> bool:
        return any(table.forms.parts)

    def show_table(self, table: Measurements) -> None:
        self.table, parts = table, [one for one in table.forms.parts if one]
        results = Counter(self._results())
        own = {one.inspection.written(one.inspection.tolerance) for one in parts if one.inspection.tolerance}
        usual = f"{min(own)}, as the model says" if len(own) == 1 else "As the model says"
        self.field.setPlaceholderText(usual if own else "Such as 0.2 mm or 1.5 px")
        judged = f"In all images, {results[PASS]:,} pass and {results[FAIL]:,} fail."
        self.tally.setText(judged if results[PASS] + results[FAIL] else "With a tolerance, each part passes or fails.")
        self.next_failed.setVisible(results[FAIL] > 0)

    def show_image(self, rows: range, marks: Sequence[Mark]) -> None:
        """The rows of the current image, and the mark of every row."""
        self._rows, self._marks = rows, marks

    def show_row(self, row: int | None) -> None:
        layer = self.layer
        if self._drawn_for != (wanted := (self.table, self._rows, self.tolerance)):
            self._drawn_for, layer.parts = wanted, [one for one in map(self._shown, self._rows) if one]
        layer.chosen = chosen = next((one for one in layer.parts if one.row == row), None)
        self.stepper.follow(self._marks[chosen.row] if chosen else None)
        self.worst.setEnabled(chosen is not None)
        self.verdict.setText(_verdict(chosen) if chosen else "None on this image")
        self.facts.setText(_facts(chosen) if chosen else "")
        layer.changed.emit()

    def go_to_worst(self) -> None:
        self._heads_for_worst = True
        self._arrive()

    def _arrive(self) -> None:
        """A photograph that is still being read would undo the zoom."""
        photo, chosen = self.session.photos.current, self.layer.chosen
        if self._heads_for_worst and photo and self.panel.canvas.photo is photo:
            self._heads_for_worst = False
            if chosen:
                side = 2 * max(_CLOSE_UP, 2 * chosen.report.deviation)
                self.panel.canvas.show_region(Box.centred(*chosen.report.inspection.worst, side, side))

    def _shown(self, row: int) -> ShownPart | None:
        assert self.table is not None
        if not (report := self.table.forms.parts[row]):
            return None
        limit, box = limit_of(report, self.tolerance) or USUAL_LIMIT, self.table.annotations[row].box
        number, result = row - self._rows.start + 1, result_of(report, self.tolerance)
        return ShownPart(row, number, box, report, limit, result, drawn_part(report, limit))

    def _results(self) -> list[str | None]:
        parts = self.table.forms.parts if self.table else []
        return [result_of(one, self.tolerance) if one else None for one in parts]

    def _show_step(self) -> None:
        was_result, self.layer.frame = self.layer.frame is None, self.stepper.frame
        if was_result and self.layer.frame and (chosen := self.layer.chosen):
            self.panel.canvas.show_region(chosen.box.grown(0.1 * max(chosen.box.width, chosen.box.height)))
        self.layer.changed.emit()

    def _pick_next_failed(self) -> None:
        failed = [row for row, result in enumerate(self._results()) if result == FAIL]
        after = self.layer.chosen.row if self.layer.chosen else self._rows.start - 1
        self.picked.emit(next((row for row in failed if row > after), failed[0]))
        self.go_to_worst()

    def _read_tolerance(self) -> None:
        try:
            tolerance = Tolerance.parse(text) if (text := self.field.text().strip()) else None
            for report in filter(None, self.table.forms.parts if self.table else ()):
                limit_of(report, tolerance)
        except InputError as error:
            self.tally.setText(f"{str(error)[0].upper()}{str(error)[1:]}.")
            return
        if tolerance != self.tolerance:
            self.tolerance = tolerance
            self.tolerance_changed.emit()
        if self.field.hasFocus():
            self.setFocus()  # Or the keys for the next image would be typed into it.

    def _forget_tolerance(self) -> None:
        self.tolerance = None
        self.field.clear()


def _verdict(part: ShownPart) -> str:
    word = {PASS: " passes", FAIL: " fails"}.get(part.result or "", "")
    return f"#{part.number}{word}" + (f": {part.report.inspection.fault}" if part.result == FAIL else "")


def _facts(part: ShownPart) -> str:
    report, findings = part.report, part.report.inspection
    own = findings.written(report.deviation)
    x, y = findings.centre
    lines = [
        f"Deviation {report.deviation:.2f} px" + f", or {own}" * bool(findings.metres_per_unit),
        f"{np.floor(100 * report.visible):.0f}% of the outline is visible",
        f"At {x:.2f}, {y:.2f}, turned by {findings.angle:z.2f}°".replace("-", "−"),
        *["It lies on its other face"] * findings.mirrored,
        *[f"Symmetry: {report.symmetry}"] * (report.symmetry != "none"),
    ]
    return "\n".join(lines)
