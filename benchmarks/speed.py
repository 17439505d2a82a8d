"""Time every feature through the API, the command line and the window, on synthetic inputs, and print tables.

    python benchmarks/speed.py [SECTION ...]

Without a name, all but the slow sections run; `all` runs those too. A command is timed as a whole process, with its
peak memory, so this needs Linux or macOS. The window runs offscreen unless QT_QPA_PLATFORM says otherwise.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from speed_inputs import SCENES, Inputs

import shapestudio
from shapestudio.cli.convert import FORMAT_NAMES
from shapestudio.cli.export import EXPORT_NAMES
from shapestudio.io.formats import EXPORT_FORMATS
from shapestudio.workflows.converting import convert, read_data_set
from shapestudio.workflows.selecting import MOST_BOXES

HERE = Path(__file__).parent
METHODS = ("combined", "shape", "window")

# A child's peak memory starts at its parent's, so a small process starts the command and reports on it.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - began, peak / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(status)
"""


class Row(NamedTuple):
    what: str
    seconds: float
    note: str = ""


def timed(what: str, work: Callable[[], object], repeats: int = 1) -> Row:
    """The best of the repeats."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return Row(what, min(times))


def python(*words: object, cache: Path | None = None) -> str:
    """What a new interpreter prints. With a new folder as `cache`, it has to compile."""
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ} | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    result = subprocess.run([sys.executable, *map(str, words)], env=environment, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return result.stdout


def command(what: str, *words: object, repeats: int = 1, cache: Path | None = None) -> Row:
    runs = (python("-c", _MEASURE, sys.executable, "-m", "shapestudio", *words, cache=cache) for _ in range(repeats))
    seconds, memory = min(tuple(map(float, printed.split())) for printed in runs)
    return Row(what, seconds, f"{memory:.0f} MiB")


def in_the_window(inputs: Inputs, title: str, boxes: int, scope: str, cache: Path | None = None) -> Iterator[Row]:
    project, box = inputs.project(f"project-{scope}", boxes), inputs.scenes[-1].annotations[0].box
    assert inputs.drawing.parent == project.parents[1]
    for line in python(HERE / "speed_window.py", project, scope, json.dumps(list(box)), cache=cache).splitlines():
        name, seconds, stall = json.loads(line)
        yield Row(f"{title}: {name}", seconds, f"longest stall {1000 * stall:.0f} ms")


def commands(inputs: Inputs) -> Iterator[Row]:
    """Each command, as a whole process"""
    model, boxes, few, root = inputs.model("combined"), inputs.boxes(SCENES), inputs.boxes(8), inputs.root
    one, out = inputs.scenes[-1].path, ("-o", root / "out.json")
    yield command("--help", "--help", repeats=5)
    yield command("info", "info", model, repeats=2)
    yield command("detect, one image", "detect", model, one, *out, repeats=3)
    yield command(f"trace, {SCENES} boxes", "trace", model, boxes, *out)
    yield command(f"detect, {SCENES} images", "detect", model, boxes, *out)
    yield command("evaluate those detections", "evaluate", out[1], boxes)
    yield command(f"learn, {SCENES} boxes", "learn", boxes, "-o", root / "out.shapemodel")
    yield command("sketch", "sketch", inputs.drawing, "-o", root / "out.shapemodel")
    yield command(f"convert, {SCENES} images", "convert", boxes, "--to", "yolo", "-o", root / "converted")
    yield command("export the shape", "export", model, "--to", "shape-svg", "-o", root / "out.svg")
    yield command("cross-validate, 8 boxes in 2 folds", "cross-validate", few, "--folds", 2)
    yield command("experiments, 8 images, one table", "experiments", few, "--trials", 1, "--table", "detection")
    yield command("demo", "demo", "--headless", "-o", root / "demo")


def first_run(inputs: Inputs) -> Iterator[Row]:
    """With nothing compiled"""
    words = ("detect", inputs.model("combined"), inputs.scenes[-1].path, "-o", inputs.root / "out.json")
    yield command("detect, one image", *words, cache=inputs.root / "cache-detect")
    words = ("learn", inputs.boxes(SCENES), "-o", inputs.root / "out.shapemodel")
    yield command(f"learn, {SCENES} boxes", *words, cache=inputs.root / "cache-learn")
    yield from in_the_window(inputs, "Window", SCENES, "first", cache=inputs.root / "cache-window")


def detection(inputs: Inputs) -> Iterator[Row]:
    """One image through the API, with decoding"""
    scene = inputs.scenes[-1]
    models = {name: shapestudio.load(inputs.model(name)) for name in (*METHODS, "sketch")}
    for name, model in models.items():
        yield timed(f"{name} model", partial(model.detect, scene.path), 3)
    default = models["combined"]
    yield timed("mirrored and turned by up to 30°", partial(default.detect, scene.path, mirror=True, rotation=30), 3)
    yield timed("trace one box", partial(default.trace, scene.path, scene.boxes(default.label)), 3)
    for megapixels, texture in ((0.2, False), (2, False), (24, False), (0.2, True), (2, True)):
        path = inputs.photograph(megapixels, texture=texture)
        yield timed(f"{'pure texture' if texture else 'photograph'}, {megapixels} MP", partial(default.detect, path), 2)


def batches(inputs: Inputs) -> Iterator[Row]:
    """Many images through the API"""
    model, count = shapestudio.load(inputs.model("combined")), 50
    boxes, options = inputs.boxes(count), {"output": inputs.root / "out.json", "keep": False}
    model.detect(inputs.scenes[0].path)
    for function in (shapestudio.trace, shapestudio.detect):
        run = partial(function, model, boxes, **options)
        one = timed(f"{function.__name__}, {count} images, one worker", partial(run, workers=1), 3)
        two = timed(f"{function.__name__}, {count} images, two workers", partial(run, workers=2), 3)
        yield from (one, two._replace(note=f"{one.seconds / two.seconds:.2f} times as fast"))
    four = partial(shapestudio.detect, [model] * 4, boxes, workers=2, **options)
    shared = timed("detect, four models at once", four, 3)
    yield shared._replace(note=f"{shared.seconds / two.seconds:.2f} times one model's time")
    yield timed(f"evaluate, {count} images", partial(shapestudio.evaluate, model, boxes))


def learning(inputs: Inputs) -> Iterator[Row]:
    """Learning through the API"""
    for method in METHODS:
        inputs.model(method)
        boxes = inputs.listed(inputs.fresh(f"learn-{method}", SCENES))
        yield timed(f"{method}, {SCENES} boxes", partial(shapestudio.learn, boxes, method=method))
    for count in (250, 2500):
        row = timed(f"combined, {count:,} boxes", partial(shapestudio.learn, inputs.boxes(count)))
        yield row._replace(note=f"a sample of {MOST_BOXES} is used" if count > MOST_BOXES else "")
    images = inputs.fresh("learn-again", SCENES + 1)
    shapestudio.learn(inputs.listed(images[:-1]))
    yield timed(f"combined, again after one more than {SCENES}", partial(shapestudio.learn, inputs.listed(images)))


def files(inputs: Inputs) -> Iterator[Row]:
    """Formats and exports through the API"""
    count, model = 250, shapestudio.load(inputs.model("combined"))
    for name in FORMAT_NAMES:
        target = inputs.root / f"as-{name}{EXPORT_FORMATS[name].suffix or ''}"
        yield timed(f"{count} images to {name}", partial(convert, inputs.boxes(count), name, target))
        if name not in ("masks", "csv"):
            yield timed("    and read again", partial(read_data_set, target, keep_missing=True))
    suffixes = {"model": ".shapemodel", "annealing": ".gif", "overlays": ""}
    for name in (one for one in EXPORT_NAMES if one not in FORMAT_NAMES):
        target = inputs.root / f"exported{suffixes.get(name, name.replace('shape-', '.'))}"
        yield timed(f"export {name}", partial(shapestudio.export, model, name, target, inputs.scenes[-1].path))


def window(inputs: Inputs) -> Iterator[Row]:
    """The window"""
    yield from in_the_window(inputs, f"{SCENES} boxes", SCENES, "all")


def crowded(inputs: Inputs) -> Iterator[Row]:
    """The window on a large project"""
    yield from in_the_window(inputs, "100,000 boxes", 100_000, "crowded")


def memory(inputs: Inputs) -> Iterator[Row]:
    """Long batches of small images, as a whole process"""
    for count in (1000, 10_000):
        words = (inputs.model("combined"), inputs.small_images(count), "-o", inputs.root / "out.json")
        row = command(f"detect, {count:,} images", "detect", *words)
        yield row._replace(note=f"{row.note}, for a file of {words[-1].stat().st_size / 2**20:.0f} MiB")


SECTIONS = {
    one.__name__.replace("_", "-"): one
    for one in (commands, detection, batches, learning, files, window, crowded, first_run, memory)
}
SCRIPTS = ("annotator", "playback")
SLOW = ("memory", *SCRIPTS)


def main() -> None:
    names = [*SECTIONS, *SCRIPTS]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"{', '.join(names)} or all; slow are {', '.join(SLOW)}")
    chosen = parser.parse_args().sections or [name for name in names if name not in SLOW]
    if unknown := set(chosen) - {*names, "all"}:
        parser.error(f"there is no section {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder))
        for name in names if "all" in chosen else dict.fromkeys(chosen):
            began = time.perf_counter()
            print(f"## {name}\n")
            if name in SCRIPTS:
                print(python(HERE / f"{name}.py"), end="")
            else:
                print(f"| {SECTIONS[name].__doc__} | Seconds | |\n|---|--:|---|")
                for row in SECTIONS[name](inputs):
                    print(f"| {row.what} | {row.seconds:.3f} | {row.note} |", flush=True)
            print(f"\nThis section took {time.perf_counter() - began:.0f} s.\n")


if __name__ == "__main__":
    main()
