"""Learning the current class's landmarks in the background, and proposing them on this image or on all."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.gui.state.session import Notice, Session
from shapestudio.landmarks.marking import doubtful_count, is_open, keypoints_of, scores_of
from shapestudio.progress import Progress
from shapestudio.project import Mark, ObjectClass, landmarks
from shapestudio.render.words import counted
from shapestudio.workflows.in_project import landmarks as work

if TYPE_CHECKING:
    from shapestudio.landmarks.model import LandmarkModel

_LEARN, _HERE, _ALL = "learn landmarks", "landmarks here", "landmarks everywhere"

Outcome = tuple[dict[int, Annotation], list[str]]


class LandmarkProposer(QObject):
    """While it is `watching`, the image's proposals follow every edit: at once by the model that there is, and again
    when the edit has been learned."""

    def __init__(self, session: Session, marks: Marks, review: Callable[[], object], parent: QObject) -> None:
        super().__init__(parent)
        self.watching = False
        self._session, self._marks, self._review = session, marks, review
        self._model: tuple[int, LandmarkModel] | None = None
        """With the id of its class."""
        self._taught: Hashable = None
        self._noted: Sequence[str] = ()
        self._asked: dict[int, Hashable] = {}
        """By object id, what its proposals were made from."""
        marks.changed.connect(self.follow)
        session.opened.connect(self._forget)
        session.pictures_changed.connect(self._forget)

    def follow(self) -> None:
        session = self._session
        if not (self.watching and (of_class := session.current_class)) or session.is_busy:
            return
        project = session.project
        taught = of_class.id, of_class.keypoints, project.training_digest(of_class.id)
        if taught != self._taught:
            self._taught = taught
            learned = partial(self._on_learned, of_class.id)
            session.jobs.start(_LEARN, partial(work.learn, project, of_class), learned, title="Learning the landmarks")
        if self._model and self._model[0] == of_class.id and _HERE not in session.jobs.running:
            class_id, model = self._model
            if marks := [one for one in self._marks.all if one.class_id == class_id and self._wants(one, model)]:
                self._asked |= {one.id: _state(one) for one in marks}
                done = partial(self._on_proposed_here, class_id, model.names)
                session.jobs.start(_HERE, partial(work.propose, project, model, marks), done)

    def propose_everywhere(self) -> None:
        """On all boxes of the current class, as one step of undo."""
        session, project = self._session, self._session.project
        if (of_class := session.current_class) is None:
            return

        def find(progress: Progress) -> tuple[Sequence[str], Outcome]:
            model, notes = work.learn(project, of_class, progress)
            if model is None:
                raise InputError(f"Place landmarks on one “{of_class.name}” first: press K on the Annotate page")
            found, skipped = work.propose(project, model, work.objects_of(project, of_class, progress), progress)
            return model.names, (found, [*skipped, *notes])

        session.jobs.start(_ALL, find, lambda result: self._on_proposed(of_class, *result), title="Proposing landmarks")

    def _wants(self, mark: Mark, model: "LandmarkModel") -> bool:
        shape = mark.annotation
        if mark.proposed or self._asked.get(mark.id) == _state(mark) or not is_open(shape, len(model.names)).any():
            return False
        # Writing to an object that Redo would change would be the end of Redo.
        redo = self._session.project.store.next_redo
        return redo is None or not (
            keypoints_of(shape, 0).any() or any(one[:2] == ("objects", mark.id) for one in redo.changes)
        )

    def _on_learned(self, class_id: int, taught: work.Taught) -> None:
        self._model, self._asked = (class_id, taught.model) if taught.model else None, {}
        if new := [one for one in taught.notes if one not in self._noted]:
            self._session.notified.emit(Notice("warning", new[0], "\n".join(new)))
        self._noted = taught.notes
        self.follow()

    def _on_proposed_here(self, class_id: int, names: Sequence[str], outcome: Outcome) -> None:
        # An edit that came in the meantime, or its undoing, asks for other proposals.
        now = {one.id: _state(one) for one in self._marks.all if not one.proposed}
        found = {key: one for key, one in outcome[0].items() if key in now and now[key] == self._asked.get(key)}
        for key in outcome[0].keys() - found.keys():
            self._asked.pop(key, None)
        self._session.edit(lambda project: landmarks.give_proposals(project, class_id, names, found, joins_last=True))
        self.follow()

    def _on_proposed(self, of_class: ObjectClass, names: Sequence[str], outcome: Outcome) -> None:
        found, skipped = outcome
        given = self._session.edit(lambda project: landmarks.give_proposals(project, of_class.id, names, found)) or 0
        doubtful = sum(doubtful_count(one) > 0 for one in found.values())
        text = f"Proposed landmarks on {counted(given, 'object')}, {min(doubtful, given):,} doubtful."
        text = text if found else "No landmark is left to propose."
        level, remedies = "warning" if skipped else "info", {"Review": self._review} if given else {}
        self._session.notified.emit(Notice(level, " ".join([text, *skipped[:1]]), "\n".join(skipped), remedies))

    def _forget(self) -> None:
        self._model, self._taught, self._asked = None, None, {}


def _state(mark: Mark) -> Hashable:
    """All of an object that its proposals depend on."""
    keypoints, scores = keypoints_of(mark.annotation, 0).tolist(), scores_of(mark.annotation, 0)
    return mark.annotation.box, *((place, *keypoints[place]) for place, score in enumerate(scores) if score is None)
