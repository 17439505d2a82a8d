"""Install Shape Studio outside the checkout, make it read-only, and run the demo and a detection in a photograph.

The dependencies are those of the Python that runs this. See docs/installing.md.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import skimage.data

ROOT = Path(__file__).resolve().parent.parent
CIRCLE = '<svg xmlns="http://www.w3.org/2000/svg"><circle cx="60" cy="60" r="50" fill="none" stroke="black"/></svg>'
COINS = Path(skimage.data.data_dir) / "coins.png"
LEAST_COINS = 12
"""Of the 24 in the photograph."""
ISOLATION = ("unshare", "--net", "--map-user=nobody")
"""Root could write to the read-only folder."""


def requirement(source: str, scratch: Path) -> str:
    if source == "git":
        return f"git+{ROOT.as_uri()}"
    command = [sys.executable, "-m", "build", "--quiet", f"--{source}", "--outdir", str(scratch / "dist"), str(ROOT)]
    subprocess.run(command, check=True)
    return str(next((scratch / "dist").iterdir()))


def check(source: str, scratch: Path, isolated: bool) -> None:
    site, results = scratch / "site", scratch / "results"
    install = ["install", "--quiet", "--no-deps", "--target", str(site), requirement(source, scratch)]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    for path in (site, *site.rglob("*")):
        path.chmod(0o555)
    results.mkdir()
    # With its home read-only too, numba has nowhere to keep what it compiles.
    environment = os.environ | dict.fromkeys(("PYTHONPATH", "HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(site))

    def run(*command: object) -> str:
        words = [*(ISOLATION if isolated else ()), *map(str, command)]
        return subprocess.check_output(words, cwd=site, env=environment, text=True).strip()

    network = run(sys.executable, "-P", "-c", "from shapestudio.resources import *; print(resource('network.onnx'))")
    if not Path(network).is_relative_to(site):
        raise SystemExit(f"{source}: {network} was used, which is not part of the installation")
    wanted = (one.relative_to(ROOT / "resources") for one in (ROOT / "resources").rglob("*") if one.is_file())
    if missing := [str(one) for one in wanted if not (Path(network).parent / one).is_file()]:
        raise SystemExit(f"{source}: the installation lacks {', '.join(missing)}")
    program = site / "bin" / "shapestudio"
    summary = run(program, "demo", "--headless", "-o", results / "demo").splitlines()[0]
    (results / "coin.svg").write_text(CIRCLE)
    run(program, "sketch", results / "coin.svg", "--class", "coin", "-o", results / "coin.shapemodel")
    run(program, "detect", results / "coin.shapemodel", COINS, "-o", results / "coins.json")
    coins = len(json.loads((results / "coins.json").read_text())["annotations"])
    cache = "a writable cache" if any(site.rglob("*.nbi")) else "no writable cache"
    print(f"{source}, with {cache}: {summary} A drawn circle found {coins} coins in a photograph.")
    if coins < LEAST_COINS:
        raise SystemExit(f"{source}: at least {LEAST_COINS} coins should have been found")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", choices=("wheel", "sdist", "git"))
    parser.add_argument("--isolated", action="store_true", help="run without a network or root's rights (Linux)")
    arguments = parser.parse_args()
    for source in arguments.sources:
        with tempfile.TemporaryDirectory() as scratch:
            check(source, Path(scratch).resolve(), arguments.isolated)


if __name__ == "__main__":
    main()
