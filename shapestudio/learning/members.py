"""A training box as a member of a view."""

from dataclasses import dataclass

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement, Pose
from shapestudio.learning.training_boxes import TrainingBox


@dataclass(frozen=True, eq=False)
class Member:
    """A training box, with the pose in which it shows its view."""

    window: TrainingBox
    angle: float
    """Radians, clockwise."""
    mirrored: bool
    upright: Box
    """Its box once it is turned upright, centred where it lies in the image."""

    @property
    def source(self) -> str:
        return self.window.source

    @property
    def box(self) -> Box:
        """As it was drawn."""
        return self.window.box

    def placement(self, model_box: Box) -> Placement:
        fitted = Placement.fitting(model_box, self.upright)
        return Pose(self.angle, self.mirrored, fitted.stretch).at(fitted.x, fitted.y, fitted.size)
