import json

import pytest

from ontosim.errors import InputError
from ontosim.formats.ontologies.obographs import read_obographs
from ontosim.ontology.axioms import OBO, OBO_IN_OWL
from ontosim.ontology.document import Kind, Link


def test_iris_are_converted_to_obo_ids():
    meta = {
        "synonyms": [{"pred": "hasNarrowSynonym", "val": "paw"}],
        "subsets": [OBO + "x#slim"],
        "basicPropertyValues": [{"pred": OBO_IN_OWL + "hasAlternativeId", "val": "X:9"}],
    }
    nodes = [
        {"id": OBO + "X_1", "type": "CLASS", "lbl": "hand", "meta": meta, "unknown": [1]},
        {"id": OBO + "X_8", "type": "CLASS", "lbl": "old", "meta": {"deprecated": True}},
        {"id": OBO + "X_9", "type": "CLASS", "meta": {"deprecated": True}},
    ]
    edges = [{"sub": OBO + "X_1", "pred": OBO + f"x#{r}", "obj": OBO + "X_2"} for r in ("part_of", "near")]
    document = read_obographs(json.dumps({"graphs": [{"nodes": nodes, "edges": edges}]}).encode())
    assert document.is_classified
    assert document.declared[Kind.OBSOLETE] == ["X:8"]
    assert set(document.links) == {("BFO:0000050", Link.SOME), ("near", Link.SOME)}
    texts = [document.texts[field, ""].values for field in ("NARROW", "subset", "alt_id")]
    assert texts == [["paw"], ["slim"], ["X:9"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"graphs": []}', "no graph"),
        (b'{"graphs":\n[}', "line 2"),
        (b'{"graphs":\n[', "line 2: .*truncated"),
        (b'{"graphs": [{"nodes": [{}]}]}', r"graphs\[0\].nodes\[0\]"),
        pytest.param(b'{"x":' + b"[" * 5_000_000, "nests", id="deep"),
    ],
)
def test_errors(data, message):
    with pytest.raises(InputError, match=message):
        read_obographs(data)
