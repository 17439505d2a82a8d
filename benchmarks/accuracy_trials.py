"""The splits of accuracy.py. A trial hands the public API files that hold only what it may know."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import shapestudio
from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.workflows.converting import write_data_set
from shapestudio.workflows.cross_validation import shuffled_sides
from shapestudio.workflows.experiments.trials import MOST_TRAINING_IMAGES

FEWEST_IMAGES, MOST_IMAGES = 3, 20
"""That a trial of few boxes learns from."""
TEST_IMAGES = 30


@dataclass(frozen=True)
class Trial:
    data: DataSet
    labels: Sequence[str]
    """The classes that are learned."""
    training: Sequence[AnnotatedImage]
    test: Sequence[AnnotatedImage]
    options: Namespace

    def learn(self, *shown: str) -> shapestudio.Model:
        """From the boxes, and these other fields of the objects."""
        with self._file(_chosen(self.training, lambda one: one.label in self.labels), *shown) as path:
            return shapestudio.learn(path, method=self.options.method, networks=self.options.networks)

    def detect(self, model: shapestudio.Model, min_score: float) -> list[tuple[AnnotatedImage, Sequence[Annotation]]]:
        with self._file([replace(image, annotations=()) for image in self.test]) as path:
            found = shapestudio.detect(model, path, min_score=min_score).images
        return [(image, ours.annotations) for image, ours in zip(self.test, found, strict=True)]

    def tested(self, wanted: Callable[[Annotation], bool], any_class: bool = False) -> list[AnnotatedImage]:
        """The test images with only these objects."""
        return _chosen(self.test, lambda one: (any_class or one.label in self.labels) and wanted(one) and not one.crowd)

    def trace(
        self, model: shapestudio.Model | None, images: Sequence[AnnotatedImage]
    ) -> list[tuple[AnnotatedImage, Annotation, Annotation]]:
        """Each object's image, the true object, and what `trace` makes of its box and clicks."""
        with self._file(images, "clicks") as path:
            traced = shapestudio.trace(model, path, networks=self.options.networks).images
        return [
            (image, *pair)
            for image, ours in zip(images, traced, strict=True)
            for pair in zip(image.annotations, ours.annotations, strict=True)
        ]

    @contextmanager
    def _file(self, images: Sequence[AnnotatedImage], *shown: str) -> Iterator[Path]:
        def bare(one: Annotation) -> Annotation:
            return Annotation(one.label, one.box, crowd=one.crowd, **{name: getattr(one, name) for name in shown})

        stripped = tuple(replace(image, annotations=tuple(map(bare, image.annotations))) for image in images)
        with TemporaryDirectory() as folder:
            write_data_set(replace(self.data, images=stripped), "coco", path := Path(folder, "boxes.json"))
            yield path


def few_box_trial(data: DataSet, seed: str, options: Namespace) -> Trial:
    """Images of one random half are taken until each class has enough boxes. The test images are from the other."""
    count = len(data.images)
    images, training, boxes = Random(seed).sample(data.images, count), [], Counter[str]()
    for image in images[: count // 2]:
        labels = [one.label for one in image.annotations]
        is_needed = len(training) < min(FEWEST_IMAGES, options.boxes) or any(
            boxes[one] < options.boxes for one in labels
        )
        if labels and is_needed and len(training) < MOST_IMAGES:
            training.append(image)
            boxes.update(labels)
    return Trial(data, list(boxes), training, images[count // 2 :][: options.most or TEST_IMAGES], options)


def papers_trial(data: DataSet, label: str, seed: int, options: Namespace) -> Trial:
    """The split of `shapestudio experiments`."""
    positives, negatives = shuffled_sides(data.images, label, Random(f"{label}/{seed}"))
    count = min((len(positives) + 1) // 2, MOST_TRAINING_IMAGES)
    return Trial(
        data, [label], positives[:count], positives[count:][: options.most] + negatives[: options.most], options
    )


def _chosen(images: Sequence[AnnotatedImage], wanted: Callable[[Annotation], bool]) -> list[AnnotatedImage]:
    """Those that have such objects, without their others."""
    kept = (replace(image, annotations=tuple(filter(wanted, image.annotations))) for image in images)
    return [image for image in kept if image.annotations]
