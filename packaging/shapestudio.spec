# PyInstaller's recipe. build_bundle.py runs it, with the icon's path as its argument.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from shapestudio import __version__
from shapestudio.workflows.samples import SAMPLES

ROOT = Path(SPECPATH).parent
(ICON,) = sys.argv[1:]

analysis = Analysis(
    [str(ROOT / "shapestudio" / "__main__.py")],
    pathex=[str(ROOT)],
    datas=[
        (str(ROOT / "resources"), "shapestudio/_resources"),
        *collect_data_files("skimage.data", includes=[f"{name}.*" for name in SAMPLES]),
        # The metadata carries the libraries' licence texts.
        *copy_metadata("shapestudio", recursive=True),
    ],
    # These load their modules by name.
    hiddenimports=[*(name for one in ("shapestudio", "imagecodecs", "huggingface_hub") for name in collect_submodules(one)), "_pi_heif"],
    # numba caches a kernel only if it finds its source file.
    module_collection_mode={"shapestudio": "py"},
    # Libraries import these when they are installed, as they are for development.
    excludes=[
        *("av", "dask", "distributed", "hf_xet", "hypothesis", "matplotlib", "mypy", "pandas", "pyarrow"),
        *("pytest", "sklearn", "tkinter", "torch"),
    ],
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="shapestudio", icon=ICON)
folder = COLLECT(program, analysis.binaries, analysis.datas, name="shapestudio")
# Does nothing except on macOS.
BUNDLE(folder, name="Shape Studio.app", icon=ICON, version=__version__, info_plist={"LSBackgroundOnly": False})
