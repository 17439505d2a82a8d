"""Each iteration of the refinement and of the retracing, with its back-matches from the worst to the best."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from shapestudio.gui.controls.widgets import Slider, button, column, frame, label, row, set_quietly
from shapestudio.gui.pages.learn.stage_view import StageView, TrainingBoxes
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.learning.refinement import Refinement
from shapestudio.learning.retracing import Retracing
from shapestudio.render.graphics import GREEN, Card, Curves
from shapestudio.render.learning import back_match_in_box, refinement_card, retracing_card


class _IterationsView(StageView):
    word: str
    highlight: str

    @property
    def steps(self) -> Sequence[Refinement | Retracing]:
        raise NotImplementedError

    def card(self, iteration: int) -> Card:
        raise NotImplementedError

    def build(self) -> None:
        self.sheet, self.slider, self._place = Sheet(), Slider(0, 0, 0), label(role="muted")
        self.watch = button("Watch", self._watch, icon="run")
        self.watch.setToolTip("Play the annealing of this back-match")
        self.boxes = TrainingBoxes(self, self.watch)
        self.split(
            frame(column(self.sheet, row(self.slider, self._place, spacing=12, margins=(0, 6, 0, 6)))), self.boxes
        )
        self.slider.valueChanged.connect(self._show_iteration)
        self.boxes.picked.connect(self._highlight)

    @property
    def step(self) -> Refinement | Retracing:
        return self.steps[self.slider.value()]

    def draw(self) -> None:
        set_quietly(self.slider, len(self.steps) - 1, maximum=len(self.steps) - 1)
        self._followed: int | None = None
        self._show_iteration()

    def _show_iteration(self) -> None:
        self.sheet.show_card(self.card(self.slider.value()))
        self._place.setText(f"{self.word} {self.slider.value() + 1} of {len(self.steps)}")
        order = np.argsort(self.step.qualities, kind="stable").tolist()
        chosen = order[0] if self._followed is None else self._followed
        draw = partial(back_match_in_box, self.record, self.step)
        self.boxes.show_boxes("Back-matches, by the share of points matched", order, draw, chosen)
        if self._followed is not None:
            self._highlight(self._followed)

    def _highlight(self, index: int) -> None:
        self._followed = index
        strokes = self.step.mean.strokes(self.step.aligned[index])
        self.sheet.show_live([Curves(strokes, self.highlight, 2)], self.sheet.title)

    def _watch(self) -> None:
        if (index := self.boxes.chosen_index) is not None:
            self.match_wanted.emit(self.step.matches[index], self.record.edges[index])


class RefinementView(_IterationsView):
    word, highlight = "Iteration", "warning"

    @property
    def steps(self) -> Sequence[Refinement]:
        return self.record.refinements

    def card(self, iteration: int) -> Card:
        return refinement_card(self.record, iteration)


class RetracingView(_IterationsView):
    word, highlight = "Round", GREEN

    @property
    def steps(self) -> Sequence[Retracing]:
        return self.record.retracings

    def card(self, iteration: int) -> Card:
        return retracing_card(self.record, iteration)
