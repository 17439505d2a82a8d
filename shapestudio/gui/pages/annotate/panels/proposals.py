"""The bar under the canvas: the threshold, the verdicts on proposals, and the end of the work on an image."""

from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLayout, QSizePolicy

from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.controls.widgets import (
    ElidedLabel,
    Slider,
    bar,
    button,
    check_box,
    column,
    divider,
    label,
    literal_tip,
    row,
    set_quietly,
    tool,
    with_role,
)
from shapestudio.gui.pages.annotate.panels.panel import Panel
from shapestudio.gui.pages.annotate.proposals.band import Band
from shapestudio.gui.pages.annotate.proposals.finisher import Finisher
from shapestudio.gui.pages.annotate.proposals.proposer import Proposer
from shapestudio.gui.pages.annotate.proposals.question import Question
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.workflows.in_project.lessons import USUAL_THRESHOLD

_STEP = 5
"""Hundredths of the score, for the keys."""
_SLIDER_WIDTH, _BUTTON_MARGINS = 116, 52
"""Pixels. The slider has one for each hundredth, and the button keeps its width whatever it counts."""


class ProposalPanel(Panel):
    finisher: Finisher
    question: Question

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        session, commands, marks = self.session, self.commands, self.marks
        self._bench, self._is_active = bench, False
        self.proposer = Proposer(bench, self)
        self.propose = check_box("Propose", checked=self.proposer.enabled)
        self.propose.setToolTip("Learn from your boxes in the background, and propose more of every class")
        self.status = ElidedLabel("muted", Qt.TextElideMode.ElideRight)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.threshold = Slider(0, 100, round(100 * USUAL_THRESHOLD))
        self.threshold.setFixedWidth(_SLIDER_WIDTH)
        self.threshold.setToolTip("The threshold: proposals that score less are hidden  (comma, full stop)")
        self._value = label()
        self.automatic = check_box("Auto", checked=bool(session.preferences.value("automatic threshold", True, bool)))
        self.automatic.setToolTip("Start each image at the threshold that would have suited the last finished ones")
        self.finish = button("Finish", commands["accept_and_finish"], "primary", "check")
        self.finish.setMinimumWidth(self.fontMetrics().horizontalAdvance("Accept 000 and Finish") + _BUTTON_MARGINS)
        parts = row(self.propose, self.status, self.threshold, self._value, self.automatic, spacing=8)
        parts.setStretch(1, 1)
        verdicts = (tool(commands[name]) for name in ("accept", "reject", "next_class", "finished"))
        strip = bar(parts, divider(), *verdicts, row(self.finish, margins=(4, 0, 0, 0)))
        rule = with_role(QFrame(), "rule")
        rule.setFixedHeight(1)
        self.setLayout(column(rule, strip, spacing=0))
        self.propose.toggled.connect(self.proposer.set_enabled)
        self.automatic.toggled.connect(lambda on: session.preferences.setValue("automatic threshold", on))
        self.threshold.valueChanged.connect(self._move_threshold)
        self.proposer.changed.connect(self._show_status)
        bench.outliner.following_changed.connect(self.proposer.reconsider)
        marks.shows_proposal = lambda mark: (mark.annotation.score or 0) >= session.catalogue.threshold
        marks.changed.connect(self._show_marks)
        marks.pointed_changed.connect(self._offer_verdicts)
        session.opened.connect(self._start_image)
        session.image_changed.connect(self._start_image)
        commands["accept_and_finish"].setAutoRepeat(False)
        commands.bind(
            accept=lambda: marks.accept(marks.in_question, select=marks.in_question != [marks.pointed]),
            reject=lambda: marks.delete(marks.in_question),
            next_class=self._propose_next_class,
            accept_all=lambda: marks.accept(marks.proposals),
            accept_and_finish=lambda: self.finisher.finish(),
            more_proposals=lambda: self.threshold.setValue(self.threshold.value() - _STEP),
            fewer_proposals=lambda: self.threshold.setValue(self.threshold.value() + _STEP),
            finished=self._toggle_finished,
        )

    def attach(self, panel: CanvasPanel) -> None:
        """It lies under the canvas, where it is in view however long the inspector is."""
        canvas = panel.canvas
        cast(QLayout, panel.layout()).addWidget(self)
        canvas.installEventFilter(self.proposer.courtesy)
        self.finisher = Finisher(self._bench, canvas, self.proposer)
        self.question = Question(self.session, self.marks, canvas, self.proposer.courtesy)
        canvas.add_layer(self.question)
        canvas.add_layer(Band(self.session, self.marks))

    def refresh(self) -> None:
        entry = self.session.entry
        self.commands["finished"].setChecked(bool(entry and entry.finished))
        self.commands.allow(finished=entry, accept_and_finish=entry)

    def set_active(self, active: bool) -> None:
        self._is_active = active
        self.proposer.set_active(active)

    def hints(self) -> list[str]:
        marks = self.marks
        if not marks.in_question:
            return []
        if len(marks.in_question) > 1:
            return [f"Enter accepts the {len(marks.in_question):,} selected proposals", "X rejects them"]
        rival = self.session.classes.get(self.session.project.proposals.runner_up(marks.in_question[0]) or 0)
        other = [f"C makes it “{rival.name}”"] if rival else []
        return ["Space accepts all and goes on", "X rejects the one pointed at", *other, "Ctrl+Shift+drag rejects many"]

    def _show_status(self) -> None:
        weak = f" {len(self.marks.weak):,} below the threshold." if self.marks.weak else ""
        self.status.setText(status := self.proposer.status + weak)
        self.status.setToolTip(literal_tip(status))

    def _show_marks(self) -> None:
        marks, entry = self.marks, self.session.entry
        shown = len(marks.proposals)
        verb = "Next Unfinished" if entry and entry.finished else f"Accept {shown:,} and Finish" if shown else "Finish"
        self.finish.setText(f" {verb}")
        self._offer_verdicts()

    def _offer_verdicts(self) -> None:
        marks = self.marks
        self.commands.allow(
            **dict.fromkeys(("accept", "reject", "next_class"), marks.in_question), accept_all=marks.proposals
        )

    def _propose_next_class(self) -> None:
        proposals = self.session.project.proposals
        if wrong := [mark for mark in self.marks.in_question if proposals.runner_up(mark)]:
            self.session.edit(lambda project: project.proposals.reject_class(wrong))
        else:
            self.session.remarked.emit("No other class was found there. Select it and name its class with Ctrl+E")

    def _start_image(self) -> None:
        best = self.proposer.relearner.threshold or USUAL_THRESHOLD
        if self.automatic.isChecked():
            set_quietly(self.threshold, round(100 * best))
        self._move_threshold()

    def _move_threshold(self) -> None:
        session, threshold = self.session, self.threshold.value() / 100
        self._value.setText(f"{threshold:.2f}")
        if session.is_open and threshold != session.catalogue.threshold:
            session.catalogue.threshold = threshold
            if self._is_active:
                self.marks.reload()
            session.list_changed.emit()

    def _toggle_finished(self) -> None:
        if entry := self.session.entry:
            self.session.edit(lambda project: project.set_finished([entry.id], not entry.finished))
        self.refresh()
