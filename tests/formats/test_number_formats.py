import json
import math
import pickle

import numpy as np
import polars
import pytest

from ontosim.table import Table, parse_numeric_cells


def test_p_values_keep_significant_digits_in_every_format(tmp_path):
    table = Table({"p_value": np.array([1.23456789e-30, np.nan]), "score": np.array([0.5, 1e-30])})
    for extension in ("tsv", "json", "parquet"):
        table.save(tmp_path / f"t.{extension}")
    assert (tmp_path / "t.tsv").read_text().splitlines()[1:] == ["1.2345679e-30\t0.500000", "\t0.000000"]
    assert [row["p_value"] for row in json.loads((tmp_path / "t.json").read_text())] == [1.2345679e-30, None]
    assert polars.read_parquet(tmp_path / "t.parquet")["p_value"][0] == 1.23456789e-30
    assert "1.23e-30" in repr(table)


def test_numeric_cells_are_numbers_and_are_written_verbatim(tmp_path):
    columns = {"logFC": ["-1.5", "+2.00E-09", "NA"], "count": ["3", "-4", "0"]}
    table = pickle.loads(pickle.dumps(Table({name: parse_numeric_cells(cells) for name, cells in columns.items()})))
    for extension in ("csv", "json", "parquet"):
        table.save(tmp_path / f"t.{extension}")
    assert (tmp_path / "t.csv").read_text() == "logFC,count\n-1.5,3\n+2.00E-09,-4\nNA,0\n"
    expected = [{"logFC": -1.5, "count": 3}, {"logFC": 2e-9, "count": -4}, {"logFC": None, "count": 0}]
    assert json.loads((tmp_path / "t.json").read_text()) == expected
    assert polars.read_parquet(tmp_path / "t.parquet").to_dicts() == expected
    assert math.isnan(table["logFC"][2])


@pytest.mark.parametrize("cells", [["007", "1"], ["1", "=1+1"], ["12345678901234567890"], ["NA", ""], ["1_000"]])
def test_identifiers_and_mixed_columns_stay_text(cells):
    assert parse_numeric_cells(cells) == cells
