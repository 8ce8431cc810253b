import csv
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from ontosim.cli.app import run

# animal > (mammal > (cat, dog), bird), and a tail that is part of a cat.
ZOO = """format-version: 1.2
data-version: 2020-01-01

[Term]
id: Z:1
name: animal

[Term]
id: Z:2
name: mammal
is_a: Z:1

[Term]
id: Z:3
name: cat
alt_id: Z:30
subset: pets
is_a: Z:2

[Term]
id: Z:4
name: dog
subset: pets
is_a: Z:2

[Term]
id: Z:5
name: bird
subset: pets
is_a: Z:1

[Term]
id: Z:6
name: tail
relationship: part_of Z:3

[Term]
id: Z:7
name: dodo
is_obsolete: true
"""


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(self.out.splitlines(), delimiter="\t"))

    def get_column(self, name):
        return [row[name] for row in self.rows]


@pytest.fixture(autouse=True)
def _zoo_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("zoo.obo").write_text(ZOO)


@pytest.fixture
def ontosim(capsys):
    """Run a command line in this process."""
    return lambda line: Result(run(line.split()), *capsys.readouterr())


@pytest.fixture
def on_terminal():
    """Run a command line in a subprocess on a pseudo-terminal, and return its output."""
    pty = pytest.importorskip("pty")

    def run_on_terminal(line):
        controller_fd, terminal_fd = pty.openpty()
        command = [sys.executable, "-m", "ontosim", *line.split()]
        environment = os.environ | {"COLUMNS": "120", "TERM": "xterm"}
        chunks = []
        with subprocess.Popen(command, stdout=terminal_fd, stderr=terminal_fd, env=environment) as process:
            os.close(terminal_fd)
            try:
                while chunk := os.read(controller_fd, 65536):
                    chunks.append(chunk)
            except OSError:  # Linux raises EIO when the other end closes.
                pass
        os.close(controller_fd)
        text = b"".join(chunks).decode()
        assert process.returncode == 0, text
        return text

    return run_on_terminal
