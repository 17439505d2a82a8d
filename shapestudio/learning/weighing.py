"""How far a class trusts its shape against its looks: by how well each tells its objects from the hardest clutter."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from shapestudio.detection.combined.locating_model import PASSABLE, LocatingModel
from shapestudio.detection.combined.terms import CLOSE_UP, DINO_TERM, HIDDEN, LOCATOR, PIECE, SHAPE, STANDS_OUT_TERM
from shapestudio.detection.scoring import Scorer
from shapestudio.features.contours import Picture
from shapestudio.geometry.boxes import Box, areas, intersections
from shapestudio.learning.examples import each, spread
from shapestudio.learning.recognition.judge_training import PLAIN
from shapestudio.learning.recognition.teaching import Taught
from shapestudio.progress import Progress
from shapestudio.recognition.sightings import AXIS
from shapestudio.settings import DetectSettings

TRIED = 5, 48, 10
"""Objects, and as many false alarms: a class's share of the second number, within the first and the third."""
LOOKS_WEIGHTS = {LOCATOR: 0.4, CLOSE_UP: 0.6, STANDS_OUT_TERM: 0.1}
SHAPE_WEIGHTS = np.array([0.7, 0.55, 0.33, -0.07])
"""Of the `SHAPE` terms, for a class that trusts them fully."""
TRUST = (0.35, 0.6, 0.8), (0.3, 1.0, 1.4)
"""From the shape's share of the two separations, to the factor on its weights."""
WITHOUT_RIVALS = 0.85
"""The least trust of a class that is learned alone, since its looks have met no hard test."""
NEW_WINDOW = 1.1
"""What a new object's window scores once it is nudged. Training objects score more, being part of the filter."""
EVEN_LOOKS = 0.54
"""A score is a half where the looks' weighted sum is this, and the shape is passable."""
STRICTER = 0.06
"""A class that trusts its shape fully does so because its looks admit too much, so they must be this much better."""
FEW = 2.2
"""The trust is at least this over the root of the number of boxes: a few show a shape, but not all its looks."""
UNSEEN = 0.3
"""New photographs look this much less like a single one that was seen. With several it is divided by their number."""
CONSISTENT = 0.6, 0.6
"""A lone class whose objects get a higher verdict than the first asks the second share of the excess of new ones."""
STEEPNESS = 13.0
"""Logits for each unit of the weighted sum. A tenth above the even point, about four of five detections are right."""
PIECE_WEIGHT = -0.37
"""Enough to sink a box that holds a sure object and little else, however well the shape fits that object."""
DINO_SHARE = 0.2, 0.8
"""The least and the most of the judges' weight that DINOv2 gets."""
BESIDE_DINO = (0.3, 0.8), (0.5, 1)
"""From a class's regularity to a factor on its shape's weights. DINOv2 knows an irregular object better."""
NESTED = 0.8, 0.25
"""A box with this share inside another lies in it. If this share of a class's boxes do, that is usual."""


