"""The objects whose landmarks nobody has confirmed, the most doubtful first."""

from PySide6.QtCore import QObject, Signal

from shapestudio.gui.state.session import Session
from shapestudio.project.landmarks import Unreviewed, unreviewed

_JOB = "landmark queue"


class ReviewQueue(QObject):
    changed = Signal()
    arrived = Signal(int)
    """The id of the object to review, whose image is current by then."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.waiting: list[Unreviewed] = []
        self._session = session
        self._seen: set[int] = set()
        self._goes_on = False
        session.opened.connect(self.rewind)

    def rewind(self) -> None:
        self._seen.clear()

    def reload(self) -> None:
        project, class_id = self._session.project, self._session.class_id or 0
        self._session.jobs.start(_JOB, lambda progress: unreviewed(project, class_id), self._on_read)

    def go_on(self) -> None:
        """To the most doubtful object that this round has not shown."""
        self._goes_on = True
        self.reload()

    def _on_read(self, waiting: list[Unreviewed]) -> None:
        self.waiting, goes_on, self._goes_on = waiting, self._goes_on, False
        self.changed.emit()
        if goes_on and not waiting:
            self._session.remarked.emit("No proposed landmarks wait for review")
        elif goes_on:
            if all(one.object_id in self._seen for one in waiting):
                self.rewind()
            first = next(one for one in waiting if one.object_id not in self._seen)
            self._seen.add(first.object_id)
            self._session.go_to(first.image_id)
            self.arrived.emit(first.object_id)
