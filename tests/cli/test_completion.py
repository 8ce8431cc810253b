"""Shell completion. Each request runs in a subprocess, because completion mutates the option types."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run_command(*command, directory=None, **variables):
    environment = os.environ | ENVIRONMENT | variables
    process = subprocess.run(command, env=environment, cwd=directory, capture_output=True, text=True, timeout=60)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ma", ["plain,matrix", "plain,match"]),
        ("similar a.obo --min", ["plain,--min-score"]),
        ("similar a.obo -m res", ["plain,resnik", "plain,resnik_normalized"]),
        ("evaluate a.obo -m wu", ["plain,wu_palmer"]),
        ("matrix a.obo -s sim", ["plain,simgic", "plain,simui"]),
        ("matrix a.obo --ic se", ["plain,seco"]),
        ("match a.obo b.obo -m p", ["plain,published"]),
        ("similar a.obo -m mine", ["file,mine"]),
        ("info a.o", ["file,a.o"]),
        ("matrix a.obo -o out", ["file,out"]),
        ("evaluate alignment found", ["file,found"]),
    ],
)
def test_completion_candidates(line, expected):
    variables = {"COMP_WORDS": f"ontosim {line}", "COMP_CWORD": str(len(shlex.split(line)))}
    assert run_command("ontosim", _ONTOSIM_COMPLETE="bash_complete", **variables) == expected


# Each script starts with the line from the manual. Zsh completes only in its line editor, so compadd is
# stubbed.
SCRIPTS = {
    "bash": """eval "$(_ONTOSIM_COMPLETE=bash_source ontosim)"
        COMP_WORDS=(ontosim similar example : health -m wu); COMP_CWORD=6
        _ontosim_completion ontosim; echo "${COMPREPLY[@]}" """,
    "zsh": """autoload -U compinit; compinit -u -D; eval "$(_ONTOSIM_COMPLETE=zsh_source ontosim)"
        compadd() { echo $completions }; words=(ontosim similar example:health -m wu); CURRENT=5
        $_comps[ontosim]; true""",
    "fish": """_ONTOSIM_COMPLETE=fish_source ontosim | source
        complete --do-complete 'ontosim similar example:health -m wu'""",
}


@pytest.mark.parametrize("shell", SCRIPTS)
def test_a_shell_completes_a_measure(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    assert run_command(shell, "-c", SCRIPTS[shell], directory=tmp_path, HOME=str(tmp_path)) == ["wu_palmer"]
