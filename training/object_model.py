"""The object network, in PyTorch: from what the boundary network sees, the box of the object under each cell."""

import torch
from model import unit
from torch import Tensor, nn
from torch.nn import functional as F


class ObjectNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(nn.Conv2d(2, 16, 4, 2, 1), nn.ReLU(), unit(16, 32, stride=2))
        self.entry = unit(32 + 40, 48, 1)
        self.down = unit(48, 64, stride=2)
        self.looks = unit(64, 64, 1)
        self.context = nn.ModuleList([unit(64, 64), unit(64, 64, dilation=2), unit(64, 64)])
        self.up = unit(64, 48, 1)
        self.merges = nn.ModuleList([unit(48, 48), unit(48, 48)])
        self.last = nn.Conv2d(48, 9, 1)
        nn.init.zeros_(self.last.weight)
        nn.init.constant_(self.last.bias[:1], -2.0)

    def forward(self, lines: Tensor, texture: Tensor, appearance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`lines` are boundaries and local contrast, at half the resolution.

        For each cell: the logit of its box's overlap with the true one; the logarithms of the distances to the box's
        four sides; the long axis as a doubled angle's cosine and sine; the logarithms of the length and the width.
        Then its two last hidden layers, from which a class learns its own answers.
        """
        fine = self.entry(torch.cat([self.fine(lines), texture], dim=1))
        coarse = self.down(fine) + self.looks(appearance)
        for layer in self.context:
            coarse = coarse + layer(coarse)
        fine = fine + F.interpolate(self.up(coarse), scale_factor=2.0, mode="bilinear")
        for layer in self.merges:
            fine = fine + layer(fine)
        return self.last(fine), fine, coarse


class Shipped(nn.Module):
    """All that is known of each cell in one array (rows, columns, channels), with the answers first."""

    def __init__(self, network: ObjectNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, lines: Tensor, texture: Tensor, appearance: Tensor) -> Tensor:
        answers, fine, coarse = self.network(lines, texture, appearance)
        looks = appearance / ((appearance * appearance).mean(dim=1, keepdim=True) + 0.1).sqrt()
        wide = F.interpolate(torch.cat([coarse, looks], dim=1), scale_factor=2.0, mode="bilinear")
        return torch.cat([answers, fine, wide, texture], dim=1).permute(0, 2, 3, 1)
