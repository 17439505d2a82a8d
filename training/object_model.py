"""The object network, in PyTorch: from a picture, the box of the object under each cell.

It has only layers that are quick in 8-bit integers: convolutions, rectifiers, sums and repeated cells.
"""

import torch
from figure_model import Trunk
from model import IMAGENET_DEVIATION, IMAGENET_MEAN, unit
from torch import Tensor, nn
from torch.nn import functional as F

from shapestudio.networks.objects import GREY


def repeated(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0)


def repeated_as(x: Tensor, finer: Tensor) -> Tensor:
    """The finer map may have an odd number of rows or columns."""
    return repeated(x)[:, :, : finer.shape[2], : finer.shape[3]]


def channels_first(x: Tensor) -> Tensor:
    return x.permute(0, 3, 1, 2)


def channels_last(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1)


def trunk_for_levels() -> Trunk:
    """For four channels of levels less `GREY`. The runtime is three times as slow with three, so one is a dummy."""
    trunk = Trunk().requires_grad_(False)
    stem, (mean, deviation) = trunk[0], 255 * torch.tensor([IMAGENET_MEAN, IMAGENET_DEVIATION])[..., None, None]
    stem.bias += (stem.weight * stem.gain * (GREY - mean) / deviation).sum(dim=(1, 2, 3))
    stem.weight = nn.Parameter(F.pad(stem.weight / deviation, (0, 0, 0, 0, 0, 1)), requires_grad=False)
    return trunk


def plain(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    return unit(inputs, outputs, size, stride=stride)[:2]


class ObjectNetwork(nn.Module):
    def __init__(self, trunk: Trunk) -> None:
        super().__init__()
        self.trunk = trunk
        self.from4, self.from_contrast = plain(32, 32, 3), plain(4, 32, 3)
        self.down8, self.from8, self.mix8 = plain(32, 64, 3, 2), plain(64, 64, 1), unit(64, 48)
        self.down16, self.from16, self.from32 = unit(48, 64, stride=2), unit(96, 64, 1), unit(128, 64, 1)
        self.context = nn.ModuleList([unit(64, 64), unit(64, 64, dilation=2), unit(64, 64)])
        self.up8 = unit(64, 48, 1)
        self.merges = nn.ModuleList([unit(48, 48), unit(48, 48)])
        self.last = nn.Linear(48, 9)
        nn.init.zeros_(self.last.weight)
        nn.init.constant_(self.last.bias[:1], -2.0)

    def forward(self, pixels: Tensor, contrast: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        """The inputs are as `shapestudio.networks.objects.inputs_of` gives them, less `GREY`.

        For each cell: the logit of its box's overlap with the true one; the logarithms of the distances to the box's
        four sides; the long axis as a doubled angle's cosine and sine; the logarithms of the length and the width.
        Then its last hidden layer and the trunk's last maps, from which a class learns its own answers.
        """
        _, seen4, seen8, seen16, seen32 = self.trunk(channels_first(pixels))
        lines = (self.from4(seen4) + self.from_contrast(channels_first(contrast))).relu()
        fine = self.mix8((self.down8(lines) + self.from8(seen8)).relu())
        coarse = self.down16(fine) + self.from16(seen16) + repeated_as(self.from32(seen32), seen16)
        for layer in self.context:
            coarse = coarse + layer(coarse)
        fine = fine + repeated(self.up8(coarse))
        for layer in self.merges:
            fine = fine + layer(fine)
        return self.last(channels_last(fine)), fine, [seen8, seen16, seen32]
