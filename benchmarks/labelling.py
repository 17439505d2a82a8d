"""Count the actions with which a scripted user labels a data set in the real window, from an empty project.

    python benchmarks/labelling.py TRUTH.json... [--images 40] [--masks 0.8] [--pace SECONDS]

Each file is a COCO data set, of which a seeded sample is copied to a new folder. docs/labelling.md has the rules. It
uses the large networks if they are here; SHAPESTUDIO_NETWORKS set to an empty folder hides them.
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from labelling_hand import Hand, wait_until
from labelling_judge import Judge
from labelling_user import User
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QToolButton

from shapestudio.__main__ import prepare_process
from shapestudio.annotations import AnnotatedImage
from shapestudio.gui.shell.main_window import MainWindow
from shapestudio.io.formats import read_annotations
from shapestudio.project import read_project

WINDOW = 1920, 1040
"""Maximised on the commonest screen."""


@dataclass(frozen=True)
class Result:
    name: str
    actions: Counter[str]
    by_hand: int
    """A drag for each box, a key for each change of class, and a key for each image."""
    fits: np.ndarray
    """(objects, 2): the overlaps of box and mask with the truth."""
    delays: list[float]
    responses: list[float]
    cpu_seconds: float


def sample(truth: Path, count: int, seed: int, folder: Path) -> dict[str, AnnotatedImage]:
    """By their new names, which keep the order of the old ones."""
    images = sorted(read_annotations(truth).images, key=lambda one: one.name)
    chosen = sorted(random.Random(seed).sample(range(len(images)), min(count, len(images))))
    copies = {f"{place:04}{images[index].path.suffix}": images[index] for place, index in enumerate(chosen)}
    folder.mkdir()
    for name, image in copies.items():
        shutil.copy(image.path, folder / name)
    return copies


def actions_by_hand(images: list[AnnotatedImage]) -> int:
    actions, current = 0, None
    for image in images:
        labels = sorted({one.label for one in image.annotations}, key=lambda label: (label != current, label))
        actions += len(image.annotations) + sum(label != current for label in labels) + 1
        current = labels[-1] if labels else current
    return actions


def run(truth: Path, options: argparse.Namespace, scratch: Path) -> Result:
    images = sample(truth, options.images, options.seed, scratch / "images")
    judge = Judge(options.boxes, options.masks)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
    began, window = time.process_time(), MainWindow()
    try:
        window.resize(*WINDOW)
        window.show()
        window.files.open(scratch / "images")
        session, hand = window.session, Hand(window, options.pace)
        wait_until(lambda: session.is_open and not session.jobs.running and QApplication.activeWindow() is window)
        user = User(hand, judge)
        user.name_classes(sorted({one.label for image in images.values() for one in image.annotations}))
        if options.no_outlines:
            hand.click_on(window.page.inspector.outlines.follow, "options")
        if options.instructive_first:
            action = window.commands["teaching_order"]
            hand.click_on(next(one for one in action.associatedObjects() if isinstance(one, QToolButton)), "options")
        while not session.entry.finished:
            image, before = images[session.entry.name], hand.actions.copy()
            user.label(image)
            spent = ", ".join(f"{purpose} {count}" for purpose, count in (hand.actions - before).items())
            seconds = time.process_time() - began
            print(f"{image.name[-16:]}: {len(image.annotations)} objects; {spent}; {seconds:.0f} s", file=sys.stderr)
        path = session.project.path
    finally:
        window.close()
    saved = {image.name: image for image in read_project(path).images if image.finished}
    fits = [
        fit for name, one in images.items() for fit in judge.verify(one.annotations, saved[name].annotations, one.size)
    ]
    by_hand = actions_by_hand(list(images.values()))
    return Result(
        truth.parent.name,
        hand.actions,
        by_hand,
        np.array(fits),
        user.delays,
        hand.responses,
        time.process_time() - began,
    )


def together(results: list[Result]) -> Result:
    return Result(
        "Together",
        sum((one.actions for one in results), Counter()),
        sum(one.by_hand for one in results),
        np.vstack([one.fits for one in results]),
        [delay for one in results for delay in one.delays],
        [response for one in results for response in one.responses],
        sum(one.cpu_seconds for one in results),
    )


def report(results: list[Result], *, masks: bool) -> None:
    kind = "mask" if masks else "box"
    print(f"| | Objects | Actions | An object | Drawing every box | Mean {kind} IoU | Ready in 1 s | CPU s |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for one in results:
        objects, actions = len(one.fits), one.actions.total()
        print(
            f"| {one.name} | {objects} | {actions} | {actions / objects:.2f} | {one.by_hand / objects:.2f}"
            f" | {one.fits[:, int(masks)].mean():.2f} | {sum(delay <= 1 for delay in one.delays)} of {len(one.delays)}"
            f" | {one.cpu_seconds:.0f} |"
        )
    for one in results:
        print(f"\n{one.name}: " + ", ".join(f"{purpose} {count}" for purpose, count in one.actions.most_common()))
        print(f"Proposals after turning to an image: {_spread(one.delays)}")
        print(f"A box drawn during learning: {_spread(one.responses)}")


def _spread(seconds: list[float]) -> str:
    if not seconds:
        return "none"
    return f"median {1000 * np.median(seconds):.0f} ms, worst {1000 * max(seconds):.0f} ms, of {len(seconds)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("truth", nargs="+", type=Path)
    parser.add_argument("--images", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--boxes", type=float, default=0.5, help="the IoU from which a box is right")
    parser.add_argument("--masks", type=float, default=0, help="the IoU that every mask must reach")
    parser.add_argument("--pace", type=float, default=0, help="seconds for each action, and no waiting for learning")
    parser.add_argument("--no-outlines", action="store_true", help="switch automatic outlines off")
    parser.add_argument("--instructive-first", action="store_true", help="take the images in that order")
    options = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    prepare_process()
    application = QApplication([])
    results = []
    for truth in options.truth:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(run(truth, options, Path(scratch)))
    report([*results, together(results)] if len(results) > 1 else results, masks=bool(options.masks))
    application.quit()


if __name__ == "__main__":
    main()
