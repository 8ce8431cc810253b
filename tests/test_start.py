"""The modules that a new process imports, each of which adds start-up time."""

import subprocess
import sys

import platformdirs
import pytest

from ontosim._core import cache

HEAVY_MODULES = (
    *("matplotlib", "numba", "polars", "pyarrow", "rich", "scipy", "sklearn"),
    *("ontosim.plots", "ontosim.text", "ontosim.measures.context"),
)


def list_imported_modules(code):
    listing = "\nimport sys; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code + listing], text=True)
    return set(output.splitlines()[-1].split())


@pytest.mark.parametrize(
    "code",
    [
        "import ontosim; ontosim.measure('lin', ontosim.load('example:health')).score('Dentist', 'Dentist')",
        "from ontosim.cli.app import run\nassert not run('compare example:health Dentist Dentist -m lin'.split())",
    ],
)
def test_one_score_imports_nothing_heavy(code):
    assert not list_imported_modules(code).intersection(HEAVY_MODULES)


def test_plots_is_imported_on_first_use():
    assert "ontosim.plots" not in list_imported_modules("from ontosim import *")
    assert "ontosim.plots" in list_imported_modules("import ontosim; ontosim.plots.heat_map")


@pytest.mark.parametrize("environment", [{}, {"XDG_CACHE_HOME": "/elsewhere"}])
def test_the_default_cache_directory_is_the_platform_default(monkeypatch, environment):
    for name in ("ONTOSIM_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert cache.get_cache_directory() == platformdirs.user_cache_path("ontosim")
