from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA

import ontosim
from ontosim import plots
from ontosim.cli.app import run
from ontosim.clustering.interface import cluster
from ontosim.errors import OptionError
from ontosim.plots.cluster_groups import build_child_dendrogram, build_group_tree
from ontosim.plots.cluster_plane import compute_explained_variance, compute_potential_grid, project_clustering
from ontosim.plots.packing import compute_tiles, pack_discs

FIGURES = [plots.cluster_map, plots.cluster_dendrogram, plots.cluster_treemap]


@pytest.fixture(scope="module")
def health():
    return cluster(ontosim.load("example:health"), k=8)


@pytest.fixture(autouse=True)
def _in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_svg_text(name):
    return " ".join(element.text for element in ElementTree.parse(name).findall(".//{*}text"))


def test_tiles_match_published_squarified_example():
    boxes = np.array(compute_tiles([6, 6, 4, 3, 2, 2, 1], (0, 0, 6, 4)))
    assert boxes[:, 2] * boxes[:, 3] == pytest.approx([6, 6, 4, 3, 2, 2, 1])
    assert boxes[:, 2] == pytest.approx([3, 3, 12 / 7, 9 / 7, 1.2, 1.2, 0.6])
    assert boxes[-1, :2] + boxes[-1, 2:] == pytest.approx([6, 4])


def test_discs_move_only_to_resolve_overlaps():
    rng = np.random.default_rng(0)
    targets, radii = rng.normal(size=(60, 2)), rng.uniform(0.1, 2, 60)
    assert (pdist(pack_discs(targets, radii)) > pdist(radii[:, None], lambda a, b: (a + b)[0]) - 1e-5).all()
    assert pack_discs(targets * 1000, radii) == pytest.approx(targets * 1000)


def test_grid_matches_analytic_potential():
    x, y, values = compute_potential_grid(np.array([[0.0, 0], [1, 0]]), np.array([2.0, 1]), 0.4)
    x, y = np.meshgrid(x, y)
    expected = 2 * np.exp(-(x**2 + y**2) / 0.16) + np.exp(-((x - 1) ** 2 + y**2) / 0.16)
    assert values == pytest.approx(expected, abs=0.04)


def test_explained_variance_matches_scikit_learn_pca(health):
    analysis = PCA(2, svd_solver="full")
    points = analysis.fit_transform(health.positions[health.position_of])
    explained_variance = compute_explained_variance(health, np.arange(len(points)), points)
    assert explained_variance == pytest.approx(analysis.explained_variance_ratio_.sum())


def test_projection_separates_clusters_and_concepts(health):
    distances = squareform(pdist(project_clustering(health, build_group_tree(health)).points))
    assert distances[health.assignment[:, None] != health.assignment].min() > 2
    assert squareform(distances).min() > 0.9


def test_dendrogram_heights_match_cophenetic_distances(health):
    root = build_group_tree(health)
    order, brackets = build_child_dendrogram(health, root)
    modes = [health.heart_of[root.children[child].rows[0]] for child in order]
    adjacent_heights = squareform(cophenet(health.merges))[modes[:-1], modes[1:]]
    assert sorted(brackets[:, 1, 1]) == pytest.approx(sorted(np.log1p(adjacent_heights)))


def test_map_labels_do_not_overlap(health):
    crowded = cluster(health.ontology, k=30)
    figure = plots.cluster_map(crowded, ["Condition", "Procedure"])
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) > 10
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_caption_mentions_projection_only_if_projected(health):
    plots.save(plots.cluster_map(health), "many.svg")
    assert "% of the variance" in read_svg_text("many.svg")
    two = cluster(health.ontology, method="published", representatives=["Condition", "Procedure"], sigma=0.1)
    plots.save(plots.cluster_map(two), "two.svg")
    assert "projection" not in read_svg_text("two.svg")
    with pytest.raises(OptionError, match="two different representatives"):
        plots.cluster_map(two, ["Condition", "Dentist"])


@pytest.mark.parametrize("draw", FIGURES)
def test_figures_are_labeled_and_deterministic(health, draw):
    for name in ("a.svg", "b.svg"):
        plots.save(draw(health), name)
    assert Path("a.svg").read_bytes() == Path("b.svg").read_bytes()
    assert all(label in read_svg_text("a.svg") for label in health.summary()["representative_label"])


@pytest.mark.parametrize("draw", FIGURES)
def test_long_branch_list_is_truncated_to_first_branch(draw):
    tops = [letter * 40 for letter in "abc"]
    clustering = cluster(ontosim.load([(f"{top}{i}", top) for top in tops for i in range(2)]), k=1)
    labels = [text.get_text().replace("\n", " ") for text in draw(clustering).axes[0].texts]
    assert labels[0].startswith(f"{tops[0]} and others")


@pytest.mark.parametrize("n", [1, 2])
def test_draws_one_or_two_concepts(n):
    Path("z.obo").write_text("".join(f"[Term]\nid: Z:{i}\nname: $x^${i}\n\n" for i in range(n)))
    clustering = cluster(ontosim.load("z.obo"), [f"Z:{i}" for i in range(n)], k=n)
    for draw in FIGURES:
        plots.save(draw(clustering), "f.svg")
        assert "$x^$0" in read_svg_text("f.svg")
    assert "$x^$0" in plots.cluster_page(clustering)


def test_command_draws_requested_figure():
    command = ["cluster", "example:health", "-o", "c.tsv"]
    for options, expected in [
        (["--plot", "f.svg"], "gaps are not to scale"),
        (["--plot", "f.svg", "--axes", "Condition", "Procedure"], "Condition and Procedure"),
        (["--plot", "f.svg", "--figure", "treemap"], "Areas"),
        (["--plot", "f.html"], "<canvas"),
    ]:
        assert run(command + options) == 0
        assert expected in Path(options[1]).read_text()
    assert run([*command, "--figure", "map"]) == 2
    assert run([*command, "--plot", "g.html", "--figure", "map"]) == 2
