"""How the user wants objects to be shown, on every page. Like the theme, it is read at each paint."""

from dataclasses import asdict, dataclass

from shapestudio.gui.state.preferences import Preferences


@dataclass(frozen=True)
class OverlayStyle:
    opacity: int = 45
    """Of masks, in percent: a gap in one shows at a glance, and so does the photograph under it."""
    names: bool = True
    boxes: bool = True
    """Also around objects that have an outline."""


_current = OverlayStyle()


def overlay_style() -> OverlayStyle:
    return _current


def choose_style(style: OverlayStyle, preferences: Preferences) -> None:
    global _current
    _current = style
    for name, value in asdict(style).items():
        preferences.setValue(f"overlays/{name}", value)


def restore_style(preferences: Preferences) -> None:
    global _current
    usual = asdict(OverlayStyle())
    stored: dict = {name: preferences.value(f"overlays/{name}", value, type(value)) for name, value in usual.items()}
    stored["opacity"] = min(max(stored["opacity"], 0), 100)
    _current = OverlayStyle(**stored)
