import numpy as np
import pytest

import ontosim
from ontosim._core.files import open_atomic
from ontosim.errors import OutputError, UnknownNameError
from ontosim.table import CategoricalColumn, Table

COLUMNS = {"id": ["b", "a", "b"], "score": [0.5, 1 / 3, 0.0], "note": ["x", None, "z"]}


@pytest.fixture
def table():
    categorical = CategoricalColumn(["a", "b"], np.array([1, 0, 1]))
    return Table({"id": categorical, "score": np.array(COLUMNS["score"]), "note": COLUMNS["note"]})


def test_columns_rows_and_slices(table):
    assert (len(table), table.columns, table["id"]) == (3, ["id", "score", "note"], ["b", "a", "b"])
    assert table[-1] == list(table)[2] == {"id": "b", "score": 0.0, "note": "z"}
    assert list(table[1:2].rows()) == [("a", 1 / 3, None)]
    with pytest.raises(IndexError):
        table[3]
    with pytest.raises(UnknownNameError, match="The columns are id, score, note"):
        table["scores"]


def test_joined_and_with_columns(table):
    assert list(Table.joined([table[:1], table[:0], table[1:]])) == list(table)
    assert table.with_columns({"rank": [1, 2, 3]})[1]["rank"] == 2
    assert "rank" not in table.columns


@pytest.mark.parametrize("size", [0, 1, 3])
def test_conversions_keep_every_cell(table, size):
    expected = {name: values[:size] for name, values in COLUMNS.items()}
    assert table[:size].to_polars().to_dict(as_series=False) == expected
    assert table[:size].to_arrow().to_pydict() == expected
    assert table[:size].to_pandas()[["id", "score"]].to_dict("list") | {"note": expected["note"]} == expected


def test_a_table_prints_aligned(table):
    assert repr(table) == "id  score   note\nb   0.5000  x\na   0.3333\nb   0.0000  z\n(3 rows)"


def test_repr_reports_truncation():
    assert repr(Table({"n": np.arange(2000)})).endswith("\n29\n(30 of 2,000 rows)")


def test_markup_and_control_characters_are_escaped():
    table = Table({"<i>": ["<script>\x1b[2J\nnext"]})
    assert repr(table).splitlines()[1] == "<script> [2J next"
    assert "<th>&lt;i&gt;</th>" in table._repr_html_()
    assert "<td>&lt;script&gt; [2J next</td>" in table._repr_html_()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.tsv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), open_atomic(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_write_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "out.tsv", tmp_path / "link.tsv"
    path.touch(0o600)
    link.symlink_to(path)
    with open_atomic(link) as stream:
        stream.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


def test_the_error_names_a_missing_directory(tmp_path):
    with pytest.raises(OutputError, match=r"Cannot write .*absent"), open_atomic(tmp_path / "absent" / "a.tsv"):
        pass


def test_a_matrix_keeps_repeated_columns():
    tree = ontosim.load([("cat", "id"), ("dog", "id")])
    frame = ontosim.measure("path", tree).matrix(["cat"], ["cat", "id", "cat", "cat"]).to_polars()
    assert frame.to_dicts() == [{"id": "cat", "cat": 1, "id_2": 0.5, "cat_2": 1, "cat_3": 1}]
