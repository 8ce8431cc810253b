from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_score

import ontosim
from ontosim.clustering.partition import compute_average_linkage, cut_without_outliers
from ontosim.clustering.theme_names import neutralize_direction
from ontosim.evaluation.releases import changes

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")

# Each name's parent is the name without its last letter, and its aspect is its first letter.
NAMES = ["p", "pa", "paa", "paaa", "paab", "paac", "pb", "pba", "pbaa", "pbab", "pbac", "f", "fa", "faa"]
A, B = ["X:paaa", "X:paab", "X:paac"], ["X:pbaa", "X:pbab", "X:pbac"]


@pytest.fixture
def load_ontology(tmp_path):
    def build_ontology(names=NAMES, **parents):
        parents = {name: name[:-1] for name in names} | parents
        stanzas = [
            f"[Term]\nid: X:{name}\nname: {name}\nnamespace: {name[0]}\n" + (f"is_a: X:{parent}\n" if parent else "")
            for name, parent in parents.items()
        ]
        (tmp_path / "x.obo").write_text("\n".join(stanzas))
        return ontosim.load(tmp_path / "x.obo")

    return build_ontology


def test_representative_has_minimum_p_value(load_ontology):
    p_values = dict(zip(B + A, [0.3, 0.1, 0.2, 0.5, np.nan, 0.4], strict=True))
    result = ontosim.cluster(load_ontology(), p_values)
    assert result["concept_id"] == B + A
    assert result["representative_label"] == ["pbab"] * 3 + ["paac"] * 3


@pytest.mark.parametrize("step", [1, -1])
def test_ties_break_by_typicality_then_id(load_ontology, step):
    result = ontosim.cluster(load_ontology(), dict.fromkeys([*A, *B, "X:pba"][::step], 1e-30), 2)
    assert result.summary()["representative_label"] == ["pba", "paaa"]


def test_root_is_not_a_representative(load_ontology):
    assert ontosim.cluster(load_ontology(), {"X:f": 1e-9, "X:fa": 0.1}, 1)["representative_id"] == ["X:fa"] * 2


def test_aspects_never_merge(load_ontology):
    with pytest.warns(ontosim.OntosimWarning, match="2 aspects, which never merge"):
        assert ontosim.cluster(load_ontology(), [*A, "X:fa"], 1).assignment.tolist() == [1, 1, 1, 2]
    for level in ontosim.cluster(load_ontology(), NAMES, 6).levels:
        assert not set(level.assignment[:11]) & set(level.assignment[11:])


@pytest.mark.parametrize(
    ("terms", "expected"), [(A[:1], [1]), (A[:2], [1, 1]), ([A[0], B[0]], [1, 2]), (A[:1] * 2, [1])]
)
def test_lists_of_one_or_two_terms(load_ontology, terms, expected):
    assert ontosim.cluster(load_ontology(), terms).assignment.tolist() == expected


def test_few_similar_terms_form_one_theme(load_ontology):
    assert ontosim.cluster(load_ontology(), ["X:pa", "X:paa", "X:paaa"]).assignment.tolist() == [1, 1, 1]


def test_themes_are_independent_of_input_order():
    health = ontosim.load("example:health")
    rng = np.random.default_rng(0)
    for size in (3, 10, 40):
        terms = rng.choice([concept.id for concept in health], size, replace=False).tolist()
        p_values = dict(zip(terms, rng.choice([0, 0.01, 0.01, np.nan], size).tolist(), strict=True))
        forward, backward = (ontosim.cluster(health, dict([*p_values.items()][::step])) for step in (1, -1))
        assert forward["representative_id"] == backward["representative_id"][::-1]


def test_rejects_empty_list_and_invalid_p_value(load_ontology):
    with pytest.raises(ontosim.OptionError, match="no concepts"):
        ontosim.cluster(load_ontology(), [])
    with pytest.raises(ontosim.OptionError, match="between 0 and 1"):
        ontosim.cluster(load_ontology(), {"X:pa": 12.0})


