"""Misses or false alarms as a wall of close-ups, from which the boxes that caused them can be put right."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.widgets import literal_caption
from shapestudio.gui.pages.fixing import Fix, Round, add_missing
from shapestudio.gui.scenes.cards import Card, CardWall
from shapestudio.gui.state.session import Session
from shapestudio.project import Mark
from shapestudio.workflows.in_project.evaluating import Mistake, is_corrected, object_under

TRUE_COLOUR, FOUND_COLOUR = "#56b4e9", "#ffb000"
_LEAST_WIDTH = 190


class MistakeGallery(CardWall):
    opened = Signal(object)
    """The Mistake that was clicked."""
    round_wanted = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(session, "close-up", _LEAST_WIDTH)
        self.mistakes: Sequence[Mistake] = ()
        self.menu = QMenu(self)
        self._session = session
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda index: self.opened.emit(self.mistakes[index.row()]))
        self.fix_wanted.connect(self._fix_from)
        self.customContextMenuRequested.connect(self._show_menu)

    def show_mistakes(self, mistakes: Sequence[Mistake]) -> None:
        if mistakes != self.mistakes:
            self.mistakes = mistakes
            self.clearSelection()
            self.scrollToTop()
        self.show_cards(len(mistakes), cache(lambda row: self._card(mistakes[row])))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.clicked.emit(self.currentIndex())
        elif event.key() == Qt.Key.Key_F and self.currentIndex().isValid():
            self._fix_from(self.currentIndex().row())
        else:
            super().keyPressEvent(event)

    def _card(self, mistake: Mistake) -> Card:
        card = Card(mistake.image, mistake.shape, TRUE_COLOUR, mistake.caption, mistake.image.name)
        if self._session.is_open and is_corrected(self._session.project, mistake):
            card = card._replace(title="✓ Corrected", tone="good")
        if mistake.is_miss:
            return card
        true = [(box, TRUE_COLOUR) for box in mistake.image.boxes(mistake.shape.label)]
        return card._replace(colour=FOUND_COLOUR, tentative=True, beside=true)

    def _fix_from(self, row: int) -> None:
        mistakes = self.mistakes
        self.round_wanted.emit(Round(len(mistakes), row, lambda place: self._fix(mistakes[place])))

    def _fix(self, mistake: Mistake) -> Fix | None:
        session, shape = self._session, mistake.shape
        if (image_id := session.project.image_id(mistake.image.path)) is None:
            return None
        caption = f"{'Missed' if mistake.is_miss else 'False alarm of'} “{shape.label}”: {mistake.caption}"
        if (mark := object_under(session.project, image_id, shape)) or mistake.is_miss:
            return Fix(image_id, shape.box, mark.id if mark else None, caption)
        return Fix(
            image_id, shape.box, None, caption, f"Add “{shape.label}”", partial(add_missing, session, image_id, shape)
        )

    def _show_menu(self, position: QPoint) -> None:
        if not (index := self.indexAt(position)).isValid():
            return
        mistake = self.mistakes[index.row()]
        self.menu.clear()
        self.menu.addAction("Show the Search", partial(self.opened.emit, mistake))
        self.menu.addAction("Fix with the Drawing Tools", partial(self._fix_from, index.row()))
        self.menu.addSeparator()
        for text, correct in self._corrections(mistake).items():
            self.menu.addAction(literal_caption(text), correct)
        self.menu.popup(self.viewport().mapToGlobal(position))

    def _corrections(self, mistake: Mistake) -> dict[str, Callable[[], object]]:
        session, fix = self._session, self._fix(mistake)
        if fix and (mark := object_under(session.project, fix.image_id, mistake.shape)):
            if mark.is_protected(session.classes):
                return {}
            name = f"the “{mark.annotation.label}” Box"
            return {
                f"Change the Class of {name}…": partial(self._ask_label, mark, mistake.shape.label),
                f"Delete {name}": lambda: session.edit(lambda project: project.delete([mark])),
            }
        return {fix.verb: fix.settle} if fix and fix.settle else {}

    def _ask_label(self, mark: Mark, first: str) -> None:
        names = [one.name for one in self._session.classes.values()]
        if label := dialogs.ask_name(self, "Change Class", "Choose a class, or type a new name", first, names):
            self._session.edit(lambda project: project.relabel([mark.id], label))
