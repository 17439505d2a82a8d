"""The API's model: what one model file holds."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.annotations import Annotation
from shapestudio.detection.combined.locating_model import LocatingModel
from shapestudio.detection.landmarks import annotations_of, with_points
from shapestudio.detection.model import ClassModel
from shapestudio.detection.outlines import require_on_image
from shapestudio.detection.rigid.model import RigidModel
from shapestudio.detection.rigid.tolerance import Tolerance
from shapestudio.detection.search import detect
from shapestudio.errors import InputError
from shapestudio.features.analysed import AnalysedImage
from shapestudio.features.contours import Picture
from shapestudio.geometry.boxes import Box
from shapestudio.io.images import as_rgb, read_image
from shapestudio.io.model_file import load_models, save_models
from shapestudio.io.pictures import with_edges
from shapestudio.parallel import serial_algebra
from shapestudio.settings import DetectSettings
from shapestudio.workflows.inputs import AnyPath
from shapestudio.workflows.outlining import ObjectOutliner, outline_annotations, tracer_for

Image = np.ndarray | AnyPath


class Model:
    """One class or many. An image is a path, or an array (height, width) or (height, width, 3 or 4) in RGB order."""

    def __init__(self, *classes: ClassModel, skipped: Sequence[str] = (), notes: Sequence[str] = ()) -> None:
        self.classes = classes
        self.skipped = tuple(skipped)
        """One line for each record, image or class that learning had to leave out."""
        self.notes = tuple(notes)
        """What else there is to say of the annotations that it was learned from."""

    def __repr__(self) -> str:
        return f"<shapestudio.Model of {', '.join(self.labels)}>"

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(one.label for one in self.classes)

    @property
    def core(self) -> ClassModel:
        """Its class's model, if it has just one."""
        if len(self.classes) > 1:
            raise InputError(f"The model holds several classes; name one of {', '.join(self.labels)}")
        return self.classes[0]

    @property
    def label(self) -> str:
        return self.core.label

    @property
    def landmarks(self) -> dict[str, tuple[str, ...]]:
        """The names of each class's landmarks, in the order of an annotation's `keypoints`."""
        return {one.label: one.landmarks.names for one in self.classes if one.landmarks}

    def only(self, label: str, *others: str) -> "Model":
        """The model of these of its classes. They keep what they learned together with the others."""
        by_label = dict(zip(self.labels, self.classes, strict=True))
        wanted = dict.fromkeys((label, *others))
        if missing := [one for one in wanted if one not in by_label]:
            raise InputError(f"The model has no class {missing[0]!r}; it has {', '.join(self.labels)}")
        return Model(*(by_label[one] for one in wanted))

    def with_tolerance(self, tolerance: str | float) -> "Model":
        """Its rigid parts pass or fail by this one: pixels, or text such as "0.2 mm"."""
        if not any(isinstance(one, RigidModel) for one in self.classes):
            raise InputError(f"A tolerance is for rigid parts, but the model of {', '.join(self.labels)} is not rigid")
        chosen = Tolerance.parse(tolerance)
        return Model(*(replace(one, tolerance=chosen) if isinstance(one, RigidModel) else one for one in self.classes))

    def detect(self, image: Image, *, edges: Image | None = None, **settings: Any) -> list[Annotation]:
        """The objects in one image, the best first, each with one label. `edges` is an edge map of your own."""
        classes, picture = ready(self), _picture(image, edges)
        with serial_algebra():
            return annotations_of(detect(classes, picture, settings=DetectSettings(**settings)), classes, picture.rgb)

    def trace(
        self,
        image: Image,
        boxes: Sequence[Sequence[float]],
        *,
        clicks: Sequence[ArrayLike | None] | None = None,
        networks: str = "auto",
        edges: Image | None = None,
        **settings: Any,
    ) -> list[Annotation]:
        """An outline for each box (left, top, right, bottom), by the class that fits it best. See `outline`."""
        tracer = tracer_for(dict(zip(self.labels, self.classes, strict=True)), networks, DetectSettings(**settings))
        analysed = AnalysedImage(_picture(image, edges))

        def best_class(box: Box) -> str:
            def score(one: ClassModel) -> float:
                return one.score_box(analysed, box, tracer.settings)

            return (self.classes[0] if len(self.classes) == 1 else max(self.classes, key=score)).label

        with serial_algebra():
            given = zip(_boxes(boxes, analysed.size), _clicks(clicks, len(boxes)), strict=True)
            outlined = tracer.trace(analysed, [Annotation(best_class(box), box, clicks=own) for box, own in given])
            return with_points(tracer.models, analysed.picture.rgb, outlined)

    def save(self, path: AnyPath) -> None:
        save_models(self.classes, Path(path))

    def info(self) -> dict[str, Any]:
        """What `shapestudio info` prints. For several classes, `classes` lists what it would be for each."""
        facts = [_facts(one) for one in self.classes]
        return facts[0] if len(facts) == 1 else {"classes": facts, "boxes": sum(one["boxes"] for one in facts)}


