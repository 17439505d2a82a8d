"""Choosing the parts among the candidates. An edge belongs to one part, and a part explains what it hides."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from shapestudio.detection.rigid.calipers import Readings
from shapestudio.detection.rigid.deviations import find_departures
from shapestudio.detection.rigid.edges import Pyramid
from shapestudio.detection.rigid.fitting import Fit, FitStep, best_turn, fit_exactly, fit_roughly
from shapestudio.detection.rigid.neighbours import Neighbours
from shapestudio.detection.rigid.outline import Pose
from shapestudio.detection.rigid.part import Part
from shapestudio.detection.rigid.proposing import Candidate, candidates_among, find_candidates
from shapestudio.detection.rigid.report import State
from shapestudio.detection.rigid.scoring import WHOLE, Scene, part_terms
from shapestudio.detection.scoring import Scorer
from shapestudio.progress import Progress, reported

BELIEVED = 0.5
"""A part that scores this much owns its edges, and hides what lies under it."""
_PATIENCE = 45
"""The search ends after this many candidates in a row were fitted and turned out to be no parts."""
_DECOY = 0.2
"""A failure on the clean edges of a larger thing uses only this much patience, since such candidates rank above
the hidden parts that are still to be found."""
_HOPELESS = 0.003
"""A candidate that scores less is not asked again when more parts are known."""
_CALM = 0.08
"""A value of the term `busy ground`. Only below it can the rim of a covering object be told from chance edges."""
_SCREEN_PATIENCE = 16
"""The search for parts under unknown objects ends after this many failures in a row."""
_WORTH_TURNING = 0.1
"""The score from which a nearly symmetric part is tried at its other turns."""
_IN_A_PILE = 0.1
"""If other parts cover this share of a part's outline, the image holds a pile and is searched again."""
_MOST_CHALLENGES = 4
"""A part with an incomplete outline may be a piece of a larger one, so up to this many larger poses are tried."""
_CLEARLY_MORE = 1.05
"""A pose replaces another only if it explains this many times the length of edges."""
_LEAST_OWN = 0.22
"""Of the outline: the support that a candidate needs beside the edges that are taken."""


@dataclass(frozen=True)
class Wanted:
    sizes: tuple[float, float]
    """The least and the most, in pixels across."""
    mirror: bool
    min_score: float
    knows_size: bool = False
    """The camera's scale is given, so that the edges need not hold the size."""


@dataclass(frozen=True, eq=False)
class Found:
    fit: Fit
    terms: dict[str, float]
    score: float


@dataclass(frozen=True, eq=False)
class _Tried:
    steps: list[FitStep]
    readings: Readings
    terms: dict[str, float]
    score: float

    @property
    def pose(self) -> Pose:
        return self.steps[-1].pose

    @property
    def evidence(self) -> float:
        """In proportion to the length of the edges that it explains."""
        return self.terms["on edges"] * self.pose.size


def find_parts(part: Part, pyramid: Pyramid, wanted: Wanted, scorer: Scorer, progress: Progress) -> list[Found]:
    """The best first. The parts that score at least `BELIEVED` do not depend on the least score that is wanted."""
    chooser = _Chooser(part, pyramid, scorer, wanted.knows_size)
    chooser.consider(find_candidates(part, pyramid, wanted.sizes, mirror=wanted.mirror, progress=progress), progress)
    if chooser.has_pile:
        chooser.consider(candidates_among(part, pyramid, chooser.scene.poses, mirror=wanted.mirror), progress)
    chooser.look_for_screens()
    if wanted.min_score < BELIEVED:
        chooser.reconsider(wanted.min_score)
    chosen = sorted(chooser.chosen, key=lambda one: -one.score)
    return [
        Found(fit_exactly(part, pyramid, one.steps, one.readings), one.terms, one.score)
        for one in reported(chosen, "Fitting", len(chosen), progress)
    ]


