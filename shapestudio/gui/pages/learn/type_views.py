"""From edges to votes: the aligned boxes, their figures, the codebook, and each type's voting space."""

from functools import partial

import numpy as np

from shapestudio.features.codebook import Codebook
from shapestudio.gui.controls.widgets import ElidedLabel, label
from shapestudio.gui.pages.learn.stage_view import StageView, TrainingBoxes, titled
from shapestudio.gui.scenes.gallery import Gallery
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.learning.parts import SCALES
from shapestudio.render import graphics, learning
from shapestudio.render.graphics import Curves, Scene
from shapestudio.render.history import reached
from shapestudio.render.learning import training_scene, type_card
from shapestudio.render.words import counted

_MOST_OCCURRENCES = 6


class BoxesView(StageView):
    def build(self) -> None:
        self.sheet, self.boxes = Sheet(), TrainingBoxes(self)
        self.split(self.sheet, self.boxes)
        self.boxes.picked.connect(self._highlight)

    def draw(self) -> None:
        count = len(self.history.training_boxes)
        self.sheet.show_card(learning.boxes_card(self.history))
        self.boxes.show_boxes(
            counted(count, "training box"), range(count), partial(learning.edges_in_box, self.history)
        )

    def _highlight(self, index: int) -> None:
        edges = learning.aligned_edges(self.history, self.history.training_boxes[index])
        self.sheet.show_live([Curves(edges, "accent", 2)], self.sheet.title)


class FiguresView(StageView):
    def build(self) -> None:
        self.sheet, self.boxes = Sheet(), TrainingBoxes(self)
        self.split(self.sheet, self.boxes)

    def draw(self) -> None:
        self.sheet.show_card(learning.figures_card(self.record))
        draw = partial(learning.figure_in_box, self.record)
        self.boxes.show_boxes(
            "Each box's figure, and the edges that count", range(len(self.record.training_boxes)), draw
        )


class CodebookView(StageView):
    def build(self) -> None:
        self.types, self.boxes, self._heading = _type_gallery(), TrainingBoxes(self), ElidedLabel("strong")
        self.split(titled(self._heading, self.types), self.boxes)
        self.types.picked.connect(self._show_type)

    def draw(self) -> None:
        codebook = reached(self.history.codebook)
        self._heading.setText(counted(len(codebook), "type"))
        self.types.show_cards(len(codebook), partial(type_card, codebook), 0)
        self._show_type(0)

    def _show_type(self, index: int) -> None:
        codebook, training_boxes = reached(self.history.codebook), self.history.training_boxes
        on_rim = self.history.of_shape and self.history.of_shape.uses_figures
        alone = Codebook(codebook.types[[index]], codebook.frequencies[[index]], codebook.threshold)

        def draw(place: int) -> tuple[Scene, str]:
            training = training_boxes[place]
            groups = training.rim_pas if on_rim else training.kas(codebook.k)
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
        self.types.show_cards(len(codebook), partial(type_card, codebook), first)
        self._show_type(first)

    def _show_type(self, index: int) -> None:
        voting = reached(self.record.voting)
        parts = counted(int((voting.part_types == index).sum()), "part")
        self._heading.setText(f"The votes of type {index + 1}, by size: {parts}")
        self.maps.aspect = max(voting.extent.width / voting.extent.height, 0.8)
        self.maps.show_cards(len(SCALES), partial(learning.votes_card, self.record, index))


def _type_gallery() -> Gallery:
    return Gallery(card_width=72, aspect=1.15)
