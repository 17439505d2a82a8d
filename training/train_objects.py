"""Train the object network on what figure_teacher.py found, and keep its weights. See docs/networks.md."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from eight_bit import prepare_trunk
from figure_scenes import read_photographs
from object_model import ObjectNetwork, channels_first, trunk_for_levels
from object_scenes import Picture, Pictures
from torch import Tensor
from torch.nn import functional as F
from train_figure import Muon

from shapestudio.networks.objects import GREY, STRIDE, USUAL_REACH, inputs_of

PICTURES = {224: 28_000, 112: 18_000}
"""How many of each side."""
BATCH = {224: 12, 112: 24}
STEPS = 20_000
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


def examples(pictures: Pictures, side: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Pictures and their targets. Drawing one takes longer than learning from it, so each is used several times."""
    rgb, targets = np.empty((count, side, side, 3), np.uint8), np.empty((count, 9, *[side // STRIDE] * 2), np.float16)
    for row in range(count):
        picture = pictures.draw(side)
        rgb[row], targets[row] = picture.rgb, targets_of(picture)
    return rgb, targets


def batch_of(stock: tuple[np.ndarray, np.ndarray], count: int, rng: np.random.Generator) -> list[Tensor]:
    """Pixels, contrast and targets. Half are mirrored."""
    chosen = rng.integers(len(stock[0]), size=count)
    rgb, targets, side = stock[0][chosen], stock[1][chosen].astype(np.float32), stock[0].shape[1]
    rgb[::2], targets[::2] = [cv2.flip(one, 1) for one in rgb[::2]], targets[::2, :, :, ::-1]
    targets[::2, [1, 3]], targets[::2, 6] = side - targets[::2, [3, 1]], -targets[::2, 6]
    inputs = list(map(inputs_of, rgb))
    levels = (torch.from_numpy(np.array([one[name] for one in inputs])) for name in ("pixels", "contrast"))
    return [*(one.float().sub_(GREY) for one in levels), torch.from_numpy(targets)]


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
    parser.add_argument("-o", "--output", type=Path, required=True, help="the file that export_objects.py reads")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    pictures = Pictures(read_photographs(args.objects), rng)
    stock = {side: examples(pictures, side, count) for side, count in PICTURES.items()}
    train(stock, args.output)


def train(stock: dict[int, tuple[np.ndarray, np.ndarray]], output: Path) -> None:
    """The trunk stays as it is, so that its features stay general."""
    rng, trunk = np.random.default_rng(1), trunk_for_levels()
    prepare_trunk(trunk, channels_first(batch_of(stock[max(PICTURES)], 256, rng)[0]))
    network = ObjectNetwork(trunk).to(memory_format=torch.channels_last)
    kernels = [one for one in network.parameters() if one.requires_grad and one.ndim == 4]
    others = [one for one in network.parameters() if one.requires_grad and one.ndim != 4]
    optimisers, rates, history = (Muon(kernels, 0), torch.optim.Adam(others, betas=(0.9, 0.99))), (0.012, 0.004), []
    for step in range(1, STEPS + 1):
        for one, rate in zip(optimisers, rates, strict=True):
            one.param_groups[0]["lr"] = rate * min(step / 60, 1, (1.005 - step / STEPS) / 0.7)
        side = min(PICTURES) if step % 4 == 0 else max(PICTURES)
        *inputs, targets = batch_of(stock[side], BATCH[side], rng)
        with torch.autocast("cpu"):
            answers = network(*inputs)[0]
        loss, overlap = loss_of(channels_first(answers.float()), targets)
        network.zero_grad()
        loss.backward()
        for one in optimisers:
            one.step()
        history.append((loss.item(), overlap))
        if step % 250 == 0:
            means = np.mean(history[-250:], axis=0).round(3)
            print(f"step {step}  loss and overlap {means}  {time.process_time():.0f} s", flush=True)
            torch.save(network.state_dict(), output)


if __name__ == "__main__":
    main()