class _Chooser:
    def __init__(self, part: Part, pyramid: Pyramid, scorer: Scorer, knows_size: bool) -> None:
        self._part, self._pyramid, self._scorer = part, pyramid, scorer
        self._knows_size, self.scene = knows_size, Scene(part, pyramid.size)
        self.chosen: list[_Tried] = []
        self._doubtful: list[_Tried] = []
        self._challenges: Counter[_Tried] = Counter()

    @property
    def has_pile(self) -> bool:
        return len(self.chosen) > 1 and any(one.terms["covered"] > _IN_A_PILE for one in self.chosen)

    def consider(self, candidates: list[Candidate], progress: Progress) -> None:
        failures = 0.0
        for candidate in reported(candidates, "Fitting", len(candidates), progress):
            taken = self.scene.explains(candidate.pose, self._part.rough(64)).taken.mean()
            if taken > _LEAST_OWN and self._replaces_a_piece(candidate, taken):
                continue
            if candidate.support - 0.8 * taken < _LEAST_OWN:
                continue
            tried = self._fitted(candidate, self.scene)
            if tried.score >= BELIEVED:
                self._choose(tried)
                failures = 0
                continue
            if tried.score > _HOPELESS:
                self._doubtful.append(tried)
            is_decoy = tried.terms["edges run on"] > 0 and tried.terms["busy ground"] < _CALM
            if (failures := failures + (_DECOY if is_decoy else 1)) > _PATIENCE:
                break
        self.reconsider(BELIEVED)

    def reconsider(self, least: float) -> None:
        """A part that lies under those that were found after it is explained only now."""
        doubtful, self._doubtful = sorted(self._doubtful, key=lambda one: -one.score), []
        for earlier in doubtful:
            tried = self._scored(earlier.steps, earlier.readings, self.scene)
            if tried.score >= max(least, _HOPELESS):
                self._choose(tried)
            elif tried.score > _HOPELESS:
                self._doubtful.append(tried)

    def look_for_screens(self) -> None:
        failures = 0
        for earlier in sorted(filter(self._may_be_screened, self._doubtful), key=lambda one: -one.score):
            tried = self._scored(earlier.steps, earlier.readings, self.scene)
            if self._may_be_screened(tried):
                if (tried := self._screened(tried)).score >= BELIEVED:
                    self._choose(tried)
                    failures = 0
                elif (failures := failures + 1) > _SCREEN_PATIENCE:
                    break

    def _replaces_a_piece(self, candidate: Candidate, taken: float) -> bool:
        """Three sides of a small rectangle fit into the end of a large one. The pose that explains more edges wins."""
        pose = candidate.pose
        for piece in self.chosen:
            is_near = abs(piece.pose.centre - pose.centre) < pose.size / 2 and pose.size > 1.1 * piece.pose.size
            if not is_near or piece.terms["on edges"] > WHOLE or candidate.support * pose.size < piece.evidence:
                continue
            if taken * pose.size < 0.6 * piece.evidence or self._challenges[piece] >= _MOST_CHALLENGES:
                continue
            self._challenges[piece] += 1
            scene = self.scene.without(piece.pose)
            tried = self._screened(self._fitted(candidate, scene))
            if tried.score >= BELIEVED and tried.evidence > _CLEARLY_MORE * piece.evidence:
                self.scene, self.chosen = scene, [one for one in self.chosen if one is not piece]
                self._choose(tried)
                return True
        return False

    def _may_be_screened(self, tried: _Tried) -> bool:
        on_edges, terms = tried.terms["on edges"], tried.terms
        at_best = self._scorer(terms | {"screened": min(1 - on_edges - terms["covered"], 1.5 * on_edges)})
        return tried.score < BELIEVED <= at_best and terms["busy ground"] < _CALM and not terms["edges run on"] > 0.5

    def _screened(self, tried: _Tried) -> _Tried:
        """Half an outline is a part after all if something unknown plainly lies on the other half."""
        if not self._may_be_screened(tried):
            return tried
        fit = fit_exactly(self._part, self._pyramid, tried.steps, tried.readings)
        departures = find_departures(fit, self._pyramid, Neighbours())
        if (np.abs(departures.distances[departures.states != State.HIDDEN]) > self.scene.margin(fit.pose)).any():
            return tried
        share = min(departures.screened.mean() - tried.terms["covered"], 1.5 * departures.sound.mean())
        terms = tried.terms | {"screened": max(float(share), 0)}
        return replace(tried, terms=terms, score=self._scorer(terms))

    def _choose(self, tried: _Tried) -> None:
        self.scene = self.scene.with_part(tried.pose, tried.terms)
        self.chosen.append(tried)

    def _fitted(self, candidate: Candidate, scene: Scene) -> _Tried:
        tried = self._scored(*fit_roughly(self._part, self._pyramid, candidate), scene)
        if tried.score < _WORTH_TURNING or (turned := best_turn(self._part, self._pyramid, tried.pose)) is tried.pose:
            return tried
        steps, readings = fit_roughly(self._part, self._pyramid, replace(candidate, pose=turned))
        other = self._scored([*tried.steps, replace(steps[-1], name="Turned to its details")], readings, scene)
        return other if other.evidence > tried.evidence / _CLEARLY_MORE else tried

    def _scored(self, steps: list[FitStep], readings: Readings, scene: Scene) -> _Tried:
        terms = part_terms(self._part, self._pyramid, steps[-1].pose, readings, scene, self._knows_size)
        return _Tried(steps, readings, terms, self._scorer(terms))
