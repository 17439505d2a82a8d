"""What a team's recogniser says of the places in one image."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.detection.combined.terms import CLOSE_UP, DINO_TERM, LOCATOR, STANDS_OUT_TERM
from shapestudio.features.analysed import AnalysedImage
from shapestudio.geometry.boxes import Box
from shapestudio.networks.objects import OBJECT_NETWORK
from shapestudio.progress import Progress, reported
from shapestudio.recognition.judge import SIZE_COLUMN, Judge
from shapestudio.recognition.looks import DINO
from shapestudio.recognition.reductions import Reductions
from shapestudio.recognition.sightings import BOX, SIDES, STANDS_OUT, Sightings, with_box

if TYPE_CHECKING:
    from shapestudio.detection.combined.locating_model import LocatingModel

BATCH = 6
"""Places are judged so many at a time, the likeliest first."""
PATIENCE, CONVINCING = (3, 12), 2.0
"""That ends when the last few were hopeless: at least and at most so many, and one more for each with this logit."""
WORTH_GOING_ON = (1, 3), (0.3, 0.1)
"""From the number of such places, to the chance that the next one needs. Faint objects mostly lie among others."""
SPLIT = 0.5
"""Classes that look alike split a judge's verdict. Each gets this share of the others' back."""
REGULAR = {OBJECT_NETWORK.name: 0.3, DINO: 0.8}
"""By the box fitter's network. A class whose silhouettes are more regular gets as good a box from its shape."""
FILLED = 0.55
"""A long object at a slant fills less of its box than this, and its patches then say little of the corners."""
ROOM = 2.0
"""A model's least size is always searched times this, and itself only if that seems to be needed."""

Looks = dict[str, np.ndarray]
"""Each term, with a column for each member of the team."""


class TeamLooks:
    def __init__(self, team: Sequence["LocatingModel"], image: AnalysedImage, min_size: float) -> None:
        self.pixels, self.columns = Reductions(image.picture.rgb), [model.column for model in team]
        self._team, self._image, self._recogniser = team, image, team[0].recogniser
        self._shared = any(other.label in one.origin.companions for one in team for other in team)
        least = min(model.least_size for model in team)
        # A user who asks for unusually small objects says that smallness does not speak against them.
        self._size_floor = math.log(ROOM * least) if 0 < min_size < least * max(image.size) else -math.inf

    def at_first(self, sighted: Sightings, least_logit: float, progress: Progress) -> Looks:
        """By the small networks, of the first places: until several in a row stay below that logit."""
        chances = sighted.chances[:, self.columns]
        looks = {
            # Any class vouches for there being an object, and the judge tells classes apart far better.
            LOCATOR: (chances + sighted.best[:, None]) / 2,
            STANDS_OUT_TERM: np.broadcast_to(sighted.extents[:, [STANDS_OUT]], chances.shape),
            CLOSE_UP: np.zeros(chances.shape),
        }
        tops: list[float] = []
        end, starts = 0, range(0, len(sighted), BATCH)
        for start in reported(starts, "Judging", len(starts), progress):
            end = start + BATCH
            looks[CLOSE_UP][start:end] = self._verdicts(self._recogniser.judges[0], sighted.extents[start:end])
            tops += self.logits({name: values[start:end] for name, values in looks.items()}).max(axis=1).tolist()
            convincing = sum(one > CONVINCING for one in tops)
            if max(tops[-min(PATIENCE[0] + convincing, PATIENCE[1]) :]) < least_logit:
                break
            if sighted.best[end:].max(initial=0) < np.interp(convincing, *WORTH_GOING_ON):
                break
        return {name: values[:end] for name, values in looks.items()}

    def fitted(self, extent: np.ndarray, member: int) -> np.ndarray | None:
        """With the box fitter's box. None if there is none, or if it would not help."""
        fitter, first = self._recogniser.box_fitter, Box(*extent[BOX].tolist())
        if fitter is None or self._team[member].style.regularity > REGULAR[fitter.network]:
            return None
        if extent[SIDES].prod() < FILLED * first.area:
            return None
        return with_box(extent, fitter(self.pixels, first))

    def closer(self, extent: np.ndarray, looks: Looks, *, moved: bool) -> Looks:
        """Of one place, with the verdicts of all judges."""
        judges = list(zip((CLOSE_UP, DINO_TERM), self._recogniser.judges, strict=False))
        return looks | {name: self._verdicts(judge, extent[None])[0] for name, judge in judges[0 if moved else 1 :]}

    def logits(self, looks: Looks) -> np.ndarray:
        """(n, team), if the shape fits as usual, and DINOv2 agrees with the small judge."""
        looks = {DINO_TERM: looks[CLOSE_UP]} | looks
        logits = np.empty(looks[CLOSE_UP].shape)
        for member, model in enumerate(self._team):
            terms = model.usual_terms | {name: values[..., member] for name, values in looks.items()}
            logits[..., member] = model.scorer.logit(terms)  # type: ignore[arg-type]
        return logits

    def _verdicts(self, judge: Judge, extents: np.ndarray) -> np.ndarray:
        """(n, team). The image remembers the descriptions, for a judge that has since learned more."""
        key = judge.network, extents.tobytes()
        descriptions = self._image.recall(key, partial(judge.descriptions, self.pixels, extents)).copy()
        descriptions[:, SIZE_COLUMN] = np.maximum(descriptions[:, SIZE_COLUMN], self._size_floor)
        verdicts = judge(descriptions)
        if self._shared:
            return verdicts[:, self.columns]
        best = verdicts.max(axis=1, keepdims=True)
        rest = np.clip(verdicts.sum(axis=1, keepdims=True), best, np.maximum(best, 1)) - best
        return (verdicts + SPLIT * rest * (verdicts > best - rest))[:, self.columns]
