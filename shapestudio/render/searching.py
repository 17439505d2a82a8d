"""The steps of a search, drawn: a map of proposals, the candidates, and the way from a match to its outline."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.terms import LOOKS
from shapestudio.detection.maps import Peak, ScoreMap
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection, Search
from shapestudio.features.contours import Contours
from shapestudio.features.frames import object_size
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement
from shapestudio.outlining.grid import grid_around
from shapestudio.render import graphics
from shapestudio.render.annealing import Film
from shapestudio.render.contact_sheets import ContactSheet
from shapestudio.render.graphics import Card, CardRow, Curves, Dots, Graphic, Raster, Scene
from shapestudio.render.search_texts import explain_search, is_located
from shapestudio.render.words import counted
from shapestudio.settings import DetectSettings

MapKey = tuple[int, bool, int, float]
"""What the maps of one series share: the view, the mirroring, the angle in degrees, and the stretch."""

_MOST_CANDIDATES = 1000
_MOST_FRAMED = 40
"""Beyond so many peaks on one map, their boxes would hide it."""
_SEEN_WITHIN = 2.7
"""A level of the locator sees objects up to about so many times larger or smaller than its size."""
_SURROUNDINGS = 0.18
"""Of an object's size."""


def map_key(view: int, of: ScoreMap | Placement) -> MapKey:
    return view, bool(of.mirrored), round(math.degrees(of.angle)), round(of.stretch, 2)


def map_range(search: Search) -> tuple[float, float]:
    """From the usual value to the best, so that all maps of a search have one scale."""
    usual = np.median([np.median(one.values) for one in search.maps])
    return float(usual), max(float(one.values.max()) for one in search.maps)


def maps_by_size(maps: Sequence[ScoreMap]) -> list[list[ScoreMap]]:
    """The smallest first. One size has several maps where it was searched in tiles."""
    return [list(tiles) for _, tiles in groupby(sorted(maps, key=lambda one: one.size), key=lambda one: one.size)]


def proposed_on(model: ClassModel, search: Search, peak: Peak) -> tuple[MapKey, float]:
    """The series and the size of the map that a peak came from. A locator's is its surest, for any view."""
    if not is_located(model):
        return map_key(peak.view, peak.placement), peak.placement.size
    length = max(peak.box.width, peak.box.height)
    (x, y), shown = peak.box.centre.tolist(), search.maps[0]

    def chance(one: ScoreMap) -> tuple[float, float]:
        column, row = round((x - one.origin[0]) / one.cell[0]), round((y - one.origin[1]) / one.cell[1])
        misfit, (rows, columns) = abs(math.log(one.size / length)), one.values.shape
        is_seen = misfit < math.log(_SEEN_WITHIN) and 0 <= row < rows and 0 <= column < columns
        return float(one.values[row, column]) if is_seen else 0.0, -misfit

    return map_key(shown.view, shown), max(search.maps, key=chance).size


def map_graphics(
    model: ClassModel, search: Search, tiles: Sequence[ScoreMap], limits: tuple[float, float], chosen: Detection | None
) -> list[Graphic]:
    """The maps of one size, with the peaks that became candidates."""
    shown = tiles[0]
    origins = ((one.peak, *proposed_on(model, search, one.peak)) for one in search.candidates)
    own = map_key(shown.view, shown)
    peaks = [peak for peak, key, size in origins if key == own and math.isclose(size, shown.size, rel_tol=0.01)]
    centres = np.array([peak.box.centre for peak in peaks]).reshape(-1, 2)
    return [
        *(_heat_map(one, limits) for one in tiles),
        Curves(graphics.rectangles([peak.box for peak in peaks if len(peaks) <= _MOST_FRAMED]), graphics.WHITE, 1, 0.4),
        *graphics.haloed(graphics.circles(centres, 0.08 * shown.size), graphics.WHITE, 1.5),
        Curves(graphics.rectangles([peak.box for peak in peaks if chosen and peak is chosen.peak]), graphics.SKY, 2),
    ]


