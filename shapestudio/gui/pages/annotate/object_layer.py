"""The layer that paints the objects and proposals of the current image, whichever tool is in hand."""

from collections.abc import Iterable

from PySide6.QtGui import QPainter

from shapestudio.annotations import Annotation
from shapestudio.gui.canvas.drawing import DrawnObject, draw_clicks, draw_objects
from shapestudio.gui.canvas.layer import Layer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.marks import Key, Marks, key_of, standing_of
from shapestudio.gui.state.session import Session
from shapestudio.project import Mark


class ObjectLayer(Layer):
    """The selection is painted for every frame and the rest only when it changes, so a crowded image edits as fast."""

    def __init__(self, session: Session, marks: Marks) -> None:
        super().__init__()
        self._session, self._marks = session, marks
        self._previews: dict[Key, Annotation] = {}
        self._hovered: Mark | None = None
        self._still: object = None
        marks.changed.connect(self._on_marks)

    def preview(self, shapes: Iterable[tuple[Mark, Annotation]] = ()) -> None:
        """Show selected marks with these shapes, as during a drag. With none, show them as they are again."""
        self._previews = {key_of(mark): shape for mark, shape in shapes}
        self.moved.emit()

    def shape_of(self, mark: Mark) -> Annotation:
        """As it is shown."""
        return self._previews.get(key_of(mark), mark.annotation)

    def hover(self, mark: Mark | None) -> None:
        """Point out the mark that a click would take."""
        if mark is not self._hovered:
            self._hovered = mark
            self.moved.emit()

    def paint(self, painter: QPainter, view: Viewport) -> None:
        draw_objects(painter, view, [self._drawing(mark, False) for mark in self._unselected()])

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        selected = self._marks.selected
        draw_objects(painter, view, [self._drawing(mark, mark.proposed) for mark in selected])
        if len(selected) == 1 and (clicks := self.shape_of(selected[0]).clicks) is not None:
            draw_clicks(painter, view, clicks)
        if (mark := self._hovered) and not self._marks.is_selected(mark):
            self._drawing(mark, False).draw_tag(painter, view)

    def _unselected(self) -> list[Mark]:
        return [mark for mark in self._marks.all if not self._marks.is_selected(mark)]

    def _drawing(self, mark: Mark, in_question: bool) -> DrawnObject:
        marks, standing, shape = self._marks, standing_of(mark), self.shape_of(mark)
        tag = f"{shape.label} ({standing})" if standing else shape.label
        if mark.proposed:
            tag = f"{shape.label}? {shape.score or 0:.2f}" + ("  ·  Enter or X" if in_question else "")
        of_class, selected = self._session.classes.get(mark.class_id), marks.is_selected(mark)
        names = of_class.keypoints if of_class and selected and marks.selected_count == 1 else ()
        return DrawnObject(
            shape,
            self._session.class_colour(mark.class_id),
            tag,
            mark.proposed or mark.left_out,
            selected or in_question,
            names,
        )

    def _on_marks(self) -> None:
        before, self._still = self._still, (self._unselected(), dict(self._session.classes))
        if self._hovered not in self._marks.all:
            self._hovered = None
        (self.moved if self._still == before else self.changed).emit()
