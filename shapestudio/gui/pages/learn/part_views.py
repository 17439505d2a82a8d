"""The collection of parts, the shape that is assembled from them, and a window model's tiles."""

import numpy as np

from shapestudio.detection.window.model import WindowModel
from shapestudio.geometry.strokes import distances
from shapestudio.gui.controls.widgets import column, counted
from shapestudio.gui.pages.learn.history import reached
from shapestudio.gui.pages.learn.stage_view import StageView, TrainingBoxes, training_scene
from shapestudio.gui.pages.learn.type_views import model_scene
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.project.classes import CLASS_COLOURS
from shapestudio.render import graphics
from shapestudio.render.graphics import NIGHT, Curves, Graphic, Scene
from shapestudio.render.parts import part_segments

_CONNECTED = 0.25
"""Of the chosen part's strongest connection."""
_TYPES_PER_TILE = 3


class PartsView(StageView):
    def build(self) -> None:
        self.sheet, self.boxes = Sheet(), TrainingBoxes(self)
        self.part = 0
        self.split(self.sheet, self.boxes)
        self.sheet.clicked.connect(self._pick)

    def draw(self) -> None:
        parts = reached(self.record.voting).parts
        self.ends = part_segments(parts)
        drawn = graphics.shaded(self.ends.reshape(-1, 2, 2), parts.confidences.repeat(2) ** 1.5, "text", 1.6, levels=12)
        self.sheet.show_scene(model_scene(self.history.box, drawn))
        self._show_part(0)

    def _pick(self, point: np.ndarray) -> None:
        """Of the parts under the cursor, the more confident ones are the easier to hit."""
        along = np.linspace(self.ends[:, :, 0], self.ends[:, :, 1], 24)
        apart = np.linalg.norm(along - point, axis=-1).min(axis=(0, 2))
        self._show_part(int((apart - 0.01 * reached(self.record.voting).parts.confidences).argmin()))

    def _show_part(self, part: int) -> None:
        self.part, record, assembly = part, self.record, reached(self.record.assembly)
        found, links = assembly.occurrences, assembly.connectedness[part]
        connected = np.flatnonzero(links > _CONNECTED * links.max())
        shades = links[connected].repeat(2) / max(links.max(), 1e-12)
        live = [
            *graphics.shaded(self.ends[connected].reshape(-1, 2, 2), shades, "accent", 2.5),
            Curves(self.ends[part], "panel", 7),
            Curves(self.ends[part], graphics.VERMILION, 4),
        ]
        confidence = reached(record.voting).parts.confidences[part]
        title = f"Part {part + 1} of {len(self.ends)}: confidence {confidence:.2f}, {len(connected)} connected"
        self.sheet.show_live(live, title)
        # The later ones overwrite the earlier, so each box keeps its most confident occurrence.
        own = np.flatnonzero(found.parts == part)
        best = {int(found.training_boxes[one]): one for one in own[np.argsort(found.confidences[own])]}

        def draw(index: int) -> tuple[Scene, str]:
            training = record.training_boxes[index]
            ends = training.contours.segments.ends[found.segments[best[index]]]
            return training_scene(
                training, graphics.haloed(ends, graphics.VERMILION, 3)
            ), f"{found.confidences[best[index]]:.2f}"

        order = sorted(best, key=lambda index: -found.confidences[best[index]])
        self.boxes.show_boxes(f"It occurs in {len(order)} of {counted(len(record.training_boxes), 'box')}", order, draw)


class AssemblyView(StageView):
    def build(self) -> None:
        self.sheet, self.boxes = Sheet(), TrainingBoxes(self)
        self.split(self.sheet, self.boxes)
        self.sheet.clicked.connect(self._pick)
        self.boxes.picked.connect(self._highlight)

    def draw(self) -> None:
        sources, counts = np.unique(reached(self.record.assembly).stroke_boxes, return_counts=True)
        self._sources: list[int] = sources[np.argsort(-counts, kind="stable")].tolist()
        drawn: list[Graphic] = [Curves(self._strokes(one), self._colour(one), 2.5) for one in self._sources]
        frame = Curves(graphics.rectangles([self.history.box]), graphics.WHITE, 1, 0.2)
        title = f"{counted(int(counts.sum()), 'piece')} from {counted(len(sources), 'box')}"
        self.sheet.show_scene(Scene(self.history.box.grown(0.12), [frame, *drawn], NIGHT), title)
        self._show_sources(None)

    def _strokes(self, index: int) -> list[np.ndarray]:
        assembly = reached(self.record.assembly)
        return [assembly.strokes[one] for one in np.flatnonzero(assembly.stroke_boxes == index)]

    def _colour(self, source: int) -> str:
        return CLASS_COLOURS[self._sources.index(source) % len(CLASS_COLOURS)]

    def _show_sources(self, chosen: int | None) -> None:
        training_boxes, box = self.history.training_boxes, self.history.box
        pieces = {one: (self._strokes(one), self._colour(one)) for one in self._sources}

        def draw(index: int) -> tuple[Scene, str]:
            (strokes, colour), own = pieces[index], training_boxes[index].box
            placed = [stroke * (own.width / box.width, own.height / box.height) + own.centre for stroke in strokes]
            return training_scene(training_boxes[index], graphics.haloed(placed, colour, 2.5)), str(len(placed))

        self.boxes.show_boxes("Where the pieces come from", self._sources, draw, chosen)

    def _pick(self, point: np.ndarray) -> None:
        assembly = reached(self.record.assembly)
        nearest = np.argmin([distances(stroke, point[None]).min() for stroke in assembly.strokes])
        self._show_sources(int(assembly.stroke_boxes[nearest]))
        self._highlight(int(assembly.stroke_boxes[nearest]))

    def _highlight(self, index: int) -> None:
        strokes = self._strokes(index)
        self.sheet.show_live(
            [Curves(strokes, graphics.WHITE, 6), Curves(strokes, self._colour(index), 3.5)], self.sheet.title
        )


class TilesView(StageView):
    def build(self) -> None:
        self.sheet = Sheet()
        self.setLayout(column(self.sheet, margins=(12, 12, 12, 12)))

    def draw(self) -> None:
        model = self.history.model or reached(self.history.of_tiles).model
        assert isinstance(model, WindowModel)
        tiling, heaviest = model.tiling, model.strongest(_TYPES_PER_TILE)
        tiles = [tiling.tile(*place) for place in np.ndindex(tiling.rows, tiling.columns)]
        drawn: list[Graphic] = [Curves(graphics.rectangles(tiles), "line")]
        for one in reversed(heaviest):
            share = max(one.weight, 0) / max(heaviest[0].weight, 1e-12)
            drawn.append(Curves(one.segments, "accent_text", 1.2 + 3.5 * share**2, share**1.3))
        title = f"{tiling.columns} × {tiling.rows} tiles, with the {_TYPES_PER_TILE} heaviest types of each"
        self.sheet.show_scene(Scene(tiling.box.grown(0.15), drawn, "panel"), title)
