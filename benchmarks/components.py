"""What each term of the default model's verifier adds, and which stage loses the objects that are missed."""

import argparse
import random
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.detection.competition import SAME_OBJECT
from shapestudio.detection.maps import Suppression
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection
from shapestudio.detection.scoring import Scorer
from shapestudio.evaluation.measures import measure
from shapestudio.features.contours import find_contours
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.images import read_image
from shapestudio.parallel import ordered_map
from shapestudio.settings import DetectSettings
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.learning import learn_class

SHAPE = ("matched points", "whole chains", "bending")
LEFT_OUT = {
    "all terms": (),
    "no window": ("window",),
    "no close-up": ("close-up",),
    "no shape": SHAPE,
    "shape alone": ("window", "close-up"),
}


def candidates(model: ClassModel, image: AnnotatedImage) -> list[Detection]:
    """With every close-up taken, since a scorer that lacks a term would skip different ones."""
    generous = replace(model, scorer=Scorer({}, 10.0))
    return generous.search(find_contours(read_image(image)), DetectSettings()).candidates


def detections(found: list[Detection], scorer: Scorer, image: AnnotatedImage, label: str) -> list[Annotation]:
    assert image.size is not None
    boxes, scores = [one.box.clipped(*image.size) for one in found], np.array([scorer(one.terms) for one in found])
    return [Annotation(label, boxes[i], score=scores[i]) for i in Suppression().survivors(boxes, scores)]


def fate(true: Box, found: list[Detection], final: list[Annotation]) -> str:
    if (overlaps(true, [one.box for one in final if (one.score or 0) >= 0.5]) > SAME_OBJECT).any():
        return "found"
    if (overlaps(true, [one.box for one in final]) > SAME_OBJECT).any():
        return "under 0.5"
    if (overlaps(true, [one.box for one in found]) > SAME_OBJECT).any():
        return "suppressed"
    return (
        "matched wrongly" if (overlaps(true, [one.peak.box for one in found]) > SAME_OBJECT).any() else "not proposed"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path, nargs="+")
    parser.add_argument("--most", type=int, default=60, help="test images with the class, and as many without")
    args = parser.parse_args()
    for path in args.annotations:
        data, precisions, fates = read_data_set(path), defaultdict(list), Counter[str]()
        for label in data.classes:
            images = random.Random(label).sample(data.images, len(data.images))
            having, lacking = ([one for one in images if bool(one.boxes(label)) == has] for has in (True, False))
            half = min((len(having) + 1) // 2, 50)
            model, tests = learn_class(having[:half], label).model, having[half:][: args.most] + lacking[: args.most]
            found = list(ordered_map(lambda image, model=model: candidates(model, image), tests))
            for name, absent in LEFT_OUT.items():
                scorer = replace(
                    model.scorer, weights={k: w for k, w in model.scorer.weights.items() if k not in absent}
                )
                results = [
                    (image, detections(own, scorer, image, label)) for image, own in zip(tests, found, strict=True)
                ]
                precisions[name].append(measure(results, label, name=name).average_precision)
                if not absent:
                    fates.update(
                        fate(box, own, final)
                        for (image, final), own in zip(results, found, strict=True)
                        for box in image.boxes(label)
                    )
        print(path, *(f"{name} {100 * np.mean(values):.1f}" for name, values in precisions.items()), sep="\n  AP, ")
        print("  objects:", dict(fates.most_common()), flush=True)


if __name__ == "__main__":
    main()