def candidate_graphics(candidates: Sequence[Detection], chosen: Detection | None) -> list[Graphic]:
    """The candidates come best first."""
    drawn: list[Graphic] = [
        Curves(_as_scored(one), graphics.SKY, 1 if one.score < 0.5 else 1.6, 0.3 + 0.7 * one.score)
        for one in reversed(candidates[:_MOST_CANDIDATES])
    ]
    if chosen and chosen.match:
        drawn.append(Dots(chosen.match.placement.stretched(chosen.match.shape.points), graphics.WHITE, 3))
    return drawn + (graphics.haloed(_as_scored(chosen), graphics.YELLOW, 2.5) if chosen else [])


def matched_to(candidate: Detection, search: Search) -> Contours:
    return candidate.contours or search.contours


def close_up_cards(candidate: Detection, search: Search) -> list[Card]:
    """What was said of a proposal before it was matched, and where the shape then started."""
    box, match, terms = candidate.peak.box, candidate.match, candidate.terms
    extent, frame = box.grown(_SURROUNDINGS * object_size(box)), Curves(graphics.rectangles([box]), graphics.SKY, 2)
    said = ", ".join(f"{name} {terms[name]:.2f}" for name in LOOKS if name in terms)
    scene = Scene(extent, [*_photograph(candidate, search, 1), frame])
    cards = [Card(scene, "1  The locator's box", notes=(f"Near 1 for the class, and near 0 for all else: {said}",))]
    if match is not None:
        start = graphics.haloed(match.shape.strokes(match.placement.stretched(match.shape.points)), graphics.WHITE)
        degrees = round(math.remainder(math.degrees(match.placement.angle), 360))
        stance = [f"View {candidate.peak.view + 1}", *["mirrored"] * match.placement.mirrored, f"at {degrees}°"]
        note = f"{', '.join(stance)}. The template scores {candidate.peak.value:.2f} here"
        cards.append(Card(Scene(extent, [*_photograph(candidate, search, 0.6), *start]), "2  The start", notes=(note,)))
    return cards


def outlining_cards(model: ClassModel, detection: Detection, search: Search) -> list[Card]:
    """From the last frame of a detection's annealing to its outline."""
    match = detection.match
    assert match is not None
    scored = next(one for one in search.candidates if one.peak is detection.peak)
    around = Box.around(np.vstack([match.points, detection.box.corners, scored.box.corners]))
    extent, strokes = around.grown(_SURROUNDINGS * object_size(around)), _as_scored(detection)

    def card(caption: str, note: str, *drawn: Graphic, light: float = 0.6) -> Card:
        return Card(
            Scene(extent, [*_photograph(detection, search, light), *drawn]),
            caption,
            notes=(note,),
        )

    matched, box = graphics.haloed(strokes, graphics.YELLOW), Curves(graphics.rectangles([scored.box]), graphics.SKY)
    cards = [card("1  The annealing's last frame", "The match that was scored, and the candidate's box", box, *matched)]
    outline, box = (
        graphics.haloed(detection.strokes, graphics.GREEN),
        Curves(graphics.rectangles([detection.box]), graphics.SKY),
    )
    silhouette = model.silhouette_of(detection) if isinstance(model, CombinedModel) else None
    if silhouette is None or _is_as_matched(detection):
        rings = [np.vstack([ring, ring[:1]]) for ring in detection.polygons]
        note = f"The strokes in yellow, and {counted(len(rings), 'closed polygon')} in green"
        note = "It scores too little to be worth a figure, so the match stands in" if silhouette else note
        return [*cards, card("2  The outline", note, box, *graphics.haloed(rings, graphics.GREEN, 4), *matched[1:])]
    assert isinstance(model, CombinedModel)
    grid = grid_around(extent, 0, most_cells=160)
    weight = f"The class's mean, bent by the match, and trusted to {model.style.regularity:.0%}"
    if not model.style.regularity:
        weight = "The class's mean, bent by the match. This class varies too much for it to be trusted"
    cards.append(
        card(
            "2  The silhouette",
            weight if model.finder else "The class's mean, bent by the match. It guides the network",
            graphics.tint(silhouette(grid), grid.extent, graphics.YELLOW),
        )
    )
    if detection.answer is not None:
        shares, covered = detection.answer
        note = "Its first answer, from the pixels and the boxes alone"
        cards.append(card("3  The figure network's mask", note, graphics.tint(shares / 255, covered, graphics.GREEN)))
    moved = curves.distances(
        match.points, np.vstack([curves.resample(one, around.size / 200) for one in detection.strokes])
    )
    note = f"The match (yellow) lies {moved.min(axis=1).mean():.1f} px from it on average"
    return [
        *cards,
        card(f"{len(cards) + 1}  The outline", note, box, Curves(strokes, graphics.YELLOW), *outline, light=0.85),
    ]