def load(path: AnyPath) -> Model:
    return Model(*load_models(Path(path)))


def outline(
    image: Image,
    boxes: Sequence[Sequence[float] | None],
    *,
    clicks: Sequence[ArrayLike | None] | None = None,
    label: str = "object",
    networks: str = "auto",
) -> list[Annotation]:
    """An outline for each box (left, top, right, bottom), without a model.

    `clicks` has for each box None, or rows of x, y, and 1 to add or 0 to remove. A box may be None if its first click
    adds: it is then the object under that click.
    """
    analysed, rows = AnalysedImage(_rgb(image)), _clicks(clicks, len(boxes))
    given = _boxes([box for box in boxes if box is not None], analysed.size)
    boxed = (own for box, own in zip(boxes, rows, strict=True) if box is not None)
    objects = [Annotation(label, box, clicks=own) for box, own in zip(given, boxed, strict=True)]
    traced = iter(outline_annotations(analysed, objects, networks=networks))

    def pointed(own: np.ndarray | None) -> Annotation:
        if own is None or not own[0, 2]:
            raise InputError("an object without a box needs a first click that adds")
        return ObjectOutliner.at_click(analysed, own[0, 0], own[0, 1], label, given, networks=networks).outlined(own)

    return [pointed(own) if box is None else next(traced) for box, own in zip(boxes, rows, strict=True)]


def ready(*models: Model) -> list[ClassModel]:
    """Their classes, once it is sure that the networks are here."""
    classes = [one for model in models for one in model.classes]
    for one in {(type(one), one.networks): one for one in classes}.values():
        one.require_networks()
    return classes


def _facts(model: ClassModel) -> dict[str, Any]:
    origin = model.origin
    return {
        "class": model.label,
        "method": model.kind,
        **model.facts(),
        **({"landmarks": list(model.landmarks.names)} if model.landmarks else {}),
        "networks": _networks_of(model),
        "boxes": origin.boxes,
        "sources": list(origin.sources),
        "settings": origin.settings.in_use() if origin.settings else {},
    }


def _networks_of(model: ClassModel) -> list[str]:
    """The names of all that it runs."""
    names = [] if model.reads_pixels else [model.networks.features]
    if isinstance(model, LocatingModel):
        names += [model.recogniser.network, *(judge.network for judge in model.recogniser.judges)]
    if model.kind in ("combined", "shape"):
        names.append(model.networks.figure)
    return list(dict.fromkeys(names))


def _boxes(boxes: Sequence[Sequence[float]], size: tuple[int, int]) -> list[Box]:
    made = list(map(Box.around, boxes))
    for box in made:
        require_on_image(box, size)
    return made


def _clicks(clicks: Sequence[ArrayLike | None] | None, count: int) -> list[np.ndarray | None]:
    problem = InputError("clicks must hold, for each box, None or rows of x, y, and 1 to add or 0 to remove")
    try:
        rows = [np.array([] if one is None else one, float) for one in ([None] * count if clicks is None else clicks)]
    except (TypeError, ValueError):
        raise problem from None
    valid = (
        one.shape[1:] == (3,) and np.isfinite(one).all() and np.isin(one[:, 2], (0, 1)).all()
        for one in rows
        if one.size
    )
    if len(rows) != count or not all(valid):
        raise problem
    return [one if one.size else None for one in rows]


def _picture(image: Image, edges: Image | None) -> Picture:
    return Picture(_rgb(image)) if edges is None else with_edges(_rgb(image), _rgb(edges), "the edge map")


def _rgb(image: Image) -> np.ndarray:
    return read_image(Path(image)) if isinstance(image, str | PathLike) else as_rgb(np.asarray(image))
