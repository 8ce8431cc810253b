"""Console transcripts in the manual: `$ ontosim ...` lines, each followed by its output. A line `...` skips lines."""

import io
import re
import shlex
from contextlib import redirect_stdout

import pytest

from ontosim.cli.app import run

ELLIPSIS = "..."
DEFAULT_LINE_COUNT = 7


class TerminalStream(io.TextIOWrapper):
    def isatty(self):
        return True


def split_transcript(text):
    """Return (command line, output lines) for each command."""
    entries = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text)
    return [(command, output.splitlines()) for command, output in entries]


def run_on_terminal(command):
    """Return the lines that a terminal of 100 columns shows on standard output."""
    program, *arguments = shlex.split(command, comments=True)
    assert program == "ontosim", command
    stream = TerminalStream(io.BytesIO(), encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(stream):
        patch.setenv("COLUMNS", "100")
        patch.setenv("TERM", "xterm")
        assert run(arguments) == 0, command
    text = re.sub(r"\x1b\[[0-9;]*m", "", stream.buffer.getvalue().decode())
    return [line.rstrip() for line in text.rstrip().splitlines()]


def abbreviate_output(actual, shown):
    """Return `shown` if it matches `actual`, and otherwise `actual`, cut where `shown` is cut."""
    pattern = "".join("(?:.*\n)*" if line == ELLIPSIS else re.escape(line) + "\n" for line in shown)
    if shown != [ELLIPSIS] and re.fullmatch(pattern, "".join(f"{line}\n" for line in actual)):
        return shown
    if ELLIPSIS not in shown:
        return actual
    head, tail = shown.index(ELLIPSIS), shown[::-1].index(ELLIPSIS)
    head = head if head or tail else DEFAULT_LINE_COUNT
    return actual if head + tail >= len(actual) else [*actual[:head], ELLIPSIS, *actual[len(actual) - tail :]]


def replay_transcript(text):
    """Run each command, and return the transcript with today's output."""
    lines = []
    for command, shown in split_transcript(text):
        lines += [f"$ {command}", *abbreviate_output(run_on_terminal(command), shown)]
    return "".join(f"{line}\n" for line in lines)
