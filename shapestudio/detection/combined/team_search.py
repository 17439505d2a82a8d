"""The search of the classes that share a recogniser: locate, judge, match, and give each object one label."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.detection.combined.crowding import covered, crowding
from shapestudio.detection.combined.team_looks import ROOM, Looks, TeamLooks
from shapestudio.detection.combined.terms import CLOSE_UP, HIDDEN, LOCATOR, PIECE
from shapestudio.detection.maps import Peak, ScoreMap
from shapestudio.detection.results import Detection, Inspection, Search
from shapestudio.features.analysed import AnalysedImage
from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box, areas, overlaps
from shapestudio.geometry.placement import Placement
from shapestudio.networks.figure_finder import chances
from shapestudio.networks.objects import STRIDE, USUAL_REACH
from shapestudio.progress import Progress, reported
from shapestudio.recognition.recogniser import Watcher
from shapestudio.recognition.sightings import AXIS, BOX, SIDES, Sightings, with_box
from shapestudio.settings import DetectSettings

if TYPE_CHECKING:
    from shapestudio.detection.combined.locating_model import LocatingModel

WORTH_JUDGING = 0.1
"""The locator's chance below which a place gets no close-up."""
HOPELESS = 0.05, 0.01
"""Scores, with a usual shape. What stays below them by its looks, or then by its window, is always dropped."""
NEGLIGIBLE = 0.005
"""A final score below which nothing is reported."""
SURPRISE = 1.0
"""Logits: the most that a match is expected to add, by being better than usual."""
PATIENCE = 1, 1
"""Places that score under a half with a usual shape are doubtful. They are matched, the likeliest first, until so many
in a row were hopeless, and this many more for each place that was not.
"""
CLOSE_RACE = 2.0
"""Logits. The shape of a second class is matched too if its looks come this near to the first's."""
SAME_BEFORE, SAME_AFTER = ((0.8, 0.9), (0.55, 0.65)), 0.5
"""Overlaps from which two candidates are one object, before and after matching has moved their boxes.

The first goes by the classes' regularity, since a regular shape can part objects that the locator hardly does.
"""
SAME_PLACE = 0.8
"""From this overlap on, a moved box is not examined if the other one was."""
UNDECIDED = 0.03, 0.9
"""Between these scores, a second look can change what the user sees."""
SURE, FORGIVEN = 0.8, ((0.1, 0.4, 0.85, 1.1), (0, 0.8, 0.8, 0))
"""Neighbours with that score may hide an object. From the share of it that they cover, to that of its shortfall.

What they cover wholly is a gap between them.
"""
CONVINCING = 0.35, 0.65
"""Verdicts. Nothing is forgiven below the first, and all that may be from the second."""
RUNNERS_UP = 3
"""So many classes are kept as candidates for each object in an inspection."""


def search_team(
    team: Sequence["LocatingModel"], image: AnalysedImage, settings: DetectSettings, progress: Progress, *, keep: bool
) -> list[Inspection]:
    maps: list[list[ScoreMap]] = [[] for _ in team]

    def watch(frame: Frame, logits: np.ndarray) -> None:
        cell, (x, y) = STRIDE * frame.pixel, (frame.origin + STRIDE * frame.pixel / 2).tolist()
        for own, model in zip(maps, team, strict=True):
            own.append(
                ScoreMap(chances(logits[..., model.column]), (x, y), (cell, cell), 2 * USUAL_REACH * frame.pixel)
            )

    job = TeamSearch(team, image, settings, keep)
    candidates = job.candidates(job.sightings(progress, watch if keep else None), progress)
    found = [one for one in job.distinct(candidates) if one[1].score >= max(settings.min_score, NEGLIGIBLE)]
    whole = image.contours(network=team[0].networks.feature_network) if keep else None
    return [
        Inspection(
            [Search(whole, maps[member], [one for owner, one, _ in candidates + job.others if owner == member])]
            if whole
            else [],
            [one for owner, one in found if owner == member],
        )
        for member in range(len(team))
    ]


def merging_overlap(team: Sequence["LocatingModel"]) -> float:
    return float(np.interp(np.mean([model.style.regularity for model in team]), *SAME_BEFORE))


_Candidate = tuple[int, Detection, np.ndarray]
"""The index of its model in the team, and the extent at which it was sighted."""


