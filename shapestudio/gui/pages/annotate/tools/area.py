"""What the polygon tool, the brush and the knife share: a path under way, and adding or removing an area."""

import numpy as np
import shapely

from shapestudio.geometry.polygons import Region
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.pages.annotate.tools.tool import Tool
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project import Mark, polygon_edits
from shapestudio.project.reshaping import tight_sides


class AreaTool(Tool):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.pointer: Pointer | None = None
        self.path: list[np.ndarray] = []

    def move(self, pointer: Pointer) -> None:
        self.pointer = pointer
        self.moved.emit()

    def leave(self) -> None:
        self.pointer = None
        self.moved.emit()

    def cancel(self) -> bool:
        was_busy, self.path = bool(self.path), []
        self.moved.emit()
        return was_busy

    def extend(self, pointer: Pointer, step: float) -> None:
        """The path, if it has begun and the pointer has gone `step` of the widget's pixels from its end."""
        if self.path and np.hypot(*(pointer.point - self.path[-1])) >= step * pointer.pixel:
            self.path.append(pointer.point)

    def colour(self, *, removes: bool) -> str:
        return "white" if removes else self.session.class_colour(self.session.class_id)

    def within_image(self, area: Region) -> Region:
        return area & shapely.box(0, 0, *(self.marks.size or (0, 0)))

    def near(self, area: Region) -> list[Mark]:
        """The objects whose boxes it touches."""
        touched = np.flatnonzero(shapely.intersects(shapely.box(*self.marks.boxes.T), area))
        return [mark for index in touched if not (mark := self.marks.all[index]).proposed]

    def add(self, mark: Mark | None, area: Region, title: str) -> None:
        """To this mark, or as a new object."""
        if mark:
            grown = polygon_edits.add_area(mark.annotation, area)
            self.marks.replace([mark], [[polygon_edits.by_hand(mark.annotation, grown)]], title)
        elif new := polygon_edits.covering(self.session.label, area):
            self.marks.add([new], title)

    def remove(self, area: Region, title: str) -> None:
        """From the selection, or with none from every object. One that was nothing but its outline goes with that."""
        marks = self.marks.selected or self.near(area)
        shapes = [mark.annotation for mark in marks]
        left = [polygon_edits.by_hand(shape, polygon_edits.remove_area(shape, area)) for shape in shapes]
        if left == shapes:
            whose = "the selection" if self.marks.selected else "any object"
            self.session.remarked.emit(f"That does not touch a mask of {whose}")
            return
        successors = [
            [new] if new.polygons or not tight_sides(old).all() else [] for old, new in zip(shapes, left, strict=True)
        ]
        self.marks.replace(marks, successors, title)
