"""Set measures: worked examples, and every engine configuration against the naive definitions."""

import pickle
import tracemalloc
from contextlib import contextmanager
from itertools import permutations, product
from math import log, nan
from statistics import fmean

import naive
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from strategies import generate_ontology_specs, parse_hierarchy

import ontosim
from ontosim.measures.set_registry import SET_MEASURES

pytestmark = pytest.mark.filterwarnings("ignore:The cutoff", "ignore:Not scored", "error::RuntimeWarning")

TOLERANCE = 1e-9
CONCEPT_MEASURES = ["lin", "resnik", "wang", "path", "pirro_seco", "dong"]  # pirro_seco goes below zero.
ENGINE_CONFIGS = [(False, 10**6, 1), (False, 9, 2), (True, 7, 3), (True, 40, 1)]

every_set_measure = pytest.mark.parametrize("name", SET_MEASURES)


@contextmanager
def configure_engine(compiled, cells, threads):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ontosim._core.jit.JIT_THRESHOLD", -1 if compiled else 10**18)
        patch.setattr("ontosim.engine.parallel.BLOCK_CELLS", cells)
        patch.setattr("ontosim.engine.sets._SET_BLOCK_CELLS", 8 * cells)
        patch.setattr("ontosim.engine.sets._MEMBER_PAIR_BATCH_SIZE", cells)
        ontosim.set_threads(threads)
        try:
            yield
        finally:
            ontosim.set_threads(None)


def compute_naive_score(name, model, scores, first, second):
    if not first or not second:
        return nan
    similarities = [[scores[a, b] for b in second] for a in first]
    transposed = list(zip(*similarities, strict=True))
    forward, backward = list(map(max, similarities)), list(map(max, transposed))
    wide = similarities if len(first) <= len(second) else transposed
    matchings = permutations(range(len(wide[0])), len(wide))
    max_weight = max(sum(row[column] for row, column in zip(wide, m, strict=True)) for m in matchings)
    left, right = ({model.node[c] for a in side for c in model.taxonomy.ancestors[a]} for side in (first, second))
    weights = max(1, len(first) / len(second) / 3), max(1, len(second) / len(first) / 3)
    return {
        "best_match_weighted": fmean([fmean(forward), fmean(backward)], weights),
        "best_match_average": (fmean(forward) + fmean(backward)) / 2,
        "best_match_pooled": fmean(forward + backward),
        "best_match_query": fmean(forward),
        "best_match_max": max(fmean(forward), fmean(backward)),
        "max": max(forward),
        "mean": fmean(score for row in similarities for score in row),
        "assignment": 2 * max_weight / (len(first) + len(second)),
        "simgic": naive.divide_or_zero(
            sum(map(model.get_node_ic, left & right)), sum(map(model.get_node_ic, left | right))
        ),
        "simui": len(left & right) / len(left | right),
    }[name]


def find_naive_neighbors(expected, rows, columns, k, min_score):
    hits = []
    for a in rows:
        scored = [(round(expected[a, b], 10), b) for b in columns if b != a]
        ranked = sorted((-score, b) for score, b in scored if score >= min_score)  # NaN fails the comparison.
        hits += [(a, b) for _, b in ranked[:k]]
    return hits


def make_approx(values):
    return pytest.approx(values, abs=TOLERANCE, nan_ok=True)


@pytest.fixture
def lin():
    spec = parse_hierarchy("A<R B<R C<A D<A D<B E<C U<C")
    return ontosim.measure("lin", spec.load(), annotations={"1": ["E"], "2": ["C"], "3": ["D"], "4": ["B"]})


LIN_OF_E_AND_D = 2 * log(4 / 3) / (log(4) + log(4))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("best_match_average", 0.8019),
        ("best_match_pooled", 0.7358),
        ("best_match_query", 1),
        ("best_match_max", 1),
        ("max", 1),
        ("mean", (1 + LIN_OF_E_AND_D) / 2),
        ("assignment", 2 / 3),
        ("simui", 4 / 6),
        ("simgic", log(4 * 2 * 4 / 3) / (log(4 * 2 * 4 / 3) + log(4 * 2))),  # E, C and A; then D and B.
    ],
)
def test_worked_values(lin, name, expected):
    assert ontosim.set_measure(name, lin).score(["E"], ["E", "D"]) == pytest.approx(expected, abs=5e-5)


