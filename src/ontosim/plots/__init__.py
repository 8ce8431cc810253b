"""Figures. Each function returns a matplotlib figure, and `save` writes it in any supported format.

Importing this package imports matplotlib, so other modules import it lazily.
"""

from ontosim.plots.ancestry import ancestors
from ontosim.plots.bars import neighbours
from ontosim.plots.cluster_figures import cluster_dendrogram, cluster_map, cluster_treemap
from ontosim.plots.cluster_page import cluster_page
from ontosim.plots.curves import threshold_curves
from ontosim.plots.heat import heat_map
from ontosim.plots.pages import save_page
from ontosim.plots.rank_page import rank_page
from ontosim.plots.review_page import review_page
from ontosim.plots.saving import save
from ontosim.plots.theme_figures import theme_dot_plot, theme_heat_map, theme_treemap

__all__ = [
    "ancestors",
    "cluster_dendrogram",
    "cluster_map",
    "cluster_page",
    "cluster_treemap",
    "heat_map",
    "neighbours",
    "rank_page",
    "review_page",
    "save",
    "save_page",
    "theme_dot_plot",
    "theme_heat_map",
    "theme_treemap",
    "threshold_curves",
]
