"""Keeps the list of a project's objects and the doubts about them up to date, in the background."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from shapestudio.gui.state.session import Notice, Session
from shapestudio.progress import Progress
from shapestudio.project import Change, Mark
from shapestudio.project.inventory import Inventory, Stock
from shapestudio.render.words import counted
from shapestudio.workflows.in_project import reviewing
from shapestudio.workflows.in_project.reviewing import Doubts, Found, Listing
from shapestudio.workflows.reviewing import Looks

_LISTING, _JUDGING, _SEARCHING = "review list", "review", "review search"
_TABLES = ("objects", "images", "classes", "checks", "verdicts")
_UNSEEN_OBJECTS = 20
"""Looking at so few takes no time worth showing."""


class Reviewer(QObject):
    listed = Signal()
    searched = Signal()
    """The next listing has what a search for missing objects has found."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.listing: Listing | None = None
        self.is_judged = False
        """The listing has the doubts about its objects as they are now."""
        self.has_searched = False
        self._found: Found
        self._asked: list[Mark] | None
        """The objects as they were when their judging last began."""
        self._judged: list[Mark] | None
        """Those that the doubts are about."""
        self._forget()
        session.opened.connect(self._forget)
        session.pictures_changed.connect(self._forget)
        session.changed.connect(self._note)

    @property
    def is_judging(self) -> bool:
        return not {_LISTING, _JUDGING}.isdisjoint(self._session.jobs.running)

    @property
    def has_judged(self) -> bool:
        return self._judged is not None

    @property
    def is_searching(self) -> bool:
        return _SEARCHING in self._session.jobs.running

    def catch_up(self) -> None:
        if self._is_outdated:
            self._list()

    def judge(self) -> None:
        """After the user has cancelled that."""
        self._asked = None
        self._list()

    def search(self) -> None:
        def done(outcome: tuple[Found, list[str]]) -> None:
            self._found, self.has_searched = outcome[0], True
            text = f"On the finished images, {counted(len(self._found), 'detection')} lay where there is no box."
            level = "warning" if outcome[1] else "info"
            self._session.notified.emit(Notice(level, " ".join([text, *outcome[1][:1]]), "\n".join(outcome[1])))
            self.searched.emit()
            self._list()

        if self.listing:
            work = partial(reviewing.search, self.listing.stock, self._doubts)
            self._session.jobs.start(_SEARCHING, work, done, title="Looking for missing objects")

    def _forget(self) -> None:
        self._session.jobs.cancel(_LISTING, _JUDGING, _SEARCHING)
        self.listing, self.is_judged, self.has_searched, self._is_outdated = None, False, False, True
        self._inventory: Inventory | None = None
        self._looks, self._warned = Looks(), set[str]()
        self._doubts: Doubts = {}
        self._found, self._asked, self._judged = {}, None, None

    def _note(self, change: Change) -> None:
        self._is_outdated |= change.touches(*_TABLES)

    def _list(self) -> None:
        project, doubts, found, judged = self._session.project, self._doubts, self._found, self._judged
        inventory = self._inventory = self._inventory or Inventory(project)
        self._is_outdated = False

        def done(listing: Listing) -> None:
            self.listing, self.is_judged = listing, listing.stock.marks == judged
            if listing.stock.marks != self._asked:
                self._judge(listing.stock)
            self.listed.emit()

        self._session.jobs.start(_LISTING, lambda _: reviewing.listing(project, inventory.take(), doubts, found), done)

    def _judge(self, stock: Stock) -> None:
        self._asked, looks = stock.marks, self._looks

        def work(progress: Progress) -> tuple[Doubts, list[str]]:
            return reviewing.doubts_of(stock, looks, progress)

        def done(outcome: tuple[Doubts, list[str]]) -> None:
            self._doubts, self._judged = outcome[0], stock.marks
            if not self._warned.issuperset(outcome[1]):
                self._warned.update(outcome[1])
                self._session.warn_of_skipped("The review", outcome[1])
            self._list()

        is_long = self._judged is None or len(set(stock.marks).difference(self._judged)) > _UNSEEN_OBJECTS
        self._session.jobs.start(_JUDGING, work, done, title="Reviewing" * is_long)
