"""Lookups of single entities, which avoid building the lists and dictionaries of all of them."""

import ontosim


def test_ids_and_labels_are_found_before_and_after_the_dictionary_is_built():
    ids = sorted(["é", *(f"c{number}" for number in range(100))])
    edges = [(concept_id, ids[0]) for concept_id in ids[1:]]
    for index in (0, 50, 100):
        ontology = ontosim.load(edges)
        assert (ontology.find_index(ids[index]), ontology.get_label(index)) == (index, ids[index])
        assert "numbers" not in vars(ontology)
    assert [ontology.find_index(name) for name in ("", "c5x", "ü", *ids)] == [None, None, None, *range(101)]
