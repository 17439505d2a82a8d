"""The synthetic inputs of speed.py. Each is made when it is first needed."""

from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

import shapestudio
from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.geometry.boxes import Box
from shapestudio.io.drawings import drawing_to_svg
from shapestudio.io.formats import write_annotations
from shapestudio.project import create_project
from shapestudio.workflows.synthetic import HEIGHT, LABEL, WIDTH, draw_scene

SCENES = 25
"""Each has one fish. Larger inputs repeat them under other names."""
_LINKS_PER_FILE = 1000


class Inputs:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.model = cache(self._model)
        self.boxes = cache(self._boxes)

    @cached_property
    def scenes(self) -> list[AnnotatedImage]:
        """One more than `SCENES`, for the box that is added."""
        images = []
        for seed in range(SCENES + 1):
            scene, path = draw_scene(seed), self.root / f"{seed}.jpg"
            Image.fromarray(scene.rgb).save(path, quality=92)
            images.append(AnnotatedImage(path, path.name, (WIDTH, HEIGHT), scene.objects))
        return images

    @cached_property
    def drawing(self) -> Path:
        path = self.root / "fish.svg"
        path.write_text(drawing_to_svg(self.scenes[0].annotations[0].strokes))
        return path

    def fresh(self, name: str, count: int) -> list[AnnotatedImage]:
        """Scenes at new paths, of which the program remembers nothing."""
        (self.root / name).mkdir()
        images = []
        for number in range(count):
            scene, path = self.scenes[number % len(self.scenes)], self.root / name / f"{number}.jpg"
            path.hardlink_to(scene.path)
            images.append(replace(scene, path=path, name=path.name))
        return images

    def listed(self, images: list[AnnotatedImage]) -> Path:
        path = images[0].path.with_name("boxes.json")
        write_annotations(DataSet(tuple(images), (LABEL,)), "coco", path)
        return path

    def project(self, name: str, boxes: int) -> Path:
        """The scenes with their boxes, then one unfinished image. Further boxes lie at random, 100 on an image."""
        images = self.fresh(name, max(SCENES, boxes // 100) + 1)
        rng, extra = np.random.default_rng(0), boxes // (len(images) - 1) - 1

        def crowded(image: AnnotatedImage) -> AnnotatedImage:
            corners = rng.uniform(0, (WIDTH - 120, HEIGHT - 80), (extra, 2)).tolist()
            more = (Annotation(LABEL, Box(x, y, x + 120, y + 80)) for x, y in corners)
            return replace(image, annotations=(Annotation(LABEL, image.annotations[0].box), *more))

        last, path = replace(images.pop(), annotations=(), finished=False), self.root / name / "fish.shapestudio"
        with create_project(path, DataSet((*map(crowded, images), last), (LABEL,))) as project:
            project.models.add(LABEL, self.model("combined").read_bytes(), learned_from="other boxes")
        return path

    def photograph(self, megapixels: float, *, texture: bool = False) -> Path:
        """A scene enlarged and given a camera's grain, or gravel at its own scale."""
        width = round((megapixels * 1e6 * 4 / 3) ** 0.5)
        height = width * 3 // 4
        if texture:
            pixels = np.pad(skimage.data.gravel(), ((0, height), (0, width)), "wrap")[:height, :width]
        else:
            grain = np.random.default_rng(0).integers(-5, 6, (height, width, 1), np.int16)
            enlarged = np.asarray(Image.open(self.scenes[-1].path).resize((width, height)))
            pixels = np.clip(enlarged + grain, 0, 255).astype(np.uint8)
        path = self.root / f"{'texture' if texture else 'photograph'}-{megapixels}.jpg"
        Image.fromarray(pixels).save(path, quality=90)
        return path

    def small_images(self, count: int) -> Path:
        """The annotations of images that show little but a fish."""
        folder, images = self.root / f"small-{count}", []
        folder.mkdir()
        around = self.scenes[0].annotations[0].box.grown(20)
        small = Image.open(self.scenes[0].path).crop(around).resize((96, 64))
        across, down = 20 / around.width * 96, 20 / around.height * 64
        fish = Annotation(LABEL, Box(across, down, 96 - across, 64 - down))
        for number in range(count):
            path = folder / f"{number}.jpg"
            if number % _LINKS_PER_FILE:
                path.hardlink_to(images[-1].path)
            else:
                small.save(path)
            images.append(AnnotatedImage(path, path.name, small.size, (fish,)))
        return self.listed(images)

    def _boxes(self, count: int) -> Path:
        return self.listed(self.fresh(f"boxes-{count}", count))

    def _model(self, method: str) -> Path:
        path = self.root / f"{method}.shapemodel"
        model = (
            shapestudio.sketch(self.drawing)
            if method == "sketch"
            else shapestudio.learn(self.boxes(SCENES), method=method)
        )
        model.save(path)
        return path
