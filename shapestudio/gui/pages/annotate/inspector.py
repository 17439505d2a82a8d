"""The right panel of the Annotate page."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.rows import Lines, ListLine
from shapestudio.gui.controls.widgets import button, check_box, column, frame, label, row, section, tool
from shapestudio.gui.look.icons import set_icon
from shapestudio.gui.pages.annotate.classes import ClassPanel
from shapestudio.gui.pages.annotate.live_outliner import LiveOutliner
from shapestudio.gui.pages.annotate.marks import Marks, standing_of
from shapestudio.gui.pages.annotate.networks_offer import NetworksOffer
from shapestudio.gui.pages.annotate.proposer import Proposer
from shapestudio.gui.state.session import Session
from shapestudio.project import Mark


class AnnotateInspector(QFrame):
    def __init__(
        self, session: Session, actions: Actions, marks: Marks, proposer: Proposer, outliner: LiveOutliner
    ) -> None:
        super().__init__()
        self._session, self._marks, self._proposer = session, marks, proposer
        self.classes = ClassPanel(session)
        self.objects = Lines(most_visible=6)
        self._no_objects = label(role="muted", wrap=True)
        self.outline = check_box("Outline boxes as I draw", checked=outliner.follows_boxes)
        self.networks = NetworksOffer(session, actions)
        self.propose = check_box("Propose boxes as I work", checked=proposer.enabled)
        self.proposer_status = label(role="muted", wrap=True)
        accept = button("Accept", actions["accept"], "primary", "check")
        self._verdicts = frame(row(accept, button("Reject", actions["reject"], icon="close"), margins=(0, 4, 0, 0)))
        self.finished = button("Mark Finished", actions["finished"], icon="finished")
        self.finished.setCheckable(True)
        set_icon(self.finished, "finished")
        tools = tuple(tool(actions[name], role="small") for name in ("relabel", "duplicate", "delete"))
        self.setLayout(
            column(
                self.classes,
                section("On this image", self.objects, self._no_objects, self._verdicts, tools=tools),
                section(
                    "Assistance",
                    self.outline,
                    self.propose,
                    self.proposer_status,
                    self.networks,
                    tools=(self.networks.reminder,),
                ),
                None,
                column(self.finished, button("Learn", actions["learn"], icon="learn"), margins=(12, 12, 12, 12)),
                spacing=0,
            )
        )
        self.objects.picked.connect(self._pick)
        self.networks.refresh()
        self.networks.download_ended.connect(outliner.forget)
        self.outline.toggled.connect(outliner.set_following)
        self.propose.toggled.connect(proposer.set_enabled)
        proposer.status_changed.connect(self._show_proposer)
        marks.changed.connect(self._show_marks)

    def refresh(self) -> None:
        self.classes.refresh()
        entry = self._session.entry
        finished = bool(entry and entry.finished)
        self.finished.setChecked(finished)
        self.finished.setText(" Finished" if finished else " Mark Finished")
        self._no_objects.setText(
            "Nothing, so it serves as background."
            if finished
            else "Drag a box around an object, or press Q and click it."
        )

    def _show_marks(self) -> None:
        marks = self._marks
        self.objects.show_lines([self._line(mark) for mark in marks.all])
        self.objects.highlight(index for index, mark in enumerate(marks.all) if marks.is_selected(mark))
        self._no_objects.setVisible(not marks.all)
        self._verdicts.setVisible(bool(marks.proposals))

    def _show_proposer(self) -> None:
        self.proposer_status.setText(self._proposer.status)

    def _line(self, mark: Mark) -> ListLine:
        shape = mark.annotation
        detail = standing_of(mark) or f"{shape.box.width:.0f} × {shape.box.height:.0f}"
        if mark.proposed:
            detail = f"proposed, {shape.score or 0:.2f}"
        colour = self._session.class_colour(mark.class_id)
        return ListLine(colour, shape.label, detail, hollow=mark.proposed or bool(standing_of(mark)))

    def _pick(self, index: int) -> None:
        mark, held = self._marks.all[index], QGuiApplication.keyboardModifiers()
        if held & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier):
            self._marks.toggle(mark)
        else:
            self._marks.select([mark])
