"""The project's sketches, which of them is on the pad, and the edits to it."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from shapestudio.gui.pages.sketch.strokes import Strokes, same
from shapestudio.gui.state.session import Session
from shapestudio.project import Project
from shapestudio.project.records import Sketch
from shapestudio.workflows.in_project.sketching import unused_name

Redrawing = Callable[[Strokes], Strokes]


@dataclass(eq=False)
class _OpenSketch:
    """Stands for a sketch even before it has been saved, so that edits which wait all reach the same one."""

    id: int | None = None


class SketchList(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._project: Project | None = None
        self.all: dict[int, Sketch] = {}
        self._open = _OpenSketch()
        self._waiting: dict[Callable[[Project], object], tuple[_OpenSketch, Redrawing]] = {}

    @property
    def current(self) -> Sketch | None:
        return self.all.get(self._open.id or 0)

    @property
    def strokes(self) -> Strokes:
        """With those that could not be saved yet."""
        strokes: Strokes = self.current.strokes if self.current else ()
        for edit in self._session.unsaved:
            if edit in self._waiting and self._waiting[edit][0] is self._open:
                strokes = self._waiting[edit][1](strokes)
        return strokes

    def reload(self, *, follow: bool = False) -> None:
        """With `follow`, a sketch that undo or redo has changed comes onto the pad."""
        session, before = self._session, self.all
        if self._project is not session.project:
            self._project, self._open = session.project, self._open if session.unsaved else _OpenSketch()
            follow = False
        self.all = {one.id: one for one in session.project.sketches.all()}
        altered = [
            one for key, one in self.all.items() if key not in before or not same(one.strokes, before[key].strokes)
        ]
        if follow and len(altered) == 1:
            self.pick(altered[0].id)
            return
        awaited = self._open.id is None and self.strokes
        if not awaited and not (self.current and self.current.class_id == session.class_id):
            own = [key for key, one in self.all.items() if one.class_id == session.class_id]
            self._open = _OpenSketch(max(own, default=None))
        self.changed.emit()

    def pick(self, sketch_id: int) -> None:
        if sketch_id != self._open.id:
            self._open = _OpenSketch(sketch_id)
        self._session.pick_class(self.all[sketch_id].class_id)
        self.changed.emit()

    def add(self, label: str, name: str = "", strokes: Strokes = ()) -> None:
        self._open = _OpenSketch()
        self._edit(label, name, lambda _: strokes, "Add sketch")

    def redraw(self, change: Redrawing, title: str) -> None:
        """The first stroke on an empty pad makes the sketch."""
        self._edit(self._session.label, "", change, title)

    def _edit(self, label: str, name: str, change: Redrawing, title: str) -> None:
        opened = self._open

        def edit(project: Project) -> None:
            stored = {one.id: one for one in project.sketches.all()}
            if opened.id in stored:
                project.sketches.redraw(opened.id, change(stored[opened.id].strokes), title)
            else:
                free = unused_name(name or "Sketch", {one.name for one in stored.values()}, numbered=not name)
                opened.id = project.sketches.add(label, free, change(()))

        self._waiting[edit] = opened, change
        self._session.edit(edit)
        self._waiting = {one: rest for one, rest in self._waiting.items() if one in self._session.unsaved}
        self.changed.emit()
