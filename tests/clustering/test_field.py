import numpy as np
import pytest
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage

import ontosim
from ontosim.clustering import embedding
from ontosim.clustering.density import compute_entropy, compute_potential, compute_sigma_bounds, run_mean_shift
from ontosim.clustering.embedding import compute_concept_masses, compute_squared_distances
from ontosim.clustering.hierarchy import (
    Saddles,
    compute_edge_levels,
    cut_linkage,
    get_candidate_cluster_counts,
    merge_by_persistence,
    reindex_by_size,
)
from ontosim.clustering.interface import field_clusters
from ontosim.clustering.naming import BranchNamer
from ontosim.evaluation.clusters import ari

PEOPLE = [
    ("Employee", "Person"),
    ("Student", "Person"),
    ("Faculty", "Employee"),
    ("Manager", "Employee"),
    ("Professor", "Faculty"),
    ("Lecturer", "Faculty"),
    ("Graduate", "Student"),
    ("Undergraduate", "Student"),
]
AXES = ["Employee", "Student"]
# Mass, position, and the potential at sigma 0.1 and 0.2.
WORKED_EXAMPLE = {
    "Person": (1.0227, 0.4397, 0.4397, 1.0227, 1.2172),
    "Employee": (0.6218, 1, 0.36, 0.6218, 0.6619),
    "Student": (0.405, 0.36, 1, 0.405, 0.4267),
    "Faculty": (0.405, 0.6825, 0.2947, 0.6038, 0.929),
    "Manager": (0.15, 0.6825, 0.2947, 0.6038, 0.929),
    "Professor": (0.15, 0.5588, 0.2413, 0.3903, 0.9206),
    "Graduate": (0.15, 0.2947, 0.6825, 0.3, 0.4678),
}


def cluster_published(edges=PEOPLE, **options):
    return ontosim.cluster(ontosim.load(edges), method="published", representatives=AXES, **options)


def get_partition(result, excluded=()):
    members_by_cluster = {}
    for row in result:
        if row["concept_id"] not in excluded:
            members_by_cluster.setdefault(row["cluster"], set()).add(row["concept_id"])
    return set(map(frozenset, members_by_cluster.values()))


def get_distances_and_masses(result):
    return compute_squared_distances(result.positions, result.positions), np.bincount(result.position_of, result.mass)


@pytest.fixture(scope="module")
def tree():
    parents = np.random.default_rng(0).random(3000) * np.arange(3000)
    return ontosim.load([(f"c{i}", f"c{int(parents[i])}") for i in range(1, 3000)])


@pytest.mark.parametrize("name", WORKED_EXAMPLE)
def test_worked_masses_positions_and_potentials(name):
    result = cluster_published()
    row = result["concept_id"].index(name)
    position_index = result.position_of[row]
    potentials = [compute_potential(*get_distances_and_masses(result), sigma)[position_index] for sigma in (0.1, 0.2)]
    assert [result.mass[row], *result.positions[position_index], *potentials] == pytest.approx(
        WORKED_EXAMPLE[name], abs=1e-4
    )


def test_worked_entropy_and_search():
    result = cluster_published()
    squared_distances, masses = get_distances_and_masses(result)
    np.fill_diagonal(squared_distances, 0)
    entropies = [
        compute_entropy(squared_distances, masses, np.bincount(result.position_of), s) for s in (0.1, 0.2, 0.3)
    ]
    assert entropies == pytest.approx([2.1174, 2.1387, 2.149], abs=1e-4)
    assert compute_sigma_bounds(squared_distances) == pytest.approx((0.0635, 0.4267), abs=1e-4)
    assert result.sigma == pytest.approx(0.0638, abs=1e-4)


def test_worked_modes():
    narrow = cluster_published(sigma=0.1)
    assert len(get_partition(narrow)) == 5
    assert {"Faculty", "Manager", "Professor", "Lecturer"} in get_partition(narrow)
    assert narrow.summary()[0]["representative_id"] == "Faculty"
    mode_indices, modes = run_mean_shift(narrow.positions, get_distances_and_masses(narrow)[1], 0.1)
    position_index = narrow.position_of[narrow["concept_id"].index("Faculty")]
    assert modes[mode_indices[position_index]] == pytest.approx([0.6678, 0.2884], abs=1e-4)
    wide = get_partition(cluster_published(sigma=0.2))
    assert len(wide) == 3
    assert {frozenset(["Employee"]), frozenset(["Student"])} < wide


