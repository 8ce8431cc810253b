"""The `ontosim` command."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn


def main() -> NoReturn:
    """Configure process-wide state, then run the command."""
    # Importing NumPy starts OpenBLAS's busy-waiting thread pool. ontosim uses its own threads instead.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports allocate many objects and no garbage, so frequent collections only slow start-up.
    gc.set_threshold(200_000)
    # Exit through an exception, so that temporary output files are removed.
    signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
    _replace_closed_streams()
    try:
        from ontosim.cli.app import run

        exit_status = run(sys.argv[1:])
    except KeyboardInterrupt:
        exit_status = 128 + signal.SIGINT
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(exit_status)  # All files are closed, and interpreter teardown takes a tenth of a short run.


def _replace_closed_streams() -> None:
    """Otherwise the next file opened would take a standard descriptor. Writing to a closed stdout still fails."""
    for name, flags, mode in (("stdin", os.O_RDONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode))