class TeamSearch:
    def __init__(
        self, team: Sequence["LocatingModel"], image: AnalysedImage, settings: DetectSettings, keep: bool
    ) -> None:
        self._team, self._image, self._settings, self._keep = team, image, settings, keep
        self._looks = TeamLooks(team, image, settings.min_size)
        floors = np.clip([settings.min_score, *HOPELESS], 1e-3, 0.99)
        wanted, hopeless, self._by_window = np.log(floors / (1 - floors)).tolist()
        self._by_looks = max(hopeless, wanted - SURPRISE)
        nests = np.array([[other.column in one.nests for other in team] for one in team])
        shares = np.array([[other.label in one.origin.companions for other in team] for one in team])
        self._nests, self._shares = nests | nests.T, shares | shares.T
        self.others: list[_Candidate] = []
        """Classes that an object was not given, scored by their looks alone."""

    def sightings(self, progress: Progress, watch: Watcher | None = None) -> Sightings:
        given = self._settings.min_size
        least = given or min(model.least_size for model in self._team) * max(self._image.size)
        lengths, same = (given or ROOM * least, least), merging_overlap(self._team)
        return self._team[0].recogniser.locate(self._image, self._looks.pixels, lengths, same, progress, watch)

    def candidates(self, sighted: Sightings, progress: Progress) -> list[_Candidate]:
        wanted = sighted.chances[:, self._looks.columns].max(axis=1) > WORTH_JUDGING
        sighted = sighted[wanted & (areas(sighted.boxes) > 1) & (sighted.lengths > 0.8 * self._settings.min_size)]
        looks = self._looks.at_first(sighted, self._by_looks + SURPRISE, progress)
        logits = self._looks.logits(looks)
        best, tops = logits.argmax(axis=1), logits.max(axis=1)
        extents = sighted.extents[: len(tops)]
        pieces = crowding(extents, chances(tops), best, self._nests, self._shares, merging_overlap(self._team))
        hopes = tops + pieces * np.array([model.scorer.weights[PIECE] for model in self._team])[best]
        rows = [row for row in np.argsort(-hopes, kind="stable").tolist() if hopes[row] > self._by_looks]
        found: list[_Candidate] = []
        examined: list[np.ndarray] = []
        successes = failures = 0
        for row in reported(rows, "Matching", len(rows), progress):
            if hopes[row] < 0 and failures >= PATIENCE[0] + PATIENCE[1] * successes:
                break
            extent = extents[row]
            if (fitted := self._looks.fitted(extent, best[row])) is not None:
                if overlaps(fitted[BOX], examined).max(initial=0) > SAME_PLACE:
                    continue
                examined.append(fitted[BOX])
                extent = fitted
            own_looks = {name: values[row] for name, values in looks.items()}
            own = self._examined(extent, self._looks.closer(extent, own_looks, moved=fitted is not None))
            own = self._reconsidered(own, own_looks)
            succeeded = any(one.score > HOPELESS[0] for _, one, _ in own)
            successes, failures = successes + succeeded, 0 if succeeded else failures + 1
            found += own
        return found

    def distinct(self, candidates: list[_Candidate]) -> list[tuple[int, Detection]]:
        """The best first. The candidates get their last term."""
        extents = np.reshape([(*one.box, *extent[AXIS], *extent[SIDES]) for _, one, extent in candidates], (-1, 8))
        scores, owners = (
            np.array([one.score for _, one, _ in candidates]),
            np.array([one[0] for one in candidates], int),
        )
        # Only slender objects can cross. For any other, a long sighting was a badly placed box.
        extents[np.array([not self._team[owner].style.slender for owner in owners.tolist()], bool), 4:] = 0, 0, 1, 1
        pieces = crowding(extents, scores, owners, self._nests, self._shares, SAME_AFTER)
        # In a heap every shape fits badly, so a neighbour is also sure by its looks.
        convincing = np.array([one.terms[CLOSE_UP] > CONVINCING[1] for _, one, _ in candidates], bool)
        hidden = covered(extents[:, :4], ((scores > SURE) | (convincing & (pieces < 0.1))) & (pieces <= 1))
        for index in np.flatnonzero(((pieces > 0) | (hidden > 0)) & (pieces <= 1)).tolist():
            owner, one, extent = candidates[index]
            model = self._team[owner]
            shortfall = model.scorer.logit({**one.terms, **model.passable_shape}) - model.scorer.logit(
                {**model.passable_shape, **one.terms}
            )
            forgiven = float(np.interp(hidden[index], *FORGIVEN) * np.interp(one.terms[CLOSE_UP], CONVINCING, (0, 1)))
            terms = {**one.terms, PIECE: float(pieces[index]), HIDDEN: forgiven * max(shortfall, 0)}
            candidates[index] = (
                owner,
                replace(one, terms=terms, score=model.scorer(model.passable_shape | terms)),
                extent,
            )
        return sorted(
            (one[:2] for one, piece in zip(candidates, pieces, strict=True) if piece <= 1),
            key=lambda one: -one[1].score,
        )

    def _reconsidered(self, found: list[_Candidate], looks: Looks) -> list[_Candidate]:
        """The looks of a badly placed box say little, so an undecided place is examined again where its match lies."""
        if not found:
            return found
        _, best, extent = max(found, key=lambda one: one[1].score)
        if not UNDECIDED[0] < best.score < UNDECIDED[1] or overlaps(best.box, extent[BOX]) > SAME_PLACE:
            return found
        moved = with_box(extent, best.box)
        again = self._examined(moved, self._looks.closer(moved, looks, moved=True))
        return again if any(one.score > best.score for _, one, _ in again) else found

    def _examined(self, extent: np.ndarray, looks: Looks) -> list[_Candidate]:
        """One place, for each class that it may be."""
        box, logits, found = Box(*extent[BOX].tolist()), self._looks.logits(looks), []
        ranked = np.argsort(-logits, kind="stable").tolist()
        for rank, member in enumerate(ranked):
            model = self._team[member]
            in_the_race = (
                rank == 0
                or (rank == 1 and logits[member] > logits.max() - CLOSE_RACE)
                or self._shares[ranked[0], member]
            )
            in_the_race &= logits[member] > self._by_looks
            if not (in_the_race or (self._keep and rank < RUNNERS_UP)):
                continue
            terms = {name: float(values[member]) for name, values in looks.items()} | {PIECE: 0.0, HIDDEN: 0.0}
            if in_the_race and self._settings.matching:
                key = model.networks.features, box
                contours = self._image.recall(key, partial(model.close_contours, self._image.picture, box))
                one = model.verified(contours, box, extent[AXIS], terms, self._settings, self._by_window)
                if one and (clipped := one.box.clipped(*self._image.size)).area > 0:
                    found.append((member, replace(one, box=clipped, contours=contours if self._keep else None), extent))
            else:
                peak = Peak(Placement.fitting(model.templates[0].box, box), terms[LOCATOR], box)
                one = Detection(model.label, box, model.scorer(model.passable_shape | terms), peak, terms)
                (found if in_the_race else self.others).append((member, one, extent))
        return found
