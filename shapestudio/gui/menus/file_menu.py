"""The File menu and dropped files: opening, importing, exporting, relinking and saving elsewhere."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from shapestudio.errors import ImagesNotFound, InputError
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import literal_caption
from shapestudio.gui.menus.exporting import export_file
from shapestudio.gui.menus.surveying import Surveyor
from shapestudio.gui.state.catalogue import Catalogue
from shapestudio.gui.state.session import EXCLUSIVE_JOB, Notice, Session
from shapestudio.io.formats import EXPORT_FORMATS
from shapestudio.io.formats.exporting import silhouette
from shapestudio.io.images import IMAGE_SUFFIXES
from shapestudio.progress import Progress
from shapestudio.project import PROJECT_SUFFIX, ImportReport, Project, SaveError
from shapestudio.project.importing import relink, revise
from shapestudio.project.opening import add_paths, import_source, open_source, project_file_for
from shapestudio.project.reading import is_photograph, is_project
from shapestudio.project.sources import ANNOTATION_SUFFIXES
from shapestudio.project.surveying import import_changes
from shapestudio.render.words import counted

_ANNOTATION_SUFFIXES = (*ANNOTATION_SUFFIXES, ".zip", PROJECT_SUFFIX)
_MOST_NOTES = 3

Opened = tuple[Project, Catalogue, ImportReport]


class FileMenu(QObject):
    def __init__(self, window: QWidget, session: Session, actions: Actions) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._outline_all = actions["outline_all"].trigger
        self._surveyor = Surveyor(session, self, self._ask_relink, self._import_changes)
        self._recent_menu, export_menu = QMenu(window), QMenu(window)
        self._recent_menu.aboutToShow.connect(self._list_recent)
        export_menu.addAction("With a Split for Training…", partial(self.export, ""))
        export_menu.addSeparator()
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
        image = source if is_photograph(source) else None
        source = source.parent if image else source

        def work(progress: Progress) -> Opened:
            if is_project(source):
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
            self._add(paths, "Import")

    def import_from(self, source: Path, images: Path | None = None) -> None:
        if not self._session.is_open:
            self.open(source)
            return
        ask_images = partial(self._with_folder, "Folder of the Images", partial(self.import_from, source))
        self._bring_in(partial(import_source, self._session.project, source, images), ask_images)

    def add_folder(self, folder: Path) -> None:
        self._add([folder], "Add folder")

    def export(self, to: str) -> None:
        """A format that trainers read, or none, asks how the images are to be split."""
        from shapestudio.gui.menus.split_form import PREVIEW_JOB, SplitForm
        from shapestudio.workflows.in_project import splitting

        project, split = self._session.project, None
        if not to or EXPORT_FORMATS[to].is_for_training:
            form = SplitForm(self._session, to)
            is_wanted = dialogs.ask_form(self._window, "Export for Training", "Export…", form)
            self._session.jobs.cancel(PREVIEW_JOB)
            if not is_wanted:
                return
            to, split = form.to, form.split
            form.remember()

        def write(target: Path, progress: Progress) -> Notice:
            written = splitting.export(project, to, target, split, progress)
            boxes = [one for image in written.images for one in image.annotations]
            remedies: dict[str, Callable[[], object]] = {}
            if to in ("yolo-polygons", "yolo-obb", "masks") and not all(map(silhouette, boxes)):
                remedies["Find All Outlines"] = self._outline_all
            if changed := project.sources.changed():
                remedies["Import"] = partial(self._import_changes, changed)
            text = f"Exported {counted(len(boxes), 'box')} on {counted(len(written.images), 'image')} to {target}."
            notes = [_as_sentence(line, target) for line in written.notes]
            return Notice.joined([Notice("info", text, "", remedies), *_remarks(written.skipped, notes)])

        export_file(self._window, self._session, "annotations", EXPORT_FORMATS[to].suffix, write, name=to)

    def save(self) -> None:
        if self._session.save():
            self._session.remarked.emit("Everything is saved. Each edit is written as you make it.")

    def save_as(self) -> None:
        """Go on in a copy. Edits that the old file would not take are made in it."""
        project = self._session.project
        target = dialogs.ask_target(self._window, "Save Project As", project.path, PROJECT_SUFFIX)
        if target is None or (target.resolve() == project.path and target.exists()):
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
        is_news = report.new_boxes or report.new_proposals or report.skipped or report.notes
        self._surveyor.look(self._summary(report) if is_news else None)

    def _on_open_failure(self, source: Path, error: InputError) -> None:
        def choose_place() -> None:
            suggested = Path.home() / project_file_for(source).name
            if target := dialogs.ask_target(self._window, "Keep the Project As", suggested, PROJECT_SUFFIX):
                self.open(source, target)

        remedies = {"Keep the Project Elsewhere…": choose_place} if isinstance(error, SaveError) else {}
        self._tell(Notice("warning", str(error), remedies=remedies))

    def _add(self, paths: Sequence[Path], title: str) -> None:
        self._bring_in(partial(add_paths, self._session.project, paths, title))

    def _import_changes(self, files: Sequence[Path]) -> None:
        self._bring_in(partial(import_changes, self._session.project, files))

    def _bring_in(self, work: Callable[[Progress], ImportReport], ask_images: Callable[[], None] | None = None) -> None:
        """`ask_images` is offered if the annotations' images are not found."""

        def remedied(notice: Notice, lacks_images: bool) -> Notice:
            more = {"Choose the Images' Folder…": ask_images} if ask_images and lacks_images else {}
            return replace(notice, remedies={**notice.remedies, **more})

        self._session.jobs.start(
            EXCLUSIVE_JOB,
            work,
            lambda report: self._surveyor.look(remedied(self._summary(report), report.lacks_images)),
            title="Importing",
            failed=lambda error: self._tell(remedied(Notice("warning", str(error)), isinstance(error, ImagesNotFound))),
        )

    def _summary(self, report: ImportReport) -> Notice:
        counts = {
            "image": report.new_images,
            "box": report.new_boxes,
            "outline": report.new_outlines,
            "proposal": report.new_proposals,
        }
        added = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        sentences = [f"Added {added}."] if added else []
        if report.completed_boxes:
            sentences.append(f"Gave {counted(report.completed_boxes, 'box')} keypoints, attributes or other fields.")
        sentences = sentences or ["Nothing was new."]
        if report.known_boxes:
            sentences.append(f"The project already had {counted(report.known_boxes, 'box')} of these.")
        notices = [Notice("info", " ".join(sentences)), *_remarks(report.skipped, report.notes)]
        if report.revisions:
            text = f"The files now move or lack {counted(len(report.revisions), 'box')} of an earlier import."
            notices.append(Notice("warning", text, "", {"Follow the Files": partial(self._revise, report)}))
        return Notice.joined(notices)

    def _revise(self, report: ImportReport) -> None:
        project, told = (
            self._session.project,
            Notice("info", f"Moved or deleted {counted(len(report.revisions), 'box')}."),
        )
        self._session.jobs.start(EXCLUSIVE_JOB, lambda _: revise(project, report.revisions), lambda _: self._tell(told))

    def _ask_relink(self) -> None:
        project = self._session.project

        def done(count: int) -> None:
            self._session.reload_photos()
            self._surveyor.look(Notice("info", f"Found {counted(count, 'image')}."))

        if folder := dialogs.ask_folder(self._window, "Folder That Holds the Missing Images", self._start()):
            self._session.jobs.start(EXCLUSIVE_JOB, lambda progress: relink(project, folder), done, title="Searching")

    def _ask_images(self) -> None:
        if paths := dialogs.ask_files(self._window, "Add Images", self._start(), "Images", IMAGE_SUFFIXES):
            self._add(paths, "Add images")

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


def _catalogued(project: Project, report: ImportReport) -> Opened:
    project.digests.update()  # The first one reads every box, which must not happen on the GUI thread.
    return project, Catalogue(project), report


def _as_sentence(line: str, subject: Path) -> str:
    """Without the name of the file that has just been named."""
    rest = line.removeprefix(f"{subject}: ")
    return line if rest == line else f"{rest[0].upper()}{rest[1:]}."


def _remarks(skipped: Sequence[str], notes: Sequence[str]) -> list[Notice]:
    """The first few, with all of them as details."""
    remarks = [Notice("warning", f"Skipped {len(skipped):,}: {skipped[0]}", "\n".join(skipped))] if skipped else []
    if notes:
        details = "\n".join(notes) if len(notes) > _MOST_NOTES else ""
        remarks.append(Notice("warning", "\n".join(notes[:_MOST_NOTES]), details))
    return remarks
