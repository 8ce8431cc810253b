"""The installed package: built as a wheel, and run with unwritable directories."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import platformdirs
from hatchling.builders.wheel import WheelBuilder

import ontosim
from ontosim.cli.app import COMMANDS

ROOT = Path(__file__).parents[1]
ARGUMENTS = {
    "info": "example:health",
    "find": "example:health dent",
    "resolve": "example:health dentist",
    "ground": "example:health dentists --plot texts.html",
    "enrich": "example:processes --annotations example:process-genes --entities example:gene-lists",
    "serve": "--help",  # tests/server runs it.
    "compare": "example:health Dentist Orthodontist",
    "similar": "example:health Dentist",
    "matrix": "example:health --top-k 3 -o parts/",
    "rank": "example:health --annotations example:health-providers Orthodontist",
    "cluster": "example:health --plot map.html",
    "learn": "example:health --labels example:health-urgent",
    "match": "example:clinic example:health --plot review.html",
    "discover": "example:services dentist",
    "evaluate": "example:health --judgements example:health-judgements -m lin",
    "tune": "example:health --judgements example:health-judgements -o mine.json",
    "convert": "example:health",
    "measures": "",
    "warm-up": "--help",  # tests/core/test_jit.py runs it.
}
RUN_ALL = """
import json, pathlib, sys
sys.path.insert(0, "site")
from ontosim.cli import app
assert "site" in pathlib.Path(app.__file__).parts
sys.exit(", ".join(line for line in json.loads(sys.argv[1]) if app.run(line.split())) or 0)
"""


def test_the_wheel_contains_every_file_and_runs_every_command(tmp_path):
    (wheel_path,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel.extractall(tmp_path / "site")
        wheel_files = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = (path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    assert wheel_files == {path.relative_to(ROOT / "src").as_posix() for path in files}
    lines = json.dumps([f"{name} {ARGUMENTS[name]}" for name in COMMANDS])
    process = subprocess.run([sys.executable, "-c", RUN_ALL, lines], cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


def raise_no_home(*_):
    raise RuntimeError("Could not determine home directory.")


def test_load_works_without_a_home_directory(monkeypatch):
    monkeypatch.delenv("ONTOSIM_CACHE_DIR", raising=False)
    monkeypatch.setattr(platformdirs, "user_cache_path", raise_no_home)
    assert ontosim.load("example:health")["Dentist"].label == "Dentist"
