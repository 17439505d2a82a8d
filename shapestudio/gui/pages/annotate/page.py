"""The Annotate page: wires its marks, editor, overlays and inspector to the commands."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu

from shapestudio.gui.canvas.contours import KINDS, ContourLayer
from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import divider, tool
from shapestudio.gui.pages.annotate.classes import DIGITS
from shapestudio.gui.pages.annotate.editor import Editor
from shapestudio.gui.pages.annotate.inspector import AnnotateInspector
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.gui.pages.annotate.outliner import Outliner
from shapestudio.gui.pages.annotate.proposer import Proposer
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
        self.proposer = Proposer(session, self)
        self._outliner = Outliner(session, self)
        self.editor = Editor(session, marks)
        self.contours = ContourLayer()
        self._analysed: tuple[Project, int | None] | None = None
        overlays = (tool(actions[kind]) for kind in KINDS)
        tools = tool(actions["box"], "Box"), tool(actions["outline"], "Outline")
        self.view = self.panel = CanvasPanel(session, actions, *tools, divider(), *overlays)
        self.panel.canvas.add_layer(self.contours)
        self.panel.canvas.add_layer(self.editor, tool=True)
        self.inspector = AnnotateInspector(session, actions, marks, self.proposer)
        menu = actions.fill(
            QMenu(self.panel),
            ["accept", "reject"],
            ["relabel", "outline", "remove_outline", "leave_out"],
            ["copy", "paste", "duplicate", "delete"],
        )
        self.panel.canvas.menu_requested.connect(menu.popup)
        self.editor.armed_changed.connect(self._on_armed)
        marks.changed.connect(self._offer_commands)
        session.mark_wanted.connect(self._select_object)
        actions.bind(
            box=self._toggle_box,
            cancel=self.editor.cancel,
            copy=marks.copy,
            paste=marks.paste,
            duplicate=marks.duplicate,
            delete=lambda: marks.delete(marks.selected),
            select_all=lambda: marks.select(marks.all),
            relabel=self._ask_label,
            outline=lambda: self._outliner.request(self._to_outline()),
            outline_all=self._outliner.request_all,
            remove_outline=marks.remove_outlines,
            leave_out=lambda: marks.leave_out(actions["leave_out"].isChecked()),
            accept=lambda: marks.accept(marks.in_question),
            reject=lambda: marks.delete(marks.in_question),
            accept_all=lambda: marks.accept(marks.proposals),
            finished=self._toggle_finished,
            **dict.fromkeys(KINDS, self._show_contours),
        )
        for digit in DIGITS:
            QShortcut(QKeySequence(str(digit)), self.panel, partial(self.inspector.classes.pick, digit - 1))
            QShortcut(QKeySequence(f"Ctrl+{digit}"), self.panel, partial(self._relabel_as, digit - 1))

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self.proposer.set_active(active)

    def refresh(self, change: Change | None = None) -> None:
        entry = self.session.entry
        self.actions["finished"].setChecked(bool(entry and entry.finished))
        self.actions.allow(finished=entry, box=entry)
        if change is None or not change.images or self.marks.image_id in change.images or change.touches("classes"):
            self.marks.reload()
        self.inspector.refresh()
        self._show_contours()

    def _offer_commands(self) -> None:
        marks, selected = self.marks, self.marks.selected
        self.actions["leave_out"].setChecked(any(mark.left_out for mark in selected))
        self.actions.allow(
            **dict.fromkeys(("duplicate", "delete", "relabel"), selected),
            **dict.fromkeys(("accept", "reject", "accept_all"), marks.proposals),
            outline=self._to_outline(),
            remove_outline=any(outline(mark.annotation) for mark in selected),
            leave_out=marks.selected_objects,
        )
        if self.editor.armed:
            self.set_hint("Drag, or click two opposite corners  ·  Esc cancels")
        elif marks.proposals:
            self.set_hint("Enter accepts the proposal  ·  X rejects it  ·  Drag it to correct it")
        elif selected:
            self.set_hint("Drag or use the arrows to move  ·  O finds the outline  ·  Ctrl+E changes the class")
        else:
            self.set_hint(
                "Drag to draw a box  ·  F marks the image finished  ·  A and D change image  ·  F1 lists all keys"
            )

    def _select_object(self, object_id: int) -> None:
        self.marks.select([mark for mark in self.marks.all if mark.id == object_id and not mark.proposed])

    def _toggle_box(self) -> None:
        self.actions["hide"].setChecked(False)
        self.editor.arm(not self.editor.armed)

    def _on_armed(self, armed: bool) -> None:
        self.actions["box"].setChecked(armed)
        self._offer_commands()

    def _toggle_finished(self) -> None:
        if entry := self.session.entry:
            self.session.edit(lambda project: project.set_finished([entry.id], not entry.finished))
        self.refresh()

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
        """The selected boxes, or with none those of the image that lack an outline."""
        return self.marks.selected_objects or [
            mark for mark in self.marks.all if not mark.proposed and not outline(mark.annotation)
        ]

    def _show_contours(self) -> None:
        kinds = {kind for kind in KINDS if self.actions[kind].isChecked()}
        project, image_id = wanted = self.session.project, self.session.image_id
        if wanted != self._analysed:
            self._analysed = None
            self.session.jobs.cancel("contours")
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
