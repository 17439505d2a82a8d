"""The strip under which a page's mistakes are corrected with the drawing tools, without losing the place among them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.canvas.drawing import DOTTED, draw_boxes
from shapestudio.gui.canvas.layer import Layer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.controls.actions import COMMANDS, Actions
from shapestudio.gui.controls.widgets import ElidedLabel, button, label, row, tool, with_role
from shapestudio.gui.pages.fixing import Fix, Round
from shapestudio.gui.state.session import Session

_SURROUNDINGS, _LEAST_SURROUNDINGS = 0.8, 24
"""What is shown on each side of the object: a share of its longer side, and pixels."""
_RIM = 0.04
"""Of what is shown: room for the handles of a box that touches the photograph's border."""


class _Spot(Layer):
    """Where an object seems to be that has no box."""

    box: Box | None = None

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if self.box:
            draw_boxes(painter, [view.rect(self.box)], "white", DOTTED)


class FixBar(QFrame):
    def __init__(self, session: Session, actions: Actions, show_page: Callable[[str], object]) -> None:
        super().__init__()
        with_role(self, "info")
        self.origin = ""
        """The name of the page whose mistakes are being fixed, or empty."""
        self._session, self._actions, self._show_page = session, actions, show_page
        self._round: Round | None = None
        self._index, self._is_framed = 0, False
        self._fix: Fix | None = None
        self._canvas: Canvas | None = None
        self._spot = _Spot()
        self._place, self.caption = label(role="muted"), ElidedLabel("strong")
        self.settle, self.back = button("", actions["fix_settle"], "primary"), button("", actions["fix_back"])
        steps = row(tool(actions["fix_previous"]), self._place, tool(actions["fix_next"]), spacing=2)
        self.setLayout(row(self.caption, None, steps, self.settle, self.back, margins=(14, 5, 8, 5)))
        actions.bind(
            fix_previous=partial(self._step, -1),
            fix_next=partial(self._step, 1),
            fix_settle=self._settle,
            fix_back=lambda: show_page(self.origin),
        )
        session.image_changed.connect(self._show_spot)
        self.end()

    def begin(self, origin: str, mistakes: Round, canvas: Canvas) -> None:
        """The Annotate page is showing, with this canvas."""
        if self._canvas is None:
            canvas.add_layer(self._spot)
            # After the canvas, which must have the photograph before it is framed.
            self._session.photos.changed.connect(self._frame)
        self.origin, self._round, self._canvas = origin, mistakes, canvas
        self.back.setText(f"Back to {COMMANDS[f'page_{origin}'].text}")
        self.show()
        self._go(mistakes.start)

    def end(self) -> None:
        if self._canvas and self._round:
            self._canvas.fit()
        self.origin, self._round, self._fix = "", None, None
        self._actions.allow(fix_previous=False, fix_next=False, fix_settle=False, fix_back=False)
        self._show_spot()
        self.hide()

    def _go(self, index: int) -> None:
        assert self._round is not None
        self._index, self._fix, self._is_framed = index, self._round.fix(index), False
        fix, session = self._fix, self._session
        self._place.setText(f"{index + 1:,} of {self._round.length:,}")
        self.caption.setText(fix.caption if fix else "Its image is no longer in the project")
        self.settle.setText(fix.verb if fix else "")
        self.settle.setVisible(bool(fix and fix.settle))
        is_last = index + 1 == self._round.length
        self._actions.allow(fix_previous=index, fix_next=not is_last, fix_settle=fix and fix.settle, fix_back=True)
        if fix:
            session.go_to(fix.image_id)
            session.mark_wanted.emit(fix.object_id or 0)
        self._show_spot()
        self._frame()

    def _step(self, direction: int) -> None:
        self._go(self._index + direction)

    def _settle(self) -> None:
        assert self._round and self._fix and self._fix.settle
        self._fix.settle()
        if self._index + 1 < self._round.length:
            self._step(1)
        else:
            self._show_page(self.origin)

    def _show_spot(self) -> None:
        fix = self._fix
        self._spot.box = fix.box if fix and not fix.object_id and fix.image_id == self._session.image_id else None
        self._spot.changed.emit()

    def _frame(self) -> None:
        fix, canvas = self._fix, self._canvas
        if self._is_framed or not (fix and canvas and canvas.photo and canvas.is_ready):
            return
        if fix.image_id == self._session.image_id:
            self._is_framed = True
            around = fix.box.grown(max(_SURROUNDINGS * max(fix.box.width, fix.box.height), _LEAST_SURROUNDINGS))
            shown = Box.around([around.clipped(*canvas.photo.size), fix.box])
            canvas.show_region(shown.grown(_RIM * max(shown.width, shown.height)))