@every_set_measure
@settings(max_examples=15)
@given(spec=generate_ontology_specs(), data=st.data())
def test_every_engine_config_matches_naive_implementation(name, spec, data):
    model, ontology = spec.to_naive(), spec.load()
    concept_measure = data.draw(st.sampled_from(CONCEPT_MEASURES))
    aspect = data.draw(st.sampled_from([None, *ontology.aspects]))
    members = st.lists(st.sampled_from(model.concepts), max_size=4)
    rows, columns = (data.draw(st.dictionaries(st.sampled_from("pqrstuvw"), members, min_size=size)) for size in (2, 1))
    k = data.draw(st.integers(1, 3))
    measure = ontosim.set_measure(name, ontosim.measure(concept_measure, ontology, spec.annotations), aspect)
    assert_equals_naive(measure, model, naive.score_all_pairs(model, concept_measure), rows, columns, k)


def assert_equals_naive(measure, model, scores, rows, columns, k):
    def filter_aspect(concepts):
        return sorted({c for c in concepts if measure.aspect in (None, model.aspect[c])})

    expected = {
        (a, b): compute_naive_score(measure.name, model, scores, filter_aspect(rows[a]), filter_aspect(columns[b]))
        for a, b in product(rows, columns)
    }
    values = list(expected.values())
    scored = [pair for pair, score in expected.items() if not np.isnan(score)]
    threshold = round(expected[scored[-1]], 10) if scored else 0
    for config in ENGINE_CONFIGS:
        with configure_engine(*config):
            matrix = measure.matrix(rows, columns)
            assert (matrix.rows, matrix.columns) == (list(rows), list(columns))
            assert matrix.values.ravel().tolist() == make_approx(values)
            pairs = measure.pairs([rows[a] for a, _ in expected], [columns[b] for _, b in expected])
            assert pairs.tolist() == make_approx(values)
            for top_k, min_score in ((k, -100), (None, threshold), (k, threshold)):
                table = measure.similar(rows, top_k, among=columns, min_score=min_score)
                hits = find_naive_neighbors(expected, rows, columns, top_k, min_score)
                assert list(zip(table["subject_id"], table["object_id"], strict=True)) == hits
                assert list(table["score"]) == make_approx([expected[hit] for hit in hits])
    for a, b in scored[:2]:
        assert measure.score(rows[a], columns[b]) == make_approx(expected[a, b])


@pytest.fixture(scope="module")
def random_dag():
    """A DAG of 40 concepts, and 23 concept sets with shuffled names."""
    random = np.random.default_rng(0)
    spec = parse_hierarchy(" ".join(f"N{a}<N{random.integers(a)}" for a in range(1, 40) for _ in range(2)))
    names = [f"set{index}" for index in random.permutation(23)]
    return spec, {name: random.choice(spec.concepts, random.integers(1, 12)).tolist() for name in names}


@every_set_measure
def test_asymmetric_measure_preserves_argument_order(random_dag, name):
    (spec, sets), parameters = random_dag, {"alpha": 0.9, "beta": 0.1}
    model, small = spec.to_naive(), {key: concepts[:4] for key, concepts in list(sets.items())[:6]}
    scores = naive.score_all_pairs(model, "tversky", **parameters)
    assert any(score != scores[b, a] for (a, b), score in scores.items())
    measure = ontosim.set_measure(name, ontosim.measure("tversky", spec.load(), **parameters))
    assert_equals_naive(measure, model, scores, small, small, 2)