def test_worked_saddle():
    level = compute_edge_levels(np.array([[0.0, 1], [1, 0]]), np.array([0]), np.array([1]), np.array([2.0, 1]), 0.4)
    assert np.exp(level) == pytest.approx([0.6288], abs=1e-4)


def test_worked_normalized_positions():
    result = ontosim.cluster(ontosim.load(PEOPLE), k=3, representatives=AXES)
    positions_by_id = dict(zip(result["concept_id"], result.positions[result.position_of].tolist(), strict=True))
    assert [positions_by_id[name] for name in ("Lecturer", "Graduate", "Person")] == [[1, 0], [0, 1], [0, 0]]
    assert result.summary()["representative_id"] == ["Employee", "Student", "Person"]
    assert result.summary()[1]["influential"] == "Student; Graduate; Undergraduate"


def test_mode_below_noise_threshold_is_unassigned():
    result = cluster_published(sigma=0.1, noise=0.35)
    noise = [(row["concept_id"], row["representative_id"]) for row in result if row["cluster"] == 0]
    assert noise == [("Graduate", ""), ("Undergraduate", "")]
    assert len(result.merges) == 3


def test_mass_is_split_among_parents():
    ontology = ontosim.load([("a", "top"), ("b", "top"), ("c", "a"), ("c", "b")])
    side = 0.15 + 0.85 * 0.15 / 2
    assert compute_concept_masses(ontology.taxonomy) == pytest.approx([side, side, 0.15, 0.15 + 0.85 * 2 * side])


def test_worked_example_is_stable_under_leaf_edits():
    before = cluster_published(sigma=0.1)
    deleted = cluster_published([edge for edge in PEOPLE if edge[0] != "Manager"], sigma=0.1)
    added = cluster_published([*PEOPLE, ("AssistantProfessor", "Faculty")], sigma=0.1)
    assert get_partition(deleted) == get_partition(before, excluded=["Manager"])
    assert get_partition(added, excluded=["AssistantProfessor"]) == get_partition(before)


@pytest.mark.parametrize(
    ("options", "is_full_ontology"),
    [({"method": "published", "representatives": AXES, "sigma": 0.1}, True), ({"k": 5}, True), ({"k": 3}, False)],
)
@pytest.mark.parametrize("leaf", ["Manager", "AssistantProfessor"])
def test_swrc_partition_is_stable_under_leaf_removal(shared_data, options, is_full_ontology, leaf):
    swrc = ontosim.load(shared_data / "owl/swrc.owl")
    people = set(swrc.select(under="Person").tolist())

    def get_local_name(concept):
        return concept.iri.rpartition("#")[2]

    edges = [
        (get_local_name(concept), get_local_name(parent))
        for concept in swrc
        for parent in concept.parents
        if is_full_ontology or parent.index in people
    ]
    remaining_edges = [edge for edge in edges if edge[0] != leaf]
    assert len(remaining_edges) == len(edges) - 1
    with_leaf, without_leaf = (
        ontosim.cluster(ontosim.load(edge_list), **options) for edge_list in (edges, remaining_edges)
    )
    assert len(get_partition(without_leaf)) > 2
    assert get_partition(with_leaf, excluded=[leaf]) == get_partition(without_leaf)


@pytest.mark.parametrize("method", ["field", "published"])
def test_levels_nest_and_each_cluster_has_a_representative(tree, method):
    result = ontosim.cluster(tree, k=9, method=method)
    assert is_valid_linkage(result.merges)
    assert is_monotonic(result.merges)
    assert sum(np.array_equal(level.assignment, result.assignment) for level in result.levels) == 1
    for coarse, fine in zip(result.levels, result.levels[1:], strict=False):
        assert len(set(zip(coarse.assignment, fine.assignment, strict=True))) == fine.assignment.max()
    for assignment, representatives in result.levels:
        assert len(representatives) == assignment.max()
        if method == "published":
            assert assignment[representatives].tolist() == list(range(1, assignment.max() + 1))
        assert (np.diff(np.bincount(assignment)[1:]) <= 0).all()


