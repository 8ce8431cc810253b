"""Entities and concept lists on the command line."""

import io
from pathlib import Path

import pytest

from ontosim import load, load_annotations, measure, set_measure
from ontosim.cli.app import run
from ontosim.measures.set_registry import SET_MEASURES

# With -m path, cat and dog score 1/3, and either of them and bird 1/4.
HOMES = "home\tconcept\nflat\tZ:3\nfarm\tZ:3\nfarm\tZ:4\nnest\tZ:5\n"
PATH = "zoo.obo --annotations homes.tsv -m path"
FLAT_FARM = (1 + (1 + 1 / 3) / 2) / 2

TERMS = [
    ("1", "process", "biological_process", None),
    ("2", "growth, slow", "biological_process", "1"),
    ("3", "growth", "biological_process", "1"),
    ("4", "function", "molecular_function", None),
    ("5", "binding", "molecular_function", "4"),
]
GENES = [("P1", "ALPHA", "2", "P"), ("P1", "ALPHA", "5", "F"), ("P2", "BETA", "3", "P")]
GENES += [("P2", "BETA", "5", "F"), ("P3", "GAMMA", "3", "P")]
GO = "go.obo --annotations genes.gaf -m path"


@pytest.fixture(autouse=True)
def _files(_zoo_directory):
    Path("homes.tsv").write_text(HOMES)
    stanzas = (
        f"[Term]\nid: GO:{n}\nname: {name}\nnamespace: {aspect}\n"
        + (f"is_a: GO:{parent}\n" if parent else f'synonym: "{"ALPHA" if n == "1" else "role"}" RELATED []\n')
        for n, name, aspect, parent in TERMS
    )
    Path("go.obo").write_text("\n".join(["format-version: 1.2\n", *stanzas]))
    rows = (
        f"UniProtKB\t{gene}\t{symbol}\t\tGO:{n}\tPMID:1\tIDA\t\t{aspect}\t\t\tprotein\ttaxon:9606\t20200101\tX\t\t\n"
        for gene, symbol, n, aspect in GENES
    )
    Path("genes.gaf").write_text("".join(["!gaf-version: 2.1\n", *rows]))


def get_scores(result, column="score"):
    assert result.status == 0, result.err
    return pytest.approx([float(cell) if cell else None for cell in result.get_column(column)], abs=1e-6)


def test_two_entities_show_each_best_match(ontosim):
    result = ontosim(f"compare {PATH} flat farm")
    assert get_scores(result) == [FLAT_FARM] * 3
    assert get_scores(result, "match_score") == [1, 1, 1 / 3]
    assert result.get_column("concept_label") == ["cat", "cat", "dog"]
    assert result.get_column("match_label") == ["cat"] * 3
    assert result.err.startswith("Method: best_match_weighted of path")


def test_concept_lists_accept_set_measure_and_default_to_lin(ontosim):
    assert get_scores(ontosim("compare zoo.obo cat cat,dog -m path -s best_match_pooled")) == [(2 + 1 / 3) / 3] * 3
    assert get_scores(ontosim(f"compare {PATH} cat,dog flat")) == [FLAT_FARM] * 3
    assert "best_match_weighted of lin" in ontosim("compare zoo.obo cat cat,dog").err


