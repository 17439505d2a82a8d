"""A project's models: learning, reading, importing and exporting them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shapestudio.errors import InputError
from shapestudio.progress import Progress, Step
from shapestudio.project import ObjectClass, Project, StoredModel, landmarks
from shapestudio.settings import LearnSettings

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.workflows.learning import Learned, Record

_REMEMBERED_MODELS = 128
"""Enough for all classes of a search, at well under a megabyte each."""


class NewModel(NamedTuple):
    stored: StoredModel
    learned: "Learned"


class Relearned(NamedTuple):
    failures: dict[int, str]
    """By class id, why it has got no model."""
    notes: tuple[str, ...] = ()


def learn_each(
    project: Project,
    classes: Sequence[ObjectClass],
    progress: Progress,
    *,
    settings: LearnSettings = LearnSettings(),
    earlier: Sequence["Record"] = (),
) -> Iterator[tuple[ObjectClass, NewModel | InputError]]:
    """Each class with its model, which is in the project by then, or with the reason why it has none."""
    from shapestudio.io.model_file import model_to_bytes
    from shapestudio.workflows.landmarks import with_landmarks
    from shapestudio.workflows.learning import learn_classes

    by_name = {one.name: (one, project.training_digest(one.id)) for one in classes}
    marked = project.data_set(for_learning=True)
    images = marked.images
    for label, outcome in learn_classes(images, list(by_name), settings=settings, earlier=earlier, progress=progress):
        of_class, digest = by_name[label]
        if isinstance(outcome, InputError):
            yield of_class, outcome
            continue
        outcome = replace(outcome, model=with_landmarks(outcome.model, marked, progress)[0])
        data = model_to_bytes(outcome.model)
        progress(Step("Saving", 0, 1))
        stored = project.models.add(of_class.id, data, learned_from=digest)
        yield of_class, NewModel(stored, outcome)


def learn_automatic(project: Project, class_ids: Collection[int], progress: Progress) -> Relearned:
    """Replace the models behind the proposals, all at once."""
    from shapestudio.io.model_file import model_to_bytes
    from shapestudio.workflows.learning import learn_classes

    ids = {one.name: one.id for one in project.classes.all() if one.id in class_ids}
    digests = {class_id: project.training_digest(class_id) for class_id in ids.values()}
    models, failures, notes = {}, {}, list[str]()
    for label, outcome in learn_classes(project.data_set(for_learning=True).images, list(ids), progress=progress):
        if isinstance(outcome, InputError):
            failures[ids[label]] = str(outcome)
        else:
            models[ids[label]] = model_to_bytes(outcome.model), digests[ids[label]]
            notes += outcome.notes
    progress(Step("Saving", 0, 1))
    project.models.replace_automatic(models)
    return Relearned(failures, tuple(dict.fromkeys(notes)))


def learn(
    project: Project, of_class: ObjectClass, settings: LearnSettings, earlier: Sequence["Record"], progress: Progress
) -> NewModel:
    ((_, outcome),) = learn_each(project, [of_class], progress, settings=settings, earlier=earlier)
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def replay(
    project: Project, stored: StoredModel, earlier: Sequence["Record"], progress: Progress
) -> tuple["Learned", bool]:
    """Learn again as this model was learned, keep nothing, and say whether the same model came out."""
    from shapestudio.workflows.learning import learn_again

    model, images = load(project, stored), project.data_set(for_learning=True).images
    return learn_again(model, images, earlier=earlier, progress=progress)


def one_of_each_class(project: Project, chosen: StoredModel | None) -> tuple[StoredModel, ...]:
    """The chosen one, and of each other class the newest that the user asked for, or any. By class."""
    by_class: dict[int, StoredModel] = {}
    for stored in sorted(project.models.all(), key=lambda one: (one != chosen, one.automatic)):
        by_class.setdefault(stored.class_id, stored)
    return tuple(by_class[class_id] for class_id in sorted(by_class))


def load(project: Project, stored: StoredModel) -> "ClassModel":
    """Under the names that its class and its landmarks have now."""
    model = _parsed(project.models.data(stored.id), stored.label)
    if model.landmarks is None:
        return model
    return replace(model, landmarks=model.landmarks.as_renamed(landmarks.names_of(project, stored.class_id)))


def import_file(project: Project, path: Path) -> list[StoredModel]:
    """A class is made for each of its models that the project has none for."""
    from shapestudio.io.model_file import load_models, model_to_bytes

    added = []
    for one in load_models(path):
        added.append(stored := project.models.add(one.label, model_to_bytes(one), name=path.stem))
        if one.landmarks and not landmarks.names_of(project, stored.class_id):
            landmarks.name_all(project, stored.class_id, one.landmarks.names)
    return added


def export(project: Project, stored: StoredModel, to: str, target: Path) -> None:
    from shapestudio.workflows.exporting import write_model

    write_model(load(project, stored), to, target)


def export_together(project: Project, models: Sequence[StoredModel], target: Path) -> None:
    from shapestudio.io.model_file import save_models

    save_models([load(project, stored) for stored in models], target)


@lru_cache(_REMEMBERED_MODELS)
def _parsed(data: bytes, label: str) -> "ClassModel":
    from shapestudio.io.model_file import model_from_bytes

    return replace(model_from_bytes(data), label=label)
