"""Figures of themes, sized and ordered by significance: a dot plot, a two-level treemap and a heat map."""

import textwrap
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path

from ontosim._core.arrays import Array
from ontosim.clustering.entities import EntityClustering
from ontosim.clustering.themes import Themes
from ontosim.errors import OptionError
from ontosim.plots import style
from ontosim.plots.cluster_groups import COLORS, get_concept_label
from ontosim.plots.heat import compute_block_means
from ontosim.plots.packing import Box, compute_tiles
from ontosim.table import format_cell

_MAX_THEMES = 30
_MAX_TERMS_PER_TILE = 8
_LINE_SPACING = 1.2  # In units of the font size.
_TREEMAP_SIZE = (7.0, 5.5)
_TILE_PADDING = 0.04  # Inches.


class _Theme(NamedTuple):
    name: str
    color: str
    terms: Array  # Concept indices, most significant first.
    scores: Array  # -log10 p of each term, or 1 without p-values.
    rows: Array  # Of `Themes.input`.


class _Label(NamedTuple):
    text: str
    size: float
    height: float  # Inches.


@style.use_style()
def theme_dot_plot(themes: Themes) -> Figure:
    """Draw the most significant themes, with a panel for each condition. Dot areas count entities, or else terms."""
    ranked, table = _rank_themes(themes), themes.input
    if np.isnan(table.p_values).all():
        raise OptionError("The dot plot needs p-values, and this list has none. Draw the treemap or the heat map.")
    visible, has_entities = ranked[:_MAX_THEMES], any(table.entities)
    labels = [_wrap_name(theme.name, len(theme.terms), 52) for theme in visible]
    heights = np.array([0.1 + 0.125 * (label.count("\n") + 1) for label in labels])
    y, panel_count = heights.cumsum() - heights / 2, len(table.conditions)
    figure = style.create_figure(max(3, 1.7 * panel_count), heights.sum() + 0.1)
    grid = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.1}
    panels = figure.subplots(1, panel_count, sharex=True, sharey=True, squeeze=False, gridspec_kw=grid)[0]

    scores, dots = _to_scores(table.p_values), []
    aspects = themes.ontology.taxonomy.aspect[[theme.terms[0] for theme in visible]]
    for theme, position, aspect in zip(visible, y, aspects, strict=True):
        for condition, panel in enumerate(panels):
            if not len(rows := theme.rows[~np.isnan(scores[theme.rows, condition])]):
                continue
            is_significant = table.p_values[rows, condition] < table.cutoff
            counted = rows[is_significant] if is_significant.any() else rows
            count = len({name for row in counted for name in table.entities[row]}) if has_entities else len(counted)
            color, x = COLORS[aspect % len(COLORS)], scores[rows, condition]
            panel.scatter(x, np.full(len(x), position), 14, color, marker="|", linewidths=0.5, alpha=0.45)
            dot = panel.scatter(x.max(), position, fc=color if is_significant.any() else "white", ec=color, zorder=3)
            style.set_tooltip(dot, f"{theme.name}: p = {10 ** -x.max():.3g}, {count:,} {_get_unit(has_entities)}")
            dots.append((dot, count))
    max_count = max(1, *(count for _, count in dots))
    for dot, count in dots:
        dot.set_sizes([max(4, 150 * count / max_count)])
    threshold = -np.log10(table.cutoff)
    for panel, condition_name in zip(panels, table.conditions, strict=True):
        panel.axvline(threshold, color=style.MUTED_COLOR, lw=0.6, ls="--")
        panel.set_title(textwrap.fill(format_cell(condition_name).replace("_", " "), 18), size=8, weight="bold")
        panel.set(
            xlabel=f"\u2212log\u2081\u2080 {'adjusted p' if 'p_adjusted' in themes.columns else 'p'}", axisbelow=True
        )
        panel.grid(axis="y", color="#ececec", lw=0.6)
        panel.tick_params(axis="y", length=0)
    panels[0].set(xlim=(0, 1.1 * max(threshold, np.nanmax(scores))), ylim=(heights.sum() + 0.05, -0.05))
    panels[0].set_yticks(y, labels)

    handles = [
        _create_legend_dot(f"{count:,} {_get_unit(has_entities)}", style.MUTED_COLOR, 150 * count / max_count)
        for count in sorted({max(1, int(float(f"{max_count * fraction:.1g}"))) for fraction in (0.1, 0.4, 0.9)})
    ]
    if len(set(aspects)) > 1:
        names = themes.ontology.aspects
        handles += [
            _create_legend_dot(names[i].replace("_", " "), COLORS[i % len(COLORS)], 40) for i in sorted(set(aspects))
        ]
    panels[-1].legend(handles=handles, loc="upper left", bbox_to_anchor=(1.02, 1), labelspacing=0.9, fontsize=7)
    caption = (
        "A dot is a theme's most significant term, and ticks are its other terms, whose number is in parentheses. "
        f"The dashed line is p = {table.cutoff:g}; open dots are not significant."
    )
    return style.finalize_figure(figure, "Themes", caption, _describe_selection(visible, ranked), source=themes)


