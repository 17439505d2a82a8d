"""An annealing as a film: what each iteration looks like, and an animated GIF of them all."""

import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.matching.rpm import Iteration, Match
from shapestudio.progress import Progress, reported, silent
from shapestudio.render import graphics
from shapestudio.render.graphics import Curves, Dots, Graphic, Raster, Scene
from shapestudio.render.scenes import scene_to_rgb, with_one_palette

LAYERS = {
    "edgels": "#d5dae3",
    "model": graphics.YELLOW,
    "targets": graphics.GREEN,
    "links": graphics.SKY,
    "temperature": graphics.PINK,
    "outliers": graphics.VERMILION,
    "grid": "#8c8cff",
}
"""What can be shown, with its colour."""
CONSTRAINTS = {"soft": "Soft", "hard": "Hard", "none": "Unconstrained"}
"""In the order of the plots' lines. Side by side they stand the other way round, as in the paper."""
MATCHED = 0.5
"""A point with less mass than this is mostly given to the outlier column."""
SECONDS_PER_ITERATION = 0.3

_BACKDROP_LEVEL = 62
_GRID_CELL = 0.16
_GRID_POINTS = 21
_CIRCLES = 16
_FAINTEST_LINK = 0.02
_MOST_LINKS = 2500
_GIF_FRAMES_PER_ITERATION = 2
_GIF_END_MILLISECONDS = (700, 1600)


@dataclass(frozen=True, eq=False)
class Film:
    """A position counts iterations. Between two the curves glide; at a whole one all is as the matcher had it."""

    match: Match
    contours: Contours
    iterations: list[Iteration]
    grids: np.ndarray
    """(iterations, lines, points, 2): a square grid, as each iteration's spline warps it."""

    @classmethod
    def of(cls, match: Match, contours: Contours) -> "Film":
        grid = _grid(Box.around(match.shape.points).grown(0.12))
        warped = [match.warp(grid.reshape(-1, 2), index).reshape(grid.shape) for index in range(len(match))]
        return cls(match, contours, [match.iteration(index) for index in range(len(match))], np.array(warped))

    def __len__(self) -> int:
        return len(self.iterations)

    @property
    def extent(self) -> Box:
        visited = np.vstack([one.points for one in self.iterations])
        return Box.around(visited).grown(0.17 * self.match.placement.size)

    def matched(self, index: int) -> int:
        return int((self.iterations[index].masses >= MATCHED).sum())

    def backdrop(self, layers: Collection[str] = LAYERS) -> Scene:
        """What does not move."""
        # A bright photograph is dimmed more, so that thin lines show on any.
        opacity = min(_BACKDROP_LEVEL / (float(np.quantile(self.contours.rgb[::8, ::8], 0.8)) + 1), 0.6)
        photograph = Raster(self.contours.rgb, self.contours.frame.region, opacity)
        edgels = [Dots(self.match.edgel_points, LAYERS["edgels"], 2.2, 0.8)] if "edgels" in layers else []
        return Scene(self.extent, [photograph, *edgels])

    def frame(self, position: float, layers: Collection[str] = LAYERS) -> list[Graphic]:
        index, share = int(position), position % 1
        following = min(index + 1, len(self) - 1)
        before, after, nearest = self.iterations[index], self.iterations[following], self.iterations[round(position)]

        def between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            return first + share * (second - first)

        points, lost = between(before.points, after.points), nearest.masses < MATCHED
        radius = before.radius + share * (after.radius - before.radius)
        spaced = points[:: max(len(points) // _CIRCLES, 1)]
        drawn: dict[str, list[Graphic]] = {
            "grid": [Curves(between(self.grids[index], self.grids[following]), LAYERS["grid"], 1, 0.45)],
            "links": self._links(points, nearest),
            "temperature": [Curves(graphics.circles(spaced, radius), LAYERS["temperature"], 1, 0.85)],
            "targets": [Dots(between(before.targets, after.targets)[~lost], LAYERS["targets"], 4.5)],
            "model": [Curves(self.match.shape.strokes(points), LAYERS["model"], 1.8)],
            "outliers": [
                Curves(graphics.crosses(points[lost], 0.012 * self.match.placement.size), LAYERS["outliers"], 1.8)
            ],
        }
        return [graphic for name, layer in drawn.items() if name in layers for graphic in layer]

    def _links(self, points: np.ndarray, iteration: Iteration) -> list[Graphic]:
        visible = np.flatnonzero(iteration.weights > _FAINTEST_LINK)
        heaviest = visible[np.argsort(-iteration.weights[visible])[:_MOST_LINKS]]
        rows, columns = iteration.pairs[heaviest].T
        ends = np.stack([points[rows], self.match.placement.to_image(self.match.edgels[columns, :2])], axis=1)
        return graphics.shaded(ends, np.sqrt(iteration.weights[heaviest]) * 1.3, LAYERS["links"])


def films_to_gif(
    films: Sequence[Film],
    titles: Sequence[str] = (),
    *,
    layers: Collection[str] = LAYERS,
    side: int = 640,
    progress: Progress = silent,
) -> bytes:
    """Films of one length, side by side, each `side` pixels across."""
    count, extent, font = len(films[0]), films[0].extent, ImageFont.load_default(14)

    def pane(film: Film, title: str, position: float) -> np.ndarray:
        scene = Scene(extent, [*film.backdrop(layers).graphics, *film.frame(position, layers)])
        picture, index = Image.fromarray(scene_to_rgb(scene, side)), round(position)
        caption = f"{title or 'Iteration'} {index + 1}/{count}: {film.matched(index)} points matched"
        ImageDraw.Draw(picture).text((10, 8), caption, graphics.WHITE, font, stroke_width=3, stroke_fill=graphics.NIGHT)
        return np.asarray(picture)

    positions = np.arange((count - 1) * _GIF_FRAMES_PER_ITERATION + 1) / _GIF_FRAMES_PER_ITERATION
    named = list(zip(films, titles or [""] * len(films), strict=True))
    frames = [
        np.hstack([pane(film, title, position) for film, title in named])
        for position in reported(positions.tolist(), "Drawing", len(positions), progress)
    ]
    # With one palette the photograph neither flickers nor has to be stored again in each frame.
    first, *others = with_one_palette(frames)
    durations = [round(1000 * SECONDS_PER_ITERATION / _GIF_FRAMES_PER_ITERATION)] * len(frames)
    durations[0], durations[-1] = _GIF_END_MILLISECONDS
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=others, duration=durations, loop=0, optimize=True)
    return file.getvalue()


def _grid(box: Box) -> np.ndarray:
    def lines(across: tuple[float, float], along: tuple[float, float]) -> np.ndarray:
        places = np.linspace(*across, max(round((across[1] - across[0]) / _GRID_CELL), 1) + 1)
        return np.stack(np.meshgrid(places, np.linspace(*along, _GRID_POINTS), indexing="ij"), axis=2)

    xs, ys = (box.left, box.right), (box.top, box.bottom)
    return np.concatenate([lines(xs, ys), lines(ys, xs)[..., ::-1]])
