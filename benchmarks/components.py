"""At which stage the default method loses objects, and what the shape's terms add to its score."""

import argparse
import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.detection.combined.locating_model import LocatingModel
from shapestudio.detection.combined.team_search import TeamSearch
from shapestudio.detection.combined.terms import HIDDEN, LOOKS, PIECE, SHAPE
from shapestudio.detection.competition import SAME_OBJECT
from shapestudio.detection.results import Detection
from shapestudio.detection.search import detect
from shapestudio.evaluation.measures import Evaluation, measure
from shapestudio.features.analysed import AnalysedImage
from shapestudio.geometry.boxes import overlaps
from shapestudio.io.images import read_image
from shapestudio.parallel import ordered_map
from shapestudio.progress import silent
from shapestudio.settings import NETWORKS, DetectSettings, LearnSettings
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.learning import Learned, learn_classes

LEFT_OUT = {"all terms": (), "without shape": (*SHAPE, HIDDEN), "shape alone": (*LOOKS, PIECE, HIDDEN)}
"""The same detections are ranked again, with these terms at their usual values."""

Models = Mapping[str, LocatingModel]


def divided(images: Sequence[AnnotatedImage], boxes: int) -> tuple[list[AnnotatedImage], list[AnnotatedImage]]:
    """Random images until each class has so many boxes, and the others."""
    training, others, counts = [], [], Counter[str]()
    for image in random.Random(0).sample(images, len(images)):
        labels = [one.label for one in image.annotations if not one.is_ignored]
        if any(counts[label] < boxes for label in labels):
            training.append(image)
            counts.update(labels)
        else:
            others.append(image)
    return training, others


def learned(images: Sequence[AnnotatedImage], labels: Sequence[str], networks: str) -> Models:
    outcomes = learn_classes(images, labels, settings=LearnSettings(networks=networks), watched=False)
    models = {}
    for label, one in outcomes:
        if not isinstance(one, Learned):
            print(f"{label} was not learned: {one}")
        elif isinstance(one.model, LocatingModel):
            models[label] = one.model
    return models


def proposed(team: Sequence[LocatingModel], image: AnalysedImage) -> np.ndarray:
    """The boxes of all that their locator sights, of any class."""
    return TeamSearch(team, image, DetectSettings(), keep=False).sightings(silent).boxes


def searched(models: Models, image: AnnotatedImage) -> tuple[int, list[Detection]]:
    """How many of the true objects are proposed, and the detections at any score."""
    pixels, teams = AnalysedImage(read_image(image)), {one.team for one in models.values()}
    sighted = np.vstack([proposed([one for one in models.values() if one.team == team], pixels) for team in teams])
    true = [box for label in models for box in image.boxes(label)]
    count = np.count_nonzero(overlaps(true, sighted).max(axis=1, initial=0) > SAME_OBJECT)
    return int(count), detect(list(models.values()), pixels, settings=DetectSettings(min_score=0))


def evaluated(
    models: Models, found: Mapping[AnnotatedImage, Sequence[Detection]], left_out: Collection[str]
) -> list[Evaluation]:
    """For each class that the images show."""

    def scored(one: Detection) -> Annotation:
        model, terms = models[one.label], {name: value for name, value in one.terms.items() if name not in left_out}
        return Annotation(one.label, one.box, score=model.scorer(model.usual_terms | terms))

    results = [(image, list(map(scored, own))) for image, own in found.items()]
    return [one for one in (measure(results, label) for label in models) if one.objects]


def report(path: Path, boxes: int, most: int, networks: str) -> None:
    data = read_data_set(path)
    training, others = divided(data.images, boxes)
    models, tests = learned(training, data.classes, networks), others[:most]
    outcomes = list(ordered_map(lambda image: searched(models, image), tests))
    found = {image: own for image, (_, own) in zip(tests, outcomes, strict=True)}
    by_terms = {name: evaluated(models, found, left_out) for name, left_out in LEFT_OUT.items()}
    objects = sum(one.objects for one in by_terms["all terms"])
    print(f"{path}: {len(models)} classes from {len(training)} images; {objects} objects in {len(tests)} other images")
    if not objects:
        return
    stages = {"proposed": sum(count for count, _ in outcomes)}
    for name, threshold in (("ranked", 0), ("kept", 0.5)):
        stages[name] = sum(len(one.hits(threshold)) for one in by_terms["all terms"])
    precisions = {name: np.mean([one.average_precision for one in own]) for name, own in by_terms.items()}
    print("  objects:", ", ".join(f"{name} {count / objects:.1%}" for name, count in stages.items()))
    print("  mean AP:", ", ".join(f"{name} {value:.1%}" for name, value in precisions.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path, nargs="+", help="data sets in which every object has its box")
    parser.add_argument("--boxes", type=int, default=10, help="of each class to learn from, at least")
    parser.add_argument("--most", type=int, default=30, help="other images to search")
    parser.add_argument("--networks", choices=NETWORKS, default="small")
    args = parser.parse_args()
    for path in args.annotations:
        report(path, args.boxes, args.most, args.networks)


if __name__ == "__main__":
    main()
