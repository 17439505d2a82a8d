"""The foot of the inspector: the verdicts on proposals, and the end of the work on an image."""

from shapestudio.gui.controls.widgets import button, check_box, column, frame, label, row, section
from shapestudio.gui.look.icons import set_icon
from shapestudio.gui.pages.annotate.panels.panel import Panel
from shapestudio.gui.pages.annotate.proposer import Proposer
from shapestudio.gui.pages.annotate.workbench import Workbench


class ProposalPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        commands, marks = self.commands, self.marks
        self.proposer = Proposer(self.session, self)
        self.propose = check_box("Propose boxes as I work", checked=self.proposer.enabled)
        self.status = label(role="muted", wrap=True)
        accept = button("Accept", commands["accept"], "primary", "check")
        self._verdicts = frame(row(accept, button("Reject", commands["reject"], icon="close"), margins=(0, 4, 0, 0)))
        self.finished = button("Mark Finished", commands["finished"], icon="finished")
        self.finished.setCheckable(True)
        set_icon(self.finished, "finished")
        ending = row(self.finished, button("Learn", commands["learn"], icon="learn"), margins=(12, 10, 12, 10))
        self.setLayout(column(section("Proposals", self.propose, self.status, self._verdicts), ending, spacing=0))
        self.propose.toggled.connect(self.proposer.set_enabled)
        self.proposer.status_changed.connect(lambda: self.status.setText(self.proposer.status))
        marks.changed.connect(self._show_marks)
        commands.bind(
            accept=lambda: marks.accept(marks.in_question),
            reject=lambda: marks.delete(marks.in_question),
            accept_all=lambda: marks.accept(marks.proposals),
            finished=self._toggle_finished,
        )

    def refresh(self) -> None:
        entry = self.session.entry
        finished = bool(entry and entry.finished)
        self.commands["finished"].setChecked(finished)
        self.commands.allow(finished=entry)
        self.finished.setChecked(finished)
        self.finished.setText(" Finished" if finished else " Mark Finished")

    def set_active(self, active: bool) -> None:
        self.proposer.set_active(active)

    def hints(self) -> list[str]:
        return ["Enter accepts the proposal", "X rejects it", "Drag it to correct it"] if self.marks.proposals else []

    def _show_marks(self) -> None:
        self.commands.allow(**dict.fromkeys(("accept", "reject", "accept_all"), self.marks.proposals))
        self._verdicts.setVisible(bool(self.marks.proposals))

    def _toggle_finished(self) -> None:
        if entry := self.session.entry:
            self.session.edit(lambda project: project.set_finished([entry.id], not entry.finished))
        self.refresh()
