"""How well the review ranks mistakes that were planted in sound data sets.

    python benchmarks/review.py FOLDER...

Each folder holds a COCO file `truth.json` and its images. The data's own mistakes count as false alarms.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from planted_mistakes import KINDS, PLANTED, plant, sample

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.geometry.boxes import overlaps
from shapestudio.io.formats import read_annotations
from shapestudio.progress import silent
from shapestudio.reviewing.doubts import WORTH_A_LOOK, Reason, ReviewedObject
from shapestudio.reviewing.judging import judge
from shapestudio.workflows.reviewing import Looks, find_missing

REASONS = dict(zip(KINDS, Reason, strict=True))
COLUMNS = (
    "objects",
    "planted",
    *(f"AP {kind}" for kind in KINDS),
    "AP",
    "first 15%",
    "named",
    "reason",
    "alarms",
    "ms",
)


def ranked(
    images: list[AnnotatedImage], lost: list[list[Annotation]], search: bool
) -> list[tuple[ReviewedObject, str]]:
    """Each object with the kind of its mistake, the most doubtful first."""
    doubts = judge(images, Looks().of(images, silent)[0])
    rows = [
        (ReviewedObject(image, one, doubts.get(one, ())), one.extra.get(PLANTED, ""))
        for image in images
        for one in image.annotations
    ]
    # To point at either of two twins is to find the duplicate.
    for index in [index for index, (_, kind) in enumerate(rows) if kind == "duplicate"]:
        if rows[index - 1][0].strength > rows[index][0].strength:
            rows[index - 1 : index + 1] = (rows[index - 1][0], "duplicate"), (rows[index][0], "")
    if search:
        waiting = {image: [one.box for one in own] for image, own in zip(images, lost, strict=True)}
        for one in find_missing(images, doubts, silent)[0]:
            hits = np.flatnonzero(overlaps(one.annotation.box, waiting[one.image])[0] > 0.5)
            waiting[one.image] = [box for index, box in enumerate(waiting[one.image]) if index not in hits[:1]]
            rows.append((one, "missing" if len(hits) else ""))
    # Chance breaks ties, and not the order of planting.
    return sorted((rows[i] for i in np.random.default_rng(0).permutation(len(rows))), key=lambda row: -row[0].strength)


def average_precision(hits: np.ndarray, total: int) -> float:
    return 100 * (hits.cumsum() / np.arange(1, len(hits) + 1))[hits].sum() / total if total else np.nan


def figures(rows: list[tuple[ReviewedObject, str]], lost: int) -> list[float]:
    kinds = np.array([kind for _, kind in rows])
    totals = {kind: int((kinds == kind).sum()) for kind in KINDS} | {"missing": lost}
    planted, wrong = sum(totals.values()), kinds != ""
    named = np.array([one.strength >= WORTH_A_LOOK for one, _ in rows])
    reasons = [one.doubts[0].reason == REASONS[kind] for one, kind in rows if kind and one.strength >= WORTH_A_LOOK]
    return [
        len(rows),
        planted,
        *(average_precision(kinds[~wrong | (kinds == kind)] == kind, totals[kind]) for kind in KINDS),
        average_precision(wrong, planted),
        100 * wrong[: round(0.15 * len(rows))].sum() / planted,
        100 * (wrong & named).sum() / planted,
        100 * np.mean(reasons),
        100 * named[~wrong].mean(),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--objects", type=int, default=1000, help="of each data set")
    parser.add_argument("--share", type=float, default=0.02, help="of the objects, for each kind of mistake")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--missing", action="store_true", help="also learn models, and search for removed objects")
    options = parser.parse_args()
    print("| | " + " | ".join(COLUMNS) + " |\n" + "|---" * (len(COLUMNS) + 1) + "|")
    table = []
    for folder in options.folders:
        random = np.random.default_rng(options.seed)
        chosen = sample(read_annotations(folder / "truth.json").images, options.objects, random)
        images, lost = plant(chosen, options.share, random)
        start = time.process_time()
        rows = ranked(images, lost, options.missing)
        milliseconds = 1000 * (time.process_time() - start) / len(rows)
        table.append([*figures(rows, sum(map(len, lost)) * options.missing), milliseconds])
        show(folder.name, table[-1])
    show("Mean", np.ma.masked_invalid(table).mean(axis=0).filled(np.nan).tolist())


def show(name: str, values: list[float]) -> None:
    print(f"| {name} | " + " | ".join("" if np.isnan(value) else f"{value:.0f}" for value in values) + " |", flush=True)


if __name__ == "__main__":
    main()
