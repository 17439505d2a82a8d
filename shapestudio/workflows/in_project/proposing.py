"""Proposals for a project's images: all classes in one search, and outlines only for those that will be shown."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.lazy import lazy
from shapestudio.progress import Progress
from shapestudio.project import Mark, Project, StoredModel
from shapestudio.project.places import Places
from shapestudio.workflows.in_project.detecting import USUAL
from shapestudio.workflows.in_project.images import OpenImage
from shapestudio.workflows.in_project.models import load
from shapestudio.workflows.in_project.unmoved import unmoved_objects

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.detection.results import Detection, Inspection
    from shapestudio.features.analysed import AnalysedImage
    from shapestudio.workflows.in_project.quick_lessons import QuickLessons

_MOST_RIVALS = 3
"""Beyond so many wrong guesses, naming the class is quicker."""
_RIVAL_OVERLAP = 0.5
"""Another class's candidate with this overlap has claimed the same object."""
_SAME_MATCH = 0.85
"""The overlap from which a new model's detection keeps the outline that the last one's was given."""
_EDITED_IMAGES = 5
"""The models are taught the edits of so many at once. Older ones wait for the next full learning."""
_REMEMBERED_IMAGES, _REMEMBERED_PIXELS = 5, 30_000_000
"""The current image and those ahead, which new models search again; but of large ones only the last."""


class Edits(NamedTuple):
    """The user's latest work, which the stored models may not know yet."""

    serial: int = 0
    """It grows with each edit."""
    image_ids: tuple[int, ...] = ()
    """The latest last."""

    def after(self, image_ids: Collection[int]) -> "Edits":
        latest = (*(key for key in self.image_ids if key not in image_ids), *sorted(image_ids))
        return Edits(self.serial + 1, latest[-_EDITED_IMAGES:])


NO_EDITS = Edits()


@dataclass(frozen=True, eq=False)
class Found:
    """One object of a search."""

    class_id: int
    model: "ClassModel"
    detection: "Detection"
    """Without an outline, and without the close-up, which is large."""
    rivals: tuple[int, ...]
    """The ids of the classes that lost it, the likeliest first."""
    outlined: "Detection | None" = None

    def annotation(self) -> Annotation:
        return (self.outlined or self.detection).annotation()


@dataclass(frozen=True, eq=False)
class Proposed:
    """One image's search."""

    image_id: int
    models: tuple[StoredModel, ...]
    found: tuple[Found, ...] = ()
    outlined_from: float = np.inf
    """Those that score this much have been outlined."""
    compared_with: tuple[int, ...] = ()
    unmoved: tuple[Mark, ...] = ()
    """The objects of those earlier images that this one shows too. They stand in for what the models found there."""
    edits: Edits = NO_EDITS
    teams: tuple[Hashable, ...] = ()
    """Of the models, once they were taught those edits."""

    def lacks_outlines(self, least: float, pointed: Box | None = None) -> bool:
        """Among those that score this much, and the one with that box."""
        bare = (one.detection for one in self.found if not one.outlined and one.detection.score < self.outlined_from)
        return any(one.score >= least or one.box == pointed for one in bare)


