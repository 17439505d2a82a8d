"""The light and the dark look: every colour of the window, and the style sheet made from them."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from shapestudio.gui.look.style_sheet import STYLE_SHEET
from shapestudio.resources import resource


@dataclass(frozen=True)
class Theme:
    panel: str
    field: str
    """Inputs and cards, which lie on a panel."""
    backdrop: str
    """Behind the photograph."""
    line: str
    hover: str
    text: str
    muted: str
    faint: str
    accent: str
    """As a fill, under white text."""
    accent_text: str
    accent_soft: str
    good: str
    warning: str
    warning_soft: str
    error: str
    error_soft: str


THEMES = {
    "light": Theme(
        panel="#f8f9fb", field="#ffffff", backdrop="#e4e7ec", line="#d7dbe2", hover="#eaedf2",
        text="#1c2129", muted="#5d6675", faint="#a6adb9",
        accent="#2563d9", accent_text="#1d56c2", accent_soft="#dfe9fc",
        good="#12805c", warning="#946200", warning_soft="#fdf1d3", error="#bf2e26", error_soft="#fde4e1",
    ),
    "dark": Theme(
        panel="#1e2127", field="#282c34", backdrop="#121418", line="#353a44", hover="#2e333c",
        text="#e5e8ed", muted="#9aa3b1", faint="#5b6371",
        accent="#2f6fe4", accent_text="#86b2ff", accent_soft="#243552",
        good="#4fcf9f", warning="#f0bb4c", warning_soft="#3b321c", error="#ff8a80", error_soft="#472523",
    ),
}  # fmt: skip

_current = THEMES["light"]


def theme() -> Theme:
    """For widgets that paint themselves. Read it at each paint, since it may change."""
    return _current


def apply_theme(choice: str) -> None:
    """`choice` is "system" or a key of THEMES."""
    global _current
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = THEMES.get(choice, THEMES["dark" if system_is_dark else "light"])
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if chosen is _current and application.styleSheet():
        return
    _current = chosen
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(_palette(chosen))
    application.setStyleSheet(Template(STYLE_SHEET).substitute(asdict(chosen), icons=resource("icons").as_posix()))


def _palette(colours: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.field), QColor(colours.panel))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, colour in (
        (texts, colours.text),
        ((role.Base, role.ToolTipBase), colours.field),
        ((role.AlternateBase,), colours.hover),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight, role.Accent), colours.accent),
        ((role.HighlightedText,), "#ffffff"),
        ((role.Link,), colours.accent_text),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    for one in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(colours.faint))
    return palette