def test_label_is_not_split_at_comma(capsys):
    assert run(["compare", "go.obo", "binding, growth, slow", "growth,", "-m", "path"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split("\t")[8] for line in lines[1:]] == ["growth, slow", "binding", "growth"]


def test_symbol_takes_precedence_over_synonym_with_warning(ontosim):
    result = ontosim(f"compare {GO} ALPHA BETA")
    assert get_scores(result) == [(1 + 1 / 3) / 2] * 4
    assert set(result.get_column("subject_label")) == {"ALPHA"}
    assert "For the concept, write GO:1" in result.err


def test_each_aspect_has_score_or_warning(ontosim):
    result = ontosim(f"compare {GO} ALPHA GAMMA --aspect each")
    assert result.get_column("aspect") == ["biological_process"] * 2 + ["molecular_function"]
    assert get_scores(result) == [1 / 3, 1 / 3, None]
    assert "no concept in molecular_function" in result.err
    assert get_scores(ontosim(f"compare {GO} ALPHA BETA --aspect MF")) == [1, 1]


def test_a_terminal_shows_the_score_above_the_matches(on_terminal):
    text = on_terminal(f"compare {PATH} flat farm")
    assert text.index("flat and farm") < text.index("0.8333") < text.index("dog")


@pytest.mark.parametrize("option", ["", "-s best_match_average"])
def test_pairs_of_entities_keep_every_row(ontosim, option):
    Path("pairs.csv").write_text("subject,object\nflat,farm\nflat,cave\nnest,flat\n")
    result = ontosim(f"compare {PATH} --pairs pairs.csv {option}")
    assert get_scores(result) == [FLAT_FARM, None, 1 / 4]
    assert result.get_column("object_id") == ["farm", "cave", "flat"]
    assert "cave" in result.get_column("note")[1]
    assert "1 of 3 pairs have no score" in result.err


def test_concept_pairs_are_not_read_as_entities(ontosim):
    Path("pairs.tsv").write_text("cat\tdog\n")
    assert get_scores(ontosim(f"compare {PATH} --pairs pairs.tsv")) == [1 / 3]


def test_pairs_of_symbols_for_each_aspect(ontosim):
    Path("pairs.tsv").write_text("ALPHA\tBETA\nP2\tGAMMA\n")
    result = ontosim(f"compare {GO} --pairs pairs.tsv --aspect each")
    assert get_scores(result) == [1 / 3, 1, 1, None]
    assert result.get_column("subject_label") == ["ALPHA", "BETA"] * 2
    assert "molecular_function" in result.get_column("note")[3]


def test_a_matrix_of_listed_entities_reports_one_without_annotations(ontosim):
    Path("list.txt").write_text("flat\ncave\nfarm\n")
    result = ontosim(f"matrix {PATH} --entities list.txt")
    cells = {row["id"]: row["farm"] for row in result.rows}
    assert (float(cells["flat"]), float(cells["farm"])) == pytest.approx((FLAT_FARM, 1), abs=1e-6)
    assert "nest" not in cells
    assert "cave" in result.err


@pytest.mark.parametrize("entities", ["all --annotations homes.tsv", "homes.tsv"])
def test_nearest_neighbors_of_all_entities(ontosim, entities):
    result = ontosim(f"matrix zoo.obo -m path --top-k 1 --entities {entities}")
    assert result.get_column("subject_id") == ["farm", "flat", "nest"]
    assert result.get_column("object_id") == ["flat", "farm", "farm"]
    assert get_scores(result) == [FLAT_FARM, FLAT_FARM, 1 / 4]


def test_user_sets_are_scored_with_annotations(ontosim):
    Path("mine.csv").write_text("patient,concept\nann,cat\nflat,bird\n")
    assert get_scores(ontosim(f"matrix {PATH} --entities mine.csv"), "ann") == [1, 1 / 4]
    assert ontosim(f"similar {PATH} --entities mine.csv -k 1").get_column("object_id") == ["flat", "nest"]


def test_matrix_per_aspect_uses_long_format(ontosim):
    result = ontosim(f"matrix {GO} --entities all --aspect each")
    assert result.get_column("aspect") == ["biological_process"] * 6 + ["molecular_function"] * 2
    assert get_scores(result) == [1 / 3, 1 / 3, 1, 1 / 3, 1, 1 / 3, 1, 1]


@pytest.mark.filterwarnings("ignore:Not scored")
def test_each_aspect_in_python_matches_command(ontosim):
    go = load("go.obo")
    table = set_measure("best_match_average", measure("path", go), "each").similar(load_annotations("genes.gaf", go))
    result = ontosim(f"similar {GO} --entities all --aspect each")
    assert table["aspect"] == result.get_column("aspect")
    assert get_scores(result) == table["score"].tolist()


def test_similar_excludes_query_entity(ontosim):
    result = ontosim(f"similar {GO} BETA")
    assert result.get_column("object_label") == ["GAMMA", "ALPHA"]
    assert get_scores(result) == [(1 / 2 + 1) / 2, (1 + 1 / 3) / 2]
    assert ontosim(f"similar {PATH} cat,dog --min-score 0.5").get_column("object_id") == ["farm", "flat"]


def test_measures_lists_set_measures(ontosim):
    assert ontosim("measures --sets").get_column("set_measure") == list(SET_MEASURES)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"compare {PATH} flat cave", "homes.tsv"),
        ("compare zoo.obo cat,dgo bird", "dgo"),
        ("compare zoo.obo , bird", "first set is empty"),
        ("compare zoo.obo cat dog -s bma", "best_match_average"),
        ("compare zoo.obo cat dog --aspect each", "no aspects"),
        ("compare zoo.obo --pairs homes.tsv -s max", "--annotations"),
        (f"compare {GO} BETA GAMMA --aspect function", "no concept in molecular_function"),
        ("matrix zoo.obo -s max", "--entities"),
        ("matrix zoo.obo --entities all", "--annotations"),
        (f"matrix {PATH} --entities all --under cat", "--under"),
        ("similar zoo.obo cat,dog", "--annotations"),
        (f"similar {PATH} flat --oak", "--oak"),
    ],
)
def test_invalid_arguments_fail(ontosim, line, message):
    result = ontosim(line)
    assert (result.status != 0, result.out) == (True, "")
    assert message in result.err.partition("Error: ")[2]


@pytest.mark.parametrize(
    ("line", "text", "score"),
    [
        ("compare {} --pairs -", "flat\tfarm\n", FLAT_FARM),
        ("compare {} --pairs -", "cat\tdog\n", 1 / 3),
        ("matrix {} -k 1 --entities -", "flat\nfarm\n", FLAT_FARM),
        ("matrix {} -k 1 --entities -", "set\tconcept\nmine\tZ:3\nyours\tZ:4\n", 1 / 3),
    ],
)
def test_stdin_accepts_concepts_or_entities(ontosim, monkeypatch, line, text, score):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    result = ontosim(line.format(PATH))
    assert float(result.get_column("score")[0]) == pytest.approx(score, abs=1e-6)
