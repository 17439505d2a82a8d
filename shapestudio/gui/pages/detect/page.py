"""The Detect page: wires the search, its stages and the inspector together."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from shapestudio.gui.canvas.drawing import DrawnObject
from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.guide import Guide, turn_to
from shapestudio.gui.controls.rows import ListLine
from shapestudio.gui.controls.widgets import EmptyState, button, column, frame
from shapestudio.gui.menus.exporting import export_file
from shapestudio.gui.pages.detect.detection_layer import DetectionLayer
from shapestudio.gui.pages.detect.inspector import DetectInspector
from shapestudio.gui.pages.detect.searcher import Searcher
from shapestudio.gui.pages.page import Page
from shapestudio.gui.pages.search_options import hidden_score
from shapestudio.gui.state.session import Notice, Session
from shapestudio.io.formats import EXPORT_FORMATS
from shapestudio.progress import Progress
from shapestudio.project import Change
from shapestudio.render.search_texts import STEP_TITLES, explain_search, lacks_shape
from shapestudio.render.words import counted
from shapestudio.settings import DetectSettings
from shapestudio.workflows.in_project.detecting import Detector, above

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.detection.results import Detection, Inspection
    from shapestudio.gui.pages.detect.search_stages import SearchStages

_PLAYING = "Space plays and pauses  ·  Comma and full stop step  ·  The wheel zooms"
_HINTS = {
    "outlines": "A and D change image  ·  H hides the overlays  ·  Double-click a detection to see it anneal",
    "candidates": "Click a candidate to see its score  ·  Double-click it to see it anneal",
    "annealing": _PLAYING,
    "outlining": "The wheel zooms  ·  Choose another detection in the list on the right",
    "start": _PLAYING,
}


class DetectPage(Page):
    panel: CanvasPanel
    inspector: DetectInspector

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self.searcher = Searcher(session, self)
        self.stages: SearchStages | None = None
        self.chosen: Detection | None = None
        self.model: ClassModel | None = None
        self.inspection: Inspection | None = None
        """Of the current class, whose stages are shown."""
        self._tab = "outlines"
        self.layer = DetectionLayer()
        self.panel = CanvasPanel(session, actions)
        self.panel.canvas.add_layer(self.layer, tool=True)
        learn, bring = button("Learn", actions["learn"], "primary", "learn"), button("Import…", actions["import_model"])
        self.empty = EmptyState("detect", learn, bring)
        self.empty.say("No model yet", "Learn this class from its boxes, and its outlines will be found here.")
        self.guide = Guide(STEP_TITLES, actions)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.panel)
        self._stack.addWidget(self.empty)
        self._layout = column(self.guide, self._stack, spacing=0)
        self.view = frame(self._layout)
        self.view.setFocusProxy(self._stack)
        self.inspector = DetectInspector(session, actions)
        self._bind()

    def run(self) -> None:
        if self.searcher.inspected is None and not self.searcher.is_searching:
            self.searcher.aim(self.searcher.detector, self.session.image_id, again=True)

    def refresh(self, change: Change | None = None) -> None:
        if change and not change.touches("images", "classes", "objects", "models"):
            return
        stored = self.inspector.chooser.refresh()
        models = self.inspector.together.refresh() or ((stored,) if stored else ())
        detector = Detector(self.session.project, models, self.inspector.form.settings) if models else None
        self.actions.allow(detect_all=detector, export_detections=detector)
        self.searcher.aim(detector, self.session.image_id)
        self._show()

    def picture(self) -> QWidget:
        return self.panel.canvas if self.panel.isVisible() else self._stack

    def search_with(self, settings: DetectSettings) -> None:
        self._tab = "outlines"
        self.inspector.show_settings(settings)
        self.refresh()

    def show_tab(self, name: str) -> None:
        self._tab = name
        self._show()

    def export(self, to: str) -> None:
        """All images, searched now if they have not been, with what reaches the threshold."""
        detector, found, least = self.searcher.detector, self.searcher.all, self.inspector.threshold.value
        if detector is None:
            return
        if (
            found is None
            or found.keys() != self.session.catalogue.entries.keys() - self.session.catalogue.problems.keys()
        ):
            self.searcher.search_all(lambda: self._export(detector, to, least))
        else:
            self._export(detector, to, least)

    def _export(self, detector: Detector, to: str, least: float) -> None:
        found = self.searcher.all or {}

        def write(target: Path, progress: Progress) -> Notice | None:
            notes = detector.export(found, least, to, target, progress)
            return Notice("warning", "\n".join([f"Exported the detections to {target}.", *notes])) if notes else None

        suffix = EXPORT_FORMATS[to].suffix if to in EXPORT_FORMATS else None
        export_file(self.view, self.session, "detections", suffix, write)

    def _bind(self) -> None:
        menu = QMenu(self.view)
        titles = {name: one.title for name, one in EXPORT_FORMATS.items()} | {"overlays": "Overlay pictures"}
        for name, title in titles.items():
            menu.addAction(f"{title}…", partial(self.export, name))
        self.actions["export_detections"].setMenu(menu)
        self.actions.bind(detect_all=self.searcher.search_all)
        self.guide.chosen.connect(self.show_tab)
        self.searcher.changed.connect(self._show)
        self.layer.clicked.connect(self._pick_at)
        self.layer.opened.connect(lambda: self.show_tab("annealing"))
        self.inspector.threshold.changed.connect(self._show_results)
        self.inspector.together.box.toggled.connect(self._refresh_if_active)
        self.inspector.form.changed.connect(self.refresh)
        self.inspector.results.picked.connect(self._pick_row)

    def _show(self) -> None:
        stages = self.searcher.inspected.stages if self.searcher.inspected else {}
        model, inspection = stages.get(self.session.class_id or 0, (None, None))
        # While the next image is searched, the tabs stay those of the last model.
        self.model = model or self.model
        if inspection is not self.inspection:
            self.inspection, self.chosen = inspection, None
            if model and inspection and self.searcher.detector:
                if inspection.searches:
                    self._made_stages().take(model, inspection, self.searcher.detector.settings.constraint)
                self.chosen = next(iter(inspection.detections or self._candidates()), None)
        offered = explain_search(self.model, self.inspector.form.settings)
        matched = self.chosen and self.chosen.match
        needs = {"close-up": self.chosen, "annealing": matched, "outlining": matched and self._chosen_detection()}
        lacking = {name for name, need in needs.items() if not need}
        ready = offered.keys() - lacking if inspection else {"outlines"}
        # The user's tab is kept while the next image is searched.
        tab = self._tab if self._tab in (ready if inspection else offered) else "outlines"
        self.guide.setVisible(self.searcher.detector is not None)
        self.guide.offer(offered, {*ready, tab})
        self.set_hint(_HINTS.get(tab, _HINTS["outlines"]))
        self.guide.show_tab(tab, offered[tab])
        turn_to(self._stack, self._show_stage(tab) if self.searcher.detector else self.empty)
        shown_alone = self.searcher.found and len(stages) == 1
        unseen = tab == "outlines" and not (shown_alone or self.chosen in self._listed())
        self.inspector.show_score(model, None if tab == "start" or unseen else self.chosen)
        self.inspector.no_shape.setVisible(lacks_shape(model))
        self.inspector.schedule.setVisible(tab == "start" and inspection is not None)
        self._show_results()

    def _show_stage(self, tab: str) -> QWidget:
        stages, canvas = self.stages, self.panel.canvas
        canvas.tool = self.layer
        if stages:
            stages.clear()
        if stages is None or self.inspection is None:
            return self.panel
        if tab == "maps":
            stages.show_maps(self.chosen)
        elif tab == "candidates":
            stages.show_candidates(self._candidates(), self.chosen)
        elif tab == "start":
            stages.own.chosen = self.chosen
            if stages.own.start:
                return stages.own.player
            stages.show_placer()
            canvas.tool = stages.own.placer
        elif tab == "close-up" and self.chosen:
            stages.show_close_up(self.chosen)
            return stages.close_up
        elif tab == "annealing" and self.chosen:
            stages.show_annealing(self.chosen)
            return stages.player
        elif tab == "outlining" and (detection := self._chosen_detection()):
            stages.show_outlining(detection)
            return stages.outlining
        return self.panel

    def _show_results(self) -> None:
        inspector, searcher, least = self.inspector, self.searcher, self.inspector.threshold.value
        colour, found = self.session.class_colour(self.session.class_id), searcher.found or []
        models = searcher.detector.models if searcher.detector else ()
        colours = {one.label: self.session.class_colour(one.class_id) for one in models}
        shown, listed = above(found, least), self._listed()
        row = next((row for row, one in enumerate(listed) if self.chosen and one.peak is self.chosen.peak), -1)
        searched = [model for model, _ in searcher.inspected.stages.values()] if searcher.inspected else []
        # Where the match is the outline, a polygon would hide which lines were matched and which only close gaps.
        as_matched = {one.label for one in searched if one.kind in ("paper", "shape", "sketch")}
        drawn = (replace(one, polygons=()) if one.label in as_matched else one for one in shown)
        objects = [DrawnObject(one, colours[one.label], f"{one.label} {one.score:.2f}", True) for one in drawn]
        if self.guide.current == "outlines":
            self.layer.show(objects, row)
            lines = [ListLine(colours[one.label], one.label, f"{one.score:.2f}") for one in shown]
        else:
            self.layer.show([])
            kept = {
                id(one.peak) for one in (self.inspection.detections if self.inspection else ()) if one.score >= least
            }
            lines = [
                ListLine(
                    colour, _fate(one, id(one.peak) in kept, least), f"{one.score:.2f}", hollow=id(one.peak) not in kept
                )
                for one in listed
            ]
        inspector.results.show_lines(lines)
        inspector.results.highlight([row] if row >= 0 else [])
        if searcher.found is None:
            waiting = "Searching…" if searcher.is_searching else "Not searched yet. Ctrl+R searches."
            inspector.summary.setText(searcher.problem or waiting)
        elif len(shown) < len(found):
            count = f"{counted(len(shown), 'object')}. " if shown else ""
            inspector.summary.setText(count + hidden_score(found[len(shown)]))
        elif shown:
            inspector.summary.setText(f"{counted(len(shown), 'object')}.")
        else:
            inspector.summary.setText("Nothing was found." + (" See Candidates for why." if self.chosen else ""))
        inspector.show_all(searcher.all, colours)

    def _candidates(self) -> list["Detection"]:
        searches = self.inspection.searches if self.inspection else []
        return sorted((one for search in searches for one in search.candidates), key=lambda one: -one.score)

    def _chosen_detection(self) -> "Detection | None":
        """What the chosen candidate became, if it was kept and outlined."""
        detections = self.inspection.detections if self.inspection else []
        return next((one for one in detections if self.chosen and one.peak is self.chosen.peak), None)

    def _listed(self) -> list["Detection"]:
        if not (self.searcher.inspected and self.guide.current == "outlines"):
            return self._candidates()
        found = (one for _, inspection in self.searcher.inspected.stages.values() for one in inspection.detections)
        least = self.inspector.threshold.value
        return sorted((one for one in found if one.score >= least), key=lambda one: -one.score)

    def _pick_row(self, row: int) -> None:
        """A detection of another class makes that class the current one."""
        if row < len(listed := self._listed()):
            self.session.pick_class_named(listed[row].label)
            if self.inspection:
                self.chosen = listed[row]
                self.show_tab(self._tab)

    def _pick_at(self, point: np.ndarray) -> None:
        listed = self._listed()
        under = [row for row, one in enumerate(listed) if one.box.contains(point)]
        if under:
            # A strong candidate is the easier to hit.
            self._pick_row(min(under, key=lambda row: _remoteness(listed[row], point)))

    def _made_stages(self) -> "SearchStages":
        if self.stages is None:
            from shapestudio.gui.pages.detect.search_stages import SearchStages

            stages = self.stages = SearchStages(self.session, self.panel.canvas, self.inspector.schedule)
            for view in (stages.close_up, stages.player, stages.outlining, stages.own.player):
                self._stack.addWidget(view)
            self._layout.addWidget(stages.map_bar)
            self._layout.addWidget(stages.own.bar)
            stages.own.changed.connect(self._show)
        return self.stages


def _fate(candidate: "Detection", kept: bool, least: float) -> str:
    return "Detection" if kept else "Too weak" if candidate.score < least else "Overlaps a better one"


def _remoteness(candidate: "Detection", point: np.ndarray) -> float:
    return float(np.linalg.norm(candidate.box.centre - point)) / candidate.box.size - 0.2 * candidate.score
