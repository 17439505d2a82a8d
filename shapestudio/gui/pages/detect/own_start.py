"""Try a Start: the user places the shape and sets the schedule, and the annealing follows."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection, Inspection
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement
from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.controls.widgets import Chooser, Slider, bar, button, check_box, label, row
from shapestudio.gui.pages.detect.placer import Placer
from shapestudio.gui.pages.detect.schedule_form import ScheduleForm
from shapestudio.gui.scenes.player import Player
from shapestudio.gui.state.session import Session
from shapestudio.matching.rpm import Match
from shapestudio.progress import Progress
from shapestudio.render.annealing import Film
from shapestudio.render.searching import matched_to
from shapestudio.workflows.annealing import contours_for, rescheduled, rival_films
from shapestudio.workflows.exporting import search_of

_JOB = "own start"


@dataclass(eq=False)
class _Start:
    view: int
    placement: Placement
    contours: Contours | None = None
    """What it is matched to. The first annealing finds them."""


class OwnStart(QObject):
    changed = Signal()
    """From placing to watching, or back."""

    model: ClassModel
    inspection: Inspection

    def __init__(self, session: Session, canvas: Canvas, form: ScheduleForm) -> None:
        super().__init__(canvas)
        self._session, self._form = session, form
        self.start: _Start | None = None
        """None while the user is placing it."""
        self.chosen: Detection | None = None
        """Its start serves if a slider is moved before any is placed."""
        self._constraint, self._is_behind = "soft", False
        self.again = button("New Start", self._place_again, icon="previous")
        self.player, self.placer = Player(session, _JOB, self.again), Placer()
        canvas.add_layer(self.placer)
        self.view, self.mirror, self.angle = Chooser(), check_box("Mirrored"), Slider(-180, 180, 0)
        self._angle_text = label("0°", "muted")
        self._angle_text.setMinimumWidth(40)
        controls = self.view, self.mirror, label("Angle"), self.angle, self._angle_text
        self.bar = bar(row(*controls, spacing=12, margins=(8, 0, 8, 0)))
        for signal in (self.view.activated, self.mirror.toggled, self.angle.valueChanged):
            signal.connect(self.show_placer)
        self.placer.placed.connect(
            lambda placement: self._begin(_Start(self.view.currentIndex(), placement), play=True)
        )
        form.changed.connect(self._follow_form)

    def take(self, model: ClassModel, inspection: Inspection, constraint: str) -> None:
        self.model, self.inspection, self._constraint, self.start = model, inspection, constraint, None
        self.player.clear()
        self._form.start_from(model.schedule)
        self.view.clear()
        self.view.addItems([f"View {view + 1}" for view in range(len(model.templates))])
        self.view.setVisible(len(model.templates) > 1)
        region = inspection.searches[0].contours.frame.region
        self.placer.placement = Placement(region.width / 2, region.height / 2, region.size / 3)

    def show_placer(self) -> None:
        self.bar.show()
        self._angle_text.setText(f"{self.angle.value()}°")
        shape = self.model.templates[self.view.currentIndex()].shape
        self.placer.show(shape, mirrored=self.mirror.isChecked(), angle=math.radians(self.angle.value()))

    def hide_placer(self) -> None:
        self.placer.show(None)
        self.bar.hide()

    def _place_again(self) -> None:
        self.start = None
        self.player.clear()
        self.changed.emit()

    def _begin(self, start: _Start, *, play: bool) -> None:
        self.start = start
        self.player.clear()
        self._anneal(play=play)
        self.changed.emit()

    def _follow_form(self) -> None:
        # Cancelling the run that is under way would show nothing for as long as a slider moves.
        if self.start and _JOB in self._session.jobs.running:
            self._is_behind = True
        elif self.start:
            self._anneal(play=False)
        elif self.chosen and self.chosen.match:
            contours = matched_to(self.chosen, search_of(self.inspection, self.chosen))
            self._begin(_Start(self.chosen.peak.view, self.chosen.match.placement, contours), play=False)

    def _anneal(self, *, play: bool) -> None:
        start, model, inspection, constraint = self.start, self.model, self.inspection, self._constraint
        assert start and self._session.image_id
        template, placement, own = model.templates[start.view], start.placement, model.schedule
        schedule, image = rescheduled(own, self._form.settings), self._session.project.source(self._session.image_id)

        def anneal(progress: Progress) -> tuple[dict[str, Film], Match | None]:
            box = Box.around(placement.stretched(template.box.corners))
            contours = start.contours = start.contours or contours_for(model, inspection, image, box)
            match = template.match(contours, placement, constraint=constraint, schedule=schedule)
            usual = (
                None if schedule == own else template.match(contours, placement, constraint=constraint, schedule=own)
            )
            return rival_films(match, contours, constraint), usual

        def show(outcome: tuple[dict[str, Film], Match | None]) -> None:
            self.player.show_films(outcome[0], constraint, play=play, usual=outcome[1])
            if self._is_behind:
                self._anneal(play=False)

        self._is_behind = False
        self._session.jobs.start(_JOB, anneal, show)
