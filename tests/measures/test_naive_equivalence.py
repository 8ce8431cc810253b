"""Every registered measure, on every engine code path, against its naive implementation."""

import pickle
from contextlib import contextmanager
from itertools import product

import naive
import numpy as np
import pytest
from hypothesis import example, given, settings, strategies as st
from strategies import generate_ontology_specs, parse_hierarchy

import ontosim
from ontosim.measures.registry import MEASURES

pytestmark = pytest.mark.filterwarnings("ignore:The cutoff", "ignore:Pairs across aspects", "error::RuntimeWarning")

TOLERANCE = 1e-9

PARAMETERS = {
    "li": {"alpha": st.sampled_from([0.1, 1.5]), "beta": st.sampled_from([0.3, 2.0])},
    "jiang_conrath": {
        "alpha": st.sampled_from([0, 0.5, 2]),
        "beta": st.sampled_from([1, 0.3, 0]),
        "weights": st.sampled_from([{"is_a": 0.5}, {"part_of": 2.0}, {"is_a": 1.0, "part_of": 0.25}]),
        "form": st.sampled_from(["capped", "inverse"]),
    },
    "tversky": {"alpha": st.sampled_from([0, 0.3, 1]), "beta": st.sampled_from([0, 0.6, 1])},
    "wang": {"weights": st.sampled_from([{"is_a": 0.5, "part_of": 0.9}, {"is_a": 1.0, "part_of": 1.0}])},
    "pseudo_concept": {"exclude": st.sampled_from([["part_of"], ["regulates", "occurs_in"]])},
    "dong": {"beta": st.sampled_from([0, 0.7, 1]), "exclude": st.sampled_from([["part_of"], ["regulates"]])},
    "context": {
        **{part: st.sampled_from([0, 0.3]) for part in ("ancestors", "lineage", "related", "links", "near_links")},
        "midpoint": st.sampled_from([0.5, 0.9]),
        "exclude": st.just(["part_of"]),
    },
    "fuzzy_network": {"mode": st.just("product"), "strength": st.sampled_from([0, 0.4, 0.6, 1])},
    "shared_information": {
        "gamma": st.sampled_from([0, 0.8, 1]),
        "delta": st.sampled_from([0, 0.2, 1]),
        "exclude": st.just(["part_of"]),
    },
    "compound_names": {"pool": st.just("max")},
    "service_concept": {
        "network": st.sampled_from([0, 3]),
        "names": st.sampled_from([0, 0.5]),
        "mode": st.just("product"),
    },
}

parametrize_measures = pytest.mark.parametrize("name", MEASURES)

# These are randomized and iterative, so no naive version matches them to TOLERANCE; tests/learning compares
# them with dense implementations. Here, every code path must match `score` on a retrained measure.
TRAINED = {"learned", "learned_scalar"}


@contextmanager
def configure_engine(compiled=False, block_cells=10**6, pruned=False, threads=1):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ontosim._core.jit.JIT_THRESHOLD", -1 if compiled else 10**18)
        patch.setattr("ontosim.engine.parallel.BLOCK_CELLS", block_cells)
        patch.setattr("ontosim.engine.top_k.MAX_SCAN_CELLS", 0 if pruned else 10**18)
        ontosim.set_threads(threads)
        try:
            yield
        finally:
            ontosim.set_threads(None)


ENGINE_CONFIGS = [
    {"compiled": compiled, "pruned": pruned, "block_cells": cells, "threads": threads}
    for compiled, pruned, cells, threads in [
        (False, False, 10**6, 1),
        (False, True, 25, 1),
        (True, False, 7, 3),
        (True, True, 25, 2),
    ]
]


def build_measure(name, sketch, **parameters):
    return ontosim.measure(name, sketch.load(), annotations=sketch.annotations, **parameters)


def compute_expected_scores(name, sketch, **parameters):
    model = sketch.to_naive()
    if name not in TRAINED:
        return naive.score_all_pairs(model, name, **parameters)
    measure = build_measure(name, sketch, **parameters)
    return {pair: measure.score(*pair) for pair in product(model.concepts, repeat=2)}


def assert_same_neighbors(table, expected):
    assert list(zip(table["subject_id"], table["object_id"], strict=True)) == [row[:2] for row in expected]
    assert list(table["score"]) == pytest.approx([row[2] for row in expected], abs=TOLERANCE)
    assert list(table["object_label"]) == [f"term {row[1]}" for row in expected]


def test_every_measure_has_naive_implementation():
    assert set(MEASURES) - TRAINED == set(naive.MEASURES)


@parametrize_measures
@settings(max_examples=20)
@given(sketch=generate_ontology_specs(), data=st.data())
def test_every_code_path_matches_naive_implementation(name, sketch, data):
    parameters = data.draw(st.fixed_dictionaries({}, optional=PARAMETERS.get(name, {})))
    model, measure = sketch.to_naive(), build_measure(name, sketch, **parameters)
    expected = compute_expected_scores(name, sketch, **parameters)
    concept_lists = st.lists(st.sampled_from(model.concepts), min_size=1, unique=True)
    rows, columns, k = data.draw(concept_lists), data.draw(concept_lists), data.draw(st.integers(1, 5))
    # Use an actual score, to check that the threshold is inclusive.
    threshold = data.draw(st.sampled_from(sorted(expected.values())))
    limits = [{"k": k}, {"k": k, "among": columns}, {"k": None, "min_score": threshold}]
    limits.append({"k": k, "among": columns, "min_score": threshold})

    for config in ENGINE_CONFIGS:
        with configure_engine(**config):
            pairs = measure.pairs(*zip(*expected, strict=True))
            assert dict(zip(expected, pairs.tolist(), strict=True)) == pytest.approx(expected, abs=TOLERANCE)
            submatrix = measure.matrix(rows, columns).values
            assert submatrix.shape == (len(rows), len(columns))
            cells = [expected[pair] for pair in product(rows, columns)]
            assert submatrix.ravel().tolist() == pytest.approx(cells, abs=TOLERANCE)
            full_matrix = measure.matrix().values
            assert full_matrix.ravel().tolist() == pytest.approx(list(expected.values()), abs=TOLERANCE)
            assert_same_neighbors(measure.similar(k=k), naive.find_neighbors(model, name, expected, model.concepts, k))
            for limit in limits:
                assert_same_neighbors(
                    measure.similar(rows, **limit), naive.find_neighbors(model, name, expected, rows, **limit)
                )

    for a, b in product(rows[:2], columns[:2]):
        explanation = measure.explain(a, b)
        assert measure.score(a, b) == explanation.score == pytest.approx(expected[a, b], abs=TOLERANCE)
        assert explanation.reason


