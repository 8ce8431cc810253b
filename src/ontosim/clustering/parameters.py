"""The tuned constants of clustering. docs/semantic-field.md says which data they were tuned on."""

from typing import NamedTuple


class ClusteringParameters(NamedTuple):
    working_axis_count: int = 128
    published_axis_count: int = 16
    damping: float = 0.85  # Of PageRank.
    dominant_branch_fraction: float = 0.7  # A branch with this fraction of the concepts is too general to be a topic.
    min_top_branch_fraction: float = 0.002  # Children of a dominant branch above this size are the first axes.
    depth_discount: float = 0.7  # Per level. Without it, the largest branches take every axis.
    neighbor_count: int = 10
    sigma_fraction: float = 0.3  # Of the median distance to the farthest neighbor.
    modes_per_cluster: int = 2
    max_sigma_reductions: int = 8
    size_exponent: float = 0.2  # Prevents a few outliers from persisting longer than a whole branch.
    max_target_k: int = 24
    min_cluster_size: int = 3
    min_cluster_fraction: float = 0.1  # Of the mean cluster size.
    mixed_fraction_tolerance: float = 0.02
    min_ancestor_coverage: float = 0.8  # The fraction of the members that a common ancestor must subsume.
    min_branch_overlap: float = 1 / 3  # A branch with a smaller fraction in the cluster is only listed first.
    near_distance: float = 0.5  # Terms of a short list within this mean distance share a theme.
    max_short_list_length: int = 30
    min_silhouette: float = 0.01
    entity_weight: float = 0.55  # Of shared entities in the distance between terms.
    coverage_exponent: float = 1.5  # Of the fraction of a theme's terms that share an entity with its representative.
    synonym_jaccard: float = 0.8  # A descendant whose entities are this similar replaces a representative.
    outlier_fraction: float = 0.15  # Of the mean cluster size. With an explicit k, a smaller cluster is an outlier.
    silhouette_tolerance: float = 0.9  # The estimated k for entities is the first within this fraction of the best.
    max_entity_cluster_factor: float = 3  # The estimated k for n entities is at most this times sqrt(n).


PARAMETERS = ClusteringParameters()
