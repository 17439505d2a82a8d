"""The boxes of the current class whose size is so odd that learning leaves them out."""

from PySide6.QtWidgets import QFrame

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.rows import Lines, ListLine
from shapestudio.gui.controls.widgets import column, label, section
from shapestudio.gui.pages.learn.origins import find_mark, open_mark
from shapestudio.gui.state.session import Session
from shapestudio.learning.odd_boxes import OddBox, odd_boxes
from shapestudio.project import Change

_JOB = "odd boxes"


class OddBoxList(QFrame):
    """It is hidden while there are none."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self.boxes: list[OddBox] = []
        self.advice, self.lines = label(role="caution", wrap=True), Lines(most_visible=4)
        self.setLayout(column(section("Odd boxes", self.advice, self.lines)))
        self.lines.picked.connect(self._open)
        self._looked_at: object = None
        self.hide()

    def refresh(self) -> None:
        project, of_class = self._session.project, self._session.current_class
        if (project, of_class) == self._looked_at:
            return
        self._looked_at = project, of_class
        if of_class is None:
            self._show([])
            return
        name = of_class.name
        self._session.jobs.start(
            _JOB, lambda _: odd_boxes(project.data_set(for_learning=True).images, name), self._show
        )

    def notice(self, change: Change) -> None:
        if change.touches("images", "objects"):
            self._looked_at = None

    def _show(self, boxes: list[OddBox]) -> None:
        self.boxes, colour = boxes, self._session.class_colour(self._session.class_id)
        self.setVisible(bool(boxes))
        self.lines.show_lines(
            [ListLine(colour, one.image, f"{one.box.width:.0f}×{one.box.height:.0f}", hollow=True) for one in boxes]
        )
        if len(boxes) == 1:
            self.advice.setText(
                f"This box {boxes[0].reason}, so it is not learned from. Click it to mend or delete it."
            )
        else:
            self.advice.setText(
                "These are far smaller or larger than the class's others, so they are not learned from. "
                "Click one to mend or delete it."
            )

    def _open(self, row: int) -> None:
        if mark := find_mark(self._session, self.boxes[row].image, self.boxes[row].box):
            open_mark(self._session, self._actions, mark)
