"""Find the objects in BSDS500's photographs with SAM 2.1, for the figure network to learn. See docs/networks.md."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.io import loadmat
from transformers import Sam2Model

TEACHER = "facebook/sam2.1-hiera-tiny"
SIDE = 512
"""Pixels of the square that the teacher sees: no fewer than the photographs have."""
GRID = 4
"""Clicks along each side, which find the objects that nobody outlined."""
MOST_BOXES = 28
SMALLEST_AREA = 350


def load_teacher() -> Sam2Model:
    teacher = Sam2Model.from_pretrained(TEACHER).eval()
    teacher.prompt_encoder.input_image_size = SIDE
    teacher.prompt_encoder.image_embedding_size = (SIDE // 16, SIDE // 16)
    teacher.backbone_feature_sizes = [(SIDE // stride, SIDE // stride) for stride in (4, 8, 16)]
    return teacher


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    return np.count_nonzero(a & b) / max(np.count_nonzero(a | b), 1)


def is_thing(mask: np.ndarray) -> bool:
    """Sky, water and ground run along the photograph's border; things do so far less."""
    area, border = np.count_nonzero(mask), mask[[0, -1]].sum() + mask[:, [0, -1]].sum()
    _, _, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return area > max(SMALLEST_AREA, 0.08 * width * height) and border < 1.3 * np.sqrt(area) and min(width, height) > 9


def outlined(regions: np.ndarray) -> Iterator[np.ndarray]:
    """One person's regions, and the groups of them that the background surrounds."""
    count = regions.max() + 1
    border = np.bincount(np.r_[regions[0], regions[-1], regions[:, 0], regions[:, -1]], minlength=count)
    areas = np.bincount(regions.ravel(), minlength=count)
    inner = border < 0.6 * np.sqrt(areas)
    groups, labels = cv2.connectedComponents(inner[regions].astype(np.uint8))
    yield from (labels == label for label in range(1, groups))
    yield from (regions == region for region in np.flatnonzero(areas > SMALLEST_AREA))


def distinct(masks: list[np.ndarray], most_overlap: float) -> list[int]:
    """The indices of those that repeat no earlier one."""
    small, kept = [mask[::3, ::3].copy() for mask in masks], []
    for index, mask in enumerate(small):
        if all(overlap(mask, small[other]) < most_overlap for other in kept):
            kept.append(index)
    return kept


def without_specks(mask: np.ndarray) -> np.ndarray:
    for value, share in ((True, 0.03), (False, 0.004)):
        _, labels, stats, _ = cv2.connectedComponentsWithStats((mask == value).astype(np.uint8))
        mask = mask ^ ((stats[:, cv2.CC_STAT_AREA] < share * mask.sum())[labels] & (mask == value))
    return mask


def answers(teacher: Sam2Model, embeddings: list, shape: tuple[int, int], **prompts: object) -> Iterator[tuple]:
    """Each mask, with the teacher's own estimate of its IoU, lowered if its outline is vague."""
    output = teacher(image_embeddings=embeddings, **prompts)
    for logits, score in zip(output.pred_masks.flatten(0, 2).float().numpy(), output.iou_scores.flatten(), strict=True):
        steadiness = (logits > 1).sum() / max((logits > -1).sum(), 1)
        yield cv2.resize(logits, shape[::-1], interpolation=cv2.INTER_CUBIC) > 0, min(float(score), steadiness + 0.03)


def objects_in(teacher: Sam2Model, rgb: np.ndarray, people: list[np.ndarray]) -> list[tuple[np.ndarray, bool]]:
    """Masks, and whether a person outlined each too. Where both agree the person's is kept, for its thin parts."""
    shape = rgb.shape[:2]
    pixels = (cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) / 255 - (0.485, 0.456, 0.406)) / 0.226
    embeddings = teacher.get_image_embeddings(torch.from_numpy(pixels).float().permute(2, 0, 1)[None])
    regions = sorted((one for person in people for one in outlined(person) if is_thing(one)), key=np.sum, reverse=True)
    chosen = [regions[index] for index in distinct(regions, 0.7)[:MOST_BOXES]]
    found = []
    if chosen:
        boxes = np.array([cv2.boundingRect(one.astype(np.uint8)) for one in chosen], np.float32).reshape(-1, 2, 2)
        corners = torch.from_numpy(boxes.cumsum(axis=1) * SIDE / shape[::-1]).float().reshape(1, -1, 4)
        found += answers(teacher, embeddings, shape, input_boxes=corners, multimask_output=False)
    steps = (torch.arange(GRID) + 1) * SIDE / (GRID + 1)
    found += answers(teacher, embeddings, shape, input_points=torch.cartesian_prod(steps, steps)[None, :, None])
    coarse, objects = [one[::3, ::3].copy() for one in regions], []
    for mask, score in found:
        if score < 0.6 or not is_thing(mask):
            continue
        small = mask[::3, ::3].copy()
        agreement = [overlap(small, one) for one in coarse] or [0]
        if max(agreement) > 0.8:
            objects.append((score + max(agreement), regions[np.argmax(agreement)], True))
        elif score > 0.82:
            objects.append((score, without_specks(mask), False))
    objects.sort(key=lambda one: -one[0])
    return [objects[index][1:] for index in distinct([one[1] for one in objects], 0.8)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bsds", type=Path, help="the folder that holds images/ and groundTruth/")
    parser.add_argument("objects", type=Path, help="a folder to fill, with one file for each photograph")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    cv2.setNumThreads(1)
    teacher = load_teacher()
    args.objects.mkdir(parents=True, exist_ok=True)
    for path in sorted((args.bsds / "images").glob("*/*.jpg")):
        rgb = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        people = loadmat(args.bsds / "groundTruth" / path.parent.name / f"{path.stem}.mat")["groundTruth"][0]
        with torch.inference_mode(), torch.autocast("cpu"):
            objects = objects_in(teacher, rgb, [person["Segmentation"][0, 0] for person in people])
        masks, agreed = np.array([one[0] for one in objects], bool), np.array([one[1] for one in objects], bool)
        np.savez(args.objects / path.stem, rgb=rgb, masks=masks.reshape(-1, *rgb.shape[:2]), agreed=agreed)
        print(path.stem, len(objects), "objects", flush=True)


if __name__ == "__main__":
    main()
