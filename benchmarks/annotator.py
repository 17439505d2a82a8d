"""Time the annotator beside labelme, and print a table.

    python benchmarks/annotator.py [--labelme ENV/bin/python]

Each program is started through its own entry point, with fresh settings, on Qt's offscreen platform unless
QT_QPA_PLATFORM says otherwise. A time ends when the result has been painted. Memory is read from /proc, so this needs
Linux.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import skimage.data
from PIL import ExifTags, Image

STARTS = 5
ROWS = {
    "first window": ("First window, ms", "no later"),
    "folder": ("Folder of 10,000 images, ms", "half"),
    "upright cold": ("24 MP JPEG, not prefetched, ms", "half"),
    "rotated cold": ("24 MP JPEG with EXIF rotation, not prefetched, ms", "half"),
    "upright next": ("Next 24 MP JPEG after a pause, ms", "35"),
    "rotated next": ("Next 24 MP JPEG with EXIF rotation after a pause, ms", "35"),
    "upright memory": ("Peak memory while browsing them, MiB", "less"),
    "rotated memory": ("Peak memory while browsing rotated ones, MiB", "less"),
}


def make_inputs(root: Path) -> None:
    """Copies are hard links, so both programs read every file from the system's cache."""
    rng = np.random.default_rng(0)
    photograph = Image.fromarray(skimage.data.coffee())
    photograph.save(root / "small.jpg")
    for number in range(10_000):
        link(root / "small.jpg", root / "many" / f"{number // 500}" / f"{number}.jpg")
    # Grain makes the file as large, and as slow to decode, as a camera's.
    grain = rng.integers(-5, 6, (4000, 6000, 1), np.int16)
    large = Image.fromarray(np.clip(np.asarray(photograph.resize((6000, 4000))) + grain, 0, 255).astype(np.uint8))
    for name, orientation in (("upright", 1), ("rotated", 6)):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        large.save(root / f"{name}.jpg", quality=90, exif=exif)
        for number in range(30):
            link(root / f"{name}.jpg", root / name / f"{number:02}.jpg")


def link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.hardlink_to(source)


def probe(python: str, program: str, task: str, folder: Path) -> dict[str, list[float]]:
    for project in folder.glob("*.shapestudio"):
        project.unlink()
    with tempfile.TemporaryDirectory() as home:
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "HOME": home, "XDG_CONFIG_HOME": home}
        script = Path(__file__).with_name("annotator_probe.py")
        command = [python, script, program, task, folder, str(time.time())]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    if result.returncode or not result.stdout:
        sys.exit(f"{program} failed at {task}:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--labelme", metavar="PYTHON", help="a Python that has labelme 7.9.1")
    peer = parser.parse_args().labelme
    programs = {"shapestudio": sys.executable} | ({"labelme": peer} if peer else {})
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        make_inputs(root)
        # The programs take turns, so that a busy moment of the machine falls on both.
        tasks = [*[("start", "many")] * STARTS, ("browse", "upright"), ("browse", "rotated")]
        runs = [(program, *task) for task in tasks for program in programs]
        for program, task, folder in runs:
            for measure, values in probe(programs[program], program, task, root / folder).items():
                samples[program, measure] += values
    print("| Medians | Shape Studio | labelme | Ratio | Aim |\n|---|--:|--:|--:|---|")
    for measure, (title, aim) in ROWS.items():
        ours = statistics.median(samples["shapestudio", measure])
        theirs = statistics.median(samples["labelme", measure] or [0])
        beside = f"{theirs:.1f} | {ours / theirs:.2f}" if theirs else " | "
        print(f"| {title} | {ours:.1f} | {beside} | {aim} |")


if __name__ == "__main__":
    main()
