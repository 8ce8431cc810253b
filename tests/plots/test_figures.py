import os
import subprocess
import sys
from itertools import combinations, pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.cluster.hierarchy import dendrogram, linkage

import ontosim
from ontosim import plots
from ontosim.cli.app import run
from ontosim.engine.results import Axis, Matrix
from ontosim.plots.layers import compute_layered_layout
from ontosim.plots.trees import cluster_rows

MARKUP_LABEL = "$x^$ <b>&\x1b</b>"
TERMS = {
    1: "animal",
    2: "mammal\nis_a: Z:1",
    3: "cat\nis_a: Z:2",
    4: f"{MARKUP_LABEL}\nis_a: Z:2",
    5: "tail\nrelationship: part_of Z:3",
    6: "hen\nis_a: Z:7\nis_a: Z:1",
    7: "egg\nis_a: Z:6",
    8: "rock",
}


@pytest.fixture(autouse=True)
def lin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("z.obo").write_text("".join(f"[Term]\nid: Z:{i}\nname: {text}\n\n" for i, text in TERMS.items()))
    return ontosim.measure("lin", ontosim.load("z.obo", relations="is_a,part_of"))


def make_matrix(values):
    values = np.array(values, dtype=float)
    names = [[f"n{i}" for i in range(n)] for n in values.shape]
    return Matrix(values, *(Axis(np.arange(len(ids)), ids, ids) for ids in names))


def extract_svg_texts(figure, tag="text"):
    plots.save(figure, "f.svg")
    return [element.text for element in ElementTree.parse("f.svg").findall(f".//{{*}}{tag}")]


def test_similar_rows_are_adjacent_and_unscored_rows_last():
    values = np.full((4, 4), np.nan)
    values[1:, 1:] = [[1, 0.1, 0.8], [0.1, 1, 0.3], [0.8, 0.3, 1]]
    tree = cluster_rows(values, True)
    assert tree.order.tolist() == [2, 1, 3, 0]
    assert tree.brackets[:, 1, 1] == pytest.approx([0.2, 0.8])
    cells = plots.heat_map(make_matrix(values)).axes[0].images[0].get_array().filled(-1)
    assert cells.tolist() == [[1, 0.1, 0.3, -1], [0.1, 1, 0.8, -1], [0.3, 0.8, 1, -1], [-1] * 4]


def test_rectangular_row_order_matches_scipy():
    values = np.random.default_rng(0).random((20, 6))
    expected = dendrogram(linkage(values, "average"), no_plot=True)["leaves"]
    assert cluster_rows(values, False).order.tolist() == expected


@pytest.mark.parametrize(
    ("values", "limits"),
    [([[0.5]], (0, 1)), ([[np.nan]], (0, 1)), ([[7, 2, 3]], (0, 7)), ([[-2, 0], [0, 1], [1, 1]], (-2, 1))],
)
def test_color_scale_spans_scores(values, limits):
    figure = plots.heat_map(make_matrix(values))
    assert figure.axes[0].images[0].get_clim() == limits
    assert "score" in extract_svg_texts(figure)


def test_large_tied_matrix_is_block_averaged():
    cells = plots.heat_map(make_matrix(np.eye(2000))).axes[0].images[0].get_array()
    assert np.array_equal(cells, np.eye(1000) / 2)


def test_tree_layout_has_no_crossings_or_overlaps():
    layout = compute_layered_layout({n: n.bit_length() for n in range(1, 32)}, [(n, n // 2) for n in range(2, 32)])
    for (a, parent_a), (b, parent_b) in combinations(layout.routes.values(), 2):
        assert a[1] != b[1] or (a[0] - b[0]) * (parent_a[0] - parent_b[0]) >= 0
    assert all(b - a > 0.999 for a, b in pairwise(sorted(layout.positions[n][0] for n in range(16, 32))))


def test_diagram_marks_mica_and_labels_relations(lin):
    figure = plots.ancestors(lin, "tail", "Z:4")
    assert [box.get_linewidth() for box in figure.axes[0].patches[-5:]] == [0.7, 2, 0.7, 0.7, 0.7]
    assert {"part_of", "is_a", "only tail (Z:5)", "Z:2  IC 0.69"} <= set(extract_svg_texts(figure))  # ln(8 / 4)


@pytest.mark.parametrize(
    ("a", "b", "text"),
    [("cat", "cat", "shared"), ("egg", "cat", "egg = hen"), ("rock", "cat", "They share no ancestor.")],
)
def test_identical_cyclic_and_disconnected_pairs(lin, a, b, text):
    assert text in extract_svg_texts(plots.ancestors(lin, a, b))


def test_markup_in_labels_is_escaped(lin):
    for figure in (
        plots.heat_map(lin.matrix(["cat", "Z:4"]), lin),
        plots.ancestors(lin, "cat", "Z:4"),
        plots.neighbours(lin.similar("cat"), lin),
    ):
        assert "$x^$ <b>& </b>" in extract_svg_texts(figure)
        assert any("<b>&" in title for title in extract_svg_texts(figure, "title"))
        plots.save(figure, "f.html")
        assert "<b>" not in Path("f.html").read_text()


def test_missing_characters_are_reported():
    axis = Axis(np.arange(1), ["a"], ["猫"])
    with pytest.warns(ontosim.OntosimWarning, match="lacks some characters"):
        plots.save(plots.heat_map(Matrix(np.ones((1, 1)), axis, axis)), "f.png")


def test_output_is_independent_of_hash_seed():
    script = (
        "import sys, ontosim; from ontosim import plots\n"
        "m = ontosim.measure('lin', ontosim.load('z.obo'))\n"
        "pair = ['cat', 'hen']\n"
        "for i, f in enumerate([plots.heat_map(m.matrix(pair)), plots.ancestors(m, *pair)]):\n"
        "    for e in ('html', 'svg', 'png', 'pdf'): plots.save(f, f'{sys.argv[1]}/{i}.{e}')"
    )
    for seed in "12":
        Path(seed).mkdir()
        subprocess.run([sys.executable, "-c", script, seed], env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    first, second = ({path.name: path.read_bytes() for path in Path(seed).iterdir()} for seed in "12")
    assert len(first) == 8
    assert [name for name in first if first[name] != second[name]] == []


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("matrix z.obo", "mammal"),
        ("compare z.obo cat hen", "animal"),
        ("similar z.obo cat", "Nearest to cat"),
        ("compare z.obo cat,rock hen,tail", "only cat,rock"),
        ("matrix z.obo --annotations a.tsv --entities all", "farm"),
        ("similar z.obo farm --annotations a.tsv", "Nearest to farm"),
    ],
)
def test_plot_option_leaves_stdout_unchanged(line, text, capsys):
    Path("a.tsv").write_text("farm\tZ:6\nfarm\tZ:3\nhome\tZ:3\n")
    assert run(line.split()) == 0
    printed = capsys.readouterr().out
    assert run([*line.split(), "--plot", "f.svg"]) == 0
    assert capsys.readouterr().out == printed
    assert f">{text}<" in Path("f.svg").read_text()


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [("--plot f.jpg", ".png"), ("--plot no/f.png", "no directory"), ("--plot f.png -k 2", "--top-k")],
)
def test_invalid_plot_option_fails_before_loading(options, expected_message, capsys):
    assert run(["matrix", "absent.obo", *options.split()]) != 0
    assert expected_message in capsys.readouterr().err
