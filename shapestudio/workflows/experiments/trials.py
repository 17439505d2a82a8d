"""The papers' splits, and the models of each, which are learned and run only if a table asks for them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.batch.images import files_of
from shapestudio.batch.pools import Pool
from shapestudio.detection.model import ClassModel
from shapestudio.evaluation.matching import Criterion
from shapestudio.evaluation.measures import Evaluation, measure
from shapestudio.evaluation.outlines import OutlineAccuracy, outline_accuracy, outline_of
from shapestudio.io.drawings import DRAWING_SUFFIXES, read_drawing
from shapestudio.io.files import list_files
from shapestudio.learning.examples import each
from shapestudio.progress import Progress, Step, holding, reported, silent
from shapestudio.settings import DetectSettings, LearnSettings
from shapestudio.workflows.assessing import Assessment, Results, assess
from shapestudio.workflows.cross_validation import shuffled_sides
from shapestudio.workflows.examples import load_examples
from shapestudio.workflows.learning import learn_class
from shapestudio.workflows.sketching import sketch_model

MOST_TRAINING_IMAGES = 50
"""As in the papers' split of INRIA Horses."""
DRAWINGS_FOLDER = "models"


@dataclass(frozen=True)
class Variant:
    """One way to make a model and to test it."""

    learning: LearnSettings | None
    """None for the class's hand drawing, which is tested on every image."""
    detecting: DetectSettings | None = DetectSettings(min_score=0)
    """None to match the model back into its training boxes instead."""
    only_positives: bool = False
    """Leave out the test images without the class."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One class, split at random."""

    label: str
    positives: list[AnnotatedImage]
    negatives: list[AnnotatedImage]
    drawing: Path | None
    """Only a class's first trial has it, since the split means nothing to a drawing."""

    @property
    def has_outlines(self) -> bool:
        return any(outline_of(one) for image in self.positives for one in self._objects(image))

    def split(self, run: Variant) -> tuple[list[AnnotatedImage], list[AnnotatedImage]]:
        """Training and test images: half of those with the class, and for the window detector as many without."""
        count = min((len(self.positives) + 1) // 2, MOST_TRAINING_IMAGES) if run.learning else 0
        without = count if run.learning and run.learning.method == "window" else 0
        test = self.positives[count:] + ([] if run.only_positives else self.negatives[without:])
        return self.positives[:count] + self.negatives[:without], test

    def allows(self, run: Variant) -> bool:
        if run.learning is None:
            return self.drawing is not None
        return self.has_outlines or not (run.detecting is None or run.only_positives)

    def back_matches(
        self, model: ClassModel, run: Variant, edge_maps: str | None, progress: Progress
    ) -> OutlineAccuracy | None:
        """How well the learned shape, matched into each training box, follows the true outline."""

        def matched(image: AnnotatedImage) -> list[tuple[list, Annotation]]:
            truth = {one.box: one for one in self._objects(image)}
            pairs = []
            examples = load_examples(image, {self.label: list(truth)}, edge_maps, model.networks.feature_network)
            for training_box in examples[self.label].training_boxes:
                match = model.fit_box(training_box.contours, training_box.box, DetectSettings()).match
                pairs.append((match.shape.strokes(match.points) if match else [], truth[training_box.box]))
            return pairs

        training = [image for image in self.split(run)[0] if image.name in model.origin.sources]
        return outline_accuracy(pair for pairs in each(matched, training, "Matching", progress) for pair in pairs)

    def _objects(self, image: AnnotatedImage) -> list[Annotation]:
        return [one for one in image.annotations if one.label == self.label]


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the runs gave on one trial."""

    trial: Trial
    results: dict[Variant, Results]
    back_matches: dict[Variant, OutlineAccuracy | None]

    def evaluation(self, run: Variant, criterion: Criterion = Criterion.PASCAL) -> Evaluation | None:
        return measure(self.results[run], self.trial.label, criterion=criterion) if run in self.results else None


@dataclass(frozen=True, eq=False)
class _TrialModel:
    """One model to make, and the runs that use it."""

    trial: Trial
    runs: Sequence[Variant]
    edge_maps: str | None

    def files(self) -> list[Path]:
        if self.runs[0].learning is None and self.trial.drawing:
            return [self.trial.drawing]
        return [path for image in self.trial.split(self.runs[0])[0] for path in files_of(image, self.edge_maps)]

    def learn(
        self, progress: Progress = silent
    ) -> tuple[ClassModel, dict[Variant, OutlineAccuracy | None], Sequence[str]]:
        """The model, its back-matches for the runs that ask for them, and a line for each unreadable image."""
        trial, settings = self.trial, self.runs[0].learning
        if settings is None:
            assert trial.drawing is not None
            return sketch_model(read_drawing(trial.drawing), trial.label), {}, ()
        learned = learn_class(
            trial.split(self.runs[0])[0], trial.label, settings=settings, edge_maps=self.edge_maps, progress=progress
        )
        matched = {
            run: trial.back_matches(learned.model, run, self.edge_maps, progress)
            for run in self.runs
            if run.detecting is None
        }
        return learned.model, matched, learned.skipped


def make_trials(data: DataSet, folder: Path, label: str, count: int) -> Iterator[Trial]:
    drawings = list_files(folder / DRAWINGS_FOLDER, DRAWING_SUFFIXES) if (folder / DRAWINGS_FOLDER).is_dir() else []
    # ETHZ names its classes in the plural, and their drawings in the singular.
    drawing = next((path for path in drawings if label in (path.stem, f"{path.stem}s")), None)
    for seed in range(count):
        sides = shuffled_sides(data.images, label, Random(f"{label}/{seed}"))
        yield Trial(label, *sides, None if seed else drawing)


def run_trials(
    trials: Sequence[Trial], runs: Sequence[Variant], edge_maps: str | None, pool: Pool, progress: Progress
) -> tuple[list[Outcome], list[str]]:
    """Learn every model, and then pass once over the images. Also returns a line for each unreadable image."""
    outcomes = {trial: Outcome(trial, {}, {}) for trial in trials}
    plan: dict[tuple[Trial, LearnSettings | None], list[Variant]] = {}
    for trial in trials:
        for run in filter(trial.allows, dict.fromkeys(runs)):
            plan.setdefault((trial, run.learning), []).append(run)
    to_learn = [_TrialModel(trial, its_runs, edge_maps) for (trial, _), its_runs in plan.items()]
    # One model is learned on all of a machine's cores, so only a cluster takes several at a time.
    learned = (
        pool.map(_TrialModel.learn, to_learn, _TrialModel.files)
        if pool.is_remote
        else (one.learn(holding(progress, Step("Learning", done, len(to_learn)))) for done, one in enumerate(to_learn))
    )
    assessments: dict[Assessment, tuple[Outcome, Variant]] = {}
    skipped: list[str] = []
    with closing(learned):
        made = list(reported(learned, "Learning", len(to_learn), progress))
    for planned, (model, back_matches, unread) in zip(to_learn, made, strict=True):
        trial = planned.trial
        outcomes[trial].back_matches.update(back_matches)
        skipped += unread
        for run in planned.runs:
            if run.detecting is not None:
                assessment = Assessment(
                    model, trial.label, trial.split(run)[1], run.detecting, run.learning is not None
                )
                assessments[assessment] = outcomes[trial], run
    results, unread = assess(list(assessments), edge_maps=edge_maps, pool=pool, progress=progress)
    for assessment, (outcome, run) in assessments.items():
        outcome.results[run] = results[assessment]
    return list(outcomes.values()), list(dict.fromkeys([*skipped, *unread]))
