"""Real ontologies, against the scores of hpo3, goatools and NLTK."""

import csv
from functools import cache

import pytest

import ontosim

HPO = ("hpo/hp.obo.gz", "hpo/omim-annotations.tsv.gz")
GO = ("go/go-2019-01.obo.gz", "go/human-process-annotations.tsv.gz")
WORDNET = ("wordnet/wordnet-nouns.obo.gz", None)


@pytest.fixture(scope="module")
def load_inputs(shared_data):
    @cache
    def load(ontology_file, annotation_file):
        ontology = ontosim.load(shared_data / ontology_file, relations=["is_a"])
        return ontology, annotation_file and ontosim.load_annotations(shared_data / annotation_file, ontology)

    return load


@pytest.mark.parametrize(
    ("table", "name", "files"),
    [
        ("hpo-pairs.hpo3", "resnik", HPO),
        ("hpo-pairs.hpo3", "lin", HPO),
        ("go-pairs.goatools", "resnik", GO),
        ("go-pairs.goatools", "lin", GO),
        ("go-wang.goatools", "wang", GO),
        ("wordnet-pairs.nltk", "path", WORDNET),
        ("wordnet-pairs.nltk", "leacock_chodorow", WORDNET),
    ],
)
def test_scores_match_reference_tools(shared_data, load_inputs, table, name, files):
    with (shared_data / "expected" / f"{table}.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    ontology, annotations = load_inputs(*files)
    measure = ontosim.measure(name, ontology, annotations=annotations)
    scores = measure.pairs([row["subject_id"] for row in rows], [row["object_id"] for row in rows])
    assert len(rows) > 500
    assert scores.tolist() == pytest.approx([float(row[name]) for row in rows], abs=1e-5)


def test_contradictory_concepts_are_not_neighbors(shared_data):
    pizza = ontosim.load(shared_data / "owl" / "pizza.owl")
    nearest = ontosim.measure("dong", pizza).similar("VegetarianPizza", k=10)["object_id"]
    assert len(nearest) == 10
    assert pizza["MeatyPizza"].id not in nearest
