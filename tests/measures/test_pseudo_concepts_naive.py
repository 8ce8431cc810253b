"""The conversion against a naive implementation, on random ontologies with cycles."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from ontosim.formats.ontologies.loading import load
from ontosim.measures.pseudo_concepts import PseudoConcepts

RELATIONS = ("p", "q", "r")
SOME, ONE = "someValuesFrom", "cardinality 1"


@st.composite
def generate_ontologies(draw):
    concepts = [f"T:{index}" for index in range(draw(st.integers(1, 10)))]
    concept, relation = st.sampled_from(concepts), st.sampled_from(RELATIONS)
    parents = draw(st.sets(st.tuples(concept, concept), max_size=10))
    links = draw(st.sets(st.tuples(concept, relation, concept), max_size=16))
    characteristics = {
        characteristic: draw(st.sets(relation)) for characteristic in ("transitive", "symmetric", "functional")
    }
    return concepts, parents, links, characteristics


def to_obo(concepts, parents, links, characteristics):
    lines = ["format-version: 1.2"]
    for concept in concepts:
        lines += ["[Term]", f"id: {concept}", f"name: {concept}"]
        lines += [f"is_a: {parent}" for child, parent in sorted(parents) if child == concept]
        lines += [f"relationship: {r} {target}" for subject, r, target in sorted(links) if subject == concept]
    for relation in RELATIONS:
        lines += ["[Typedef]", f"id: {relation}", f"name: {relation}"]
        lines += [
            f"is_{characteristic}: true" for characteristic, members in characteristics.items() if relation in members
        ]
    return "\n".join([*lines, ""])


def compute_closure(pairs):
    while new_pairs := {(a, d) for a, b in pairs for c, d in pairs if b == c} - pairs:
        pairs = pairs | new_pairs
    return pairs


def compute_naive_components(concepts, parents, links, characteristics):
    ancestor_pairs = compute_closure(parents | {(concept, concept) for concept in concepts})
    links = links | {(b, relation, a) for a, relation, b in links if relation in characteristics["symmetric"]}
    components = {a: [b for b in concepts if {(a, b), (b, a)} <= ancestor_pairs] for a in concepts}
    for relation in RELATIONS:
        pairs = {(a, b) for subject, r, b in links if r == relation for a in concepts if (a, subject) in ancestor_pairs}
        for a, b in compute_closure(pairs) if relation in characteristics["transitive"] else pairs:
            components[a] += [(relation, SOME), b]
            if relation in characteristics["functional"]:
                components[a] += [(relation, ONE), b]
    return components


def iter_naive_vectors(components):
    def flatten_bag(bag):
        return {item for part in bag for item in (part if isinstance(part, tuple) else [part])}

    document_frequencies = Counter(item for bag in components.values() for item in flatten_bag(bag))
    idf = {item: math.log(len(components) / count) for item, count in document_frequencies.items()}
    for bag in components.values():
        vector = Counter()
        for part in bag:
            if isinstance(part, tuple):
                vector[part[0]] += idf[part[0]] / 2
                vector[part] += idf[part[1]] / 2
            else:
                vector[part] += idf[part]
        norm = math.hypot(*vector.values())
        yield Counter({dimension: value / norm for dimension, value in vector.items() if value})


@settings(max_examples=150)
@given(generate_ontologies(), st.sets(st.sampled_from(RELATIONS), max_size=1))
def test_conversion_matches_naive_implementation(tmp_path, case, excluded):
    concepts, parents, links, characteristics = case
    path = tmp_path / "random.obo"
    path.write_text(to_obo(*case))
    pseudo = PseudoConcepts(load(path, cache=False), sorted(excluded))

    expected = compute_naive_components(concepts, parents, {k for k in links if k[1] not in excluded}, characteristics)
    for index, bag in enumerate(expected.values()):
        texts = [part if isinstance(part, str) else f"[{part[0]}, {part[1]}]" for part in bag]
        assert sorted(pseudo.components(index)) == sorted(texts)
        fillers = {bag[i + 1] for i, part in enumerate(bag) if isinstance(part, tuple)}
        assert [concepts[related] for related in pseudo.related.get_row(index)] == sorted(fillers)

    vectors = pseudo.vectors
    assert (vectors.indices.dtype, vectors.data.dtype) == (np.int32, np.float64)
    assert (vectors.data > 0).all()
    assert (np.diff(vectors.row_indices * pseudo.n_dimensions + vectors.indices) > 0).all()
    dense = np.zeros((len(concepts), pseudo.n_dimensions))
    dense[vectors.row_indices, vectors.indices] = vectors.data
    naive = list(iter_naive_vectors(expected))
    cosines = [[sum(value * b[dimension] for dimension, value in a.items()) for b in naive] for a in naive]
    assert dense @ dense.T == pytest.approx(np.array(cosines))
