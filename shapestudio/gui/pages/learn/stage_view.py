"""What the views of the stages share: their base, and the gallery of training boxes."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import ElidedLabel, Item, button, column, frame, row, with_role
from shapestudio.gui.pages.learn.origins import find_mark, open_mark
from shapestudio.gui.scenes.gallery import Gallery
from shapestudio.gui.state.session import Session
from shapestudio.learning.shapes import ShapeRecord
from shapestudio.project import Mark
from shapestudio.render.graphics import Card, Scene
from shapestudio.render.history import LearningHistory, reached


class StageView(QFrame):
    match_wanted = Signal(object, object)
    """A Match and its Contours, to be played."""
    view_wanted = Signal(int)

    history: LearningHistory

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        with_role(self, "backdrop")
        self.session, self.commands = session, actions
        self._source: object = None
        self.build()

    @property
    def record(self) -> ShapeRecord:
        """For the stages that only a shape has."""
        return reached(self.history.of_shape)

    def build(self) -> None:
        """Make the widgets."""
        raise NotImplementedError

    def draw(self) -> None:
        """Show a stage that is new to this view."""
        raise NotImplementedError

    def show_history(self, history: LearningHistory, source: object) -> None:
        self.history = history
        if source is not self._source:
            self._source = source
            self.draw()

    def split(self, left: QWidget, right: QWidget, shares: tuple[int, int] = (1, 1)) -> None:
        layout = row(left, right, spacing=12, margins=(12, 12, 4, 12))
        for index, share in enumerate(shares):
            layout.setStretch(index, share)
        self.setLayout(layout)


def titled(heading: QWidget, *items: Item) -> QFrame:
    return frame(column(heading, *items, spacing=6))


class TrainingBoxes(QFrame):
    """Some of the training boxes, and the way from each back to the Annotate page."""

    picked = Signal(int)
    """The index of a training box."""

    def __init__(self, owner: StageView, *buttons: QWidget) -> None:
        super().__init__()
        self._owner, self._session = owner, owner.session
        self.order: Sequence[int] = ()
        self.heading, self.gallery = ElidedLabel("strong"), Gallery(card_width=150)
        self.fix = button("Fix Box", self._fix, icon="box")
        self.leave_out = button("Leave Out", self._toggle_left_out, icon="hide")
        self._buttons = (*buttons, self.fix, self.leave_out)
        self.setLayout(column(self.heading, self.gallery, row(*self._buttons, margins=(0, 0, 10, 0)), spacing=6))
        self.gallery.picked.connect(self._on_pick)
        self.gallery.opened.connect(self._fix)
        self._session.changed.connect(self._on_change)

    @property
    def chosen_index(self) -> int | None:
        return self.order[self.gallery.current] if self.gallery.current >= 0 else None

    def show_boxes(
        self, heading: str, order: Sequence[int], draw: Callable[[int], tuple[Scene, str]], chosen: int | None = None
    ) -> None:
        """`draw` gives the scene and the detail of a training box."""
        self._history, self.order = self._owner.history, order

        def card(place: int) -> Card:
            (scene, detail), mark = draw(order[place]), self._mark(order[place])
            return Card(scene, self._history.box_name(order[place]), "left out" if mark and mark.left_out else detail)

        self.heading.setText(heading)
        self.gallery.aspect = min(max(self._history.box.width / self._history.box.height, 0.8), 1.8)
        self.gallery.show_cards(len(order), card, order.index(chosen) if chosen in order else -1)
        self._offer()

    def _mark(self, index: int | None) -> Mark | None:
        """The project's box that this training box was cut from."""
        return None if index is None else find_mark(self._session, *self._history.drawn_box(index))

    def _offer(self) -> None:
        mark = self._mark(self.chosen_index)
        for one in self._buttons:
            one.setEnabled(mark is not None if one in (self.fix, self.leave_out) else self.chosen_index is not None)
        self.leave_out.setText(" Include" if mark and mark.left_out else " Leave Out")

    def _on_pick(self, place: int) -> None:
        self._offer()
        self.picked.emit(self.order[place])

    def _on_change(self) -> None:
        if self.order:
            self.gallery.show_cards(self.gallery.count, self.gallery.card, self.gallery.current)
            self._offer()

    def _fix(self) -> None:
        if mark := self._mark(self.chosen_index):
            open_mark(self._session, self._owner.commands, mark)

    def _toggle_left_out(self) -> None:
        if mark := self._mark(self.chosen_index):
            self._session.edit(lambda project: project.leave_out([mark.id], not mark.left_out))
