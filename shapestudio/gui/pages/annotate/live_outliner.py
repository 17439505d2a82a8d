"""Outlines that follow the user's hand: for a box as it is drawn or changed, and after each click."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.gui.state.session import Session
from shapestudio.progress import Progress
from shapestudio.project import Mark
from shapestudio.project.reshaping import Click, has_same_shape, with_shape_of
from shapestudio.workflows.in_project.outlining import ImageOutliner

JOB = "live outline"


@dataclass(eq=False)
class Target:
    """Stands for an object, even before its first click has made it."""

    image_id: int
    id: int | None = None
    label: str = ""
    """For one that is yet to be made."""


@dataclass(frozen=True, eq=False)
class _Request:
    target: Target
    click: Click | None = None
    """With none, the outline is to follow the box."""


class LiveOutliner(QObject):
    """Requests are served in order, each on the object as the last has left it, so that none holds the user up."""

    changed = Signal()
    """Other clicks are waiting."""
    following_changed = Signal()
    made = Signal(object)
    """The Target that a click has turned into an object."""

    def __init__(self, session: Session, marks: Marks, parent: QObject) -> None:
        super().__init__(parent)
        self.follows_boxes = bool(session.preferences.value("outline", True, bool))
        self._session, self._marks = session, marks
        self._requests: list[_Request] = []
        """The first is being served."""
        self._is_serving = False
        self._to_prepare: Target | None = None
        self._image: tuple[object, ImageOutliner] | None = None
        marks.boxes_placed.connect(self._follow)
        session.jobs.changed.connect(self._on_jobs)
        session.image_changed.connect(self.forget)

    @property
    def is_working(self) -> bool:
        return bool(self._requests)

    def set_following(self, follows: bool) -> None:
        self.follows_boxes = follows
        self._session.preferences.setValue("outline", follows)
        self.following_changed.emit()

    def forget(self) -> None:
        """What was analysed."""
        self._image = None

    def waiting_clicks(self) -> list[Click]:
        """On the current image."""
        return [one.click for one in self._requests if one.click and one.target.image_id == self._session.image_id]

    def click(self, target: Target, click: Click) -> None:
        self._ask([_Request(target, click)])

    def drop_last_click(self) -> None:
        """One that still waits, and so is not in the history yet."""
        last = [one for one in self._requests if one.click][-1]
        was_served = last is self._requests[0]
        self._requests.remove(last)
        if was_served:
            self._serve()
        self.changed.emit()

    def prepare(self, target: Target) -> None:
        """Analyse, once nothing else waits, what a click on this target will need."""
        self._to_prepare = target
        if not self._requests:
            self._serve()

    def _follow(self, object_ids: Iterable[int]) -> None:
        if self.follows_boxes and (image_id := self._marks.image_id):
            waiting = {one.target.id for one in self._requests if one.click is None}
            self._ask([_Request(Target(image_id, key)) for key in object_ids if key not in waiting])

    def _ask(self, requests: list[_Request]) -> None:
        was_idle = not self._requests
        self._requests += requests
        if was_idle and requests:
            self._serve()
        self.changed.emit()

    def _serve(self) -> None:
        self._is_serving = False
        while self._requests and not self._start(self._requests[0]):
            del self._requests[0]
        self._is_serving = bool(self._requests)
        if self._requests:
            return
        target, self._to_prepare = self._to_prepare, None
        if target and target.image_id == self._session.image_id:
            prepare = partial(self._outliner(target).prepare, self._mark(target))
            # Whatever is wrong will be said if the user does click.
            self._session.jobs.start(JOB, prepare, lambda _: None, failed=lambda _: None)
        else:
            self._session.jobs.cancel(JOB)

    def _start(self, request: _Request) -> bool:
        """Whether there is anything to do. The object may have been deleted or redrawn while the request waited."""
        target, click, mark = request.target, request.click, self._mark(request.target)
        outliner = self._outliner(target)
        if mark and click:
            self._run(partial(outliner.after_click, mark, click), mark, is_quick=outliner.is_ready_for(mark))
        elif mark and not (mark.annotation.has_drawn_outline or mark.annotation.crowd):
            self._run(partial(outliner.in_box, mark), mark)
        elif target.id is None and click and click.adds:
            self._run(partial(outliner.under_click, target.label, click), None)
        else:
            return False
        return True

    def _run(self, work: Callable[[Progress], Annotation], asked: Mark | None, *, is_quick: bool = False) -> None:
        """A quick job has no title, which would only flicker in the status bar."""

        def end(outcome: Annotation | InputError) -> None:
            request = self._requests[0]
            self._is_serving = False
            if isinstance(outcome, InputError):
                self._session.remarked.emit(str(outcome))
            elif asked and (now := self._mark(request.target)) and not has_same_shape(now.annotation, asked.annotation):
                self._requests.insert(1, request)
            elif not self._session.is_busy:  # Writing would wait for the import, and freeze the window.
                self._keep(request, outcome)
            del self._requests[0]
            self._serve()
            self.changed.emit()

        self._session.jobs.start(JOB, work, end, title="" if is_quick else "Outlining", failed=end)

    def _keep(self, request: _Request, found: Annotation) -> None:
        session, target, click = self._session, request.target, request.click
        if target.id is None:
            ids = session.edit(lambda project: project.add_objects(target.image_id, [found], "Click object"))
            if ids:
                target.id = ids[0]
                self.made.emit(target)
        elif mark := self._mark(target):
            changed = replace(mark, annotation=with_shape_of(mark.annotation, found))
            if click:
                session.edit(
                    lambda project: project.reshape(
                        [changed], "Add to outline" if click.adds else "Remove from outline"
                    )
                )
            else:
                session.edit(lambda project: project.give_outlines({mark.id: found}, joins_last=True))

    def _mark(self, target: Target) -> Mark | None:
        marks = self._session.project.objects(target.image_id) if target.id else ()
        return next((mark for mark in marks if mark.id == target.id), None)

    def _outliner(self, target: Target) -> ImageOutliner:
        session = self._session
        place = session.project, target.image_id
        if self._image is None or self._image[0] != place:
            self._image = place, ImageOutliner(*place)
        return self._image[1]

    def _on_jobs(self) -> None:
        """The job has been cancelled, by the user or with its project."""
        if self._is_serving and JOB not in self._session.jobs.running:
            self._is_serving, self._requests = False, []
            self.changed.emit()
