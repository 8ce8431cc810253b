"""Messages on standard error: provenance, warnings and errors."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from ontosim._core.progress import print_to_stderr
from ontosim.errors import ROUTINE, OntosimWarning, sanitize_text


def print_message(message: str) -> None:
    """Print one line. Control characters are removed, because `message` may quote an input file."""
    print_to_stderr(sanitize_text(message))


def print_provenance(method: str) -> None:
    print_message(f"Method: {method}")


@contextmanager
def print_warnings() -> Iterator[None]:
    """Print each distinct warning once, without its source location. Routine ones follow a successful run."""
    seen: set[str] = set()
    deferred: list[str] = []

    def show_warning(message: Warning | str, *_: object, **__: object) -> None:
        if (line := f"Note: {message}") not in seen:
            seen.add(line)
            (deferred.append if getattr(message, "code", "") == ROUTINE else print_message)(line)

    with warnings.catch_warnings():
        warnings.simplefilter("always", OntosimWarning)
        warnings.showwarning = show_warning
        yield
    for line in deferred:
        print_message(line)
