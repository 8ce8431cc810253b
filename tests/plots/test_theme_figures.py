from itertools import combinations

import pytest
from matplotlib.patches import Rectangle
from PIL import Image

import ontosim
from ontosim import plots

FIGURES = [plots.theme_dot_plot, plots.theme_treemap, plots.theme_heat_map]


@pytest.fixture(scope="module")
def themes():
    genes = ontosim.load_annotations("example:process-genes", ontosim.load("example:processes", cache=False))
    return ontosim.enrich("example:gene-lists", genes, k=12, min_size=5)


def get_labels(figure):
    axes = figure.axes[0]
    return [text for text in (*axes.texts, *axes.get_yticklabels()) if axes.axison or text in axes.texts]


@pytest.mark.parametrize("draw", FIGURES)
def test_labels_are_whole_and_do_not_overlap(themes, draw):
    labels = get_labels(draw(themes))
    summary = themes.summary()
    best = summary[int(summary["p_adjusted"].argmin())]
    assert labels[0].get_text().replace("\n", " ") == f"{best['cluster_name']} ({best['size']})"
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(labels, 2))


def test_dot_plot_has_a_panel_per_condition_with_the_best_p_value(themes):
    panels = plots.theme_dot_plot(themes).axes
    assert [panel.get_title() for panel in panels] == ["infected", "dividing"]
    for panel in panels:
        best = min(row["p_adjusted"] for row in themes if row["condition"] == panel.get_title())
        assert 10 ** -max(dots.get_offsets()[:, 0].max() for dots in panel.collections) == pytest.approx(best)


def test_every_treemap_tile_contains_its_label(themes):
    axes = plots.cluster_treemap(themes).axes[0]
    tiles = [patch for patch in axes.patches if isinstance(patch, Rectangle) and patch.get_fill()]
    assert len(tiles) > 12
    for tile, label in zip(tiles, axes.texts, strict=True):
        assert all(tile.get_window_extent().contains(*corner) for corner in label.get_window_extent().corners())


def test_method_is_in_the_metadata_without_the_caption(themes, tmp_path):
    figure = plots.theme_dot_plot(themes)
    for extension in ("png", "svg"):
        plots.save(figure, tmp_path / f"bare.{extension}", caption=False)
    plots.save(figure, tmp_path / "full.svg")
    with Image.open(tmp_path / "bare.png") as image:
        assert "Benjamini" in image.info["Description"]
    assert [(tmp_path / name).read_text().count("hypergeometric") for name in ("bare.svg", "full.svg")] == [1, 2]


def test_dot_plot_requires_p_values(themes):
    with pytest.raises(ontosim.OptionError, match="needs p-values"):
        plots.theme_dot_plot(ontosim.cluster(themes.ontology, ["mitosis", "glycolysis"]))
    with pytest.raises(ontosim.OptionError, match="themes of a list"):
        plots.theme_dot_plot(ontosim.cluster(themes.ontology))
