"""The Sketch page: wires the pad, the search that follows it, and the inspector to the commands."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QSplitter

from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import bar, column, divider, frame, icon_button, row, tool
from shapestudio.gui.menus.exporting import export_file
from shapestudio.gui.pages.page import Page
from shapestudio.gui.pages.sketch.inspector import SketchInspector
from shapestudio.gui.pages.sketch.live_search import LiveSearch
from shapestudio.gui.pages.sketch.pad import TOOLS, Pad
from shapestudio.gui.pages.sketch.preview import Preview
from shapestudio.gui.pages.sketch.results import Results
from shapestudio.gui.pages.sketch.sketch_list import SketchList
from shapestudio.gui.pages.sketch.strokes import Strokes, on_sheet, smoothed
from shapestudio.gui.state.session import Session
from shapestudio.io.drawings import DRAWING_SUFFIXES
from shapestudio.io.images import IMAGE_SUFFIXES
from shapestudio.project import Change, StoredModel
from shapestudio.project.reshaping import adopted
from shapestudio.workflows.in_project import sketching

_SMOOTHING_ALL = 4
_HINTS = {
    "pen": "Drag to draw  ·  End where you began to close the line  ·  T traces over the image  ·  Ctrl+Z undoes",
    "points": "Click each corner  ·  The first one closes the line  ·  Enter ends it  ·  Backspace takes a point back",
    "eraser": "Drag over what should go  ·  Zoom in with the wheel for a finer eraser",
}


class SketchPage(Page):
    panel: CanvasPanel
    inspector: SketchInspector

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self.sketches, self.search = SketchList(session, self), LiveSearch(session, self)
        self.pad, self.preview, self.results = Pad(self.sketches), Preview(), Results()
        self._traced: int | None = None
        self.panel = CanvasPanel(session, actions)
        self.panel.canvas.add_layer(self.results, tool=True)
        self.inspector = SketchInspector(session, actions, self.sketches)
        tools = bar(
            *(tool(actions[name]) for name in TOOLS),
            divider(),
            tool(actions["smooth_sketch"]),
            tool(actions["tracing"], "Trace"),
            None,
            icon_button("fit", "Show the whole sheet", self.pad.canvas.fit, ""),
        )
        desk = column(tools, self.pad.canvas, row(self.preview, margins=(20, 0, 20, 20)), spacing=0)
        desk.setStretch(1, 1)
        self.view = splitter = QSplitter(Qt.Orientation.Horizontal, handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(frame(desk, "backdrop"))
        splitter.addWidget(self.panel)
        splitter.setSizes([3800, 4500])
        splitter.setFocusProxy(self.pad.canvas)
        self._connect()

    def run(self) -> None:
        folder = self.session.project.path.parent
        if path := dialogs.ask_file(self.view, "Open Drawing", folder, "Drawings", DRAWING_SUFFIXES):
            self._load(path)

    def take_drop(self, paths: Sequence[Path]) -> bool:
        """One picture is a drawing, unless the project is still waiting for its first photograph."""
        suffixes = set(DRAWING_SUFFIXES).difference(() if self.session.catalogue.entries else IMAGE_SUFFIXES)
        taken = len(paths) == 1 and paths[0].suffix.lower() in suffixes and not paths[0].is_dir()
        if taken:
            self._load(paths[0])
        return taken

    def set_active(self, active: bool) -> None:
        if not active:
            self.pad.finish()
            self.search.rest()
        super().set_active(active)

    def refresh(self, change: Change | None = None) -> None:
        self.sketches.reload(follow=bool(change and change.touches("sketches")))

    def _connect(self) -> None:
        actions, sketches, inspector = self.actions, self.sketches, self.inspector
        group = QActionGroup(self)
        for name in TOOLS:
            group.addAction(actions[name])
        actions[self.pad.tool].setChecked(True)
        actions.bind(
            **{name: partial(self._choose_tool, name) for name in TOOLS},
            tracing=self._toggle_tracing,
            smooth_sketch=partial(
                sketches.redraw, lambda old: [smoothed(one, _SMOOTHING_ALL) for one in old], "Smooth sketch"
            ),
            clear_sketch=partial(sketches.redraw, lambda old: (), "Clear sketch"),
            new_sketch=self._add,
            rename_sketch=self._rename,
            delete_sketch=self._delete,
            export_sketch=self._export,
            accept_found=self._accept,
            keep_sketch=self._keep,
        )
        sketches.changed.connect(self._follow)
        inspector.pose.changed.connect(self._follow)
        inspector.smoothing.changed.connect(self._set_smoothing)
        inspector.detections.picked.connect(self.results.pick)
        for signal in (self.search.changed, inspector.threshold.changed, self.results.picked):
            signal.connect(self._show_results)
        self.session.saving_changed.connect(self._refresh_if_active)
        self.session.photos.changed.connect(self._offer_tracing)
        self.session.opened.connect(self._stop_tracing)
        self._set_smoothing()
        self._choose_tool(self.pad.tool)

    def _follow(self) -> None:
        if self.active:
            strokes, current = self.sketches.strokes, self.sketches.current
            self.pad.colour = self.session.class_colour(self.session.class_id)
            self.inspector.show_sketches()
            self.actions.allow(
                **dict.fromkeys(("smooth_sketch", "clear_sketch", "export_sketch", "part_from_sketch"), strokes),
                **dict.fromkeys(("rename_sketch", "delete_sketch"), current),
            )
            self._offer_tracing()
            self.search.follow(strokes, self.session.label, self.inspector.pose.settings())

    def _show_results(self) -> None:
        session, search, least = self.session, self.search, self.inspector.threshold.value
        objects = [
            mark.annotation
            for mark in session.project.objects(session.image_id or 0)
            if mark.class_id == session.class_id
        ]
        self.preview.show_model(search.understood, search.objection)
        self.results.show([one for one in search.found or () if (one.score or 0) >= least], objects, self.pad.colour)
        self.inspector.show_results(self.results, search, self.pad.colour)
        self.actions.allow(accept_found=self.results.chosen, keep_sketch=search.understood and self.sketches.current)

    def _choose_tool(self, name: str) -> None:
        self.pad.choose(name)
        self.pad.canvas.setFocus()
        self.set_hint(_HINTS[name])

    def _set_smoothing(self) -> None:
        self.pad.smoothing = self.inspector.smoothing.slider.value()

    def _offer_tracing(self) -> None:
        photo = self.session.photos.current
        if (
            photo
            and self._traced == self.session.image_id
            and not (self.pad.underlay and self.pad.underlay.is_complete)
        ):
            self.pad.trace_over(photo)
        self.actions.allow(tracing=self.pad.underlay or photo)

    def _toggle_tracing(self) -> None:
        """The photograph stays under the pad while the user tries the sketch on others."""
        if self.actions["tracing"].isChecked():
            self._traced = self.session.image_id
            self.session.photos.sharpen()
            self._offer_tracing()
        else:
            self._stop_tracing()

    def _stop_tracing(self) -> None:
        self._traced = None
        self.actions["tracing"].setChecked(False)
        self.pad.trace_over(None)
        self._offer_tracing()

    def _load(self, path: Path) -> None:
        def add(strokes: Strokes) -> None:
            self._add(path.stem, on_sheet(strokes))

        self.session.jobs.start("drawing", partial(sketching.load_drawing, path), add, title=f"Reading {path.name}")

    def _add(self, name: str = "", strokes: Strokes = ()) -> None:
        names = [one.name for one in self.session.classes.values()]
        usual = self.session.label if names or not name else name
        if label := dialogs.ask_name(
            self.view, "New Sketch", "Choose the class it shows, or type a new name", usual, names
        ):
            self.sketches.add(label, name, strokes)
            self.pad.canvas.fit()

    def _rename(self) -> None:
        sketch = self.sketches.current
        if sketch and (name := dialogs.ask_name(self.view, "Rename Sketch", "The sketch's name", sketch.name)):
            self.session.edit(lambda project: project.sketches.rename(sketch.id, name))

    def _delete(self) -> None:
        if sketch := self.sketches.current:
            self.session.edit(lambda project: project.sketches.delete(sketch.id))

    def _export(self) -> None:
        sketch = self.sketches.current
        name = re.sub(r"[^\w -]", "_", sketch.name) if sketch else ""
        export_file(
            self.view, self.session, "sketch", ".svg", partial(sketching.export_svg, self.sketches.strokes), name=name
        )

    def _accept(self) -> None:
        session, chosen = self.session, self.results.chosen
        if chosen and (image_id := session.image_id):
            session.edit(lambda project: project.add_objects(image_id, [adopted(chosen)], "Accept"))
            session.remarked.emit("It is now a box. With a few of them, Learn makes a model of your own objects")

    def _keep(self) -> None:
        def show(stored: StoredModel) -> None:
            self.session.pick_model(stored.id)
            self.actions["together"].setChecked(False)
            self.search_wanted.emit(replace(self.inspector.pose.settings(), min_score=self.inspector.threshold.value))

        if sketch := self.sketches.current:
            store = partial(
                sketching.keep, self.session.project, self.sketches.strokes, self.session.label, sketch.name
            )
            self.session.jobs.start("keep sketch", store, show, title="Making the model")
