"""The views of one model, and the boxes of each."""

from functools import partial

from shapestudio.gui.controls.widgets import ElidedLabel
from shapestudio.gui.pages.learn.stage_view import StageView, TrainingBoxes, titled
from shapestudio.gui.scenes.gallery import Gallery
from shapestudio.render.graphics import BLANK, Card
from shapestudio.render.history import LearningHistory
from shapestudio.render.learning import member_in_view
from shapestudio.render.shapes import drawing_scene
from shapestudio.render.words import counted


class GroupsView(StageView):
    def build(self) -> None:
        self.groups, self.boxes, self._heading = Gallery(200), TrainingBoxes(self), ElidedLabel("strong")
        self.split(titled(self._heading, self.groups), self.boxes, (1, 2))
        self.groups.picked.connect(self.view_wanted)

    def show_history(self, history: LearningHistory, source: object) -> None:
        """Another view may have been picked."""
        super().show_history(history, history)

    def draw(self) -> None:
        history, views = self.history, self.history.views

        def card(index: int) -> Card:
            record = views[index].shape
            deformation = record and record.deformation
            scene = drawing_scene(deformation.shape.strokes()) if deformation else BLANK
            return Card(scene, f"View {index + 1}", counted(len(views[index].members), "box"))

        self._heading.setText(counted(len(views), "view"))
        self.groups.show_cards(len(views), card, history.view)
        heading = f"The boxes of view {history.view + 1}, as they are learned"
        self.boxes.show_boxes(heading, range(len(views[history.view].members)), partial(member_in_view, history))
