"""Where the large networks run. It is a matter of this process, and no part of a model."""

import os

from shapestudio.errors import InputError
from shapestudio.settings import DEVICES

DEVICE_VARIABLE = "SHAPESTUDIO_DEVICE"
GPU_PROVIDERS = tuple(f"{name}ExecutionProvider" for name in ("CUDA", "MIGraphX", "ROCM", "Dml", "CoreML"))
"""onnxruntime's names, in the order of preference."""

_chosen: str | None = None


def use_device(device: str) -> None:
    """Run the large networks on the "cpu" or the "gpu" from now on. If there is no GPU, nothing changes."""
    global _chosen
    _provider_of(device)
    _chosen = device


def gpu_provider() -> str | None:
    """None unless a GPU has been asked for."""
    return _provider_of(_chosen or os.environ.get(DEVICE_VARIABLE) or "cpu")


def _provider_of(device: str) -> str | None:
    if device not in DEVICES:
        raise InputError(f"device must be one of {', '.join(DEVICES)}, not {device!r}")
    if device == "cpu":
        return None
    from shapestudio.networks.runtime import offered_providers

    offered = offered_providers()
    if not (gpus := [one for one in GPU_PROVIDERS if one in offered]):
        raise InputError(
            "onnxruntime offers no GPU here; install a build that does, such as onnxruntime-gpu, in its place"
        )
    return gpus[0]
