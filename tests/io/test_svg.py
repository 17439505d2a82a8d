import numpy as np
import pytest

from shapestudio.errors import InputError
from shapestudio.io.drawings import read_drawing

WEDGE = '<path d="M40 130 L100 70 L160 130 Z" style="fill:none;stroke:black"/>'
PAGE = 'width="200" height="200" viewBox="0 0 200 200"'


@pytest.fixture
def read(tmp_path):
    def read(body, page=PAGE):
        (tmp_path / "a.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {page}>{body}</svg>')
        return read_drawing(tmp_path / "a.svg")

    return read


def disc(attributes=""):
    return f'<circle cx="100" cy="100" r="90" {attributes}/>'


def sheet(css):
    return f"<style><![CDATA[{css}]]></style>"


CLASSED, NAMED, RING = disc('class="a b"'), disc('id="d"'), 'fill="none" stroke="red"'
INVISIBLE = [
    *(disc(f'opacity="{zero}"') for zero in ("0", "0.00", "0%", " .0 ", "-1", "1e-9")),
    *(disc(f'fill="{clear}"') for clear in ("none", "transparent", "#f000", "#ff000000", "url(#gone)", "url(#x) none")),
    *(disc(f'fill="{clear}"') for clear in ("rgba(9, 9, 9, 0)", "rgb(9 9 9 / 0%)", "hsla(0,0%,0%,0.0)")),
    *(disc(f"{RING} {gone}") for gone in ('stroke-opacity="0"', 'stroke-width="0px"', 'stroke-dasharray="0 9"')),
    *(disc(f'style="{css}"') for css in ("display: NONE", "visibility:collapse", "/* a:b; */opacity:0 !important")),
    *(f"<g {hidden}><g>{disc()}</g></g>" for hidden in ('display="none"', 'visibility="hidden"', 'fill-opacity="0"')),
    *(f"<{tag}>{disc()}</{tag}>" for tag in ("defs", "symbol", "mask", "marker", "clipPath", "pattern", "glyph")),
    '<g opacity="0">' + disc('style="opacity:1;fill:red"') + "</g>",
    '<g display="none">' + disc('display="inline"') + "</g>",
    '<g color="transparent">' + disc('fill="currentColor"') + "</g>",
    '<g fill="none">' + disc('fill="inherit"') + "</g>",
    f'<defs>{NAMED}</defs><use href="#d" opacity="0"/>',
    CLASSED + sheet(".b { display: none }"),
    CLASSED + sheet("/* { */ @import 'x'; rect, circle.a.b { opacity: 0 } .a { opacity: 1 }"),
    CLASSED + sheet("@media screen { [class] { fill: none } }"),
    disc('class="a" style="fill:red"') + sheet(".a { fill: none !important }"),
    f'<g id="guides"><a>{disc()}</a></g>' + sheet("svg > #guides circle { visibility: hidden }"),
    '<linearGradient id="g"><stop stop-opacity="0"/></linearGradient>' + disc('fill="url(#g)"'),
    '<clipPath id="c"/>' + disc('clip-path="url(#c)"'),
    '<clipPath id="c"><rect width="5" height="5"/></clipPath><g clip-path="url(#c)">' + disc() + "</g>",
    '<mask id="m"><rect width="200" height="200" fill="#000"/></mask>' + disc('mask="url(#m)"'),
    f"<switch><g/>{disc()}</switch>",
    disc('transform="translate(400)"'),
    disc('transform="scale(1, 0)"'),
    '<line x2="90" y2="90"/><path d="M0 0L50 50L90 90"/>',
    f'<rect width="50" height="0" {RING}/><rect height="50" {RING}/><ellipse rx="0" ry="50" {RING}/>',
    '<rect width="100%" height="100%" fill="white"/>',
]
VISIBLE = [
    disc('opacity="0.1"'),
    disc('fill="rgb(0, 0, 0)"'),
    disc('fill="var(--ink)"'),
    disc('fill="none" stroke="url(#gone) red"'),
    '<g visibility="hidden">' + disc('visibility="visible"') + "</g>",
    '<g fill-opacity="0">' + disc('fill-opacity="1"') + "</g>",
    f'<g display="none" opacity="0">{NAMED}</g><use xmlns:l="http://www.w3.org/1999/xlink" l:href="#d"/>',
    disc('class="a" display="none"') + sheet(".a { display: inline }"),
    disc('id="d" class="a"') + sheet("#d { fill: red } .a { fill: none }"),
    CLASSED + sheet("@media print { .a { display: none } } .a:hover, g .a, .a.c { opacity: 0 }"),
    '<linearGradient id="g"><stop stop-opacity="0"/><stop/></linearGradient>' + disc('fill="url(#g)"'),
    '<clipPath id="c"><rect width="99" height="99" fill="none"/></clipPath>' + disc('clip-path="url(#c)"'),
    '<mask id="m"><rect width="100%" height="100%" fill="white"/></mask>' + disc('mask="url(#m)"'),
    f'<switch><foreignObject requiredExtensions="x"/>{disc()}</switch>',
    disc('transform="translate(150)" style="transform: none"'),
]


@pytest.mark.parametrize("body", INVISIBLE)
def test_what_cannot_be_seen_is_not_drawn(read, body):
    assert [stroke.tolist() for stroke in read(WEDGE + body)] == [[[40, 130], [100, 70], [160, 130], [40, 130]]]


@pytest.mark.parametrize("body", VISIBLE)
def test_what_can_be_seen_is_drawn(read, body):
    circle, _ = read(WEDGE + body)
    assert np.allclose(np.hypot(*(circle - 100).T), 90)


@pytest.mark.parametrize(
    ("page", "scale"),
    [
        ('width="1em" height="1em"', 0.08),
        ('width="10em" height="10em" style="font-size: 30pt"', 2),
        ('width="auto" height="auto"', 1),
        ('width="400" height="auto"', 2),
        ('height="100"', 0.5),
        ('width="100%" height="50%"', 1),
        ('width="2in" height="50.8mm"', 0.96),
        ('width="1" height="1" style="width: 25rem; height: auto"', 2),
    ],
)
def test_sizes_of_the_page(read, page, scale):
    [stroke] = read(WEDGE, f'{page} viewBox="0 0 200 200"')
    assert np.allclose(stroke[:3], scale * np.array([(40, 130), (100, 70), (160, 130)]))


@pytest.mark.parametrize(
    ("body", "extent"),
    [
        ('<rect x="10%" y="10%" width="50%" height="50%"/>', (40, 10, 240, 60)),
        ('<g font-size="20"><rect font-size="50%" x="1em" width="4em" height="4ex"/></g>', (10, 0, 50, 20)),
        ('<rect width="80" height="40" rx="auto" ry="500"/>', (0, 0, 80, 40)),
        ('<ellipse cx="50%" cy="50%" rx="auto" ry="2em"/>', (168, 18, 232, 82)),
        ('<circle cx="50" cy="50" r="10%"/>', (20.845, 20.845, 79.155, 79.155)),
        ('<line x1="25%" x2="75%" y2="100%"/>', (100, 0, 300, 100)),
        ('<svg x="10" width="50%" viewBox="0 0 1 1"><rect width="100%" height="0.5"/></svg>', (60, 0, 160, 50)),
        (
            '<symbol id="s" viewBox="0 0 2 2"><rect width="1" height="2"/></symbol>'
            '<use href="#s" x="5" width="60" height="60"/>',
            (5, 0, 35, 60),
        ),
        (
            '<rect width="80" height="40" style="transform: rotate(180deg); transform-origin: center"/>',
            (320, 60, 400, 100),
        ),
    ],
)
def test_relative_lengths(read, body, extent):
    [stroke] = read(f"<g {RING}>{body}</g>", 'width="400" height="100"')
    assert np.allclose([*stroke.min(axis=0), *stroke.max(axis=0)], extent, atol=0.01)


@pytest.mark.parametrize(
    ("transform", "matrix"),
    [
        ("skewX(45)", [[1, 1], [0, 1]]),
        ("skewY(-45)", [[1, 0], [-1, 1]]),
        ("scale(2 1) rotate(45)", np.array([[2, -2], [1, 1]]) / 2**0.5),
        ("matrix(-1 0.5 0.3 1 0 0)", [[-1, 0.3], [0.5, 1]]),
    ],
)
@pytest.mark.parametrize(
    ("shape", "radii"),
    [
        ('circle r="30"', (30, 30)),
        ('ellipse rx="30" ry="10"', (30, 10)),
        ('rect x="-30" y="-10" width="60" height="20" rx="30" ry="10"', (30, 10)),
        ('path d="M30 0A30 10 0 0 1 -30 0A30 10 0 0 1 30 0"', (30, 10)),
    ],
)
def test_round_shapes_under_any_transform(read, transform, matrix, shape, radii):
    [stroke] = read(f'<g transform="translate(100 100)"><{shape} transform="{transform}" {RING}/></g>')
    on_circle = np.linalg.solve(matrix, (stroke - 100).T).T / radii
    assert np.allclose(np.hypot(*on_circle.T), 1) and np.allclose(np.ptp(on_circle, axis=0), 2)


def test_styles_that_would_take_long_are_refused(read):
    with pytest.raises(InputError, match="limit of 1,000,000 steps"):
        read(sheet("* { a: b }" * 2000) + "<g/>" * 2000)