class ProposalFinder:
    """It remembers the analysis of the last images, so that a new model's search is quick. For one thread at a time."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._images: dict[int, AnalysedImage] = {}
        """The latest last."""

    @lazy
    def _lessons(self) -> "QuickLessons":
        from shapestudio.workflows.in_project.quick_lessons import QuickLessons

        return QuickLessons(self._project)

    def search(
        self, image_id: int, models: tuple[StoredModel, ...], edits: Edits, before: Proposed | None, progress: Progress
    ) -> Proposed:
        """Boxes alone, but for those outlines of the search `before` that still hold."""
        from shapestudio.detection.search import search

        fresh = replace(
            before or Proposed(image_id, models), models=models, edits=edits, found=(), outlined_from=np.inf
        )
        if not models:
            return fresh
        loaded = self._lessons.teach([load(self._project, stored) for stored in models], edits.image_ids, progress)
        teams = tuple(model.team for model in loaded)
        if before and (before.models, before.teams) == (models, teams):
            return replace(before, edits=edits)
        inspections = search(
            loaded,
            self._analysed(image_id),
            settings=USUAL,
            progress=progress,
            outlined=lambda _: False,
            keep_searches=True,
        )
        claims = {stored.class_id: _Claims(one) for stored, one in zip(models, inspections, strict=True)}
        found = [
            Found(stored.class_id, model, replace(one, contours=None), _rivals(one.box, claims))
            for stored, model, inspection in zip(models, loaded, inspections, strict=True)
            for one in inspection.detections
        ]
        return replace(fresh, teams=teams, found=_with_outlines_of(found, before.found if before else ()))

    def compare(self, proposed: Proposed, earlier: tuple[int, ...], progress: Progress) -> Proposed:
        """With these finished images, whose objects may not have moved."""
        unmoved = unmoved_objects(self._project, proposed.image_id, earlier, progress)
        return replace(proposed, compared_with=earlier, unmoved=tuple(unmoved))

    def outline(self, proposed: Proposed, least: float, pointed: Box | None, progress: Progress) -> Proposed:
        """Those that score at least this, unless the image has an object there, and the one with that box."""
        from shapestudio.detection.outlines import BELIEVED, outline_all

        found = proposed.found
        settled = self._project.proposals.are_settled(proposed.image_id, [one.annotation() for one in found])
        unmoved = Places([one.annotation for one in proposed.unmoved])
        # A batch saves time on weak detections, but whatever the user is shown deserves the best outline.
        wanted = {
            one.detection: replace(one.detection, score=max(one.detection.score, BELIEVED))
            for one, is_settled in zip(found, settled, strict=True)
            if not one.outlined
            and (
                one.detection.box == pointed
                or (
                    one.detection.score >= least
                    and not (is_settled or unmoved.overlapping(one.detection.box, _SAME_MATCH))
                )
            )
        }
        pairs = [(one.model, wanted.get(one.detection, one.detection)) for one in found]
        image = self._analysed(proposed.image_id)
        outlined = outline_all(pairs, image, wanted=set(wanted.values()).__contains__, progress=progress)
        found = tuple(
            replace(one, outlined=replace(new, score=one.detection.score)) if one.detection in wanted else one
            for one, new in zip(found, outlined, strict=True)
        )
        return replace(proposed, found=found, outlined_from=min(least, proposed.outlined_from))

    def keep(self, proposed: Proposed) -> None:
        """Make them the image's proposals."""
        by_class: dict[int, list[Annotation]] = {}
        rivals: dict[Annotation, tuple[int, ...]] = {}
        class_ids = {one.annotation: one.class_id for one in proposed.unmoved}
        unmoved = Places(list(class_ids))
        for one in proposed.found:
            if same := unmoved.on(shape := one.annotation()):
                rivals.setdefault(
                    same[0], tuple(key for key in (one.class_id, *one.rivals) if key != class_ids[same[0]])
                )
            else:
                class_ids[shape], rivals[shape] = one.class_id, one.rivals
        for shape, class_id in class_ids.items():
            by_class.setdefault(class_id, []).append(shape)
        self._project.proposals.replace(proposed.image_id, by_class, rivals)

    def _analysed(self, image_id: int) -> "AnalysedImage":
        images = self._images
        image = images.pop(image_id) if image_id in images else OpenImage(self._project, image_id).analysed
        images[image_id] = image
        while len(images) > 1 and (
            len(images) > _REMEMBERED_IMAGES or sum(np.prod(one.size) for one in images.values()) > _REMEMBERED_PIXELS
        ):
            del images[next(iter(images))]
        return image


def proposing_models(project: Project, box_counts: Mapping[int, int]) -> tuple[StoredModel, ...]:
    """The newest of each class, by class. An automatic one stands for nothing once its class has lost all boxes."""
    models = [one for one in project.models.all() if box_counts.get(one.class_id) or not one.automatic]
    newest = {stored.class_id: stored for stored in reversed(models)}
    return tuple(newest[key] for key in sorted(newest))


class _Claims:
    """All that one class's model made of an image."""

    def __init__(self, inspection: "Inspection") -> None:
        candidates = [one for search in inspection.searches for one in search.candidates]
        self._boxes, self._scores = (
            np.array([one.box for one in candidates]),
            np.array([one.score for one in candidates]),
        )
        self._won = np.array([one.box for one in inspection.detections])

    def lost_at(self, box: Box) -> float | None:
        """Its best score for the object in this box, unless it has none or is proposed there itself."""
        scores = self._scores[overlaps(box, self._boxes)[0] >= _RIVAL_OVERLAP]
        is_proposed = (overlaps(box, self._won)[0] >= _RIVAL_OVERLAP).any()
        return None if is_proposed or not len(scores) else float(scores.max())


def _rivals(box: Box, claims: dict[int, _Claims]) -> tuple[int, ...]:
    scores = {key: score for key, one in claims.items() if (score := one.lost_at(box)) is not None}
    return tuple(sorted(scores, key=lambda key: -scores[key])[:_MOST_RIVALS])


def _with_outlines_of(found: Sequence[Found], earlier: Collection[Found]) -> tuple[Found, ...]:
    outlined = [(one, one.outlined) for one in earlier if one.outlined]
    places = Places([Annotation("", one.detection.box) for one, _ in outlined])

    def carried(one: Found) -> Found:
        for old, shape in (outlined[index] for index in places.overlapping(one.detection.box, _SAME_MATCH)):
            if old.class_id == one.class_id:
                return replace(one, outlined=replace(one.detection, box=shape.box, outline=shape.outline))
        return one

    return tuple(map(carried, found))