@every_set_measure
@pytest.mark.parametrize("concept_measure", ["lin", "wang"])
def test_results_are_identical_across_engine_configs(random_dag, name, concept_measure):
    spec, sets = random_dag
    results = set()
    for config in [*ENGINE_CONFIGS, (True, 200, 8)]:
        with configure_engine(*config):
            measure = ontosim.set_measure(name, ontosim.measure(concept_measure, spec.load()))
            values = measure.matrix(sets).values
            pairs = measure.entity_pairs(sets, list(sets), list(sets)[::-1])
            results.add((values.tobytes(), pairs.tobytes(), *measure.similar(sets, k=3).rows()))
    assert len(results) == 1
    assert values == pytest.approx(measure.matrix(sets, dict(sets)).values, abs=1e-12)
    assert pairs.tolist() == make_approx(np.fliplr(values).diagonal().tolist())
    assert np.allclose(values, values.T, rtol=0, atol=1e-12) == measure.spec.symmetric


def test_empty_set_warns_and_keeps_its_row(lin):
    measure, sets = ontosim.set_measure("best_match_average", lin), {"a": ["E"], "hollow": [], "b": ["D"]}
    with pytest.warns(ontosim.OntosimWarning, match="is empty: hollow"):
        values = measure.matrix(sets).values
    assert values[0].tolist() == make_approx([1, nan, LIN_OF_E_AND_D])
    with pytest.warns(ontosim.OntosimWarning, match="is empty: hollow"):
        assert measure.similar(sets)["object_id"] == ["b", "a"]
    with pytest.raises(ontosim.OntosimError, match="second set is empty"):
        measure.score(["E"], [])


def test_weighted_default_favors_the_larger_set():
    # A matches only itself here. Four concepts against one weigh 4 / 3 to 1.
    flat = ontosim.measure("lin", parse_hierarchy("A<R B<R C<R D<R").load())
    score = ontosim.set_measure("best_match_weighted", flat).score(["A"], ["A", "B", "C", "D"])
    assert score == pytest.approx((1 + 4 / 3 * 1 / 4) / (1 + 4 / 3))


def test_neighbors_have_annotation_counts_and_no_zero_scores(lin):
    table = ontosim.set_measure("best_match_average", lin).similar({"a": ["E"], "b": ["C", "U"], "c": ["B"]})
    columns = ("subject_id", "object_id", "subject_annotation_count", "object_annotation_count")
    assert list(zip(*(table[name] for name in columns), strict=True)) == [("a", "b", 1, 2), ("b", "a", 2, 1)]


@every_set_measure
def test_set_measure_pickles(lin, name):
    measure = ontosim.set_measure(name, lin)
    assert pickle.loads(pickle.dumps(measure)).score(["E"], ["E", "D"]) == measure.score(["E"], ["E", "D"])


def test_two_large_sets_use_bounded_memory():
    leaves = [f"leaf{i}" for i in range(4000)]
    path = ontosim.measure("path", ontosim.load([(leaf, "root") for leaf in leaves]))
    measure = ontosim.set_measure("best_match_average", path)
    measure.score(leaves[:1100], leaves[:1100])  # Compile the kernels before tracing.
    tracemalloc.start()
    score = measure.score(leaves[:3000], leaves[1000:])
    matches = measure.explain(leaves[:3000], leaves[1000:])
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score == pytest.approx(2 / 3 + 1 / 3 * 1 / 3)
    assert matches["score"].mean() == pytest.approx(score)
    assert peak_bytes < 3000 * 3000 * 4


def test_explain_gives_each_concept_its_best_match(lin):
    table = ontosim.set_measure("best_match_average", lin).explain("E", ["D", "E"])
    assert [(row["set"], row["concept_id"], row["match_id"]) for row in table] == [
        ("first", "E", "E"),
        ("second", "E", "E"),
        ("second", "D", "E"),
    ]
    assert list(table["score"]) == make_approx([1, 1, LIN_OF_E_AND_D])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda lin: ontosim.set_measure("bma", lin), "best_match_average"),
        (lambda lin: ontosim.set_measure("max", lin, aspect="process"), "no aspect"),
        (lambda lin: ontosim.set_measure("max", lin).matrix([["E"]]), "mapping"),
        (lambda lin: ontosim.set_measure("max", lin).pairs([["E"]], [["E"], ["D"]]), "equal lengths"),
        (lambda lin: ontosim.set_measure("max", lin).score(["E"], ["nothing"]), "not a concept"),
    ],
)
def test_invalid_arguments_raise(lin, call, message):
    with pytest.raises(ontosim.OntosimError, match=message):
        call(lin)
