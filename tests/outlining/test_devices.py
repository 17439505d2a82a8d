"""No GPU is needed: a stand-in for onnxruntime offers one, and runs what it is given on the CPU."""

from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import shapestudio
from shapestudio.cli.commands import commands
from shapestudio.networks import runtime
from shapestudio.networks.large import device, dino, sessions
from shapestudio.networks.large.sam import Sam
from shapestudio.workflows.synthetic import draw_scene

CUDA = "CUDAExecutionProvider"


@pytest.fixture(autouse=True)
def _undo_the_choice(monkeypatch):
    monkeypatch.setattr(device, "_chosen", None)
    monkeypatch.setattr(runtime, "offered_providers", lambda: ["AzureExecutionProvider", runtime.CPU])


@pytest.fixture
def gpu(monkeypatch):
    real, state = runtime._onnxruntime(), SimpleNamespace(starts=True, asked=[])

    def session(graph, options, providers):
        state.asked.append((providers, b"DynamicQuantizeMatMul" in graph))
        inner = real.InferenceSession(graph, options, providers=[runtime.CPU])
        return SimpleNamespace(run=inner.run, get_providers=lambda: providers if state.starts else [runtime.CPU])

    stand_in = SimpleNamespace(SessionOptions=real.SessionOptions, InferenceSession=session)
    monkeypatch.setattr(runtime, "offered_providers", lambda: ["TensorrtExecutionProvider", CUDA, runtime.CPU])
    monkeypatch.setattr(runtime, "_onnxruntime", lambda: stand_in)
    # What is loaded here must not outlive the test.
    monkeypatch.setattr(runtime, "_load", runtime._load.__wrapped__)
    monkeypatch.setattr(sessions, "_joined", sessions._joined.__wrapped__)
    return state


def test_a_gpu_is_used_only_when_asked_for(gpu, monkeypatch):
    assert device.gpu_provider() is None
    monkeypatch.setenv("SHAPESTUDIO_DEVICE", "gpu")
    assert device.gpu_provider() == CUDA
    shapestudio.use_device("cpu")
    assert device.gpu_provider() is None


def test_without_a_gpu_the_choice_is_refused_before_any_work(tmp_path):
    with pytest.raises(shapestudio.InputError, match="offers no GPU"):
        shapestudio.use_device("gpu")
    assert device.gpu_provider() is None
    result = CliRunner().invoke(commands, ["trace", "none.json", "--device", "gpu", "-o", str(tmp_path / "out.json")])
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: onnxruntime offers no GPU") and result.stderr.count("\n") == 1


def test_a_gpu_that_does_not_start_is_an_error(gpu):
    gpu.starts = False
    with pytest.raises(shapestudio.InputError, match=f"could not start its {CUDA}"):
        runtime.session(runtime.resource("objects-2.onnx"), provider=CUDA)


def test_a_gpu_gets_float_graphs_that_agree_with_the_usual_ones(large_networks, request):
    rgb = draw_scene(0).rgb

    def described():
        return dino.describe(rgb, 64).patches, Sam().encode(rgb).maps["coarse"]

    usual, gpu = described(), request.getfixturevalue("gpu")
    shapestudio.use_device("gpu")
    for ours, theirs in zip(usual, described(), strict=True):
        assert 0.97 < np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] < 1
    assert gpu.asked == [([CUDA, runtime.CPU], False)] * 2
