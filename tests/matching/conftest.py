from itertools import count

import pytest
from ontology_pairs import A, B

import ontosim

PREFIXES = """@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
"""


@pytest.fixture(scope="module")
def build_ontologies(tmp_path_factory):
    """Two ontologies from Turtle, or from lists of labels."""
    directory, counter = tmp_path_factory.mktemp("ontologies"), count()

    def build_ontology(base, body):
        if not isinstance(body, str):
            body = "".join(f':C{n} a owl:Class; rdfs:label "{label}" .' for n, label in enumerate(body))
        path = directory / f"{next(counter)}.ttl"
        path.write_text(f"{PREFIXES}@prefix : <{base}> .\n{body}", encoding="utf-8")
        return ontosim.load(path, cache=False)

    return lambda source, target: (build_ontology(A, source), build_ontology(B, target))
