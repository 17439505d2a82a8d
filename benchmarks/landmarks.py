"""How well landmarks are proposed on turned and mirrored photographs, and how well their confidence ranks the errors.

    python benchmarks/landmarks.py WINGS.json MICE.json [--networks large] [--examples 1 3]

Each file has one class with keypoints, and one object in each image.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from shapestudio.annotations import DOUBTFUL, AnnotatedImage, Annotation, DataSet
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement
from shapestudio.io.images import read_image
from shapestudio.landmarks.model import LandmarkModel
from shapestudio.landmarks.surroundings import Surroundings, upright
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.landmarks import learn_class_landmarks

TRIALS, TESTED = 3, 20
WRONG, GROSS = 2, 10
"""In % of the diagonal."""


def errors_and_scores(model: LandmarkModel, image: AnnotatedImage, rng: np.random.Generator) -> np.ndarray:
    """(n, 2) on a copy at any angle and on either side, whose box leaves the same margin around the landmarks."""
    (one,) = image.annotations
    lying: Placement = replace(upright(one.box), angle=rng.uniform(0, 2 * np.pi), mirrored=rng.random() < 0.5)
    side = round(1.5 * lying.size)
    rgb = Surroundings(read_image(image), one.box).patch(lying, 1.5, side)
    truth = (lying.to_model(one.keypoints[:, :2]) / 1.5 + 0.5) * side
    truth = truth[list(model.twins)] if lying.mirrored else truth
    margin = np.mean([one.box.width, one.box.height] - np.ptp(one.keypoints[:, :2], axis=0)) / 2
    found = model.propose(rgb, Annotation(one.label, Box.around(truth).grown(margin)))
    errors = 100 * np.linalg.norm(found.keypoints[:, :2] - truth, axis=1) / lying.size
    return np.column_stack([np.where(found.keypoints[:, 2], errors, 100), found.keypoint_scores])


def trial(data: DataSet, examples: int, networks: str, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    images = [data.images[index] for index in rng.permutation(len(data.images))]
    model, _ = learn_class_landmarks(replace(data, images=tuple(images[:examples])), data.classes[0], networks=networks)
    assert model is not None
    return np.vstack([errors_and_scores(model, image, rng) for image in images[-TESTED:]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--networks", default="small")
    parser.add_argument("--examples", nargs="+", type=int, default=[1, 3])
    options = parser.parse_args()
    for path in options.files:
        data = read_data_set(path)
        for examples in options.examples:
            start = time.process_time()
            errors, scores = np.vstack([trial(data, examples, options.networks, seed) for seed in range(TRIALS)]).T
            doubtful = scores < DOUBTFUL
            print(
                f"{data.classes[0]} from {examples}: error {errors.mean():.2f}",
                f"rank correlation {spearmanr(scores, errors)[0]:.2f}",
                f"doubtful {doubtful.sum()} of {len(errors)}",
                f"wrong {(errors > WRONG).sum()}, of which doubtful {(doubtful & (errors > WRONG)).sum()}",
                f"gross {(errors > GROSS).sum()}, of which doubtful {(doubtful & (errors > GROSS)).sum()}",
                f"{1000 * (time.process_time() - start) / (TRIALS * TESTED):.0f} ms of CPU an object",
                sep="; ",
            )


if __name__ == "__main__":
    main()
