"""Train the object network on what figure_teacher.py found, and write it as ONNX. See docs/networks.md."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from exporting import export
from figure_scenes import read_photographs
from object_model import ObjectNetwork, Shipped
from object_scenes import Picture, Pictures
from torch import Tensor
from torch.nn import functional as F
from train_figure import Muon

from shapestudio.networks.features import FIRST_FEATURES
from shapestudio.networks.objects import STRIDE, USUAL_REACH, lines_of

PICTURES = {224: 9000, 112: 5000}
"""How many of each side."""
BATCH = {224: 12, 112: 24}
STEPS = 9000
ASKED, ALLOWED = (17, 116), (11, 150)
"""Longer sides in pixels. Objects within the first must be found, and those beyond the second must not."""


def targets_of(picture: Picture) -> np.ndarray:
    """(9, rows, columns): a weight, which is negative where nothing is asked; the box; the axis; length and width."""
    cells = len(picture.rgb) // STRIDE
    targets, claims = np.zeros((9, cells, cells), np.float32), np.zeros((cells, cells), np.float32)
    for thing in picture.things:
        low, high = thing.hull.min(axis=0) - 0.5, thing.hull.max(axis=0) + 0.5
        length = (high - low).max()
        covered = cv2.resize(thing.shown, (cells, cells), interpolation=cv2.INTER_AREA) / np.float32(255)
        if not (ALLOWED[0] < length < ALLOWED[1] and covered.any()):
            continue
        asked = thing.certain and ASKED[0] < length < ASKED[1] and (high - low).min() > 3
        claim = (covered > 0.45 * covered.max()) * (covered + 2 * asked)
        own = claim > claims
        claims[own] = claim[own]
        moments = cv2.moments(thing.hull.astype(np.float32))
        axis = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / (moments["mu20"] + moments["mu02"] + 1)
        sides = (thing.hull @ (1, 1j)) * np.exp(-0.5j * np.angle(axis))
        weight = max(own.sum(), 1) ** -0.6 if asked else -1
        values = [weight, *low, *high, axis.real, axis.imag, np.ptp(sides.real) + 1, np.ptp(sides.imag) + 1]
        targets[:, own] = np.array(values)[:, None]
    return targets


def examples(pictures: Pictures, side: int, count: int) -> list[Tensor]:
    """The boundary network stays as it is, so it looks at each picture once."""
    rows = []
    for _ in range(count):
        picture = pictures.draw(side)
        maps = FIRST_FEATURES.run(picture.rgb)
        layers = lines_of(picture.rgb, maps.boundaries), maps.texture, maps.appearance, targets_of(picture)
        rows.append([torch.from_numpy(one).half() for one in layers])
    return [torch.stack(column) for column in zip(*rows, strict=True)]


def loss_of(answers: Tensor, targets: Tensor) -> tuple[Tensor, float]:
    """Also the mean overlap of the boxes."""
    weights, asked = targets[:, 0], targets[:, 0] > 0
    ours, true = (one.permute(0, 2, 3, 1)[asked] for one in (answers, targets))
    places = (asked.nonzero()[:, [2, 1]] + 0.5) * STRIDE
    reach = USUAL_REACH * ours[:, 1:5].clamp(max=3).exp() - STRIDE / 2
    low, high = places - reach[:, :2], places + reach[:, 2:]
    shared = (high.minimum(true[:, 3:5]) - low.maximum(true[:, 1:3])).clamp(min=0).prod(dim=1)
    overlap = shared / ((high - low).abs().prod(dim=1) + (true[:, 3:5] - true[:, 1:3]).prod(dim=1) - shared)
    true_reach = torch.cat([places - true[:, 1:3], true[:, 3:5] - places], dim=1) + STRIDE / 2
    misfit = 2 * (1 - overlap) + 0.15 * (ours[:, 1:5] - (true_reach.clamp(min=2) / USUAL_REACH).log()).abs().sum(dim=1)
    misfit += 0.6 * (ours[:, 5:7] - true[:, 5:7]).abs().sum(dim=1)
    misfit += 0.25 * (ours[:, 7:] - (true[:, 7:] / USUAL_REACH / 2).log()).abs().sum(dim=1)
    wanted = torch.zeros_like(weights).masked_scatter(asked, overlap.detach())
    entropy = F.binary_cross_entropy_with_logits(answers[:, 0], wanted, reduction="none")
    ranking = (entropy * torch.where(asked, weights, 0.1 * (weights == 0))).sum()
    total = true[:, 0].sum()
    return (misfit @ true[:, 0] + ranking) / total, float(overlap.detach() @ true[:, 0] / total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path, help="the folder that figure_teacher.py filled")
    parser.add_argument("-o", "--output", type=Path, default=Path("resources/objects-1.onnx"))
    parser.add_argument("--examples", type=Path, help="a file in which to keep the examples for another run")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    if args.examples and args.examples.exists():
        stock = torch.load(args.examples)
    else:
        pictures = Pictures(read_photographs(args.objects), rng)
        stock = {side: examples(pictures, side, count) for side, count in PICTURES.items()}
        if args.examples:
            torch.save(stock, args.examples)
    network = ObjectNetwork().to(memory_format=torch.channels_last)
    kernels = [one for one in network.parameters() if one.ndim == 4 and len(one) >= 16]
    others = [one for one in network.parameters() if all(one is not kernel for kernel in kernels)]
    optimisers, rates, history = (Muon(kernels, 0), torch.optim.Adam(others, betas=(0.9, 0.99))), (0.012, 0.004), []
    rng = np.random.default_rng(1)
    for step in range(1, STEPS + 1):
        for one, rate in zip(optimisers, rates, strict=True):
            one.param_groups[0]["lr"] = rate * min(step / 60, 1, (1.005 - step / STEPS) / 0.7)
        side = min(PICTURES) if step % 4 == 0 else max(PICTURES)
        chosen = rng.integers(PICTURES[side], size=BATCH[side])
        *inputs, targets = (one[chosen].float().contiguous(memory_format=torch.channels_last) for one in stock[side])
        with torch.autocast("cpu"):
            answers = network(*inputs)[0]
        loss, overlap = loss_of(answers.float(), targets)
        network.zero_grad()
        loss.backward()
        for one in optimisers:
            one.step()
        history.append((loss.item(), overlap))
        if step % 250 == 0:
            means = np.mean(history[-250:], axis=0).round(3)
            print(f"step {step}  loss and overlap {means}  {time.process_time():.0f} s", flush=True)
    named = dict(zip(("lines", "texture", "appearance"), (one[:1] for one in inputs), strict=True))
    export(Shipped(network).eval(), named, ["cells"], args.output)


if __name__ == "__main__":
    main()
