"""The Annotate page: wires its marks, tools, overlays and inspector to the commands."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu

from shapestudio.gui.canvas.contours import KINDS, ContourLayer
from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import counted
from shapestudio.gui.pages.annotate.inspector import AnnotateInspector
from shapestudio.gui.pages.annotate.live_outliner import LiveOutliner
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.gui.pages.annotate.object_layer import ObjectLayer
from shapestudio.gui.pages.annotate.outliner import Outliner, lacks_outline
from shapestudio.gui.pages.annotate.panels.classes import DIGITS
from shapestudio.gui.pages.annotate.tools.box import BoxTool
from shapestudio.gui.pages.annotate.tools.clicks import ClickTool
from shapestudio.gui.pages.annotate.tools.select import SelectTool
from shapestudio.gui.pages.annotate.tools.tool import Tool
from shapestudio.gui.pages.annotate.tools.toolbox import Toolbox
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.gui.pages.page import Page
from shapestudio.gui.state.session import Session
from shapestudio.project import Change, Mark, Project
from shapestudio.project.reshaping import outline
from shapestudio.workflows.in_project.images import OpenImage


class AnnotatePage(Page):
    panel: CanvasPanel
    inspector: AnnotateInspector

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self.marks = marks = Marks(session, self)
        self._outliner = Outliner(session, self)
        self.live_outliner = LiveOutliner(session, marks, self)
        self.bench = bench = Workbench(session, actions, marks, ObjectLayer(session, marks), self.live_outliner)
        self.contours = ContourLayer()
        self._analysed: tuple[Project, int | None] | None = None
        self.view = self.panel = CanvasPanel(session, actions)
        self.panel.canvas.add_layer(self.contours)
        self.panel.canvas.add_layer(bench.objects)
        clicks = ClickTool(bench)
        groups: list[list[Tool]] = [
            [SelectTool(bench)],
            [BoxTool(bench)],
            [clicks],
        ]
        self.tools = Toolbox(bench, self.panel, groups)
        self.inspector = AnnotateInspector(bench)
        self.proposer = self.inspector.proposals.proposer
        self.inspector.proposals.attach(self.panel)
        menu = actions.fill(
            QMenu(self.panel),
            ["accept", "reject", "next_class"],
            ["relabel", "outline", "remove_outline", "leave_out"],
            ["copy", "paste", "duplicate", "delete"],
        )
        self.panel.canvas.menu_requested.connect(menu.popup)
        self.tools.changed.connect(self._show_hint)
        clicks.clicked.connect(self.proposer.courtesy.hold)
        marks.pointed_changed.connect(self._show_hint)
        marks.changed.connect(self._offer_commands)
        session.pictures_changed.connect(self._forget_contours)
        session.outlines_wanted.connect(self._outline)
        session.mark_wanted.connect(self._select_object)
        actions.bind(
            copy=marks.copy,
            paste=marks.paste,
            duplicate=marks.duplicate,
            select_all=lambda: marks.select(marks.all),
            relabel=self._ask_label,
            outline=lambda: self._outline(self._to_outline()),
            outline_all=self._outliner.request_all,
            remove_outline=marks.remove_outlines,
            leave_out=lambda: marks.leave_out(actions["leave_out"].isChecked()),
            **dict.fromkeys(KINDS, self._show_contours),
        )
        for digit in DIGITS:
            QShortcut(QKeySequence(str(digit)), self.panel, partial(self.inspector.classes.pick, digit - 1))
            QShortcut(QKeySequence(f"Ctrl+{digit}"), self.panel, partial(self._relabel_as, digit - 1))

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        for panel in self.inspector.panels:
            panel.set_active(active)

    def refresh(self, change: Change | None = None) -> None:
        if change is None or not change.images or self.marks.image_id in change.images or change.touches("classes"):
            self.marks.reload()
        for panel in self.inspector.panels:
            panel.refresh()
        self._show_contours()

    def _offer_commands(self) -> None:
        marks, selected = self.marks, self.marks.selected
        self.actions["leave_out"].setChecked(any(mark.left_out for mark in selected))
        self.actions.allow(
            **dict.fromkeys(("duplicate", "delete", "relabel"), selected),
            outline=self._to_outline(),
            remove_outline=any(outline(mark.annotation) for mark in selected),
            leave_out=marks.selected_objects,
        )
        self._show_hint()

    def _show_hint(self) -> None:
        offered = [self.tools.in_hand.hints(), *(panel.hints() for panel in self.inspector.panels), self._plain_hints()]
        self.set_hint("  ·  ".join(next(filter(None, offered))))

    def _plain_hints(self) -> list[str]:
        if selected := self.marks.selected:
            outlined = all(outline(mark.annotation) for mark in selected)
            mend = "Q corrects the outline by clicks" if outlined else "O finds the outline"
            return ["Drag or use the arrows to move", mend, "Ctrl+E changes the class"]
        return ["Drag to draw a box", "Q outlines by a click", "Space finishes it and goes on", "F1 lists all keys"]

    def _select_object(self, object_id: int) -> None:
        self.marks.select([mark for mark in self.marks.all if mark.id == object_id and not mark.proposed])

    def _ask_label(self) -> None:
        names = [one.name for one in self.session.classes.values()]
        prompt, now = "Choose a class, or type a new name", self.marks.selected[0].annotation.label
        if label := dialogs.ask_name(self.view, "Change Class", prompt, now, names):
            self.marks.relabel(label)
            if not self.session.box_count:
                # The first box was given its real name, which the next ones should have too.
                self.session.pick_class_named(label)

    def _relabel_as(self, row: int) -> None:
        if chosen := self.inspector.classes.at(row):
            self.marks.relabel(chosen.name)

    def _to_outline(self) -> list[Mark]:
        """The selected objects, or with none those of the image that lack an outline."""
        if selected := self.marks.selected_objects:
            return [mark for mark in selected if not mark.annotation.crowd]
        return [mark for mark in self.marks.all if lacks_outline(mark)]

    def _outline(self, marks: list[Mark]) -> None:
        drawn = sum(mark.annotation.has_drawn_outline for mark in marks)
        question = f"This replaces {counted(drawn, 'outline')} that you drew, corrected or imported."
        if not drawn or dialogs.confirm(self.view, "Find Outline", question, "Replace"):
            self._outliner.request(marks)

    def _forget_contours(self) -> None:
        self._analysed = None
        self.session.jobs.cancel("contours")

    def _show_contours(self) -> None:
        kinds = {kind for kind in KINDS if self.actions[kind].isChecked()}
        project, image_id = wanted = self.session.project, self.session.image_id
        if wanted != self._analysed:
            self._forget_contours()
        known = self.contours.contours if self._analysed else None
        self.contours.show(known, kinds)
        if known or not kinds or image_id is None or "contours" in self.session.jobs.running:
            return

        self._analysed = wanted
        self.session.jobs.start(
            "contours",
            lambda progress: OpenImage(project, image_id).contours(),
            lambda contours: self.contours.show(contours, self.contours.kinds),
            title="Finding boundaries",
            failed=lambda error: self.session.remarked.emit(str(error)),
        )
