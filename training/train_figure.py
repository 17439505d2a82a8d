"""Train the figure network on what figure_teacher.py found, and write it as ONNX. See docs/networks.md."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from exporting import export
from figure_examples import Example, Examples, corrected
from figure_model import FigureNetwork
from figure_scenes import read_photographs
from torch import Tensor
from torch.nn import functional as F

from shapestudio.networks.figure_view import SIDE, SMALL_SIDE

BATCH = 12
MAIN_STEPS, FINISHING_STEPS = 10000, 4500
SIDES = ((0.45, 128), (0.78, 160), (0.94, 192), (1.0, SIDE))
"""Up to each share of the main steps, the side of the views. Small ones teach most things as well, and are cheaper."""
FROZEN_STEPS = 560
"""Until then the decoder learns alone, so that its first errors do not spoil the trunk."""
DECODER_RATE, OTHER_RATE = 0.008, 0.003
TRUNK_RATE = 0.0015
"""As a share of each layer's typical weight."""
DEPTHWISE_EVERY = 25
"""On a CPU the gradients of the few depthwise weights cost as much as all others, so they are seldom taken."""


class Muon(torch.optim.Optimizer):
    """Momentum, made nearly orthogonal by Newton-Schulz steps (Jordan and others). PyTorch's takes no convolutions."""

    def __init__(self, kernels: list[Tensor], rate: float) -> None:
        super().__init__(kernels, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        for kernel in self.param_groups[0]["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel)).lerp_(kernel.grad, 0.07)
            x = kernel.grad.lerp(momentum, 0.93).flatten(1)
            x = (x / (x.norm() + 1e-9)).bfloat16()
            for _ in range(5):
                gram = x @ x.T
                x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
            kernel.mul_(1 - 0.04 * rate).sub_(x.view(kernel.shape), alpha=rate)


def optimisers_of(network: FigureNetwork) -> list[torch.optim.Optimizer]:
    own = [one for name, one in network.named_parameters() if not name.startswith("trunk")]
    kernels = [one for one in own if one.ndim == 4 and 16 <= len(one) <= one[0].numel()]
    groups = [{"params": [one for one in own if all(one is not kernel for kernel in kernels)], "lr": OTHER_RATE}]
    groups += [{"params": [one], "lr": TRUNK_RATE * one.std().item()} for one in network.trunk.parameters()]
    return [Muon(kernels, DECODER_RATE), torch.optim.Adam(groups, betas=(0.9, 0.99))]


def mask_loss(logits: Tensor, rough: Tensor, masks: Tensor, planes: Tensor) -> Tensor:
    """Cross-entropy that counts most at the outline, on thin parts and at clicks; and the soft overlap."""
    nearby = F.avg_pool2d(F.avg_pool2d(masks, 4), 5, 1, 2)
    weights = F.interpolate(1 + 6 * nearby * (1 - nearby) + 2 * planes[:, 1:3].sum(1, keepdim=True), scale_factor=4.0)
    weights = weights + 3 * masks * F.interpolate((1 - 2 * nearby).relu(), scale_factor=4.0)
    entropy = F.binary_cross_entropy_with_logits(logits, masks, weight=weights)
    chances = logits.sigmoid()
    shared, total = (chances * masks).sum(dim=(1, 2, 3)), (chances + masks).sum(dim=(1, 2, 3))
    coarse = F.binary_cross_entropy_with_logits(rough, F.avg_pool2d(masks, 8))
    return entropy + (1 - shared / (total - shared)).mean() + 0.4 * coarse


def reach_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Each row and column with some of the object needs some of the figure: a tail has few pixels, but many rows."""
    return sum(F.binary_cross_entropy_with_logits(logits.amax(axis), masks.amax(axis)) for axis in (2, 3))


def schedule(step: int) -> tuple[int, float]:
    """The side of the views, and a factor on the learning rates. The finishing steps mix the two sides that ship."""
    if step > MAIN_STEPS:
        step -= MAIN_STEPS
        return SIDE if step % 3 else SMALL_SIDE, 0.3 * min(step / 100, 1.01 - step / FINISHING_STEPS)
    share = step / MAIN_STEPS
    return next(side for until, side in SIDES if share <= until), min(step / 100, 1, (1.01 - share) / 0.7)


def tensors(batch: list[Example]) -> tuple[Tensor, Tensor, Tensor]:
    rgb = torch.from_numpy(np.stack([one.rgb for one in batch])).permute(0, 3, 1, 2).float()
    planes = torch.from_numpy(np.stack([one.planes for one in batch])).contiguous(memory_format=torch.channels_last)
    return rgb, planes, torch.from_numpy(np.stack([one.mask for one in batch]))[:, None]


def to_correct(batch: list[Example], logits: Tensor, masks: Tensor, rng: np.random.Generator) -> list[Example]:
    """The worse an answer, the likelier that its example comes back in the next batch, with one more click."""
    ours, true = logits > 0, masks > 0.5
    errors = (ours ^ true).sum(dim=(1, 2, 3)) / (ours | true).sum(dim=(1, 2, 3))
    return [
        corrected(one, answer[0], rng)
        for one, answer, error in zip(batch, logits.detach().numpy(), errors.tolist(), strict=True)
        if rng.random() < min(0.08 + 1.8 * error, 0.65)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path, help="the folder that figure_teacher.py filled")
    parser.add_argument("-o", "--output", type=Path, default=Path("resources/figure-2.onnx"))
    parser.add_argument("--checkpoint", type=Path, help="a file in which to keep the state, and from which to go on")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    network = FigureNetwork().to(memory_format=torch.channels_last)
    optimisers = optimisers_of(network)
    rates = [group["lr"] for one in optimisers for group in one.param_groups]
    done = 0
    if args.checkpoint and args.checkpoint.exists():
        done, *states = torch.load(args.checkpoint)
        for one, state in zip((network, *optimisers), states, strict=True):
            one.load_state_dict(state)
    rng = np.random.default_rng(done)
    examples, returning, losses = Examples(read_photographs(args.objects), rng), {}, []
    for step in range(done + 1, MAIN_STEPS + FINISHING_STEPS + 1):
        (side, factor), finishing = schedule(step), step > MAIN_STEPS
        # Both sides must make do with one normalisation, so it stands still.
        network.train(not finishing)
        for group, rate in zip((group for one in optimisers for group in one.param_groups), rates, strict=True):
            group["lr"] = rate * factor
        for one in network.trunk.parameters():
            is_depthwise = one.ndim == 4 and one.shape[1] == 1
            one.requires_grad_(step > FROZEN_STEPS and (not is_depthwise or step % DEPTHWISE_EVERY == 0))
        batch = returning.get(side, [])
        batch += [examples.draw(side) for _ in range(BATCH - len(batch))]
        rgb, planes, masks = tensors(batch)
        with torch.autocast("cpu"):
            logits, _, rough = (one.float() for one in network(rgb, planes))
        loss = mask_loss(logits, rough, masks, planes) + (0.3 * reach_loss(logits, masks) if finishing else 0)
        network.zero_grad()
        loss.backward()
        for one in optimisers:
            one.step()
        returning[side] = to_correct(batch, logits, masks, rng)
        losses.append(loss.item())
        if step % 500 == 0:
            print(f"step {step}  loss {np.mean(losses[-500:]):.4f}  {time.process_time():.0f} s", flush=True)
            if args.checkpoint:
                torch.save([step, *(one.state_dict() for one in (network, *optimisers))], args.checkpoint)
    rgb, planes, _ = tensors([examples.draw(SIDE)])
    export(network.eval(), {"rgb": rgb, "prompts": planes}, ["logits", "features", "rough"], args.output)


if __name__ == "__main__":
    main()
