"""Telling the user of photographs that are missing or have changed, and of annotation files that have."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication

from shapestudio.gui.state.session import EXCLUSIVE_JOB, Notice, Session
from shapestudio.project import Change
from shapestudio.project.locations import stamp_of
from shapestudio.project.photographs import Photograph, Photographs, Review
from shapestudio.project.sources import Role
from shapestudio.project.surveying import Survey, survey
from shapestudio.render.words import counted

_JOB, _REVIEW_JOB = "survey", "review"


class Surveyor(QObject):
    """Looks at all files when asked and when the user returns from another program, and at each image on the way."""

    def __init__(
        self, session: Session, parent: QObject, relink: Callable[[], None], bring_in: Callable[[Sequence[Path]], None]
    ) -> None:
        super().__init__(parent)
        self._session, self._relink, self._bring_in = session, relink, bring_in
        self._told: set[str] = set()
        self._waiting: set[int] = set()
        self._shown_stamp: str | None = None
        session.opened.connect(self._waiting.clear)
        session.image_changed.connect(self._on_image)
        session.changed.connect(self._on_change)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._on_application)

    def look(self, first: Notice | None = None, *, only_news: bool = False) -> None:
        """`first` is shown at once, and stays at the head of whatever is found."""
        session = self._session
        if first:
            session.notified.emit(first)

        def done(found: Survey) -> None:
            session.note_missing(found.missing)
            self._keep(found.review, session.catalogue.entries)
            notices = list(self._notices(found))
            news = [one for one in notices if not (only_news and one.text in self._told)]
            self._told = {one.text for one in notices}
            if news:
                session.notified.emit(Notice.joined([first, *news] if first else news))

        session.jobs.start(_JOB, partial(survey, session.project), done)

    def _on_application(self, state: Qt.ApplicationState) -> None:
        session = self._session
        is_free = session.is_open and not session.is_busy and _JOB not in session.jobs.running
        if state == Qt.ApplicationState.ApplicationActive and is_free:
            if self._stamp() != self._shown_stamp:
                session.reload_photos()
            self.look(only_news=True)

    def _stamp(self) -> str | None:
        entry = self._session.entry
        return stamp_of(self._session.project.locations.path(entry.location)) if entry else None

    def _on_image(self) -> None:
        self._shown_stamp = self._stamp()
        self._ask()
        self._review(filter(None, [self._session.image_id]))

    def _on_change(self, change: Change) -> None:
        if change.touches("images"):
            self._review(change.images)
        elif change.touches("objects"):
            self._review(change.images & self._session.catalogue.changed.keys())

    def _review(self, image_ids: Iterable[int]) -> None:
        session = self._session
        self._waiting.update(image_ids)
        if not (asked := frozenset(self._waiting)):
            return

        def done(review: Review) -> None:
            self._waiting -= asked
            self._keep(review, asked)
            # While all files are being looked at, that tells of it.
            if review.outdated and _JOB not in session.jobs.running:
                session.notified.emit(_dropped(review.outdated))

        session.jobs.start(_REVIEW_JOB, partial(session.project.photographs.review, asked), done)

    def _keep(self, review: Review, among: Collection[int]) -> None:
        session, before = self._session, self._session.catalogue.changed
        after = {key: one for key, one in before.items() if key not in among} | review.changed
        session.catalogue.changed = after
        if review.outdated or any(key not in before or before[key].now != one.now for key, one in after.items()):
            session.reload_photos()
        if after.keys() != before.keys():
            session.catalogue.sift(session.image_id)
            session.list_changed.emit()
        self._ask()

    def _notices(self, found: Survey) -> Iterator[Notice]:
        session, project = self._session, self._session.project
        changed = found.review.changed
        if changed.keys() - {session.image_id}:
            text = f"{counted(len(changed), 'image')} changed after being marked, and learning and exports will skip"
            text += " them until you check the boxes." if len(changed) > 1 else " it until you check the boxes."
            yield Notice("warning", text, _lines(changed.values()), {"Check": self._go_to_changed})
        if outdated := [one for one in found.review.outdated if one.id not in changed]:
            yield _dropped(outdated)
        if files := found.annotation_files:
            others = f" and {counted(len(files) - 1, 'other file')} have" if len(files) > 1 else " has"
            text = f"{files[0].name}{others} annotations that are new or changed, and may not be in the project."
            remedies = {"Import": partial(self._bring_in, files), "Ignore": partial(self._ignore, files)}
            yield Notice("warning", text, "\n".join(map(str, files)), remedies)
        if found.missing:
            text = f"The project cannot find {counted(len(found.missing), 'image')}. Any boxes on them are kept."
            paths = (f"{project.locations.path(location)}: no such file" for location in found.missing.values())
            yield Notice("warning", text, "\n".join(paths), {"Find Them…": self._relink})

    def _ask(self) -> None:
        photograph = self._session.catalogue.changed.get(self._session.image_id or 0)
        self._session.questioned.emit(self._question_about(photograph) if photograph else None)

    def _question_about(self, photograph: Photograph) -> Notice:
        changed, own = self._session.catalogue.changed, [photograph.id]
        kind = photograph.was_resized, photograph.was_turned
        alike = [key for key, one in changed.items() if (one.was_resized, one.was_turned) == kind]
        remedies: dict[str, Callable[[], object]] = {}
        if photograph.was_turned:
            for text, clockwise in (("Turn Boxes Left", False), ("Turn Boxes Right", True)):
                remedies[text] = partial(self._fit, partial(Photographs.turn_marks, clockwise=clockwise), own)
        elif photograph.was_resized:
            remedies["Scale Boxes"] = partial(self._fit, Photographs.scale_marks, own)
        remedies["Keep Boxes"] = partial(self._fit, Photographs.keep_marks, own)
        # Each photograph may have been turned another way.
        if len(alike) > 1 and not photograph.was_turned:
            verb, fit = (
                ("Scale", Photographs.scale_marks) if photograph.was_resized else ("Keep", Photographs.keep_marks)
            )
            remedies[f"{verb} on All {len(alike):,}"] = partial(self._fit, fit, alike)
        if len(changed) > 1:
            remedies["Next"] = self._go_to_changed
        return Notice("warning", f"This picture {photograph.difference}. Do its boxes fit?", remedies=remedies)

    def _fit(self, fit: Callable[[Photographs, Collection[int]], None], image_ids: Collection[int]) -> None:
        session = self._session

        def done(_: object) -> None:
            self.look(Notice("info", f"{counted(len(image_ids), 'image')} will be learned from and exported again."))

        photographs = session.project.photographs
        session.jobs.start(EXCLUSIVE_JOB, lambda progress: fit(photographs, image_ids), done, title="Fitting boxes")

    def _go_to_changed(self) -> None:
        changed = sorted(self._session.catalogue.changed)
        self._session.go_to(
            next((key for key in changed if key > (self._session.image_id or 0)), min(changed, default=None))
        )

    def _ignore(self, files: Sequence[Path]) -> None:
        sources, told = self._session.project.sources, Notice("info", "They are left alone until they change again.")
        self._session.jobs.start(
            "ignore", lambda _: sources.remember(files, Role.ANNOTATIONS), lambda _: self.look(told)
        )


def _lines(photographs: Iterable[Photograph]) -> str:
    return "\n".join(f"{one.path}: {one.difference}" for one in photographs)


def _dropped(photographs: Sequence[Photograph]) -> Notice:
    text = f"Dropped what models had found on {counted(len(photographs), 'image')} whose file has changed."
    return Notice("info", text, "\n".join(str(one.path) for one in photographs))
