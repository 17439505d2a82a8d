"""A strip that tells the user something without stopping them."""

from functools import partial

from PySide6.QtCore import QElapsedTimer, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.widgets import button, icon_button, icon_label, label, row, with_role
from shapestudio.gui.look.icons import set_icon
from shapestudio.gui.state.session import Notice

_LOOKS = {"info": ("info", "accent_text"), "warning": ("warning", "warning"), "error": ("warning", "error")}
_MOST_CHARACTERS = 400
"""Of each line."""
_MOST_LINES = 9
_READING_MILLISECONDS = 20_000
"""Good news that offers nothing to do goes by itself after this long, since it lies over the picture."""
_GLANCE_MILLISECONDS = 2_000
"""A notice that is older has been seen by a user who turns to another page."""


class Banner(QFrame):
    def __init__(self, *, closable: bool = True) -> None:
        super().__init__()
        self.notice: Notice | None = None
        self.buttons: dict[str, QWidget] = {}
        self._icon = icon_label("info")
        self._text = label(wrap=True)
        self._button_row = row()
        close = [icon_button("close", "Dismiss", self.dismiss)] if closable else []
        layout = row(self._icon, self._text, self._button_row, *close, spacing=10, margins=(14, 6, 10, 6))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._expiry = QTimer(self, singleShot=True, interval=_READING_MILLISECONDS)
        self._expiry.timeout.connect(self.hide)
        self._age = QElapsedTimer()
        self.setMinimumHeight(40)
        self.hide()

    def show_notice(self, notice: Notice | None) -> None:
        if notice is None:
            self.dismiss()
            return
        self.notice = notice
        with_role(self, notice.level)
        set_icon(self._icon, *_LOOKS[notice.level])
        self._text.setText("\n".join(line[:_MOST_CHARACTERS] for line in notice.text.split("\n")[:_MOST_LINES]))
        self._drop_buttons()
        remedies = dict(notice.remedies)
        if notice.details:
            remedies["Details…"] = partial(dialogs.show_details, self, notice.details)
        self.buttons = {text: button(text, remedy) for text, remedy in remedies.items()}
        for new in self.buttons.values():
            self._button_row.addWidget(new)
        self._age.start()
        self._expiry.stop()
        if notice.level == "info" and not remedies:
            self._expiry.start()
        self.show()

    def dismiss_if_read(self) -> None:
        """An error stays, and so does a warning that offers a remedy."""
        notice = self.notice
        is_passing = notice and (notice.level == "info" or (notice.level == "warning" and not notice.remedies))
        if is_passing and self._age.hasExpired(_GLANCE_MILLISECONDS):
            self.dismiss()

    def dismiss(self) -> None:
        self.notice = None
        self._drop_buttons()
        self.hide()

    def _drop_buttons(self) -> None:
        for old in self.buttons.values():
            old.hide()
            old.deleteLater()
        self.buttons = {}