@style.use_style()
def theme_treemap(themes: Themes) -> Figure:
    """Draw a tile for each theme, divided among its most significant terms. Only tiles whose labels fit are drawn."""
    ranked, (width, height) = _rank_themes(themes), _TREEMAP_SIZE
    has_p_values = not np.isnan(themes.p_values).all()
    for count in range(min(len(ranked), _MAX_THEMES), 0, -1):
        visible = ranked[:count]
        weights = [theme.scores[0] if has_p_values else len(theme.terms) for theme in visible]
        boxes = compute_tiles(weights, (0, 0, width, height))
        titles = [_fit_title(theme, box) for theme, box in zip(visible, boxes, strict=True)]
        if all(titles):
            break
    figure = style.create_figure(width, height)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for theme, box, title in zip(visible, boxes, titles, strict=True):
        assert title is not None  # A label of the maximum length fits the whole figure.
        left, top, tile_width, tile_height = box
        body = (left, top + title.height, tile_width, tile_height - title.height)
        terms = _layout_terms(themes, theme, body)
        header = (left, top, tile_width, title.height) if terms else box
        _draw_tile(axes, header, title, to_rgba(theme.color, 0.62), "bold", f"{theme.name} ({len(theme.terms):,})")
        for term_box, label, tooltip in terms:
            _draw_tile(axes, term_box, label, to_rgba(theme.color, 0.22), "normal", tooltip)
        axes.add_artist(Rectangle(box[:2], *box[2:], fill=False, ec="white", lw=2.2, zorder=2))
    caption = (
        "A theme's area is proportional to \u2212log\u2081\u2080 of its best p-value, and is divided among its leading "
        "terms by theirs."
        if has_p_values
        else "Areas are proportional to the numbers of terms. The leading terms are shown."
    )
    caption += " Term counts are in parentheses."
    return style.finalize_figure(
        figure, "Treemap of themes", caption, _describe_selection(visible, ranked), source=themes
    )


@style.use_style()
def theme_heat_map(clustering: Themes | EntityClustering) -> Figure:
    """Draw the similarities of all terms, or entities, in a named block for each cluster."""
    if isinstance(clustering, Themes):
        terms = np.unique(clustering.indices[clustering.indices >= 0])
        blocks = [(theme.name, np.searchsorted(terms, theme.terms)) for theme in _rank_themes(clustering)]
    else:
        blocks = list(zip(map(format_cell, clustering.labels()), clustering.members, strict=True))
    order = np.concatenate([rows for _, rows in blocks])
    cells = 1 - compute_block_means(compute_block_means(clustering.distances, order).T, order)
    side, n = 5.0, len(order)
    figure = style.create_figure(side, side)
    axes = figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[], frame_on=False)
    image = axes.imshow(cells, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="none", extent=(0, n, n, 0))
    sizes = np.array([len(rows) for _, rows in blocks])
    starts = sizes.cumsum() - sizes
    for (name, _), start, size in zip(blocks, starts, sizes, strict=True):
        outline = Rectangle((start, start), size, size, fill=False, ec=style.TEXT_COLOR, lw=0.5, clip_on=False)
        style.set_tooltip(axes.add_artist(outline), name)

    labels = [_wrap_name(name, len(rows), 64) for name, rows in blocks[:_MAX_THEMES]]
    heights = np.array([0.035 + 0.115 * (label.count("\n") + 1) for label in labels]) * n / side
    centers = (starts + sizes / 2)[: len(labels)]
    for index, (label, center, y) in enumerate(zip(labels, centers, _spread_labels(centers, heights, n), strict=True)):
        color = COLORS[index % len(COLORS)]
        axes.add_artist(Rectangle((1.005 * n, starts[index]), 0.015 * n, sizes[index], fc=color, lw=0, clip_on=False))
        axes.add_artist(Line2D([1.02 * n, 1.16 * n], [center, y], color=color, lw=0.6, clip_on=False))
        axes.text(1.17 * n, y, label, size=7, va="center")
    bar = figure.colorbar(image, figure.add_axes((0, -0.045, 0.3, 0.02)), orientation="horizontal", label="similarity")
    bar.ax.tick_params(labelsize=7, length=2, width=0.6)
    caption = f"The first {len(labels)} of {len(blocks):,} clusters are named." if len(labels) < len(blocks) else ""
    return style.finalize_figure(figure, "Heat map of clusters", caption, source=clustering)


