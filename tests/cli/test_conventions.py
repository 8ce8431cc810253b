import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ontosim.cli.app import COMMANDS
from ontosim.cli.options import common

PROGRAM = [sys.executable, "-m", "ontosim"]


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("simlar zoo.obo cat", "similar"),
        ("info missing.obo", "Check the path"),
        ("info zoo.obo --format json -o x.tsv", "--format"),
        ("info zoo.obo --relations eats", "part_of"),
        ("compare zoo.obo cat", "two concepts"),
        ("compare zoo.obo mamal dog", "Did you mean mammal"),
        ("compare zoo.obo cat dog -m linn", "lin"),
        ("compare zoo.obo cat dog -p beta=1", "-m"),
        ("similar zoo.obo", "--concepts"),
        ("similar zoo.obo cat -k 0", "-k"),
        ("similar zoo.obo cat -p beta", "NAME=VALUE"),
        ("similar zoo.obo cat -p a=1 -p a=2", "twice"),
        ("similar zoo.obo cat -p colour=red", "colour"),
        ("similar zoo.obo cat -p ontology=x", "ontology"),
        ("similar zoo.obo cat --subset wild", "pets"),
        ("matrix zoo.obo --subset pets --under tail", "Widen"),
        ("matrix missing.obo -o m.xlsx", ".parquet"),
        ("matrix missing.obo -o nowhere/m.tsv", "no directory"),
    ],
)
def test_errors_are_short_and_name_a_remedy(ontosim, line, expected_message):
    result = ontosim(line)
    assert result.status != 0
    assert result.out == ""
    assert result.err.startswith("Error: ")
    assert len(result.err.splitlines()) <= 2
    assert expected_message in result.err


@pytest.mark.parametrize(
    ("error", "status", "expected_message"),
    [(MemoryError, 1, "Out of memory"), (KeyboardInterrupt, 130, "Interrupted"), (KeyError, 1, "KeyError")],
)
def test_failures_print_no_traceback(ontosim, monkeypatch, error, status, expected_message):
    def raise_error(_):
        raise error

    monkeypatch.setattr(common.OntologyOptions, "load", raise_error)
    result = ontosim("info zoo.obo")
    assert result.status == status
    assert expected_message in result.err


@pytest.mark.parametrize(
    "line",
    [
        "compare zoo.obo --pairs in.tsv -o ./in.tsv",
        "similar zoo.obo -o link.tsv --concepts in.tsv",
        "matrix zoo.obo --annotations in.tsv -o in.tsv",
        "convert in.tsv -o in.tsv",
    ],
)
def test_an_input_is_never_overwritten(ontosim, line):
    Path("in.tsv").write_text("cat\tdog\n")
    Path("link.tsv").symlink_to("in.tsv")
    assert "one of the inputs" in ontosim(line).err
    assert Path("in.tsv").read_text() == "cat\tdog\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(ontosim, name):
    assert name in ontosim("").out
    assert ontosim(f"{name} --help").out.startswith(f"Usage: ontosim {name}")


def test_a_small_piped_job_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "compare", "zoo.obo", "cat", "dog", "-m", "lin"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    packages = set(re.findall(r"(?m)\| +(\w+)", imports))
    assert "numpy" in packages
    assert not packages & {"rich", "polars", "scipy", "numba", "pyoxigraph"}


def test_a_closed_pipe_exits_silently():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*PROGRAM, "info", "zoo.obo"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_output_is_independent_of_threads_and_hash_seed():
    outputs = {
        subprocess.run(
            [*PROGRAM, "matrix", "example:health", "-k", "3", "--no-cache", "--threads", n],
            env=os.environ | {"PYTHONHASHSEED": n},
            capture_output=True,
            check=True,
        ).stdout
        for n in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("line", ["similar zoo.obo cat", "compare zoo.obo cat dog", "matrix zoo.obo"])
def test_terminal_output_escapes_labels(on_terminal, line):
    zoo = Path("zoo.obo")
    zoo.write_text(zoo.read_text().replace("name: mammal", "name: [/b]:cat:\x1b[2J"))
    text = on_terminal(line)
    assert "[/b]:cat:" in text
    assert "\x1b[2J" not in text
    assert "\t" not in text


def test_terminal_output_reports_truncation(on_terminal):
    assert "first 1,000 rows" in on_terminal("matrix example:health -k 20 -m path")
    assert "rows and columns" in on_terminal("matrix example:health -m path")
