"""Outlining while someone watches: a box as it is drawn, an object under a click, and corrections."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.detection.model import ClassModel
from shapestudio.detection.tracing import Tracer, with_outline
from shapestudio.features.analysed import AnyImage, analysed
from shapestudio.geometry.boxes import Box
from shapestudio.networks.catalogue import choose_finder
from shapestudio.outlining.close_ups import CloseUp
from shapestudio.outlining.corrector import Corrector
from shapestudio.outlining.pointing import box_at, overview
from shapestudio.outlining.request import NO_CLICKS
from shapestudio.parallel import serial_algebra
from shapestudio.progress import Progress, silent
from shapestudio.settings import DetectSettings


def tracer_for(
    models: Mapping[str, ClassModel], networks: str = "auto", settings: DetectSettings = DetectSettings()
) -> Tracer:
    """With `auto` each model keeps the networks that it was learned with. A missing one is an error at once."""
    finder = choose_finder(networks)
    if networks != "auto":
        models = {label: one.with_finder(finder) for label, one in models.items()}
    if networks == "small":
        models = {
            label: replace(one, landmarks=one.landmarks.with_small_networks()) if one.landmarks else one
            for label, one in models.items()
        }
    for needed in {one.networks for one in models.values()}:
        needed.require()
    return Tracer(finder, models, settings)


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
        *,
        pointed: Sequence[CloseUp] = (),
    ) -> None:
        """`pointed` are the close-ups in which a click found the box."""
        image, tracer = analysed(image), tracer_for({annotation.label: model} if model else {}, networks)
        self._is_pointed, self._lock = bool(pointed), threading.Lock()
        with serial_algebra():
            self._annotation, request = tracer.plan(image, annotation)
            spare = pointed if request.finder == tracer.finder else ()
            self._corrector = Corrector(image.picture.rgb, replace(request, guessed=bool(pointed)), neighbours, spare)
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
        """For the object under a point. Its annotation has that one click, and a box that follows the outline."""
        image = analysed(image)
        with serial_algebra():
            box, close_ups = box_at(image, np.clip([x, y], 0, image.size), choose_finder(networks))
        one = Annotation(label, box, clicks=np.array([[x, y, 1.0]]))
        return cls(image, one, neighbours, model, networks, pointed=close_ups)

    def outlined(self, clicks: np.ndarray | None = None) -> Annotation:
        """After these clicks (n, 3), by default the annotation's own. The same clicks always give the same outline."""
        one = self._annotation
        if clicks is not None:
            one = replace(one, clicks=np.reshape(clicks, (-1, 3)).astype(float) if len(clicks) else None)
        with self._lock, serial_algebra():
            one = with_outline(one, self._corrector.outlined(NO_CLICKS if one.clicks is None else one.clicks))
        return replace(one, box=Box.around(np.vstack(one.polygons))) if self._is_pointed and one.polygons else one


def prepare_image(image: AnyImage, networks: str = "auto") -> None:
    """Do now what would otherwise delay a click on a new object. An `AnalysedImage` remembers it."""
    overview(analysed(image), choose_finder(networks))


def outline_annotations(
    image: AnyImage,
    annotations: Sequence[Annotation],
    models: Sequence[ClassModel] = (),
    networks: str = "auto",
    progress: Progress = silent,
    *,
    others: Sequence[Box] = (),
) -> tuple[Annotation, ...]:
    """In order. Those without an outline get one, and clicks are obeyed. `others` are the image's other boxes."""
    with serial_algebra():
        tracer = tracer_for({one.label: one for one in models}, networks)
        return tracer.trace(analysed(image), annotations, others, progress)
