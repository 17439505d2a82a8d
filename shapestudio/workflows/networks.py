"""Which networks are here, and getting the large ones."""

import os
from pathlib import Path

from shapestudio.errors import InputError
from shapestudio.io.network_files import copy_weights, download_weights
from shapestudio.networks.large.device import use_device
from shapestudio.networks.large.weights import LARGE_WEIGHTS, large_networks_present, networks_folder
from shapestudio.progress import Progress, Step, silent

__all__ = [
    "DOWNLOAD_MEGABYTES",
    "download_networks",
    "large_networks",
    "large_networks_present",
    "networks_folder",
    "use_device",
]

MEGABYTE = 1_000_000
DOWNLOAD_MEGABYTES = round(sum(one.size for one in LARGE_WEIGHTS) / MEGABYTE)


def large_networks() -> dict[str, str]:
    """For each, by its name on the hub: ready, missing or damaged. This reads the files through."""
    return {
        one.repository: "ready" if one.is_in(one.path) else "damaged" if os.path.lexists(one.path) else "missing"
        for one in LARGE_WEIGHTS
    }


def download_networks(source: str | os.PathLike[str] | None = None, progress: Progress = silent) -> Path:
    """Get those that are missing or damaged, from the Hugging Face hub or from a folder. Returns where they are kept.

    Progress counts megabytes.
    """
    if source is not None and not Path(source).is_dir():
        raise InputError(f"{source}: is not a folder")
    stage, before = "Downloading" if source is None else "Copying", 0

    def advance(come: int) -> None:
        progress(Step(stage, round((before + come) / MEGABYTE), DOWNLOAD_MEGABYTES))

    for weights in LARGE_WEIGHTS:
        if not weights.is_in(weights.path):
            advance(0)
            if source is None:
                download_weights(weights, advance)
            else:
                copy_weights(weights, Path(source), advance)
        before += weights.size
    return networks_folder()
