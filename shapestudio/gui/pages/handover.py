"""Going on in the Detect page with the search that another page has made."""

from shapestudio.gui.pages.page import Page
from shapestudio.gui.shell.main_window import MainWindow
from shapestudio.settings import DetectSettings


def open_in_detect(origin: Page, settings: DetectSettings) -> None:
    """Without the same options and least score, the page would not show what the user came to see."""
    from shapestudio.gui.pages.detect.page import DetectPage

    window = origin.view.window()
    assert isinstance(window, MainWindow)
    page = window.show_page("detect")
    assert isinstance(page, DetectPage)
    page.search_with(settings)
