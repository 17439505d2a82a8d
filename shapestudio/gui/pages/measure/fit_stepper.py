"""The transport that steps through one part's fit."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame

from shapestudio.gui.controls.widgets import ElidedLabel, Slider, bar, column, icon_button, row, set_quietly
from shapestudio.gui.look.icons import set_icon
from shapestudio.gui.state.session import Session
from shapestudio.project import Mark
from shapestudio.render.deviations import FitFrame
from shapestudio.workflows.in_project.rigid_parts import fit_frames

_JOB = "fit steps"
_STEP_MILLISECONDS = 900


class FitStepper(QFrame):
    """Its last place is the result. The steps before it are worked out when they are first asked for."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._mark: Mark | None = None
        self.frames: list[FitFrame] = []
        self.place = 0
        self.play_button = icon_button("run", "Play the fit  (Space)", self.toggle_playing, "")
        self.scrubber, self.caption = Slider(0, 0, 0), ElidedLabel()
        self.scrubber.setFixedWidth(130)
        self.scrubber.setAccessibleName("Step of the fit")
        words = row(self.scrubber, self.caption, spacing=14, margins=(8, 0, 8, 0))
        words.setStretch(1, 1)
        transport = bar(
            icon_button("step-back", "Step back  (,)", partial(self.step, -1), ""),
            self.play_button,
            icon_button("step-forward", "Step forward  (.)", partial(self.step, 1), ""),
            words,
        )
        self.setLayout(column(transport))
        self._clock = QTimer(self, interval=_STEP_MILLISECONDS)
        self._clock.timeout.connect(lambda: self._show(self.place + 1, playing=True))
        self.scrubber.valueChanged.connect(self._show)
        for key, act in (("Space", self.toggle_playing), (",", partial(self.step, -1)), (".", partial(self.step, 1))):
            QShortcut(QKeySequence(key), self, act)
        self.follow(None)

    @property
    def frame(self) -> FitFrame | None:
        return self.frames[self.place] if self.place < len(self.frames) else None

    def follow(self, mark: Mark | None) -> None:
        if mark is None or self._mark is None or mark.annotation.box != self._mark.annotation.box:
            self._session.jobs.cancel(_JOB)
            self._mark, self.frames = mark, []
            self.setEnabled(mark is not None)
            self._show(0)

    def step(self, direction: int, *, playing: bool = False) -> None:
        """Forward from the result is the beginning."""

        def arrive(frames: list[FitFrame]) -> None:
            self.frames, self.place = frames, len(frames)
            self.step(direction, playing=playing)

        if self.frames:
            self._show((self.place + direction) % (len(self.frames) + 1), playing=playing)
        elif self._mark:
            self._session.jobs.start(
                _JOB, partial(fit_frames, self._session.project, self._mark), arrive, title="Fitting"
            )

    def toggle_playing(self) -> None:
        if self._clock.isActive():
            self._show(self.place)
        else:
            self.step(1, playing=True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._clock.stop()

    def _show(self, place: int, *, playing: bool = False) -> None:
        self.place = min(place, len(self.frames))
        frame = self.frame
        if playing and frame:
            self._clock.start()
        else:
            self._clock.stop()
        set_icon(self.play_button.defaultAction(), "pause" if self._clock.isActive() else "run")
        set_quietly(self.scrubber, self.place, maximum=len(self.frames))
        self.scrubber.setVisible(bool(self.frames))
        result = "The result" if self.frames else "Step through the fit of the chosen part"
        self.caption.setText(f"{self.place + 1} of {len(self.frames)}  ·  {frame.caption}" if frame else result)
        self.changed.emit()
