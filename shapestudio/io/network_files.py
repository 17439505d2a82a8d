"""Bringing the large networks' weights here, from the hub or from a folder. Only a whole file gets its final name."""

import errno
import hashlib
import io
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from shapestudio.errors import Cancelled, InputError
from shapestudio.io.atomic import replacing, write_atomically, writing_errors
from shapestudio.networks.large.weights import Weights

CHUNK = 1 << 22
HUB_FILE = "model.safetensors"
FOLDER_DEPTH = 4
"""As deep as the hub's own cache keeps its files."""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Advance = Callable[[int], None]
"""Told how many bytes of one file have come. It may cancel."""


def copy_weights(weights: Weights, folder: Path, advance: Advance) -> None:
    """From a copy of another machine's folder, or from what was saved from the hub, under any name."""
    patterns = ("*/" * depth + "*.safetensors" for depth in range(FOLDER_DEPTH + 1))
    try:
        files = (path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file())
        source = next((path for path in files if path.stat().st_size == weights.size), None)
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror})") from error
    if source is None:
        raise InputError(f"{folder}: holds no whole {HUB_FILE} of {weights.repository} ({weights.size:,} bytes)")
    with _drafts(weights) as drafts:
        write_atomically(weights.path, _checked(weights, source, str(source), advance), drafts=drafts)


def download_weights(weights: Weights, advance: Advance) -> None:
    # The hub's other transport reports from threads of its own, through which it cannot be cancelled.
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, **options: int) -> None:
            super().__init__(file=io.StringIO(), disable=True)
            self.come = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self.come += int(n or 0)
            advance(min(self.come, weights.size))

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    with _drafts(weights) as drafts:
        try:
            fetched = hf_hub_download(
                weights.repository,
                HUB_FILE,
                revision=weights.revision,
                local_dir=drafts,
                token=False,
                tqdm_class=Reporter,
            )
        except Cancelled:
            raise
        except Exception as error:  # Its HTTP library, and so the kinds of its errors, change between versions.
            if isinstance(error, OSError) and error.errno in _NO_ROOM:
                raise
            cause = (str(error.__cause__ or error).strip() or type(error).__name__).splitlines()[0]
            raise InputError(
                f"{weights.repository}: could not be downloaded ({cause}); try again, or copy it from a folder"
            ) from error
        for _ in _checked(
            weights, Path(fetched), f"the download of {weights.repository}", lambda _: advance(weights.size)
        ):
            pass
        with replacing(weights.path, drafts=drafts) as draft:
            Path(fetched).rename(draft)


@contextmanager
def _drafts(weights: Weights) -> Iterator[Path]:
    """Always the same folder, so that the next attempt removes the 150 MB that a killed one leaves."""
    folder = weights.path.with_name(f".{weights.path.stem}.unfinished")
    shutil.rmtree(folder, ignore_errors=True)
    with writing_errors(weights.path):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _checked(weights: Weights, path: Path, source: str, advance: Advance) -> Iterator[bytes]:
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while chunk := file.read(CHUNK):
                digest.update(chunk)
                yield chunk
                advance(file.tell())
    except OSError as error:
        raise InputError(f"{source}: cannot be read ({error.strerror})") from error
    if digest.hexdigest() != weights.sha256:
        raise InputError(f"{source}: is damaged, since its SHA-256 is not the known one; it was not installed")
