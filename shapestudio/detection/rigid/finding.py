"""Choosing the parts among the candidates. An edge belongs to one part, and a part explains what it hides."""

from dataclasses import dataclass, replace

import numpy as np

from shapestudio.detection.rigid.calipers import Readings
from shapestudio.detection.rigid.deviations import find_departures
from shapestudio.detection.rigid.edges import Pyramid
from shapestudio.detection.rigid.fitting import Fit, FitStep, best_turn, fit_exactly, fit_roughly
from shapestudio.detection.rigid.neighbours import Neighbours
from shapestudio.detection.rigid.part import Part
from shapestudio.detection.rigid.proposing import Candidate, candidates_among, find_candidates
from shapestudio.detection.rigid.report import State
from shapestudio.detection.rigid.scoring import Scene, part_terms
from shapestudio.detection.scoring import Scorer
from shapestudio.progress import Progress, reported

BELIEVED = 0.5
"""A part that scores this much owns its edges, and hides what lies under it."""
_PATIENCE = 60
"""So many candidates in a row that are fitted in vain end the search."""
_HOPELESS = 0.003
"""A candidate that scores less is not asked again when more parts are known."""
_CALM, _MOST_SCREENED = 0.08, 24
"""Only on a ground less busy than this is the rim of something told from chance, and only so many are asked."""
_LEAST_OWN = 0.22
"""Of the outline: the support that a candidate needs beside the edges that are taken."""


@dataclass(frozen=True)
class Wanted:
    sizes: tuple[float, float]
    """The least and the most, in pixels across."""
    mirror: bool
    min_score: float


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


def find_parts(part: Part, pyramid: Pyramid, wanted: Wanted, scorer: Scorer, progress: Progress) -> list[Found]:
    """The best first. Those that are believed are the same, and are all there, whatever the least score."""
    chooser = _Chooser(part, pyramid, scorer)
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
    def __init__(self, part: Part, pyramid: Pyramid, scorer: Scorer) -> None:
        self._part, self._pyramid, self._scorer = part, pyramid, scorer
        self.scene = Scene(part, pyramid.size)
        self.chosen: list[_Tried] = []
        self._doubtful: list[_Tried] = []

    @property
    def has_pile(self) -> bool:
        return any(one.terms["covered"] > 0.1 and len(self.scene.poses) > 1 for one in self.chosen)

    def consider(self, candidates: list[Candidate], progress: Progress) -> None:
        failures, outline = 0, self._part.rough(64)
        for candidate in reported(candidates, "Fitting", len(candidates), progress):
            if candidate.support - 0.8 * self.scene.explains(candidate.pose, outline).taken.mean() < _LEAST_OWN:
                continue
            tried = self._fitted(candidate)
            if tried.score >= BELIEVED:
                self._choose(tried)
                failures = 0
                continue
            if tried.score > _HOPELESS:
                self._doubtful.append(tried)
            if (failures := failures + 1) > _PATIENCE:
                break
        self.reconsider(BELIEVED)

    def reconsider(self, least: float) -> None:
        """A part that lies under those that were found after it is explained only now."""
        doubtful, self._doubtful = sorted(self._doubtful, key=lambda one: -one.score), []
        for earlier in doubtful:
            tried = self._scored(earlier.steps, earlier.readings)
            if tried.score >= max(least, _HOPELESS):
                self._choose(tried)
            elif tried.score > _HOPELESS:
                self._doubtful.append(tried)

    def look_for_screens(self) -> None:
        """Half an outline is a part after all if something unknown plainly lies on the other half."""
        doubtful = sorted(self._doubtful, key=lambda one: -one.score)
        for earlier in [one for one in doubtful if one.terms["busy ground"] < _CALM][:_MOST_SCREENED]:
            tried = self._scored(earlier.steps, earlier.readings)
            if self._scorer(tried.terms | {"screened": 1 - tried.terms["on edges"]}) < BELIEVED:
                continue
            fit = fit_exactly(self._part, self._pyramid, tried.steps, tried.readings)
            departures = find_departures(fit, self._pyramid, Neighbours())
            hidden = departures.states == State.HIDDEN
            is_whole = (np.abs(departures.distances[~hidden]) <= self.scene.margin(fit.pose)).all()
            share = max(float(departures.screened.mean()) - tried.terms["covered"], 0) * bool(is_whole)
            terms = tried.terms | {"screened": min(share, float(departures.sound.mean()) * 1.5)}
            if (score := self._scorer(terms)) >= BELIEVED:
                self._choose(replace(tried, terms=terms, score=score))

    def _choose(self, tried: _Tried) -> None:
        self.scene.add(tried.steps[-1].pose)
        self.chosen.append(tried)

    def _fitted(self, candidate: Candidate) -> _Tried:
        tried = self._scored(*fit_roughly(self._part, self._pyramid, candidate))
        pose = tried.steps[-1].pose
        if tried.score < 0.1 or (turned := best_turn(self._part, self._pyramid, pose)) is pose:
            return tried
        steps, readings = fit_roughly(self._part, self._pyramid, replace(candidate, pose=turned))
        other = self._scored([*tried.steps, replace(steps[-1], name="Turned to its details")], readings)
        return other if other.terms["on edges"] > tried.terms["on edges"] - 0.03 else tried

    def _scored(self, steps: list[FitStep], readings: Readings) -> _Tried:
        terms = part_terms(self._part, self._pyramid, steps[-1].pose, readings, self.scene)
        return _Tried(steps, readings, terms, self._scorer(terms))
