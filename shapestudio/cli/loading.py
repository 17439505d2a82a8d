"""A decorator for the commands that run networks."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_networks(*, recognising: bool = True) -> Iterator[None]:
    """They load while the command imports the rest. Nothing is imported before it runs."""
    from shapestudio.workflows.starting import loading_small_networks

    with loading_small_networks(recognising=recognising):
        yield
