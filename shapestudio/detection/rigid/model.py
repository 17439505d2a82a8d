"""The model of a rigid part."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from shapestudio.detection.maps import Peak
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection, Search
from shapestudio.detection.rigid.detection import PartDetection
from shapestudio.detection.rigid.edges import Pyramid
from shapestudio.detection.rigid.finding import BELIEVED, Found, Wanted, find_parts
from shapestudio.detection.rigid.measuring import Measured, measure
from shapestudio.detection.rigid.part import Part
from shapestudio.detection.rigid.proposing import SMALLEST_PART
from shapestudio.detection.rigid.scoring import with_faults
from shapestudio.detection.rigid.tolerance import PIXELS, Tolerance, unit_name
from shapestudio.detection.template import Template
from shapestudio.errors import require
from shapestudio.features.analysed import AnalysedImage
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.geometry.outline import Outline
from shapestudio.geometry.placement import Placement
from shapestudio.geometry.strokes import length
from shapestudio.matching.shape import Shape
from shapestudio.progress import Progress, reported, silent
from shapestudio.settings import DetectSettings

SMALLEST_SHARE = 1 / 40
"""Of the image's longer side: the smallest part that is searched for unless the user says otherwise."""
_DRAWN_POINTS, _DRAWN_STROKES = 600, 150
_WRONG_SIZE = 1.1
"""At a known scale, a part that is up to this many times too large or small is still found, and fails."""
_IN_THE_BOX = 0.5
"""Intersection over union."""


@dataclass(frozen=True, eq=False)
class RigidModel(ClassModel):
    kind: ClassVar[str] = "rigid"
    reads_pixels: ClassVar[bool] = True
    part: Part
    either_side: bool = False
    """It may lie on either face, so its mirror image is searched for too."""
    pixels_per_unit: float = 0.0
    """The camera's scale, which then holds the part's size. With 0, the size is fitted."""
    tolerance: Tolerance | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.pixels_per_unit == 0 or 1 < self.pixels_per_unit * self.part.size < 1e6, "the scale")
        if self.tolerance:
            self.tolerance.in_pixels(1, self.part.metres)

    def search_pixels(
        self, image: AnalysedImage, settings: DetectSettings, progress: Progress = silent
    ) -> list[Detection]:
        pyramid = image.recall("pyramid", lambda: Pyramid(image.picture.rgb))
        least = settings.min_size or max(SMALLEST_SHARE * max(image.size), SMALLEST_PART)
        held = self.pixels_per_unit * self.part.size or None
        sizes = (held / _WRONG_SIZE, held * _WRONG_SIZE) if held else (least, 1.25 * math.hypot(*image.size))
        wanted = Wanted(sizes, self.either_side or settings.mirror, settings.min_score, bool(held))
        found = find_parts(self.part, pyramid, wanted, self.scorer, progress)
        believed = [one.fit for one in found if one.score >= BELIEVED]
        detections = [
            self._detection(one, measure(one.fit, believed, pyramid, held), image.size)
            for one in reported(found, "Measuring", len(found), progress)
        ]
        return sorted((one for one in detections if one.score >= settings.min_score), key=lambda one: -one.score)

    def search(self, contours: Contours, settings: DetectSettings, progress: Progress = silent) -> Search:
        """For those who have only a frame's working copy. The outlines are as coarse as that, and have no report."""
        frame, found = contours.frame, []
        for one in replace(self, pixels_per_unit=0.0).search_pixels(AnalysedImage(contours.rgb), settings, progress):
            outline = Outline(*(tuple(map(frame.to_image, own)) for own in (one.strokes, one.polygons)))
            box = Box.around(frame.to_image(one.box.corners))
            found.append(Detection(self.label, box, one.score, _peak_in(box), one.terms, outline=outline))
        return Search(contours, [], found)

    def fit_box(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        return self._in_box(self.search(contours, replace(settings, min_size=0)).candidates, box)

    def fit_pixels(self, image: AnalysedImage, box: Box, settings: DetectSettings) -> Detection:
        found = image.recall((self, settings), lambda: _Remembered(self.search_pixels(image, settings)))
        return self._in_box(found, box)

    @property
    def templates(self) -> tuple[Template, ...]:
        """To be drawn and exported as other shapes are."""
        spacing = sum(map(length, self.part.strokes)) / _DRAWN_POINTS
        strokes = sorted((one for one in self.part.strokes if length(one) > 3 * spacing), key=length)[-_DRAWN_STROKES:]
        return (Template(Shape.sampled(strokes, spacing).with_holes(), Box.around(np.vstack(strokes))),)

    def drawing(self) -> list[np.ndarray]:
        return list(self.part.strokes)

    def facts(self) -> dict[str, Any]:
        width, height = np.ptp(np.vstack(self.part.strokes), axis=0) * self.part.size
        unit = PIXELS if self.part.is_example else unit_name(self.part.metres)
        scale = f"{1 / self.pixels_per_unit:.6g} {unit}/px" if self.pixels_per_unit else "any"
        return {
            "strokes": len(self.part.strokes),
            "size": f"{width:.5g} × {height:.5g} {unit}",
            "symmetry": str(self.part.symmetry),
            "faces": "either" if self.either_side else "as drawn",
            "scale": "the example's" if self.pixels_per_unit and self.part.is_example else scale,
            "tolerance": str(self.tolerance or "none"),
        }

    def _detection(self, found: Found, measured: Measured, size: tuple[int, int]) -> Detection:
        terms = with_faults(found.terms, self.scorer, measured.worst[0] / measured.fit.pose.size)
        return PartDetection.of(self.label, self.scorer(terms), terms, measured, self.tolerance, size)

    def _in_box(self, found: list[Detection], box: Box) -> Detection:
        """Without an outline if the part is not there."""
        shared = overlaps(box, [one.box for one in found])[0] if found else np.zeros(1)
        return found[shared.argmax()] if shared.max() >= _IN_THE_BOX else Detection(self.label, box, 0, _peak_in(box))


class _Remembered(list[Detection]):
    @property
    def nbytes(self) -> int:
        return 200_000 * len(self)


def _peak_in(box: Box) -> Peak:
    return Peak(Placement.fitting(Box(-0.5, -0.5, 0.5, 0.5), box), 0.0, box)
