"""From edges to votes: the aligned boxes, the codebook, and each type's voting space."""

import numpy as np

from shapestudio.features.codebook import Codebook
from shapestudio.features.kas import descriptor_segments
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box
from shapestudio.gui.controls.widgets import ElidedLabel, counted, label
from shapestudio.gui.pages.learn.history import reached
from shapestudio.gui.pages.learn.stage_view import StageView, TrainingBoxes, titled, training_scene
from shapestudio.gui.scenes.gallery import Card, Gallery
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.learning.examples import spread
from shapestudio.learning.parts import SCALES
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.render import graphics
from shapestudio.render.graphics import Curves, Dots, Graphic, Raster, Scene
from shapestudio.render.parts import part_segments

_MOST_OVERLAID = 60
_MOST_OCCURRENCES = 6


def model_scene(box: Box, drawn: list[Graphic]) -> Scene:
    return Scene(box.grown(0.1), [Curves(graphics.rectangles([box]), "line"), *drawn], "panel")


class BoxesView(StageView):
    def build(self) -> None:
        self.sheet, self.boxes = Sheet(), TrainingBoxes(self)
        self.split(self.sheet, self.boxes)
        self.boxes.picked.connect(self._highlight)

    def draw(self) -> None:
        training_boxes = self.history.training_boxes
        shown = spread(training_boxes, _MOST_OVERLAID)
        opacity = min(1.3 / len(shown) ** 0.5, 0.8)
        overlaid: list[Graphic] = [Curves(self._aligned(one), "text", 1, opacity) for one in shown]
        self.sheet.show_scene(model_scene(self.history.box, overlaid), f"The edges of {counted(len(shown), 'box')}")

        def draw(index: int) -> tuple[Scene, str]:
            training = training_boxes[index]
            drawn = [
                Curves(graphics.rectangles([training.box]), graphics.SKY),
                Curves(_edges(training), graphics.YELLOW),
            ]
            return training_scene(training, drawn), ""

        self.boxes.show_boxes(counted(len(training_boxes), "training box"), range(len(training_boxes)), draw)

    def _aligned(self, training: TrainingBox) -> list[np.ndarray]:
        return [training.aligned(stroke, self.history.box) for stroke in _edges(training)]

    def _highlight(self, index: int) -> None:
        edges = self._aligned(self.history.training_boxes[index])
        self.sheet.show_live([Curves(edges, "accent", 2)], self.sheet.title)


class CodebookView(StageView):
    def build(self) -> None:
        self.types, self.boxes, self._heading = _type_gallery(), TrainingBoxes(self), ElidedLabel("strong")
        self.split(titled(self._heading, self.types), self.boxes)
        self.types.picked.connect(self._show_type)

    def draw(self) -> None:
        codebook = reached(self.history.codebook)
        self._heading.setText(counted(len(codebook), "type"))
        self.types.show_cards(len(codebook), lambda index: _type_card(codebook, index), 0)
        self._show_type(0)

    def _show_type(self, index: int) -> None:
        codebook, training_boxes = reached(self.history.codebook), self.history.training_boxes
        alone = Codebook(codebook.types[[index]], codebook.frequencies[[index]], codebook.threshold)

        def draw(place: int) -> tuple[Scene, str]:
            training = training_boxes[place]
            groups = training.kas(codebook.k)
            similarities = alone.similarities(groups.descriptors)[:, 0]
            count = int((similarities > 0).sum())
            best = np.argsort(-similarities)[: min(count, _MOST_OCCURRENCES)]
            ends = training.contours.segments.ends[groups.members[best]].reshape(-1, 2, 2)
            return training_scene(training, graphics.haloed(ends, graphics.YELLOW)), f"{count}×"

        self.boxes.show_boxes(f"The closest matches of type {index + 1}", range(len(training_boxes)), draw)


class VotesView(StageView):
    def build(self) -> None:
        self.types, self.maps, self._heading = _type_gallery(), Gallery(card_width=140), ElidedLabel("strong")
        self.split(titled(label("Types", "strong"), self.types), titled(self._heading, self.maps), (1, 3))
        self.types.picked.connect(self._show_type)

    def draw(self) -> None:
        codebook, voting = reached(self.history.codebook), reached(self.record.voting)
        first = int(voting.part_types[0])
        self.types.show_cards(len(codebook), lambda index: _type_card(codebook, index), first)
        self._show_type(first)

    def _show_type(self, index: int) -> None:
        voting, box = reached(self.record.voting), self.history.box
        parts, space, own = voting.parts, voting.spaces[index], voting.part_types == index
        ends = part_segments(parts)

        def card(level: int) -> Card:
            here = own & (voting.part_levels == level)
            drawn: list[Graphic] = [
                Raster(graphics.heat(space[level], 0, space.max()), voting.extent),
                Curves(graphics.rectangles([box]), graphics.WHITE, 1, 0.35),
                *graphics.haloed(ends[here].reshape(-1, 2, 2), graphics.SKY),
                Curves(graphics.circles(parts.locations[here], 0.04), graphics.WHITE, 1.5),
            ]
            found = counted(int(here.sum()), "part") if here.any() else ""
            return Card(Scene(voting.extent, drawn), f"Size {SCALES[level]:.0%}", found)

        self._heading.setText(f"The votes of type {index + 1}, by size: {counted(int(own.sum()), 'part')}")
        self.maps.aspect = max(voting.extent.width / voting.extent.height, 0.8)
        self.maps.show_cards(len(SCALES), card)


def _edges(training: TrainingBox) -> list[np.ndarray]:
    return [run for stroke in training.contours.chains.strokes() for run in curves.runs(stroke, training.holds(stroke))]


def _type_gallery() -> Gallery:
    return Gallery(card_width=72, aspect=1.15)


def _type_card(codebook: Codebook, index: int) -> Card:
    ends = descriptor_segments(codebook.types[[index]])[0]
    extent = Box.around(ends)
    drawn: list[Graphic] = [Curves(ends, "text", 2), Dots(ends.mean(axis=1), "accent_text", 5)]
    scene = Scene(extent.grown(0.25 * max(extent.width, extent.height)), drawn, "panel")
    return Card(scene, str(index + 1), f"{codebook.frequencies[index]:.1%}")
