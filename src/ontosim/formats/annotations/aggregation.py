"""Aggregation of annotation rows into concept sets, with a warning for every dropped row."""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import (
    Array,
    Arrays,
    CsrMatrix,
    decode_pairs,
    encode_pairs,
    find_run_starts,
    is_in,
    pack_strings,
    sort_unique,
)
from ontosim.errors import (
    ROUTINE,
    InputError,
    OptionError,
    collect_warnings,
    emit_warning,
    emit_warnings,
    format_truncated_list,
)
from ontosim.formats.annotations.filters import Filters, compute_filter_mask, has_no_data
from ontosim.formats.annotations.frequencies import parse_row_frequencies, pool_frequencies
from ontosim.formats.annotations.rows import AnnotationRows
from ontosim.formats.lists import resolve_names
from ontosim.ontology.annotations import Profiles
from ontosim.ontology.model import Ontology
from ontosim.table import CategoricalColumn

_USER_FORMATS = ("table", "phenopacket")
# HPOA's aspects of inheritance and clinical course.
_CLINICAL_ASPECTS = ("I", "C")


class _Assertions(NamedTuple):
    """The rows that are used, as parallel arrays. A negated row has frequency 0."""

    concepts: Array
    frequencies: Array
    sample_sizes: Array


def aggregate_annotations(rows: AnnotationRows, ontology: Ontology, filters: Filters, name: str) -> Arrays:
    """Return the fields of `Annotations` as cacheable arrays. The warnings about a public database take one line."""
    mask = compute_filter_mask(rows, filters, name)
    with collect_warnings() as diagnostics:
        arrays = _aggregate_rows(rows, mask, ontology, filters, name)
    if rows.format in _USER_FORMATS:
        emit_warnings(diagnostics)
    elif diagnostics:
        emit_warning(" ".join(diagnostic.message for diagnostic in diagnostics), ROUTINE)
    return arrays


def _aggregate_rows(rows: AnnotationRows, mask: Array, ontology: Ontology, filters: Filters, name: str) -> Arrays:
    dropped = {"with no data (ND)": mask & has_no_data(rows)}
    details = dict(rows.details)
    if "aspect" in rows.facets:
        is_clinical = rows.facets["aspect"].map_to_array(_CLINICAL_ASPECTS.__contains__)
        details["clinical"] = _blank_cells(rows.terms, ~is_clinical | rows.get_negations())
        if not filters.aspect:
            filters = filters._replace(aspect=("P",))
            dropped["of aspects other than P"] = mask & rows.facets["aspect"].map_to_array("P".__ne__)
    mask = mask & ~np.any(list(dropped.values()), axis=0)
    if not mask.any():
        raise _make_empty_result_error(filters, name)
    mask &= _find_rows_with_entity(rows, name)
    concepts = _resolve_terms(rows, mask, ontology, f"{name} ({rows.version})" if rows.version else name)
    mask &= concepts >= 0
    if "aspect" not in rows.facets and filters.aspect not in ((), ("all",)):
        aspects = [ontology.aspects.index(ontology.aspect_named(word)) for word in filters.aspect]
        mask &= np.isin(ontology.taxonomy.aspect[concepts], aspects)
    if rows.includes_ancestors:
        dropped["implied by a narrower term"] = is_implied = _find_implied_rows(rows, concepts, mask, ontology)
        mask &= ~is_implied

    frequencies, sample_sizes = parse_row_frequencies(rows, name)
    is_negated = rows.get_negations() | (frequencies == 0)
    sample_sizes = np.where(is_negated & (frequencies > 0), 0, sample_sizes)
    if not (mask if rows.declared_entities else mask & ~is_negated).any():
        raise _make_empty_result_error(filters, name)
    entities = sorted(filter(None, rows.declared_entities)) or rows.entities.get_used_categories(mask & ~is_negated)
    indices = {entity: index for index, entity in enumerate(entities)}
    entity_indices = rows.entities.map_to_array(lambda entity: indices.get(entity, -1), np.int64)
    if not rows.declared_entities:
        dropped["negated"] = mask & is_negated
        _report_dropped_rows(dropped, rows.entities.get_used_categories(mask & (entity_indices < 0)), name)
    mask &= entity_indices >= 0

    assertions = _Assertions(concepts[mask], np.where(is_negated, 0, frequencies)[mask], sample_sizes[mask])
    profiles, conflicts = _build_profiles(assertions, entity_indices[mask], len(entities))
    if pairs := [f"{entities[entity]} {ontology.names[concept]}" for entity, concept in zip(*conflicts, strict=True)]:
        emit_warning(f"Both asserted and negated in {name}, and counted as present: {format_truncated_list(pairs)}.")
    if empty := [entities[index] for index in np.flatnonzero(profiles.concepts.row_lengths == 0)]:
        count = f"{len(empty):,} of {len(entities):,}"
        emit_warning(f"No concept is present for {count} in {name}: {format_truncated_list(empty)}.")
    description = ", ".join(filter(None, [rows.version, *filters.describe()]))
    arrays = {"source": pack_strings([f"{name} ({description})" if description else name]), **profiles.pack("entity")}
    arrays |= _collect_names(rows, details, entity_indices, entities)
    if rows.diseases is not None:
        keys, groups = np.unique(encode_pairs(entity_indices[mask], rows.diseases.codes[mask]), return_inverse=True)
        genes, codes = decode_pairs(keys)
        arrays |= {"disease.genes": genes, "disease.ids": pack_strings([rows.diseases.categories[c] for c in codes])}
        arrays |= _build_profiles(assertions, groups, len(keys))[0].pack("disease")
    return arrays


