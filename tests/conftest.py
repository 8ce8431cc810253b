import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED_DATA = Path(__file__).parent.parent.parent / "shared" / "data"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-docs", action="store_true", help="rewrite the output in the manual's console blocks")
    parser.addoption("--record-kernels", action="store_true", help="update the signatures that `warm-up` compiles")


@pytest.fixture(scope="session", autouse=True)
def _record_kernel_signatures(request):
    """Replace the listed signatures of each kernel that the tests call with those that they use."""
    if not request.config.getoption("--record-kernels"):
        yield
        return
    from kernels import find_kernel_names

    from ontosim._core.jit import flatten_arguments, kernel, warm_up

    call, used = kernel.__call__, set()

    def record_call(self, *arguments, steps):
        if str(self.__module__).startswith("ontosim."):
            used.add((f"{self.__module__}:{self.__name__}", flatten_arguments(arguments, [], [])))
        return call(self, *arguments, steps=steps)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernel, "__call__", record_call)
        yield
    unused = find_kernel_names() - dict(used).keys()
    entries = used.union(entry for entry in warm_up.read_signatures() if entry[0] in unused)
    warm_up.SIGNATURES_PATH.write_text("".join(sorted(f"{json.dumps(entry)}\n" for entry in entries)))


@pytest.fixture(scope="session", autouse=True)
def _isolate_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONTOSIM_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA
