"""The training boxes that were outlined, and the silhouette and the style that they taught."""

from functools import partial

from shapestudio.gui.controls.widgets import column, frame, label
from shapestudio.gui.pages.learn.stage_view import StageView, TrainingBoxes
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.render.training_outlines import outline_in_box, outlined_boxes, silhouette_card
from shapestudio.render.words import counted


class OutlinesView(StageView):
    def build(self) -> None:
        self.sheet, self.notes, self.boxes = Sheet(), label(role="muted", wrap=True), TrainingBoxes(self)
        self.split(frame(column(self.sheet, self.notes)), self.boxes)

    def draw(self) -> None:
        card, outlined = silhouette_card(self.history), outlined_boxes(self.history)
        self.sheet.show_card(card)
        self.notes.setText(" ".join(card.notes))
        heading = f"Outlined: {len(outlined)} of {counted(len(self.history.training_boxes), 'box')}"
        self.boxes.show_boxes(heading, outlined, partial(outline_in_box, self.history))
