"""Each iteration of the refinement, with its back-matches from the worst to the best."""

import numpy as np

from shapestudio.gui.controls.widgets import Slider, button, column, counted, frame, label, row, set_quietly
from shapestudio.gui.pages.learn.stage_view import StageView, TrainingBoxes, training_scene
from shapestudio.gui.pages.learn.type_views import model_scene
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.learning.examples import spread
from shapestudio.learning.refinement import Refinement
from shapestudio.render import graphics
from shapestudio.render.annealing import MATCHED
from shapestudio.render.graphics import Curves, Dots, Graphic, Scene

_MOST_OVERLAID = 30


class RefinementView(StageView):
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
    def step(self) -> Refinement:
        return self.record.refinements[self.slider.value()]

    def draw(self) -> None:
        last = len(self.record.refinements) - 1
        set_quietly(self.slider, last, maximum=last)
        self._followed: int | None = None
        self._show_iteration()

    def _show_iteration(self) -> None:
        step, training_boxes = self.step, self.history.training_boxes
        qualities, dropped = step.qualities, step.mean.points[step.dropped]
        examples = [stroke for one in spread(list(step.aligned), _MOST_OVERLAID) for stroke in step.mean.strokes(one)]
        drawn: list[Graphic] = [
            Curves(examples, "muted", 1, 0.25),
            Curves(step.result.strokes(), "text", 2.2),
            Dots(step.result.points, "accent", 4.5),
            Curves(graphics.crosses(dropped, 0.009), graphics.VERMILION, 1.6),
        ]
        title = f"{counted(len(step.result.points), 'point')}, {len(dropped)} dropped; back-matches in grey"
        self.sheet.show_scene(model_scene(self.history.box, drawn), title)
        self._place.setText(f"Iteration {self.slider.value() + 1} of {self.slider.maximum() + 1}")

        def draw(index: int) -> tuple[Scene, str]:
            match = step.matches[index]
            lost = Dots(match.points[match.masses < MATCHED], graphics.VERMILION, 4)
            drawn: list[Graphic] = [Curves(match.shape.strokes(match.points), graphics.YELLOW, 1.6), lost]
            return training_scene(training_boxes[index], drawn), f"{qualities[index]:.0%}"

        order = np.argsort(qualities, kind="stable").tolist()
        chosen = order[0] if self._followed is None else self._followed
        self.boxes.show_boxes("Back-matches, by the share of points matched", order, draw, chosen)
        if self._followed is not None:
            self._highlight(self._followed)

    def _highlight(self, index: int) -> None:
        self._followed = index
        strokes = self.step.mean.strokes(self.step.aligned[index])
        self.sheet.show_live([Curves(strokes, "warning", 2)], self.sheet.title)

    def _watch(self) -> None:
        if (index := self.boxes.chosen_index) is not None:
            self.match_wanted.emit(self.step.matches[index], self.history.training_boxes[index].own)
