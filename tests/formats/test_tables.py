import csv
import gzip
import io
import math
import time
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, strategies as st

from ontosim.errors import InputError, OntosimWarning
from ontosim.formats.source import Source, read_source
from ontosim.formats.tables import read_table
from ontosim.formats.writers import write_table
from ontosim.table import Table

TSV = "id\tname\nX:1\tMénière, left\nX:2\tear\n"
COLUMNS = [["id", "X:1", "X:2"], ["name", "Ménière, left", "ear"]]


def parse_table(content, *is_known_name):
    return read_table(Source("t", content.encode() if isinstance(content, str) else content), *is_known_name)


def build_workbook(*sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        worksheet = book.create_sheet()
        for row in rows:
            worksheet.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    [
        *(TSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(TSV.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", "\t\n\t\n")),
        TSV.replace("\t", ";"),
        TSV.replace("\t", " \t\xa0"),
        "sep=|\n" + TSV.replace("\t", "|"),
        '# a "comment\n' + TSV + "# the end",
        'id,name\nX:1,"Ménière, left"\n,\nX:2,ear',
        '"id" "name"\n"X:1" "Ménière, left"\n"X:2" "ear"\n',
        gzip.compress(TSV.encode(), mtime=0),
        pytest.param(build_workbook(zip(*COLUMNS, strict=True)), id="xlsx"),
    ],
)
def test_cells_are_independent_of_format_and_encoding(content):
    assert parse_table(content).columns == COLUMNS


def test_title_is_skipped_with_a_warning_and_line_numbers_are_preserved():
    with pytest.warns(OntosimWarning, match="'My terms' on line 1 of t is treated as a title"):
        table = parse_table('My terms\n\nid,name\nX:1,"two\nlines"\nX:2,ear\n')
    assert table.columns == [["id", "X:1", "X:2"], ["name", "two\nlines", "ear"]]
    assert table.line_numbers.tolist() == [3, 4, 6]


def test_short_first_data_row_is_not_a_title():
    assert parse_table("X:1\nX:2\tb\nX:3\tc\n").columns == [["X:1", "X:2", "X:3"], ["", "b", "c"]]


def test_r_header_is_shifted_past_row_names():
    table = parse_table("term\tp\n1\tX:1\t0.5\n2\tX:2\t0.1\n")
    assert table.find_header({"id": ["id", "Term"], "p": ["P"], "q": ["q"]}) == {"id": 1, "p": 2}
    assert table.find_header(["other"]) is None


def test_known_names_are_not_split_at_commas():
    assert parse_table("ear, left\near, right\n", {"ear, left"}.__contains__).columns == [["ear, left", "ear, right"]]


def test_unmatched_quote_is_literal_in_tsv_and_an_error_in_csv():
    assert parse_table('a\t"b\nc\td\n').columns == [["a", "c"], ['"b', "d"]]
    with pytest.raises(InputError, match="quote on line 2"):
        parse_table('a,b\nc,"d\ne,f\n')


@pytest.mark.parametrize("name", ["t.tsv", "t.csv.gz"])
def test_written_table_round_trips(tmp_path, name):
    labels = ["=1+1", "-ase", 'a "b", c', "'tis"]
    write_table(Table({"id": list("abcd"), "label": labels}), tmp_path / name)
    assert read_table(read_source(tmp_path / name)).columns[1] == ["label", *labels]


def test_numbers():
    values = parse_table("a;0,5\nb;1,2E-05\nc;NA\nd;\ne;-3\nf;1,250\n").parse_numbers(1)
    assert values.tolist() == pytest.approx([0.5, 0.000012, math.nan, math.nan, -3, 1.25], nan_ok=True)
    with pytest.raises(InputError, match="'high' on line 2"):
        parse_table("a;1\nb;high\n").parse_numbers(1)
    with pytest.raises(InputError, match="decimals or thousands"):
        parse_table("a;1,250\nb;7\n").parse_numbers(1)


def test_unambiguous_thousands_separators():
    table = parse_table("a\t1,200.5\nb\t1.200,5\nc\t1 200\nd\t1.000.000\n")
    assert table.parse_numbers(1).tolist() == [1200.5, 1200.5, 1200, 1e6]


def test_workbook_preserves_integers_and_warns_about_extra_sheets():
    with pytest.warns(OntosimWarning, match="2 sheets"):
        table = parse_table(build_workbook([[], [7157, 0.5]], [["other"]]))
    assert (table.get_row(0), table.line_numbers.tolist()) == (["7157", "0.5"], [2])


@pytest.mark.parametrize("content", [b"", b"\n \n# no rows\n", b"\x00\x01\x02", b"PK\x03\x04cut"])
def test_empty_or_binary_input_is_rejected(content):
    with pytest.raises(InputError):
        parse_table(content)


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
@given(st.lists(st.sampled_from([*'\t\n\n,;" #a1', "X:1", "sep=", "'="]), max_size=30))
def test_any_text_gives_equal_length_columns_or_input_error(tokens):
    with suppress(InputError):
        table = parse_table("".join(tokens))
        assert {len(column) for column in table.columns} == {len(table.line_numbers)}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_single_non_ascii_character_is_decoded(encoding):
    assert parse_table("°\n".encode(encoding)).columns == [["°"]]


def test_parquet_gives_the_same_cells_as_text(tmp_path):
    path = tmp_path / "t.parquet"
    write_table(Table({"id": ["X:1", "X:2"], "name": ["Ménière, left", "ear"], "p": [0.5, 2e-30]}), path)
    table = read_table(read_source(path))
    assert table.columns[:2] == COLUMNS
    assert table.without_header().parse_numbers(2).tolist() == [0.5, 2e-30]
    with pytest.raises(InputError, match="flat Parquet table"):
        parse_table(b"PAR1 cut short PAR1")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            "patient,term\n#101,X:1\n# a remark, in passing\nP3,X:2\n",
            [["patient", "term"], ["#101", "X:1"], ["P3", "X:2"]],
        ),
        ("#8 wood screw,screw\nscrew,part\n", [["#8 wood screw", "screw"], ["screw", "part"]]),
        ("## tool 2.1\n#query\tGOs\nq1\tGO:1\n## 1 query\n", [["query", "GOs"], ["q1", "GO:1"]]),
        ("# version 4\n# ID\tDesc\tFdr\nGO:1\ta\t0.1\n", [["ID", "Desc", "Fdr"], ["GO:1", "a", "0.1"]]),
        ('a\t"Big\nb\tmiddle\nc\tPipe 12"\n', [["a", '"Big'], ["b", "middle"], ["c", 'Pipe 12"']]),
        ('"Big\nmiddle\nPipe 12"\n', [['"Big'], ["middle"], ['Pipe 12"']]),
        ('id\tnote\na\t"two\n# lines"\n', [["id", "note"], ["a", "two\n# lines"]]),
        ('id;note\na;"1\n2\n3"\nb;"4\n5"\n', [["id", "note"], ["a", "1\n2\n3"], ["b", "4\n5"]]),
        ("Anna\xa0Smith,X:1\nAnna Smith\u200b,X:2\n", [["Anna Smith", "X:1"], ["Anna Smith", "X:2"]]),
        ("| id | name |\n|---|:---:|\n| X:1 | ear |\n", [["id", "name"], ["X:1", "ear"]]),
        ('[{"id": "X:1", "p": 0.5}, {"id": "X:2", "p": null}]', [["id", "p"], ["X:1", "0.5"], ["X:2", ""]]),
    ],
)
def test_every_row_is_read(text, rows):
    assert list(map(list, zip(*parse_table(text).columns, strict=True))) == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,p,q\nX:1,1,1\nid,p,q\nX:2,2,2\n", "header of t is repeated.*line 3"),
        ("id,p,q\nX:1,1,1\n#X:3,3,3\nX:2,2,2\n", "Rows of t that start with # are skipped as comments: line 3"),
        (
            "Test:,Fisher\nCount:,1500\nid,p,q,r,s\nX:1,1,1,1,1\nX:2,2,2,2,2\n",
            "lines 1 to 2 of t are treated as a title",
        ),
    ],
)
def test_every_skipped_row_warns(text, message):
    with pytest.warns(OntosimWarning, match=message):
        assert parse_table(text).columns[0] == ["id", "X:1", "X:2"]


def test_stray_cell_does_not_expand_a_workbook():
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"], workbook.active["Z1048576"] = "X:1", "X:2"
    workbook.save(stream)
    tracemalloc.start()
    table = parse_table(stream.getvalue())
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (table.columns, table.line_numbers.tolist()) == ([["X:1", ""], ["", "X:2"]], [1, 1048576])
    assert peak_bytes < 20e6


@pytest.mark.parametrize(("module", "function_name"), [(csv, "reader"), (openpyxl, "load_workbook")])
def test_concurrent_reads_restore_the_process_settings(monkeypatch, module, function_name):
    content = TSV if module is csv else build_workbook(list(zip(*COLUMNS, strict=True)))
    function, delays = getattr(module, function_name), [0.4, 0.2]  # The first thread to start also ends first.

    def call_with_delay(*arguments, **options):
        time.sleep(delays.pop())
        return function(*arguments, **options)

    monkeypatch.setattr(module, function_name, call_with_delay)
    expected = csv.field_size_limit(), list(warnings.filters)
    with ThreadPoolExecutor(2) as executor:
        assert [table.columns for table in executor.map(parse_table, [content] * 2)] == [COLUMNS] * 2
    assert (csv.field_size_limit(), warnings.filters) == expected
