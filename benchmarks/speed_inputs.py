"""The synthetic inputs of speed.py. Each is made when it is first needed."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import tifffile
from PIL import Image

import shapestudio
from shapestudio.annotations import AnnotatedImage, Annotation, Category, DataSet
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.silhouettes import SUBPIXEL_BITS, fixed_point
from shapestudio.io.drawings import drawing_to_svg
from shapestudio.io.formats import write_annotations
from shapestudio.networks.large.weights import FOLDER_VARIABLE, large_networks_present
from shapestudio.project import create_project
from shapestudio.workflows.samples import sample_photograph
from shapestudio.workflows.synthetic import HEIGHT, LABEL, WIDTH, draw_scene

SCENES = 25
"""Each has one fish. Larger inputs repeat them under other names."""
TRAY = 1280, 960
"""The size of a picture of many small pieces."""
_COLUMNS, _ROWS = 12, 9
_LANDMARKS = tuple("abcdef")
_LINKS_PER_FILE = 1000


def piece(kind: int) -> np.ndarray:
    """A ring about 80 pixels long. Each kind has another."""
    rng, angles = np.random.default_rng(kind), np.linspace(0, 2 * np.pi, 80, endpoint=False)
    radii = 1 + 0.25 * np.cos((3 + kind % 4) * angles) + 0.12 * np.sin(2 * angles + rng.uniform(0, 6))
    return 33 * np.column_stack([radii * np.cos(angles), rng.uniform(0.6, 1) * radii * np.sin(angles)])


def draw_tray(seed: int, kinds: Sequence[int]) -> tuple[np.ndarray, tuple[Annotation, ...]]:
    """A piece for each of `kinds`, at any angle, on gravel."""
    rng, objects = np.random.default_rng(seed), []
    rgb = cv2.resize(np.roll(sample_photograph("gravel"), 37 * seed, axis=1), TRAY, interpolation=cv2.INTER_CUBIC) // 3
    for kind, cell in zip(kinds, rng.permutation(_COLUMNS * _ROWS), strict=False):
        centre = (np.array(divmod(cell, _ROWS)) + 0.5) * TRAY / (_COLUMNS, _ROWS) + rng.uniform(-5, 5, 2)
        turned = piece(kind) @ (1, 1j) * np.exp(1j * rng.uniform(0, 2 * np.pi))
        ring = np.column_stack([turned.real, turned.imag]) + centre
        colour = np.random.default_rng(kind).uniform(110, 240, 3) + rng.normal(0, 8, 3)
        cv2.fillPoly(rgb, [fixed_point(ring)], colour.tolist(), cv2.LINE_AA, SUBPIXEL_BITS)
        objects.append(Annotation(f"piece {kind}", Box.around(ring), (ring,)))
    return rgb, tuple(objects)


class Inputs:
    def __init__(self, root: Path) -> None:
        self.root, self._numbers = root, count()
        self.sizes = ("small", "large") if large_networks_present() else ("small",)
        self.model, self.tray_model = cache(self._model), cache(self._tray_model)
        self.boxes, self.trays = cache(self._boxes), cache(self._trays)

    def new(self, suffix: str = "") -> Path:
        """A path that nothing has."""
        return self.root / f"made-{next(self._numbers)}{suffix}"

    @contextmanager
    def networks(self, size: str) -> Iterator[None]:
        """Meanwhile these are the default, here and in new processes."""
        with patch.dict(os.environ, {FOLDER_VARIABLE: str(self.new())} if size == "small" else {}):
            yield

    @cached_property
    def scenes(self) -> list[AnnotatedImage]:
        """One more than `SCENES`, for the box that is added. Each fish has its outline and six landmarks."""
        images = []
        for seed in range(SCENES + 1):
            scene, path = draw_scene(seed), self.root / f"{seed}.jpg"
            Image.fromarray(scene.rgb).save(path, quality=92)
            (fish,) = scene.objects
            places = np.arange(len(_LANDMARKS)) * len(fish.polygons[0]) // len(_LANDMARKS)
            fish = replace(fish, keypoints=np.c_[fish.polygons[0][places], np.full(len(places), 2)])
            images.append(AnnotatedImage(path, path.name, (WIDTH, HEIGHT), (fish,)))
        return images

    def drawing(self, stroke: np.ndarray | None = None) -> Path:
        """Of the first fish, or of this stroke."""
        strokes = self.scenes[0].annotations[0].strokes if stroke is None else [np.vstack([stroke, stroke[:1]])]
        (path := self.new(".svg")).write_text(drawing_to_svg(strokes))
        return path

    def fresh(self, images: Sequence[AnnotatedImage], total: int | None = None) -> list[AnnotatedImage]:
        """So many of these in turn, at new paths, of which the program remembers nothing."""
        (folder := self.new()).mkdir()
        copies = []
        for number in range(total or len(images)):
            image = images[number % len(images)]
            (path := folder / f"{number}{image.path.suffix}").hardlink_to(image.path)
            copies.append(replace(image, path=path, name=path.name))
        return copies

    def listed(self, images: Sequence[AnnotatedImage], *shown: str) -> Path:
        """A COCO file of the boxes, and of these other fields of the objects."""
        path = images[0].path.with_name(self.new(".json").name)
        write_annotations(_data_set(images, *shown), "coco", path)
        return path

    def project(self, images: Sequence[AnnotatedImage], *shown: str, model: Path | None = None) -> Path:
        """The last image is unfinished, and its boxes lie in a file beside the project, with a drawing."""
        *images, last = self.fresh(images)
        path = last.path.with_name("project.shapestudio")
        data = _data_set([*images, replace(last, annotations=last.annotations[1:], finished=False)], *shown)
        with create_project(path, data) as project:
            if model:
                project.models.add(LABEL, model.read_bytes(), learned_from="other boxes")
        path.with_name("next.txt").write_text(json.dumps([last.annotations[0].label, *last.annotations[0].box]))
        self.drawing().rename(path.with_name("drawing.svg"))
        return path

    def crowded_scenes(self, boxes: int) -> list[AnnotatedImage]:
        """With further boxes at random, 100 on an image."""
        rng, images = np.random.default_rng(0), []
        for image in self.fresh(self.scenes, boxes // 100):
            corners = rng.uniform(0, (WIDTH - 120, HEIGHT - 80), (99, 2)).tolist()
            more = (Annotation(LABEL, Box(x, y, x + 120, y + 80)) for x, y in corners)
            images.append(replace(image, annotations=(*image.annotations, *more)))
        return [*images, self.scenes[-1]]

    def enlarged(self, image: AnnotatedImage, megapixels: float, *, deep: bool = False) -> AnnotatedImage:
        """With a camera's grain: a JPEG, or a TIFF of 16-bit colour."""
        zoom = (megapixels * 1e6 / np.prod(image.size)) ** 0.5
        pixels = cv2.resize(np.asarray(Image.open(image.path)), None, fx=zoom, fy=zoom)
        path, height = self.new(".tif" if deep else ".jpg"), len(pixels)
        grain = np.random.default_rng(0).integers(0, 1000 if deep else 10, (97, *pixels.shape[1:]), np.uint16)
        bands = ((pixels[top : top + 97], grain[: height - top]) for top in range(0, height, 97))
        if deep:
            strips = ((band * np.uint16(200) + noise).tobytes() for band, noise in bands)
            tifffile.imwrite(path, strips, shape=pixels.shape, dtype=np.uint16, photometric="rgb", rowsperstrip=97)
        else:
            grainy = np.vstack([cv2.add(band, noise.astype(np.uint8)) for band, noise in bands])
            Image.fromarray(grainy).save(path, quality=90)
        objects = (Annotation(one.label, Box(*np.multiply(one.box, zoom))) for one in image.annotations)
        return AnnotatedImage(path, path.name, pixels.shape[1::-1], tuple(objects))

    def small_images(self, total: int) -> Path:
        """The annotations of images that show little but a fish."""
        folder, images = self.new(), []
        folder.mkdir()
        around = self.scenes[0].annotations[0].box.grown(20)
        small = Image.open(self.scenes[0].path).crop(around).resize((96, 64))
        across, down = 20 / around.width * 96, 20 / around.height * 64
        fish = Annotation(LABEL, Box(across, down, 96 - across, 64 - down))
        for number in range(total):
            path = folder / f"{number}.jpg"
            if number % _LINKS_PER_FILE:
                path.hardlink_to(images[-1].path)
            else:
                small.save(path)
            images.append(AnnotatedImage(path, path.name, small.size, (fish,)))
        return self.listed(images)

    def _boxes(self, total: int, *shown: str) -> Path:
        return self.listed(self.fresh(self.scenes, total), *shown)

    def _trays(self, total: int, objects: int, classes: int = 1, seed: int = 0) -> list[AnnotatedImage]:
        """Each has so many objects, of the classes in turn."""
        images = []
        for number in range(total):
            rgb, pieces = draw_tray(seed + number, (number * objects + np.arange(objects)) % classes)
            Image.fromarray(rgb).save(path := self.new(".jpg"), quality=92)
            images.append(AnnotatedImage(path, path.name, TRAY, pieces))
        return images

    def _model(self, size: str = "small", method: str = "combined") -> Path:
        """Of the fish."""
        if method == "sketch":
            model = shapestudio.sketch(self.drawing(), label=LABEL)
        else:
            model = shapestudio.learn(self.boxes(SCENES), method=method, networks=size)
        model.save(path := self.new(".shapemodel"))
        return path

    def _tray_model(self) -> shapestudio.Model:
        return shapestudio.learn(self.listed(self.trays(2, 10)), networks="small")


def _data_set(images: Sequence[AnnotatedImage], *shown: str) -> DataSet:
    def bare(one: Annotation) -> Annotation:
        return Annotation(one.label, one.box, **{name: getattr(one, name) for name in shown})

    classes = tuple(dict.fromkeys(one.label for image in images for one in image.annotations))
    return DataSet(
        tuple(replace(image, annotations=tuple(map(bare, image.annotations))) for image in images),
        classes,
        categories=(Category(LABEL, keypoints=_LANDMARKS),) * ("keypoints" in shown),
    )
