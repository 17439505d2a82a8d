"""Writing TPS files with the lines of tpsDig's, in its order."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import PurePosixPath

import msgspec
import numpy as np

from shapestudio.annotations import DOUBTFUL, AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.scale import UNKNOWN_UNIT, Scale, usual_unit
from shapestudio.io.formats.exporting import Export, decimal, rounded
from shapestudio.io.formats.records import one_line
from shapestudio.io.formats.tps import Remarks
from shapestudio.io.formats.tps_records import OWN_COMMENT, SEMILANDMARK, SPECIMEN, plain_header, to_pixels
from shapestudio.io.images import read_header
from shapestudio.landmarks.outline_points import corresponding_points


def write_tps(export: Export) -> bytes:
    classes: dict[str, list[Annotation]] = defaultdict(list)
    for one in (one for image in export.images for one in image.annotations if not one.crowd):
        classes[one.label].append(one)
    if not classes:
        raise InputError(f"{export.target}: there are no objects to write")
    names = {label: _names(export, own) for label, own in classes.items()}
    outlines = {label: iter(corresponding_points(own).points) for label, own in classes.items()}
    lines, introduced, ids = list[str](), set[str](), Counter[str]()
    scales = _in_one_unit([Scale.of(image.extra) for image in export.images])
    for (image, width, height), scale in zip(export.each_image(), scales, strict=True):
        matrix = _to_file(image, (width, height))
        for one in (one for one in image.annotations if not one.crowd):
            own = names[one.label]
            lines += _coordinates(one, own, next(outlines[one.label]), matrix)
            ids[name := one_line(str(one.attributes.get(SPECIMEN, ""))).strip() or PurePosixPath(image.name).stem] += 1
            lines += [f"IMAGE={export.way_to(image) or image.name}", f"ID={name}" + f"_{ids[name]}" * (ids[name] > 1)]
            lines += (
                [f"SCALE={np.format_float_positional(scale.length, 10, fractional=False, trim='0')}"] if scale else []
            )
            remarks = Remarks(
                one.label,
                rounded(one.box),
                [width, height],
                scale.unit if scale and scale.unit != UNKNOWN_UNIT else "",
                [] if one.label in introduced else list(own[: _fixed_count(own)]),
                one.has_outline and not one.has_drawn_outline,
                {key: value for key, value in one.attributes.items() if key != SPECIMEN},
            )
            introduced.add(one.label)
            # Readers look for `LM=` and the like anywhere in a line, so the comment has no equals sign of its own.
            comment = json.dumps(msgspec.to_builtins(remarks), separators=(",", ":")).replace("=", "\\u003d")
            lines.append(f"COMMENT={OWN_COMMENT}{comment}")
    export.notes.extend(_notes(export, list(names.values()), scales))
    return "".join(f"{line}\r\n" for line in lines).encode()


def _names(export: Export, annotations: Sequence[Annotation]) -> tuple[str, ...]:
    names = export.categories.of(annotations[0]).keypoints
    count = max((len(one.keypoints) for one in annotations if one.keypoints is not None), default=0)
    return (*names, *map(str, range(len(names) + 1, count + 1)))


def _fixed_count(names: Sequence[str]) -> int:
    """Of the landmarks before the semilandmarks, which come last."""
    return max((place + 1 for place, name in enumerate(names) if not SEMILANDMARK.fullmatch(name)), default=0)


def _in_one_unit(scales: Sequence[Scale | None]) -> list[Scale | None]:
    """As far as they can be converted, since SCALE names no unit."""
    unit = usual_unit(scales)
    return [Scale(length, unit) if one and (length := one.length_in(unit)) > 0 else one for one in scales]


def _to_file(image: AnnotatedImage, size: tuple[int, int]) -> np.ndarray:
    header = plain_header(size)
    with suppress(InputError):
        header = read_header(image)
    return np.linalg.inv(np.vstack([to_pixels(header), (0, 0, 1)]))[:2]


def _coordinates(one: Annotation, names: Sequence[str], outline: np.ndarray, matrix: np.ndarray) -> Iterator[str]:
    def rows(points: np.ndarray) -> Iterator[str]:
        for x, y in np.nan_to_num(points @ matrix[:, :2].T + matrix[:, 2], nan=-1).tolist():
            yield f"{decimal(x)} {decimal(y)}"

    points, count = np.full((len(names), 2), np.nan), _fixed_count(names)
    if one.keypoints is not None:
        points[: len(one.keypoints)] = np.where(one.keypoints[:, 2:] > 0, one.keypoints[:, :2], np.nan)
    curves = [points[list(own)] for _, own in groupby(range(count, len(names)), lambda at: names[at].split("_")[0])]
    curves += [outline] if np.isfinite(outline).all() else [] if curves else one.strokes
    yield f"LM={count}"
    yield from rows(points[:count])
    yield from [f"CURVES={len(curves)}"] if curves else []
    for curve in curves:
        yield f"POINTS={len(curve)}"
        yield from rows(curve)


def _notes(export: Export, names: Sequence[Sequence[str]], scales: Sequence[Scale | None]) -> Iterator[str]:
    annotations = [one for image in export.images for one in image.annotations if not one.crowd]
    if outlined := sum(bool(one.polygons) and one.has_outline for one in annotations):
        yield f"outlines became curves of their corresponding points, without holes or loose pieces ({outlined:,})"
    if scores := [score for one in annotations for score in one.keypoint_scores if score is not None]:
        doubtful = sum(score < DOUBTFUL for score in scores)
        yield f"proposed landmarks look like a person's in TPS ({len(scores):,}, of which {doubtful:,} are doubtful)"
    if len(set(map(_fixed_count, names))) > 1:
        yield "the classes have different numbers of landmarks, which most programs do not accept in one file"
    if len(units := {scale.unit for scale in scales if scale}) > 1:
        yield f"the scales are in different units ({', '.join(sorted(units))}), which other programs will not notice"
    if empty := sum(not image.annotations for image in export.images):
        yield f"images without objects were left out ({empty:,})"
