"""Giving a second core something to do while a command imports its code."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from operator import call

import cv2
import numpy as np

from shapestudio.networks.features import FIRST_FEATURES
from shapestudio.networks.looks import LOOKS_NETWORK
from shapestudio.networks.objects import OBJECT_NETWORK
from shapestudio.networks.runtime import session
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.parallel import ahead
from shapestudio.resources import resource


def loading_small_networks(*, recognising: bool = True) -> AbstractContextManager[None]:
    """Unless `recognising`, only those that outline."""
    networks = SmallFigureFinder(), FIRST_FEATURES, *([OBJECT_NETWORK, LOOKS_NETWORK] if recognising else [])
    loads: list[Callable[[], object]] = [partial(session, resource(one.file)) for one in networks]
    return ahead(call, [_make_colour_tables, *loads] if recognising else loads)


def _make_colour_tables() -> None:
    """OpenCV does that at its first conversion to Lab, which then takes as long as loading a network."""
    cv2.cvtColor(np.zeros((1, 1, 3), np.uint8), cv2.COLOR_RGB2Lab)
