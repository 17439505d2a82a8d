"""Outlining many boxes on request, in the background."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.gui.state.session import Notice, Session
from shapestudio.progress import Progress, reported
from shapestudio.project import Mark, Project
from shapestudio.project.reshaping import has_same_shape, outline
from shapestudio.render.words import counted
from shapestudio.workflows.in_project import outlining

_JOB, _ALL_JOB = "outline", "outline all"

Outcome = tuple[dict[int, Annotation], list[str]]


def lacks_outline(mark: Mark) -> bool:
    """A crowd is no object, so it needs none."""
    return not (mark.proposed or mark.annotation.crowd or outline(mark.annotation))


class Outliner(QObject):
    """Each request is one step of undo."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._waiting: list[Sequence[Mark]] = []

    def request(self, marks: Sequence[Mark]) -> None:
        """Requests queue up rather than replace each other, so the user can ask and move on to the next image."""
        if _JOB in self._session.jobs.running:
            self._waiting.append(marks)
        else:
            self._waiting = [marks]  # Any others were cancelled.
            self._start_next()

    def request_all(self) -> None:
        """For every box of the project that has no outline."""
        session, project, classes = self._session, self._session.project, self._session.classes
        boxed = [image_id for image_id in session.catalogue.entries if session.catalogue.tally(image_id).boxes]

        def find(progress: Progress) -> tuple[Sequence[Mark], Outcome]:
            images = reported(boxed, "Reading", len(boxed), progress)
            bare = (mark for image in images for mark in project.objects(image) if lacks_outline(mark))
            marks = [mark for mark in bare if not mark.is_protected(classes)]
            return marks, outlining.outline_marks(project, marks, progress)

        def done(result: tuple[Sequence[Mark], Outcome]) -> None:
            marks, (found, skipped) = result
            asked = len(marks)
            self._keep(marks, found)
            text = f"Outlined {len(found):,} of {counted(asked, 'box')}." if asked else "No box lacks an outline."
            level = "info" if len(found) == asked else "warning"
            session.notified.emit(Notice(level, " ".join([text, *skipped[:1]]), "\n".join(skipped)))

        session.jobs.start(_ALL_JOB, find, done, title="Outlining")

    def _start_next(self) -> None:
        if not self._waiting:
            return
        session, marks = self._session, self._waiting.pop(0)

        def done(outcome: Outcome) -> None:
            found, skipped = outcome
            self._keep(marks, found)
            if skipped:
                session.notified.emit(Notice("warning", skipped[0]))
            elif not found:
                session.remarked.emit("No outline was found")
            self._start_next()

        def fail(error: InputError) -> None:
            done(({}, [str(error)]))

        find = partial(outlining.outline_marks, session.project, marks)
        session.jobs.start(_JOB, find, done, title="Outlining", failed=fail)

    def _keep(self, asked: Sequence[Mark], found: dict[int, Annotation]) -> None:
        """Except where the user has drawn or corrected an outline in the meantime."""
        before = {mark.id: mark.annotation for mark in asked}

        def give(project: Project) -> None:
            now = (mark for image_id in {mark.image_id for mark in asked} for mark in project.objects(image_id))
            untouched = (one.id for one in now if one.id in found and has_same_shape(one.annotation, before[one.id]))
            project.give_outlines({key: found[key] for key in untouched})

        if found:
            self._session.edit(give)
