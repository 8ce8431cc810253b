"""A diagram of the ancestors of two concepts, or of two sets of them."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, pairwise

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch, Polygon
from matplotlib.path import Path

from ontosim.errors import OptionError, TooLargeError
from ontosim.measures.measure import Concepts, Measure
from ontosim.measures.set_measure import SetMeasure
from ontosim.ontology.identifiers import IS_A, get_local_name
from ontosim.ontology.model import Concept, Ontology
from ontosim.plots import style
from ontosim.plots.layers import Edge, compute_layered_layout
from ontosim.table import format_cell

_MAX_NODES = 300
_BOX_WIDTH, _COLUMN_WIDTH, _LAYER_GAP, _LINE_HEIGHT = 1.3, 1.42, 0.34, 0.118  # Inches.
_LINE_LENGTH, _MAX_LINES = 21, 5
_LINE_STYLES = ("--", ":", "-.")


@style.use_style()
def ancestors(measure: Measure | SetMeasure, a: Concepts, b: Concepts, names: Sequence[str] = ()) -> Figure:
    """Draw the ancestors of `a` and `b`: two concepts for a measure, or two sets for a set measure.

    `names` are their display names.
    """
    ontology, taxonomy = measure.ontology, measure.ontology.taxonomy
    first, second = ontology.indices(a), ontology.indices(b)
    if isinstance(measure, SetMeasure):
        context, score = measure.measure.inputs, measure.score(first, second)
        names = names or ["the first set", "the second set"]
        if measure.aspect is not None:
            aspect = ontology.aspects.index(measure.aspect)
            first, second = (side[taxonomy.aspect[side] == aspect] for side in (first, second))
    elif len(first) == len(second) == 1:
        context, score = measure.inputs, measure.pairs(first, second)[0]
        names = names or [str(Concept(ontology, side[0])) for side in (first, second)]
    else:
        raise OptionError(f"{measure.name} compares two concepts. To compare sets, pass a set measure.")
    names = [style.truncate_label(name, 70) for name in names]
    ancestors_a, ancestors_b = (set(taxonomy.ancestors.take(side).indices.tolist()) for side in (first, second))
    nodes, shared = sorted(ancestors_a | ancestors_b), ancestors_a & ancestors_b
    if len(nodes) > _MAX_NODES:
        raise TooLargeError(
            f"The diagram would have {len(nodes):,} concepts; the limit is {_MAX_NODES}. "
            "Use fewer or more general concepts, or fewer relations."
        )
    ic = context.information.values
    mica = min(shared, key=lambda node: (-ic[node], -taxonomy.depth[node], node), default=None)
    compared = {int(taxonomy.component_index[index]): int(index) for index in [*second, *first]}
    relations = _get_edge_relations(ontology, nodes)
    min_depth = taxonomy.depth[nodes].min()
    layout = compute_layered_layout({node: int(taxonomy.depth[node] - min_depth) for node in nodes}, relations)

    labels = {node: _wrap_node_label(ontology, compared.get(node, node)) for node in nodes}
    heights = np.zeros(max(layer for _, layer in layout.positions.values()) + 1)
    for node, (_, layer) in layout.positions.items():
        heights[layer] = max(heights[layer], _LINE_HEIGHT * (len(labels[node]) + 1) + 0.1)
    tops = np.cumsum(heights + _LAYER_GAP) - heights - _LAYER_GAP
    columns = [x for route in [layout.positions.values(), *layout.routes.values()] for x, _ in route]
    left, right = min(columns) * _COLUMN_WIDTH - _COLUMN_WIDTH / 2, max(columns) * _COLUMN_WIDTH + _COLUMN_WIDTH / 2
    bottom = tops[-1] + heights[-1] + 0.05
    figure = style.create_figure(right - left, bottom + 0.05)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, -0.05))
    axes.set_axis_off()

    line_styles = {IS_A: "-"} | dict(zip(sorted(set(relations.values()) - {IS_A}), cycle(_LINE_STYLES)))
    for edge, route in layout.routes.items():
        points = [(x * _COLUMN_WIDTH, tops[layer] + y) for x, layer in route for y in (heights[layer], 0)][1:-1]
        # Offset each endpoint toward the adjacent point, so that the arrows of one box do not overlap.
        for end, adjacent in ((0, 1), (-1, -2)):
            offset = 0.4 * _BOX_WIDTH * np.tanh((points[adjacent][0] - points[end][0]) / (2 * _COLUMN_WIDTH))
            points[end] = (points[end][0] + offset, points[end][1])
        _draw_arrow(axes, points, line_styles[relations[edge]])
    colors = {
        node: style.GREEN if node in shared else style.BLUE if node in ancestors_a else style.ORANGE for node in nodes
    }
    for node, (position, layer) in layout.positions.items():
        x, y, height = position * _COLUMN_WIDTH, tops[layer], heights[layer]
        box = FancyBboxPatch((x - _BOX_WIDTH / 2, y), _BOX_WIDTH, height, "round,pad=0,rounding_size=0.05")
        axes.add_patch(_apply_node_style(box, colors[node], node in compared, node == mica))
        name = style.truncate_label(get_local_name(ontology.names[compared.get(node, node)]), _LINE_LENGTH)
        subtitle = f"{name}  IC {ic[node]:z.2f}" if ":" in name and len(name) < 14 else f"IC {ic[node]:z.2f}"
        middle = y + (height - _LINE_HEIGHT) / 2
        members = " = ".join(str(Concept(ontology, member)) for member in taxonomy.members.get_row(node))
        for artist in (
            box,
            axes.text(x, middle, "\n".join(labels[node]), ha="center", va="center", size=7, linespacing=1.15),
            axes.text(x, y + height - 0.055, subtitle, ha="center", size=6, color="#444444"),
        ):
            style.set_tooltip(artist, f"{members}: IC {ic[node]:z.4f}")

    legend_labels = {style.BLUE: f"only {names[0]}", style.ORANGE: f"only {names[1]}", style.GREEN: "shared"}
    handles: list[Artist] = [
        _apply_node_style(Patch(label=text), color) for color, text in legend_labels.items() if color in colors.values()
    ]
    if mica is not None:
        handles.append(_apply_node_style(Patch(label="most informative common ancestor"), style.GREEN, is_mica=True))
    for name in sorted(set(relations.values())):
        handles.append(Line2D([], [], color=style.MUTED_COLOR, lw=0.8, ls=line_styles[name], label=format_cell(name)))
    column_count = 3 if right - left > 8 else 2 if right - left > 3 else 1
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(0, 0), ncols=column_count, fontsize=7)
    title = f"{names[0]} and {names[1]}: {measure.name} {score:.4f}"
    axes.set_title(textwrap.fill(title, int(max(right - left, 4) * 13)), size=9, loc="left", pad=8)
    caption = f"Stronger fills are the compared concepts. IC: information content, {context.information.source}."
    return style.finalize_figure(figure, title, caption, "" if shared else "They share no ancestor.", source=measure)


def _get_edge_relations(ontology: Ontology, nodes: list[int]) -> dict[Edge, str]:
    """Return the relation of each outgoing edge of `nodes`. is_a takes precedence over parallel edges."""
    taxonomy = ontology.taxonomy
    names = defaultdict(list)
    for relation in ontology.relations:
        children, parents = (taxonomy.component_index[ends] for ends in ontology.edges([relation]))
        is_included = np.isin(children, nodes)
        for edge in zip(children[is_included].tolist(), parents[is_included].tolist(), strict=True):
            names[edge].append(ontology.relation_key(relation))
    edges = [(node, parent) for node in nodes for parent in taxonomy.component_parents.get_row(node).tolist()]
    return {edge: IS_A if IS_A in names[edge] else min(names[edge], default=IS_A) for edge in edges}


def _wrap_node_label(ontology: Ontology, concept: int) -> list[str]:
    """Return the wrapped labels of `concept` and the other members of its equivalence class or cycle."""
    members = ontology.taxonomy.members.get_row(ontology.taxonomy.component_index[concept]).tolist()
    text = format_cell(" = ".join(ontology.labels[member] for member in dict.fromkeys([concept, *members])))
    return textwrap.wrap(text, _LINE_LENGTH, max_lines=_MAX_LINES, placeholder="…")


def _apply_node_style(patch: Patch, color: str, is_compared: bool = False, is_mica: bool = False) -> Patch:
    fill = 1 - (1 - np.array(to_rgb(color))) * (0.48 if is_compared else 0.14)
    patch.set(fc=tuple(fill), ec=style.TEXT_COLOR if is_mica else color, lw=2 if is_mica else 0.7, zorder=2)
    return patch


def _draw_arrow(axes: Axes, points: list[tuple[float, float]], line_style: str) -> None:
    """Draw a Bezier curve with a vertical tangent at each point, so that it avoids the boxes."""
    x, y = points[-1]
    base = y + 0.07  # Of the arrowhead.
    vertices = [points[0]]
    for (x0, y0), (x1, y1) in pairwise([*points[:-1], (x, base)]):
        vertices += [(x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), (x1, y1)]
    curve = Path(vertices, [Path.MOVETO, *[Path.CURVE4] * (len(vertices) - 1)])
    axes.add_artist(PathPatch(curve, fill=False, ec=style.MUTED_COLOR, lw=0.7, ls=line_style))
    axes.add_artist(Polygon([(x, y), (x - 0.026, base), (x + 0.026, base)], fc=style.MUTED_COLOR, lw=0))
