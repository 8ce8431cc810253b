"""The public clustering functions."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ontosim._core.arrays import Array, sort_unique
from ontosim._core.validation import check_choice, check_positive_int, check_scalar_arguments
from ontosim.clustering import embedding, field
from ontosim.clustering.entities import DEFAULT_CLUSTERING_SET_MEASURE, EntityClustering
from ontosim.clustering.field import field_clusters
from ontosim.clustering.naming import BranchNamer, ClusterName, name_by_members
from ontosim.clustering.parameters import PARAMETERS
from ontosim.clustering.result import Clustering, Frozen, Level
from ontosim.clustering.term_distances import build_default_measure
from ontosim.clustering.themes import Themes
from ontosim.errors import OptionError, check_argument_type, emit_warning, format_truncated_list
from ontosim.formats.frames import is_frame
from ontosim.formats.inputs.enrichment import TermTable, read_enrichment
from ontosim.formats.inputs.entities import load_entity_sets
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.measures.measure import Concepts, Measure, measure as make_measure
from ontosim.measures.paths import build_li
from ontosim.measures.registry import MeasureInputs
from ontosim.measures.set_measure import SetMeasure, set_measure
from ontosim.measures.set_registry import DEFAULT_SET_MEASURE
from ontosim.ontology.annotations import Annotations
from ontosim.ontology.model import Concept, Name, Ontology

__all__ = ["METHODS", "Clustering", "Frozen", "Level", "cluster", "cluster_ontology", "field_clusters"]

METHODS = ("field", "published")


@check_scalar_arguments
def cluster(
    ontology: Ontology,
    concepts: Any = None,
    k: int | None = None,
    *,
    method: str = "field",
    measure: Measure | SetMeasure | str | None = None,
    entities: Any = None,
    p_value_column: str | None = None,
    columns: ColumnOverrides = None,
    **options: Any,
) -> Any:
    """Cluster an ontology into topics, a list of terms into themes, or entities into groups.

    Args:
        concepts: Terms, a mapping from terms to p-values, or an enrichment result as a path or data frame.
        k: The cluster count. Default: estimated.
        method: "field", or "published" for the paper's method unchanged.
        measure: Default: a variant of `li` for an ontology, `wang` with regulation edges for a list, and
            `simgic` for entities, which take any set measure.
        entities: Patients, genes or diseases: a mapping from names to concepts, or a path or data frame.
        p_value_column: The column of the enrichment result. Default: detected.
        columns: The column name for each role, such as "entities" or "condition", if a table is ambiguous.
        options: Those of `cluster_ontology`.

    Raises:
        OptionError: An option is out of range, or does not apply to a list.

    Examples:
        >>> import ontosim
        >>> health = ontosim.load("example:health")
        >>> ontosim.cluster(health, {"Dentist": 1e-8, "Orthodontist": 1e-4, "Joint": 0.002, "Bone": 0.01}).labels()
        ['Dentist', 'Joint']
    """
    check_argument_type("load", Ontology, ontology)
    if k is not None:
        check_positive_int("k", k)
    if concepts is not None and entities is not None:
        raise OptionError("Pass either concepts or entities, not both.")
    if (concepts is not None or entities is not None) and (method != "field" or options):
        name = next(iter(options), f"method={method!r}")
        raise OptionError(f"{name} applies only to a whole ontology. To cluster some of its concepts, pass `within`.")
    with override_columns(columns):
        if entities is not None:
            return _cluster_entities(ontology, entities, k, measure)
        if isinstance(measure, SetMeasure):
            raise OptionError(f"{measure.name} is a set measure, which requires entities.")
        if concepts is None:
            return cluster_ontology(ontology, k, method=method, measure=measure, **options)
        return Themes(_read_terms(ontology, concepts, p_value_column), k, resolve_measure(ontology, measure))


def cluster_ontology(
    ontology: Ontology,
    k: int | None = None,
    *,
    method: str = "field",
    measure: Measure | str | None = None,
    within: Concepts | None = None,
    representatives: int | Iterable[Name] | None = None,
    sigma: float | None = None,
    min_size: float | None = None,
    noise: float = 0,
    frozen: Frozen | None = None,
) -> Clustering:
    """Cluster by the semantic field of Wang, Xia and Niu (2014), in its working form or as published.

    `within` is the root of a branch, or a list of concepts. `representatives` are the axis concepts, or
    their count. Clusters smaller than `min_size` merge first. `noise` is the minimum potential of a mode
    in the published method. `frozen` reuses the settings of another result.
    """
    _validate_options(method, sigma, min_size or 0, noise)
    is_published, taxonomy = method == "published", ontology.taxonomy
    if within is None or isinstance(within, str | Concept):
        within = ontology.select(under=within)
    concepts = sort_unique(np.asarray(ontology.indices(within)))
    if not len(concepts):
        raise OptionError("There are no concepts to cluster. Select at least one.")
    if frozen is not None:
        if representatives is not None or sigma is not None:
            raise OptionError("frozen fixes representatives and sigma. Pass either frozen or those options.")
        representatives, sigma, k = (_filter_frozen_representatives(ontology, frozen), frozen.sigma, k or frozen.k)
        min_size = frozen.min_size if min_size is None else min_size
    if min_size is None:
        min_size = 0 if is_published else field.compute_default_min_size(len(concepts), k)

    masses = embedding.compute_concept_masses(taxonomy)
    branch_sizes = np.bincount(taxonomy.ancestors.take(concepts).indices, minlength=len(taxonomy))
    fractions, inputs = branch_sizes / len(concepts), MeasureInputs(ontology, None)
    if measure is not None:
        measure = resolve_measure(ontology, measure)
        scorer, source = measure.scorer, measure.method
    elif is_published:  # At depth 1, sharing only the root scores above 0.
        scorer, source = build_li(inputs, taxonomy.depth + 1).scorer, f"li with the root at depth 1; {ontology.title}"
    else:
        scorer = build_li(inputs, embedding.compute_discounted_depth(taxonomy, fractions)).scorer
        source = f"li with the trunk discounted; {inputs.describe(uses_ic=False)}"

    if not (representatives is None or isinstance(representatives, int | np.integer)):
        axes = np.asarray(ontology.indices(representatives))
    elif is_published:
        count = max(1, min(PARAMETERS.published_axis_count, len(concepts) - 1))
        degrees = taxonomy.parents.row_lengths + taxonomy.children.row_lengths
        axes = embedding.select_axes(taxonomy, concepts, degrees, count if representatives is None else representatives)
    else:
        candidates = _find_axis_candidates(ontology, concepts, fractions, measure is None or measure.name == "li")
        count = PARAMETERS.working_axis_count if representatives is None else representatives
        axes = embedding.select_axes_by_mass(taxonomy, candidates, masses, fractions, count)
    if not len(axes):
        raise OptionError("representatives must contain at least one concept.")

    def make_block_reader(rows: Array) -> Callable[[slice], Array]:
        score = scorer.make_block_scorer(concepts[rows], axes)
        return lambda block: score(block).round(9) if is_published else embedding.normalize_positions(score(block))

    masses = masses[concepts]
    namer: Callable[[Array], list[ClusterName]]
    with threadpool_limits(1, "blas"):  # Multithreaded BLAS sums depend on the thread count.
        points = embedding.deduplicate_positions(make_block_reader, masses, len(axes))
        rows = points.position_indices
        if is_published:
            fitted = field.fit_published_field(points, k, sigma, noise)
            assert fitted.mode_distances is not None
            # The paper's center of a cluster is the member nearest to its highest mode.
            namer = partial(
                name_by_members, concepts, (fitted.mode_indices[rows], fitted.mode_distances[rows], -masses)
            )
        else:
            fitted = field.fit_working_field(points, k, sigma, min_size)
            namer = BranchNamer(taxonomy, concepts, branch_sizes)
            if k is None:
                fitted = field.minimize_mixed_clusters(fitted, rows, namer.compute_mixed_fraction)

    if k is not None and fitted.k < k:
        emit_warning(
            f"Found {fitted.k:,} clusters, fewer than k={k:,}. "
            "Increase representatives, decrease sigma, or use another measure."
        )
    settings = f"k={fitted.k}, {len(axes)} representatives, sigma={fitted.sigma:.4g}"
    settings += "".join(f", {name}={value:g}" for name, value in (("noise", noise), ("min_size", min_size)) if value)
    provenance = f"semantic field{' as published' * is_published} ({settings}); positions by {source}"
    return Clustering(ontology, provenance, concepts, masses, axes, points, fitted, namer, min_size)


def resolve_measure(ontology: Ontology, measure: Measure | str | None) -> Measure:
    """Return `measure` as an object. None gives the default for themes."""
    if measure is None:
        return build_default_measure(ontology)
    if not isinstance(measure, Measure):
        return make_measure(measure, ontology)
    if measure.ontology is not ontology:
        raise OptionError("measure was created for another ontology. Create it for this ontology.")
    return measure


def _cluster_entities(
    ontology: Ontology, entities: Any, k: int | None, measure: Measure | SetMeasure | str | None
) -> EntityClustering:
    if not isinstance(measure, SetMeasure):
        name = DEFAULT_CLUSTERING_SET_MEASURE if measure is None else DEFAULT_SET_MEASURE
        measure = set_measure(name, resolve_measure(ontology, measure or "lin"))
    annotations = resolve_measure(ontology, measure.measure).inputs.annotations
    if not isinstance(entities, Mapping):
        entities = load_entity_sets(entities, ontology, annotations)
    return EntityClustering(Annotations.of(ontology, entities), k, measure)


def _read_terms(ontology: Ontology, concepts: Any, p_value_column: str | None) -> TermTable:
    if (
        is_frame(concepts)
        or isinstance(concepts, os.PathLike)
        or (isinstance(concepts, str) and (Path(concepts).is_file() or concepts not in ontology))
    ):
        return read_enrichment(concepts, ontology, p_value_column)
    indices = np.asarray(ontology.indices(concepts))
    if not len(indices):
        raise OptionError("The list has no concepts. Pass at least one.")
    p_values = np.array([*concepts.values()] if isinstance(concepts, Mapping) else [np.nan] * len(indices), dtype=float)
    if ((p_values < 0) | (p_values > 1)).any():
        raise OptionError("p-values must be between 0 and 1. Pass the values, not their logarithms.")
    return TermTable(indices, p_values[:, None])


def _validate_options(method: str, sigma: float | None, min_size: float, noise: float) -> None:
    check_choice("method", method, METHODS)
    if sigma is not None and not 1e-6 <= sigma < math.inf:
        raise OptionError(f"sigma must be finite and at least 0.000001, got {sigma}.")
    for option_name, value in (("min_size", min_size), ("noise", noise)):
        if not value >= 0:
            raise OptionError(f"{option_name} must be at least 0, got {value}.")
    if noise and method != "published":
        raise OptionError("noise requires method='published'. Select that method, or use min_size.")
    if min_size and method == "published":
        raise OptionError("method='published' does not support min_size. Omit it, or use noise.")


def _find_axis_candidates(ontology: Ontology, concepts: Array, fractions: Array, needs_branches: bool) -> Array:
    """Return the inner concepts that subsume some but not all of `concepts`, or if there are none, `concepts`."""
    taxonomy = ontology.taxonomy
    is_inner = (taxonomy.descendant_counts > taxonomy.members.row_lengths) & (taxonomy.depth[: len(taxonomy)] > 0)
    if len(candidates := np.flatnonzero(is_inner & (fractions > 0) & (fractions < 1))):
        return candidates
    if needs_branches and len(concepts) > 2:
        raise OptionError(
            f"The hierarchy of these {len(concepts):,} concepts is flat: no branch separates them. "
            "Use a label-based measure, such as context."
        )
    return concepts


def _filter_frozen_representatives(ontology: Ontology, frozen: Frozen) -> list[str]:
    retained = [concept_id for concept_id in frozen.representatives if concept_id in ontology]
    if not retained:
        raise OptionError(f"{ontology.source} has none of the frozen representatives. Cluster it separately.")
    if missing := [concept_id for concept_id in frozen.representatives if concept_id not in retained]:
        emit_warning(f"Ignoring frozen representatives that {ontology.source} lacks: {format_truncated_list(missing)}.")
    return retained
