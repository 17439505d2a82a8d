"""Keeping the list in the order that puts first the images that would teach most."""

from PySide6.QtCore import QObject

from shapestudio.gui.state.session import Session
from shapestudio.workflows.in_project.ordering import TeachingOrder

JOB = "order"


class Ordering(QObject):
    """Finished images lead the list. The rest is ranked again whenever one more is finished."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.is_on = False
        self._session = session
        self._order: TeachingOrder | None = None
        self._finished_count = 0
        session.opened.connect(self._start_afresh)
        session.pictures_changed.connect(self._start_afresh)
        session.image_changed.connect(self._on_image)

    def switch(self, on: bool) -> None:
        self.is_on = on
        if on:
            self._rank(pinned=0)
        else:
            self._session.jobs.cancel(JOB)
            self._show([])

    def _start_afresh(self) -> None:
        self._order = None
        if self.is_on:
            self._rank(pinned=0)

    def _on_image(self) -> None:
        is_due = self.is_on and self._finished_count != self._session.catalogue.finished_count
        if is_due and JOB not in self._session.jobs.running:
            self._rank(pinned=1)

    def _rank(self, pinned: int) -> None:
        """So many images after the current one keep their place, since their proposals are being made."""
        session, catalogue = self._session, self._session.catalogue
        order = self._order = self._order or TeachingOrder(session.project)
        self._finished_count = catalogue.finished_count
        done, rest = self._divided(pinned)
        scores = {image_id: catalogue.tally(image_id).scores for image_id in catalogue.with_proposals()}

        def show(ranked: list[int]) -> None:
            self._show([*self._divided(pinned)[0], *ranked])

        title = "" if pinned else "Ordering the images"
        session.jobs.start(JOB, lambda progress: order.rank(done, rest, scores, progress), show, title=title)

    def _divided(self, pinned: int) -> tuple[list[int], list[int]]:
        """The images that lead the list, and the others."""
        catalogue, current = self._session.catalogue, self._session.image_id
        listed = [one for one in dict.fromkeys([*catalogue.order, *catalogue.entries]) if one in catalogue.entries]
        ahead = [*catalogue.unfinished_after(current)][:pinned]
        finished = (one for one in listed if catalogue.entries[one].finished)
        leading = dict.fromkeys([*finished, *([current] if current else []), *ahead])
        return list(leading), [one for one in listed if one not in leading]

    def _show(self, order: list[int]) -> None:
        catalogue = self._session.catalogue
        catalogue.order = order
        catalogue.sift(self._session.image_id)
        self._session.list_changed.emit()
