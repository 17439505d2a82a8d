"""The tool that places and drags landmarks."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter

from shapestudio.annotations import Annotation
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.landmarks.aiming import draw_aim, draw_focus, nearest_keypoint
from shapestudio.gui.pages.annotate.tools.gestures import is_drag
from shapestudio.gui.pages.annotate.tools.tool import Tool, is_plain
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.landmarks import marking
from shapestudio.project import Mark

_AROUND = 0.15
"""Of a box's longer side: a click so far outside is still meant for its object."""


class LandmarkTool(Tool):
    """It works on the selected object. A click places the landmark that is `aimed`, and a drag moves any."""

    names_wanted = Signal()
    """The class has no landmarks to place."""
    confirmed = Signal()

    commands = ("landmarks",)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.current: int | None = None
        """The landmark that the arrows and Del act on."""
        self._is_armed = False
        """The current one was picked in the list, so the next click places it although it has a place."""
        self._held: tuple[Pointer, np.ndarray] | None = None
        """The press, and where the current landmark was then."""
        self._dragged: np.ndarray | None = None
        self._pointer: Pointer | None = None
        self._worked_on: int | None = None
        self.marks.changed.connect(self._on_marks)

    @property
    def target(self) -> Mark | None:
        selected = self.marks.selected
        return selected[0] if len(selected) == 1 and not selected[0].annotation.crowd else None

    @property
    def names(self) -> tuple[str, ...]:
        target = self.target
        of_class = self.session.classes.get(target.class_id) if target else self.session.current_class
        named = of_class.keypoints if of_class else ()
        count = len(marking.keypoints_of(target.annotation, 0)) if target else 0
        return (*named, *(str(place + 1) for place in range(len(named), count)))

    @property
    def aimed(self) -> int | None:
        """The one that a click places: the one that was picked, or else the first that has no place yet."""
        if self._is_armed or not self.target:
            return self.current if self._is_armed else None
        shape, count = self.target.annotation, len(self.names)
        lacking = marking.is_open(shape, count) & (marking.keypoints_of(shape, count)[:, 2] == 0)
        return int(lacking.argmax()) if lacking.any() else None

    def pick(self, place: int | None, *, armed: bool = False) -> None:
        self.current, self._is_armed = place, armed
        self.state_changed.emit()
        self.moved.emit()

    def take_up(self) -> None:
        self._on_marks()

    def cancel(self) -> bool:
        was_busy, self._held, self._dragged = bool(self._held or self._is_armed), None, None
        self.objects.preview()
        self.pick(None)
        return was_busy

    def delete(self) -> bool:
        """The landmark is absent from this object; or, if it was, it is open again. The object itself never goes."""
        place = self.aimed if self.current is None else self.current
        if (target := self.target) and place is not None:
            shape, count = target.annotation, len(self.names)
            absent = bool(marking.keypoints_of(shape, count)[place, 2] or marking.is_open(shape, count)[place])
            title = "Mark landmark absent" if absent else "Reopen landmark"
            self._keep(marking.with_unmarked(shape, count, place, absent=absent), title)
            self.pick(None)
        return True

    def nudge(self, shift: np.ndarray) -> None:
        if (point := self._current_point()) is not None:
            self._keep(self._with_current_at(point + shift), "Nudge landmark")

    def confirm(self) -> None:
        if (target := self.target) and marking.proposed_scores(target.annotation):
            self._keep(marking.confirmed(target.annotation), "Confirm landmarks")
        self.confirmed.emit()

    def hints(self) -> list[str]:
        if not self.target:
            return ["Click an object" if self.marks.all else "Draw a box around the object first", "Esc ends"]
        if not self.names:
            return ["Click where the first landmark lies, to name them", "Esc ends"]
        if (aimed := self.aimed) is not None:
            return [f"Click to place “{self.names[aimed]}”", "Del says that this object lacks it", "Esc ends"]
        return ["Drag a landmark to correct it", "Enter confirms and goes on", "J skips to the next doubtful object"]

    def wants_key(self, event: QKeyEvent) -> bool:
        return bool(self.target) and is_plain(event, Qt.Key.Key_Return, Qt.Key.Key_Enter)

    def key(self, event: QKeyEvent) -> bool:
        if not self.wants_key(event):
            return super().key(event)
        self.confirm()
        return True

    def press(self, pointer: Pointer) -> None:
        if not self._is_armed and (found := self._landmark_at(pointer)):
            self.marks.select([found[0]])
            self.pick(found[1])
            self._held = pointer, marking.keypoints_of(found[0].annotation, 0)[found[1], :2]
            return
        before, mark = self.target, self._object_at(pointer.point)
        self.marks.select([mark] if mark else [])
        if mark is None or (before and mark is not before):
            return
        if not self.names:
            # The dialog swallows the release.
            self.names_wanted.emit()
            if self.target and self.names:
                self.pick(0)
                self._keep(self._with_current_at(pointer.point), "Place landmark")
                self.pick(None)
        elif (aimed := self.aimed) is not None:
            self.pick(aimed)
            self._held = pointer, pointer.point
            self._show_at(pointer.point)

    def double_click(self, pointer: Pointer) -> None:
        if not self._landmark_at(pointer):
            self.press(pointer)

    def move(self, pointer: Pointer) -> None:
        self._pointer = pointer
        if self._held and (self._dragged is not None or is_drag(self._held[0].point, pointer)):
            self._show_at(self._held[1] + pointer.point - self._held[0].point)
        self.moved.emit()

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        dragged, self._held, self._dragged = self._dragged, None, None
        self.objects.preview()
        if dragged is not None:
            self._keep(self._with_current_at(dragged), "Place landmark")
            self.pick(self.current if self.aimed is None else None)

    def leave(self) -> None:
        self._pointer = None
        self.moved.emit()

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if not (self.command and self.target):
            return
        if (point := self._current_point() if self._dragged is None else self._dragged) is not None:
            draw_focus(painter, view, point)
        if self._pointer and not self._held and (aimed := self.aimed) is not None:
            colour = self.session.class_colour(self.target.class_id)
            draw_aim(painter, view, self._pointer.point, self.names[aimed], colour)

    def _current_point(self) -> np.ndarray | None:
        if not self.target or self.current is None:
            return None
        keypoint = marking.keypoints_of(self.target.annotation, self.current + 1)[self.current]
        return keypoint[:2] if keypoint[2] else None

    def _with_current_at(self, point: np.ndarray) -> Annotation | None:
        if not (self.target and self.marks.size) or self.current is None:
            return None
        inside = np.clip(point, 0, self.marks.size).round(2).tolist()
        return marking.with_placed(self.target.annotation, len(self.names), self.current, inside)

    def _show_at(self, point: np.ndarray) -> None:
        self._dragged = point
        if self.target and (shape := self._with_current_at(point)):
            self.objects.preview([(self.target, shape)])

    def _keep(self, shape: Annotation | None, title: str) -> None:
        if self.target and shape:
            self.marks.reshape([self.target], [shape], title)

    def _landmark_at(self, pointer: Pointer) -> tuple[Mark, int] | None:
        """The selected object's come first. A new landmark may be placed close beside another."""
        for mark in [*filter(None, [self.target]), *self.marks.all]:
            place = nearest_keypoint(marking.keypoints_of(mark.annotation, 0), pointer, tight=self.aimed is not None)
            if place is not None and not mark.annotation.crowd and (mark is self.target or self.aimed is None):
                return mark, place
        return None

    def _object_at(self, point: np.ndarray) -> Mark | None:
        """The selected one if the point is at it, or else the smallest that it is at."""

        def is_at(mark: Mark) -> bool:
            box = mark.annotation.box
            return not mark.annotation.crowd and bool(box.grown(_AROUND * max(box.width, box.height)).contains(point))

        near = list(filter(is_at, self.marks.all))
        if self.target and (not near or (self.target in near and self.aimed is not None)):
            return self.target
        return min(
            near, key=lambda one: (not one.annotation.box.contains(point), one.annotation.box.area), default=None
        )

    def _on_marks(self) -> None:
        if not self.command:
            return
        if not self.marks.selected and len(self.marks.all) == 1:
            self.marks.select(self.marks.all)
        target = self.target
        if (target and target.id) != self._worked_on or (self.current or 0) >= max(len(self.names), 1):
            self._worked_on = target.id if target else None
            self.cancel()
            if target:
                self.session.pick_class(target.class_id)
        self.state_changed.emit()
