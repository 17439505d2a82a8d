"""Measure how a feature network answers to ordinary photographs: the `Statistics` that go with it in the catalogue."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from shapestudio.annotations import AnnotatedImage
from shapestudio.detection.model import ClassModel, Origin
from shapestudio.detection.scoring import SHAPE_WEIGHTS, Scorer
from shapestudio.features.contours import Contours, find_contours
from shapestudio.io.images import list_images, read_image
from shapestudio.learning.examples import LearningTask, spread
from shapestudio.learning.shape_method import learn_shape_model
from shapestudio.networks.catalogue import FEATURE_NETWORKS, Networks
from shapestudio.networks.features import FIRST_FEATURES, FeatureNetwork
from shapestudio.parallel import ordered_map
from shapestudio.progress import silent
from shapestudio.settings import DetectSettings, LearnSettings
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.examples import load_examples

LEVELS = (9, 12, 15)
"""Cells of 8, 16 and 32 working pixels, which are those of objects from a tenth to half of the image."""
IMAGES_OF_A_CLASS = 10


def cell_statistics(scenes: Sequence[Contours]) -> dict[str, float]:
    roots, pairs = [], []
    for cells in (scene.cells for scene in scenes):
        roots += [np.sqrt(cells.edges(cells.side(level) / cells.frame.pixel)).ravel() for level in LEVELS]
        for down, across in map(cells.pooling, LEVELS):
            pooled = down @ cells.appearance.transpose(2, 0, 1) @ across.T
            pairs.append(np.corrcoef(pooled[..., 1:].ravel(), pooled[..., :-1].ravel())[0, 1])
    return {
        "usual_edge": float(np.mean([one.mean() for one in roots])),
        "edge_gain": float(1 / np.mean([one.std() for one in roots])),
        "neighbour_correlation": float(np.mean(pairs)),
    }


def learned(images: Sequence[AnnotatedImage], label: str, network: FeatureNetwork) -> ClassModel:
    chosen = spread([image for image in images if image.boxes(label)], IMAGES_OF_A_CLASS)
    examples = [load_examples(image, {label: image.boxes(label)}, None, network)[label] for image in chosen]
    task = LearningTask(label, examples, Origin(), LearnSettings(method="shape"), Networks(network.name))
    return learn_shape_model(task, silent)[0]


def best_logit(model: ClassModel, scene: Contours) -> float:
    scorer, candidates = Scorer(SHAPE_WEIGHTS, 0.0), model.search(scene, DetectSettings()).candidates
    return max((scorer.logit(one.terms) for one in candidates), default=0.0)


def clutter_level(classes: list[tuple[Sequence[AnnotatedImage], str]], scenes: Sequence[Contours]) -> float:
    """The median over the classes."""
    models = [learned(images, label, scenes[0].network) for images, label in classes]
    logits = [list(ordered_map(partial(best_logit, model), scenes)) for model in models]
    return float(np.median(np.quantile(logits, 0.8, axis=1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of ordinary ones that the network was not trained on")
    parser.add_argument("annotations", type=Path, help="boxes of a few real classes that those photographs lack")
    parser.add_argument("--network", choices=FEATURE_NETWORKS, default=FIRST_FEATURES.name)
    parser.add_argument("--most", type=int, default=100, help="photographs")
    args = parser.parse_args()
    photographs = [read_image(path) for path in spread(list_images(args.photographs), args.most)]

    def analysed(network: FeatureNetwork) -> list[Contours]:
        return list(ordered_map(partial(find_contours, network=network), photographs))

    network = FEATURE_NETWORKS[args.network]
    statistics = replace(network.statistics, **cell_statistics(analysed(network)))
    # The models whose false alarms are counted must already be learned with the new figures.
    network = FEATURE_NETWORKS[args.network] = replace(network, statistics=statistics)
    images = read_data_set(args.annotations).images
    labels = sorted({one.label for image in images for one in image.annotations})
    statistics = replace(statistics, shape_clutter=clutter_level([(images, one) for one in labels], analysed(network)))
    print(f"Statistics({', '.join(f'{name}={value:.3g}' for name, value in vars(statistics).items())})")


if __name__ == "__main__":
    main()
