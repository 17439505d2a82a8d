"""The offer and the fetching, with small files in place of the weights."""

import hashlib
import threading

import pytest

from shapestudio.networks.large import weights
from shapestudio.workflows import networks
from tests.gui.driver import job_threads, wait_until, write_pictures

CONTENT = b"stands for the weights"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    small = (weights.Weights("maker/net", "0", len(CONTENT), hashlib.sha256(CONTENT).hexdigest()),)
    for module in (weights, networks):
        monkeypatch.setattr(module, "LARGE_WEIGHTS", small)
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path / "home"))


def test_they_are_offered_once_and_the_canvas_stays_where_it_is(start, folder):
    user = start(folder)
    offer, place = user.page.inspector.outlines.networks, (user.canvas.geometry(), user.canvas.view)
    assert (offer.isVisible(), offer.reminder.isVisible(), user.notice) == (True, False, None)
    offer.dismiss.click()
    user.settle()
    assert (offer.isVisible(), user.canvas.geometry(), user.canvas.view) == (False, *place)
    offer = start(folder).page.inspector.outlines.networks
    assert (offer.isVisible(), offer.reminder.isVisible()) == (False, True)


def test_a_failed_download_says_why_and_a_folder_serves_instead(user, tmp_path, choose):
    offer = user.page.inspector.outlines.networks
    offer.download.click()
    user.settle()
    assert user.notice.text.startswith("maker/net: could not be downloaded")
    assert user.notice.text.endswith("The small networks go on working.")
    (tmp_path / "stick").mkdir()
    choose(tmp_path / "stick")
    for content, level in ((CONTENT.upper(), "warning"), (CONTENT, "info")):
        (tmp_path / "stick" / "model.safetensors").write_bytes(content)
        user.window.banner.buttons["From Folder…"].click()
        user.settle()
        assert (user.notice.level, networks.large_networks_present()) == (level, content == CONTENT)
    assert (offer.isVisible(), offer.reminder.isVisible()) == (False, False)


def test_a_download_shows_its_progress_outlives_the_project_and_can_be_cancelled(user, tmp_path, monkeypatch):
    def trickle(wanted, advance):
        while not threading.Event().wait(0.01):
            advance(30_000_000)

    monkeypatch.setattr(networks, "download_weights", trickle)
    offer = user.page.inspector.outlines.networks
    offer.download.click()
    user.window.files.open(write_pictures(tmp_path / "others", "d.png"))
    wait_until(lambda: user.listed == ["d.png"] and offer.amount.text().startswith("30 of"))
    offer.cancel.click()
    wait_until(lambda: not job_threads())
    assert (offer.download.isVisible(), networks.large_networks_present(), user.notice) == (True, False, None)
