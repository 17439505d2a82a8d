"""The inspector's list of landmarks, which shows while their tool is in hand."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QMenu

from shapestudio.annotations import DOUBTFUL
from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.canvas.drawing import DOUBT
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.rows import Lines, ListLine
from shapestudio.gui.controls.widgets import button, column, icon_button, label, menu_button, row, section
from shapestudio.gui.pages.annotate.landmarks.mean_dialog import ask_on_mean_shape
from shapestudio.gui.pages.annotate.landmarks.proposer import LandmarkProposer
from shapestudio.gui.pages.annotate.landmarks.queue import ReviewQueue
from shapestudio.gui.pages.annotate.landmarks.tool import LandmarkTool
from shapestudio.gui.pages.annotate.panels.panel import Panel
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.landmarks import marking
from shapestudio.project import ObjectClass, Project, landmarks
from shapestudio.render.words import counted
from shapestudio.workflows.in_project.landmarks import MeanPicture, mean_picture

_SURROUNDINGS = 0.1
"""Of an object's longer side: what review shows around it."""


class LandmarkPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tool = LandmarkTool(bench)
        self.queue = ReviewQueue(self.session, self)
        self.proposer = LandmarkProposer(self.session, self.marks, self._review_from_the_start, self)
        self._is_active = False
        self._canvas: Canvas | None = None
        self._unframed: int | None = None
        """The object that review has come to, until its photograph is there to be zoomed."""
        self.lines = Lines(most_visible=8)
        self.summary = label(role="muted", wrap=True)
        self.menu = QMenu(self)
        self._own = [self.menu.addAction("Rename…", self._rename), self.menu.addAction("Remove…", self._remove)]
        self.commands.fill(self.menu, ["mean_shape"])
        self.add_button = icon_button("add", "New landmarks", self._add)
        tools = self.add_button, menu_button("more", "Rename or remove, or use the mean shape", self.menu)
        buttons = (
            button("Propose on All", self.commands["propose_landmarks"]),
            button("Next Doubtful", self.commands["next_doubtful"]),
        )
        self.setLayout(column(section("Landmarks", self.lines, self.summary, row(*buttons), tools=tools)))
        self.hide()
        self.lines.picked.connect(partial(self.tool.pick, armed=True))
        self.lines.doubleClicked.connect(self._rename)
        self.tool.state_changed.connect(self._show_landmarks)
        self.tool.names_wanted.connect(self._add)
        self.tool.confirmed.connect(self.queue.go_on)
        self.queue.changed.connect(self._show_landmarks)
        self.queue.arrived.connect(self._on_arrival)
        self.commands["landmarks"].toggled.connect(self.refresh)
        self.commands.bind(
            propose_landmarks=self.proposer.propose_everywhere,
            next_doubtful=self.queue.go_on,
            mean_shape=self._find_mean_shape,
        )

    def attach(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self.session.photos.changed.connect(self._frame)

    def set_active(self, active: bool) -> None:
        self._is_active = active
        self.refresh()

    def refresh(self) -> None:
        is_in_hand = self.commands["landmarks"].isChecked()
        self.setVisible(is_in_hand)
        self.tool.objects.fill_selection(not is_in_hand)
        self.proposer.watching = is_in_hand and self._is_active and self.session.is_open
        if self.proposer.watching:
            self.proposer.follow()
            self.queue.reload()
            self._show_landmarks()

    def _show_landmarks(self) -> None:
        tool = self.tool
        self.lines.show_lines([self._line(place, name) for place, name in enumerate(tool.names)])
        self.lines.highlight([] if (place := self._chosen()) is None else [place])
        for action in self._own:
            action.setEnabled(place is not None)
        waiting = self.queue.waiting
        doubtful = sum(one.score < DOUBTFUL for one in waiting)
        if waiting:
            self.summary.setText(f"{counted(len(waiting), 'object')} to review, {doubtful:,} doubtful.")
        elif tool.names:
            self.summary.setText("Place them on one object, and they are proposed on the others.")
        else:
            self.summary.setText("Name the points that you want on every object, such as the snout and the eye.")

    def _line(self, place: int, name: str) -> ListLine:
        target = self.tool.target
        colour = self.session.class_colour(target.class_id if target else self.session.class_id)
        if target is None:
            return ListLine(colour, name, hollow=True)
        is_marked = marking.keypoints_of(target.annotation, place + 1)[place, 2] > 0
        if (score := marking.scores_of(target.annotation, place + 1)[place]) is None:
            return ListLine(colour, name, "placed" if is_marked else "absent", hollow=not is_marked)
        if is_marked and score < DOUBTFUL:
            return ListLine(DOUBT, name, f"doubtful, {score:.2f}", hollow=True)
        return ListLine(colour, name, f"proposed, {score:.2f}" if is_marked else "", hollow=True)

    def _chosen(self) -> int | None:
        return self.tool.aimed if self.tool.current is None else self.tool.current

    def _add(self) -> None:
        if (of_class := self.session.current_class) is None:
            self.session.remarked.emit("Draw a box around an object first")
            return
        prompt = "Their names, with commas between. Names such as “left ear” and “right ear” make a pair."
        if text := dialogs.ask_name(self, "New Landmarks", prompt):
            names = [one for one in text.split(",") if one.strip()]
            self.session.edit(lambda project: landmarks.add(project, of_class.id, names))

    def _rename(self) -> None:
        if (of_class := self.session.current_class) and (place := self._chosen()) is not None:
            if name := dialogs.ask_name(self, "Rename Landmark", "New name", self.tool.names[place]):
                self.session.edit(lambda project: landmarks.rename(project, of_class.id, place, name))
            self.tool.pick(place)

    def _remove(self) -> None:
        if (of_class := self.session.current_class) and (place := self._chosen()) is not None:
            question = f"Remove “{self.tool.names[place]}” from every “{of_class.name}”, with its distances and angles?"
            if dialogs.confirm(self, "Remove Landmark", question, "Remove"):
                self.tool.pick(None)
                self.session.edit(lambda project: landmarks.remove(project, of_class.id, place))

    def _review_from_the_start(self) -> None:
        self.queue.rewind()
        self.queue.go_on()

    def _on_arrival(self, object_id: int) -> None:
        self.commands["page_annotate"].trigger()
        if not self.tool.command:
            self.commands["landmarks"].trigger()
        self.session.mark_wanted.emit(object_id)
        if self.tool.target and (scores := marking.proposed_scores(self.tool.target.annotation)):
            self.tool.pick(min(scores, key=scores.__getitem__))
        self._unframed = object_id
        self._frame()

    def _frame(self) -> None:
        if self._canvas and self._canvas.is_ready and self.session.photos.current:
            if (target := self.tool.target) and target.id == self._unframed:
                box = target.annotation.box
                self._canvas.show_region(box.grown(_SURROUNDINGS * max(box.width, box.height)))
            self._unframed = None

    def _find_mean_shape(self) -> None:
        if (of_class := self.session.current_class) and not of_class.keypoints:
            self._add()
        if (of_class := self.session.current_class) and of_class.keypoints:
            work, done = partial(mean_picture, self.session.project, of_class), partial(self._on_mean_shape, of_class)
            self.session.jobs.start("mean shape", work, done, title="Finding the mean shape")

    def _on_mean_shape(self, of_class: ObjectClass, mean: MeanPicture) -> None:
        placed = ask_on_mean_shape(self, mean, of_class.keypoints, of_class.colour)

        def place_all(project: Project) -> None:
            size = project.source(mean.typical.image_id).size or np.inf
            for mark in project.objects(mean.typical.image_id):
                if mark.id == mean.typical.id:
                    shape = mark.annotation
                    for place, point in placed.items():
                        inside = point.clip(0, size).round(2).tolist()
                        shape = marking.with_placed(shape, len(of_class.keypoints), place, inside)
                    project.reshape([replace(mark, annotation=shape)], "Place landmarks")

        if placed:
            self.session.edit(place_all)
            self.session.go_to(mean.typical.image_id)
            self._on_arrival(mean.typical.id)
            self.proposer.propose_everywhere()
