"""The Annotate page: wires its marks, editor, overlays and inspector to the commands."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu

from shapestudio.gui.canvas.contours import KINDS, ContourLayer
from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import counted, divider, tool
from shapestudio.gui.pages.annotate.classes import DIGITS
from shapestudio.gui.pages.annotate.click_tool import ClickTool
from shapestudio.gui.pages.annotate.editor import Editor
from shapestudio.gui.pages.annotate.inspector import AnnotateInspector
from shapestudio.gui.pages.annotate.live_outliner import LiveOutliner
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.gui.pages.annotate.outliner import Outliner, lacks_outline
from shapestudio.gui.pages.annotate.proposer import Proposer
from shapestudio.gui.pages.page import Page
from shapestudio.gui.state.session import Session
from shapestudio.project import Change, Mark, Project
from shapestudio.project.reshaping import outline
from shapestudio.workflows.in_project.images import OpenImage

_TOOLS = {"box": "Box", "click_add": "Click", "click_remove": "", "outline": ""}


class AnnotatePage(Page):
    panel: CanvasPanel
    inspector: AnnotateInspector

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self.marks = marks = Marks(session, self)
        self.proposer = Proposer(session, self)
        self._outliner = Outliner(session, self)
        self.editor = Editor(session, marks)
        self.live_outliner = LiveOutliner(session, marks, self)
        self.click_tool = ClickTool(session, marks, self.editor, self.live_outliner)
        self.contours = ContourLayer()
        self._analysed: tuple[Project, int | None] | None = None
        overlays = (tool(actions[kind]) for kind in KINDS)
        tools = [tool(actions[name], text) for name, text in _TOOLS.items()]
        self.view = self.panel = CanvasPanel(session, actions, *tools, divider(), *overlays)
        self.panel.canvas.add_layer(self.contours)
        self.panel.canvas.add_layer(self.editor, tool=True)
        self.panel.canvas.add_layer(self.click_tool)
        self.inspector = AnnotateInspector(session, actions, marks, self.proposer, self.live_outliner)
        menu = actions.fill(
            QMenu(self.panel),
            ["accept", "reject"],
            ["relabel", "outline", "remove_outline", "leave_out"],
            ["copy", "paste", "duplicate", "delete"],
        )
        self.panel.canvas.menu_requested.connect(menu.popup)
        self.editor.armed_changed.connect(self._on_armed)
        self.click_tool.state_changed.connect(self._show_hint)
        self.click_tool.clicked.connect(self.proposer.hold)
        marks.changed.connect(self._offer_commands)
        session.pictures_changed.connect(self._forget_contours)
        session.mark_wanted.connect(self._select_object)
        actions.bind(
            box=self._toggle_box,
            click_add=partial(self._toggle_clicks, True),
            click_remove=partial(self._toggle_clicks, False),
            cancel=self._cancel,
            copy=marks.copy,
            paste=marks.paste,
            duplicate=marks.duplicate,
            delete=lambda: marks.delete(marks.selected),
            select_all=lambda: marks.select(marks.all),
            relabel=self._ask_label,
            outline=self._outline,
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
        self.actions.allow(finished=entry, box=entry, click_add=entry, click_remove=entry)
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
        self._show_hint()

    def _show_hint(self) -> None:
        marks, clicks = self.marks, self.click_tool
        if self.editor.armed:
            hints = ["Drag, or click two opposite corners", "Esc cancels"]
        elif clicks.adds is not None and clicks.has_object:
            left = "Click adds" if clicks.adds else "Click removes"
            other = "Right-click removes" if clicks.adds else "Q goes back to adding"
            hints = [left, other, "Enter goes on to the next object", "Ctrl+Z takes a click back", "Esc ends"]
        elif clicks.adds is not None:
            first = (
                "Click an object to outline it, or drag a box" if clicks.adds else "Click what an outline should lose"
            )
            hints = [first, *(["Enter accepts the proposal"] if marks.proposals else []), "Esc ends"]
        elif marks.proposals:
            hints = ["Enter accepts the proposal", "X rejects it", "Drag it to correct it"]
        elif selected := marks.selected:
            outlined = all(outline(mark.annotation) for mark in selected)
            mend = "Q corrects the outline by clicks" if outlined else "O finds the outline"
            hints = ["Drag or use the arrows to move", mend, "Ctrl+E changes the class"]
        else:
            hints = ["Drag to draw a box", "Q outlines by a click", "F marks the image finished", "F1 lists all keys"]
        self.set_hint("  ·  ".join(hints))

    def _select_object(self, object_id: int) -> None:
        self.marks.select([mark for mark in self.marks.all if mark.id == object_id and not mark.proposed])

    def _toggle_box(self) -> None:
        self.actions["hide"].setChecked(False)
        self._use_clicks(None)
        self.editor.arm(not self.editor.armed)

    def _toggle_clicks(self, adds: bool) -> None:
        self.actions["hide"].setChecked(False)
        self.editor.arm(False)
        self._use_clicks(None if self.click_tool.adds is adds else adds)

    def _use_clicks(self, adds: bool | None) -> None:
        self.actions["click_add"].setChecked(adds is True)
        self.actions["click_remove"].setChecked(adds is False)
        self.click_tool.use(adds)
        self.panel.canvas.use_tool(self.editor if adds is None else self.click_tool)
        self.panel.setFocus()

    def _cancel(self) -> None:
        """Leaving the click tool keeps the selection, whose vertices can then be dragged."""
        if self.click_tool.adds is None or self.editor.is_dragging:
            self.editor.cancel()
        self._use_clicks(None)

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
        """The selected objects, or with none those of the image that lack an outline."""
        if selected := self.marks.selected_objects:
            return [mark for mark in selected if not mark.annotation.crowd]
        return [mark for mark in self.marks.all if lacks_outline(mark)]

    def _outline(self) -> None:
        marks = self._to_outline()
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
