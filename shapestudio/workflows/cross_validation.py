"""How good a model of a user's class is on images that it has not seen, and whether more boxes would help."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from shapestudio.annotations import AnnotatedImage
from shapestudio.errors import InputError
from shapestudio.evaluation.learning_curve import CrossValidation, LearningCurve, learning_point, measure_name
from shapestudio.evaluation.matching import Criterion, true_objects
from shapestudio.evaluation.measures import measure
from shapestudio.progress import Progress, Step, holding, reported, silent
from shapestudio.settings import DetectSettings, LearnSettings
from shapestudio.workflows.assessing import Assessment, assess
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.evaluating import choose_criterion
from shapestudio.workflows.inputs import AnyPath, choose_class, optional_path
from shapestudio.workflows.learning import learn_classes
from shapestudio.workflows.overwriting import files_read

FOLDS = 5
HALVINGS = 2
"""The learning curve has models of all the training images, of half of them, and of a quarter."""


def cross_validate(
    annotations: AnyPath,
    *,
    label: str | None = None,
    images: AnyPath | None = None,
    folds: int = FOLDS,
    criterion: str = Criterion.PASCAL,
    together: bool = False,
    edge_maps: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> CrossValidation:
    """Cross-validate a class of a project or an annotation file. `settings` are those of `learn`.

    With `together`, all classes are learned, and compete with this one.
    """
    chosen, rule = LearnSettings(**settings), choose_criterion(criterion)
    data = read_data_set(Path(annotations), purpose="learning", images=optional_path(images), progress=progress)
    label = choose_class(data, label, annotations)
    result = cross_validate_class(
        data.images,
        label,
        folds=folds,
        criterion=rule,
        together=together,
        settings=chosen,
        edge_maps=edge_maps,
        progress=progress,
    )
    return replace(result, skipped=data.skipped + result.skipped, notes=data.notes, files_read=files_read(data))


def cross_validate_class(
    images: Sequence[AnnotatedImage],
    label: str,
    *,
    folds: int = FOLDS,
    criterion: Criterion = Criterion.PASCAL,
    together: bool = False,
    settings: LearnSettings = LearnSettings(),
    edge_maps: str | None = None,
    progress: Progress = silent,
) -> CrossValidation:
    """Each image is searched by models of the other folds. There are no more folds than images with a box."""
    positives, negatives = shuffled_sides(images, label, Random(0))
    if folds < 2:
        raise InputError(f"folds must be at least 2, not {folds}")
    if len(positives) < 2:
        where = f"{positives[0].name}: is the only image with" if positives else "No image has"
        raise InputError(f"{where} a box of {label!r}; cross-validation needs at least two")
    folds, threshold = min(folds, len(positives)), DetectSettings().min_score
    fewest = len(positives) - len(positives[::folds])
    divisors = [2**halvings for halvings in range(HALVINGS, -1, -1) if fewest >= 2**halvings]

    plan = [(fold, divisor) for fold in range(folds) for divisor in divisors]
    assessments: dict[int, list[Assessment]] = {divisor: [] for divisor in divisors}
    rivals: list[Assessment] = []
    skipped: list[str] = []
    for done, (fold, divisor) in enumerate(reported(plan, "Learning the folds", len(plan), progress)):
        held_out = positives[fold::folds] + negatives[fold::folds]
        boxed, empty = (
            [one for place, one in enumerate(side) if place % folds != fold] for side in (positives, negatives)
        )
        training = boxed[: -(-len(boxed) // divisor)] + empty
        inner = holding(progress, Step("Learning the folds", done, len(plan)))
        present = {one.label for image in training for one in image.annotations if together and not one.is_ignored}
        labels, team = sorted({label, *present}), f"{fold}/{divisor}"
        for name, learned in learn_classes(
            training, labels, settings=settings, edge_maps=edge_maps, watched=False, progress=inner
        ):
            if isinstance(learned, InputError):
                if name == label:
                    raise learned
                continue
            skipped += learned.skipped
            assessment = Assessment(learned.model, name, held_out, team=team)
            own = replace(assessment, outline_from=threshold) if divisor == 1 else assessment
            (assessments[divisor] if name == label else rivals).append(own)
    wanted = [assessment for row in assessments.values() for assessment in row]
    results, unread = assess([*wanted, *rivals], edge_maps=edge_maps, progress=progress)

    points = []
    for row in assessments.values():
        every = [result for assessment in row for result in results[assessment]]
        pooled = measure(every, label, name=f"{label}, {folds} folds", criterion=criterion)
        each_fold = [measure(results[assessment], label, criterion=criterion) for assessment in row]
        points.append(
            learning_point([assessment.model.origin.boxes for assessment in row], pooled, each_fold, threshold)
        )
    curve = LearningCurve(measure_name(pooled), tuple(points))
    return CrossValidation(pooled, folds, curve, tuple(dict.fromkeys(skipped + unread)))


def shuffled_sides(
    images: Sequence[AnnotatedImage], label: str, rng: Random
) -> tuple[list[AnnotatedImage], list[AnnotatedImage]]:
    """The images with the class, and the finished ones without it."""
    positives = [image for image in images if true_objects(image, label)]
    negatives = [image for image in images if image.finished and not image.occupied(label)]
    rng.shuffle(positives)
    rng.shuffle(negatives)
    return positives, negatives
