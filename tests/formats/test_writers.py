import csv
import gzip
import json
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet
import pytest
from hypothesis import given, strategies as st

from ontosim.errors import OutputError
from ontosim.formats import writers
from ontosim.formats.writers import TABLE_FORMATS, write_matrix, write_table
from ontosim.table import CategoricalColumn, Table

TABLE = Table(
    {
        "id": CategoricalColumn(["A:1", "A:2"], np.array([1, 0, 1])),
        "label": ["é, ü", "=1+1", None],
        "rank": np.array([1, 2, -3]),
        "score": np.array([2 / 3, -0.5, np.nan]),
    }
)
ROWS = [
    {"id": "A:2", "label": "é, ü", "rank": 1, "score": pytest.approx(2 / 3, abs=5e-7)},
    {"id": "A:1", "label": "=1+1", "rank": 2, "score": -0.5},
    {"id": "A:2", "label": None, "rank": -3, "score": None},
]
TSV = "id\tlabel\trank\tscore\nA:2\té, ü\t1\t0.666667\nA:1\t'=1+1\t2\t-0.500000\nA:2\t\t-3\t\n"
MATRIX = SimpleNamespace(
    values=np.array([[1, 0.25, 0], [0.25, 1, 0.5]], dtype=np.float32),
    rows=["a", "b"],
    columns=["a", "b", "@c"],
    row_labels=["A", "B"],
    column_labels=["A", "B", "C"],
)


@pytest.fixture(params=["plain", "polars"])
def writer_backend(request, monkeypatch):
    if request.param == "polars":
        monkeypatch.setattr(writers, "POLARS_THRESHOLD_CELLS", 0)


def test_tsv_and_csv(tmp_path, writer_backend):
    write_table(TABLE, tmp_path / "t.tsv")
    write_table(TABLE, tmp_path / "t.CSV")
    assert (tmp_path / "t.tsv").read_bytes() == TSV.encode()
    assert (tmp_path / "t.CSV").read_bytes() == TSV.replace("\t", ",").replace("é, ü", '"é, ü"').encode()


def test_no_path_means_tsv_on_standard_output(capsys, writer_backend):
    write_table(TABLE)
    assert capsys.readouterr().out == TSV


def test_parts_share_one_header(capsys, writer_backend):
    write_table(iter([TABLE[:0], TABLE[:1], TABLE[1:]]))
    assert capsys.readouterr().out == TSV


def test_parts_may_have_different_categories(capsys, writer_backend):
    write_table(Table({"id": CategoricalColumn([text], np.array([0]))}) for text in "xy")
    assert capsys.readouterr().out == "id\nx\ny\n"


def test_long_table_is_written_in_batches(capsys, monkeypatch):
    monkeypatch.setattr(writers, "_BATCH_CELL_COUNT", 1)
    monkeypatch.setattr(writers, "POLARS_THRESHOLD_CELLS", 600)
    write_table(Table({"n": np.arange(1234)}))
    assert capsys.readouterr().out.split() == ["n", *map(str, range(1234))]


def test_typed_formats_do_not_escape_text(tmp_path):
    for name in ("t.json", "t.parquet", "t.npz"):
        write_table([TABLE[:0], TABLE[:2], TABLE[2:]], tmp_path / name)
    assert json.loads((tmp_path / "t.json").read_bytes()) == ROWS
    assert pyarrow.parquet.read_table(tmp_path / "t.parquet").to_pylist() == ROWS
    with np.load(tmp_path / "t.npz") as arrays:
        assert arrays["id"].tolist() == ["A:2", "A:1", "A:2"]
        assert arrays["label"].tolist() == ["é, ü", "=1+1", ""]
        np.testing.assert_array_equal(arrays["score"], [2 / 3, -0.5, np.nan])


def test_a_table_without_rows(tmp_path):
    for extension in TABLE_FORMATS:
        write_table(TABLE[:0], tmp_path / f"t.{extension}")
    assert (tmp_path / "t.csv").read_text() == "id,label,rank,score\n"
    assert json.loads((tmp_path / "t.json").read_text()) == []
    assert pyarrow.parquet.read_table(tmp_path / "t.parquet").column_names == TABLE.columns


@pytest.mark.parametrize("extension", ["tsv", "csv", "json", "parquet"])
def test_gzip_has_the_same_content_and_no_timestamp(tmp_path, extension):
    write_table(TABLE, tmp_path / f"t.{extension}")
    write_table(TABLE, tmp_path / f"t.{extension}.gz")
    compressed = (tmp_path / f"t.{extension}.gz").read_bytes()
    assert gzip.decompress(compressed) == (tmp_path / f"t.{extension}").read_bytes()
    assert compressed[3:8] == bytes(5)  # The flags and the time of RFC 1952.


