import pytest

from shapestudio.networks import runtime
from shapestudio.networks.large import device


@pytest.fixture(autouse=True)
def _undo_the_choice(monkeypatch):
    monkeypatch.setattr(device, "_chosen", None)


def test_the_gpu_is_remembered_until_it_is_gone(start, monkeypatch):
    monkeypatch.setattr(runtime, "offered_providers", lambda: ["DmlExecutionProvider", runtime.CPU])
    user = start()
    user.window.commands["use_gpu"].trigger()
    user.settle()
    assert device.gpu_provider() == "DmlExecutionProvider"

    monkeypatch.setattr(device, "_chosen", None)
    monkeypatch.setattr(runtime, "offered_providers", lambda: [runtime.CPU])
    later = start()
    later.settle()
    assert "stay on the CPU" in later.notice.text
    assert not later.window.commands["use_gpu"].isChecked()
    assert device.gpu_provider() is None