def _build_profiles(rows: _Assertions, groups: Array, group_count: int) -> tuple[Profiles, tuple[Array, Array]]:
    """Return the profile of each group of rows, and the (group, concept) pairs that are asserted and negated."""
    keys, is_negated = encode_pairs(groups, rows.concepts), rows.frequencies == 0
    present, negated = sort_unique(keys[~is_negated]), sort_unique(keys[is_negated])
    is_conflicting = is_in(negated, present)
    concepts, absent = (
        CsrMatrix.from_pairs(*decode_pairs(k), group_count) for k in (present, negated[~is_conflicting])
    )
    known = np.flatnonzero(~np.isnan(rows.frequencies))
    known = known[is_in(keys[known], present)]
    positions = np.searchsorted(present, keys[known])
    pooled = pool_frequencies(positions, rows.frequencies[known], rows.sample_sizes[known], len(present))
    return Profiles(concepts, *pooled, absent), decode_pairs(negated[is_conflicting])


def _find_implied_rows(rows: AnnotationRows, concepts: Array, mask: Array, ontology: Ontology) -> Array:
    """Return the mask of rows whose concept is a parent of another concept of the same entity and disease."""
    assert rows.diseases is not None
    groups = np.unique(encode_pairs(rows.entities.codes, rows.diseases.codes), return_inverse=True)[1]
    components = ontology.taxonomy.component_index[concepts]
    parents = ontology.taxonomy.component_parents.take(components[mask])
    return mask & is_in(
        encode_pairs(groups, components), encode_pairs(groups[mask][parents.row_indices], parents.indices)
    )


def _make_empty_result_error(filters: Filters, name: str) -> Exception:
    if descriptions := filters.describe():
        return OptionError(f"No annotation in {name} matches {', '.join(descriptions)}. Relax the filters.")
    return InputError(f"No row of {name} asserts a concept for an entity. Check that it is the right file.")


def _find_rows_with_entity(rows: AnnotationRows, name: str) -> Array:
    has_entity = rows.entities.map_to_array(bool)
    if not has_entity.any():
        raise InputError(f"No row of {name} has both an entity and a concept. Fill in both.")
    if not has_entity.all():
        emit_warning(
            f"{np.count_nonzero(~has_entity):,} of {len(has_entity):,} rows have no entity and are not used, "
            f"the first on {rows.locate_row(int(has_entity.argmin()))} of {name}."
        )
    return has_entity


def _resolve_terms(rows: AnnotationRows, mask: Array, ontology: Ontology, title: str) -> Array:
    """Return the concept index of each row, or -1."""
    terms = rows.terms

    def locate_term(term: str) -> str:
        return rows.locate_row(int(np.argmax(mask & (terms.codes == terms.categories.index(term)))))

    indices, _ = resolve_names(terms.get_used_categories(mask), ontology, title, locate_term)
    return terms.map_to_array(lambda term: indices.get(term, -1), np.int64)


def _report_dropped_rows(dropped: dict[str, Array], dropped_entities: list[str], name: str) -> None:
    if counts := [f"{np.count_nonzero(rows):,} {reason}" for reason, rows in dropped.items() if rows.any()]:
        names = format_truncated_list(dropped_entities)
        detail = f" Entities dropped because all their rows are negated: {names}." if names else ""
        emit_warning(f"Rows of {name} that do not count as present: {', '.join(counts)}.{detail}")


def _blank_cells(column: CategoricalColumn, mask: Array) -> CategoricalColumn:
    return CategoricalColumn([*column.categories, ""], np.where(mask, len(column.categories), column.codes))


def _collect_names(
    rows: AnnotationRows, details: dict[str, CategoricalColumn], entity_indices: Array, entities: list[str]
) -> Arrays:
    """Return the packed ids, labels and details. An entity's first label is its label, and the others are aliases."""
    values = {key: _group_values(column, entity_indices, len(entities)) for key, column in details.items()}
    labels = entities
    if rows.labels is not None:
        groups = _group_values(rows.labels, entity_indices, len(entities))
        labels = [group[0] if group else entity for entity, group in zip(entities, groups, strict=True)]
        values["other_labels"] = [group[1:] for group in groups]
    arrays = {f"detail.{key}": pack_strings(list(map("|".join, cells))) for key, cells in values.items() if any(cells)}
    return {"entities": pack_strings(entities), "labels": pack_strings(labels), **arrays}


def _group_values(column: CategoricalColumn, entity_indices: Array, entity_count: int) -> list[list[str]]:
    """Return the distinct non-empty values of each entity, in row order."""
    rows = find_run_starts(encode_pairs(entity_indices, column.codes))
    groups: list[list[str]] = [[] for _ in range(entity_count)]
    for entity, code in dict.fromkeys(zip(entity_indices[rows].tolist(), column.codes[rows].tolist(), strict=True)):
        if entity >= 0 and column.categories[code] not in ("", "-"):
            groups[entity].append(column.categories[code])
    return groups
