"""Exceptions and warnings."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

# Warnings are attributed to the first frame outside ontosim and the standard library's decorators.
_SKIPPED_FRAME_PREFIXES = (
    __file__.removesuffix("errors.py"),
    *(warnings.__file__.removesuffix("warnings.py") + name for name in ("contextlib", "functools")),
)


class OntosimError(Exception):
    """The base class of ontosim's errors. The message gives the cause and the remedy."""


class InputError(OntosimError):
    """An input file is missing, malformed, or exceeds a documented limit."""


class OutputError(OntosimError):
    """A result cannot be written."""


class UnknownNameError(OntosimError, KeyError):
    """A name matches no concept or entity, or is ambiguous."""

    __str__ = Exception.__str__  # KeyError would quote the message.


class OptionError(OntosimError, ValueError):
    """A measure, parameter or option is unknown or out of range."""


class TooLargeError(OntosimError):
    """A result would not fit in memory."""


class OntosimWarning(UserWarning):
    """A warning about an input or a result, such as a redirected id."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


def format_truncated_list(texts: Sequence[str], separator: str = ", ", max_count: int = 5) -> str:
    """Join the first `max_count` texts, followed by the count of the omitted ones."""
    suffix = f" and {len(texts) - max_count:,} more" if len(texts) > max_count else ""
    return separator.join(texts[:max_count]) + suffix


def sanitize_text(text: str) -> str:
    """Replace line breaks and other control characters with spaces."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


# The code of a warning about a public database, which the user cannot act on. The CLI prints these last.
ROUTINE = "routine"


class Diagnostic(NamedTuple):
    """A warning as data. Callers filter by `code`, never by the wording of `message`."""

    message: str
    code: str = ""


_collected_warnings: ContextVar[list[Diagnostic] | None] = ContextVar("collected_warnings", default=None)


def emit_warning(message: str, code: str = "") -> None:
    """Issue an `OntosimWarning`, unless `collect_warnings` is active. The CLI prints these to standard error."""
    if (collected := _collected_warnings.get()) is not None:
        collected.append(Diagnostic(message, code))
    else:
        warnings.warn(OntosimWarning(message, code), skip_file_prefixes=_SKIPPED_FRAME_PREFIXES)


def emit_warnings(diagnostics: Iterable[Sequence[str]]) -> None:
    for diagnostic in diagnostics:
        emit_warning(*diagnostic)


@contextmanager
def collect_warnings() -> Iterator[list[Diagnostic]]:
    """Divert this context's `emit_warning` calls to the yielded list."""
    with _collected_warnings.set(collected := list[Diagnostic]()):
        yield collected


def check_argument_type(factory_name: str, expected_type: type, value: object) -> None:
    """Raise `OptionError` unless `value` is an `expected_type`, as `ontosim.<factory_name>` returns."""
    if not isinstance(value, expected_type):
        actual = repr(value) if isinstance(value, str) else type(value).__name__
        raise OptionError(f"Expected the result of `ontosim.{factory_name}(...)`, got {actual:.80}.")
