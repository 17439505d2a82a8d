"""Masks stored as the lengths of alternating runs of background and object."""

from collections.abc import Sequence

import numpy as np

from shapestudio.io.formats.records import BadRecordError, declared_size


def decode_runs(runs: Sequence[int], lines: int, line_length: int) -> tuple[int, np.ndarray]:
    """The first line that holds any of the object, and the boolean mask (n, line_length) from there to the last."""
    if declared_size(lines, line_length) is None:
        raise BadRecordError("the mask has no size, or is too large")
    if sum(runs) != lines * line_length or min(runs) < 0:
        raise BadRecordError("the mask's run lengths do not add up to its size")
    kept = list(runs)
    first, kept[0] = divmod(kept[0], line_length)
    if len(kept) % 2:
        kept[-1] %= line_length
    return first, np.repeat(np.arange(len(kept)) % 2 == 1, kept).reshape(-1, line_length)


def expand_counts(compressed: str) -> list[int]:
    """COCO's text form: signed numbers in groups of 5 bits, from the fourth on relative to the last but one."""
    runs: list[int] = []
    value = shift = 0
    # Python programs often save the text of the bytes that pycocotools gives them.
    if compressed.startswith("b'"):
        compressed = compressed[2:-1].replace("\\\\", "\\")
    for character in compressed:
        group = ord(character) - 48
        value |= (group & 0x1F) << shift
        shift += 5
        if shift > 40:
            raise BadRecordError("the mask's run lengths are damaged")
        if not group & 0x20:
            if group & 0x10:
                value -= 1 << shift
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
