"""The collection of parts, the shape that is assembled from them, and a window model's tiles."""

from functools import partial

import numpy as np

from shapestudio.geometry.strokes import distances
from shapestudio.gui.controls.widgets import column
from shapestudio.gui.pages.learn.stage_view import StageView, TrainingBoxes
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.render import graphics, learning
from shapestudio.render.graphics import Curves, Scene
from shapestudio.render.history import reached
from shapestudio.render.learning import training_scene
from shapestudio.render.parts import part_segments
from shapestudio.render.words import counted

_CONNECTED = 0.25
"""Of the chosen part's strongest connection."""


class PartsView(StageView):
    def build(self) -> None:
        self.sheet, self.boxes = Sheet(), TrainingBoxes(self)
        self.part = 0
        self.split(self.sheet, self.boxes)
        self.sheet.clicked.connect(self._pick)

    def draw(self) -> None:
        self.ends = part_segments(reached(self.record.voting).parts)
        self.sheet.show_card(learning.parts_card(self.record))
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
        title = f"Part {part + 1} of {len(self.ends)}: confidence {confidence:.2f}, {len(connected)} connected (blue)"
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
        self._pieces = learning.assembled_pieces(self.record)
        self.sheet.show_card(learning.assembly_card(self.record))
        self._show_sources(None)

    def _show_sources(self, chosen: int | None) -> None:
        draw = partial(learning.pieces_in_box, self.record)
        self.boxes.show_boxes("Where the pieces come from", list(self._pieces), draw, chosen)

    def _pick(self, point: np.ndarray) -> None:
        assembly = reached(self.record.assembly)
        nearest = np.argmin([distances(stroke, point[None]).min() for stroke in assembly.strokes])
        self._show_sources(int(assembly.stroke_boxes[nearest]))
        self._highlight(int(assembly.stroke_boxes[nearest]))

    def _highlight(self, index: int) -> None:
        strokes, colour = self._pieces[index]
        self.sheet.show_live([Curves(strokes, graphics.WHITE, 6), Curves(strokes, colour, 3.5)], self.sheet.title)


class TilesView(StageView):
    def build(self) -> None:
        self.sheet = Sheet()
        self.setLayout(column(self.sheet, margins=(12, 12, 12, 12)))

    def draw(self) -> None:
        self.sheet.show_card(learning.tiles_card(self.history))