def get_cluster_names(edges, *clusters):
    """Return the names of `clusters`, followed by that of a cluster of all remaining concepts."""
    ontology = ontosim.load(edges)
    assignment = np.full(len(ontology), len(clusters) + 1)
    for cluster_id, members in enumerate(clusters, start=1):
        assignment[ontology.indices(members)] = cluster_id
    taxonomy = ontology.taxonomy
    names = BranchNamer(taxonomy, np.arange(len(ontology)), taxonomy.descendant_counts)(assignment)
    return [name.format_label(ontology.names.__getitem__) for name in names]


def make_star_edges(top, n):
    return [(f"{top}{i}", top) for i in range(n)]


def test_name_is_common_ancestor_or_branch_list():
    assert get_cluster_names(PEOPLE, ["Graduate", "Undergraduate"])[0] == "Student"
    mixed = ["Faculty", "Professor", "Lecturer", "Manager", "Graduate"]
    assert get_cluster_names(PEOPLE, mixed)[0] == "Employee"  # It covers four of the five.
    sizes = {"a": 30, "b": 5, "c": 4, "d": 3, "e": 2}
    edges = [edge for top, n in sizes.items() for edge in [(top, "root"), *make_star_edges(top, n)]]
    branch = {top: [top, *(leaf for leaf, _ in make_star_edges(top, n))] for top, n in sizes.items()}
    assert get_cluster_names(edges, branch["a"]) == ["a", "b, c, d and others"]
    assert get_cluster_names(edges, branch["b"] + branch["c"])[0] == "b and c"
    assert get_cluster_names(edges, ["a1", "a2", "a3"])[0] == "a: a1, a2 and others"


@pytest.mark.parametrize("seed", range(5))
def test_default_clusters_have_min_size_and_accurate_unique_names(seed):
    parents = np.random.default_rng(seed).random(600) * np.arange(600)
    ontology = ontosim.load([(f"c{i}", f"c{int(parents[i])}") for i in range(1, 600)])
    result = ontosim.cluster(ontology)
    assert min(result.summary()["size"]) >= 3
    for level in result.levels:
        assert len(set(result.labels(level))) == level.assignment.max()
        for cluster_id, name in enumerate(result.names(level), start=1):
            descendants = np.concatenate([ontology.taxonomy.get_descendants(top) for top in name.concepts])
            coverage = np.isin(result.indices[level.assignment == cluster_id], descendants).mean()
            if name.common is None:
                assert (coverage < 1) == name.has_others
            else:
                assert coverage >= 0.8


def test_min_size_applies_to_central_basin():
    # A star: a central basin of size 1 and three basins of size 10. Cutting all edges would isolate it.
    pairs = np.array([[0, 1], [0, 2], [0, 3]])
    saddles = Saddles(pairs, np.zeros(3), np.array([3.0, 1, 2]), np.ones(3), np.array([1, 10, 10, 10]))
    merges = merge_by_persistence(saddles, 3)
    assert list(get_candidate_cluster_counts(merges, 8)) == [3]
    assert reindex_by_size(cut_linkage(merges, 3)).tolist() == [1, 2, 1, 3]


def test_small_top_branches_get_their_own_axes():
    edges = [("trunk", "root"), ("aside", "root")]
    for large_branch in "ab":
        edges += [
            (large_branch, "trunk"),
            *make_star_edges(large_branch, 10),
            *(edge for i in range(10) for edge in make_star_edges(f"{large_branch}{i}", 40)),
        ]
    for top in "xyz":
        edges += [(top, "trunk"), *make_star_edges(top, 9)]
    result = ontosim.cluster(ontosim.load(edges), representatives=8)
    label_by_id = dict(zip(result["concept_id"], result["representative_label"], strict=True))
    assert [label_by_id[f"{top}0"] for top in "xyz"] == ["x", "y", "z"]


def test_finds_branches_despite_many_root_leaves():
    edges = [edge for top in "abcd" for edge in [(top, "root"), *make_star_edges(top, 30)]] + make_star_edges(
        "root", 5000
    )
    assert set(ontosim.cluster(ontosim.load(edges)).labels()) == {"root", *"abcd"}


