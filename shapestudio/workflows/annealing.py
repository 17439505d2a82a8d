"""Annealing a start again, with another schedule or another shape constraint."""

from dataclasses import asdict, replace

from shapestudio.annotations import AnnotatedImage
from shapestudio.detection.combined.locating_model import LocatingModel
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Inspection
from shapestudio.detection.template import Template
from shapestudio.errors import InputError
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.io.pictures import read_picture
from shapestudio.matching.rpm import Match, Schedule
from shapestudio.render.annealing import CONSTRAINTS, Film
from shapestudio.settings import AnnealingSettings


def rescheduled(schedule: Schedule, settings: AnnealingSettings) -> Schedule:
    changes = {name: value for name, value in asdict(settings).items() if value}
    first, last = changes.get("first", schedule.first), changes.get("last", schedule.last)
    if last > first:
        raise InputError(f"The last radius ({last:g}) may not be larger than the first ({first:g})")
    if settings.steps == 1:
        raise InputError("An annealing needs at least 2 steps")
    return replace(schedule, **changes)


def contours_for(model: ClassModel, inspection: Inspection, image: AnnotatedImage, box: Box) -> Contours:
    """The edges to which this model's search would match an object in this box."""
    frames = [one.contours for one in inspection.searches]
    if isinstance(model, LocatingModel) and frames[0].frame.region.contains(box.centre):
        return model.close_contours(read_picture(image), box)
    return next((one for one in frames if one.frame.shows(box)), frames[0])


def annealed_again(match: Match, contours: Contours, constraint: str, schedule: Schedule) -> Match:
    template = Template(match.shape, Box.centred(0, 0, 1, 1))
    return template.match(contours, match.placement, constraint=constraint, schedule=schedule)


def rival_films(match: Match, contours: Contours, constraint: str) -> dict[str, Film]:
    """A match that was made with this constraint, and the same start with each of the others, if it has modes."""
    names = CONSTRAINTS if len(match.shape.variances) else [constraint]
    return {
        name: Film.of(match if name == constraint else annealed_again(match, contours, name, match.schedule), contours)
        for name in names
    }
