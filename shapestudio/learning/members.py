"""A training box as a member of a view."""

from dataclasses import dataclass

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement, Stance
from shapestudio.learning.training_boxes import TrainingBox


@dataclass(frozen=True, eq=False)
class Member:
    """A training box, with the stance in which it shows its view."""

    training_box: TrainingBox
    angle: float
    """Radians, clockwise."""
    mirrored: bool
    upright: Box
    """Its box once it is turned upright, centred where it lies in the image."""

    @property
    def source(self) -> str:
        return self.training_box.source

    @property
    def box(self) -> Box:
        """As it was drawn."""
        return self.training_box.box

    def placement(self, model_box: Box) -> Placement:
        fitted = Placement.fitting(model_box, self.upright)
        return Stance(self.angle, self.mirrored, fitted.stretch).at(fitted.x, fitted.y, fitted.size)
