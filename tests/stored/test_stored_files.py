"""Files that a release wrote still open. Each `NAME.expected` is what that release printed."""

import csv
import shlex
import shutil
from pathlib import Path

import polars
import pytest

from ontosim.cli.app import run


@pytest.fixture(autouse=True)
def _work_in_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("0.1.0"), tmp_path / "stored"))


def parse_rows(text):
    return list(csv.DictReader((line for line in text.splitlines() if line[0] != "#"), delimiter="\t"))


def run_command(command_line, capsys):
    assert run(shlex.split(command_line)) == 0
    return parse_rows(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("name", "command_line"),
    [
        ("tuned-context", "similar example:health Dentist -m tuned-context.json -k 5"),
        ("tuned-dong", "similar example:health Dentist -m tuned-dong.json -k 5"),
        ("model", "learn example:health --model model.json --under 'Dental service'"),
        ("table-parquet", "compare example:health --pairs table.parquet -m lin"),
        ("found-sssom", "evaluate alignment found.sssom.tsv example:clinic-health"),
        ("found-rdf", "evaluate alignment found.rdf example:clinic-health"),
    ],
)
def test_stored_file_gives_the_released_output(name, command_line, capsys):
    expected = parse_rows(Path(f"{name}.expected").read_text())
    rows = run_command(command_line, capsys)
    assert [{column: row[column] for column in expected[0]} for row in rows] == expected


def test_complete_parts_directory_opens(capsys):
    run_command("matrix example:health --under Dentist -m lin --top-k 2 -o parts/", capsys)
    parts = polars.read_parquet("parts/*.parquet")
    assert parts.write_csv(float_precision=6).split() == Path("parts.expected").read_text().split()


def test_review_decisions_are_applied(capsys):
    rows = run_command("match example:clinic example:health --known decisions.sssom.tsv", capsys)
    pairs = {(row["subject_label"], row["object_label"]) for row in rows}
    assert {("Optometry practice", "Optometrist"), ("Orthodontics", "Orthodontist")} <= pairs
    assert ("requires booking", "booking required") not in pairs
