"""Learning classes from annotated images."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shapestudio.annotations import AnnotatedImage
from shapestudio.detection.competition import SAME_OBJECT
from shapestudio.detection.model import ClassModel, Origin
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import overlaps
from shapestudio.io.model_file import model_to_bytes
from shapestudio.learning.combined_method import CombinedRecord, learn_combined_model
from shapestudio.learning.examples import Example, LearningTask, all_training_boxes, each
from shapestudio.learning.odd_boxes import odd_boxes
from shapestudio.learning.shape_method import learn_shape_model
from shapestudio.learning.shapes import ShapeRecord
from shapestudio.learning.window_method import WindowRecord, learn_window_model
from shapestudio.networks.catalogue import Networks, choose_finder
from shapestudio.networks.features import CENTRED_FEATURES
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.parallel import ahead, meanwhile, serial_algebra, side_by_side
from shapestudio.progress import Progress, Step, silent
from shapestudio.settings import LearnSettings
from shapestudio.workflows.examples import SMALLEST_BOX, load_examples
from shapestudio.workflows.selecting import Selection, by_image, for_shapes, images_by_class, in_groups
from shapestudio.workflows.shared_lesson import SharedLesson, learn_together

CLASSES_AT_ONCE = 2
"""One fills the cores that the other leaves idle. More would only wait for the interpreter, and cost memory."""
USUALLY_TOGETHER = 0.25
"""Of a class's boxes. If so many coincide with those of another class, that is meant, and no slip."""

Record = CombinedRecord | ShapeRecord | WindowRecord
_METHODS: dict[str, Callable[[LearningTask, Progress], tuple[ClassModel, Record]]] = {
    "combined": learn_combined_model,
    "shape": learn_shape_model,
    "paper": learn_shape_model,
    "window": learn_window_model,
}
_Loaded = dict[AnnotatedImage, dict[str, Example] | str]
_Lesson = Callable[[Progress], SharedLesson]
"""It waits until the lesson is learned."""


@dataclass(frozen=True, eq=False)
class Learned:
    model: ClassModel
    record: Record
    """Every stage, for drawing."""
    skipped: tuple[str, ...] = ()
    """One line for each image that could not be read."""
    notes: tuple[str, ...] = ()
    """One line for each odd box, and for each image whose objects are far from all boxed."""


def learn_classes(
    images: Sequence[AnnotatedImage],
    labels: Sequence[str],
    *,
    settings: LearnSettings = LearnSettings(),
    edge_maps: str | None = None,
    earlier: Sequence[Record] = (),
    watched: bool = True,
    only: str | None = None,
    progress: Progress = silent,
) -> Iterator[tuple[str, Learned | InputError]]:
    """Each class in turn with its model, or with the reason why it has none. The classes share each image's analysis.

    With `combined` they also learn from each other, and share a recogniser. Finished images without a class serve as
    its negatives, and odd boxes are left out. Stages of the `earlier` records are taken over where they still hold. A
    record is large, so keep only those that will be drawn. Classes that are not `watched` are learned side by side,
    and do not report their stages. With `only`, that class alone gets its model, the same as it would among all.
    """
    networks = _networks(settings)
    networks.require()
    having = images_by_class(images, labels)
    among = tuple(labels) if settings.method == "combined" and len(labels) > 1 else ()
    odd = {label: odd_boxes(own, label) for label, own in having.items()}
    shapes = [shape for one in earlier for shape in (one.shapes if isinstance(one, CombinedRecord) else [one])]

    def learn(
        loaded: _Loaded, lesson: _Lesson | None, chosen: tuple[str, Selection], progress: Progress
    ) -> Learned | InputError:
        label, selection = chosen
        try:
            examples, skipped = _usable(label, selection, loaded)
            origin = _origin(label, examples, settings, among)
            taught = (lambda waiting: lesson(waiting).of(label)) if lesson else None
            task = LearningTask(label, examples, origin, settings, networks, shapes, taught, len(labels))
            # Shapes are learned from the boxes alone, in steps that often leave a core idle.
            with serial_algebra(), ahead(lambda example: example.scene, [] if lesson else examples[::-1]):
                model, record = _METHODS[settings.method](task, progress)
            notes = tuple(map(str, odd[label]))
            if lesson and (shared := lesson(progress)):
                skipped, notes = tuple(dict.fromkeys([*skipped, *shared.skipped])), (*notes, *shared.notes)
            return Learned(model, record, skipped, notes)
        except InputError as error:
            return error

    def report() -> None:
        if len(labels) > 1 and only is None:
            progress(Step("Learning the classes", done, len(labels)))

    done = 0
    for selections in in_groups(having, images, settings, odd):
        if only is not None and only not in selections:
            continue
        with ExitStack() as stack:
            lesson = None
            if settings.method == "combined":
                large = networks.figure != SmallFigureFinder().name
                lesson = stack.enter_context(meanwhile(partial(learn_together, selections, images, large)))
                selections = {label: for_shapes(selection, len(selections)) for label, selection in selections.items()}
            if only is not None:
                selections = {only: selections[only]}
            learn_one = partial(learn, _load(selections, edge_maps, networks, not lesson, progress), lesson)
            if lesson and not watched and len(selections) > 1:
                lesson(progress)
            if watched or len(selections) == 1:
                outcomes = (learn_one(chosen, progress) for chosen in selections.items())
            else:
                outcomes = side_by_side(learn_one, selections.items(), CLASSES_AT_ONCE, report)
            stack.enter_context(closing(outcomes))
            for label in selections:
                report()
                yield label, next(outcomes)
                done += 1
    report()


