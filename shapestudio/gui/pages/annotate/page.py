"""The Annotate page: wires its marks, tools, overlays and inspector to the commands."""

import math
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.contours import KINDS, ContourLayer
from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import divider, tool
from shapestudio.gui.pages.annotate.inspector import AnnotateInspector
from shapestudio.gui.pages.annotate.live_outliner import LiveOutliner
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.gui.pages.annotate.mask_commands import MaskCommands
from shapestudio.gui.pages.annotate.object_layer import ObjectLayer
from shapestudio.gui.pages.annotate.outliner import Outliner, lacks_outline
from shapestudio.gui.pages.annotate.panels.classes import DIGITS
from shapestudio.gui.pages.annotate.tools.box import BoxTool
from shapestudio.gui.pages.annotate.tools.brush import BrushTool
from shapestudio.gui.pages.annotate.tools.clicks import ClickTool
from shapestudio.gui.pages.annotate.tools.knife import KnifeTool
from shapestudio.gui.pages.annotate.tools.polygon import PolygonTool
from shapestudio.gui.pages.annotate.tools.select import SelectTool
from shapestudio.gui.pages.annotate.tools.tool import Tool
from shapestudio.gui.pages.annotate.tools.toolbox import Toolbox
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.gui.pages.page import Page
from shapestudio.gui.state.session import Session
from shapestudio.project import Change, Mark, Project
from shapestudio.project.reshaping import outline
from shapestudio.render.words import counted
from shapestudio.workflows.in_project.images import OpenImage

_IN_BAR = ("merge", "keep_largest", "fill_holes", "simplify", "tidy")
_IN_MENU = (
    ["accept", "reject", "next_class"],
    ["relabel", "leave_out", "lock", "hide_selected"],
    ["outline", "remove_outline", "merge", "split_pieces", "keep_largest", "fill_holes", "simplify"],
    ["copy", "paste", "duplicate", "delete"],
)
_SURROUNDINGS = 0.4
"""Of the selection's longer side: how much is shown on each side of it when zooming in."""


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
        self.view = self.panel = CanvasPanel(session, actions, *(tool(actions[name]) for name in _IN_BAR), divider())
        self.panel.canvas.add_layer(self.contours)
        self.panel.canvas.add_layer(bench.objects)
        self.inspector = AnnotateInspector(bench)
        clicks = ClickTool(bench)
        groups: list[list[Tool]] = [
            [SelectTool(bench)],
            [BoxTool(bench), PolygonTool(bench)],
            [clicks],
            [BrushTool(bench), KnifeTool(bench)],
            [self.inspector.landmarks.tool],
        ]
        self.tools = Toolbox(bench, self.panel, groups)
        self.proposer = self.inspector.proposals.proposer
        self.inspector.proposals.attach(self.panel)
        self.inspector.landmarks.attach(self.panel.canvas)
        self.masks = MaskCommands(bench, self.panel.canvas)
        self.menu = QMenu(self.panel)
        self.panel.canvas.menu_requested.connect(self._show_menu)
        self.inspector.objects.pointed_out.connect(self._reveal_selection)
        self.inspector.attributes.left.connect(self.panel.setFocus)
        self.tools.changed.connect(self._show_hint)
        clicks.clicked.connect(self.proposer.courtesy.hold)
        marks.pointed_changed.connect(self._show_hint)
        marks.changed.connect(self._offer_commands)
        session.pictures_changed.connect(self._forget_contours)
        session.outlines_wanted.connect(self._outline)
        session.mark_wanted.connect(self._select_object)
        actions.bind(
            zoom_to_selection=self._zoom_to_selection,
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
        self._steps = [
            QShortcut(
                QKeySequence(key),
                self.panel.canvas,
                partial(self._select_next, step),
                context=Qt.ShortcutContext.WidgetShortcut,
            )
            for key, step in (("Tab", 1), ("Shift+Tab", -1))
        ]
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
        for shortcut in self._steps:
            shortcut.setEnabled(bool(marks.all))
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
            mend = "B paints, Q corrects by clicks" if outlined else "O finds the outline"
            return ["Drag or use the arrows to move", mend, "Ctrl+E changes the class"]
        return ["Drag to draw a box", "Q outlines by a click", "Space finishes it and goes on", "F1 lists all keys"]

    def _select_object(self, object_id: int) -> None:
        self.marks.select([mark for mark in self.marks.all if mark.id == object_id and not mark.proposed])
        if not self.marks.selected and any(mark.id == object_id and not mark.proposed for mark in self.marks.listed):
            self.session.remarked.emit("That object is hidden or locked")

    def _select_next(self, step: int) -> None:
        marks = self.marks
        place = marks.all.index(marks.selected[0]) + step if marks.selected else min(step, 0)
        marks.select([marks.all[place % len(marks.all)]])
        self._reveal_selection()

    def _selection_box(self) -> Box | None:
        return Box.around([mark.annotation.box for mark in self.marks.selected]) if self.marks.selected else None

    def _reveal_selection(self) -> None:
        if box := self._selection_box():
            self.panel.canvas.bring_into_view(box)

    def _zoom_to_selection(self) -> None:
        canvas, before = self.panel.canvas, self.panel.canvas.view
        if box := self._selection_box():
            canvas.show_region(box.grown(_SURROUNDINGS * max(box.width, box.height)))
        if math.isclose(canvas.view.scale, before.scale):
            canvas.fit()

    def _show_menu(self, position: QPoint) -> None:
        """Only what can be done, and first what concerns the very place."""
        self.menu.clear()
        for text, act in self.masks.at(position).items():
            self.menu.addAction(text, act)
        self.actions.fill(
            self.menu, *([name for name in group if self.actions[name].isEnabled()] for group in _IN_MENU)
        )
        self.menu.popup(position)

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
        """The user's own outlines are replaced only if nothing else was asked for, and the user confirms it."""
        marks = [mark for mark in marks if not mark.is_protected(self.session.classes)]
        automatic = [mark for mark in marks if not mark.annotation.has_drawn_outline]
        own = counted(len(marks) - len(automatic), "outline")
        question = f"This replaces {own} that you drew, corrected or imported."
        if automatic:
            self._outliner.request(automatic)
            if len(automatic) < len(marks):
                self.session.remarked.emit(f"Kept {own} that you drew, corrected or imported")
        elif marks and dialogs.confirm(self.view, "Find Outline", question, "Replace"):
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