def test_hpo_organ_systems_are_separate_clusters(shared_data):
    hpo = ontosim.load(shared_data / "hpo/hp.obo.gz")
    names = ontosim.cluster(hpo).labels()
    for organ in ("respiratory system", "endocrine system", "ear", "eye"):
        assert f"Abnormality of the {organ}" in names


def test_large_mixed_go_cluster_is_split(shared_data):
    go = ontosim.load(shared_data / "go/go-basic-2021-12.obo.gz")
    result = ontosim.cluster(go)
    apoptosis = go.indices("apoptotic process")[0]
    name = result.names()[result.assignment[apoptosis] - 1]
    assert name.common in go.taxonomy.ancestors.get_row(apoptosis).tolist()


def test_result_is_independent_of_thread_count(tree):
    results = []
    try:
        for threads in (1, 4):
            ontosim.set_threads(threads)
            result = ontosim.cluster(tree)
            results.append((list(result.rows()), result.merges.tobytes(), result.positions.tobytes()))
    finally:
        ontosim.set_threads(None)
    assert results[0] == results[1]


def test_frozen_reproduces_result_and_warns_of_missing_representatives(tree):
    result = ontosim.cluster(tree)
    assert list(ontosim.cluster(tree, frozen=result.frozen).rows()) == list(result.rows())
    frozen = result.frozen._replace(representatives=(*result.frozen.representatives, "gone"))
    with pytest.warns(ontosim.OntosimWarning, match="gone"):
        ontosim.cluster(tree, frozen=frozen)


def test_within_a_branch_or_a_list():
    people = ontosim.load(PEOPLE)
    branch = ontosim.cluster(people, within="Employee")
    assert set(branch["concept_id"]) == {"Employee", "Faculty", "Manager", "Professor", "Lecturer"}
    leaves = ontosim.cluster(people, k=2, within=["Professor", "Lecturer", "Graduate", "Undergraduate"])
    assert get_partition(leaves) == {frozenset(["Professor", "Lecturer"]), frozenset(["Graduate", "Undergraduate"])}


def test_positions_from_another_measure():
    people = ontosim.load(PEOPLE)
    result = ontosim.cluster(people, k=3, measure=ontosim.measure("lin", people))
    assert {"Student", "Graduate", "Undergraduate"} in get_partition(result)


@pytest.mark.parametrize("max_positions", [40, 2000])
def test_recovers_blobs_with_position_limit(monkeypatch, max_positions):
    monkeypatch.setattr(embedding, "MAX_POSITIONS", max_positions)
    truth = np.arange(300) % 3
    points = 10 * np.eye(3)[truth] + np.random.default_rng(0).normal(size=(300, 3)) / 2
    assert ari(truth, field_clusters(points, np.ones(300), 3)) == 1


def test_few_or_equal_points():
    assert field_clusters(np.empty((0, 2)), [], 2).tolist() == []
    assert field_clusters([[1, 1]] * 3, [1] * 3, 2).tolist() == [1, 1, 1]
    assert field_clusters([[0], [1]], [1, 1], 2).tolist() == [1, 2]


def test_flat_and_tiny_ontologies():
    with pytest.raises(ontosim.OptionError, match="flat"):
        ontosim.cluster(ontosim.load([(f"c{i}", "top") for i in range(50)]))
    assert ontosim.cluster(ontosim.load([("a", "top")]))["representative_label"] == ["top", "top"]
    for method in ("field", "published"):
        assert ontosim.cluster(ontosim.load(PEOPLE), within="Manager", method=method)["cluster"] == [1]
    with pytest.warns(ontosim.OntosimWarning, match="fewer than k=50"):
        ontosim.cluster(ontosim.load(PEOPLE), k=50)


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"method": "other"},
        {"sigma": 0},
        {"noise": 1},
        {"within": []},
        {"representatives": 0},
        {"method": "published", "noise": 99},
        {"method": "published", "min_size": 2},
    ],
    ids=str,
)
def test_rejects_invalid_options(options):
    with pytest.raises(ontosim.OptionError):
        ontosim.cluster(ontosim.load(PEOPLE), **options)
