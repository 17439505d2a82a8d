"""Whole shapes side by side: the views of one model, and the models of one class."""

import math
from functools import partial

import numpy as np

from shapestudio.detection.model import ClassModel
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.gui.controls.widgets import ElidedLabel, column, counted
from shapestudio.gui.pages.learn.history import LearningHistory, model_sizes
from shapestudio.gui.pages.learn.stage_view import StageView, TrainingBoxes, titled, training_scene
from shapestudio.gui.scenes.gallery import Card, Gallery
from shapestudio.progress import Progress
from shapestudio.project import Project, StoredModel
from shapestudio.render.graphics import Curves, Scene
from shapestudio.settings import LearnSettings
from shapestudio.workflows.in_project.models import load

_BLANK = Scene(Box(0, 0, 1, 1), (), "panel")


class GroupsView(StageView):
    def build(self) -> None:
        self.groups, self.boxes, self._heading = Gallery(200), TrainingBoxes(self), ElidedLabel("strong")
        self.split(titled(self._heading, self.groups), self.boxes, (1, 2))
        self.groups.picked.connect(self.view_wanted)

    def show_history(self, history: LearningHistory, source: object) -> None:
        """Another view may have been picked."""
        super().show_history(history, history)

    def draw(self) -> None:
        views, chosen = self.history.views, self.history.views[self.history.view]

        def card(index: int) -> Card:
            record = views[index].shape
            deformation = record and record.deformation
            scene = _drawing([deformation.shape.strokes()]) if deformation else _BLANK
            return Card(scene, f"View {index + 1}", counted(len(views[index].members), "box"))

        def draw(index: int) -> tuple[Scene, str]:
            member = chosen.members[index]
            degrees = round(math.remainder(math.degrees(member.angle), 360))
            changes = ["mirrored"] * member.mirrored + [f"{degrees}°"] * bool(degrees)
            training = chosen.shape.training_boxes[index] if chosen.shape else member.training_box
            return training_scene(training, [], light=1), ", ".join(changes)

        self._heading.setText(counted(len(views), "view"))
        self.groups.show_cards(len(views), card, self.history.view)
        heading = f"The boxes of view {self.history.view + 1}, as they are learned"
        self.boxes.show_boxes(heading, range(len(chosen.members)), draw)


class CompareView(StageView):
    def build(self) -> None:
        self.gallery = Gallery(card_width=220, notes=3)
        self._stored: list[StoredModel] = []
        self.setLayout(column(self.gallery, margins=(12, 12, 4, 12)))
        self.gallery.picked.connect(lambda index: self.session.pick_model(self._stored[index].id))

    def show_history(self, history: LearningHistory, source: object) -> None:
        """Any of the models may have changed."""
        self.draw()

    def draw(self) -> None:
        project, current = self.session.project, self.session.current_model()
        stored = self.session.class_models()[::-1]

        def show(cards: list[Card]) -> None:
            self._stored = stored
            self.gallery.show_cards(len(cards), cards.__getitem__, stored.index(current) if current in stored else -1)

        self.session.jobs.start("compare", partial(_model_cards, project, stored), show)


def _model_cards(project: Project, models: list[StoredModel], progress: Progress) -> list[Card]:
    cards = []
    for stored in models:
        try:
            model = load(project, stored)
        except InputError as error:
            cards.append(Card(_BLANK, stored.name, "unreadable", (str(error),)))
            continue
        shapes = [one.shape.strokes() for one in model.templates] or [model.drawing()]
        cards.append(Card(_drawing(shapes), stored.name, model.kind, _notes(model, project.is_stale(stored))))
    return cards


def _notes(model: ClassModel, stale: bool) -> tuple[str, ...]:
    sizes, settings = model_sizes(model), model.origin.settings
    if settings is None:
        return "From a drawing", sizes
    usual = LearnSettings(method=settings.method).in_use()
    unusual = ", ".join(f"{name} = {value}" for name, value in settings.in_use().items() if value != usual[name])
    boxes = counted(model.origin.boxes, "box") + (", since changed" if stale else "")
    return boxes, sizes, unusual or "Usual settings"


def _drawing(shapes: list[list[np.ndarray]]) -> Scene:
    """Shapes in a grid."""
    cell, columns = Box.around(np.vstack([stroke for one in shapes for stroke in one])), np.ceil(len(shapes) ** 0.5)
    step = np.array([cell.width, cell.height]) + 0.15
    strokes = [stroke + step * divmod(place, columns)[::-1] for place, one in enumerate(shapes) for stroke in one]
    return Scene(Box.around(np.vstack(strokes)).grown(0.15), [Curves(strokes, "text", 2)], "panel")
