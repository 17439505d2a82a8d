"""The sketch's detections over the photograph, among the boxes that the image already has."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter

from shapestudio.annotations import Annotation
from shapestudio.evaluation.matching import PASCAL_OVERLAP
from shapestudio.geometry.boxes import overlaps
from shapestudio.gui.canvas.drawing import DrawnObject, draw_handles, draw_objects
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport


class Results(Layer):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.found: Sequence[Annotation] = ()
        self.boxed: Sequence[bool] = ()
        """Whether each detection repeats a box."""
        self._drawn: list[DrawnObject] = []
        self._picked: Annotation | None = None

    @property
    def chosen(self) -> Annotation | None:
        """The one that would be accepted: the user's pick, or else the best that is not yet a box."""
        open_ones = [one for one, boxed in zip(self.found, self.boxed, strict=True) if not boxed]
        return self._picked if self._picked in open_ones else next(iter(open_ones), None)

    def show(self, found: Sequence[Annotation], objects: Sequence[Annotation], colour: str) -> None:
        repeats = overlaps([one.box for one in found], [one.box for one in objects]) > PASCAL_OVERLAP
        self.found, self.boxed = found, [bool(row.any()) for row in repeats]
        self._drawn = [DrawnObject(Annotation(one.label, one.box), colour, one.label) for one in objects]
        for one, repeated in zip(found, repeats, strict=True):
            tag = f"{one.label} {one.score:.2f}"
            if repeated.any():
                # Two frames and two tags would cover each other, so the outline goes into the user's box.
                place = int(repeated.argmax())
                self._drawn[place] = DrawnObject(replace(one, box=objects[place].box), colour, tag)
            else:
                self._drawn.append(DrawnObject(one, colour, tag, tentative=True))
        self.changed.emit()

    def pick(self, row: int) -> None:
        self._picked = self.found[row]
        self.changed.emit()
        self.picked.emit()

    def paint(self, painter: QPainter, view: Viewport) -> None:
        draw_objects(painter, view, self._drawn)
        if len(self.found) > 1 and (chosen := self.chosen):
            draw_handles(painter, view.to_widget(chosen.box.corners), radius=3, square=False)

    def press(self, pointer: Pointer) -> None:
        under = [row for row, one in enumerate(self.found) if one.box.contains(pointer.point[None]).all()]
        if under:
            self.pick(min(under, key=lambda row: self.found[row].box.area))
