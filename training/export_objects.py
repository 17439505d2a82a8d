"""Write the object network and the judge's network, which has the same trunk, as ONNX. See docs/networks.md."""

import argparse
from pathlib import Path

import numpy as np
import torch
from eight_bit import export_eight_bit
from figure_model import Trunk
from figure_scenes import read_photographs
from object_model import ObjectNetwork, channels_first, channels_last, repeated, repeated_as, trunk_for_levels
from object_scenes import Pictures
from torch import Tensor, nn
from torch.nn import functional as F

from shapestudio.networks.looks import LOOKS_NETWORK
from shapestudio.networks.objects import GREY, OBJECT_NETWORK, inputs_of

EXAMPLES = 128
"""Pictures of 224 pixels, from which the principal components and the ranges of the layers are measured."""


class Components(nn.Linear):
    """The principal components of a map, with their channels last. At a power of 1 each has a variance of 1."""

    def __init__(self, maps: Tensor, count: int, power: float = 1) -> None:
        cells = maps.transpose(0, 1).flatten(1)
        variances, axes = (one.flip(-1)[..., :count] for one in torch.linalg.eigh(torch.cov(cells)))
        weight = (axes / variances ** (power / 2)).T / (variances ** (1 - power)).mean().sqrt()
        super().__init__(len(cells), count)
        self.load_state_dict({"weight": weight, "bias": -weight @ cells.mean(dim=1)})

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(channels_last(maps))


class Doubling(nn.Conv2d):
    """Bilinear interpolation, as a blur of repeated cells, which is far quicker in 8 bits."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, 3, 1, 1, groups=channels, bias=False)
        taps = torch.tensor([0.25, 0.5, 0.25])
        self.weight.copy_(taps.outer(taps))

    def forward(self, x: Tensor) -> Tensor:
        return channels_last(super().forward(repeated(x)))


def normalised(cells: Tensor) -> Tensor:
    return cells / (cells * cells).mean(dim=3, keepdim=True).clamp(min=0.2).sqrt()


class Cells(nn.Module):
    """All that is known of each cell in one array (pictures, rows, columns, channels), with the answers first."""

    def __init__(self, network: ObjectNetwork, maps: list[Tensor]) -> None:
        super().__init__()
        self.network = network
        self.texture, self.parts, self.wholes = map(Components, maps, (64, 48, 32))
        self.looks = Doubling(48 + 32)

    def forward(self, pixels: Tensor, contrast: Tensor, colours: Tensor) -> Tensor:
        answers, fine, (seen8, seen16, seen32) = self.network(pixels, contrast)
        looks = torch.cat([normalised(self.parts(seen16)), normalised(self.wholes(repeated_as(seen32, seen16)))], dim=3)
        maps = channels_last(fine), self.looks(channels_first(looks)), self.texture(seen8)
        return torch.cat([answers, *maps, colours], dim=3)


class Looks(nn.Module):
    """From close-ups to the parts of their descriptions that `shapestudio.networks.looks` lists."""

    def __init__(self, trunk: Trunk, maps: list[Tensor]) -> None:
        super().__init__()
        self.trunk = trunk
        self.texture, self.parts, self.wholes = map(Components, maps, (32, 64, 32))
        self.meaning = Components(maps[-1], 128, power=0.5)

    def forward(self, pixels: Tensor) -> Tensor:
        seen8, seen16, seen32 = self.trunk(channels_first(pixels))[2:]
        texture, parts = self.texture(seen8), normalised(self.parts(seen16))
        meaning, middle = normalised(self.meaning(seen32)), texture[:, 3:-3, 3:-3]
        pieces = [
            normalised(_pooled(texture[..., :16], 3)),
            _pooled(parts[..., :32], 2),
            normalised(self.wholes(seen32)),
            middle.mean(dim=(1, 2)),
            middle.std(dim=(1, 2), correction=0),
            *(one.mean(dim=(1, 2)) for maps in (parts, meaning) for one in (maps, maps[:, 1:-1, 1:-1])),
        ]
        return torch.cat([one.flatten(1) for one in pieces], dim=1)


def _pooled(cells: Tensor, side: int) -> Tensor:
    return channels_last(F.avg_pool2d(channels_first(cells), side))


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path, help="the folder that figure_teacher.py filled")
    parser.add_argument("weights", type=Path, help="the file that train_objects.py wrote")
    parser.add_argument("-o", "--output", type=Path, default=Path("resources"), help="a folder")
    args = parser.parse_args()
    network = ObjectNetwork(trunk_for_levels()).eval()
    network.load_state_dict(torch.load(args.weights))
    pictures = Pictures(read_photographs(args.objects), np.random.default_rng(0))
    drawn = [inputs_of((pictures.draw if row % 2 else pictures.photograph)(224).rgb) for row in range(EXAMPLES)]
    inputs = {name: torch.from_numpy(np.array([one[name] for one in drawn])) for name in drawn[0]}
    maps = network.trunk(channels_first(inputs["pixels"].float() - GREY))[2:]
    export_eight_bit(Cells(network, maps).eval(), inputs, "cells", GREY, args.output / OBJECT_NETWORK.file)
    side = LOOKS_NETWORK.side
    close_ups = inputs["pixels"].unfold(1, side, side).unfold(2, side, side).flatten(0, 2)
    looks = Looks(network.trunk, maps).eval()
    export_eight_bit(looks, {"pixels": channels_last(close_ups)}, "looks", GREY, args.output / LOOKS_NETWORK.file)


if __name__ == "__main__":
    main()