@pytest.mark.filterwarnings("ignore:IC in the given table")
@pytest.mark.parametrize("source", ["intrinsic", "seco", "sanchez", "zhou", "table"])
@settings(max_examples=12)
@given(sketch=generate_ontology_specs(), data=st.data())
def test_every_ic_measure_works_with_every_source_of_ic(source, sketch, data):
    model, ontology = sketch.to_naive(), sketch.load()
    tables = st.dictionaries(st.sampled_from(model.concepts), st.sampled_from([0, 0.1, 1, 7.5]), min_size=1)
    ic = data.draw(tables) if source == "table" else source
    model.use_ic(ic)
    for name in (name for name, measure_spec in MEASURES.items() if measure_spec.uses_ic):
        measure = ontosim.measure(name, ontology, sketch.annotations, ic=ic)
        expected = naive.score_all_pairs(model, name)
        cells = measure.matrix().values.ravel().tolist()
        assert cells == pytest.approx(list(expected.values()), abs=TOLERANCE), name
        with configure_engine(pruned=True):
            assert_same_neighbors(measure.similar(k=3), naive.find_neighbors(model, name, expected, model.concepts, 3))


@settings(max_examples=60)
@given(generate_ontology_specs())
@example(parse_hierarchy("A<B A<B A<part_of<D B<part_of<D D<part_of<A"))  # Wang's two sums round differently here.
def test_scores_are_finite_in_range_and_as_symmetric_as_declared(sketch):
    ontology = sketch.load()
    for name, measure_spec in MEASURES.items():
        values = ontosim.measure(name, ontology, annotations=sketch.annotations).matrix().values
        low, high = measure_spec.range
        assert np.isfinite(values).all(), name
        assert low <= values.min() <= values.max() <= high, name
        assert not measure_spec.symmetric or np.array_equal(values, values.T), name


@parametrize_measures
def test_results_are_bitwise_equal_across_code_paths_and_threads(name):
    rng = np.random.default_rng(0)
    edges = [f"N{a}<N{rng.integers(a)}" for a in range(1, 60) for _ in range(2)]
    edges += [f"N{a}<part_of<N{b}" for a, b in rng.integers(60, size=(30, 2))]
    sketch = parse_hierarchy(" ".join(edges))
    results = set()
    for config in [*ENGINE_CONFIGS, {"compiled": True, "block_cells": 200, "threads": 8}]:
        with configure_engine(**config):
            measure = build_measure(name, sketch)
            pairs = measure.pairs(sketch.concepts, sketch.concepts[::-1])
            results.add((measure.matrix().values.tobytes(), pairs.tobytes(), *measure.similar(k=5).rows()))
    assert len(results) == 1


@parametrize_measures
def test_measure_cache_is_invalidated_by_every_input(name, tmp_path):
    path = tmp_path / "edited.obo"
    variations = [{}, {"annotations": {"g": ["C"], "h": ["B"]}}, {"annotations": {"g": ["D"], "h": ["B"]}}]
    options = {
        "context": [{"lineage": 0.5}, {"exclude": ["part_of"]}],
        "li": [{"alpha": 1.0}],
        "learned": [{"seed": 1}, {"dimensions": 40}, {"smoothing": 3.0}],
        "learned_scalar": [{"labelled": 3}, {"labelled": 3, "seed": 1}, {"laplacian": "plain"}],
        "jiang_conrath": [{"alpha": 1.0}, {"alpha": 1.0, "beta": 0.5}, {"weights": {"is_a": 0.5}}],
        "wang": [{"weights": {"is_a": 0.5, "part_of": 0.9}}],
        "pseudo_concept": [{"exclude": ["part_of"]}],
        "dong": [{"exclude": ["part_of"]}, {"beta": 0.9}],
        "shared_information": [{"exclude": ["part_of"]}],
    }
    for edges in ("A<R B<R C<A D<B D<part_of<A", "A<R B<R C<B D<A D<part_of<C"):
        path.write_text(parse_hierarchy(edges).to_obo())
        for variation, parameters in product(variations, [{}, *options.get(name, [])]):
            expected = compute_expected_scores(name, parse_hierarchy(edges, **variation), **parameters)
            values = ontosim.measure(name, ontosim.load(path), **variation, **parameters).matrix().values
            assert values.ravel().tolist() == pytest.approx(list(expected.values()), abs=TOLERANCE)


@parametrize_measures
def test_measure_survives_pickling(name):
    measure = build_measure(name, parse_hierarchy("A<R B<R C<A C<part_of<B", annotations={"g": ["C"], "h": ["B"]}))
    restored = pickle.loads(pickle.dumps(measure))
    assert restored.method == measure.method
    assert np.array_equal(restored.matrix().values, measure.matrix().values)
