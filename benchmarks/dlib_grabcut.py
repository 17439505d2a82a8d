"""What speed.py compares with: dlib's HOG detector, with OpenCV's GrabCut for outlines, on all cores.

    python dlib_grabcut.py learn BOXES.json MODEL
    python dlib_grabcut.py detect|trace BOXES.json MODEL OUT.json

It needs dlib and OpenCV, but not Shape Studio. The COCO file has one class, and whole paths as its file names.
"""

import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import cv2
import dlib
import numpy as np

REPORTED, OUTLINED = -1.0, -0.5
"""The least margins. Boxes below the second are not among those of 0.4 false alarms an image, and get no GrabCut."""
SMALLEST_AREA = 32**2
"""Pixels. dlib cannot learn from less."""
CROP_SIDE, CROP_MARGIN, ITERATIONS = 320, 0.25, 3

Record = tuple[str, np.ndarray]
"""An image's path, and its boxes as rows of x, y, width and height."""


def learn(records: list[Record], model: str) -> None:
    """dlib takes only boxes of about one aspect ratio, so all get the mean ratio at their own area."""
    sides = np.vstack([boxes[:, 2:] for _, boxes in records])
    unit = np.exp(np.log(sides / np.sqrt(sides.prod(axis=1, keepdims=True))).mean(axis=0))

    def reshaped(box: np.ndarray) -> dlib.rectangle:
        middle, reach = box[:2] + box[2:] / 2, np.sqrt(box[2] * box[3]) * unit / 2
        return dlib.rectangle(*np.concatenate([middle - reach, middle + reach]).astype(int).tolist())

    options = dlib.simple_object_detector_training_options()
    options.C, options.upsample_limit, options.num_threads = 5, 1, os.cpu_count()
    rectangles = [[reshaped(box) for box in boxes if box[2] * box[3] > SMALLEST_AREA] for _, boxes in records]
    dlib.train_simple_object_detector([cv2.imread(path) for path, _ in records], rectangles, options).save(model)


def outline(image: np.ndarray, box: np.ndarray) -> list[list[float]]:
    start = np.maximum(box[:2] - CROP_MARGIN * box[2:], 0).astype(int)
    end = (box[:2] + (1 + CROP_MARGIN) * box[2:]).astype(int)
    crop = image[start[1] : end[1], start[0] : end[0]]
    zoom = min(CROP_SIDE / max(crop.shape), 1)
    crop = cv2.resize(crop, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    labels = np.zeros(crop.shape[:2], np.uint8)
    (left, top), (right, bottom) = np.maximum(([box[:2], box[:2] + box[2:]] - start) * zoom, 1).astype(int)
    labels[top:bottom, left:right] = cv2.GC_PR_FGD
    cv2.grabCut(crop, labels, None, None, None, ITERATIONS, cv2.GC_INIT_WITH_MASK)
    contours, _ = cv2.findContours(labels % 2, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = sorted(contours, key=cv2.contourArea)[-1:]
    return [((one.reshape(-1, 2) + 0.5) / zoom + start).ravel().tolist() for one in largest]


@cache
def detector(model: str) -> dlib.simple_object_detector:
    return dlib.simple_object_detector(model)


def detect(model: str, record: Record) -> list[dict]:
    image, found = cv2.imread(record[0]), []
    rectangles, margins, _ = dlib.simple_object_detector.run_multiple([detector(model)], image, 1, REPORTED)
    for one, margin in zip(rectangles, margins, strict=True):
        box = [one.left(), one.top(), one.width(), one.height()]
        found.append(
            {"bbox": box, "score": margin, "segmentation": outline(image, np.array(box)) if margin > OUTLINED else []}
        )
    return found


def trace(_: str, record: Record) -> list[dict]:
    image = cv2.imread(record[0])
    return [{"bbox": box.tolist(), "segmentation": outline(image, box)} for box in record[1]]


def main(verb: str, annotations: str, model: str, output: str = "") -> None:
    cv2.setNumThreads(0)
    coco = json.loads(Path(annotations).read_text())
    records = [
        (
            image["file_name"],
            np.reshape([one["bbox"] for one in coco["annotations"] if one["image_id"] == image["id"]], (-1, 4)),
        )
        for image in coco["images"]
    ]
    if verb == "learn":
        learn(records, model)
        return
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial({"detect": detect, "trace": trace}[verb], model), records, chunksize=4)
        Path(output).write_text(json.dumps(list(results)))


if __name__ == "__main__":
    main(*sys.argv[1:])
