"""Outlining while someone watches: a box as it is drawn, an object under a click, and corrections."""

import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.detection.model import ClassModel
from shapestudio.detection.tracing import request_for, trace_annotations, with_figure
from shapestudio.errors import InputError
from shapestudio.features.analysed import AnyImage, analysed
from shapestudio.geometry.boxes import Box
from shapestudio.networks.catalogue import choose_finder
from shapestudio.outlining.figures import NO_CLICKS
from shapestudio.outlining.objects import Corrector
from shapestudio.outlining.pointing import box_at
from shapestudio.parallel import serial_algebra
from shapestudio.progress import Progress, silent


class ObjectOutliner:
    """One object of an image. Making it takes some tenths of a second; each click then takes milliseconds.

    An outline that the annotation has is the start, which only clicks change. `neighbours` are the other boxes.
    """

    def __init__(
        self,
        image: AnyImage,
        annotation: Annotation,
        neighbours: Sequence[Box] = (),
        model: ClassModel | None = None,
        networks: str = "auto",
    ) -> None:
        image = analysed(image)
        if not annotation.box.clipped(*image.size).area > 0:
            raise InputError(f"the box {tuple(annotation.box)} covers nothing of the image")
        self._annotation, self._size, self._lock = annotation, image.size, threading.Lock()
        with serial_algebra():
            self._corrector = Corrector(image.picture.rgb, request_for(annotation), neighbours, choose_finder(networks))
            self._corrector.prepare()

    @classmethod
    def at_click(
        cls,
        image: AnyImage,
        x: float,
        y: float,
        label: str,
        neighbours: Sequence[Box] = (),
        model: ClassModel | None = None,
        networks: str = "auto",
    ) -> "ObjectOutliner":
        """For the object under a point. Its annotation has a box around the outline, and that one click."""
        image = analysed(image)
        with serial_algebra():
            box = box_at(image.picture.rgb, np.clip([x, y], 0, image.size), choose_finder(networks))
        return cls(image, Annotation(label, box, clicks=np.array([[x, y, 1.0]])), neighbours, model, networks)

    def outlined(self, clicks: np.ndarray | None = None) -> Annotation:
        """After these clicks (n, 3), by default the annotation's own. The same clicks always give the same outline."""
        one = self._annotation
        if clicks is not None:
            one = replace(one, clicks=np.reshape(clicks, (-1, 3)).astype(float) if len(clicks) else None)
        with self._lock, serial_algebra():
            return with_figure(one, self._corrector.after(NO_CLICKS if one.clicks is None else one.clicks), self._size)


def outline_annotations(
    image: AnyImage,
    annotations: Sequence[Annotation],
    models: Sequence[ClassModel] = (),
    networks: str = "auto",
    progress: Progress = silent,
) -> tuple[Annotation, ...]:
    """All of one image's annotations, in order. Those without an outline get one, and clicks are obeyed."""
    with serial_algebra():
        return trace_annotations(analysed(image), annotations, {one.label: one for one in models}, networks, progress)
