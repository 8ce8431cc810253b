"""Set measures on real annotations, against hpo3 and the scores that Cardoso et al. published."""

import csv

import numpy as np
import pytest

import ontosim

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")


def read_columns(path, delimiter):
    with path.open() as stream:
        return {name: cells for name, *cells in zip(*csv.reader(stream, delimiter=delimiter), strict=True)}


def test_disease_scores_match_hpo3(shared_data):
    subjects, objects, scores = read_columns(shared_data / "expected/hpo-diseases.hpo3.tsv", "\t").values()
    hp = ontosim.load(shared_data / "hpo/hp.obo.gz")
    diseases = ontosim.load_annotations(shared_data / "hpo/omim-annotations.tsv.gz", hp)
    measure = ontosim.set_measure("best_match_average", ontosim.measure("resnik", hp, diseases))
    expected = pytest.approx(list(map(float, scores)), abs=1e-5)
    assert len(scores) == 500
    assert measure.entity_pairs(diseases, subjects, objects).tolist() == expected
    matrix = measure.matrix(*({n: diseases[d] for n, d in enumerate(side)} for side in (subjects, objects)))
    assert matrix.values.diagonal().tolist() == expected


@pytest.fixture(scope="module")
def yeast(shared_data):
    go = ontosim.load(shared_data / "go/go-basic-2019-10.obo.gz", relations=["is_a"])
    proteins = ontosim.load_annotations(shared_data / "go/goa_yeast-2019-10.gaf.gz", go)
    return ontosim.measure("resnik", go, ic="seco"), proteins


@pytest.mark.parametrize("file", ["kgsim-MF_SC3.csv", "kgsim-PPI_SC3.csv"])
@pytest.mark.parametrize(("name", "column"), [("best_match_average", "BMA Seco"), ("simgic", "GIC Seco")])
def test_yeast_scores_correlate_with_published_scores(shared_data, yeast, file, name, column):
    (resnik, proteins), published = yeast, read_columns(shared_data / "judgements" / file, ";")
    measure = ontosim.set_measure(name, resnik)
    subjects, objects = published["Uniprot ID1"], published["Uniprot ID2"]
    scores = measure.entity_pairs(proteins.select(subjects + objects), subjects, objects)
    is_scored = ~np.isnan(scores)  # A few proteins have no annotation after filtering.
    assert is_scored.mean() > 0.95
    assert np.corrcoef(scores[is_scored], np.array(published[column], dtype=float)[is_scored])[0, 1] >= 0.98
