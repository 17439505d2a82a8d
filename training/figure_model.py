"""The figure network: which pixels belong to the object, given its box and a rough silhouette."""

import torch
from model import Pixels, unit
from torch import Tensor, nn
from torch.nn import functional as F


def doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


def among_lookalikes(looks: Tensor, others: Tensor, values: Tensor) -> Tensor:
    """For each cell, the mean of `values` over the other cells that look like it: a colour model, learned."""
    queries, keys = (F.normalize(one.flatten(2), dim=1) for one in (looks, others))
    attention = (queries.transpose(1, 2) @ (16 * keys)).softmax(dim=2)
    means = attention @ values.flatten(2).transpose(1, 2)
    return means.transpose(1, 2).reshape(looks.shape[0], -1, looks.shape[2], looks.shape[3])


class FigureNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.colour = nn.Sequential(unit(3, 16, 1), nn.Conv2d(16, 16, 1))
        self.texture_look = nn.Conv2d(40, 16, 1)
        self.coarse_look = nn.Sequential(unit(40 + 64 + 16, 48, 1), nn.Conv2d(48, 16, 1))
        self.down2 = unit(6, 16, stride=2)
        self.down4 = unit(16, 32, stride=2)
        self.down8 = unit(32, 48, stride=2)
        self.mix8 = nn.Sequential(unit(48 + 40 + 4, 48, 1), unit(48, 48))
        self.down16 = unit(48, 64, stride=2)
        self.mix16 = unit(64 + 64, 64, 1)
        self.context = nn.ModuleList(unit(64, 64, dilation=dilation) for dilation in (1, 2, 4))
        self.narrow16 = unit(64, 48, 1)
        self.up8 = nn.Sequential(unit(48, 48), unit(48, 32, dilation=2))
        self.rough = nn.Conv2d(32, 1, 1)
        self.side4 = unit(32 + 2, 32, 1)
        self.up4 = nn.Sequential(unit(32, 32), unit(32, 16))
        self.up2 = unit(16, 16)
        self.pixels = Pixels()

    def forward(self, planes: Tensor, texture: Tensor, appearance: Tensor) -> tuple[Tensor, Tensor]:
        """`planes` are red, green, blue, boundaries, the box and the silhouette. Logits at strides 1 and 8."""
        small = F.avg_pool2d(planes, 4)
        colour, guide = self.colour(small[:, :3]), F.avg_pool2d(small[:, 4:], 2)
        colour8 = F.avg_pool2d(colour, 2)
        look = self.coarse_look(torch.cat([texture, doubled(appearance), colour8], dim=1))
        hints = [among_lookalikes(one, one[..., ::2], guide[..., ::2]) for one in (look, colour8)]

        x2 = self.down2(planes)
        x4 = self.down4(x2)
        x8 = self.mix8(torch.cat([self.down8(x4), texture, *hints], dim=1))
        x16 = self.mix16(torch.cat([self.down16(x8), appearance], dim=1))
        for layer in self.context:
            x16 = x16 + layer(x16)
        x8 = self.up8(x8 + doubled(self.narrow16(x16)))
        rough = self.rough(x8)

        fine = colour + doubled(self.texture_look(texture))
        known = torch.cat([rough.sigmoid(), guide[:, :1]], dim=1)
        hint = among_lookalikes(fine, fine[..., ::2, ::4], known[..., ::2])
        x4 = self.up4(doubled(x8) + self.side4(torch.cat([x4, hint], dim=1)))
        return self.pixels(self.up2(doubled(x4) + x2)), rough
