"""The File menu and dropped files: opening, importing, exporting, relinking and saving elsewhere."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from shapestudio.annotations import DataSet
from shapestudio.errors import InputError
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import counted, literal_caption
from shapestudio.gui.menus.exporting import export_file
from shapestudio.gui.state.catalogue import NO_FILE, Catalogue
from shapestudio.gui.state.session import EXCLUSIVE_JOB, Notice, Session
from shapestudio.io.formats import EXPORT_FORMATS, read_annotations, write_annotations
from shapestudio.io.formats.exporting import silhouette
from shapestudio.io.images import IMAGE_SUFFIXES
from shapestudio.progress import Progress
from shapestudio.project import PROJECT_SUFFIX, ImportReport, Project, SaveError, import_data, read_project
from shapestudio.project.importing import missing_images, relink, unmarked
from shapestudio.project.opening import open_source, project_file_for, read_folder

_ANNOTATION_SUFFIXES = (".json", ".xml", ".txt", ".yaml", ".yml", ".zip", ".groundtruth", PROJECT_SUFFIX)

Opened = tuple[Project, Catalogue, ImportReport]


class FileMenu(QObject):
    def __init__(self, window: QWidget, session: Session, actions: Actions) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._outline_all = actions["outline_all"].trigger
        self._recent_menu, export_menu = QMenu(window), QMenu(window)
        self._recent_menu.aboutToShow.connect(self._list_recent)
        for name, chosen in EXPORT_FORMATS.items():
            export_menu.addAction(f"{chosen.title}…", partial(self.export, name))
        actions["recent"].setMenu(self._recent_menu)
        actions["export"].setMenu(export_menu)
        actions.bind(
            open_folder=partial(self._with_folder, "Open Folder", self.open),
            open_project=partial(self._with_file, "Open Project", "Projects", [PROJECT_SUFFIX], self.open),
            add_images=self._ask_images,
            add_folder=partial(self._with_folder, "Add Folder", self.add_folder),
            import_file=partial(self._with_file, "Import", "Annotations", _ANNOTATION_SUFFIXES, self.import_from),
            import_folder=partial(self._with_folder, "Import Annotation Folder", self.import_from),
            relink=self._ask_relink,
            remove_image=self._remove_image,
            save=self.save,
            save_as=self.save_as,
        )

    def recent(self) -> list[Path]:
        return [path for path in self._session.preferences.recent() if path.is_file()]

    def open(self, source: Path, project_file: Path | None = None) -> None:
        """A project, a folder, an annotation file, or an image, which stands for its folder."""
        if not self.may_leave():
            return
        source = source.resolve()
        image = source if _is_image(source) else None
        source = source.parent if image else source

        def work(progress: Progress) -> Opened:
            if source.suffix.lower() == PROJECT_SUFFIX and not source.is_dir():
                return _catalogued(Project(source), ImportReport())
            return _catalogued(*open_source(source, project_file or project_file_for(source), progress=progress))

        def done(opened: Opened) -> None:
            self._session.unsaved.clear()
            self._adopt(opened)
            if image:
                self._session.go_to(self._session.project.image_id(image))

        failed = partial(self._on_open_failure, source)
        self._session.jobs.start(EXCLUSIVE_JOB, work, done, title=f"Opening {source.name}", failed=failed)

    def drop(self, paths: Sequence[Path]) -> None:
        """One folder or project is opened. Anything else joins the open project."""
        is_one_project = len(paths) == 1 and (paths[0].is_dir() or paths[0].suffix.lower() == PROJECT_SUFFIX)
        if is_one_project or (len(paths) == 1 and not self._session.is_open):
            self.open(paths[0])
        elif not self._session.is_open:
            self.open(paths[0].parent)
        else:
            self._bring_in([partial(_read_any, path) for path in paths], "Import")

    def import_from(self, source: Path, images: Path | None = None) -> None:
        if not self._session.is_open:
            self.open(source)
            return
        retry = partial(self._with_folder, "Folder of the Images", partial(self.import_from, source))
        read = partial(_read_annotations, source, images)
        self._bring_in([read], "Import", {"Choose the Images' Folder…": retry})

    def add_folder(self, folder: Path) -> None:
        self._bring_in([partial(_read_any, folder)], "Add folder")

    def export(self, to: str) -> None:
        project = self._session.project

        def write(target: Path, progress: Progress) -> Notice:
            data = project.data_set()
            if not data.images:
                raise InputError("There is nothing to export yet: no image has a box or is marked finished.")
            renumbered = tuple(replace(image, source_id=None) for image in data.images)
            write_annotations(replace(data, images=renumbered), to, target, progress=progress)
            boxes = [one for image in data.images for one in image.annotations]
            text = f"Exported {counted(len(boxes), 'box')} on {counted(len(data.images), 'image')} to {target}."
            if plain := to in ("yolo-polygons", "masks") and sum(not silhouette(one) for one in boxes):
                text += f" {plain:,} had no outline and became rectangles."
                return Notice("warning", text, remedies={"Find All Outlines": self._outline_all})
            return Notice("info", text)

        export_file(self._window, self._session, "annotations", EXPORT_FORMATS[to].suffix, write, name=to)

    def save(self) -> None:
        if self._session.save():
            self._session.remarked.emit("Everything is saved. Each edit is written as you make it.")

    def save_as(self) -> None:
        """Go on in a copy. Edits that the old file would not take are made in it."""
        project = self._session.project
        target = dialogs.ask_target(self._window, "Save Project As", project.path, PROJECT_SUFFIX)
        if target is None or target.resolve() == project.path:
            return

        def work(progress: Progress) -> Opened:
            project.save_copy(target)
            return _catalogued(Project(target), ImportReport())

        self._session.preferences.remember(target.resolve(), self._session.image_id, self._session.class_id)
        self._session.jobs.start(EXCLUSIVE_JOB, work, self._adopt, title="Saving")

    def may_leave(self) -> bool:
        """Whether the project may be closed: all is saved, or the user gives up what is not."""
        if self._session.save():
            return True
        question = (
            f"{counted(len(self._session.unsaved), 'edit')} could not be saved. Cancel and use Save As, or discard?"
        )
        return dialogs.confirm(self._window, "Unsaved Edits", question, "Discard")

    def _adopt(self, opened: Opened) -> None:
        project, catalogue, report = opened
        self._session.adopt(project, catalogue)
        if report.new_boxes or report.skipped:
            self._tell(_summary(report))
        # A folder that was listed a moment ago, and held nothing else, has no missing images.
        if report.new_boxes or report.new_images < len(catalogue.entries):
            self._look_for_missing()

    def _on_open_failure(self, source: Path, error: InputError) -> None:
        def choose_place() -> None:
            suggested = Path.home() / project_file_for(source).name
            if target := dialogs.ask_target(self._window, "Keep the Project As", suggested, PROJECT_SUFFIX):
                self.open(source, target)

        remedies = {"Keep the Project Elsewhere…": choose_place} if isinstance(error, SaveError) else {}
        self._tell(Notice("warning", str(error), remedies=remedies))

    def _bring_in(
        self,
        readers: Sequence[Callable[[Progress], DataSet]],
        title: str,
        remedies: dict[str, Callable[[], None]] | None = None,
    ) -> None:
        project = self._session.project

        def work(progress: Progress) -> ImportReport:
            return import_data(project, _read_all(readers, progress), title=title, progress=progress)

        def remedied(notice: Notice) -> None:
            lacks_images = "not found" in notice.text + notice.details
            self._tell(replace(notice, remedies=remedies) if remedies and lacks_images else notice)

        def done(report: ImportReport) -> None:
            remedied(_summary(report))
            self._look_for_missing()

        self._session.jobs.start(
            EXCLUSIVE_JOB, work, done, title="Importing", failed=lambda error: remedied(Notice("warning", str(error)))
        )

    def _look_for_missing(self, found: str = "") -> None:
        project, session = self._session.project, self._session

        def done(missing: dict[int, str]) -> None:
            problems = {key: f"{project.locations.path(location)}: {NO_FILE}" for key, location in missing.items()}
            session.catalogue.problems.update(problems)
            session.list_changed.emit()
            if missing:
                text = f"{found}The project cannot find {counted(len(missing), 'image')}. Any boxes on them are kept."
                self._tell(Notice("warning", text, "\n".join(problems.values()), {"Find Them…": self._ask_relink}))
            elif found:
                self._tell(Notice("info", found))

        session.jobs.start("missing images", lambda progress: missing_images(project), done)

    def _ask_relink(self) -> None:
        project = self._session.project

        def done(count: int) -> None:
            self._session.reload_photos()
            self._look_for_missing(f"Found {counted(count, 'image')}. ")

        if folder := dialogs.ask_folder(self._window, "Folder That Holds the Missing Images", self._start()):
            self._session.jobs.start(EXCLUSIVE_JOB, lambda progress: relink(project, folder), done, title="Searching")

    def _ask_images(self) -> None:
        if paths := dialogs.ask_files(self._window, "Add Images", self._start(), "Images", IMAGE_SUFFIXES):
            self._bring_in([partial(_read_any, path) for path in paths], "Add images")

    def _remove_image(self) -> None:
        if image_id := self._session.image_id:
            self._session.edit(lambda project: project.remove_images([image_id]))

    def _with_folder(self, title: str, use: Callable[[Path], None]) -> None:
        if folder := dialogs.ask_folder(self._window, title, self._start()):
            use(folder)

    def _with_file(self, title: str, kind: str, suffixes: Sequence[str], use: Callable[[Path], None]) -> None:
        if path := dialogs.ask_file(self._window, title, self._start(), kind, suffixes):
            use(path)

    def _start(self) -> Path:
        return next((path.parent for path in self.recent()), Path.home())

    def _list_recent(self) -> None:
        self._recent_menu.clear()
        for path in self.recent():
            self._recent_menu.addAction(literal_caption(str(path)), partial(self.open, path))
        if self._recent_menu.isEmpty():
            self._recent_menu.addAction("No recent projects").setEnabled(False)

    def _tell(self, notice: Notice) -> None:
        self._session.notified.emit(notice)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


def _catalogued(project: Project, report: ImportReport) -> Opened:
    project.digests.update()  # The first one reads every box, which must not happen on the GUI thread.
    return project, Catalogue(project), report


def _read_annotations(source: Path, images: Path | None, progress: Progress) -> DataSet:
    if source.suffix.lower() == PROJECT_SUFFIX:
        return read_project(source)
    return read_annotations(source, images=images, keep_missing=True, progress=progress)


def _read_any(path: Path, progress: Progress) -> DataSet:
    if path.is_dir():
        return read_folder(path, annotations=True, progress=progress)
    return unmarked([path], path.parent) if _is_image(path) else _read_annotations(path, None, progress)


def _read_all(readers: Sequence[Callable[[Progress], DataSet]], progress: Progress) -> DataSet:
    """Among several files, a bad one is skipped."""
    parts = []
    for read in readers:
        try:
            parts.append(read(progress))
        except InputError as error:
            if len(readers) == 1:
                raise
            parts.append(DataSet((), (), (str(error),)))
    return DataSet(
        tuple(image for part in parts for image in part.images),
        tuple(name for part in parts for name in part.classes),
        tuple(line for part in parts for line in part.skipped),
    )


def _summary(report: ImportReport) -> Notice:
    counts = ((report.new_images, "image"), (report.new_boxes, "box"), (report.new_outlines, "outline"))
    added = " and ".join(counted(count, noun) for count, noun in counts if count)
    text = f"Added {added}." if added else "Nothing was new."
    if report.known_boxes:
        text += f" The project already had {counted(report.known_boxes, 'box')} of these."
    if not report.skipped:
        return Notice("info", text)
    return Notice("warning", f"{text} Skipped {len(report.skipped):,}: {report.skipped[0]}", "\n".join(report.skipped))
