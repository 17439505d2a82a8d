"""The pages of the window, in the order of the work."""

from shapestudio.gui.pages.page import Page

PAGES = ("annotate", "learn", "detect", "evaluate", "review", "measure", "sketch")
"""Each has a command `page_<name>`."""


def load_page(name: str) -> type[Page]:
    match name:
        case "learn":
            from shapestudio.gui.pages.learn.page import LearnPage

            return LearnPage
        case "detect":
            from shapestudio.gui.pages.detect.page import DetectPage

            return DetectPage
        case "evaluate":
            from shapestudio.gui.pages.evaluate.page import EvaluatePage

            return EvaluatePage
        case "review":
            from shapestudio.gui.pages.review.page import ReviewPage

            return ReviewPage
        case "measure":
            from shapestudio.gui.pages.measure.page import MeasurePage

            return MeasurePage
        case "sketch":
            from shapestudio.gui.pages.sketch.page import SketchPage

            return SketchPage
        case _:
            from shapestudio.gui.pages.annotate.page import AnnotatePage

            return AnnotatePage
