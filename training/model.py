"""The boundary network: a MobileNetV3 trunk and a small decoder, in PyTorch."""

from itertools import product

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

STARTING_POINT = "timm/mobilenetv3_large_100.ra_in1k"
REVISION = "96f46a1c52932f27492dff66c72378eb99b443a7"
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
BLOCKS_PER_STAGE = (1, 2, 3, 4, 2)
FIRST_HARD_SWISH_STAGE = 3
TEXTURE_DEVIATION = 8.0

Weights = dict[str, Tensor]


def pretrained_convolution(weights: Weights, name: str, norm: str | None, *, stride: int = 1) -> nn.Conv2d:
    """One convolution of the starting point, with its batch normalisation folded in."""
    kernel = weights[f"{name}.weight"]
    if norm is None:
        bias = weights[f"{name}.bias"]
    else:
        gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        kernel = kernel * gain[:, None, None, None]
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
    outputs, inputs, size, _ = kernel.shape
    groups = outputs if inputs == 1 else 1
    layer = nn.Conv2d(inputs * groups, outputs, size, stride, size // 2, groups=groups)
    layer.load_state_dict({"weight": kernel, "bias": bias})
    return layer


class SqueezeExcite(nn.Module):
    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__()
        self.reduce = pretrained_convolution(weights, f"{name}.conv_reduce", None)
        self.expand = pretrained_convolution(weights, f"{name}.conv_expand", None)

    def forward(self, x: Tensor) -> Tensor:
        return x * F.hardsigmoid(self.expand(F.relu(self.reduce(F.adaptive_avg_pool2d(x, 1)))))


class Block(nn.Module):
    """An inverted residual block."""

    def __init__(self, weights: Weights, stage: int, index: int) -> None:
        super().__init__()
        name = f"blocks.{stage}.{index}"
        activation = nn.Hardswish if stage >= FIRST_HARD_SWISH_STAGE else nn.ReLU
        stride = 2 if index == 0 and stage in (1, 2, 3) else 1

        def convolution(kind: str, norm: int, stride: int = 1) -> nn.Conv2d:
            return pretrained_convolution(weights, f"{name}.conv_{kind}", f"{name}.bn{norm}", stride=stride)

        if stage == 0:
            layers = [convolution("dw", 1), activation(), convolution("pw", 2)]
        else:
            layers = [convolution("pw", 1), activation(), convolution("dw", 2, stride), activation()]
            if f"{name}.se.conv_reduce.weight" in weights:
                layers.append(SqueezeExcite(weights, f"{name}.se"))
            layers.append(convolution("pwl", 3))
        self.layers = nn.Sequential(*layers)
        self.residual = stage == 0 or index > 0

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x) if self.residual else self.layers(x)


class Trunk(nn.Module):
    """RGB in [0, 1] to feature maps at strides 2, 4, 8 and 16."""

    def __init__(self) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(STARTING_POINT, "model.safetensors", revision=REVISION))
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN)[:, None, None])
        self.register_buffer("deviation", torch.tensor(IMAGENET_DEVIATION)[:, None, None])
        self.stem = pretrained_convolution(weights, "conv_stem", "bn1", stride=2)
        self.stages = nn.ModuleList(
            nn.Sequential(*(Block(weights, stage, index) for index in range(count)))
            for stage, count in enumerate(BLOCKS_PER_STAGE)
        )

    def forward(self, rgb: Tensor) -> list[Tensor]:
        maps = [F.hardswish(self.stem((rgb - self.mean) / self.deviation))]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return [maps[1], maps[2], maps[3], maps[5]]


def unit(inputs: int, outputs: int, size: int = 3, *, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Pixels(nn.Conv2d):
    """The last layer: from 16 channels at stride 2 to one logit for each pixel."""

    def __init__(self) -> None:
        super().__init__(16, 4, 3, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        return F.pixel_shuffle(super().forward(x), 2)

    @torch.no_grad()
    def widened(self) -> nn.Module:
        """The same function, giving 4×4 pixels at a time: the runtime takes as long for 4 channels as for 16."""
        weight = torch.zeros(4, 4, 16, 4, 4)
        for y, x in product(range(2), repeat=2):
            weight[2 * y : 2 * y + 2, 2 * x : 2 * x + 2, :, y : y + 3, x : x + 3] = self.weight.unflatten(0, (2, 2))
        layer = nn.Conv2d(16, 16, 4, 2, 1)
        layer.load_state_dict({"weight": weight.flatten(0, 1), "bias": self.bias.view(2, 2).repeat(2, 2).flatten()})
        return nn.Sequential(layer, nn.PixelShuffle(4))


class Decoder(nn.Module):
    """The trunk's maps to boundary logits at full resolution."""

    def __init__(self) -> None:
        super().__init__()
        self.coarsest = nn.Sequential(unit(112, 64, 1), unit(64, 48, 3))
        self.sides = nn.ModuleList([unit(40, 48, 1), unit(24, 32, 1), unit(16, 16, 1)])
        self.merges = nn.ModuleList([nn.Sequential(unit(48, 32, 3), unit(32, 32, 3)), unit(32, 16, 3), unit(16, 16, 3)])
        self.pixels = Pixels()
        nn.init.constant_(self.pixels.bias, -3.0)

    def forward(self, maps: list[Tensor]) -> Tensor:
        x = self.coarsest(maps[-1])
        for side, merge, finer in zip(self.sides, self.merges, maps[-2::-1], strict=True):
            x = merge(F.interpolate(x, scale_factor=2.0, mode="bilinear") + side(finer))
        return self.pixels(x)


class Network(nn.Module):
    """What ships: boundary probabilities, texture channels at stride 8, and appearance channels at stride 16."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk()
        self.decoder = Decoder()
        self.appearance = nn.Conv2d(112, 64, 1)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        maps = self.trunk(rgb)
        return self.decoder(maps).sigmoid(), maps[-2] / TEXTURE_DEVIATION, self.appearance(maps[-1])
