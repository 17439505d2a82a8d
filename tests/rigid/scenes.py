"""Parts with known outlines, and pictures of them whose truth is exact."""

import cv2
import numpy as np

import shapestudio

FINE = 8


def ring(*corners):
    points = np.reshape(corners, (-1, 2)).astype(float)
    return np.vstack([points, points[:1]])


def polar(radius, count=360):
    angles = np.arange(count) * 2 * np.pi / count
    return ring(np.reshape(radius(angles), (-1, 1)) * np.column_stack([np.cos(angles), np.sin(angles)]))


def circle(x, y, radius, count=180):
    return polar(lambda _: radius, count) + np.array([x, y])


BRACKET = [ring(-45, -40, -10, -40, -10, 5, 50, 12, 50, 40, -45, 40), circle(-27, -20, 8), circle(25, 26, 6)]
SHAPES = {
    "cam": [polar(lambda a: 44 + 9 * np.cos(2 * a) + 6 * np.sin(3 * a + 1))],
    "pin": [ring(-60, -3, 45, -3, 45, -8, 60, -8, 60, 8, 45, 8, 45, 3, -60, 3)],
    "gear": [polar(lambda a: 48 + np.clip(9 * np.sin(12 * a), -5, 5), 1440), circle(0, 0, 14)],
    "washer": [circle(0, 0, 50), circle(0, 0, 24)],
    "keyed disc": [circle(0, 0, 52), circle(0, 0, 18), circle(36, 0, 4)],
    "plate": [ring(-50, -28, 50, -28, 50, 28, -50, 28)],
}


def pose(x, y, degrees=0.0, scale=1.0, mirrored=False):
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    return np.array([[cos, -sin, x], [sin, cos, y]]) * (-1 if mirrored else 1, 1, 1)


def placed(points, matrix):
    return points @ matrix[:, :2].T + matrix[:, 2]


def picture(*layers, size=(400, 300), ground=60, blur=0.8, noise=2.0):
    """Each layer is rings, their pose and their grey level. Later ones lie on top."""
    pixels = np.zeros(size[::-1], np.float32) + ground
    for rings, matrix, level in layers:
        own = [placed(one, matrix) for one in rings]
        corner = np.maximum(np.floor(np.vstack(own).min(axis=0)).astype(int) - 1, 0)
        width, height = np.minimum(np.ceil(np.vstack(own).max(axis=0)).astype(int) + 1, size) - corner
        fine = np.zeros((height * FINE, width * FINE), np.uint8)
        cv2.fillPoly(fine, [np.round(((one - corner) * FINE - 0.5) * 16).astype(np.int32) for one in own], 255, shift=4)
        share = cv2.resize(fine, (int(width), int(height)), interpolation=cv2.INTER_AREA) / 255
        region = pixels[corner[1] : corner[1] + height, corner[0] : corner[0] + width]
        region += share * (level - region)
    pixels = cv2.GaussianBlur(pixels, (0, 0), blur) + np.random.default_rng(0).normal(0, noise, pixels.shape)
    return pixels.clip(0, 255).round().astype(np.uint8)


def model_of(rings, **options):
    return shapestudio.sketch(rings, rigid=True, **options)


def nearest(found, matrix):
    return min(found, key=lambda one: np.hypot(*(one.transform[:, 2] - matrix[:, 2])))


def error(found, matrix, rings=BRACKET):
    """How far any point of the drawing is from its true place, in pixels."""
    return np.abs(placed(rings[0], found.transform) - placed(rings[0], matrix)).max()


def svg(rings, head='viewBox="-80 -80 160 160"'):
    path = " ".join("M " + " ".join(f"{x:.4f},{y:.4f}" for x, y in one[:-1]) + " Z" for one in rings)
    return f'<svg xmlns="http://www.w3.org/2000/svg" {head}><path fill="none" stroke="black" d="{path}"/></svg>'
