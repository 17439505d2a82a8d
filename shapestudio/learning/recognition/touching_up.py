"""Teaching a finished judge a few more close-ups, in a fraction of the time that learning afresh takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapestudio.learning.recognition.judge_training import MOVED_RIDGE, PLAIN, RIDGE, Samples
from shapestudio.recognition.judge import LEVELS, Judge, resemblances

KNOWN = 0.3
"""A verdict that is so near to the right one needs no lesson."""
CLASH = 0.5
"""A verdict. If a mirrored or turned object gets so much for another class, the change may have made it one."""


def surprising(judge: Judge, samples: Samples) -> np.ndarray:
    """Which of the samples the judge gets wrong, and can be taught."""
    verdicts = judge(samples.descriptions)
    errors = np.nan_to_num(np.abs(np.maximum(samples.classes, 0) - np.clip(verdicts, 0, 1))).max(axis=1)
    clashes = ((verdicts > CLASH) & (samples.classes == 0)).any(axis=1) & (samples.moves != PLAIN)
    return (errors > KNOWN) & ~clashes


def touched_up(judge: Judge, lessons: Sequence[Samples]) -> Judge:
    """The regression is solved again for its errors on the surprising samples, so its other verdicts hardly change."""
    pairs = [(one, surprising(judge, one)) for one in lessons]
    descriptions, classes, moves = (
        np.concatenate([getattr(one, name)[kept] for one, kept in pairs])
        for name in ("descriptions", "classes", "moves")
    )
    new = np.round((descriptions - judge.centre) * judge.scales / judge.steps)
    whole = np.vstack([judge.samples, np.clip(new, -LEVELS, LEVELS).astype(np.int8)])
    standard, known = whole * judge.steps, len(judge.samples)
    kernel = resemblances(standard, standard)
    errors = np.nan_to_num(classes - kernel[known:, :known] @ judge.weights).astype(np.float32)
    kernel[np.diag_indices_from(kernel)] += np.r_[
        np.full(known, MOVED_RIDGE), np.where(moves == PLAIN, RIDGE, MOVED_RIDGE)
    ]
    weights = np.linalg.solve(kernel, np.vstack([np.zeros_like(judge.weights), errors]))
    weights[:known] += judge.weights
    return replace(judge, samples=whole, weights=weights)
