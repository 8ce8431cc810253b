import numpy as np
import pytest

import ontosim
from ontosim.cli.app import run
from ontosim.evaluation.clusters import ari

EDGES = [(f"{organ} {i}", organ) for organ in ("eye", "heart", "skin") for i in range(4)]
EDGES += [(organ, "root") for organ in ("eye", "heart", "skin")]
PATIENTS = {
    "p1": ["eye 0", "eye 1"],
    "p2": ["eye 0", "eye 2"],
    "p3": ["eye 0", "eye 1", "skin 0"],
    "p4": ["heart 0", "heart 1"],
    "p5": ["heart 0", "heart 1", "heart 2"],
}


@pytest.fixture(scope="module")
def ontology():
    return ontosim.load(EDGES)


def test_clusters_are_described_by_their_shared_concepts(ontology):
    result = ontosim.cluster(ontology, entities=PATIENTS)
    assert result["cluster"].tolist() == [1, 1, 1, 2, 2]
    assert result.summary()["shared_concepts"] == ["eye 0 (3/3); eye 1 (2/3)", "heart 0 (2/2); heart 1 (2/2)"]
    assert result["cluster_name"][0] == "eye 0; eye 1"
    assert result["representative_id"][0] == "p1"


@pytest.mark.parametrize("name", ["simgic", "simui", "best_match_average"])
def test_any_set_measure_and_any_input_order(ontology, name):
    measure = ontosim.set_measure(name, ontosim.measure("resnik", ontology))
    result = ontosim.cluster(ontology, k=2, entities=dict(reversed(PATIENTS.items())), measure=measure)
    assert result["cluster"].tolist() == [2, 2, 1, 1, 1]


def test_entity_without_concepts_is_in_cluster_zero(ontology):
    with pytest.warns(ontosim.OntosimWarning, match="p0"):
        assert ontosim.cluster(ontology, entities={"p0": [], "p1": ["eye 0"]})["cluster"].tolist() == [0, 1]


def test_command_reads_a_table_and_draws_the_heat_map(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "o.csv").write_text("child,parent\n" + "".join(f"{a},{b}\n" for a, b in EDGES))
    (tmp_path / "p.csv").write_text("patient,concept\n" + "".join(f"{p},{t}\n" for p in PATIENTS for t in PATIENTS[p]))
    assert run(["cluster", "o.csv", "--entities", "p.csv", "--summary", "--plot", "p.svg"]) == 0
    assert "p1|" in capsys.readouterr().out
    assert "heart 0; heart 1 (2)" in (tmp_path / "p.svg").read_text()
    assert run(["cluster", "o.csv", "--entities", "p.csv", "--levels"]) == 2


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
def test_patients_cluster_by_diagnosis(shared_data):
    hp = ontosim.load(shared_data / "hpo/hp.obo.gz")
    diagnoses = dict(line.split() for line in (shared_data / "hpo/cases-diagnoses.tsv").read_text().splitlines()[1:])
    names, counts = np.unique(list(diagnoses.values()), return_counts=True)
    selected = {case: name for case, name in diagnoses.items() if name in names[np.argsort(-counts)[:6]]}
    cases = ontosim.load_annotations(shared_data / "hpo/cases.tsv", hp).select(selected)
    assert (
        ari(ontosim.cluster(hp, k=6, entities=cases).assignment, np.array(list(selected.values()))) > 0.5
    )  # A random assignment scores 0.
