"""Computing a job's parts on a Dask cluster. Parts return as bytes, so workers need no shared file system.

Code that is sent to the cluster is defined in closures, so that it is pickled by value. A worker with a
different ontosim version, or none, can then still report the mismatch.
"""

import asyncio
import logging
import sys
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import cloudpickle
import dask.config
import distributed

from ontosim import __version__
from ontosim._core.cache import hash_source_content
from ontosim._core.progress import log_once
from ontosim._core.threads import get_thread_count
from ontosim.engine.partitioned.job import Job, Workers
from ontosim.engine.partitioned.part_file import Span
from ontosim.errors import OntosimError

_LOCAL = "local"
_LOOPBACK = "127.0.0.1"
_RESUME_HINT = "The finished parts are kept: run this again to resume."


class ClusterError(OntosimError):
    """The cluster is unreachable or cannot run the job."""


@contextmanager
def open_dask_workers(job: Job, address: str) -> Iterator[Workers]:
    with ExitStack() as stack:
        client = _connect_client(address, stack)
        name = f"ontosim-{uuid.uuid4().hex}"
        check_version = _make_version_check()

        def count_threads() -> int:
            if client.status != "running":
                raise ConnectionError
            if not (threads := sum(client.nthreads().values())):
                log_once(f"Waiting for a worker. Start one with: dask worker {address}")
            return int(threads)

        def make_part(span: tuple[int, int, int]) -> Any:
            check_version()  # Covers workers that joined after the first check.
            return distributed.get_worker().plugins[name].make_part(span)

        def submit_span(span: Span) -> Future[Any]:
            """Futures of `Client.get_executor` hang if a result is lost with its worker and then fails on another."""
            task = client.submit(make_part, tuple(span), pure=False)

            async def gather_result() -> Any:
                return await client.gather(task, asynchronous=True)

            return asyncio.run_coroutine_threadsafe(gather_result(), client.loop.asyncio_loop)

        try:
            _check_python_versions(client)
            for outcome in client.run(check_version, on_error="return").values():
                if isinstance(outcome, ImportError):  # Ignore the errors of workers that just died.
                    raise outcome
            client.register_plugin(_create_cleanup_plugin(name, client.id), name=name)
            # The scheduler sends a plugin once to each worker, including those that join later.
            with suppress(OSError):  # A worker died. A lost scheduler is detected by `count_threads`.
                client.register_plugin(_create_job_plugin(cloudpickle.dumps(job)), name=name)
            yield Workers(submit_span, count_threads)
        except ImportError as error:
            raise ClusterError(str(error)) from error
        except distributed.KilledWorker as error:
            raise ClusterError(
                f"Several workers died on one block, possibly out of memory. Raise their memory limit. {_RESUME_HINT}"
            ) from error
        except (OSError, CancelledError, asyncio.CancelledError, distributed.client.ClosedClientError) as error:
            raise ClusterError(f"The connection to the scheduler at {address} was lost. {_RESUME_HINT}") from error


def _connect_client(address: str, stack: ExitStack) -> Any:
    if not address.strip():  # Dask would start a cluster with its own defaults.
        raise ClusterError(f"The scheduler address is empty. Expected tcp://HOST:PORT or `{_LOCAL}`.")
    # Silence Dask's tracebacks: each failure is reported as a `ClusterError`.
    for logger in map(logging.getLogger, ("distributed", "distributed.client")):
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
    if address.lower() == _LOCAL:
        # The scheduler runs an HTTP server even without a dashboard, so remove its routes.
        stack.enter_context(dask.config.set({"distributed.scheduler.http.routes": []}))
        cluster = distributed.LocalCluster(
            n_workers=get_thread_count(),
            threads_per_worker=1,
            memory_limit=0,  # By default each worker is limited to one core's share of memory.
            host=_LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,
        )
        address = stack.enter_context(cluster).scheduler_address
    try:
        client = distributed.Client(address, set_as_default=False, timeout=_get_connect_timeout())
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler` and give the address "
            f"that it prints, such as tcp://HOST:8786, or give `{_LOCAL}`."
        ) from error
    stack.callback(client.close)
    return client


def _get_connect_timeout() -> Any:
    """Shorten Dask's default timeout of 30 s, so that a mistyped address fails sooner."""
    configured = dask.config.get("distributed.comm.timeouts.connect")
    return 10 if configured == "30s" else configured


def _check_python_versions(client: Any) -> None:
    """Functions are pickled as bytecode, which is specific to the Python minor version."""
    versions, local_version = client.get_versions(), "{}.{}.".format(*sys.version_info)
    for node, node_versions in {"The scheduler": versions["scheduler"], **versions["workers"]}.items():
        if not (remote_version := node_versions["host"]["python"]).startswith(local_version):
            raise ClusterError(
                f"{node} runs Python {remote_version}, but the client runs {local_version}x. Use one version."
            )


def _make_version_check() -> Callable[[], None]:
    expected = f"ontosim {__version__} (code {hash_source_content()})"

    def check_version() -> None:
        installed = "no ontosim"
        with suppress(ImportError):
            from ontosim import __version__ as version

            installed = f"ontosim {version}"
            from ontosim._core.cache import hash_source_content

            installed += f" (code {hash_source_content()})"
        if installed != expected:
            raise ImportError(
                f"A Dask worker has {installed}, and this is {expected}. "
                "Install the same version for every worker, restart them, and run this again."
            )

    return check_version


def _create_job_plugin(pickled_job: bytes) -> Any:
    class JobPlugin(distributed.WorkerPlugin):  # type: ignore[misc]
        def __init__(self, content: bytes) -> None:
            self.content = content
            self.builder: Any = None

        def setup(self, worker: Any) -> None:
            import threading

            self.lock = threading.Lock()

        def make_part(self, span: tuple[int, int, int]) -> Any:
            from ontosim.engine.partitioned.job import PartBuilder
            from ontosim.engine.partitioned.part_file import Span

            with self.lock:
                if self.builder is None:
                    self.builder, self.content = PartBuilder(cloudpickle.loads(self.content)), b""
            return self.builder(Span(*span))

    return JobPlugin(pickled_job)


def _create_cleanup_plugin(name: str, client_id: str) -> Any:
    """Create a plugin that removes the job from the cluster when the client disconnects or is killed."""

    class CleanupPlugin(distributed.SchedulerPlugin):  # type: ignore[misc]
        def remove_client(self, scheduler: Any, client: str) -> None:
            if client == client_id:
                scheduler.loop.add_callback(self.remove_plugins, scheduler)

        async def remove_plugins(self, scheduler: Any) -> None:
            scheduler.remove_plugin(name)
            if name in scheduler.worker_plugins:
                await scheduler.unregister_worker_plugin(None, name)

    return CleanupPlugin()
