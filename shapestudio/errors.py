"""The ways in which work ends early on purpose."""


class InputError(Exception):
    """A mistake that the user can mend. The message is one line that names the file and the cause."""


class MissingFile(InputError):
    """Nothing is at the path, as opposed to something that cannot be read."""


class ImagesNotFound(InputError):
    """Annotations list images that are not where they were looked for."""


class NoDisplay(InputError):
    """No window can be opened here."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that reports to it."""


def require(condition: object, what: str) -> None:
    """For records that may come from a file: compiled code trusts their sizes."""
    if not condition:
        raise ValueError(f"{what} is malformed")
