import numpy as np
import pytest

from shapestudio.evaluation.reports import Plot, Series
from shapestudio.geometry.boxes import Box
from shapestudio.render.plots import SERIES_COLOURS, Axes, Bar, Dot, Line, bar_chart, report_plot, series_line, ticks


@pytest.mark.parametrize(
    ("low", "high", "most", "whole", "expected"),
    [
        (0, 1, 20, False, [0, 0.2, 0.4, 0.6, 0.8, 1]),
        (0, 1.5, 4, False, [0, 0.5, 1, 1.5]),
        (-3.3, 3.3, 4, False, [-2, 0, 2]),
        (0.4, 2.6, 8, True, [1, 2]),
    ],
)
def test_ticks_are_round_and_have_room(low, high, most, whole, expected):
    assert ticks(low, high, most, whole=whole) == pytest.approx(expected)


def test_values_and_pixels():
    axes = Axes(Box(10, 20, 110, 70), (0, 2), (-1, 1))
    assert axes.place([(0, -1), (0.5, 0), (9, 9)]).tolist() == [[10, 70], [35, 45], [110, 20]]
    assert axes.value_at(35, 20).tolist() == [0.5, 1]


def test_errors_are_bars_through_dots():
    series = Series("a", np.array([(1, 0.5), (2, 0.5)]), np.array([0.1, 0.25]))
    items = report_plot(Plot("", "", "", 4, (series,)), Box(0, 0, 459, 511))  # The axes are 400 pixels a side.
    own = [item for item in items if item.colour == SERIES_COLOURS[0]]
    assert [(dot.x, dot.y) for dot in own if isinstance(dot, Dot)] == [(140.5, 262.5), (240.5, 262.5)]
    assert [np.ptp(line.points[:, 1]) for line in own if isinstance(line, Line)] == pytest.approx([0, 80, 200])


def test_eighteen_series_look_different():
    assert len({(line.colour, line.dashes) for line in (series_line(np.eye(2), n) for n in range(18))}) == 18


def test_bars_are_as_high_as_their_values():
    heights = [
        item.box.height for item in bar_chart(np.array([60, 30]), Box(0, 0, 200, 100))[1] if isinstance(item, Bar)
    ]
    assert heights[0] == pytest.approx(2 * heights[1])
