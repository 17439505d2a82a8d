import runpy

import pytest
from numba.core import caching, runtime

from tests.project.support import full_disk


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives the kernel as a new process would find it."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    source = tmp_path / "fresh.py"
    source.write_text("from shapestudio.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n")
    return lambda: runpy.run_path(str(source), run_name=__name__)["double"]


def is_loaded(kernel):
    assert kernel(2) == 4
    return bool(kernel.dispatcher.stats.cache_hits)


def test_a_kernel_runs_when_its_cache_cannot_be_saved(fresh):
    double = fresh()
    with full_disk():
        assert double(2) == 4


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data[:150] + bytes(200) + data[350:],
    ],
    ids=["empty", "cut", "zeros", "a hole"],
)
def test_a_damaged_cache_is_replaced(fresh, tmp_path, suffix, damage):
    assert not is_loaded(fresh())
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert not is_loaded(fresh())
    assert is_loaded(fresh())


def test_a_kernel_is_still_cached_when_the_quick_way_is_gone(fresh, monkeypatch):
    assert not is_loaded(fresh())
    monkeypatch.delattr(runtime, "rtsys")
    assert is_loaded(fresh())


@pytest.mark.parametrize("name", ["__init__", "_load_overload", "_save_overload", "load_overload", "save_overload"])
def test_a_kernel_runs_when_the_cache_has_another_interface(fresh, monkeypatch, name):
    monkeypatch.setattr(caching.Cache, name, lambda: None)
    assert fresh()(2) == 4
