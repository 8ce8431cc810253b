from math import log

import pytest
from hypothesis import given, settings
from strategies import generate_ontology_specs, parse_hierarchy

import ontosim
from ontosim.errors import InputError, OptionError
from ontosim.ontology import graph
from ontosim.ontology.annotations import Annotations
from ontosim.ontology.information_content import compute_information_content


def get_ids(concepts):
    return [concept.id for concept in concepts]


def compute_ic_by_id(spec):
    ontology = spec.load()
    annotations = spec.annotations and Annotations.of(ontology, spec.annotations)
    return dict(zip(get_ids(ontology), compute_information_content(ontology, annotations).values.tolist(), strict=True))


@settings(max_examples=100)
@given(generate_ontology_specs())
def test_taxonomy_equals_reference(spec):
    ontology, model = spec.load(), spec.to_naive()
    expected, names = model.taxonomy, model.concepts
    assert get_ids(ontology) == names
    assert {names[root] for root in ontology.taxonomy.roots} == set().union(*expected.roots)
    for concept in ontology:
        a = concept.id
        assert concept.aspect == model.aspect[a]
        assert concept.depth == expected.get_depth(expected.node[a])
        assert get_ids(concept.ancestors) == sorted(expected.ancestors[a])
        assert get_ids(concept.parents) == sorted({p for c, _, p in expected.links if c == a != p})
        assert get_ids(concept.children) == sorted({c for c, _, p in expected.links if p == a != c})
        assert [names[index] for index in ontology.select(under=a)] == sorted(expected.descendants[a])
        distances = ontology.taxonomy.ancestor_distances.get_row_entries(concept.index)
        steps = {names[node] if node < len(names) else None: count for node, count in distances.items()}
        assert steps == {min(node, default=None): count for node, count in expected.distances[a].items()}


@settings(max_examples=100)
@given(generate_ontology_specs())
def test_information_content_equals_reference_and_is_monotonic(spec):
    values, model = compute_ic_by_id(spec), spec.to_naive()
    assert values == pytest.approx(model.ic)
    assert all(values[child] >= values[parent] >= 0 for child, _, parent in model.taxonomy.links)


def test_annotated_information_counts_each_entity_once():
    spec = parse_hierarchy("A<R B<R C<A D<A U<B V<U", annotations={"g1": ["C", "D"], "g2": ["B"], "g3": ["C"]})
    expected = {"R": 1, "A": 3 / 2, "B": 3, "C": 3 / 2, "D": 3, "U": 3 / (2 / 3), "V": 3 / (1 / 2)}
    assert compute_ic_by_id(spec) == pytest.approx({name: log(value) for name, value in expected.items()})


def test_depth_is_the_longest_path():
    assert parse_hierarchy("A<R B<A C<B C<R").load()["C"].depth == 3


def test_virtual_root_adds_a_level_but_is_not_a_concept():
    ontology = parse_hierarchy("A<R B<S").load()
    assert (len(ontology), ontology["R"].depth, ontology["R"].parents) == (4, 1, ())
    assert get_ids(ontology["A"].ancestors) == ["A", "R"]


@pytest.mark.parametrize(
    ("namespaces", "aspects", "ancestors"),
    [
        ({"A": "x", "B": "x", "C": "x", "D": "y"}, ("x", "y"), ["A", "B", "C"]),
        ({"A": "x", "B": "y", "C": "x", "D": "y"}, (), ["C"]),
        ({"A": "x", "B": "x", "D": "y"}, (), ["C"]),
        (dict.fromkeys("ABCD", "x"), (), ["C"]),
    ],
    ids=["aspects", "is_a crosses", "one has none", "one namespace"],
)
def test_part_of_is_a_default_edge_only_within_aspects(namespaces, aspects, ancestors):
    ontology = parse_hierarchy("B<A C<part_of<B C<part_of<D", namespaces=namespaces).load()
    assert ontology.aspects == aspects
    assert get_ids(ontology["C"].ancestors) == ancestors


@pytest.mark.parametrize("relations", ["is_a, part_of", ["subClassOf", "BFO:0000050"], ["is_a", "Part of"]])
def test_relation_resolves_by_any_name(relations):
    assert get_ids(parse_hierarchy("B<A C<part_of<B", relations=relations).load()["C"].ancestors) == ["A", "B", "C"]


def test_an_unknown_relation_lists_the_known_ones():
    with pytest.raises(OptionError, match=r"no relation 'regulate'.*is_a, regulates"):
        parse_hierarchy("B<regulates<A", relations=["regulate"]).load()


@pytest.mark.parametrize("limit", ["MAX_DEPTH", "MAX_ANCESTOR_PAIRS"])
def test_hierarchy_exceeding_a_limit_is_rejected(monkeypatch, limit):
    monkeypatch.setattr(graph, limit, 3)
    monkeypatch.setattr("ontosim.ontology.graph.MAX_PAIRS_PER_CONCEPT", 0)
    with pytest.raises(InputError, match=r"more than 3 .*limit"):
        parse_hierarchy("B<A C<B D<C E<D").load()


def test_deep_hierarchy_with_44_million_ancestor_pairs_is_rejected():
    chains = [(f"{chain}-{i + 1}", f"{chain}-{i}") for chain in "abcd" for i in range(4700)]
    with pytest.raises(InputError, match="pairs of concept and ancestor"):
        ontosim.load(chains)


def test_dense_dag_has_shortest_distances():
    # Vertex i has the 100 vertices before it as parents, so it is ceil((i - j) / 100) steps below vertex j.
    ontology = ontosim.load([(f"n{i}", f"n{j}") for i in range(400) for j in range(max(0, i - 100), i)])
    distances = ontology.taxonomy.ancestor_distances.get_row_entries(ontology.index("n399"))
    assert distances == {ontology.index(f"n{j}"): -((j - 399) // 100) for j in range(400)}
