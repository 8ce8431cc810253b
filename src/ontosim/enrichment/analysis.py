"""`enrich`: the concepts that are over-represented in lists of entities."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix
from ontosim._core.validation import check_fraction, check_positive_int, check_scalar_arguments
from ontosim.clustering.interface import resolve_measure
from ontosim.clustering.themes import Themes, format_significance
from ontosim.enrichment.population import Population, build_population
from ontosim.enrichment.statistics import adjust_benjamini_hochberg, compute_hypergeometric_p_values
from ontosim.errors import OptionError, check_argument_type, emit_warning
from ontosim.formats.inputs.enrichment import TermTable
from ontosim.formats.inputs.entity_lists import read_entity_lists
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.measures.measure import Measure, measure as make_measure
from ontosim.ontology.annotations import Annotations
from ontosim.ontology.information_content import count_rows_per_feature
from ontosim.ontology.model import Name
from ontosim.table import CategoricalColumn, Column, Table


class Enrichment(Themes):
    """One row per enriched concept and condition, most significant first. A row in no theme is in cluster 0."""

    _KEEPS_ROWS = True

    def __init__(self, tests: Table, table: TermTable, k: int | None, measure: Measure, method: str) -> None:
        super().__init__(table, k, measure)
        self.method = f"{method}; {self.method}"
        theme_columns = ("cluster", "cluster_name", "representative_id", "representative_label")
        self._columns = {name: tests.stored(name) for name in tests.columns} | {
            **{name: self.stored(name) for name in theme_columns},
            "is_significant": format_significance(tests["p_adjusted"], table.cutoff),
        }

    def summary(self) -> Table:
        """Return one row per theme: its name, best p-values, entities, conditions and most significant terms."""
        summary = super().summary()
        best = {
            name: np.array([self[name][self.assignment == cluster].min() for cluster in summary["cluster"]])
            for name in ("p_value", "p_adjusted")
        }
        trailing = {
            name: summary.stored(name) for name in ("conditions", "entity_count", "entities") if name in summary.columns
        }
        return summary.without_columns(trailing).with_columns(best | trailing)


@check_scalar_arguments
def enrich(
    entities: Any,
    annotations: Annotations,
    background: Any = None,
    *,
    k: int | None = None,
    cutoff: float = 0.05,
    min_size: int = 10,
    max_size: int | None = 500,
    aspect: str | None = None,
    under: Name | Iterable[Name] | None = None,
    subset: str | None = None,
    all_rows: bool = False,
    measure: Measure | str | None = None,
    columns: ColumnOverrides = None,
) -> Enrichment:
    """Test each concept for over-representation among `entities`, and group the significant ones into themes.

    Args:
        entities: Ids or symbols; a mapping from condition names to such lists; or a file or data frame of them.
        annotations: From `load_annotations`. They are propagated along the ontology's relations.
        background: The entities that could have been listed, in the same forms. Default: all annotated entities.
        k: The number of themes. Default: estimated.
        cutoff: A concept is significant if its Benjamini-Hochberg adjusted p-value is below this.
        min_size: Test only concepts with at least this many entities in the background.
        max_size: Test only concepts with at most this many. None is no limit.
        aspect: Use only the annotations in this aspect, such as "process".
        under: Test only concepts at or below these.
        subset: Test only concepts in this OBO subset, such as a GO slim.
        all_rows: Also return the tested concepts that have a listed entity but are not significant.
        measure: The semantic similarity for themes. Default: `wang` with regulation edges.
        columns: The column names for the roles "entity" and "condition", if a table is ambiguous.

    Raises:
        InputError: No listed entity is annotated, or none is in the background.
        OptionError: An option is out of range, or leaves no concept to test.

    Examples:
        >>> import ontosim
        >>> genes = ontosim.load_annotations("example:process-genes", ontosim.load("example:processes"))
        >>> result = ontosim.enrich(["HMGCR", "HMGCS1", "SQLE", "FDFT1", "LSS", "MVD", "DHCR7"], genes)
        >>> result[0]["concept_label"], result[0]["entity_count"]
        ('cholesterol biosynthetic process', 7)
    """
    check_argument_type("load_annotations", Annotations, annotations)
    check_fraction("cutoff", cutoff, allow_zero=False)
    check_positive_int("min_size", min_size)
    if max_size is not None:
        check_positive_int("max_size", max_size, minimum=min_size)
    if k is not None:
        check_positive_int("k", k)
    ontology, concepts = annotations.ontology, CsrMatrix(annotations.concepts.indptr, annotations.concepts.indices)
    if measure is not None and not isinstance(measure, Measure):
        measure = make_measure(measure, ontology, annotations)
    resolved_measure = resolve_measure(ontology, measure)
    if aspect is not None:
        aspect = ontology.aspect_named(aspect)
        concepts = concepts.filter_entries(ontology.taxonomy.aspect[concepts.indices] == ontology.aspects.index(aspect))
    with override_columns(columns):
        lists = read_entity_lists(entities, annotations)
        if background is not None:
            background = list(chain(*read_entity_lists(background, annotations, is_background=True).values()))
    population = build_population(annotations, concepts, lists, background)

    ancestors, population_size = ontology.taxonomy.ancestors, population.concepts.row_count
    set_sizes = count_rows_per_feature(population.concepts, ancestors, len(ontology))
    tested = np.asarray(ontology.select(under=under, subset=subset))
    tested = tested[(set_sizes[tested] >= min_size) & (set_sizes[tested] <= (max_size or population_size))]
    size_range = f"{min_size:,} or more" if max_size is None else f"{min_size:,} to {max_size:,}"
    if not len(tested):
        raise OptionError(
            f"No concept has {size_range} of the background's {population_size:,} entities. "
            "Change min_size or max_size."
        )
    tests = _run_tests(population, ancestors, tested, set_sizes[tested])
    is_significant = tests["p_adjusted"] < cutoff
    if not is_significant.any():
        emit_warning(f"No concept is significant at cutoff={cutoff:g}. Pass --all to list the tested concepts.")
    rows = np.flatnonzero(is_significant | all_rows)
    tests = {name: values[rows] for name, values in tests.items()}

    conditions, concept_indices, entity_lists = list(lists), tests.pop("concept"), tests.pop("entities").tolist()
    condition_indices = tests.pop("condition")
    p_values = np.full((len(rows), len(conditions)), np.nan)
    p_values[np.arange(len(rows)), condition_indices] = tests["p_adjusted"]
    # A row that is not significant has the theme of its concept, if any, but does not influence the themes.
    table = TermTable(
        np.where(np.isin(concept_indices, concept_indices[is_significant[rows]]), concept_indices, -1),
        p_values,
        conditions,
        [tuple(names) if is_used else () for names, is_used in zip(entity_lists, is_significant[rows], strict=True)],
        cutoff=cutoff,
    )
    output: dict[str, Column] = (
        {"condition": CategoricalColumn(conditions, condition_indices)} if len(lists) > 1 else {}
    )
    output["concept_id"] = CategoricalColumn(ontology.names, concept_indices)
    output["concept_label"] = CategoricalColumn(ontology.labels, concept_indices)
    output |= {**tests, "entities": list(map("|".join, entity_lists))}
    sizes = ", ".join(f"{len(study):,}" for study in population.studies.values())
    method = (
        f"hypergeometric test of {sizes} against {population_size:,} entities of {annotations.source}"
        f"{f', {aspect}' if aspect else ''}; Benjamini-Hochberg over {len(tested):,} concepts with {size_range} "
        f"entities, cutoff {cutoff:g}"
    )
    return Enrichment(Table(output), table, k, resolved_measure, method)


def _run_tests(population: Population, ancestors: CsrMatrix, tested: Array, set_sizes: Array) -> Mapping[str, Array]:
    """Return one row per condition and `tested` concept with a listed entity, by condition and then p-value."""
    chunks, population_size = [], population.concepts.row_count
    for condition, study in enumerate(population.studies.values()):
        rows = sorted(study, key=study.__getitem__)
        names = np.array([study[row] for row in rows], dtype=object)
        hits = population.concepts.take(np.array(rows, dtype=np.int64)).compose_rows(ancestors)
        hits = hits.transpose(ancestors.row_count).take(tested)
        counts = hits.row_lengths
        p_values = compute_hypergeometric_p_values(counts, set_sizes, len(rows), population_size)
        chunk = {
            "condition": np.full(len(tested), condition),
            "concept": tested,
            "p_value": p_values,
            "p_adjusted": adjust_benjamini_hochberg(p_values),
            "entity_count": counts,
            "set_size": set_sizes,
            "fold_enrichment": counts * population_size / (max(len(rows), 1) * set_sizes),
            "entities": np.fromiter(np.split(names[hits.indices], hits.indptr[1:-1]), dtype=object),
        }
        order = np.argsort(p_values, kind="stable")
        chunks.append({name: values[order[counts[order] > 0]] for name, values in chunk.items()})
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
