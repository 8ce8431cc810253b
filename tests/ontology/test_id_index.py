import pytest
from hypothesis import given, strategies as st

import ontosim
from ontosim.ontology.id_index import IdIndex

IDS = st.text("ab:é", max_size=4)


@given(st.lists(IDS, unique=True), st.lists(IDS | st.sampled_from(["a\0b", "\ud800"]), max_size=3), st.randoms())
def test_lookup_equals_list_index(ids, others, random):
    names = [*random.choices(ids, k=len(ids)), *others] if ids else others
    actual = IdIndex(ids).lookup_indices(names)
    expected = [ids.index(name) for name in names] if set(names) <= set(ids) else None
    assert (None if actual is None else actual.tolist()) == expected


@pytest.mark.parametrize("get_last_name", [lambda c: c.id, lambda c: c.label, lambda c: c])
def test_bulk_lookup_accepts_ids_labels_and_concepts(get_last_name, monkeypatch):
    monkeypatch.setattr("ontosim._core.jit.JIT_THRESHOLD", -1)
    health = ontosim.load("example:health")
    concepts = list(health)
    names = [concept.id for concept in concepts] * 50 + [get_last_name(concepts[7])]
    assert health.indices(names).tolist() == [*range(len(concepts))] * 50 + [7]
