"""The content of Parquet parts, compared with `similar` and `matrix`, which have naive reference tests."""

import math
import re
from pathlib import Path

import numpy as np
import polars
import pytest
from parts_directories import SMALL_SIZES, generate_obo, list_part_files, read_files, read_parts

import ontosim
from ontosim.engine import top_k, top_k as thresholds
from ontosim.engine.partitioned import job
from ontosim.measures.registry import MEASURES
from ontosim.measures.set_registry import SET_MEASURES

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")

CUTOFFS = [{"k": 3}, {"k": None, "min_score": 0.3}, {"k": 2, "min_score": 0.5}, {"k": 1000}]


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(job, "SIZES", SMALL_SIZES)


def load_random_ontology(directory, *arguments, **options):
    (directory / "t.obo").write_text(generate_obo(*arguments, **options))
    return ontosim.load(directory / "t.obo")


@pytest.fixture(scope="module")
def terms(tmp_path_factory):
    return load_random_ontology(tmp_path_factory.mktemp("terms"), 50, aspects=2, cycles=2)


def test_scores_match_the_lin_formula(tmp_path):
    zoo = ontosim.load([("mammal", "animal"), ("cat", "mammal"), ("dog", "mammal"), ("bird", "animal")])
    manifest = ontosim.measure("lin", zoo).write_parts(tmp_path / "out", min_score=0.4)
    score = pytest.approx(2 * math.log(5 / 3) / (math.log(5) + math.log(5 / 3)))
    pairs = [("cat", "mammal"), ("dog", "mammal"), ("mammal", "cat"), ("mammal", "dog")]
    assert read_parts(tmp_path / "out").select("subject_id", "object_id", "score").rows() == [
        (*pair, score) for pair in pairs
    ]
    assert (manifest.complete, manifest.rows, manifest.parts, manifest.pairs) == (True, 5, 1, 4)


@pytest.mark.parametrize("name", MEASURES)
def test_parts_equal_matrix_and_similar_for_every_measure(terms, name, tmp_path):
    measure = ontosim.measure(name, terms)
    measure.write_parts(tmp_path / "all")
    pairs, matrix = read_parts(tmp_path / "all"), measure.matrix()
    assert pairs["score"].to_list() == matrix.values.reshape(-1).tolist()
    assert pairs.select("subject_id", "object_id").rows() == [(a, b) for a in matrix.rows for b in matrix.rows]
    for index, cutoff in enumerate(CUTOFFS):
        measure.write_parts(tmp_path / str(index), **cutoff)
        assert read_parts(tmp_path / str(index)).equals(measure.similar(**cutoff).to_polars())


@pytest.mark.parametrize("name", SET_MEASURES)
def test_parts_equal_matrix_and_similar_for_every_set_measure(terms, name, tmp_path):
    ids, generator = [concept.id for concept in terms], np.random.default_rng(0)
    sets = {f"set {i}": generator.choice(ids, i % 4).tolist() for i in range(40)}
    measure = ontosim.set_measure(name, ontosim.measure("lin", terms))
    measure.write_parts(tmp_path / "all", sets)
    matrix = measure.matrix(sets)
    assert {
        (a, b): score for a, b, score in read_parts(tmp_path / "all")["subject_id", "object_id", "score"].rows()
    } == {(a, b): matrix.values[i, j] for i, a in enumerate(sets) for j, b in enumerate(sets) if sets[a] and sets[b]}
    for index, cutoff in enumerate(CUTOFFS[:2]):
        measure.write_parts(tmp_path / str(index), sets, **cutoff)
        assert read_parts(tmp_path / str(index)).equals(measure.similar(sets, **cutoff).to_polars())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["lin", "resnik", "resnik_normalized"])
def test_threshold_search_equals_a_full_scan(name, seed, tmp_path, monkeypatch):
    ontology = load_random_ontology(tmp_path, 60, seed, aspects=1 + seed % 2, cycles=seed)
    ids = [concept.id for concept in ontology]
    measure = ontosim.measure(name, ontology, {"a": ids[40:44], "b": ids[30:50:3]} if seed > 1 else None)
    rows, columns = ids[::-2], ids[seed * 5 :]
    scores = np.unique(measure.matrix().values)
    monkeypatch.setattr(thresholds, "CELLS_PER_CANDIDATE", 0)
    for min_score in {1e-6, 1.0, 99.0, *scores[1 :: len(scores) // 4 + 1].tolist()}:
        expected = measure.similar(rows, None, among=columns, min_score=min_score).to_polars()
        with monkeypatch.context() as patch:
            patch.setattr(top_k, "MAX_SCAN_CELLS", 0)
            patch.setattr(measure.scorer, "make_block_scorer", None)  # Fails if a full scan is used.
            measure.write_parts(tmp_path / str(min_score), rows, columns, min_score=min_score)
        assert read_parts(tmp_path / str(min_score)).equals(expected)


def test_top_k_search_equals_a_full_scan(terms, tmp_path, monkeypatch):
    measure = ontosim.measure("context", terms)
    expected = measure.similar(k=4).to_polars()
    monkeypatch.setattr(top_k, "MAX_SCAN_CELLS", 0)
    measure.write_parts(tmp_path / "out", k=4)
    assert read_parts(tmp_path / "out").equals(expected)


def test_parts_are_bounded_and_independent_of_thread_count(terms, tmp_path):
    try:
        for threads in (1, 3):
            ontosim.set_threads(threads)
            ontosim.measure("path", terms).write_parts(tmp_path / str(threads), min_score=0)
    finally:
        ontosim.set_threads(None)
    assert read_files(tmp_path / "1") == read_files(tmp_path / "3")
    sizes = [len(polars.read_parquet(file)) for file in list_part_files(tmp_path / "1")]
    assert sum(sizes) == 2 * 25 * 24
    assert max(sizes) < SMALL_SIZES.part_pairs + SMALL_SIZES.step_pairs


def test_polars_pandas_and_duckdb_read_the_same_rows(terms, tmp_path):
    import duckdb
    import pandas

    measure = ontosim.measure("lin", terms)
    measure.write_parts(tmp_path / "out", min_score=0)
    expected = list(measure.similar(k=None, min_score=0).rows())
    assert len(list_part_files(tmp_path / "out")) > 1
    assert read_parts(tmp_path / "out").rows() == expected
    assert list(pandas.read_parquet(tmp_path / "out").itertuples(index=False, name=None)) == expected
    assert duckdb.read_parquet(f"{tmp_path}/out/*.parquet").fetchall() == expected


def test_the_examples_of_the_manual_run(tmp_path, monkeypatch):
    page = Path(__file__).parents[2] / "docs" / "matrix.md"
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(example, namespace)
    assert len(namespace["frame"]) == namespace["done"].pairs > 0


@pytest.mark.parametrize("options", [{"k": 0}, {"min_score": math.nan}, {"rows": []}, {"columns": []}])
def test_invalid_options_create_no_directory(terms, options, tmp_path):
    with pytest.raises(ontosim.OptionError):
        ontosim.measure("lin", terms).write_parts(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
