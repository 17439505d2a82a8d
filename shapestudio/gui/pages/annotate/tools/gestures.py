"""What lies under the cursor, and what a drag from there is meant to do."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box, areas
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.project import Mark
from shapestudio.project.reshaping import Sides, covers, distance_to_outline, outline, tight_sides, vertices_of

REACH = 6
"""How near the cursor must be to a handle, in the widget's pixels."""
_NEAR_MISS = 16
"""In the widget's pixels. This near to a selected outline, the outline is meant, and not the whole object."""
_DRAG_DISTANCE = 3
"""In the widget's pixels. A shorter drag is a click."""
_MIDDLE = 0.5
"""Of a box's width and height: the part by which it moves before it is selected. Nobody starts a box there."""
_SLIVER = 0.15
"""Of a box's width or height. Nobody means to leave less by dragging a corner."""
_NEIGHBOUR = 1 / 3
"""Of a box's width and of its height. A drag that spans this much beside it is around another object."""


@dataclass(frozen=True, eq=False)
class Grip:
    """A mark, held by some sides of its box, by a vertex, by a side of its outline, or else as a whole."""

    mark: Mark
    sides: Sides | None = None
    vertex: np.ndarray | None = None
    on_outline: bool = False
    """A drag pulls a new vertex out of the side."""
    holds: bool = True
    """If not, a click selects the mark, but a drag draws a new box."""

    @property
    def cursor(self) -> Qt.CursorShape:
        if self.is_on_outline:
            return Qt.CursorShape.PointingHandCursor
        if self.sides is None:
            return Qt.CursorShape.SizeAllCursor if self.holds else Qt.CursorShape.CrossCursor
        left, top, right, bottom = self.sides
        if (left or right) and (top or bottom):
            return Qt.CursorShape.SizeFDiagCursor if left == top else Qt.CursorShape.SizeBDiagCursor
        return Qt.CursorShape.SizeHorCursor if left or right else Qt.CursorShape.SizeVerCursor

    @property
    def is_on_outline(self) -> bool:
        return self.on_outline or self.vertex is not None

    def means_new_box(self, start: np.ndarray, end: np.ndarray, *, just_drawn: bool) -> bool:
        """Whether a drag from here is for the next object, and began on this one only because they adjoin."""
        box, spanned = self.mark.annotation.box, Box.around([start, end])
        low, high, size = np.array(box[:2]), np.array(box[2:]), np.maximum([box.width, box.height], 1e-9)
        shared = (np.minimum(high, spanned[2:]) - np.maximum(low, spanned[:2])).clip(0)
        is_beside = (np.abs(end - start) >= _NEIGHBOUR * size).all() and shared.prod() < spanned.area / 4
        if self.sides and sum(self.sides) == 2:
            inward = np.where(self.sides[:2], end - start, start - end) / size
            return bool(inward.max() > 1 - _SLIVER or (is_beside and (just_drawn or inward.max() > 0)))
        return bool(is_beside and just_drawn and (self.sides or self.is_on_outline))


def is_drag(start: np.ndarray, pointer: Pointer) -> bool:
    return bool(np.abs(pointer.point - start).max() >= _DRAG_DISTANCE * pointer.pixel)


def can_resize(shape: Annotation) -> bool:
    """A box that is tight on the user's own outline follows that."""
    return not (shape.has_drawn_outline and tight_sides(shape).all())


def handles(box: Box) -> np.ndarray:
    """Its corners, and the middles of its sides."""
    return np.vstack([box.corners, (box.corners + np.roll(box.corners, 1, axis=0)) / 2])


def grip_at(marks: Marks, pointer: Pointer) -> Grip | None:
    """The handles of the one selected mark come first, and then whatever `mark_at` finds."""
    if len(selected := marks.selected) == 1 and (grip := _handle_at(selected[0], pointer)):
        return grip
    if (mark := mark_at(marks, pointer)) is None:
        return None
    box = mark.annotation.box
    in_middle = bool((2 * np.abs(pointer.point - box.centre) <= _MIDDLE * np.array([box.width, box.height])).all())
    may_move = marks.is_selected(mark) or (in_middle and not mark.proposed)
    return Grip(mark, holds=may_move and _covers(mark, pointer))


def mark_at(marks: Marks, pointer: Pointer) -> Mark | None:
    """The smallest that covers the point, or else the smallest whose box is there. Of equal ones, the last."""
    boxes, point = marks.boxes, pointer.point
    inward = np.hstack([point - boxes[:, :2], boxes[:, 2:] - point])
    near = np.flatnonzero((inward >= -REACH * pointer.pixel).all(axis=1))[::-1]
    ranked = [marks.all[index] for index in near[areas(boxes[near]).argsort(kind="stable")]]
    return next((mark for mark in ranked if _covers(mark, pointer)), ranked[0] if ranked else None)


def _covers(mark: Mark, pointer: Pointer) -> bool:
    return bool(covers(mark.annotation, pointer.point[None])[0])


def _handle_at(mark: Mark, pointer: Pointer) -> Grip | None:
    shape, point, reach = mark.annotation, pointer.point, REACH * pointer.pixel
    sides = _sides_at(shape.box, pointer) if can_resize(shape) else None
    on_box = Grip(mark, sides) if sides else None
    if not (outline(shape) and len(vertices := vertices_of(shape))):
        return on_box
    # Inside a small object the outline reaches less far, so that the object can still be moved.
    near = _NEAR_MISS * pointer.pixel
    near = min(near, min(shape.box.width, shape.box.height) / 4) if _covers(mark, pointer) else near
    apart, to_outline = np.hypot(*(vertices - point).T), distance_to_outline(shape, point)
    # An automatic outline touches its box, and is more often mended by the box than by a vertex.
    slack = 0 if shape.has_drawn_outline else pointer.pixel
    if on_box and np.hypot(*(handles(shape.box) - point).T).min() <= min(apart.min() + slack, 1.5 * reach):
        return on_box
    if apart.min() <= near:
        return Grip(mark, vertex=vertices[apart.argmin()])
    if to_outline <= (min(reach / 2, near) if on_box else near):
        return Grip(mark, on_outline=True)
    return on_box


def _sides_at(box: Box, pointer: Pointer) -> Sides | None:
    reach = REACH * pointer.pixel
    inward = np.hstack([pointer.point - box[:2], box[2:] - pointer.point])
    # Inside a small box the sides reach less far, so that it can still be moved.
    left, top, right, bottom = (inward <= np.minimum(reach, np.tile([box.width, box.height], 2) / 4)).tolist()
    return (left, top, right, bottom) if inward.min() >= -reach and (left or top or right or bottom) else None