def learn_class(
    images: Sequence[AnnotatedImage],
    label: str,
    *,
    settings: LearnSettings = LearnSettings(),
    edge_maps: str | None = None,
    earlier: Sequence[Record] = (),
    among: Sequence[str] = (),
    progress: Progress = silent,
) -> Learned:
    """If it is `among` some classes, it comes out as when they are all learned together."""
    labels = among if label in among else [label]
    ((_, outcome),) = learn_classes(
        images, labels, settings=settings, edge_maps=edge_maps, earlier=earlier, only=label, progress=progress
    )
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def learn_again(
    model: ClassModel,
    images: Sequence[AnnotatedImage],
    *,
    edge_maps: str | None = None,
    earlier: Sequence[Record] = (),
    progress: Progress = silent,
) -> tuple[Learned, bool]:
    """As this model was learned, to get its stages. Also whether the same model came out."""
    settings, among = model.origin.settings or LearnSettings(), model.origin.learned_among
    learned = learn_class(
        images, model.label, settings=settings, edge_maps=edge_maps, earlier=earlier, among=among, progress=progress
    )
    return learned, model_to_bytes(learned.model) == model_to_bytes(replace(model, landmarks=None))


def _networks(settings: LearnSettings) -> Networks:
    if settings.method == "combined":
        return Networks(figure=choose_finder(settings.networks).name)
    if settings.method == "shape":
        return Networks(CENTRED_FEATURES.name, choose_finder("small").name)
    return Networks() if settings.method == "window" else Networks(CENTRED_FEATURES.name)


def _load(
    selections: dict[str, Selection], edge_maps: str | None, networks: Networks, scenes: bool, progress: Progress
) -> _Loaded:
    """Each image's example for each class, or a line that says why there is none."""
    wanted = by_image(selections)

    def load(image: AnnotatedImage) -> dict[str, Example] | str:
        try:
            return load_examples(image, wanted[image], edge_maps, networks.feature_network, scenes=scenes)
        except InputError as error:
            return str(error)

    return dict(zip(wanted, each(load, list(wanted), "Finding boundaries", progress), strict=True))


def _usable(label: str, selection: Selection, loaded: _Loaded) -> tuple[list[Example], tuple[str, ...]]:
    if not selection:
        raise InputError(f"There are no boxes of the class {label!r} to learn from")
    outcomes = [loaded[image] for image in selection]
    examples = [one[label] for one in outcomes if not isinstance(one, str)]
    skipped = tuple(one for one in outcomes if isinstance(one, str))
    if not all_training_boxes(examples):
        cause = f"{next(iter(selection)).name}: no {label!r} box covers even {SMALLEST_BOX}×{SMALLEST_BOX} pixels"
        raise InputError(skipped[0] if skipped else cause)
    return examples, skipped


def _origin(label: str, examples: Sequence[Example], settings: LearnSettings, among: tuple[str, ...]) -> Origin:
    shares: list[float] = []
    coinciding: Counter[str] = Counter()
    for example in examples:
        others = [one for one in example.annotations if one.label != label and not one.crowd]
        for box in (one.box for one in example.training_boxes):
            shares.append(max(box.width, box.height) / max(example.size))
            same = np.flatnonzero(overlaps(box, [one.box for one in others])[0] > SAME_OBJECT)
            coinciding.update({others[i].label for i in same})
    companions = sorted(other for other, count in coinciding.items() if count >= USUALLY_TOGETHER * len(shares))
    # One stray speck of a box should not make every later search fine and slow.
    smallest = float(np.quantile(shares, 0.1, method="lower"))
    sources = tuple(example.name for example in examples)
    return Origin(settings, sources, len(shares), smallest, tuple(companions), among)