def test_gzipped_npz(tmp_path):
    write_table(TABLE, tmp_path / "t.npz.gz")
    (tmp_path / "t.npz").write_bytes(gzip.decompress((tmp_path / "t.npz.gz").read_bytes()))
    with np.load(tmp_path / "t.npz") as arrays:
        assert arrays["rank"].tolist() == [1, 2, -3]


@pytest.mark.parametrize(("extension", "separator"), [("tsv", "\t"), ("csv", ",")])
def test_delimiters_control_characters_and_formulas_are_escaped(tmp_path, extension, separator, writer_backend):
    cells = {
        "a\tb\r\nc": "a b  c",
        "\x1b[31mred": " [31mred",
        "+1": "'+1",
        "-1": "'-1",
        "@SUM(A1)": "'@SUM(A1)",
        "\t=1": "' =1",
        '"=1"': '"=1"',
        "a,=1": "a,=1",
        "می\u200cروم": "می\u200cروم",
    }
    write_table(Table({"=x": list(cells), "n": np.zeros(len(cells), int)}), tmp_path / f"t.{extension}")
    with (tmp_path / f"t.{extension}").open(encoding="utf-8", newline="") as lines:
        rows = list(csv.reader(lines, delimiter=separator))
    assert rows == [["'=x", "n"], *([text, "0"] for text in cells.values())]


ROUNDING_TIES = st.integers(-999, 999).map(lambda n: n / 128)  # Ties at the seventh decimal.


@given(st.lists(st.tuples(st.text(), st.floats() | ROUNDING_TIES, st.floats(width=32) | ROUNDING_TIES), min_size=1))
def test_plain_python_and_polars_write_the_same_bytes(tmp_path, monkeypatch, rows):
    texts, doubles, singles = zip(*rows, strict=True)
    table = Table(
        {
            "coded": CategoricalColumn(texts, np.arange(len(texts))),
            "text": texts,
            "double": np.array(doubles),
            "single": np.array(singles, dtype=np.float32),
            "flag": np.array(doubles) > 0,
        }
    )
    for name, limit in (("plain.csv", 10**9), ("polars.csv", 0)):
        monkeypatch.setattr(writers, "POLARS_THRESHOLD_CELLS", limit)
        write_table(table, tmp_path / name)
    assert (tmp_path / "plain.csv").read_bytes() == (tmp_path / "polars.csv").read_bytes()


@pytest.mark.parametrize("name", ["t.xlsx", "t", "t.gz"])
def test_unknown_extension_is_rejected_before_consuming_parts(tmp_path, name):
    parts = iter([TABLE])
    with pytest.raises(OutputError, match=r"\.tsv, \.csv"):
        write_table(parts, tmp_path / name)
    assert list(parts) == [TABLE]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extension", [*TABLE_FORMATS, "tsv.gz"])
def test_failed_write_preserves_the_existing_file(tmp_path, extension):
    def generate_parts():
        yield TABLE
        raise KeyboardInterrupt

    path = tmp_path / f"t.{extension}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(generate_parts(), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_matrix_as_text(capsys, writer_backend):
    write_matrix(MATRIX)
    assert capsys.readouterr().out == (
        "id\ta\tb\t'@c\na\t1.000000\t0.250000\t0.000000\nb\t0.250000\t1.000000\t0.500000\n"
    )


def test_matrix_in_typed_formats(tmp_path):
    for name in ("m.json", "m.parquet", "m.npz"):
        write_matrix(MATRIX, tmp_path / name)
    expected = vars(MATRIX) | {"values": [[1, 0.25, 0], [0.25, 1, 0.5]]}
    assert json.loads((tmp_path / "m.json").read_text()) == expected
    with np.load(tmp_path / "m.npz") as arrays:
        assert {name: array.tolist() for name, array in arrays.items()} == expected
    assert pyarrow.parquet.read_table(tmp_path / "m.parquet").to_pylist() == [
        {"id": "a", "a": 1, "b": 0.25, "@c": 0},
        {"id": "b", "a": 0.25, "b": 1, "@c": 0.5},
    ]


def test_parquet_rejects_duplicate_columns(tmp_path):
    repeated = SimpleNamespace(**vars(MATRIX) | {"columns": ["a", "a", "b"]})
    with pytest.raises(OutputError, match="npz"):
        write_matrix(repeated, tmp_path / "m.parquet")


def test_json_writes_non_finite_values_as_null(tmp_path):
    values = np.array([[np.nan, 1, 0], [np.inf, -np.inf, 0]])
    write_matrix(SimpleNamespace(**vars(MATRIX) | {"values": values}), tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["values"] == [[None, 1, 0], [None, None, 0]]


@pytest.mark.parametrize("name", ["file", "allow_pickle"])
def test_npz_takes_any_column_name(tmp_path, name):
    write_table(Table({name: ["a.txt", "b.txt"]}), tmp_path / "t.npz")
    with np.load(tmp_path / "t.npz") as arrays:
        assert arrays[name].tolist() == ["a.txt", "b.txt"]
