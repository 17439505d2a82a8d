"""Which vertices of the selected object are selected, and what can be done to them."""

import numpy as np
from PySide6.QtGui import QPainter

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import draw_handles
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.marks import Key, Marks, key_of
from shapestudio.gui.state.session import Session
from shapestudio.project.reshaping import (
    are_among,
    curves_of,
    outline,
    vertices_of,
    with_vertices_moved,
    without_vertices,
)

CHOSEN_COLOUR = "#ff4fa3"
"""No class has it."""
_SPACING = 7
"""In the widget's pixels: handles that lie closer cannot be told apart."""
_NONE = np.empty((0, 2))


class Vertices:
    def __init__(self, session: Session, marks: Marks) -> None:
        self.chosen = _NONE
        self._session, self._marks = session, marks
        self._owner: Key | None = None

    @property
    def shape(self) -> Annotation | None:
        """Of the one selected object, if it has an outline."""
        selected = self._marks.selected
        return selected[0].annotation if len(selected) == 1 and outline(selected[0].annotation) else None

    def choose(self, vertices: np.ndarray = _NONE) -> None:
        self.chosen = vertices
        self._owner = key_of(self._marks.selected[0]) if len(vertices) and self.shape else None
        self.follow()

    def follow(self) -> None:
        """Let go of those that another selection, an edit or an undo has taken away."""
        if len(self.chosen) and self.shape and key_of(self._marks.selected[0]) == self._owner:
            self.chosen = (own := vertices_of(self.shape))[are_among(own, self.chosen)]
        else:
            self.chosen = _NONE

    def toggle(self, vertex: np.ndarray) -> None:
        same = are_among(self.chosen, vertex[None])
        self.choose(self.chosen[~same] if same.any() else np.vstack([self.chosen, vertex]))

    def with_company(self, vertex: np.ndarray) -> np.ndarray:
        """Those that go where this one goes."""
        return self.chosen if are_among(vertex[None], self.chosen)[0] else vertex[None]

    def within(self, band: Box) -> np.ndarray:
        own = vertices_of(self.shape) if self.shape else _NONE
        return own[band.contains(own)]

    def allowed(self, vertices: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """As much of the shift as takes none further out of the image."""
        least, most = -vertices.min(axis=0), (self._marks.size or np.inf) - vertices.max(axis=0)
        return np.clip(shift, np.minimum(least, 0), np.maximum(most, 0))

    def move(self, vertices: np.ndarray, shift: np.ndarray) -> None:
        """Those that were chosen stay so."""
        were_chosen, shift = vertices is self.chosen, self.allowed(vertices, shift)
        if self.shape:
            self._keep(with_vertices_moved(self.shape, vertices, shift), "Move", vertices)
            self.choose(vertices + shift if were_chosen else _NONE)

    def remove(self, vertices: np.ndarray) -> None:
        if self.shape:
            self._keep(without_vertices(self.shape, vertices), "Remove", vertices)

    def _keep(self, shape: Annotation, verb: str, vertices: np.ndarray) -> None:
        if outline(shape):
            self._marks.reshape(
                self._marks.selected, [shape], f"{verb} {'vertices' if len(vertices) > 1 else 'vertex'}"
            )
        else:
            self._session.remarked.emit("That would leave no outline. Shift+O removes it")


def draw_vertices(painter: QPainter, view: Viewport, shape: Annotation, chosen: np.ndarray) -> None:
    """As many as can be told apart. Zooming in shows the rest."""
    for curve in curves_of(shape):
        draw_handles(painter, _spaced(view.to_widget(curve)), radius=2.6, square=False)
    draw_handles(painter, view.to_widget(chosen), radius=4.2, square=False, fill=CHOSEN_COLOUR)


def _spaced(points: np.ndarray) -> np.ndarray:
    travelled = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    return points[np.unique(travelled // _SPACING, return_index=True)[1]]
