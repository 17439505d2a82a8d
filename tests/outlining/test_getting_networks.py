"""With small stand-ins for the weights, and a hub of our own on this machine."""

import hashlib
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from click.testing import CliRunner
from huggingface_hub import constants, hf_hub_url

import shapestudio
from shapestudio.cli.commands import commands
from shapestudio.networks.catalogue import choose_finder
from shapestudio.networks.large import dino, weights
from shapestudio.networks.large.weights import Weights
from shapestudio.workflows import networks as workflow
from tests.outlining.scenes import RED, disc, picture
from tests.project.support import full_disk

CONTENTS = {"us/first": b"1" * 3_000_000, "us/second": b"2" * 2_000_000}
REVISION = "a" * 40
KILLED_COPY = """
import os, sys
from pathlib import Path
from shapestudio.io.network_files import copy_weights
from shapestudio.networks.large.weights import Weights
copy_weights(Weights("us/first", "", 3_000_000, ""), Path(sys.argv[1]), lambda _: os._exit(9))
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    wanted = [Weights(name, REVISION, len(data), hashlib.sha256(data).hexdigest()) for name, data in CONTENTS.items()]
    for module in (weights, workflow):
        monkeypatch.setattr(module, "LARGE_WEIGHTS", wanted)
    monkeypatch.setenv("SHAPESTUDIO_NETWORKS", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def hub(home, monkeypatch):
    """What it serves, by repository, and after how many bytes it hangs up."""
    served = dict(CONTENTS)

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            data = served.get(self.path[1:].removesuffix(f"/resolve/{REVISION}/model.safetensors"), b"")
            self.send_response(200 if data else 404)
            for name, value in {"Content-Length": len(data), "ETag": '"e"', "X-Repo-Commit": REVISION}.items():
                self.send_header(name, str(value))
            self.end_headers()
            return data

        def do_GET(self):
            data = self.do_HEAD()
            with suppress(ConnectionError):
                self.wfile.write(data[: served.pop("cut once at", served.get("cut at"))])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_DISABLE_TELEMETRY": True}
        for name, value in (settings | {"HF_HUB_OFFLINE": False}).items():
            monkeypatch.setattr(constants, name, value)
        assert hf_hub_url("us/first", "model.safetensors").startswith(address), "no request may leave this machine"
        yield served
        server.shutdown()


def run(*words):
    return CliRunner().invoke(commands, ["networks", *map(str, words)], catch_exceptions=False)


def files_in(folder):
    return sorted(one.name for one in folder.iterdir())


def test_a_download_reports_and_leaves_only_the_weights(hub, home):
    assert run().stdout.count("missing") == 2
    steps = []
    assert shapestudio.download_networks(progress=steps.append) == home
    done = [one.done for one in steps]
    assert done == sorted(done) and {0, 3, 5} <= set(done)
    assert files_in(home) == ["first.safetensors", "second.safetensors"]
    assert run().stdout.count("ready") == 3


def test_a_cancelled_download_keeps_what_was_whole(hub, home):
    def cancel(step):
        if step.done > 3:
            raise shapestudio.Cancelled

    with pytest.raises(shapestudio.Cancelled):
        shapestudio.download_networks(progress=cancel)
    assert files_in(home) == ["first.safetensors"]
    del hub["us/first"]
    assert run("download").exit_code == 0


@pytest.mark.parametrize(("served", "cause"), [(b"3" * 2_000_000, "damaged"), (b"", "404")], ids=["wrong", "gone"])
def test_a_bad_download_is_one_line_and_the_small_networks_go_on(hub, home, served, cause):
    hub["us/second"] = served
    result = run("download")
    assert result.exit_code == 1
    assert cause in result.stderr.splitlines()[-1] and "us/second" in result.stderr.splitlines()[-1]
    assert files_in(home) == ["first.safetensors"]
    assert choose_finder("auto") == choose_finder("small")


def test_a_download_that_is_cut_off_is_tried_again_but_not_for_ever(hub, home, monkeypatch):
    monkeypatch.setattr("huggingface_hub.file_download.time.sleep", lambda _: None)
    hub["cut at"] = 1000
    result = run("download")
    assert (result.exit_code, files_in(home)) == (1, [])
    assert "us/first: could not be downloaded" in result.stderr.splitlines()[-1]
    hub["cut once at"] = hub.pop("cut at")
    assert run("download").exit_code == 0 and set(shapestudio.large_networks().values()) == {"ready"}


@pytest.fixture
def stick(tmp_path):
    for name, data in CONTENTS.items():
        (tmp_path / "stick" / name).mkdir(parents=True)
        (tmp_path / "stick" / name / "model.safetensors").write_bytes(data)
    return tmp_path / "stick"


@pytest.mark.parametrize("is_copied", [False, True], ids=["hub", "folder"])
def test_a_full_disk_is_called_that_and_leaves_nothing(hub, home, stick, is_copied):
    with (
        full_disk(room=1_000_000),
        pytest.raises(shapestudio.InputError, match=r"first\.safetensors: cannot be written"),
    ):
        shapestudio.download_networks(stick if is_copied else None)
    assert files_in(home) == []


def test_what_a_killed_attempt_left_is_never_used_and_goes_with_the_next(hub, home, stick):
    assert subprocess.run([sys.executable, "-c", KILLED_COPY, stick]).returncode == 9
    assert files_in(home) and set(shapestudio.large_networks().values()) == {"missing"}
    assert run("download").exit_code == 0
    assert files_in(home) == ["first.safetensors", "second.safetensors"]


def test_a_folder_serves_in_place_of_the_hub_and_mends_damage(home, tmp_path):
    for name, data in CONTENTS.items():
        assert "holds no whole" in run("download", "--from", tmp_path).stderr
        (tmp_path / "stick" / name).mkdir(parents=True)
        (tmp_path / "stick" / name / "model.safetensors").write_bytes(data)
    assert run("download", "--from", tmp_path / "stick").exit_code == 0
    (home / "first.safetensors").write_bytes(b"cut short")
    assert shapestudio.large_networks() == {"us/first": "damaged", "us/second": "ready"}
    assert choose_finder("auto") == choose_finder("small")
    assert run("download", "--from", tmp_path / "stick").exit_code == 0
    assert set(shapestudio.large_networks().values()) == {"ready"}
    assert "not a folder" in run("download", "--from", tmp_path / "nowhere").stderr


def test_weights_that_were_damaged_later_are_never_run(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESTUDIO_NETWORKS", str(tmp_path))
    for one in weights.LARGE_WEIGHTS:
        with one.path.open("wb") as file:
            file.truncate(one.size)
    with pytest.raises(shapestudio.InputError, match=r"damaged.*networks download"):
        shapestudio.outline(picture(), [(10, 10, 50, 50)])
    assert shapestudio.outline(picture(), [(10, 10, 50, 50)], networks="small")[0].polygons


def test_the_large_appearance_tells_things_apart(large_networks):
    patches = dino.describe(picture((disc(80, 120, 45) | disc(240, 120, 45), RED)), 192).patches
    assert patches.shape == (12, 16, dino.CHANNELS)
    one, twin, ground = (patches[place] / np.linalg.norm(patches[place]) for place in ((6, 4), (6, 12), (1, 8)))
    assert one @ twin > one @ ground + 0.3
