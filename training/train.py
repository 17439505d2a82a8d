"""Train the boundary network on BSDS500 and write it as ONNX. See docs/networks.md."""

import argparse
import copy
from pathlib import Path

import cv2
import numpy as np
import torch
from crops import Photograph, random_batch, read_split
from exporting import export
from model import Network
from torch.nn import functional as F

BATCH = 8
BOUNDARY_WEIGHT = 4.0
ANCHOR_WEIGHT = 0.05


def train(network: Network, photographs: list[Photograph], steps: int, rate: float, trunk_rate: float) -> None:
    """With a trunk rate, the trunk learns too, while its appearance is held near the starting point's."""
    rng = np.random.default_rng(steps)
    teacher = copy.deepcopy(network.trunk)
    groups = [{"params": network.decoder.parameters()}, {"params": network.trunk.parameters(), "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [rate, trunk_rate], steps, pct_start=0.05)
    network.train()
    recent = []
    for step in range(steps):
        images, targets = map(torch.from_numpy, random_batch(photographs, BATCH, rng))
        images = images.permute(0, 3, 1, 2)
        with torch.autocast("cpu"):
            with torch.no_grad():
                original = teacher(images)
            maps = network.trunk(images) if trunk_rate else original
            logits = network.decoder(maps)[:, 0]
        loss = F.binary_cross_entropy_with_logits(logits.float(), targets, pos_weight=torch.tensor(BOUNDARY_WEIGHT))
        drift = F.mse_loss(maps[-1].float(), original[-1].float()) / original[-1].float().var()
        optimiser.zero_grad()
        (loss + ANCHOR_WEIGHT * drift).backward()
        optimiser.step()
        schedule.step()
        recent.append(loss.item())
        if (step + 1) % 250 == 0:
            print(f"step {step + 1}/{steps}  loss {np.mean(recent[-250:]):.4f}  drift {drift.item():.4f}", flush=True)
    network.eval()


@torch.no_grad()
def whiten_appearance(network: Network, photographs: list[Photograph]) -> None:
    """Make the appearance channels the trunk's main components, with zero mean and unit variance."""
    images = (torch.from_numpy(one.rgb).permute(2, 0, 1)[None] / 255 for one in photographs)
    cells = torch.cat([network.trunk(image)[-1][0].flatten(1) for image in images], dim=1)
    variances, axes = torch.linalg.eigh(torch.cov(cells))
    projection = (axes / variances.sqrt()).T.flip(0)[: network.appearance.out_channels]
    network.appearance.load_state_dict({"weight": projection[..., None, None], "bias": -projection @ cells.mean(1)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bsds", type=Path, help="the folder that holds images/ and groundTruth/")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new file: stored models need the old")
    parser.add_argument("--decoder-steps", type=int, default=6000)
    parser.add_argument("--whole-steps", type=int, default=3000)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    if args.output.exists():
        parser.error(f"{args.output} exists")
    torch.manual_seed(0)
    torch.set_num_threads(args.threads)
    cv2.setNumThreads(1)
    photographs = read_split(args.bsds, "train") + read_split(args.bsds, "val")
    network = Network().to(memory_format=torch.channels_last)
    for steps, rate, trunk_rate in ((args.decoder_steps, 4e-3, 0.0), (args.whole_steps, 1e-3, 1e-4)):
        train(network, photographs, steps, rate, trunk_rate)
        whiten_appearance(network, photographs)
        torch.save(network.state_dict(), args.output.with_suffix(".pt"))
        export(network, {"rgb": torch.zeros(1, 3, 64, 64)}, ["boundaries", "texture", "appearance"], args.output)


if __name__ == "__main__":
    main()
