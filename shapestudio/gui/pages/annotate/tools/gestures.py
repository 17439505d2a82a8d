"""What lies under the cursor, and what dragging it does."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box, areas
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.project import Mark
from shapestudio.project.reshaping import (
    Sides,
    Size,
    Vertex,
    moved,
    nearest_vertex,
    outline,
    resized,
    shift_within,
    with_vertex_at,
)

REACH = 6
"""How near the cursor must be to a handle, in the widget's pixels."""
_DRAG_DISTANCE = 3
"""In the widget's pixels. A shorter drag is a click."""


@dataclass(frozen=True, eq=False)
class Grip:
    """A mark, held by a vertex, by some sides, or else as a whole."""

    mark: Mark
    sides: Sides | None = None
    vertex: Vertex | None = None

    @property
    def cursor(self) -> Qt.CursorShape:
        if self.sides is None:
            return Qt.CursorShape.PointingHandCursor if self.vertex else Qt.CursorShape.SizeAllCursor
        left, top, right, bottom = self.sides
        if (left or right) and (top or bottom):
            return Qt.CursorShape.SizeFDiagCursor if left == top else Qt.CursorShape.SizeBDiagCursor
        return Qt.CursorShape.SizeHorCursor if left or right else Qt.CursorShape.SizeVerCursor

    @property
    def title(self) -> str:
        return "Move vertex" if self.vertex else "Resize" if self.sides else "Move"

    @property
    def is_whole(self) -> bool:
        return self.sides is None and self.vertex is None

    def dragged(self, held: list[Mark], shift: np.ndarray, size: Size) -> list[Annotation]:
        """The shapes of the held marks after this shift."""
        shape = self.mark.annotation
        if self.vertex:
            point = outline(shape)[self.vertex.curve][self.vertex.point] + shift
            return [with_vertex_at(shape, self.vertex, np.clip(point, 0, size))]
        if self.sides:
            return [resized(shape, self.sides, shift, size)]
        shapes = [mark.annotation for mark in held]
        shift = shift_within(shapes, shift, size)
        return [moved(one, shift) for one in shapes]


def is_drag(start: np.ndarray, pointer: Pointer) -> bool:
    return bool(np.abs(pointer.point - start).max() >= _DRAG_DISTANCE * pointer.pixel)


def handles(box: Box) -> np.ndarray:
    """Its corners, and the middles of its sides."""
    return np.vstack([box.corners, (box.corners + np.roll(box.corners, 1, axis=0)) / 2])


def grip_at(marks: Marks, pointer: Pointer) -> Grip | None:
    """A selected mark's handles come first, then any box's sides, then the smallest box around the point."""
    reach, boxes = REACH * pointer.pixel, marks.boxes
    if len(selected := marks.selected) == 1:
        shape = selected[0].annotation
        # An automatic outline touches its box, and is more often mended by the box than by a vertex.
        on_box = not shape.has_drawn_outline and np.abs(handles(shape.box) - pointer.point).max(axis=1).min() <= reach
        if not on_box and (vertex := nearest_vertex(shape, pointer.point, reach)):
            return Grip(selected[0], vertex=vertex)
    inward = np.hstack([pointer.point - boxes[:, :2], boxes[:, 2:] - pointer.point])
    near = np.flatnonzero((inward >= -reach).all(axis=1))
    # Inside a small box the sides reach less far, so that it can still be moved.
    inner_reach = np.minimum(reach, np.tile(boxes[near, 2:] - boxes[near, :2], 2) / 4)
    grips = []
    for index, on_sides, area in zip(near, inward[near] <= inner_reach, areas(boxes[near]), strict=True):
        mark, (left, top, right, bottom) = marks.all[index], on_sides.tolist()
        grip = Grip(mark, (left, top, right, bottom) if on_sides.any() else None)
        grips.append(((grip.is_whole, not grip.is_whole and not marks.is_selected(mark), area, -index), grip))
    return min(grips, key=lambda ranked: ranked[0])[1] if grips else None
