"""What the user has just put right, taught to the models at once. Nothing is stored, since a full learning follows."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.detection.combined.locating_model import LocatingModel
from shapestudio.detection.model import ClassModel
from shapestudio.errors import InputError
from shapestudio.learning.recognition.close_ups import CloseUp, described, object_close_ups, samples_of
from shapestudio.learning.recognition.hard_cases import REJECTED
from shapestudio.learning.recognition.judge_training import Samples
from shapestudio.learning.recognition.photographs import Photograph
from shapestudio.learning.recognition.touching_up import surprising, touched_up
from shapestudio.parallel import serial_algebra
from shapestudio.progress import Progress, reported, silent
from shapestudio.project import Project
from shapestudio.recognition.recogniser import Recogniser
from shapestudio.workflows.photographs import load_photograph

_MOST_OF_AN_IMAGE = 20
"""Its newest objects, and as many rejections."""
_CLOSE_UPS = 4
"""Of an object: as it lies, and a few times mirrored, turned or shifted."""
_REMEMBERED = 400
"""Objects and rejections, at some tens of kilobytes each."""


@dataclass(frozen=True, eq=False)
class _Lesson:
    """One object, or one rejected proposal."""

    photograph: Photograph
    close_ups: Sequence[CloseUp]
    samples: dict[str, Samples]
    """By the name of each network that has described it so far."""

    def seen_by(self, network: str) -> Samples:
        if network not in self.samples:
            descriptions = described(self.close_ups, [self.photograph], network, silent)
            self.samples[network] = samples_of(self.close_ups, descriptions)
        return self.samples[network]


class QuickLessons:
    """It remembers the close-ups, and the judges that it made last. For one thread at a time."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lessons: dict[Hashable, _Lesson] = {}
        """The latest last."""
        self._taught: dict[bytes, tuple[list[_Lesson], Recogniser]] = {}
        """By the key of the recogniser as it is stored."""

    def teach(self, models: Sequence[ClassModel], image_ids: Sequence[int], progress: Progress) -> list[ClassModel]:
        """With judges that also know the objects and rejections of these images. Other kinds of model stay."""
        teams: dict[bytes, list[LocatingModel]] = {}
        for model in models:
            if isinstance(model, LocatingModel):
                teams.setdefault(model.recogniser.key, []).append(model)
        with serial_algebra():
            self._taught = {key: self._teach(team, image_ids, progress) for key, team in teams.items()}
        new: dict[ClassModel, ClassModel] = {
            one: replace(one, recogniser=recogniser)
            for key, (lessons, recogniser) in self._taught.items()
            for one in (teams[key] if lessons else ())
        }
        return [new.get(one, one) for one in models]

    def _teach(
        self, team: Sequence[LocatingModel], image_ids: Sequence[int], progress: Progress
    ) -> tuple[list[_Lesson], Recogniser]:
        recogniser, names = team[0].recogniser, {one.column: one.label for one in team}
        labels = tuple(names.get(column, "") for column in range(recogniser.locator.classes))
        first = recogniser.judges[0]
        said = [pair for image_id in image_ids for pair in self._said_of(image_id, labels)]
        every = (
            self._lesson(*pair, labels) for pair in reported(said, "Learning the corrections", len(said), progress)
        )
        lessons = [one for one in every if one and surprising(first, one.seen_by(first.network)).any()]
        if (last := self._taught.get(recogniser.key)) and last[0] == lessons:
            return last
        judges = []
        for judge in recogniser.judges if lessons else ():
            each = reported(lessons, "Learning the corrections", len(lessons), progress)
            judges.append(touched_up(judge, [one.seen_by(judge.network) for one in each]))
        return lessons, replace(recogniser, judges=tuple(judges) or recogniser.judges)

    def _said_of(self, image_id: int, labels: Sequence[str]) -> Iterator[tuple[AnnotatedImage, Annotation]]:
        """An image that cannot be read teaches nothing. Its search says why."""
        project = self._project
        try:
            source = project.source(image_id)
        except InputError:
            return
        objects = tuple(mark.annotation for mark in project.objects(image_id) if not mark.left_out)
        rejected = project.proposals.rejected_on(image_id)
        image = replace(source, annotations=objects, finished=False, source_id=image_id)
        for own in (objects, rejected):
            counted = [one for one in own if one.label in labels and not one.is_ignored]
            yield from ((image, one) for one in counted[-_MOST_OF_AN_IMAGE:])

    def _lesson(self, image: AnnotatedImage, one: Annotation, labels: tuple[str, ...]) -> _Lesson | None:
        is_object = one in image.annotations
        key = image.source_id, one.label, one.box, is_object, labels
        if (lesson := self._lessons.pop(key, None)) is None:
            # A rejected thing is outlined like an object, so that its close-up is turned as the search turned it.
            source = image if is_object else replace(image, annotations=(one,))
            try:
                photograph = load_photograph(source, {one.label: [one.box]}, labels)
            except InputError:
                return None
            if not photograph.figures:
                return None
            close_ups = object_close_ups([photograph], [0] * len(labels), np.random.default_rng(0))[:_CLOSE_UPS]
            if not is_object:
                close_ups = [replace(close_ups[0], classes=np.where(close_ups[0].classes, REJECTED, np.nan))]
            lesson = _Lesson(photograph, close_ups, {})
        self._lessons[key] = lesson
        if len(self._lessons) > _REMEMBERED:
            del self._lessons[next(iter(self._lessons))]
        return lesson
