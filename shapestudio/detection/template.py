"""A shape together with the box that people draw around it."""

from dataclasses import dataclass, replace

import numpy as np

from shapestudio.errors import require
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement, Stance
from shapestudio.matching.rpm import Match, Schedule, match_shape
from shapestudio.matching.shape import Shape

IN_A_BOX = Schedule(first=0.08, last=0.012, steps=14, bending=0.25, affine=4.0)
"""A given box says how large the object is, so the shape is held closer to it than to a vote."""


@dataclass(frozen=True, eq=False)
class Template:
    shape: Shape
    box: Box
    """The mean training box, centred, in model units."""

    def __post_init__(self) -> None:
        require(len(self.shape.points) > 1 and self.shape.paths and np.abs(self.shape.points).max() < 10, "the shape")
        require(1e-4 < self.box.width < 10 and 1e-4 < self.box.height < 10, "the model's box")

    def match(
        self, contours: Contours, placement: Placement, *, constraint: str = "soft", schedule: Schedule = Schedule()
    ) -> Match:
        edgels = contours.edgels
        return match_shape(
            self.shape,
            placement,
            edgels.points,
            edgels.tangents,
            edgels.strengths,
            pixel=contours.frame.pixel,
            constraint=constraint,
            schedule=schedule,
        )

    def match_in_box(self, contours: Contours, box: Box, *, constraint: str = "soft") -> Match:
        return self.match(contours, Placement.fitting(self.box, box), constraint=constraint, schedule=IN_A_BOX)

    def placed_in(self, box: Box, stance: Stance) -> Placement:
        """The start, in this stance, for an object that fills the box."""
        if not stance.angle:
            return replace(Placement.fitting(self.box, box), mirrored=stance.mirrored)
        extent = Box.around(stance.at(0, 0, 1).to_image(self.shape.points))
        size = (
            (box.width + box.height)
            / (extent.width + extent.height)
            * Box.around(self.shape.points).size
            / self.box.size
        )
        x, y = (box.centre - size * extent.centre).tolist()
        return stance.at(x, y, size)

    def placement_of(self, match: Match) -> Placement:
        """Where the model's box lies on a matched object."""
        start, mean, extent = match.placement, Box.around(self.shape.points), Box.around(match.deformed)
        across, down = (
            max(ours, 0.02) / max(theirs, 0.02)
            for ours, theirs in ((extent.width, mean.width), (extent.height, mean.height))
        )
        x, y = start.to_image(extent.centre - mean.centre * (across, down)).tolist()
        return Placement(x, y, start.size * (across * down) ** 0.5, start.angle, start.mirrored, (across / down) ** 0.5)

    def box_around(self, match: Match) -> Box:
        """The box that the annotator would have drawn: the outline's extent, with the training boxes' margins."""
        margins = np.subtract(self.box, Box.around(self.shape.points)) * match.scale
        left, top, right, bottom = (margins * match.placement.size).tolist()
        if match.placement.mirrored:
            left, right = -right, -left
        if abs(np.sin(match.placement.angle / 2)) > 0.3:
            right = bottom = (right + bottom - left - top) / 4
            left = top = -right
        return Box.around(np.add(Box.around(match.points), (left, top, right, bottom)))
