import numpy as np
import tifffile

from shapestudio.io.images import large, read_image, read_thumbnail


def test_a_large_deep_image_is_decoded_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(large, "LARGE_PIXELS", 1000)
    path, ramp = tmp_path / "deep.tif", np.tile(np.arange(200, dtype=np.uint16) * 257, (100, 1))
    tifffile.imwrite(path, ramp)
    first = read_image(path)
    assert read_image(path) is first and not first.flags.writeable
    assert read_thumbnail(path, 20).shape == (10, 20, 3)
    tifffile.imwrite(path, ramp[:50, ::-1])
    assert read_image(path)[0, 0].tolist() == [199] * 3
