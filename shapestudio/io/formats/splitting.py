"""Dealing a data set's images into the parts for training, validation and testing.

Each image has a lot, a number that depends only on the seed and its name. A low lot is for validation and a high one
for testing, and the limits lean towards the part that the image's classes are short of. Images are dealt in order, so
a later one never moves an earlier one.
"""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from shapestudio.annotations import SPLITS, AnnotatedImage
from shapestudio.errors import InputError
from shapestudio.io.formats.splits import is_split, part_of, split_named, split_of

TRAIN, VAL, TEST = SPLITS
_LEAN = 0.45
"""How far a limit moves for each image that a class is short of, over the root of the images that the class has had.

More would balance the parts more exactly, but move more images when others are put in front of them.
"""
_MOST_SURPLUS = 1.1
"""A part that has so many times its share takes no more images just because it lacks their class."""
_LAYOUT_FOLDERS = ("images", "labels", "jpegimages")


@dataclass(frozen=True)
class Split:
    val: float = 0.2
    """The share of the images that are set apart for validation."""
    test: float = 0.0
    seed: int = 0
    anew: bool = False
    """Images that are in a part already are dealt again."""

    def __post_init__(self) -> None:
        if not (self.val >= 0 and self.test >= 0 and self.val + self.test < 1):
            raise InputError(
                f"the shares for validation ({self.val:g}) and testing ({self.test:g}) must be at least 0, "
                "and less than 1 together; 0.2 sets a fifth of the images apart"
            )

    @property
    def shares(self) -> dict[str, float]:
        """Of the parts that are wanted."""
        shares = {TRAIN: 1 - self.val - self.test, VAL: self.val, TEST: self.test}
        return {part: share for part, share in shares.items() if share}

    @property
    def sets_none_apart(self) -> bool:
        return not (self.val or self.test)


def dealt(images: Sequence[AnnotatedImage], split: Split) -> list[AnnotatedImage]:
    """The images, each with its part as `split`."""
    if split.sets_none_apart:
        # Where an image has no split, the folder in its name would speak for it.
        return [replace(one, split=TRAIN if split_of(replace(one, split="")) else "") for one in images]
    parts = kept_parts(images, split)
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    # Files that differ only in their suffix are mostly one photograph, which must not be in two parts.
    files, of_file = [image.path.parent / image.path.stem for image in images], dict[Path, str]()
    ids = [image.source_id for image in images if isinstance(image.source_id, int)]
    places = ids if len(ids) == len(images) else range(len(images))
    # Those that stay are counted first, so that the others make up for them.
    for index in sorted(range(len(images)), key=lambda index: (not parts[index], places[index])):
        image = images[index]
        tallies = [counts[label] for label in sorted({one.label for one in image.annotations if not one.is_ignored})]
        part = parts[index] or of_file.get(files[index]) or _part(_lot(image, split.seed), tallies, counts[None], split)
        parts[index] = of_file[files[index]] = part
        for tally in (*tallies, counts[None]):
            tally[part] += 1
    if split.val and VAL not in parts and len(spare := [path for path, part in of_file.items() if part == TRAIN]) > 1:
        # Every image brought a class of its own.
        parts = [VAL if file == spare[-1] else part for file, part in zip(files, parts, strict=True)]
    return [replace(image, split=part) for image, part in zip(images, parts, strict=True)]


def kept_parts(images: Sequence[AnnotatedImage], split: Split) -> list[str]:
    """Of each image the part that it stays in, or nothing. A part that is yet to be made is taken from `train`."""
    if split.anew or split.sets_none_apart or not is_split(images):
        return [""] * len(images)
    parts = [part if part in SPLITS else "" for part in map(split_of, images)]
    return parts if split.shares.keys() <= {*parts, TRAIN} else ["" if part == TRAIN else part for part in parts]


def split_like(images: Sequence[AnnotatedImage], earlier: Sequence[AnnotatedImage]) -> list[AnnotatedImage]:
    """The images, each in the part that an earlier export has it in, and in none if that does not have it."""
    parts: dict[str, str] = {}
    for image in earlier:
        name, part = _plain_name(image), part_of(image)
        parts[name] = part if parts.get(name, part) == part else ""
    return [replace(image, split=parts.get(_plain_name(image), "")) for image in images]


def _plain_name(image: AnnotatedImage) -> str:
    """Without the suffix and the folders that an export may change."""
    path = PurePosixPath(image.name)
    own = (name for name in path.parts[:-1] if not (split_named(name) or name.lower() in _LAYOUT_FOLDERS))
    return "/".join([*own, path.stem])


def _lot(image: AnnotatedImage, seed: int) -> float:
    """In [0, 1), by the file's stem, which no conversion changes."""
    name = f"{seed} {PurePosixPath(image.name).stem}".encode(errors="replace")
    return int.from_bytes(hashlib.sha256(name).digest()[:6]) / 2**48


def _part(lot: float, classes: Sequence[Counter[str]], whole: Counter[str], split: Split) -> str:
    """The tallies count the images that each part has so far: of the image's classes, and of all."""
    shares, tallies = split.shares, (*classes, whole)

    def limit(part: str) -> float:
        *own, overall = ((shares[part] * one.total() - one[part]) / math.sqrt(one.total() or 1) for one in tallies)
        return shares[part] + _LEAN * (overall + sum(own) / math.sqrt(len(own) or 1))

    for part, share in shares.items():
        has_room = part == TRAIN or whole[part] < _MOST_SURPLUS * (share * whole.total() + 1)
        if has_room and not all(tally[part] for tally in tallies):
            return part
    return VAL if split.val and lot < limit(VAL) else TEST if split.test and 1 - lot <= limit(TEST) else TRAIN
