"""Keeping proposals ready on the current image and on those ahead, from the newest model of every class."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.gui.pages.annotate.proposals.courtesy import Courtesy
from shapestudio.gui.pages.annotate.proposals.relearner import Relearner
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.progress import Progress
from shapestudio.project import Change, StoredModel
from shapestudio.render.words import counted
from shapestudio.workflows.in_project.proposing import Edits, ProposalFinder, Proposed, proposing_models

JOB = "propose"

_LOOK_AHEAD = 3
"""Images. The rest of a large folder is reached as the user moves on, by when the models are better."""
_EARLIER, _LOOK_BACK = 2, 10
"""So many finished images, among so many before the current one, may hold objects that have not moved."""
_REMEMBERED_SEARCHES = 12


class _Task(NamedTuple):
    image_id: int
    outlines_from: float | None = None
    earlier: tuple[int, ...] | None = None
    """The images to compare it with. With neither this nor `outlines_from`, it is to be searched."""
    pointed: Box | None = None
    """Of a weak proposal, which is to be outlined too."""


class Proposer(QObject):
    """One job at a time, and after each it decides afresh what is most useful. Learning goes on beside it."""

    changed = Signal()
    """Its status may be another."""

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._marks, self._outliner = bench.session, bench.marks, bench.outliner
        session = self._session
        self.enabled = bool(session.preferences.value("propose", True, bool))
        self.courtesy = Courtesy(bench.outliner, self)
        self.relearner = Relearner(session, lambda progress: self.courtesy.yielding(progress, self._is_urgent), self)
        self._active = False
        self._finder: ProposalFinder | None = None
        self._task: _Task | None = None
        self._models: tuple[StoredModel, ...] = ()
        self._edits = Edits()
        self._searches: dict[int, Proposed] = {}
        """By image, the latest last."""
        self._overtaken: set[int] = set()
        """Images whose proposals are to be made again even if they are on screen."""
        self._unwritten: dict[int, Proposed] = {}
        self._problem = ""
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._advance)
        session.opened.connect(self._forget)
        session.image_changed.connect(self.courtesy.let_go)
        session.pictures_changed.connect(self._forget)
        self.relearner.leapt.connect(lambda: self._overtaken.update(self._searches))
        session.changed.connect(self._on_change)
        self._marks.taught.connect(self._on_taught)
        self._outliner.made.connect(self._on_taught)
        self._marks.pointed_changed.connect(self._on_pointed)
        for signal in (session.changed, session.list_changed, session.class_changed, self._marks.changed):
            signal.connect(self.reconsider)
        self.relearner.changed.connect(self.reconsider)
        self.courtesy.released.connect(self.reconsider)

    @property
    def is_idle(self) -> bool:
        return not (self._soon.isActive() or self._running() or self.relearner.is_busy)

    @property
    def work_here(self) -> str:
        """What the current image is still waiting for: "models", "search", "outlines", or nothing."""
        if not (self.enabled and self._active and self._current_is_open()):
            return ""
        task = next(self._tasks(), None)
        if task and task.image_id == self._session.image_id:
            return "search" if task.outlines_from is None else "outlines"
        has_boxes = self._session.catalogue.learnable_counts.total()
        return "models" if has_boxes and self.relearner.is_busy and not self._models else ""

    @property
    def status(self) -> str:
        session, learning = self._session, self.relearner.learning
        if not (self.enabled and session.is_open):
            return "Off."
        if self._is_urgent():
            return "Outlining…" if self.work_here == "outlines" else "Searching this image…"
        if learning:
            boxes = counted(learning.boxes, "box")
            names = [session.classes[key].name for key in learning.lessons if key in session.classes]
            return f"Learning {names[0] if len(names) == 1 else counted(len(names), 'class')} from {boxes}…"
        if self._problem:
            return self._problem
        for class_id, problem in self.relearner.failures.items():
            if class_id in session.classes and session.catalogue.learnable_counts[class_id]:
                return f"“{session.classes[class_id].name}” is not proposed. {problem}"
        if not self._models:
            return "Box one object to start."
        known, total = len(self._models), len(session.classes)
        if known < total:
            return f"{total - known:,} {'classes need' if total - known > 1 else 'class needs'} a box."
        return "Ready."

    def set_enabled(self, enabled: bool) -> None:
        self.enabled = enabled
        self._session.preferences.setValue("propose", enabled)
        self.set_active(self._active)

    def set_active(self, active: bool) -> None:
        """Other pages get the processor to themselves."""
        self._active = active
        self.relearner.switch(active and self.enabled)
        if not (active and self.enabled):
            self._session.jobs.cancel(JOB)
        self.reconsider()

    def reconsider(self) -> None:
        self._soon.start()

    def _on_change(self, change: Change) -> None:
        if change.touches("objects", "verdicts"):
            self._edits = self._edits.after(change.images)

    def _on_taught(self) -> None:
        """Only a new object or class renews what is on screen. Under a row of verdicts it must keep still."""
        if image_id := self._session.image_id:
            self._overtaken.add(image_id)
            self.reconsider()

    def _on_pointed(self) -> None:
        if self._marks.pointed in self._marks.weak:
            self.reconsider()

    def _running(self) -> _Task | None:
        return self._task if JOB in self._session.jobs.running else None

    def _is_urgent(self) -> bool:
        """The user is waiting for it. Learning asks from its own thread, and pauses."""
        task = self._running()
        return task is not None and task.image_id == self._session.image_id

    def _current_is_open(self) -> bool:
        entry = self._session.entry
        return bool(entry and not entry.finished and entry.id not in self._session.catalogue.problems)

    def _forget(self) -> None:
        self._session.jobs.cancel(JOB)
        self._finder, self._unwritten, self._models, self._problem = None, {}, (), ""
        self._edits = Edits()
        self._searches.clear()
        self._overtaken.clear()

    def _advance(self) -> None:
        session = self._session
        if self._active and self.enabled and session.is_open and not session.is_busy:
            self._write()
            self._models = proposing_models(session.project, session.catalogue.learnable_counts)
            task, running = next(self._tasks(), None), self._running()
            if task and (not running or task.image_id == session.image_id != running.image_id):
                self._start(task)
        self.changed.emit()

    def _tasks(self) -> Iterator[_Task]:
        """The most pressing first. Models that are being replaced go on serving, so that nobody waits for learning."""
        session, current = self._session, self._session.image_id
        ahead = [
            other for other in islice(session.catalogue.unfinished_after(current), _LOOK_AHEAD) if other != current
        ]
        if current is not None and self._current_is_open():
            last, earlier = self._searches.get(current), self._earlier(current)
            if earlier != (last.compared_with if last else ()):
                yield _Task(current, earlier=earlier)
            is_free = current in self._overtaken or not session.catalogue.proposal_count(current)
            yield from self._tasks_on(current, session.catalogue.threshold, may_renew=is_free)
        for image_id in ahead[:1]:
            yield from self._tasks_on(image_id, self.relearner.threshold or session.catalogue.threshold, may_renew=True)
        yield from (_Task(image_id) for image_id in ahead[1:] if self._models and image_id not in self._searches)

    def _earlier(self, image_id: int) -> tuple[int, ...]:
        """In the order in which they were added, which is that of a camera's files, however the list is sorted."""
        catalogue = self._session.catalogue
        before = filter(None, map(catalogue.entries.get, range(image_id - 1, image_id - 1 - _LOOK_BACK, -1)))
        sound = (
            one.id
            for one in before
            if one.finished and not (one.id in catalogue.problems or one.id in catalogue.changed)
        )
        return tuple(islice((key for key in sound if catalogue.tally(key).boxes), _EARLIER))

    def _tasks_on(self, image_id: int, threshold: float, *, may_renew: bool) -> Iterator[_Task]:
        if (last := self._searches.get(image_id)) is None:
            if self._models or self._session.catalogue.tally(image_id).proposals:
                yield _Task(image_id)
            return
        is_here = image_id == self._session.image_id
        has_other_classes = _classes(last.models) != _classes(self._models)
        is_outdated = last.models != self._models or bool(self._models and last.edits != self._edits)
        if (may_renew or has_other_classes) and is_outdated and (is_here or not self.relearner.learning):
            yield _Task(image_id)
        pointed = self._marks.pointed.annotation.box if is_here and self._marks.pointed else None
        if self._outliner.follows_boxes and last.lacks_outlines(threshold, pointed):
            yield _Task(image_id, threshold, pointed=pointed)

    def _start(self, task: _Task) -> None:
        session, models, edits, before = self._session, self._models, self._edits, self._searches.get(task.image_id)
        finder = self._finder = self._finder or ProposalFinder(session.project)

        def work(progress: Progress) -> Proposed:
            progress = self.courtesy.yielding(progress)
            if task.earlier is not None:
                return finder.compare(before or Proposed(task.image_id, ()), task.earlier, progress)
            if before and task.outlines_from is not None:
                return finder.outline(before, task.outlines_from, task.pointed, progress)
            return finder.search(task.image_id, models, edits, before, progress)

        def done(proposed: Proposed) -> None:
            self._remember(proposed)
            self._problem = ""
            if not (before and before.found is proposed.found and before.unmoved is proposed.unmoved and before.teams):
                self._unwritten[proposed.image_id] = proposed
            self._write()

        def fail(error: InputError) -> None:
            """The image keeps the proposals that it has. A model that was replaced meanwhile is no cause for alarm."""
            if task.earlier is not None:
                self._remember(replace(before or Proposed(task.image_id, ()), compared_with=task.earlier))
            elif models == proposing_models(session.project, session.catalogue.learnable_counts):
                self._problem = str(error)
                last = before or Proposed(task.image_id, ())
                self._remember(replace(last, models=models, edits=edits, teams=(), outlined_from=0))
            self.reconsider()

        if task == _Task(task.image_id):
            self._overtaken.discard(task.image_id)
        self._task = task
        session.jobs.start(JOB, work, done, failed=fail)

    def _remember(self, proposed: Proposed) -> None:
        self._searches.pop(proposed.image_id, None)
        self._searches = dict([*self._searches.items(), (proposed.image_id, proposed)][-_REMEMBERED_SEARCHES:])
        self.reconsider()

    def _write(self) -> None:
        """Not under the user's hand, nor during an import, for which the window would have to wait."""
        session = self._session
        if not self._finder or session.is_busy:
            return
        in_hand = self.courtesy.is_pressed or any(mark.proposed for mark in self._marks.selected)
        for image_id in [key for key in self._unwritten if not (in_hand and key == session.image_id)]:
            proposed, entry = self._unwritten.pop(image_id), session.catalogue.entries.get(image_id)
            if entry is None or entry.finished:
                continue
            try:
                if proposed.found or proposed.unmoved or session.catalogue.tally(image_id).proposals:
                    self._finder.keep(proposed)
            except InputError as error:
                self._problem = str(error)


def _classes(models: tuple[StoredModel, ...]) -> list[int]:
    return [stored.class_id for stored in models]
