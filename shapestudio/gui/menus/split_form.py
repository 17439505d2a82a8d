"""The export dialog's form: the format, the shares of the split, and what each class gets of each part."""

from functools import cache

from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QGridLayout

from shapestudio.gui.controls.table_view import CountTable
from shapestudio.gui.controls.widgets import Chooser, check_box, column, frame, label, row, with_role
from shapestudio.gui.state.session import Session
from shapestudio.io.formats import EXPORT_FORMATS
from shapestudio.io.formats.splitting import Split
from shapestudio.render.words import counted
from shapestudio.workflows.in_project.splitting import Preview, preview

PREVIEW_JOB = "split preview"
_MOST_PERCENT, _LARGEST_SEED = 49, 999_999
"""Of one part, so that the two leave some images to train on."""


class SplitForm(QFrame):
    def __init__(self, session: Session, to: str) -> None:
        super().__init__()
        self._session, preferences, usual = session, session.preferences, Split()
        self._data = cache(session.project.data_set)
        self.formats = Chooser()
        for name, chosen in EXPORT_FORMATS.items():
            if chosen.holds_split:
                self.formats.addItem(chosen.title, name)
        self.formats.setCurrentIndex(max(self.formats.findData(to or preferences.value("export format", "yolo")), 0))
        # A share of 0 is never remembered: it is to be asked for each time.
        self.val = _number(_MOST_PERCENT, " %", preferences.value("validation percent", 0, int) or 100 * usual.val)
        self.test = _number(_MOST_PERCENT, " %", preferences.value("test percent", 0, int))
        self.seed = _number(_LARGEST_SEED, "", usual.seed)
        self.seed.setToolTip("Another number gives another split")
        self.anew = check_box("Deal all images anew")
        self.anew.hide()
        self.table, self.remark = CountTable(has_total=True), label(role="muted", wrap=True)
        self.table.setMinimumSize(540, 230)
        self.remark.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        fields = QGridLayout()
        fields.setSpacing(10)
        shares = row(self.val, None, label("Test"), self.test, None, label("Seed"), self.seed, spacing=10)
        for line, (name, field) in enumerate({"Format": row(self.formats), "Validation": shares}.items()):
            fields.addWidget(label(name), line, 0)
            fields.addLayout(field, line, 1)
        heading = label("OBJECTS IN EACH PART", "heading")
        table = frame(column(self.table, margins=(4, 4, 4, 4)), "card")
        self.setLayout(column(fields, column(heading, table, spacing=6), self.remark, self.anew, spacing=12))
        for signal in (self.val.valueChanged, self.test.valueChanged, self.seed.valueChanged, self.anew.toggled):
            signal.connect(self._preview)
        self._preview()

    @property
    def to(self) -> str:
        return self.formats.currentData()

    @property
    def split(self) -> Split:
        return Split(self.val.value() / 100, self.test.value() / 100, round(self.seed.value()), self.anew.isChecked())

    def remember(self) -> None:
        preferences = self._session.preferences
        preferences.setValue("export format", self.to)
        preferences.setValue("validation percent", round(self.val.value()))
        preferences.setValue("test percent", round(self.test.value()))

    def _preview(self) -> None:
        split, data = self.split, self._data
        self._session.jobs.start(PREVIEW_JOB, lambda _: preview(data(), split), self._show)

    def _show(self, found: Preview) -> None:
        self.table.show_table(found.counts.columns, found.counts.rows)
        self.anew.setVisible(bool(found.staying or self.anew.isChecked()))
        parts = ", ".join(f"{part} {count:,}" for part, count in found.images.items())
        sentences = [f"Images: {parts}." if parts else "No image has a box or is finished yet."]
        if self.split.sets_none_apart:
            sentences.append("A trainer will validate on its training images, and score too well.")
        elif found.staying:
            sentences.append(f"{counted(found.staying, 'image')} stay where an earlier split has put them.")
        else:
            sentences.append("The project remembers the parts, so images that you add later move none of these.")
        if found.lacking:
            sentences.append(
                f"Too rare for every part: {', '.join(found.lacking[:5])}{', …' * (len(found.lacking) > 5)}"
            )
        self.remark.setText(" ".join(sentences))
        with_role(self.remark, "caution" if found.lacking or self.split.sets_none_apart else "muted")


def _number(most: int, suffix: str, value: object) -> QDoubleSpinBox:
    field = QDoubleSpinBox(decimals=0, maximum=most, suffix=suffix)
    field.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    field.setFixedWidth(76)
    field.setValue(float(str(value)))
    return field
