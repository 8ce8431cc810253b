"""The thread count, and an ordered map on a thread pool."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from itertools import batched
from operator import call
from typing import Any

from ontosim._core.validation import check_positive_int

_thread_count: int | None = None


def set_threads(count: int | None) -> None:
    """Set the number of threads for later calls. Results do not depend on it.

    Args:
        count: The number of threads, or None for every core.

    Raises:
        OptionError: `count` is not a positive integer.

    Examples:
        >>> import ontosim
        >>> ontosim.set_threads(None)
    """
    global _thread_count
    _thread_count = None if count is None else check_positive_int("count", count)


def get_thread_count() -> int:
    return _thread_count or os.process_cpu_count() or 1


def call_on_threads(*functions: Callable[[], Any]) -> list[Any]:
    """Call independent functions in parallel, and return their results in order."""
    return list(map_on_threads(call, functions))


def map_on_threads[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield `function(item)` for each item in order, with a bounded number computed ahead."""
    thread_count = min(get_thread_count(), len(items))
    if thread_count < 2:
        yield from map(function, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    # Submit items in batches: the overhead of a task is comparable to scoring one small block.
    batches = batched(items, min(16, max(1, len(items) // (4 * thread_count))), strict=False)
    context = copy_context()  # So that `collect_warnings` also receives the workers' warnings.

    def run_batch(batch: tuple[Item, ...]) -> list[Result]:
        return context.copy().run(list, map(function, batch))

    with ThreadPoolExecutor(thread_count) as executor:
        for results in executor.map(run_batch, batches, buffersize=2 * thread_count):
            yield from results
