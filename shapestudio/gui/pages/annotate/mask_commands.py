"""The commands that change the masks of the selection, or of a whole class."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget

from shapestudio.annotations import Annotation
from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.settings_form import SettingsForm
from shapestudio.gui.controls.widgets import Chooser, frame, label, row
from shapestudio.gui.pages.annotate.tools.gestures import REACH
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.gui.state.session import EXCLUSIVE_JOB, Notice
from shapestudio.project import Mark, polygon_edits
from shapestudio.project.reshaping import vertices_of
from shapestudio.render.words import counted
from shapestudio.settings import TidySettings
from shapestudio.workflows.in_project.tidying import tidy_objects

Scope = tuple[list[int], Callable[[Mark], bool]]
"""Images, and which of their objects are meant."""


class MaskCommands:
    def __init__(self, bench: Workbench, canvas: Canvas) -> None:
        self._session, self._actions, self._marks, self._canvas = bench.session, bench.actions, bench.marks, canvas
        self._settings = TidySettings()
        self._marks.changed.connect(self._offer)
        bench.actions.bind(
            merge=self._merge,
            split_pieces=partial(self._apply, polygon_edits.split, "Split", "It is in one piece. S cuts it in two"),
            fill_holes=partial(self._change, polygon_edits.fill_holes, "Fill holes", "There is no hole to fill"),
            keep_largest=partial(self._change, polygon_edits.drop_pieces, "Drop pieces", "There is no other piece"),
            simplify=self._simplify,
            tidy=partial(self.ask_tidy, canvas),
        )

    def at(self, position: QPoint) -> dict[str, Callable[[], object]]:
        """By their text, the commands for the piece or the hole of the selected object at this place on the screen."""
        view, selected = self._canvas.view, self._marks.selected
        point, commands = view.to_image(self._canvas.mapFromGlobal(position.toPointF())), {}
        for shape in [one.annotation for one in selected] if len(selected) == 1 else ():
            if hole := polygon_edits.hole_at(shape, point):
                commands["Fill This Hole"] = partial(polygon_edits.add_area, area=hole), "Fill hole"
            if piece := polygon_edits.piece_at(shape, point, REACH / view.scale):
                commands["Delete This Piece"] = partial(polygon_edits.remove_area, area=piece), "Delete piece"
        return {text: partial(self._change, *command) for text, command in commands.items()}

    def ask_tidy(self, parent: QWidget) -> None:
        scopes, chooser, form = self._scopes(), Chooser(), SettingsForm(self._settings)
        chooser.addItems(list(scopes))
        form.setMinimumWidth(420)
        if dialogs.ask_form(parent, "Tidy Outlines", "Tidy", frame(row(label("Apply to"), chooser, spacing=10)), form):
            self._settings = form.settings
            work = partial(tidy_objects, self._session.project, *scopes[chooser.currentText()], self._settings)
            self._session.jobs.start(EXCLUSIVE_JOB, work, self._report, title="Tidying")

    def _scopes(self) -> dict[str, Scope]:
        session, here = self._session, [self._marks.image_id or 0]
        selected, class_id = {mark.id for mark in self._marks.selected_objects}, session.class_id
        boxed = [image_id for image_id in session.catalogue.entries if session.catalogue.tally(image_id).boxes]
        several: dict[str, Scope] = {f"The {len(selected):,} selected objects": (here, lambda one: one.id in selected)}
        return (several if len(selected) > 1 else {}) | {
            f"The class “{session.label}” in all images": (boxed, lambda one: one.class_id == class_id),
            f"The class “{session.label}” in this image": (here, lambda one: one.class_id == class_id),
            "All classes in all images": (boxed, lambda one: True),
            "All classes in this image": (here, lambda one: True),
        }

    def _report(self, counts: tuple[int, int]) -> None:
        changed, protected = counts
        text = f"Tidied {counted(changed, 'object')}. Ctrl+Z takes it back." if changed else "No outline had to change."
        spared = f" {counted(protected, 'hidden or locked object')} stayed untouched." if protected else ""
        self._session.notified.emit(Notice("info", text + spared))

    def _offer(self) -> None:
        selected = self._marks.selected
        has_mask = any(mark.annotation.polygons for mark in selected)
        masks = dict.fromkeys(("split_pieces", "fill_holes", "keep_largest", "simplify"), has_mask)
        self._actions.allow(merge=len(selected) > 1, tidy=self._session.classes, **masks)

    def _merge(self) -> None:
        marks = self._marks.selected
        shapes = [mark.annotation for mark in marks]
        main = polygon_edits.largest(shapes)
        merged = polygon_edits.by_hand(shapes[main], polygon_edits.merge(shapes))
        self._marks.replace(marks, [[merged] if index == main else [] for index in range(len(marks))], "Merge")
        if len({shape.label for shape in shapes}) > 1:
            self._session.remarked.emit(f"The merged object has the class of the largest, “{merged.label}”")

    def _simplify(self) -> None:
        def count() -> int:
            return int(np.sum([len(vertices_of(mark.annotation)) for mark in self._marks.selected]))

        before = count()
        self._change(polygon_edits.simplify_further, "Simplify", "With fewer vertices it would lose its shape")
        if (after := count()) != before:
            self._session.remarked.emit(f"{after:,} vertices are left of {before:,}. Simplify again for fewer")

    def _change(self, change: Callable[[Annotation], Annotation], title: str, otherwise: str = "") -> None:
        self._apply(lambda shape: [change(shape)], title, otherwise)

    def _apply(self, successors_of: Callable[[Annotation], list[Annotation]], title: str, otherwise: str) -> None:
        marks = self._marks.selected
        shapes = [mark.annotation for mark in marks]
        successors = [[polygon_edits.by_hand(shape, new) for new in successors_of(shape)] for shape in shapes]
        if successors == [[shape] for shape in shapes]:
            self._session.remarked.emit(otherwise)
        else:
            self._marks.replace(marks, successors, title)
