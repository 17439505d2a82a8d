"""From the strokes of a drawing to a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapestudio.detection.model import Origin
from shapestudio.detection.shape.hough import Parts
from shapestudio.detection.sketch.model import SKETCH_SCORER, SketchModel
from shapestudio.detection.template import Template
from shapestudio.errors import InputError
from shapestudio.features.chains import Chains
from shapestudio.features.contours import Contours
from shapestudio.features.frames import CROP_SIZE, object_size
from shapestudio.features.kas import find_kas
from shapestudio.features.segments import find_segments
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box
from shapestudio.matching.shape import Shape
from shapestudio.networks.catalogue import Networks
from shapestudio.networks.features import CENTRED_FEATURES
from shapestudio.parallel import ordered_map
from shapestudio.settings import DetectSettings, LearnSettings

POINTS = 110
"""About as many as a learned shape has, so that the terms of a match mean the same."""
WIDEST_SPACING = 0.06
"""Model units. Points of an intricate drawing stay within the first annealing radius of each other."""
LONGEST = 40.0
"""The most ink in a drawing, in lengths of its own size."""
SHORTEST_STROKE = 0.03
"""Model units. A shorter one is a dot or a slip of the pen."""
USUAL_VOTES = 0.2
"""The votes that score 0.5 without matching: about what learned models find on their own boxes."""
ABOVE_CLUTTER = 3.2
"""How far the logit that scores 0.5 lies above a usual photograph's best false alarm."""
THRESHOLDS = (-0.5, 2.5)
"""Bounds on that logit: a photograph may really hold what was drawn, such as a circle."""


def model_from_strokes(strokes: Sequence[np.ndarray], label: str, source: str) -> SketchModel:
    strokes = [np.asarray(stroke, float) for stroke in strokes if len(stroke) > 1]
    extent = Box.around(np.concatenate(strokes)) if strokes else Box(0, 0, 0, 0)
    if not (size := object_size(extent)) > 0:
        raise InputError(f"{source}: is blank; draw the outline of the object")
    strokes = [(stroke - extent.centre) / size for stroke in strokes if curves.length(stroke) > SHORTEST_STROKE * size]
    ink = sum(map(curves.length, strokes))
    if ink > LONGEST:
        raise InputError(f"{source}: has too many lines to be an outline; leave out shading and texture")
    if not strokes or not len(parts := _parts(strokes)):
        raise InputError(f"{source}: has no bend or corner, so it would match any edge; draw more of the outline")
    shape = Shape.sampled(strokes, min(ink / POINTS, WIDEST_SPACING)).with_holes()
    box = Box.centred(0, 0, max(extent.width / size, 0.05), max(extent.height / size, 0.05))
    origin, networks = Origin(sources=(source,)), Networks(CENTRED_FEATURES.name)
    return SketchModel(label, origin, SKETCH_SCORER, parts, Template(shape, box), USUAL_VOTES, networks=networks)


def calibrated(model: SketchModel, scenes: Sequence[Contours]) -> SketchModel:
    """A plain drawing fits clutter far better than an intricate one, so its 0.5 has to lie higher."""

    def best_logit(scene: Contours) -> float:
        candidates = model.search(scene, DetectSettings()).candidates
        return max((model.scorer.logit(one.terms) for one in candidates), default=-np.inf)

    threshold = np.clip(np.mean(list(ordered_map(best_logit, scenes))) + ABOVE_CLUTTER, *THRESHOLDS)
    return replace(model, scorer=model.scorer.centred(round(float(threshold), 2), 1.0))


def _parts(strokes: Sequence[np.ndarray]) -> Parts:
    """The drawing's PAS, found as they would be on an object of the usual size."""
    lines = [curves.resample(stroke, 1 / CROP_SIZE) for stroke in strokes]
    pas = find_kas(find_segments(Chains.along(lines), 1 / CROP_SIZE))
    return Parts(pas.descriptors, pas.locations, pas.scales, np.ones(len(pas)), LearnSettings().gamma)
