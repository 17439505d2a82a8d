"""Time every feature through the commands, the API and the window, and print the tables of docs/speed.md.

    python -m benchmarks.speed [SECTION ...] [--write]

Without a name, the usual sections run, in about four minutes on two cores. The inputs are synthetic. Both sizes of
network are timed if the large ones are here. Peak memory is read as Linux and macOS give it. The window runs offscreen
unless QT_QPA_PLATFORM says otherwise.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import speed_sections as sections
from benchmarks.speed_inputs import Inputs
from benchmarks.speed_sections import Rows, printed_by
from benchmarks.speed_timing import CPU_VARIABLE, ROOT, counts_cpu
from benchmarks.speed_trials import beside_dlib
from shapestudio.__main__ import prepare_process

PAGE = ROOT / "docs" / "speed.md"

Section = Callable[[Inputs], Rows]

USUAL: dict[str, Section] = {
    "api": sections.api,
    "commands": sections.commands,
    "window": sections.window,
    "clicks": sections.clicks,
    "editing": lambda inputs: printed_by(inputs, "editing", *["--cpu"] * counts_cpu()),
    "first-run": sections.first_run,
    "scaling": sections.scaling,
    "large-image": sections.large_image,
}
"""The API comes first, since it compiles what the others would otherwise wait for."""
FURTHER: dict[str, Section] = {
    "formats": sections.formats,
    "large-project": sections.large_project,
    "long-batch": sections.long_batch,
    "playback": lambda inputs: printed_by(inputs, "playback"),
    "measure-page": lambda inputs: printed_by(inputs, "measure_page"),
    "review-page": lambda inputs: printed_by(
        inputs, "review_window", inputs.listed(inputs.trays(4, 100, 5), "polygons")
    ),
    "match-template": lambda inputs: printed_by(inputs, "rigid_parts", "speed"),
}


def markdown(rows: Rows) -> str:
    header, *body = rows
    if counts_cpu():
        header = [f"{header[0]} (processor time)".strip(), *header[1:]]
    is_text = [any(row[index][:1].isalpha() or row[index][:1] == "`" for row in body) for index in range(len(header))]
    first, *others = (f"| {' | '.join(row)} |" for row in (header, *body))
    return "\n".join([first, f"|{'|'.join('---' if text else '--:' for text in is_text)}|", *others])


def write(name: str, table: str) -> None:
    """In place of the table that follows the section's mark."""
    page, found = re.subn(
        rf"(<!-- {name} -->\n\n)(\|.*\n)*", lambda mark: f"{mark[1]}{table}\n", PAGE.read_text("utf-8")
    )
    if not found:
        sys.exit(f"{PAGE} has no mark for {name}")
    PAGE.write_text(page, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", help=f"usual: {', '.join(USUAL)}; further: {', '.join(FURTHER)}; or all")
    parser.add_argument("--write", action="store_true", help="also put the tables into docs/speed.md")
    parser.add_argument("--cpu", action="store_true", help="count the processor's time, for a busy machine")
    parser.add_argument("--labelme", metavar="PYTHON", help="a Python with labelme 7.9.1, for the section labelme")
    parser.add_argument(
        "--dlib",
        nargs=2,
        metavar=("PYTHON", "ETHZ"),
        help="a Python with dlib and OpenCV, and the data set, for the section dlib",
    )
    options, known = parser.parse_args(), USUAL | FURTHER
    if options.labelme:
        known["labelme"] = lambda inputs: printed_by(inputs, "annotator", "--labelme", options.labelme)
    if options.dlib:
        known["dlib"] = partial(beside_dlib, options.dlib[0], Path(options.dlib[1]).resolve())
    groups = {"usual": USUAL, "further": FURTHER, "all": known}
    chosen = [name for word in options.sections or ["usual"] for name in groups.get(word, [word])]
    if unknown := set(chosen) - set(known):
        parser.error(f"there is no section {min(unknown)}, or its option is missing")
    if options.cpu:
        os.environ[CPU_VARIABLE] = "1"
    prepare_process()
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder))
        for name in dict.fromkeys(chosen):
            began, table = time.perf_counter(), markdown(known[name](inputs))
            print(f"## {name}, in {time.perf_counter() - began:.0f} s\n\n{table}\n", flush=True)
            if options.write:
                write(name, table)


if __name__ == "__main__":
    main()