def search_sheet(model: ClassModel, detection: Detection, search: Search, settings: DetectSettings) -> ContactSheet:
    """Every step of one detection."""
    texts, region = explain_search(model, settings), search.contours.frame.region
    dimmed = Raster(search.contours.rgb, region, 0.45)
    own, size = proposed_on(model, search, detection.peak)
    series = maps_by_size([one for one in search.maps if map_key(one.view, one) == own])
    nearest = sorted(series, key=lambda tiles: abs(math.log(tiles[0].size / size)))[:4]
    ranked, limits = sorted(search.candidates, key=lambda one: -one.score), map_range(search)
    cards = {
        "maps": [
            Card(
                Scene(region, [dimmed, *map_graphics(model, search, tiles, limits, detection)]),
                f"Size {tiles[0].size:.0f} px",
            )
            for tiles in series
            if tiles in nearest
        ],
        "close-up": close_up_cards(detection, search) if is_located(model) else [],
        "candidates": [
            Card(
                Scene(region, [dimmed, *candidate_graphics(ranked, detection)]),
                counted(len(ranked), "candidate"),
                f"The yellow one scores {detection.score:.2f}",
                tuple(f"{name}: {value:+.2f}" for name, value in score_parts(model, detection).items()),
            )
        ],
    }
    if detection.match is not None:
        film = Film.of(detection.match, matched_to(detection, search))
        cards["annealing"] = [
            Card(
                Scene(film.extent, [*film.backdrop().graphics, *film.frame(index)]),
                f"Iteration {index + 1} of {len(film)}",
                f"{film.matched(index)} of {len(film.match.points)} points matched",
            )
            for index in np.linspace(0, len(film) - 1, 4).round().astype(int).tolist()
        ]
        cards["outlining"] = outlining_cards(model, detection, search)
    rows = [CardRow(one.heading, one.text, cards[name]) for name, one in texts.items() if name in cards]
    return ContactSheet(f"{model.label}: how the {model.kind} model found it", rows, 4)


def is_weighed(model: ClassModel, candidate: Detection) -> bool:
    """Without matching, a candidate has only its proposal's value."""
    return model.scorer.weights.keys() <= candidate.terms.keys()


def score_parts(model: ClassModel, candidate: Detection) -> dict[str, float]:
    """What adds up to the logit of its score."""
    if not is_weighed(model, candidate):
        return dict(candidate.terms)
    parts = {**model.scorer.contributions(candidate.terms), "bias": model.scorer.bias}
    # A penalty that does not apply would read as −0.00.
    return {name: value + 0.0 for name, value in parts.items()}


def _heat_map(shown: ScoreMap, limits: tuple[float, float]) -> Raster:
    """One cell wider on each side, since a map's last cell may end short of the image's edge."""
    (left, top, right, bottom), (across, down) = shown.extent, shown.cell
    pixels = graphics.heat(np.pad(shown.values, 1, mode="edge"), *limits, translucent=True)
    return Raster(pixels, Box(left - across, top - down, right + across, bottom + down))


def _photograph(candidate: Detection, search: Search, light: float) -> list[Graphic]:
    """The close-up or the search's frame, whichever is the finer."""
    close, whole = matched_to(candidate, search), search.contours
    finest = close if close.frame.pixel < whole.frame.pixel else whole
    return [Raster(finest.rgb, finest.frame.region, light)]


def _as_scored(candidate: Detection) -> list[np.ndarray]:
    """Its matched shape, or without one its box."""
    match = candidate.match
    return match.shape.strokes(match.points) if match else list(graphics.rectangles([candidate.box]))


def _is_as_matched(detection: Detection) -> bool:
    """No figure took the place of the matched strokes."""
    points = {tuple(point) for stroke in _as_scored(detection) for point in stroke.tolist()}
    return not detection.strokes or any(
        tuple(stroke[len(stroke) // 2].tolist()) in points for stroke in detection.strokes
    )
