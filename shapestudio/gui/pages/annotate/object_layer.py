"""The layer that paints the objects and proposals of the current image, whichever tool is in hand."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import (
    MOST_DETAILED,
    MOST_NAMED,
    DrawnObject,
    draw_clicks,
    draw_highlight,
    draw_names,
    draw_shapes,
    extent_of,
)
from shapestudio.gui.canvas.layer import Layer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.marks import Key, Marks, key_of, standing_of
from shapestudio.gui.state.session import Session
from shapestudio.project import Mark
from shapestudio.project.reshaping import moved


class ObjectLayer(Layer):
    """A small selection is painted for every frame, and the rest only where it changes. So a crowd edits as fast."""

    def __init__(self, session: Session, marks: Marks) -> None:
        super().__init__()
        self._session, self._marks = session, marks
        self._previews: dict[Key, Annotation] = {}
        self._shift: np.ndarray | None = None
        self._hovered: Mark | None = None
        self._drawings: dict[Mark, DrawnObject] = {}
        self._boxes = np.empty((0, 4))
        self._still: list[DrawnObject] = []
        self._lifted: list[Mark] = []
        self._in_view = 0
        self._fills_selection = True
        marks.changed.connect(self._on_marks)

    def preview(self, shapes: Iterable[tuple[Mark, Annotation]] = (), *, shift: np.ndarray | None = None) -> None:
        """Show selected marks with these shapes, or all of them shifted. With neither, show them as they are again."""
        was_shifted = self._shift is not None
        self._previews, self._shift = {key_of(mark): shape for mark, shape in shapes}, shift
        if was_shifted != (shift is not None):
            self._divide()
        self.moved.emit()

    def shape_of(self, mark: Mark) -> Annotation:
        """Of a selected mark, as it is shown."""
        shape = self._previews.get(key_of(mark), mark.annotation)
        return shape if self._shift is None else moved(shape, self._shift)

    def fill_selection(self, filled: bool) -> None:
        """Without its tint, the details of a selected object show."""
        if filled != self._fills_selection:
            self._fills_selection = filled
            self._on_marks()

    def hover(self, mark: Mark | None) -> None:
        """Point out the mark that a click would take."""
        if mark is not self._hovered:
            self._hovered = mark
            self.moved.emit()

    def paint(self, painter: QPainter, view: Viewport) -> None:
        self._in_view = draw_shapes(painter, view, self._still)
        self.is_slow = self._in_view > MOST_DETAILED / 2

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        carried = view if self._shift is None else view.panned(QPointF(*self._shift * view.scale))
        lifted = [self._drawings[mark] for mark in self._lifted]
        if self._previews:
            lifted = [self._drawing(mark, self.shape_of(mark)) for mark in self._lifted]
        draw_shapes(painter, carried, lifted)
        if len(lifted) == 1 and (clicks := lifted[0].annotation.clicks) is not None:
            draw_clicks(painter, carried, clicks)
        # The proposal under the pointer has its own layer.
        hovered = self._drawings.get(self._hovered) if self._hovered and not self._hovered.proposed else None
        if hovered and not hovered.selected:
            draw_highlight(painter, view, hovered.annotation)
        if not self._previews and self._shift is None:
            needed = [*lifted, *([hovered] if hovered else [])]
            draw_names(painter, view, list(self._drawings.values()), self._boxes, needed)

    def _drawing(self, mark: Mark, shape: Annotation) -> DrawnObject:
        marks, standing = self._marks, standing_of(mark)
        selected = marks.is_selected(mark)
        tag = f"{shape.label} ({standing})" if standing else shape.label
        if mark.proposed:
            tag = f"{shape.label}? {shape.score or 0:.2f}" + ("  ·  Enter or X" if selected else "")
        of_class = self._session.classes.get(mark.class_id)
        names = of_class.keypoints if of_class and selected and len(marks.selected) == 1 else ()
        colour = self._session.class_colour(mark.class_id)
        return DrawnObject(
            shape, colour, tag, mark.proposed or mark.left_out, selected, names, self._fills_selection or not selected
        )

    def _on_marks(self) -> None:
        self._drawings = {mark: self._drawing(mark, mark.annotation) for mark in self._marks.shown}
        self._boxes = np.array([mark.annotation.box for mark in self._drawings]).reshape(-1, 4)
        self._divide()

    def _divide(self) -> None:
        """Into what is painted for every frame and what is not."""
        selected, before = self._marks.selected, set(self._still)
        self._lifted = selected if len(selected) <= MOST_NAMED or self._shift is not None else []
        lifted = set(self._lifted)
        self._still = [drawing for mark, drawing in self._drawings.items() if mark not in lifted]
        changed = before.symmetric_difference(self._still)
        if not changed:
            self.moved.emit()
        elif self._in_view - len(changed) > MOST_DETAILED:
            self.changed_within.emit(Box.around([extent_of(one.annotation) for one in changed]))
        else:
            self.changed.emit()
