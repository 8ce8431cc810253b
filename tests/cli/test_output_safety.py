"""An output never replaces an input or a read-only file, and closed or special streams work."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

import ontosim as library
from ontosim._core import files
from ontosim.cli.messages import print_warnings
from ontosim.errors import ROUTINE, emit_warning

STORED = Path(__file__).parents[1] / "stored" / "0.1.0"
PROGRAM = f"{sys.executable} -m ontosim"
TURTLE_PREFIXES = "@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix : <http://example.org/> .\n"
PHENOPACKET = '{"id": "p", "phenotypicFeatures": [{"type": {"id": "Z:3"}}]}'
TOOLS = '[{"name": "find_cat", "description": "Find a cat", "inputSchema": {"type": "object"}}]'


@pytest.mark.parametrize(
    ("line", "path", "content"),
    [
        ("similar example:health Dentist -m mine.json", "mine.json", (STORED / "tuned-dong.json").read_text()),
        ("convert main.ttl", "base.ttl", TURTLE_PREFIXES + ":base a owl:Ontology . :B a owl:Class ."),
        ("rank zoo.obo --annotations pets.tsv --queries input", "input/sub/p.json", PHENOPACKET),
        ("discover input cat", "input/sub/tools.json", TOOLS),
    ],
)
def test_an_indirect_input_is_not_replaced(ontosim, line, path, content):
    Path("main.ttl").write_text(TURTLE_PREFIXES + ":main a owl:Ontology; owl:imports <base.ttl> . :A a owl:Class .")
    Path("pets.tsv").write_text("tom\tcat\nrex\tdog\n")
    Path("input/sub").mkdir(parents=True)
    Path(path).write_text(content)
    for _ in ("uncached", "cached"):
        assert "is one of the inputs" in ontosim(f"{line} -o {path}").err
    assert Path(path).read_text() == content


def test_save_does_not_replace_an_input_but_replaces_its_own_output():
    Path("edges.tsv").write_text("child\tparent\ncat\tanimal\n")
    Path("link.tsv").hardlink_to("edges.tsv")
    measure = library.measure("path", library.load("edges.tsv"))
    with pytest.raises(library.OutputError, match="one of the inputs"):
        measure.similar().save("link.tsv")
    for _ in range(2):
        measure.similar().save("pairs.tsv")
        assert len(measure.score_file("pairs.tsv")) == 2


def test_a_read_only_file_is_not_replaced(ontosim):
    Path("old.tsv").touch(0o444)
    assert "read-only" in ontosim("similar zoo.obo cat -o old.tsv").err
    assert Path("old.tsv").read_text() == ""


def test_two_outputs_need_two_names(ontosim):
    assert "two outputs" in ontosim("match zoo.obo zoo.obo -o x.tsv --removed ./x.tsv").err


def test_standard_output_by_name_appends_tsv(ontosim):
    expected = ontosim("similar zoo.obo cat -m path").out
    Path("log").write_text("first\n")
    subprocess.run(f"{PROGRAM} similar zoo.obo cat -m path -o /dev/stdout >> log", shell=True, check=True)
    assert Path("log").read_text() == "first\n" + expected
    assert ontosim("similar zoo.obo cat -m path -o /dev/null")[:2] == (0, "")


def test_closed_streams(ontosim):
    command = f"{PROGRAM} similar zoo.obo cat -m path"
    expected = ontosim("similar zoo.obo cat -m path").out
    assert subprocess.check_output(f"{command} 2>&-", shell=True, text=True) == expected
    subprocess.run(f"{command} -o out.tsv <&- >&- 2>&-", shell=True, check=True)
    assert Path("out.tsv").read_text() == expected
    assert subprocess.run(f"{command} >&-", shell=True).returncode == 1


def test_a_large_input_survives_truncation_after_reading_and_is_refused_during_it(monkeypatch):
    Path("large").write_bytes(b"x" * 5_000_000)
    content = files.read_input("large")
    os.truncate("large", 4_500_000)
    assert content[-1] == ord("x")

    class TruncatingReader(io.FileIO):
        def read(self):
            os.truncate("large", 10)
            return super().read()

    monkeypatch.setattr(Path, "open", lambda path, _: TruncatingReader(path))
    with pytest.raises(library.InputError, match="changed while"):
        files.read_input("large")


def test_routine_warnings_come_last(capsys):
    with print_warnings():
        emit_warning("About the database.", ROUTINE)
        emit_warning("About the user's file.")
    assert capsys.readouterr().err == "Note: About the user's file.\nNote: About the database.\n"
