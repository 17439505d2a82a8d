"""A batch that keeps its results in a journal, and takes from there those that an earlier run has left."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from shapestudio.annotations import AnnotatedImage
from shapestudio.batch.images import Detect, files_of, located, run_one
from shapestudio.batch.journal import Journal, encode_result
from shapestudio.batch.pools import Pool
from shapestudio.batch.remote import release
from shapestudio.batch.tracing import Trace
from shapestudio.errors import InputError
from shapestudio.geometry.polygons import simple_rings
from shapestudio.io.files import read_bytes
from shapestudio.io.images import MAX_IMAGE_BYTES, image_bytes
from shapestudio.io.pictures import edge_map_path
from shapestudio.parallel import ordered_map
from shapestudio.progress import Progress, Step, reported


@dataclass(frozen=True)
class Recorded:
    """A finished batch, whose results are still on disk."""

    journal: Journal
    places: Sequence[tuple[AnnotatedImage, int]]
    failed: tuple[str, ...]
    resumed: int

    def results(self) -> Iterator[AnnotatedImage]:
        return (self.journal.read(place, image) for image, place in self.places)


def record_batch(
    task: Detect | Trace,
    images: Sequence[AnnotatedImage],
    journal: Journal,
    stage: str,
    *,
    edge_maps: str | None,
    pool: Pool,
    progress: Progress,
) -> Recorded:
    recipe = hashlib.sha256(b"%s %s" % (release().encode(), task.identity())).digest()
    places: list[int | None] = [None] * len(images)
    if journal.earlier:
        with closing(ordered_map(partial(_key, recipe, edge_maps), images)) as keys:
            places = [journal.earlier.get(key) for key in reported(keys, "Resuming", len(images), progress)]
    waiting = [index for index, place in enumerate(places) if place is None]
    resumed, failed = len(images) - len(waiting), []
    progress(Step(stage, resumed, len(images)))
    outcomes = pool.map(
        partial(_run_with_key, task, recipe, edge_maps),
        (located(images[index], pool) for index in waiting),
        partial(files_of, edge_maps=edge_maps),
        lambda image, cause: ("", f"{image.path}: {cause}"),
    )
    with closing(outcomes):
        for done, (index, (key, result)) in enumerate(zip(waiting, outcomes, strict=True), resumed + 1):
            if isinstance(result, str):
                failed.append(result)
            else:
                places[index] = journal.add(key, result)
            progress(Step(stage, done, len(images)))
    done_places = [(image, place) for image, place in zip(images, places, strict=True) if place is not None]
    return Recorded(journal, done_places, tuple(failed), resumed)


def _run_with_key(
    task: Detect | Trace, recipe: bytes, edge_maps: str | None, image: AnnotatedImage
) -> tuple[str, AnnotatedImage | str]:
    key, result = _key(recipe, edge_maps, image), run_one(task, edge_maps, image)
    if isinstance(result, str):
        return "", result
    if isinstance(task, Detect):
        # The writer would do this too, but on one core and after all else.
        found = tuple(replace(one, polygons=simple_rings(one.polygons)) for one in result.annotations)
        result = replace(result, annotations=found)
    # The journal's owner has the image's bytes already, so they need not travel back.
    return key or "unknown", replace(result, embedded=None)


def _key(recipe: bytes, edge_maps: str | None, image: AnnotatedImage) -> str:
    """From the files' content, since a date can stay as it was. Empty if one cannot be read."""
    digest = hashlib.sha256(recipe + encode_result(image))
    try:
        digest.update(hashlib.sha256(image_bytes(image)).digest())
        if edge_maps is not None:
            digest.update(read_bytes(edge_map_path(image.path, edge_maps), MAX_IMAGE_BYTES))
    except InputError:
        return ""
    return digest.hexdigest()[:32]
