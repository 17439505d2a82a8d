"""The figure network: which pixels of a view belong to the object that the prompts mean."""

import torch
from huggingface_hub import hf_hub_download
from model import IMAGENET_DEVIATION, IMAGENET_MEAN, Pixels, Weights, unit
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

STARTING_POINT = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
PROMPT_PLANES = 5
LIKENESS_SHARPNESS = 16.0
"""Multiplies the cosine between two cells, before the softmax over all cells."""


class Pretrained(nn.Module):
    """A convolution of the starting point. Its normalisation is a fixed gain, so that one learning rate suits all."""

    def __init__(self, weights: Weights, name: str, norm: str, *, stride: int = 1, linear: bool = False) -> None:
        super().__init__()
        gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        self.register_buffer("gain", gain[:, None, None, None])
        self.weight = nn.Parameter(weights[f"{name}.weight"])
        self.bias = nn.Parameter(weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain)
        outputs, inputs, size, _ = self.weight.shape
        self.layout = {"stride": stride, "padding": size // 2, "groups": outputs if inputs == 1 else 1}
        self.linear = linear

    def forward(self, x: Tensor) -> Tensor:
        x = F.conv2d(x, self.weight * self.gain, self.bias, **self.layout)
        return x if self.linear else x.relu_()


class Bottleneck(nn.Sequential):
    """MobileNetV4's universal inverted bottleneck. The first of a stage halves the resolution."""

    def __init__(self, weights: Weights, name: str, *, first: bool) -> None:
        options = {
            "dw_start": {"linear": True},
            "pw_exp": {},
            "dw_mid": {"stride": 2 if first else 1},
            "pw_proj": {"linear": True},
        }
        present = [part for part in options if f"{name}.{part}.conv.weight" in weights]
        super().__init__(
            *(Pretrained(weights, f"{name}.{part}.conv", f"{name}.{part}.bn", **options[part]) for part in present)
        )
        self.first = first

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x) if self.first else x + super().forward(x)


class Trunk(nn.ModuleList):
    """Normalised colours to maps of 32, 32, 64, 96 and 128 channels, at strides 2 to 32."""

    def __init__(self) -> None:
        weights = load_file(hf_hub_download(STARTING_POINT, "model.safetensors"))

        def plain(name: str, stride: int) -> Pretrained:
            return Pretrained(weights, f"{name}.conv", f"{name}.bn1", stride=stride)

        stages = [Pretrained(weights, "conv_stem", "bn1", stride=2)]
        stages += [nn.Sequential(plain(f"blocks.{stage}.0", 2), plain(f"blocks.{stage}.1", 1)) for stage in (0, 1)]
        stages += [
            nn.Sequential(*(Bottleneck(weights, f"blocks.{stage}.{index}", first=index == 0) for index in range(6)))
            for stage in (2, 3)
        ]
        super().__init__(stages)

    def forward(self, x: Tensor) -> list[Tensor]:
        return [x := stage(x) for stage in self]


def doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


def cells(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).flatten(1, 2)


def among_lookalikes(looks: Tensor, values: Tensor, step: int) -> Tensor:
    """For each cell, the mean of `values` over the cells that look like it: a colour model, in a learned space.

    Only every `step`th row and column is compared with.
    """
    looks = looks * (looks.square().sum(dim=1, keepdim=True) + 1e-4).rsqrt().to(looks.dtype)
    keys = LIKENESS_SHARPNESS * cells(looks[..., step // 2 :: step, step // 2 :: step])
    known = cells(values[..., step // 2 :: step, step // 2 :: step])
    means = (cells(looks) @ keys.transpose(1, 2)).softmax(dim=2) @ known
    return means.reshape(looks.shape[0], looks.shape[2], looks.shape[3], -1).permute(0, 3, 1, 2)


class FigureNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(IMAGENET_MEAN)[:, None, None])
        self.register_buffer("deviation", 255 * torch.tensor(IMAGENET_DEVIATION)[:, None, None])
        self.trunk = Trunk()
        self.side32, self.side16, self.side8 = unit(128, 80, 1), unit(96, 80, 1), unit(64, 48, 1)
        self.meaning = unit(80, 48, 1)
        self.colour = unit(3, 16, 1)
        self.looks8 = nn.ModuleList([nn.Conv2d(48, 16, 1), nn.Conv2d(64 + 16, 16, 1)])
        self.prompts4, self.prompts8 = unit(PROMPT_PLANES, 16), unit(16, 32, stride=2)
        self.mix8 = nn.Sequential(unit(48 + 32 + 2 * PROMPT_PLANES, 48, 1), unit(48, 48))
        self.down16 = unit(48, 80, stride=2)
        self.context = nn.ModuleList(unit(80, 80, dilation=dilation) for dilation in (1, 2, 3))
        self.overall = nn.Conv2d(80, 80, 1)
        self.narrow16 = unit(80, 48, 1)
        self.up8 = nn.ModuleList(unit(48, 48, dilation=dilation) for dilation in (1, 2))
        self.rough = nn.Conv2d(48, 1, 1)
        self.narrow8 = unit(48, 32, 1)
        self.look4 = nn.Conv2d(32 + 16, 16, 1)
        self.side4 = unit(32 + 16 + 16 + 2, 32, 1)
        self.up4 = nn.Sequential(unit(32, 32), unit(32, 16))
        self.side2 = unit(32, 16, 1)
        self.up2 = unit(16, 16)
        self.pixels = Pixels()

    def forward(self, rgb: Tensor, prompts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Colours from 0 to 255, and prompt planes at stride 4, to logits, the last features, and rough logits.

        Their strides are 1, 2 and 8.
        """
        rgb = (rgb - self.mean) / self.deviation
        seen2, seen4, seen8, seen16, seen32 = self.trunk(rgb)
        meaning16 = self.side16(seen16) + doubled(self.side32(seen32))
        meaning8 = self.side8(seen8) + doubled(self.meaning(meaning16))
        colour4 = self.colour(F.avg_pool2d(rgb, 4))
        surface8 = torch.cat([seen8, F.avg_pool2d(colour4, 2)], dim=1)

        asked4, asked8 = self.prompts4(prompts), F.avg_pool2d(prompts, 2).to(seen8.dtype)
        looks = [look(source) for look, source in zip(self.looks8, (meaning8, surface8), strict=True)]
        hints = [among_lookalikes(one, asked8, 2) for one in looks]
        x8 = self.mix8(torch.cat([meaning8, self.prompts8(asked4), *hints], dim=1))
        x16 = self.down16(x8) + meaning16
        x16 = x16 + self.context[0](x16)
        x16 = x16 + self.overall(x16.mean(dim=(2, 3), keepdim=True))
        for layer in self.context[1:]:
            x16 = x16 + layer(x16)
        x8 = x8 + doubled(self.narrow16(x16))
        for layer in self.up8:
            x8 = x8 + layer(x8)
        rough = self.rough(x8)

        surface4 = torch.cat([seen4, colour4], dim=1)
        known = torch.cat([doubled(rough).sigmoid(), prompts[:, :1].to(rough.dtype)], dim=1)
        hint = among_lookalikes(self.look4(surface4), known, 4)
        x4 = self.up4(doubled(self.narrow8(x8)) + self.side4(torch.cat([surface4, asked4, hint], dim=1)))
        features = self.up2(doubled(x4) + self.side2(seen2))
        return self.pixels(features), features, rough
