"""Describe close-ups of all sorts of things, which every judge learns as none of its classes. See docs/networks.md."""

import argparse
from pathlib import Path

import numpy as np
from figure_scenes import read_photographs
from object_scenes import Pictures

from shapestudio.geometry.boxes import Box
from shapestudio.learning.recognition.photographs import Figure
from shapestudio.networks.looks import LOOKS_NETWORK
from shapestudio.recognition.judge import proportions
from shapestudio.recognition.looks import DESCRIBERS
from shapestudio.recognition.reductions import Reductions

COUNT, SIDE, SHORTEST = 200, 224, 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path, help="the folder that figure_teacher.py filled")
    parser.add_argument("-o", "--output", type=Path, default=Path("resources/strangers-2.npy"))
    args = parser.parse_args()
    pictures, rows = Pictures(read_photographs(args.objects), np.random.default_rng(0)), []
    describer = DESCRIBERS[LOOKS_NETWORK.name]
    while len(rows) < COUNT:
        # Plain grains are left out, since many users' classes are just that.
        picture = pictures.lone(SIDE) if len(rows) % 2 else pictures.photograph(SIDE)
        figures = [Figure(Box.around(one.hull), (one.hull,), (), ()) for one in picture.things if one.certain]
        for figure in [one for one in figures if SHORTEST < one.length < 0.8 * SIDE][:1]:
            (looks,) = describer.describe([describer.close_up(Reductions(picture.rgb), figure.extent)])
            rows.append(np.r_[looks, proportions(figure.extent[None], SIDE)[0]])
    np.save(args.output, np.array(rows, np.float16))


if __name__ == "__main__":
    main()
