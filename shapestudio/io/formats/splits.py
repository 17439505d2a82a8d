"""The parts of a data set that are for training, validation and testing."""

import re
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


def is_split(images: Iterable[AnnotatedImage]) -> bool:
    """Whether some are set apart from the others."""
    return len({split if split in SPLITS else "train" for split in map(split_of, images)}) > 1


def in_split_folders(images: Sequence[AnnotatedImage], names: Sequence[str]) -> list[str]:
    """The names, each starting with a folder for its image's split if the images are split."""
    if not is_split(images):
        return list(names)
    splits = (split if split in SPLITS else "train" for split in map(split_of, images))
    return [
        name if split_named(*name.split("/")[:-1][:1]) == split else f"{split}/{name}"
        for split, name in zip(splits, names, strict=True)
    ]
