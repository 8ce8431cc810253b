"""Progress reporting on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

_BAR_DELAY_SECONDS = 1.5
_LOG_INTERVAL_SECONDS = 10.0


def print_to_stderr(message: str) -> None:
    """Do nothing if standard error is closed, where `print` would fail or write to standard output."""
    if sys.stderr is not None:
        with suppress(OSError):
            print(message, file=sys.stderr)


@cache
def log_once(message: str) -> None:
    """Print `message` at most once per process."""
    print_to_stderr(message)


def track_progress[Item](items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    """Yield `items`. After a delay, show a progress bar on a terminal, or periodic log lines otherwise."""
    remaining = iter(items)
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    next_report_time = time.monotonic() + (_BAR_DELAY_SECONDS if is_terminal else _LOG_INTERVAL_SECONDS / 2)
    for completed, item in enumerate(remaining, start=1):
        yield item
        if time.monotonic() < next_report_time or completed >= total:
            continue
        if is_terminal:
            yield from _track_with_bar(remaining, completed, total, description)
        else:
            print_to_stderr(f"{description}: {completed / total:.0%}")
            next_report_time = time.monotonic() + _LOG_INTERVAL_SECONDS


def _track_with_bar[Item](items: Iterator[Item], completed: int, total: int, description: str) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task_id = bar.add_task(description, total=total, completed=completed)
        for item in items:
            yield item
            bar.advance(task_id)
