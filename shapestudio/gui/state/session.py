"""What all parts of the window share: the open project, the current image and class, and the one way to edit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from shapestudio.errors import InputError, MissingFile
from shapestudio.gui.state.catalogue import Catalogue
from shapestudio.gui.state.jobs import Jobs
from shapestudio.gui.state.photos import Photos
from shapestudio.gui.state.preferences import Preferences
from shapestudio.project import Change, ImageEntry, ObjectClass, Project, SaveError, StoredModel
from shapestudio.project.classes import CLASS_COLOURS
from shapestudio.project.store import HistoryStep
from shapestudio.render.words import counted

T = TypeVar("T")

EXCLUSIVE_JOB = "project"
"""The kind of job that replaces or rewrites the project, during which the window takes no edits."""
FIRST_CLASS = "object"
"""The class of what is drawn before any class exists."""

_POLL_MILLISECONDS = 500
MOST_ROWS_AT_ONCE = 2000
"""A larger step of the history, such as an import, is made and undone by a job."""
_MOST_SINGLE_UPDATES = 50
_EVERYTHING = Change(
    frozenset(("images", "classes", "objects", "proposals", "verdicts", "models", "runs", "sketches")), frozenset()
)


@dataclass(frozen=True)
class Notice:
    level: str
    """One of "info", "warning" and "error"."""
    text: str
    details: str = ""
    remedies: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    """Buttons, by their text."""

    @classmethod
    def joined(cls, notices: Sequence["Notice"]) -> "Notice":
        """The strip shows one at a time."""
        return cls(
            max((one.level for one in notices), key=("info", "warning", "error").index),
            "\n".join(one.text for one in notices),
            "\n".join(one.details for one in notices if one.details),
            {text: remedy for one in notices for text, remedy in one.remedies.items()},
        )


class Session(QObject):
    opened = Signal()
    changed = Signal(object)
    """A Change, once it is on disk and the catalogue is up to date. If it names no images, any may have changed."""
    image_changed = Signal()
    pictures_changed = Signal()
    """Images have other files, so whatever was kept of their pixels is outdated."""
    class_changed = Signal()
    """Another class, or another of its models, is current."""
    list_changed = Signal()
    saving_changed = Signal()
    notified = Signal(object)
    """A Notice, for the banner."""
    questioned = Signal(object)
    """A Notice about the current image, which stays until the next. None if there is nothing to ask."""
    remarked = Signal(str)
    """A passing word, for the status bar."""
    mark_wanted = Signal(int)
    """The id of a box of the current image, for the Annotate page to select."""
    outlines_wanted = Signal(object)
    """Marks of any images, for the Annotate page to outline."""
    _committed = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.preferences = Preferences()
        self.jobs = Jobs(self)
        self.photos = Photos(self.jobs, self)
        self.catalogue = Catalogue()
        self.classes: dict[int, ObjectClass] = {}
        self.image_id: int | None = None
        self.class_id: int | None = None
        self.unsaved: list[Callable[[Project], object]] = []
        """Edits that could not be written, in order. They are made as soon as the file allows."""
        self.save_error = ""
        self._project: Project | None = None
        self._model_id: int | None = None
        self._committed.connect(self._on_commit)
        self.jobs.refused.connect(self.warn)
        self.photos.failed.connect(self.note_problem)
        self.photos.changed.connect(self._on_photo)
        self._poll = QTimer(self, interval=_POLL_MILLISECONDS)
        self._poll.timeout.connect(self._look_for_other_windows)
        # It runs with no project too, since Python sees Ctrl+C only when Qt calls into it.
        self._poll.start()

    @property
    def is_open(self) -> bool:
        return self._project is not None

    @property
    def is_busy(self) -> bool:
        return EXCLUSIVE_JOB in self.jobs.running

    @property
    def project(self) -> Project:
        assert self._project is not None
        return self._project

    @property
    def current_class(self) -> ObjectClass | None:
        return self.classes.get(self.class_id or 0)

    @property
    def label(self) -> str:
        """The class of whatever is drawn now."""
        return self.current_class.name if self.current_class else FIRST_CLASS

    @property
    def box_count(self) -> int:
        """Of the current class."""
        return self.catalogue.box_counts[self.class_id or 0]

    @property
    def learnable_count(self) -> int:
        """Those of its boxes that a model would learn from."""
        return self.catalogue.learnable_counts[self.class_id or 0]

    @property
    def entry(self) -> ImageEntry | None:
        """Of the current image."""
        return self.catalogue.entries.get(self.image_id or 0)

    def class_colour(self, class_id: int | None) -> str:
        """Before there is any class, the colour that the first will get."""
        return self.classes[class_id].colour if class_id in self.classes else CLASS_COLOURS[0]

    def adopt(self, project: Project, catalogue: Catalogue) -> None:
        """Work on this project from now on. Edits that wait to be saved go into it."""
        self._release()
        self._project, self.catalogue = project, catalogue
        project.store.on_change = lambda change: self._committed.emit(project, change)
        catalogue.sift(None)
        image_id, class_id = self.preferences.place(project.path)
        self.image_id = image_id if image_id in catalogue.entries else catalogue.neighbour(None, 1)
        self.class_id, self._model_id = class_id, None
        self._read_classes()
        self.photos.reset(project)
        self.remember_place()
        self.opened.emit()
        self.list_changed.emit()
        self.changed.emit(_EVERYTHING)
        self.class_changed.emit()
        self._show_image(1)
        self.save()

    def shut_down(self) -> None:
        self._poll.stop()
        self.jobs.shut_down()
        self._release()
        self.preferences.sync()

    def remember_place(self) -> None:
        self.preferences.remember(self.project.path, self.image_id, self.class_id)

    def edit(self, make: Callable[[Project], T]) -> T | None:
        """Make an edit. If it cannot be written, it is kept for later and the result is None."""
        if self.save():
            try:
                return make(self.project)
            except SaveError as error:
                self.save_error = str(error)
            except InputError as error:
                self.warn(error)
                return None
        self.unsaved.append(make)
        self.saving_changed.emit()
        return None

    def edit_many(self, rows: int, make: Callable[[Project], object]) -> None:
        """As `edit`, but by a job if it changes so many rows that the window would stall."""
        if rows > MOST_ROWS_AT_ONCE and self.save():
            project = self.project
            self.jobs.start(EXCLUSIVE_JOB, lambda _: make(project), lambda _: None, title="Saving")
        else:
            self.edit(make)

    def save(self) -> bool:
        """Try again the edits that could not be written, and say whether all are now on disk."""
        if not self.unsaved:
            return True
        while self.unsaved:
            try:
                self.unsaved[0](self.project)
            except SaveError as error:
                self.save_error = str(error)
                break
            except InputError as error:
                self.warn(error)
            del self.unsaved[0]
        self.saving_changed.emit()
        return not self.unsaved

    def undo(self) -> None:
        if self.unsaved:
            self.unsaved.pop()
            self.saving_changed.emit()
        else:
            self._travel(self.project.store.next_undo, self.project.store.undo, "Undo")

    def redo(self) -> None:
        self._travel(self.project.store.next_redo, self.project.store.redo, "Redo")

    def go_to(self, image_id: int | None, direction: int = 1) -> None:
        if image_id != self.image_id and image_id in self.catalogue.entries:
            self.image_id = image_id
            if self.catalogue.is_narrowed:
                self.catalogue.sift(image_id)
                self.list_changed.emit()
            self._show_image(direction)

    def step(self, direction: int) -> None:
        self.go_to(self.catalogue.neighbour(self.image_id, direction), direction)

    def go_to_unfinished(self) -> None:
        following = next(self.catalogue.unfinished_after(self.image_id), self.image_id)
        if following == self.image_id:
            self.remarked.emit("No other image in the list is unfinished")
        self.go_to(following)

    def narrow(self, search: str, chosen_filter: str | int) -> None:
        self.catalogue.search, self.catalogue.filter = search, chosen_filter
        self.catalogue.sift(None)
        self.list_changed.emit()
        if self.image_id not in self.catalogue.rows:
            self.go_to(self.catalogue.neighbour(None, 1))

    def pick_class(self, class_id: int | None) -> None:
        if class_id != self.class_id and class_id in self.classes:
            self.class_id = class_id
            self.class_changed.emit()

    def pick_class_named(self, name: str) -> None:
        self.pick_class(next((one.id for one in self.classes.values() if one.name == name), None))

    def class_models(self) -> list[StoredModel]:
        """Of the current class, the newest first."""
        return [model for model in self.project.models.all() if model.class_id == self.class_id]

    def current_model(self) -> StoredModel | None:
        """Of the current class: the one that was picked, or else the newest that the user asked for, or any."""
        return min(self.class_models(), key=lambda model: (model.id != self._model_id, model.automatic), default=None)

    def pick_model(self, model_id: int) -> None:
        self._model_id = model_id
        self.class_changed.emit()

    def warn(self, error: InputError) -> None:
        self.notified.emit(Notice("warning", str(error)))

    def warn_of_skipped(self, activity: str, skipped: Sequence[str]) -> None:
        """`skipped` has a line for each image, and may be empty."""
        if skipped:
            text = f"{activity} skipped {counted(len(skipped), 'image')}: {skipped[0]}"
            self.notified.emit(Notice("warning", text, "\n".join(skipped)))

    def note_problem(self, image_id: int, error: InputError) -> None:
        self.catalogue.problems[image_id] = str(error)
        if isinstance(error, MissingFile):
            self.catalogue.missing.add(image_id)
        self.list_changed.emit()

    def note_missing(self, locations: Mapping[int, str]) -> None:
        """All images that have no file, by id."""
        have_returned, self.catalogue.missing = self.catalogue.missing - locations.keys(), set(locations)
        if have_returned:
            self.reload_photos()
        for image_id, location in locations.items():
            self.catalogue.problems[image_id] = f"{self.project.locations.path(location)}: no such file"
        self.list_changed.emit()

    def reload_photos(self) -> None:
        """After images have been given other files."""
        self.catalogue.problems = {
            key: text for key, text in self.catalogue.problems.items() if key in self.catalogue.missing
        }
        self.photos.reset(self.project)
        self.pictures_changed.emit()
        self._show_image(1)

    def _travel(self, step: HistoryStep | None, reverse: Callable[[], Change | None], verb: str) -> None:
        """Undo or redo, and show the image on which it took effect."""
        if step is None:
            return

        def arrive(change: Change | None) -> None:
            if change and len(change.images) == 1:
                self.go_to(next(iter(change.images)))
            self.remarked.emit(f"{verb}: {step.title}")

        def fail(error: InputError) -> None:
            self.warn(error)
            self.saving_changed.emit()

        if len(step.changes) > MOST_ROWS_AT_ONCE:
            self.jobs.start(EXCLUSIVE_JOB, lambda progress: reverse(), arrive, title=verb, failed=fail)
            return
        try:
            arrive(reverse())
        except InputError as error:
            fail(error)

    def _show_image(self, direction: int) -> None:
        nearby = (self.catalogue.neighbour(self.image_id, offset * direction) for offset in (1, 2, -1))
        self.photos.aim(self.image_id, [image_id for image_id in nearby if image_id is not None])
        self.image_changed.emit()
        self.photos.changed.emit()

    def _on_photo(self) -> None:
        if self.photos.current and self.catalogue.problems.pop(self.image_id or 0, None):
            self.catalogue.missing.discard(self.image_id or 0)
            self.list_changed.emit()

    def _on_commit(self, project: Project, change: Change) -> None:
        if project is not self._project:
            return
        catalogue, before = self.catalogue, (self.image_id, self.class_id)
        row, location = catalogue.rows.get(self.image_id or 0, 0), self._location()
        if change is _EVERYTHING or len(change.images) > _MOST_SINGLE_UPDATES:
            catalogue.reload(project)
        elif change.touches("classes"):
            catalogue.update(project, change.images | catalogue.with_proposals())
        else:
            catalogue.update(project, change.images)
        self._read_classes()
        catalogue.sift(self.image_id)
        if self.image_id not in catalogue.entries:
            self.image_id = catalogue.shown[min(row, len(catalogue.shown) - 1)] if catalogue.shown else None
        self.list_changed.emit()
        if self.image_id != before[0]:
            self._show_image(1)
        elif self._location() != location:
            self.reload_photos()
        self.changed.emit(change)
        if self.class_id != before[1]:
            self.class_changed.emit()

    def _location(self) -> str | None:
        return self.entry.location if self.entry else None

    def _read_classes(self) -> None:
        self.classes = {one.id: one for one in self.project.classes.all()}
        if self.class_id not in self.classes:
            self.class_id = next(iter(self.classes), None)

    def _look_for_other_windows(self) -> None:
        if self._project and self._project.store.changed_elsewhere():
            self._on_commit(self._project, _EVERYTHING)
        while self._project and self._project.store.losses:
            text = "Another program has replaced the project with a version that lacks some of the work."
            copy = self._project.store.losses.popleft()
            remedy = f"Yours is kept as {copy}." if copy else "Look for yours among that program's earlier versions."
            self.notified.emit(Notice("warning", f"{text} {remedy}"))

    def _release(self) -> None:
        if self._project:
            self.jobs.cancel_project_work()
            self.remember_place()
            self._project.close()
            self._project = None
