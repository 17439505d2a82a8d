"""The section of speed.py that times whole commands on ETHZ, in turn with those of dlib_grabcut.py."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.accuracy_trials import papers_trial
from benchmarks.speed_inputs import Inputs
from benchmarks.speed_sections import Rows
from benchmarks.speed_timing import ROOT, command, figure, python
from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.io.formats import write_annotations
from shapestudio.workflows.converting import read_data_set

REPEATS = 3


def beside_dlib(interpreter: str, folder: Path, inputs: Inputs) -> Rows:
    """Means over the classes, on the first trial of each."""
    yield "", "Shape Studio", "dlib with GrabCut", "Times as fast"
    data, times = read_data_set(folder), []

    def listed(images: Sequence[AnnotatedImage], label: str) -> Path:
        boxed = (
            replace(one, name=str(one.path), annotations=tuple(Annotation(label, box) for box in one.boxes(label)))
            for one in images
        )
        write_annotations(DataSet(tuple(boxed), (label,)), "coco", path := inputs.new(".json"))
        return path

    def both(verb: str, ours: Sequence[object], theirs: Sequence[object], outputs: Sequence[Path]) -> np.ndarray:
        """The best of each. They take turns, so that a busy spell of the machine slows both."""
        seconds = []
        for _ in range(REPEATS):
            for path in outputs:
                path.unlink(missing_ok=True)
            peer = python(ROOT / "benchmarks" / "dlib_grabcut.py", verb, *theirs, outputs[1], interpreter=interpreter)
            seconds.append([command(verb, *ours, "-o", outputs[0]).seconds, peer.seconds])
        return np.min(seconds, axis=0)

    with inputs.networks("small"):
        for label in data.classes:
            trial = papers_trial(data, label, 0, Namespace(most=None))
            training, test = listed(trial.training, label), listed(trial.test, label)
            ours, theirs = models = inputs.new(".shapemodel"), inputs.new(".svm")
            results = inputs.new(".json"), inputs.new(".json")
            learning = both("learn", (training,), (training,), models)
            searching = both("detect", (ours, test, "--min-score", 0), (test, theirs), results)
            tracing = both("trace", (ours, training), (training, theirs), results)
            times.append([learning, 1000 * searching / len(trial.test), 1000 * tracing / len(trial.training)])
    names = "`learn`, s", "`detect`, ms an image", "`trace` in the training boxes, ms an image"
    for name, (our_time, their_time) in zip(names, np.mean(times, axis=0), strict=True):
        yield name, figure(our_time), figure(their_time), f"{their_time / our_time:.2f}"
