"""The tables of speed.py. Each section yields its header, and then its rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import shapestudio
from benchmarks.speed_inputs import SCENES, Inputs, piece
from benchmarks.speed_timing import Run, command, counts_cpu, figure, in_the_window, python, timed
from shapestudio.annotations import AnnotatedImage
from shapestudio.cli.convert import FORMAT_NAMES
from shapestudio.io.formats import EXPORT_FORMATS
from shapestudio.io.images import read_image
from shapestudio.workflows.converting import read_data_set

Rows = Iterator[Sequence[str]]
Work = Callable[[], object]
MARKED = "polygons", "keypoints"


def by_size(inputs: Inputs, columns: Sequence[str], rows: Callable[[str], Rows]) -> Rows:
    """The cells of the small networks beside those of the large. A row that a size does not yield stays empty there."""
    yield "", *(f"{size.title()} networks, {column}" for size in inputs.sizes for column in columns)
    tables = []
    for size in inputs.sizes:
        with inputs.networks(size):
            tables.append({name: cells for name, *cells in rows(size)})
    for name in tables[0]:
        yield name, *chain.from_iterable(table.get(name, [""] * len(columns)) for table in tables)


def row(name: str, run: Run) -> Sequence[str]:
    return name, figure(run.seconds), f"{run.megabytes:,.0f}"


def commands(inputs: Inputs) -> Rows:
    boxes, marked, image = inputs.boxes(SCENES), inputs.boxes(SCENES, *MARKED), inputs.scenes[-1].path

    def rows(size: str) -> Rows:
        model, found = inputs.new(".shapemodel"), inputs.new(".json")
        yield row(f"`learn`, {SCENES} boxes", command("learn", boxes, "-o", model))
        yield row("`detect`, one image", command("detect", model, image, "-o", inputs.new(".json")))
        yield row(f"`detect`, {SCENES} images", command("detect", model, boxes, "-o", found))
        yield row(f"`trace`, {SCENES} boxes", command("trace", model, boxes, "-o", inputs.new(".json")))
        if size == "large":
            return
        yield row(f"`review`, {SCENES} objects", command("review", marked, "--no-missing"))
        yield row("`review`, also for missing objects", command("review", marked))
        yield row("`evaluate`, those detections", command("evaluate", found, marked))
        yield row(f"`measure`, {SCENES} objects", command("measure", marked, "-o", inputs.new(".csv")))
        yield row("`convert --split`", command("convert", marked, "--to", "yolo", "--split", 0.2, "-o", inputs.new()))
        yield row("`tidy`", command("tidy", marked, "--simplify", 1, "-o", inputs.new(".json")))
        yield row("`export`, the shape", command("export", model, "--to", "shape-svg", "-o", inputs.new(".svg")))
        part, tray = inputs.new(".shapemodel"), inputs.trays(1, 10, seed=100)[0].path
        yield row("`sketch --rigid`", command("sketch", inputs.drawing(piece(0)), "--rigid", "-o", part))
        yield row("`detect`, ten such parts", command("detect", part, tray, "-o", inputs.new(".json"), repeats=2))
        yield row("`--help`", command("--help", repeats=3))

    return by_size(inputs, ("s", "MB"), rows)


def api(inputs: Inputs) -> Rows:
    scene = inputs.scenes[-1]
    rgb, boxes = read_image(scene), [scene.annotations[0].box]
    crowd = inputs.trays(1, 10, seed=100)[0]

    def rows(size: str) -> Rows:
        model = shapestudio.load(inputs.model(size))
        marked = shapestudio.learn(inputs.listed(inputs.scenes[:3], "keypoints"))
        calls = {
            "Detect, with the outline": partial(model.detect, rgb),
            "Outline a box, with a model": partial(model.trace, rgb, boxes),
            "The same, with six landmarks": partial(marked.trace, rgb, boxes),
            "Outline a box, without a model": partial(shapestudio.outline, rgb, boxes),
            "Outline what is clicked": partial(shapestudio.outline, rgb, [None], clicks=[[(*boxes[0].centre, 1)]]),
        }
        if size == "small":
            for method in ("shape", "paper", "window", "sketch"):
                other = shapestudio.load(inputs.model(size, method))
                calls[f"Detect with a `{method}` model"] = partial(other.detect, rgb)
            part = shapestudio.sketch(inputs.drawing(piece(0)), rigid=True)
            calls["Find and measure ten rigid parts"] = partial(part.detect, crowd.path)
        yield from ((name, f"{1000 * timed(call, 3):.0f}") for name, call in calls.items())

    return by_size(inputs, ("ms",), rows)


def window(inputs: Inputs) -> Rows:
    def rows(_: str) -> Rows:
        tasks, _ = in_the_window("pages", inputs.project(inputs.scenes, "polygons"))
        return ((name, figure(task.seconds), f"{1000 * task.stall:.0f}") for name, task in tasks.items())

    return by_size(inputs, ("s", "stall in ms"), rows)


def first_run(inputs: Inputs) -> Rows:
    yield "", "First run, s", "Later runs, s", "Compiling adds, s"
    model, boxes, image = inputs.model(), inputs.boxes(8), inputs.scenes[-1].path

    def in_window(cache: Path) -> float:
        tasks, _ = in_the_window("first", inputs.project(inputs.scenes[:9]), cache)
        return sum(task.seconds for task in tasks.values())

    works = {
        "`learn`, 8 boxes": lambda cache: command("learn", boxes, "-o", inputs.new(".shapemodel"), cache=cache).seconds,
        "`detect`, one image": lambda cache: (
            command("detect", model, image, "-o", inputs.new(".json"), cache=cache).seconds
        ),
        "Both in the window": in_window,
    }
    with inputs.networks("small"):
        for name, work in works.items():
            first, later = map(work, [inputs.new()] * 2)
            yield name, *map(figure, (first, later, first - later))


def large_image(inputs: Inputs) -> Rows:
    yield "", "Seconds", "Peak MB"
    image = inputs.enlarged(inputs.trays(1, 10)[0], 100, deep=True)
    boxes, model = inputs.listed([image]), inputs.new(".shapemodel")
    with inputs.networks("small"):
        yield row("`learn`", command("learn", boxes, "-o", model))
        yield row("`detect`", command("detect", model, image.path, "-o", inputs.new(".json")))
        yield row("`trace`", command("trace", boxes, "-o", inputs.new(".json")))
        yield row(
            "The window: open, zoom in, outline, learn and detect", in_the_window("large", inputs.project([image]))[1]
        )


def scaling(inputs: Inputs) -> Rows:
    yield "Ten times the", "Work", "From", "Seconds", "To", "Seconds", "Times as long"

    def compared(what: str, work: str, few: int, prepare: Callable[[int], Work]) -> Sequence[str]:
        short, long = (timed(prepare(count)) for count in (few, 10 * few))
        return what, work, f"{few:,}", figure(short), f"{10 * few:,}", figure(long), f"{long / short:.1f}"

    def tray(objects: int) -> AnnotatedImage:
        return inputs.trays(1, objects, seed=100)[0]

    def learn_boxes(total: int) -> Work:
        return partial(shapestudio.learn, inputs.listed(inputs.fresh(inputs.scenes, total)))

    def learn_classes(classes: int) -> Work:
        boxes = inputs.listed(inputs.fresh(inputs.trays(classes // 2, 20, classes)))
        return lambda: models.update({classes: shapestudio.learn(boxes)})

    def on_copies(function: Callable[..., object], *shown: str) -> Callable[[int], Work]:
        """Both sizes repeat the same five scenes."""
        return lambda total: partial(function, inputs.listed(inputs.fresh(inputs.scenes[:5], total), *shown))

    with inputs.networks("small"):
        fish, pieces, models = shapestudio.load(inputs.model()), inputs.tray_model(), {}
        part, mixed = shapestudio.sketch(inputs.drawing(piece(0)), rigid=True), inputs.trays(1, 20, 2, seed=100)[0].path
        for warmed in (pieces, part):
            warmed.detect(tray(10).path)
        yield compared("Boxes", "Learn", SCENES, learn_boxes)
        yield compared("Classes", "Learn, ten boxes each", 2, learn_classes)
        yield compared("Classes", "Detect", 2, lambda classes: partial(models[classes].detect, mixed))
        yield compared("Objects in an image", "Detect", 10, lambda count: partial(pieces.detect, tray(count).path))
        yield compared(
            "Objects in an image",
            "Outline boxes",
            10,
            lambda count: partial(shapestudio.outline, tray(count).path, tray(count).boxes("piece 0")),
        )
        yield compared("Objects in an image", "Rigid parts", 10, lambda count: partial(part.detect, tray(count).path))
        for work, model in (("Detect", pieces), ("Rigid parts", part)):
            yield compared(
                "Megapixels",
                work,
                2,
                lambda size, model=model: partial(model.detect, inputs.enlarged(tray(10), size).path),
            )
        yield compared("Images", "Detect", 10, on_copies(partial(shapestudio.detect, fish)))
        yield compared("Images", "Outline boxes", 10, on_copies(partial(shapestudio.trace, fish)))
        yield compared("Images", "Review", 25, on_copies(partial(shapestudio.review, missing=False), *MARKED))
        yield compared("Images", "Measure", 100, on_copies(shapestudio.measure, *MARKED))
        split = on_copies(lambda path: shapestudio.convert(path, "yolo-polygons", inputs.new(), split=0.2), "polygons")
        yield compared("Images", "Convert with a split", 100, split)


def clicks(inputs: Inputs) -> Rows:
    def rows(_: str) -> Rows:
        _header, *printed = cells_of(python("-m", "benchmarks.clicks", "--objects", 5).printed)
        return ((name, computed if counts_cpu() else waited) for name, waited, _, _, computed in printed)

    return by_size(inputs, ("ms",), rows)


def formats(inputs: Inputs) -> Rows:
    yield "Format", "Writing, s", "Reading, s"
    for name in FORMAT_NAMES:
        target = inputs.new(EXPORT_FORMATS[name].suffix or "")
        written = timed(partial(shapestudio.convert, inputs.boxes(250, *MARKED), name, target))
        is_read = name not in ("masks", "csv", "coco-results")
        yield name, figure(written), figure(timed(partial(read_data_set, target, keep_missing=True))) if is_read else ""


def large_project(inputs: Inputs) -> Rows:
    yield "", "Seconds", "Stall in ms"
    with inputs.networks("small"):
        tasks, _ = in_the_window("crowded", inputs.project(inputs.crowded_scenes(100_000)))
    yield from ((name, figure(task.seconds), f"{1000 * task.stall:.0f}") for name, task in tasks.items())


def long_batch(inputs: Inputs) -> Rows:
    yield "", "Seconds", "Peak MB"
    for total in (100, 1000):
        words = inputs.model(), inputs.small_images(total), "-o", inputs.new(".json")
        yield row(f"`detect`, {total:,} images", command("detect", *words))


def printed_by(inputs: Inputs, script: str, *words: object) -> Rows:
    """The table of another benchmark."""
    with inputs.networks("small"):
        yield from cells_of(python("-m", f"benchmarks.{script}", *words).printed)


def cells_of(table: str) -> list[list[str]]:
    lines = [line for line in table.splitlines() if line.startswith("|") and not line.startswith("|--")]
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]