def _rank_themes(themes: Themes) -> list[_Theme]:
    """Return the themes by their best p-value, and then by size."""
    if not isinstance(themes, Themes):
        raise OptionError("This figure needs the themes of a list, from `enrich` or `cluster --concepts`.")
    if not len(themes.representatives):
        raise OptionError("There are no themes to draw, because no concept is significant.")
    rows = themes.rows_by_mass
    scores = np.ones(len(themes)) if np.isnan(themes.p_values).all() else _to_scores(themes.p_values)
    scores = np.nan_to_num(scores).clip(0.01)
    members = [rows[themes.assignment[rows] == cluster] for cluster in range(1, len(themes.representatives) + 1)]
    order = sorted(range(len(members)), key=lambda index: -scores[members[index][0]])
    names = [style.truncate_label(name.title, style.MAX_LABEL_LENGTH) for name in themes.names()]
    return [
        _Theme(
            names[index],
            COLORS[rank % len(COLORS)],
            themes.indices[members[index]],
            scores[members[index]],
            np.flatnonzero(np.isin(themes.input.concepts, themes.indices[members[index]])),
        )
        for rank, index in enumerate(order)
    ]


def _to_scores(p_values: Array) -> Array:
    """Return -log10 p. A p-value of 0 counts as a tenth of the smallest positive one, to keep the scale readable."""
    floor = max(p_values.min(where=p_values > 0, initial=1e-3) / 10, np.finfo(float).tiny)
    scores: Array = -np.log10(p_values.clip(floor))
    return scores


def _wrap_name(name: str, size: int, length: int) -> str:
    return f"{textwrap.fill(name, length, break_long_words=False)} ({size:,})"


def _get_unit(has_entities: bool) -> str:
    return "entities" if has_entities else "terms"


def _describe_selection(visible: Sequence[_Theme], ranked: Sequence[_Theme]) -> str:
    return f"These are the first {len(visible)} of {len(ranked):,} themes." if len(visible) < len(ranked) else ""


def _create_legend_dot(label: str, color: str, area: float) -> Line2D:
    return Line2D([], [], ls="", marker="o", markersize=max(4, area) ** 0.5, color=color, label=label)


def _spread_labels(targets: Array, heights: Array, extent: float) -> Array:
    """Return the label centers nearest to the ascending `targets` that do not overlap, from 0 on."""
    from scipy.optimize import isotonic_regression

    packed = heights.cumsum() - heights / 2
    centers: Array = packed + isotonic_regression(targets - packed).x.clip(0, max(0, extent - heights.sum()))
    return centers


def _fit_title(theme: _Theme, box: Box) -> _Label | None:
    """Prefer a title that leaves most of the tile to the terms."""
    text = f"{theme.name} ({len(theme.terms):,})"
    return _fit_label(text, box[2], 0.4 * box[3], (9, 8, 7), "bold") or _fit_label(text, *box[2:], (6.5, 6), "bold")


def _layout_terms(themes: Themes, theme: _Theme, box: Box) -> list[tuple[Box, _Label, str]]:
    """Return the box, label and tooltip of as many leading terms as fit in `box` with their whole labels."""
    texts = [get_concept_label(themes, term) for term in theme.terms[:_MAX_TERMS_PER_TILE]]
    if box[3] < 0.1:
        return []
    for count in range(len(texts), 0, -1):
        boxes = compute_tiles(theme.scores[:count].tolist(), box)
        labels = [
            _fit_label(text, *term_tile[2:], (7, 6, 5.5), "normal")
            for text, term_tile in zip(texts, boxes, strict=False)
        ]
        if all(labels) and texts[:count] != [theme.name]:
            return [
                (term_tile, label, text) for term_tile, label, text in zip(boxes, labels, texts, strict=False) if label
            ]
    return []


def _fit_label(text: str, width: float, height: float, sizes: Sequence[float], weight: str) -> _Label | None:
    """Wrap `text` at the first font size at which it fits a box, in inches. Return None if it fits at none."""
    for size in sizes:
        max_width, lines, line_width = (width - 2 * _TILE_PADDING) * 72 / size, [""], 0.0
        for word in text.replace("-", "-\0").replace(" ", " \0").split("\0"):
            if (word_width := _measure_text(word, weight)) > max_width:
                break
            if line_width + word_width > max_width:
                lines, line_width = [*lines, ""], 0
            lines[-1], line_width = lines[-1] + word, line_width + word_width
        else:
            if (label_height := len(lines) * size * _LINE_SPACING / 72 + 2 * _TILE_PADDING) <= height:
                return _Label("\n".join(map(str.rstrip, lines)), size, label_height)
    return None


@cache
def _measure_text(text: str, weight: str) -> float:
    """Return the width of `text`, with any trailing space, in units of the font size."""
    font = FontProperties(size=10, weight=weight)
    return float(text_to_path.get_text_width_height_descent(text.replace(" ", "i"), font, False)[0]) / 10 + 0.1


def _draw_tile(axes: Axes, box: Box, label: _Label, color: tuple[float, ...], weight: str, tooltip: str) -> None:
    left, top, width, height = box
    tile = axes.add_artist(Rectangle((left, top), width, height, fc=color, ec="white", lw=0.6))
    x, y = left + width / 2, top + height / 2
    text = axes.text(x, y, label.text, ha="center", va="center", size=label.size, weight=weight, linespacing=1.1)
    for artist in (tile, text):
        style.set_tooltip(artist, tooltip)
