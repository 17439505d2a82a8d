"""The stages of one search: its score maps, its candidates, their annealing, and a start of the user's own."""

import math

import numpy as np
from PySide6.QtCore import QObject, Signal

from shapestudio.detection.maps import ScoreMap
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection, Inspection
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement
from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.controls.widgets import Chooser, Slider, bar, check_box, label, row, set_quietly
from shapestudio.gui.pages.detect.placer import Placer
from shapestudio.gui.scenes.painting import GraphicsLayer
from shapestudio.gui.scenes.player import Player
from shapestudio.gui.state.session import Session
from shapestudio.render import graphics
from shapestudio.render.graphics import Curves, Dots, Graphic, Raster
from shapestudio.workflows.exporting import search_of

_MOST_DRAWN = 60
_VEIL = np.zeros((1, 1, 3), np.uint8)


class SearchStages(QObject):
    started = Signal()
    """The user has placed a start, whose annealing is on its way."""

    model: ClassModel
    inspection: Inspection
    map: ScoreMap

    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._session = session
        self._constraint = "soft"
        self._chosen: Detection | None = None
        self._series: list[list[ScoreMap]] = []
        self.player = Player(session, "annealing")
        self.layer, self.placer = GraphicsLayer(), Placer()
        canvas.add_layer(self.layer)
        canvas.add_layer(self.placer)
        self.pose, self.size, self._size_text = Chooser(), Slider(0, 0, 0), label(role="muted")
        self._size_text.setMinimumWidth(64)
        self.map_bar = bar(
            row(self.pose, label("Object size"), self.size, self._size_text, spacing=12, margins=(8, 0, 8, 0))
        )
        self.view, self.mirror, self.angle = Chooser(), check_box("Mirrored"), Slider(-180, 180, 0)
        self._angle_text = label("0°", "muted")
        self._angle_text.setMinimumWidth(40)
        controls = self.view, self.mirror, label("Angle"), self.angle, self._angle_text
        self.start_bar = bar(row(*controls, spacing=12, margins=(8, 0, 8, 0)))
        self.pose.activated.connect(lambda: self._show_series(self.map.size))
        self.size.valueChanged.connect(self._show_map)
        for signal in (self.view.activated, self.mirror.toggled, self.angle.valueChanged):
            signal.connect(self._show_start)
        self.placer.placed.connect(self._anneal_from)

    def take(self, model: ClassModel, inspection: Inspection, constraint: str) -> None:
        self.model, self.inspection, self._constraint = model, inspection, constraint
        self.player.clear()
        self.view.clear()
        self.view.addItems([f"View {view + 1}" for view in range(len(model.templates))])
        self.view.setVisible(len(model.templates) > 1)
        region = inspection.searches[0].contours.frame.region
        self.layer.clip = region
        self.placer.placement = Placement(region.width / 2, region.height / 2, region.size / 3)

    def clear(self) -> None:
        self.layer.show([])
        self.placer.show(None)
        self.map_bar.hide()
        self.start_bar.hide()

    def show_maps(self, chosen: Detection | None) -> None:
        """Open at the map on which the chosen candidate was proposed."""
        self._search = search_of(self.inspection, chosen) if chosen else self.inspection.searches[0]
        self._chosen, by_pose = chosen, dict[tuple, list[ScoreMap]]()
        for one in sorted(self._search.maps, key=lambda one: one.size):
            by_pose.setdefault(_pose(one.view, one), []).append(one)
        if not by_pose:
            return
        self._series, poses = [by_pose[pose] for pose in sorted(by_pose)], sorted(by_pose)
        self._range = (
            float(np.median([np.median(one.values) for one in self._search.maps])),
            max(float(one.values.max()) for one in self._search.maps),
        )
        own = _pose(chosen.peak.view, chosen.peak.placement) if chosen else None
        self.pose.clear()
        self.pose.addItems([_pose_name(pose, len(self.model.templates) > 1) for pose in poses])
        self.pose.setCurrentIndex(poses.index(own) if own in poses else 0)
        self.pose.setVisible(len(poses) > 1)
        self.map_bar.show()
        self._show_series(chosen.peak.placement.size if chosen else self._search.contours.frame.region.size / 3)

    def show_candidates(self, candidates: list[Detection], chosen: Detection | None) -> None:
        drawn: list[Graphic] = [Raster(_VEIL, self.layer.clip, 0.6)]
        for one in reversed(candidates[:_MOST_DRAWN]):
            drawn.append(Curves(_final(one), graphics.SKY, 1 if one.score < 0.5 else 1.6, 0.3 + 0.7 * one.score))
        if chosen:
            if chosen.match:
                start = chosen.match.placement.stretched(chosen.match.shape.points)
                drawn.append(Dots(start, graphics.WHITE, 3))
            drawn += graphics.haloed(_final(chosen), graphics.YELLOW, 2.5)
        self.layer.show(drawn)

    def show_annealing(self, chosen: Detection) -> None:
        assert chosen.match is not None
        self.player.show_match(chosen.match, search_of(self.inspection, chosen).contours, self._constraint)

    def show_placer(self) -> None:
        self.layer.show([Raster(_VEIL, self.layer.clip, 0.35)])
        self.start_bar.show()
        self._show_start()

    def _show_series(self, size: float) -> None:
        maps = self._series[self.pose.currentIndex()]
        nearest = np.argmin([abs(math.log(one.size / size)) for one in maps])
        set_quietly(self.size, int(nearest), maximum=len(maps) - 1)
        self._show_map()

    def _show_map(self) -> None:
        shown = self.map = self._series[self.pose.currentIndex()][self.size.value()]
        peaks = [
            one.peak
            for one in self._search.candidates
            if _pose(one.peak.view, one.peak.placement) == _pose(shown.view, shown)
            and math.isclose(one.peak.placement.size, shown.size, rel_tol=0.01)
        ]
        centres = np.array([(peak.placement.x, peak.placement.y) for peak in peaks]).reshape(-1, 2)
        own = [peak.box for peak in peaks if self._chosen and peak is self._chosen.peak]
        self._size_text.setText(f"{shown.size:.0f} px")
        self.layer.show(
            [
                _heat_map(shown, *self._range),
                Curves(graphics.rectangles([peak.box for peak in peaks]), graphics.WHITE, 1, 0.4),
                *graphics.haloed(graphics.circles(centres, 0.08 * shown.size), graphics.WHITE, 1.5),
                Curves(graphics.rectangles(own), graphics.SKY, 2),
            ]
        )

    def _show_start(self) -> None:
        self._angle_text.setText(f"{self.angle.value()}°")
        shape = self.model.templates[self.view.currentIndex()].shape
        self.placer.show(shape, mirrored=self.mirror.isChecked(), angle=math.radians(self.angle.value()))

    def _anneal_from(self, placement: Placement) -> None:
        template, constraint = self.model.templates[self.view.currentIndex()], self._constraint
        contours, schedule = self.inspection.searches[0].contours, self.model.schedule
        self.player.clear()
        self._session.jobs.start(
            "annealing",
            lambda progress: template.match(contours, placement, constraint=constraint, schedule=schedule),
            lambda match: self.player.show_match(match, contours, constraint),
        )
        self.started.emit()


def _heat_map(shown: ScoreMap, low: float, high: float) -> Raster:
    """One cell wider on each side, since a map's last cell may end short of the image's edge."""
    (left, top, right, bottom), (across, down) = shown.extent, shown.cell
    pixels = graphics.heat(np.pad(shown.values, 1, mode="edge"), low, high, translucent=True)
    return Raster(pixels, Box(left - across, top - down, right + across, bottom + down))


def _final(candidate: Detection) -> list[np.ndarray]:
    """Its matched shape, or without one its box."""
    match = candidate.match
    return match.shape.strokes(match.points) if match else list(graphics.rectangles([candidate.box]))


def _pose(view: int, of: ScoreMap | Placement) -> tuple[int, bool, int, float]:
    return view, bool(of.mirrored), round(math.degrees(of.angle)), round(of.stretch, 2)


def _pose_name(pose: tuple[int, bool, int, float], several_views: bool) -> str:
    view, mirrored, degrees, stretch = pose
    words = [f"view {view + 1}"] * several_views + ["mirrored"] * mirrored + [f"turned {degrees}°"] * bool(degrees)
    return ", ".join(words + [f"stretched {stretch}×"] * (stretch != 1)).capitalize() or "As learned"