def learn_weights(model: LocatingModel, taught: Taught, progress: Progress) -> LocatingModel:
    column = model.column
    is_object, verdicts = np.array([one.classes[column] for one in taught.close_ups]), taught.held_out[:, :, column]
    plain = np.array([one.move == PLAIN and one.colours is None for one in taught.close_ups])
    count = int(np.clip(TRIED[1] // model.recogniser.locator.classes, TRIED[0], TRIED[2]))
    objects, clutter = (np.flatnonzero(plain & (is_object == wanted)) for wanted in (1, 0))
    rows = np.r_[objects[:count], clutter[np.argsort(-verdicts[0, clutter], kind="stable")[:count]]].astype(int)
    terms, right = _shape_terms(model, taught, rows.tolist(), progress), is_object[rows] == 1
    terms[right, 0] *= min(NEW_WINDOW / max(float(np.median(terms[right, 0])), 1e-3), 1)
    usual = np.median(terms[right], axis=0)

    weights, by_looks = dict(LOOKS_WEIGHTS), _separation(verdicts[0, rows], right)
    if len(verdicts) > 1:
        both = np.isfinite(verdicts[1] + verdicts[0] + is_object)
        small, large = (_separation(one[both], is_object[both] == 1) ** 2 for one in verdicts)
        share = float(np.clip(large / (small + large), *DINO_SHARE))
        weights |= {CLOSE_UP: (1 - share) * weights[CLOSE_UP], DINO_TERM: share * weights[CLOSE_UP]}
    by_shape = _separation(terms @ SHAPE_WEIGHTS, right)
    trust = float(np.interp(by_shape / (by_shape + by_looks), *TRUST))
    trust = max(trust, WITHOUT_RIVALS * (model.recogniser.locator.classes == 1))
    seen = sum(any(column in one.classes for one in photograph.figures) for photograph in taught.photographs)
    even_looks = EVEN_LOOKS + STRICTER * (trust - TRUST[1][0]) - UNSEEN / seen
    # Verdicts on held-out objects speak for new photographs only as far as each object has a photograph of its own.
    alone = (
        seen
        / max(len({taught.close_ups[row].subject for row in objects.tolist()}), seen)
        / model.recogniser.locator.classes
    )
    even_looks += alone * CONSISTENT[1] * max(float(np.median(verdicts[0, objects])) - CONSISTENT[0], 0)
    trust = min(max(trust, FEW / sum(map(len, (one.figures for one in taught.photographs))) ** 0.5), TRUST[1][-1])
    beside = float(np.interp(model.style.regularity, *BESIDE_DINO)) if DINO_TERM in weights else 1
    even = even_looks + beside * trust * PASSABLE * float(usual @ SHAPE_WEIGHTS)
    weights |= dict(zip(SHAPE, (beside * trust * SHAPE_WEIGHTS).tolist(), strict=True)) | {
        PIECE: PIECE_WEIGHT * (1 + 0.6 * trust) / 1.2
    }
    gain = STEEPNESS * 1.2 / (1 + 0.6 * trust)
    weights[HIDDEN] = 1 / gain
    usual_terms = (
        dict.fromkeys(weights, 0.7) | dict(zip(SHAPE, usual.tolist(), strict=True)) | {PIECE: 0.0, HIDDEN: 0.0}
    )
    return replace(
        model, scorer=Scorer(weights, 0).centred(even, gain), usual_terms=usual_terms, nests=_nests(taught, column)
    )


def _shape_terms(model: LocatingModel, taught: Taught, rows: Sequence[int], progress: Progress) -> np.ndarray:
    """(rows, terms)."""
    terms, close_ups = np.zeros((len(rows), len(SHAPE))), [taught.close_ups[row] for row in rows]

    def match(places: list[int]) -> None:
        picture = Picture(taught.photographs[close_ups[places[0]].photograph].read().rgb)
        for place in places:
            extent = close_ups[place].extent
            if (box := Box(*extent[:4].tolist())).clipped(*picture.size).area > 1:
                found = model.verified(
                    model.close_contours(picture, box), box, extent[AXIS], {PIECE: 0}, DetectSettings()
                )
                terms[place] = [found.terms[name] for name in SHAPE] if found else 0

    order = sorted(range(len(rows)), key=lambda place: close_ups[place].photograph)
    batches = [list(own) for _, own in groupby(order, lambda place: close_ups[place].photograph)]
    list(each(match, batches, "Weighing shape against looks", progress))
    return terms


def _separation(values: np.ndarray, right: np.ndarray) -> float:
    """The distance between the means of objects and of clutter, in deviations. A few values are never sure."""
    if right.all() or not right.any():
        return 1.0
    deviation = np.sqrt((values[right].var() + values[~right].var()) / 2 + 0.01)
    return max(float((values[right].mean() - values[~right].mean()) / deviation), 0.2)


def _nests(taught: Taught, column: int) -> tuple[int, ...]:
    counts, total = np.zeros(taught.recogniser.locator.classes), 0
    for photograph in taught.photographs:
        for figure in spread([one for one in photograph.figures if column in one.classes], 50):
            inside = intersections(figure.box, [one.box for one in photograph.figures])[0] > NESTED[0] * areas(
                figure.box
            )
            hosts = (one for one, holds in zip(photograph.figures, inside, strict=True) if holds and one is not figure)
            counts[list({host for one in hosts for host in one.classes})] += 1
            total += 1
    return tuple(np.flatnonzero(counts > NESTED[1] * total).tolist())
