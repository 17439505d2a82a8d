"""The parts of a data set that are for training, validation and testing."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from shapestudio.annotations import SPLITS, AnnotatedImage

_SPELLINGS = re.compile(r"(?:(train)(?:ing)?|(val)(?:id|idation)?|(test)(?:ing|-dev)?)(?:[-_]?\d+)?", re.IGNORECASE)


def split_named(*words: str) -> str:
    """The split that the first of these names stands for, as `valid` or `train2017` do; or empty."""
    found = next(filter(None, map(_SPELLINGS.fullmatch, words)), None)
    return found[found.lastindex or 0].lower() if found else ""


def subset_split(subset: str) -> str:
    """For a field that is known to name a subset, whatever its spelling."""
    return split_named(subset) or ("" if subset.lower() == "default" else subset)


def split_of(image: AnnotatedImage) -> str:
    """Its own, or else that of the first folder in its name."""
    return image.split or split_named(*image.name.split("/")[:-1][:1])


def part_of(image: AnnotatedImage) -> str:
    """One of `SPLITS`. What is not set apart is for training."""
    return split if (split := split_of(image)) in SPLITS else "train"


def is_split(images: Iterable[AnnotatedImage]) -> bool:
    """Whether some are set apart from the others."""
    return len(set(map(part_of, images))) > 1


def in_split_folders(images: Sequence[AnnotatedImage], names: Sequence[str]) -> list[str]:
    """The names, each starting with a folder for its image's split if the images are split."""
    if not is_split(images):
        return list(names)
    parts = [part_of(image) for image in images]
    folders = [split_named(*name.split("/")[:-1][:1]) for name in names]
    moved = [
        name if folder == part else f"{part}/{name.partition('/')[2] if folder else name}"
        for part, folder, name in zip(parts, folders, names, strict=True)
    ]
    # The folder of an image's earlier part may be all that tells it from another.
    uses = Counter(moved)
    return [
        new if uses[new] == 1 or new == name else f"{part}/{name.replace('/', '_', 1)}"
        for part, new, name in zip(parts, moved, names, strict=True)
    ]
