"""`ontosim matrix -o DIR/`: resuming, validation, and failures without data loss."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas
import polars
import pytest
from parts_directories import SMALL_SIZES, generate_obo, list_part_files, read_files, read_manifest_json, read_parts

from ontosim.engine.partitioned import job as parts, manifest, runner

COMMAND = "matrix t.obo -m lin --min-score 0"
VERSION_1 = Path(__file__).parent / "parts-version-1"


@pytest.fixture(autouse=True)
def _inputs(_zoo_directory, monkeypatch):
    monkeypatch.setattr(parts, "SIZES", SMALL_SIZES)
    Path("t.obo").write_text(generate_obo(80, aspects=2))
    Path("genes.tsv").write_text("".join(f"g{i % 9}\tT:{i:04}\n" for i in range(30, 80)))


def run_in_subprocess(line, setup_code, **environment):
    source = f"from ontosim.engine.partitioned import job\njob.SIZES = job.{SMALL_SIZES}\n{setup_code}\n"
    command = [sys.executable, "-c", source + "from ontosim.cli import main\nmain()", *line.split()]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=300)


def test_a_killed_run_resumes_to_the_same_bytes(ontosim):
    kill_inside_the_fourth_part = (
        "import os\ncalls = iter(range(99))\nos.fsync = lambda _: next(calls) == 5 and os.kill(os.getpid(), 9)"
    )
    line = f"{COMMAND} -o out/ --threads 1 --no-cache"
    assert run_in_subprocess(line, kill_inside_the_fourth_part, PYTHONHASHSEED="7").returncode == -signal.SIGKILL
    finished = {file: file.stat().st_ino for file in list_part_files("out")}
    assert len(finished) == 3
    assert not read_manifest_json("out")["complete"]
    for read in (polars.read_parquet, duckdb.read_parquet, lambda _: pandas.read_parquet("out")):
        with pytest.raises(Exception, match=r"(?i)PAR1|magic"):
            read("out/*.parquet")
    finished_row_count = read_parts("out")["subject_id"].n_unique()
    assert f"Resuming in out: {finished_row_count} of 80 rows are done" in ontosim(f"{COMMAND} -o out/").err
    assert {file: file.stat().st_ino for file in finished} == finished
    assert "Resuming" not in ontosim(f"{COMMAND} -o whole/").err
    assert read_files("out") == read_files("whole")
    assert "complete already" in ontosim(f"{COMMAND} -o out").err


def test_a_full_disk_leaves_the_finished_parts(ontosim):
    fill_after_two_parts = (
        "import os, resource\ncalls = iter(range(99))\nreplace = os.replace\n"
        "os.replace = lambda *paths: (replace(*paths), "
        "next(calls) == 3 and resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))"
    )
    ontosim(f"{COMMAND} -o whole/")
    failed = run_in_subprocess(f"{COMMAND} -o out/ --no-cache", fill_after_two_parts)
    assert failed.returncode == 1
    assert "File too large. The 2 finished parts are kept" in failed.stderr.splitlines()[-1]
    assert len(list_part_files("out")) == 2
    assert set() < set(read_parts("out").rows()) < set(read_parts("whole").rows())
    ontosim(f"{COMMAND} -o out/")
    assert read_files("out") == read_files("whole")


def test_a_missing_truncated_or_zeroed_part_is_recomputed(ontosim):
    ontosim(f"{COMMAND} -o out/")
    expected, files = read_files("out"), list_part_files("out")
    files[0].unlink()
    files[3].write_bytes(files[3].read_bytes()[:200])
    files[-1].write_bytes(b"")
    content = files[5].read_bytes()
    files[5].write_bytes(content[:100] + bytes(512) + content[612:])
    assert ontosim(f"{COMMAND} -o out/").err.count("is corrupt") == 3
    assert read_files("out") == expected


@pytest.mark.parametrize(
    ("change", "expected_difference"),
    [
        ("--min-score 0.1", "min score"),
        ("--top-k 3", "top k"),
        ("-m resnik", "measure"),
        ("--annotations genes.tsv", "annotations or IC"),
        ("--under T:0000", "rows and columns"),
        ("--language de --relations is_a", "ontology"),
        ("--oak", "added columns"),
        ("--entities genes.tsv", "entities"),
    ],
)
def test_other_settings_are_refused(ontosim, change, expected_difference):
    ontosim(f"{COMMAND} -o out/")
    list_part_files("out")[0].unlink()
    original_files = read_files("out")
    result = ontosim(f"{COMMAND} {change} -o out/")
    assert result.status == 1
    assert expected_difference in result.err.partition("what differs")[2]
    assert read_files("out") == original_files


@pytest.mark.parametrize(
    ("file", "addition"),
    [("t.obo", "is_a: T:0077\n"), ("genes.tsv", "g1\tT:0020\n"), ("zoo.obo", "\n[Term]\nid: Z:9\n")],
)
def test_edited_inputs_are_refused(ontosim, file, addition):
    Path("main.obo").write_text("format-version: 1.2\nimport: t.obo\n\n[Term]\nid: M:1\nis_a: T:0000\n")
    line = "matrix main.obo --with zoo.obo --annotations genes.tsv -m lin -k 2 -o out/"
    assert ontosim(line).status == 0
    Path(file).write_text(Path(file).read_text() + addition)
    assert "other inputs or settings" in ontosim(line).err


def test_other_code_does_not_resume_a_run(ontosim, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(manifest.OutputDirectory, "mark_complete", lambda _: None)
        ontosim(f"{COMMAND} -o out/")
    monkeypatch.setattr(runner, "hash_source_content", lambda: "other code")
    assert "what differs: ontosim code" in ontosim(f"{COMMAND} -o out/").err


def test_a_later_version_opens_a_complete_directory_but_never_adds_to_it(ontosim, monkeypatch):
    ontosim(f"{COMMAND} -o out/")
    expected = read_files("out")
    monkeypatch.setattr(runner, "hash_source_content", lambda: "other code")
    monkeypatch.setattr(runner, "__version__", "9.0")
    monkeypatch.setattr(parts, "SIZES", parts.PartitionSizes())
    result = ontosim(f"{COMMAND} -o out/")
    assert (result.status, "complete already" in result.err, read_files("out")) == (0, True, expected)
    assert "what differs: top k" in ontosim(f"{COMMAND} -k 2 -o out/").err
    list_part_files("out")[0].write_bytes(b"")
    assert "corrupt or missing parts" in ontosim(f"{COMMAND} -o out/").err
    Path("t.obo").write_text(Path("t.obo").read_text() + "is_a: T:0077\n")
    assert "other inputs or settings" in ontosim(f"{COMMAND} -o out/").err


def test_resuming_ignores_file_names(ontosim):
    ontosim(f"{COMMAND} --annotations genes.tsv -o out/")
    for old, new in (("t.obo", "u.obo"), ("genes.tsv", "g.tsv"), ("out", "moved")):
        Path(old).rename(new)
    assert "complete already" in ontosim("matrix u.obo -m lin --min-score 0 --annotations g.tsv -o moved/").err


@pytest.mark.parametrize(
    ("name", "content", "expected_message"),
    [
        ("notes.txt", b"mine", "other files: notes.txt"),
        ("part-00-00000000-00000001.parquet", b"", "other files"),
        ("_manifest.json", b"\xff[", "not a valid ontosim manifest"),
        ("_manifest.json", b'{"version": 1}', "not a valid ontosim manifest"),
        ("_manifest.json", b'{"version": 3}', "Upgrade"),
    ],
)
def test_a_directory_with_unrelated_files_is_not_modified(ontosim, name, content, expected_message):
    Path("out").mkdir()
    Path("out", name).write_bytes(content)
    assert expected_message in ontosim(f"{COMMAND} -o out/").err
    assert read_files("out") == {name: content}


def test_a_part_copied_in_from_another_run_is_refused(ontosim):
    ontosim(f"{COMMAND} -o out/")
    ontosim(f"{COMMAND} -m path -o other/")
    shutil.copy(list_part_files("other")[0], "out")
    assert "comes from another run" in ontosim(f"{COMMAND} -o out/").err


@pytest.mark.parametrize("has_locks", [True, False])
def test_concurrent_runs_do_not_corrupt_the_output(ontosim, monkeypatch, has_locks):
    ontosim(f"{COMMAND} -o whole/")
    add_part, concurrent_results = manifest.OutputDirectory.add_part, []

    def add_and_start_others(*arguments):
        add_part(*arguments)
        monkeypatch.setattr(manifest.OutputDirectory, "add_part", add_part)
        concurrent_results.extend(ontosim(f"{COMMAND} {change} -o out/") for change in ("-k 1", ""))

    monkeypatch.setattr(manifest.OutputDirectory, "add_part", add_and_start_others)
    if not has_locks:
        monkeypatch.setattr(manifest, "_try_lock", lambda *_: False)
    assert ontosim(f"{COMMAND} -o out/").status == 0
    assert [other.status for other in concurrent_results] == [1, has_locks]
    assert ("Another run is writing" in concurrent_results[1].err) == has_locks
    assert read_files("out") == read_files("whole")


@pytest.mark.parametrize(
    "options", ["-k 2 --oak", "--entities genes.tsv -k 2", "--entities genes.tsv --aspect each --min-score 0.1"]
)
def test_directory_output_equals_file_output(ontosim, options):
    for output in ("out/", "one.parquet"):
        assert ontosim(f"matrix t.obo -m lin {options} -o {output}").status == 0
    assert read_parts("out").equals(polars.read_parquet("one.parquet"))


def test_a_tie_at_the_cutoff_is_also_reported_on_resume(ontosim):
    # The three neighbors of mammal are tied at distance 1, as are the two of animal.
    for _ in range(2):
        assert (
            "inside a tie in 2 of" in ontosim("matrix zoo.obo -m path --relations is_a --under animal -k 1 -o out/").err
        )


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--scheduler local", "-o DIR/"),
        ("-o out/ --plot m.png", "--plot"),
        ("-o zoo.obo/", "it is a file"),
        ("-o no/out/", "no directory"),
        ("-o out/ --scheduler local", "ontosim[dask]"),
    ],
)
def test_invalid_output_options(ontosim, monkeypatch, options, expected_message):
    monkeypatch.delitem(sys.modules, "ontosim.engine.partitioned.dask", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = ontosim(f"matrix t.obo -m lin {options}")
    assert result.status != 0
    assert expected_message in result.err


def test_format_version_1_is_readable(tmp_path):
    path = shutil.copytree(VERSION_1, tmp_path / "old")
    stored_manifest = manifest.read_manifest(path)
    assert (
        stored_manifest.version,
        stored_manifest.complete,
        stored_manifest.rows,
        stored_manifest.parts,
        stored_manifest.pairs,
    ) == (1, True, 2, 1, 4)
    with manifest.lock_output_directory(path, stored_manifest) as directory:
        assert [(part.span, part.pairs) for part in directory.parts] == [((0, 0, 2), 4)]
    assert read_parts(path)["score"].to_list() == [1, 1 / 2, 1 / 2, 1]