def test_flat_ontology_gives_singleton_themes(load_ontology):
    names = ["pa", "pb", "pc", "pd", "pe"]
    with pytest.warns(ontosim.OntosimWarning, match="singleton theme"):
        assert ontosim.cluster(load_ontology(["p", *names]), names).assignment.tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("measure", ["resnik", "lin", "context"])
def test_other_measures(load_ontology, measure):
    assert ontosim.cluster(load_ontology(), A + B, 2, measure=measure).assignment.tolist() == [1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize("k", [3, 8, 20])
def test_silhouette_is_at_least_that_of_average_linkage(k):
    health = ontosim.load("example:health")
    terms = [concept.id for concept in health][::2]
    distances = (1 - ontosim.measure("wang", health).matrix(terms).values).round(10)
    linkage_labels = cut_tree(linkage(squareform(distances), "average"), k).ravel()
    result = ontosim.cluster(health, terms, k)
    assert len(result.representatives) == k
    assert result.silhouette == pytest.approx(silhouette_score(distances, result.assignment, metric="precomputed"))
    assert result.silhouette >= silhouette_score(distances, linkage_labels, metric="precomputed") - 1e-9


@pytest.mark.parametrize("decimals", [0, 9])
def test_average_linkage_matches_scipy(decimals):
    condensed = pdist(np.random.default_rng(0).normal(size=(60, 3))).round(decimals)
    assert compute_average_linkage(squareform(condensed), np.zeros(60)) == pytest.approx(linkage(condensed, "average"))


def test_outlier_does_not_take_one_of_the_k_clusters():
    distances = squareform(pdist(np.array([*[0.0] * 10, *[0.2] * 10, 0.9])[:, None]))
    merges = compute_average_linkage(distances, np.zeros(21))
    labels = cut_without_outliers(distances, merges, np.zeros(21), 2)
    assert (labels == labels[-1]).tolist() == [False] * 10 + [True] * 11


def test_regulation_joins_its_target():
    terms = ["mitosis", "cholesterol biosynthetic process"]
    terms += ["regulation of mitosis", "regulation of cholesterol biosynthesis"]
    assert ontosim.cluster(ontosim.load("example:processes"), terms, 2).assignment.tolist() == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("label", "member", "expected"),
    [
        ("negative regulation of growth", "positive regulation of aging", "regulation of growth"),
        ("negative regulation of growth", "regulation of growth", "negative regulation of growth"),
        ("activation of MAPK activity", "negative regulation of MAPK cascade", "regulation of MAPK activity"),
        ("T cell activation", "negative regulation of T cell activation", "T cell activation"),
        ("kinase inhibitor activity", "kinase activator activity", "kinase regulator activity"),
        ("Increased body weight", "Decreased body weight", "Altered body weight"),
        ("Hypotonia", "Hypertonia", "Hypotonia or Hypertonia"),
    ],
)
def test_name_asserts_no_direction_that_a_member_contradicts(label, member, expected):
    assert neutralize_direction(label, [label, member]) == expected


def test_changes_are_invariant_to_cluster_labels(load_ontology):
    old = ontosim.cluster(load_ontology(), [*A, *B, "X:paa"], 2)
    new = ontosim.cluster(load_ontology(paac="pba", pbad="pba"), [*A, *B, "X:pbad"], 2)
    assert (old.assignment[0], new.assignment[0]) == (1, 2)
    result = changes(old, new)
    rows = [(row["change"], row["concept_label"], row["old_cluster"], row["cluster"]) for row in result.table]
    assert rows == [("moved", "paac", 1, 2), ("added", "pbad", 0, 2), ("removed", "paa", 1, 0)]
    # Of 15 pairs, 6 share an old cluster, 7 share a new cluster, and 4 share both.
    assert result.ari == pytest.approx((4 - 6 * 7 / 15) / (6.5 - 6 * 7 / 15))


def test_guide_example_runs(tmp_path, monkeypatch):
    guide = (Path(__file__).parents[2] / "docs" / "cluster.md").read_text()
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec(guide.partition("```python")[2].partition("```")[0], namespace)
    assert namespace["themes"]["representative_label"] == ["Dentist", "Dentist", "Joint", "Joint"]
    assert (len(namespace["table"]), namespace["agreement"]) == (0, 1)
