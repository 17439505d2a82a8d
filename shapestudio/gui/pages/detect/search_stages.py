"""The stages of one search: its score maps, its candidates, their annealing, and the way to their outlines."""

import math

import numpy as np
from PySide6.QtCore import QObject

from shapestudio.detection.maps import ScoreMap
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection, Inspection
from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.controls.widgets import Chooser, Slider, bar, label, row, set_quietly
from shapestudio.gui.pages.detect.own_start import OwnStart
from shapestudio.gui.pages.detect.schedule_form import ScheduleForm
from shapestudio.gui.scenes.card_grid import CardGrid
from shapestudio.gui.scenes.painting import GraphicsLayer
from shapestudio.gui.scenes.player import Player
from shapestudio.gui.state.session import Session
from shapestudio.render.graphics import Raster
from shapestudio.render.searching import (
    MapKey,
    candidate_graphics,
    close_up_cards,
    map_graphics,
    map_key,
    map_range,
    maps_by_size,
    matched_to,
    outlining_cards,
    proposed_on,
)
from shapestudio.workflows.exporting import search_of

_VEIL = np.zeros((1, 1, 3), np.uint8)


class SearchStages(QObject):
    model: ClassModel
    inspection: Inspection
    map: ScoreMap

    def __init__(self, session: Session, canvas: Canvas, form: ScheduleForm) -> None:
        super().__init__(canvas)
        self._session = session
        self._constraint = "soft"
        self._chosen: Detection | None = None
        self._outlined: Detection | None = None
        self._series: list[list[list[ScoreMap]]] = []
        """For each view and stance, the tiles of each size."""
        self.close_up = CardGrid()
        self.player, self.outlining, self.layer = Player(session, "annealing"), CardGrid(), GraphicsLayer()
        canvas.add_layer(self.layer)
        self.own = OwnStart(session, canvas, form)
        self.pose, self.size, self._size_text = Chooser(), Slider(0, 0, 0), label(role="muted")
        self._size_text.setMinimumWidth(64)
        self.map_bar = bar(
            row(self.pose, label("Object size"), self.size, self._size_text, spacing=12, margins=(8, 0, 8, 0))
        )
        self.pose.activated.connect(lambda: self._show_series(self.map.size))
        self.size.valueChanged.connect(self._show_map)

    def take(self, model: ClassModel, inspection: Inspection, constraint: str) -> None:
        self.model, self.inspection, self._constraint = model, inspection, constraint
        self.player.clear()
        self.own.take(model, inspection, constraint)
        self.layer.clip = inspection.searches[0].contours.frame.region

    def clear(self) -> None:
        self.layer.show([])
        self.map_bar.hide()
        self.own.hide_placer()

    def show_maps(self, chosen: Detection | None) -> None:
        """Open at the map on which the chosen candidate was proposed."""
        self._search = search_of(self.inspection, chosen) if chosen else self.inspection.searches[0]
        self._chosen, by_key = chosen, dict[MapKey, list[ScoreMap]]()
        for one in self._search.maps:
            by_key.setdefault(map_key(one.view, one), []).append(one)
        if not by_key:
            return
        keys = sorted(by_key)
        self._series, self._range = [maps_by_size(by_key[key]) for key in keys], map_range(self._search)
        usual = self._search.contours.frame.region.size / 3
        own, size = proposed_on(self.model, self._search, chosen.peak) if chosen else (None, usual)
        self.pose.clear()
        self.pose.addItems([_series_name(key, len(self.model.templates) > 1) for key in keys])
        self.pose.setCurrentIndex(keys.index(own) if own and own in keys else 0)
        self.pose.setVisible(len(keys) > 1)
        self.map_bar.show()
        self._show_series(size)

    def show_candidates(self, candidates: list[Detection], chosen: Detection | None) -> None:
        self.layer.show([Raster(_VEIL, self.layer.clip, 0.6), *candidate_graphics(candidates, chosen)])

    def show_close_up(self, chosen: Detection) -> None:
        self.close_up.show_cards(close_up_cards(chosen, search_of(self.inspection, chosen)))

    def show_annealing(self, chosen: Detection) -> None:
        assert chosen.match is not None
        self.player.show_match(chosen.match, matched_to(chosen, search_of(self.inspection, chosen)), self._constraint)

    def show_outlining(self, detection: Detection) -> None:
        if detection is not self._outlined:
            self._outlined, model, search = detection, self.model, search_of(self.inspection, detection)
            self.outlining.show_cards([])
            self._session.jobs.start(
                "outlining steps", lambda _: outlining_cards(model, detection, search), self.outlining.show_cards
            )

    def show_placer(self) -> None:
        self.layer.show([Raster(_VEIL, self.layer.clip, 0.35)])
        self.own.show_placer()

    def _show_series(self, size: float) -> None:
        maps = self._series[self.pose.currentIndex()]
        nearest = np.argmin([abs(math.log(tiles[0].size / size)) for tiles in maps])
        set_quietly(self.size, int(nearest), maximum=len(maps) - 1)
        self._show_map()

    def _show_map(self) -> None:
        tiles = self._series[self.pose.currentIndex()][self.size.value()]
        self.map = tiles[0]
        self._size_text.setText(f"{self.map.size:.0f} px")
        self.layer.show(map_graphics(self.model, self._search, tiles, self._range, self._chosen))


def _series_name(key: MapKey, several_views: bool) -> str:
    view, mirrored, degrees, stretch = key
    words = [f"view {view + 1}"] * several_views + ["mirrored"] * mirrored + [f"turned {degrees}°"] * bool(degrees)
    return ", ".join(words + [f"stretched {stretch}×"] * (stretch != 1)).capitalize() or "As learned"
