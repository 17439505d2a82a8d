"""The Learn page: which stage is shown, and the inspector with the model and its settings."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.guide import Guide, turn_to
from shapestudio.gui.controls.settings_form import SettingsForm
from shapestudio.gui.controls.widgets import (
    Chooser,
    ElidedLabel,
    EmptyState,
    button,
    column,
    frame,
    label,
    row,
    section,
)
from shapestudio.gui.pages.learn.learner import JOB, Learner
from shapestudio.gui.pages.learn.odd_box_list import OddBoxList
from shapestudio.gui.pages.model_chooser import ModelChooser, model_menu
from shapestudio.gui.pages.page import Page
from shapestudio.gui.state.session import Session
from shapestudio.project import Change
from shapestudio.render.history import METHOD_STAGES, RESULTS, STAGES, LearningHistory, stale_stages
from shapestudio.render.learning_texts import BACK_MATCH, explain_learning, model_sizes
from shapestudio.render.search_texts import NO_SHAPE, lacks_shape
from shapestudio.render.words import counted
from shapestudio.settings import LearnSettings

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.features.contours import Contours
    from shapestudio.gui.pages.learn.stage_view import StageView
    from shapestudio.gui.scenes.player import Player
    from shapestudio.matching.rpm import Match

_WORST_FIRST = "The worst matches come first. Fix those boxes or leave them out, and learn again."
_HINTS = {
    "views": "Click a view to follow it through the stages.",
    "boxes": "Click a box to pick out its edges.",
    "figures": "A wrong figure often means a loose box. Double-click the box to fix it.",
    "codebook": "Click a type to see where it occurs.",
    "votes": "Click a type to see its votes.",
    "parts": "Click a part to see it in the training boxes (orange), and the parts that share segments with it (blue).",
    "assembly": "Click a piece to see which box it came from.",
    "refinement": _WORST_FIRST,
    "retracing": _WORST_FIRST,
    "modes": "Space swings the modes. A mode that tears the shape points to a bad match: click the lone dot.",
    "outlines": "Correct a few outlines on the Annotate page and learn again: yours overrule the network's.",
    "compare": "Click a model's row to work with it. The Evaluate page measures which is better.",
}


class LearnPage(Page):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self.learner = Learner(session, self)
        self.views: dict[str, StageView] = {}
        self.player: Player | None = None
        self._played: LearningHistory | None = None
        self._wanted = ""
        """The stage that the user chose. Without one, the page follows the learning."""
        self._described: ClassModel | None = None
        self.guide = Guide({name: stage.title for name, stage in STAGES.items()}, actions)
        self._annotate = button("Annotate", actions["page_annotate"], icon="annotate")
        self._learn = button("Learn", actions["learn"], "primary", "learn")
        self.empty = EmptyState("learn", self._annotate, self._learn)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self.view = frame(column(self.guide, self._stack, spacing=0))
        self.view.setFocusProxy(self._stack)
        self.inspector = self._make_inspector()
        self.guide.chosen.connect(self.show_stage)
        self.view_chooser.activated.connect(self.learner.pick_view)
        self.form.changed.connect(self._show)
        self.learner.changed.connect(self._show)
        session.jobs.changed.connect(self._show_progress)

    def run(self) -> None:
        current = self.session.current_class
        if current is None or not self.session.learnable_count:
            self.session.remarked.emit("There are no boxes to learn from")
            return
        self._wanted = ""
        self.learner.learn(current, self.form.settings)

    def run_on_all(self) -> None:
        session = self.session
        if classes := [one for one in session.classes.values() if session.catalogue.learnable_counts[one.id]]:
            self._wanted = ""
            self.actions["together"].setChecked(True)
            self.learner.learn_all(classes, self.form.settings)
        else:
            session.remarked.emit("There are no boxes to learn from")

    def refresh(self, change: Change | None = None) -> None:
        self.learner.show(self.chooser.refresh())
        self.odd_boxes.refresh()
        self._show()

    def picture(self) -> QWidget:
        return self._stack

    def show_stage(self, name: str) -> None:
        self._wanted, history = name, self.learner.history
        missing = history and history.model and not history.has_records and STAGES[name].source(history) is None
        if missing and self.learner.can_replay():
            self.learner.replay()
        turn_to(self._stack, self.empty)
        self._show()

    def _on_change(self, change: Change) -> None:
        self.odd_boxes.notice(change)
        super()._on_change(change)

    def _make_inspector(self) -> QWidget:
        self.chooser, self.view_chooser = ModelChooser(self.session), Chooser()
        self.facts, self.caution = label(role="muted", wrap=True), label(role="caution", wrap=True)
        self.no_shape = label(NO_SHAPE, "caution", wrap=True)
        self.form = SettingsForm(LearnSettings())
        self.learn_button = button("Learn", self.actions["learn"], "primary", "learn")
        self.detect_button = button("Detect", self.actions["detect"], icon="detect")
        self.cancel_button = button("Cancel", lambda: self.session.jobs.cancel(JOB))
        self._step, self._bar = ElidedLabel("muted"), QProgressBar(textVisible=False)
        self.learn_all_button = button("Learn All Classes", self.actions["learn_all"], icon="learn")
        self._idle = frame(column(row(self.learn_button, self.detect_button), self.learn_all_button, spacing=6))
        busy = row(column(self._step, self._bar, spacing=4), self.cancel_button, spacing=10)
        busy.setStretch(0, 1)
        self._busy = frame(busy)
        self._busy.hide()
        contents = (self.chooser, self.view_chooser, self.caution, self.facts, self.no_shape, self._idle, self._busy)
        model = section("Model", *contents, tools=(model_menu(self.actions, self.chooser),))
        self.odd_boxes = OddBoxList(self.session, self.actions)
        return frame(column(model, self.odd_boxes, self.form, None, spacing=0))

    def _show(self) -> None:
        if not self.active:
            return
        self._describe()
        history = self.learner.history
        self.guide.setVisible(history is not None)
        self.set_hint("")
        if history is None:
            self._show_empty()
            return
        names = explain_learning(history)
        ready = [name for name in names if STAGES[name].source(history) is not None]
        newest = next((name for name in ready if name in RESULTS), ready[-1] if ready else next(iter(names)))
        name = self._wanted if self._wanted in names else newest
        self.set_hint(_HINTS.get(name, ""))
        self.guide.offer(names, ready if self.learner.live else names, self._stale(history))
        if self._stack.currentWidget() is self.player and history is self._played:
            return
        self.guide.show_tab(name, names[name])
        if name in ready:
            self._view(name).show_history(history, STAGES[name].source(history))
            turn_to(self._stack, self._view(name))
        else:
            self._show_empty()

    def _stale(self, history: LearningHistory) -> set[str]:
        if not (history.model and history.model.origin.settings):
            return set()
        if self.chooser.stale.isVisibleTo(self.chooser):
            return set(METHOD_STAGES[history.method])
        return stale_stages(history.model.origin.settings, self.form.settings)

    def _show_empty(self) -> None:
        learner, count = self.learner, self.session.learnable_count
        reading = learner.stored is not None and learner.history is None and not learner.problem
        if learner.live:
            title = "Replaying how this model was learned…" if learner.is_replaying else "Learning…"
            self.empty.say(title, "Each stage appears when it is done. The first run on a computer takes longer.")
        elif reading:
            self.empty.say("Reading the model…", "")
        elif learner.problem:
            self.empty.say("This model cannot be read", learner.problem)
        elif learner.history:
            self.empty.say("This stage is not kept with the model", "Learn from this project's boxes to see it.")
        elif count:
            self.empty.say("Ready to learn", f"This class has {counted(count, 'box')}. Ten or more give a clean shape.")
        else:
            self.empty.say("Nothing to learn from yet", "Draw a box around a few examples of your object.")
        self._annotate.setVisible(not count and not reading)
        self._learn.setVisible(bool(count) and not learner.live and not reading)
        turn_to(self._stack, self.empty)

    def _describe(self) -> None:
        model, history = self.learner.model, self.learner.history
        if model is not self._described:
            self._described = model
            self.facts.setText(_facts(model) if model else "")
            self.view_chooser.clear()
            self.view_chooser.addItems([f"View {view + 1}" for view in range(len(model.templates) if model else 0)])
            if model and model.origin.settings:
                self.form.show_settings(model.origin.settings)
        self.view_chooser.setCurrentIndex(history.view if history else 0)
        self.view_chooser.setVisible(self.view_chooser.count() > 1 and not self.learner.live)
        learned_with = model.origin.settings if model else None
        if learned_with and learned_with.in_use() != self.form.settings.in_use():
            self.caution.setText("The settings differ from this model's.")
        elif not self.learner.is_exact:
            self.caution.setText("The project now gives a different model, and these are the stages of that one.")
        else:
            self.caution.clear()
        self.caution.setVisible(bool(self.caution.text()))
        self.learn_button.setText(" Learn Again" if learned_with else " Learn")
        self.detect_button.setVisible(model is not None)
        self.learn_all_button.setVisible(len(self.session.classes) > 1)
        self.no_shape.setVisible(lacks_shape(model))
        self.facts.setVisible(model is not None)

    def _show_progress(self) -> None:
        job = self.session.jobs.running.get(JOB)
        self._idle.setVisible(job is None)
        self._busy.setVisible(job is not None)
        if job:
            self._step.setText(f"{job.step.stage if job.step else job.title}…")
            self._bar.setRange(0, job.step.total if job.step else 0)
            self._bar.setValue(job.step.done if job.step else 0)

    def _view(self, name: str) -> "StageView":
        if name not in self.views:
            from shapestudio.gui.pages.learn.views import VIEWS

            view = self.views[name] = VIEWS[name](self.session, self.actions)
            view.match_wanted.connect(self._play)
            view.view_wanted.connect(self.learner.pick_view)
            self._stack.addWidget(view)
        return self.views[name]

    def _play(self, match: "Match", contours: "Contours") -> None:
        if self.player is None:
            from shapestudio.gui.scenes.player import Player

            back = button("Back", lambda: self.show_stage(self._wanted), icon="previous")
            self.player = Player(self.session, "back-match", back)
            self._stack.addWidget(self.player)
        self._wanted, self._played = self.guide.current, self.learner.history
        turn_to(self._stack, self.player)
        assert self._played
        self.guide.show_tab(self._wanted, explain_learning(self._played)[self._wanted]._replace(text=BACK_MATCH))
        self.player.show_match(match, contours)


def _facts(model: "ClassModel") -> str:
    origin, sizes = model.origin, model_sizes(model)
    boxes = f"Learned from {counted(origin.boxes, 'box')} on {counted(len(origin.sources), 'image')}"
    return f"{boxes if origin.settings else 'Made from a drawing'}: {sizes}."
